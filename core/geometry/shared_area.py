"""The area that two polygons share, from their edges alone.

Give each edge the sign +1 if its polygon lies below it and -1 if above. Then the shared area is
-1/2 Σ sign(a) sign(b) ∫|a(x) - b(x)| dx, over every edge a of one and b of the other that span
the same x. It is exact for any valid polygons, and builds no shape as GEOS must.
"""

from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers
from ..ranges import batches, expand_ranges
from .pairs import PAIRS_PER_BATCH

SLIVER_AREA = 1e-4
"""Square metres. Less is rounding error, as between polygons that only touch."""


@dataclass(frozen=True)
class Edges:
    """Each runs from `west` to `east`. Upright edges span no x, so they are not among them."""

    owner: Integers
    west: Floats
    east: Floats
    west_y: Floats
    slope: Floats
    sign: Floats

    @classmethod
    def of(cls, polygons: Geometries) -> "Edges":
        xy, ring, owner, is_shell = _rings(polygons)
        x, y = xy.T
        at = np.flatnonzero((ring[1:] == ring[:-1]) & (x[1:] != x[:-1]))
        ring, run, rise = ring[at], x[at + 1] - x[at], y[at + 1] - y[at]
        clockwise = np.bincount(ring, run * (2 * y[at] + rise), len(owner)) > 0
        sign = np.where((run > 0) == (clockwise == is_shell)[ring], 1.0, -1.0)
        west, east = at + (run < 0), at + (run > 0)
        return cls(owner[ring], x[west], x[east], y[west], rise / run, sign)

    def height(self, edges: Integers, x: Floats) -> Floats:
        return self.west_y[edges] + self.slope[edges] * (x - self.west[edges])


class _EdgeIndex:
    """Polygons cut into columns about as wide as their edges, to find the edges over any x."""

    def __init__(self, edges: Edges, bounds: Floats, polygons: Integers) -> None:
        indexed = np.zeros(len(bounds), bool)
        indexed[polygons] = True
        chosen = np.flatnonzero(indexed[edges.owner])
        owner, west, east = edges.owner[chosen], edges.west[chosen], edges.east[chosen]
        self.left, self.right = bounds[:, 0], bounds[:, 2]
        widths = np.bincount(owner, east - west, len(bounds))
        across = np.bincount(owner, minlength=len(bounds)) * (self.right - self.left)
        self.count = np.maximum(1, across / np.maximum(widths, 1e-12)).astype(int)
        self.width = (self.right - self.left) / self.count
        self.first = np.cumsum(self.count) - self.count

        edge, column, west, east = self.cut(owner, west, east)
        order = np.argsort(column, kind="stable")
        self.edge, self.west, self.east = chosen[edge[order]], west[order], east[order]
        self.size = np.bincount(column, minlength=self.count.sum())
        self.start = np.cumsum(self.size) - self.size

    def cut(
        self, polygons: Integers, west: Floats, east: Floats
    ) -> tuple[Integers, Integers, Floats, Floats]:
        """Cut spans of x at the columns of these polygons: each piece's span, column and ends."""
        left, width, last = self.left[polygons], self.width[polygons], self.count[polygons] - 1
        low, high = (np.clip((x - left) / width, 0, last).astype(int) for x in (west, east))
        overlaps = (east > left) & (west < self.right[polygons])
        span, offset = expand_ranges(low, (high - low + 1) * overlaps)
        left, width = left[span], width[span]
        return (
            span,
            self.first[polygons[span]] + offset,
            np.maximum(west[span], left + offset * width),
            np.minimum(east[span], left + (offset + 1) * width),
        )


def shared_areas(polygons: Geometries, first: Integers, second: Integers) -> Floats:
    """The area common to each pair, given as indices in `polygons`."""
    areas = np.zeros(len(first))
    if not len(first):
        return areas
    used, indices = np.unique(np.concatenate([first, second]), return_inverse=True)
    first, second = np.split(indices, 2)
    edges = Edges.of(polygons[used])
    counts = np.bincount(edges.owner, minlength=len(used))
    starts = np.cumsum(counts) - counts
    # Each edge of the simpler polygon looks up the edges of the other.
    simple = np.where(counts[first] <= counts[second], first, second)
    intricate = first + second - simple
    bounds = shapely.bounds(polygons[used])
    columns = _EdgeIndex(edges, bounds, intricate)
    crossed = np.minimum(
        1, (bounds[simple, 2] - bounds[simple, 0]) / (columns.right - columns.left)[intricate]
    )

    for part in batches(4 * counts[simple] + 2 * crossed * counts[intricate], PAIRS_PER_BATCH):
        pair, own = expand_ranges(starts[simple[part]], counts[simple[part]])
        span, column, west, east = columns.cut(
            intricate[part][pair], edges.west[own], edges.east[own]
        )
        piece, entry = expand_ranges(columns.start[column], columns.size[column])
        west = np.maximum(west[piece], columns.west[entry])
        east = np.minimum(east[piece], columns.east[entry])
        both = np.flatnonzero(east > west)
        span, other = span[piece[both]], columns.edge[entry[both]]
        between = _signed_area_between(edges, own[span], other, west[both], east[both])
        areas[part] = np.bincount(pair[span], between, part.stop - part.start) / -2
    return np.where(areas > SLIVER_AREA, areas, 0)


def _signed_area_between(
    edges: Edges, one: Integers, other: Integers, west: Floats, east: Floats
) -> Floats:
    west_gap, east_gap = (edges.height(one, x) - edges.height(other, x) for x in (west, east))
    gaps = np.abs(west_gap) + np.abs(east_gap)
    # Edges that cross enclose two triangles in place of a trapezium.
    gaps += 2 * np.minimum(west_gap * east_gap, 0) / np.maximum(gaps, 1e-300)
    return edges.sign[one] * edges.sign[other] * (east - west) * gaps / 2


def _rings(polygons: Geometries) -> tuple[Floats, Integers, Integers, Integers]:
    """The vertices and the ring of each; then each ring's polygon, and whether it is a shell."""
    # A plain polygon stands for its one ring, which spares copying it.
    plain = (shapely.get_type_id(polygons) == shapely.GeometryType.POLYGON) & (
        shapely.get_num_interior_rings(polygons) == 0
    )
    parts, owner = shapely.get_parts(polygons[~plain], return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    owner = np.append(np.flatnonzero(plain), np.flatnonzero(~plain)[owner[part]])
    is_shell = np.append(plain[plain], np.diff(part, prepend=-1) > 0)
    order = np.argsort(owner, kind="stable")
    xy, ring = shapely.get_coordinates(np.append(polygons[plain], rings)[order], return_index=True)
    return xy, ring, owner[order], is_shell[order]
