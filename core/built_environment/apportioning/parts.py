"""Where within each source polygon its count lies: all over it, or on a mask such as buildings."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.sparse import coo_array

from ...arrays import Array, Floats, Geometries, Integers
from ...geometry.overlay import Overlay, overlay_points, without_overlaps, zone_sums
from ...geometry.shared_area import SLIVER_AREA, snapped_overlay
from ...progress import Progress
from ...ranges import sums_by
from ...tables.table import Table
from ...threads import in_parallel, slices
from ..zone_amounts import NO_OVERLAP, features_of, leave_out

_SOURCES_PER_TASK = 200


@dataclass(frozen=True)
class Parts:
    """Polygons or points, each within one source."""

    features: Geometries | Floats
    source: Integers
    weight: Floats
    """Of a square metre of a polygon, or of a point."""

    @classmethod
    def whole(cls, sources: Geometries | Floats, rows: Integers | None = None) -> "Parts":
        rows = np.arange(len(sources)) if rows is None else rows
        return cls(sources[rows], rows, np.ones(len(rows)))

    def weight_by_source(self, source_count: int) -> Floats:
        sizes = shapely.area(self.features) if self.features.dtype == object else 1
        return sums_by(self.source, self.weight * sizes, source_count)

    def sums(self, zones: Geometries, values: Floats, progress: Progress) -> Floats:
        """Σ weight inside the zone × value, for a row of `values` per source."""

        def in_zones(inside: Overlay) -> Floats:
            weights = inside.weighted(self.weight).amount
            pairs = inside.zone, self.source[inside.feature]
            return coo_array((weights, pairs), (len(zones), len(values))) @ values

        return zone_sums(zones, self.features, in_zones, progress)[0]


def masked_parts(
    sources: Geometries, mask: Table, weight_field: str | None, progress: Progress
) -> list[Parts]:
    """The mask within each source and, so that no count is lost, the sources that have none."""
    features, weights = _read_mask(mask, weight_field, progress.part(0, 0.4))
    if features.dtype == object:
        pieces, source, feature = _cut_by(sources, features, progress.part(0.4, 1))
    else:
        inside = overlay_points(sources, features, progress.part(0.4, 1))
        pieces, source, feature = features[inside.feature], inside.zone, inside.feature
    if not len(pieces):
        raise mask.error(NO_OVERLAP.format("polygons that hold the counts"))
    parts = [Parts(pieces, source, weights[feature])]
    if len(bare := np.setdiff1d(np.arange(len(sources)), source)):
        progress.warn(
            f"{len(bare):,} of {len(sources):,} areas hold nothing of '{mask.name}', so their "
            "counts are spread evenly over them."
        )
        parts.append(Parts.whole(sources, bare))
    return parts


def _read_mask(mask: Table, weight_field: str | None, progress: Progress) -> tuple[Array, Floats]:
    (features, dimensions), weights = features_of(mask), mask.weights(weight_field)
    rows = leave_out(mask, {"with no polygon or point": dimensions != (dimensions == 2).any() * 2})
    if unknown := np.isnan(weights[rows]).sum():
        usual = float(np.nanmedian(weights))
        progress.warn(f"{unknown:,} features of '{mask.name}' take the median weight, {usual:g}.")
        weights = np.nan_to_num(weights, nan=usual)
    rows &= weights > 0
    if not rows.any():
        raise mask.error("every weight is 0. Choose another field.", weight_field)
    features = features[rows]
    if features.dtype == object and not weight_field:
        features = without_overlaps(features, np.zeros(len(features), int), progress)
    return features, weights[rows]


def _cut_by(
    sources: Geometries, polygons: Geometries, progress: Progress
) -> tuple[Geometries, Integers, Integers]:
    """The piece of each polygon in each source, with both their indices."""
    tree = shapely.STRtree(polygons)

    def cut(part: slice) -> tuple[Geometries, Integers, Integers]:
        areas = sources[part]
        shapely.prepare(areas)
        source, polygon = tree.query(areas, "intersects")
        pieces = polygons[polygon]
        crossing = ~shapely.contains_properly(areas[source], pieces)
        pieces[crossing] = snapped_overlay(
            shapely.intersection, areas[source[crossing]], pieces[crossing]
        )
        kept = shapely.area(pieces) > SLIVER_AREA
        return pieces[kept], part.start + source[kept], polygon[kept]

    found = in_parallel(cut, slices(len(sources), _SOURCES_PER_TASK), progress)
    pieces, source, polygon = map(np.concatenate, zip(*found, strict=True))
    return pieces, source, polygon
