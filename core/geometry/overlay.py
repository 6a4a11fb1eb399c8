"""How much of each polygon, line or point lies in each zone. Zones may overlap."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..arrays import Array, Floats, Geometries, Integers, Mask
from ..progress import Progress
from ..ranges import group_starts
from ..threads import cancellable, in_parallel, slices
from .duplicates import copies
from .pair_limits import MOST_NEIGHBOURS, MOST_PAIRS, check_pairs, pair_count
from .pairs import PointsInBoxes
from .shared_area import shared_areas, snapped_overlay

_FEATURES_PER_TASK = 10_000
_ZONES_PER_TASK = 100
_PAIRS_AT_A_TIME = 5_000_000
_EDGE_METRES = 1e-6
"""A line or point this near a zone's edge is on it, whatever a change of CRS has rounded."""
_NUDGE = np.array([1e-4, 1.618e-4])  # metres, in a direction that no edge is likely to take


@dataclass(frozen=True)
class Overlay:
    """An entry for each feature in each zone."""

    zone_count: int
    zone: Integers
    feature: Integers
    amount: Floats
    """Square metres, metres, or 1 for a point."""

    def weighted(self, weights: Floats | Mask) -> "Overlay":
        return replace(self, amount=self.amount * weights[self.feature])

    def missed(self, feature_count: int) -> Mask:
        """The features that are in no zone."""
        return np.bincount(self.feature, minlength=feature_count) == 0

    def by_zone(self) -> Floats:
        return np.bincount(self.zone, self.amount, self.zone_count).astype(float)

    def by_class(self, codes: Integers, class_count: int) -> Floats:
        """A row per zone and a column per class."""
        cells = self.zone * class_count + codes[self.feature]
        sums = np.bincount(cells, self.amount, self.zone_count * class_count)
        return sums.reshape(self.zone_count, class_count).astype(float, copy=False)


def zone_sums(
    zones: Geometries,
    features: Geometries | Floats,
    sums: Callable[[Overlay], Floats],
    progress: Progress,
) -> tuple[Floats, Mask]:
    """The `sums` over all the features, and the features that are in no zone.

    They are lines, polygons, or rows of x and y. Catchments can overlap so much that the whole
    overlay would not fit in memory, so it is summed in parts.
    """
    pairs = pair_count(zones, features)
    advice = "Use smaller zones or catchments, or run the zones in parts."
    check_pairs(pairs, MOST_PAIRS, "pairs of a zone and a feature near it", advice)
    measure: Callable[[Geometries, Array, Progress], Overlay] = overlay_points
    if features.dtype == object:
        measure = overlay_lines if shapely.get_dimensions(features).max() == 1 else overlay_polygons
    size = max(1, int(len(features) / max(1, pairs / _PAIRS_AT_A_TIME)))
    parts, total, missed = slices(len(features), size) or [slice(0, 0)], np.zeros(1), []
    for rows, stretch in zip(parts, progress.steps(len(parts)), strict=True):
        inside = measure(zones, features[rows], stretch)
        total = total + sums(replace(inside, feature=inside.feature + rows.start))
        missed.append(inside.missed(rows.stop - rows.start))
    return total, np.concatenate(missed)


def overlay_polygons(zones: Geometries, polygons: Geometries, progress: Progress) -> Overlay:
    feature, zone = cancellable(
        lambda: shapely.STRtree(zones).query(polygons), progress.part(0, 0.1)
    )
    both = np.concatenate([zones, polygons])
    areas = shared_areas(both, zone, len(zones) + feature, progress.part(0.1, 1))
    return Overlay(len(zones), zone[areas > 0], feature[areas > 0], areas[areas > 0])


def overlay_lines(zones: Geometries, lines: Geometries, progress: Progress) -> Overlay:
    """A line along a shared edge counts in both zones, as in QGIS's own tools."""
    tree = cancellable(lambda: shapely.STRtree(lines), progress.part(0, 0))
    lengths = shapely.length(lines)

    def measure(part: slice) -> tuple[Integers, Integers, Floats]:
        areas = shapely.buffer(zones[part], _EDGE_METRES, join_style="mitre")
        shapely.prepare(areas)
        zone, line = tree.query(areas)
        is_within = shapely.contains_properly(areas[zone], lines[line])
        inside, cut = lengths[line] * is_within, np.flatnonzero(~is_within)
        cut = cut[shapely.intersects(areas[zone[cut]], lines[line[cut]])]
        inside[cut] = shapely.length(shapely.intersection(areas[zone[cut]], lines[line[cut]]))
        return zone + part.start, line, np.where(inside > 100 * _EDGE_METRES, inside, 0)

    return _gather(len(zones), measure, slices(len(zones), _ZONES_PER_TASK), progress)


def overlay_points(zones: Geometries, xy: Floats, progress: Progress) -> Overlay:
    """A point on a shared edge belongs to the zone north-east of it, and so to one only."""
    near = PointsInBoxes.find(xy, shapely.bounds(zones) + np.concatenate([-_NUDGE, _NUDGE]))

    def measure(part: slice) -> tuple[Integers, Integers, Floats]:
        zone, point = near.pairs(part)
        areas, points = zones[zone], xy[point]
        shapely.prepare(zones[np.unique(near.box[part])])
        inside = shapely.contains_xy(areas, points + _NUDGE)
        areas, points, amount = areas[~inside], points[~inside], inside.astype(float)
        touching = shapely.intersects_xy(areas, points) | shapely.contains_xy(
            areas, points - _NUDGE
        )
        amount[~inside] = touching / 2
        return zone, point, amount

    found = _gather(len(zones), measure, near.batches(), progress)
    # On an outer edge the nudge leaves a point in no zone, so one that it touches takes it.
    kept = found.amount == 1
    matched = np.bincount(found.feature[kept], minlength=len(xy)) > 0
    lost = np.flatnonzero(~matched[found.feature])
    kept[lost[np.unique(found.feature[lost], return_index=True)[1]]] = True
    return Overlay(len(zones), found.zone[kept], found.feature[kept], np.ones(kept.sum()))


def without_overlaps(polygons: Geometries, codes: Integers, progress: Progress) -> Geometries:
    """Each polygon less what a larger one of its class covers, so that no land counts twice."""
    # Some registers repeat a parcel for each flat on it.
    polygons = np.where(copies(polygons, codes), shapely.Polygon(), polygons)
    advice = "Dissolve them by class first."
    check_pairs(
        pair_count(polygons, polygons) / 2,
        MOST_NEIGHBOURS,
        "pairs of polygons that may overlap",
        advice,
    )
    tree = shapely.STRtree(polygons)
    rank = np.argsort(np.argsort(-shapely.area(polygons), kind="stable"))

    def rivals_of(part: slice) -> Integers:
        small, large = tree.query(polygons[part])
        small += part.start
        return np.stack([small, large])[
            :, (codes[small] == codes[large]) & (rank[small] > rank[large])
        ]

    parts = slices(len(polygons), _FEATURES_PER_TASK) or [slice(0, 0)]
    small, large = np.hstack(in_parallel(rivals_of, parts, progress.part(0, 0.2)))
    overlapping = shared_areas(polygons, small, large, progress.part(0.2, 0.7)) > 0
    small, large = small[overlapping], large[overlapping]

    def trim(part: slice) -> Geometries:
        trimmed, own = (
            polygons[part].copy(),
            slice(*np.searchsorted(small, (part.start, part.stop))),
        )
        rows, rivals = small[own] - part.start, large[own]
        while len(rows):  # one rival of each polygon at a time
            turn = group_starts(rows)
            trimmed[rows[turn]] = snapped_overlay(
                shapely.difference, trimmed[rows[turn]], polygons[rivals[turn]]
            )
            left = ~turn & ~shapely.is_empty(trimmed[rows])
            rows, rivals = rows[left], rivals[left]
        return trimmed

    return np.concatenate(in_parallel(trim, parts, progress.part(0.7, 1)))


def _gather(
    zone_count: int,
    measure: Callable[[slice], tuple[Integers, Integers, Floats]],
    parts: list[slice],
    progress: Progress,
) -> Overlay:
    def present(part: slice) -> tuple[Integers, Integers, Floats]:
        zone, feature, amount = measure(part)
        return zone[amount > 0], feature[amount > 0], amount[amount > 0]

    nothing = np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    columns = zip(nothing, *in_parallel(present, parts, progress), strict=True)
    return Overlay(zone_count, *map(np.concatenate, columns))
