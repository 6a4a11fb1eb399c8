"""The straight edges of polygons, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers, Mask
from ..ranges import batches, expand_ranges
from .coordinates import simple_parts

_MARGIN = 0.01


@dataclass(frozen=True)
class Edges:
    """Each runs from `west` to `east`. Vertical edges span no x, so they are not among them."""

    owner: Integers
    west: Floats
    east: Floats
    west_y: Floats
    slope: Floats
    sign: Floats
    """+1 if its polygon lies below it, and -1 if above."""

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

    def signed_area_between(self, one: Integers, other: Integers) -> Floats:
        """Over the x that each two edges share, times both their signs."""
        west, other_west = self.west[one], self.west[other]
        left = np.maximum(west, other_west)
        width = np.minimum(self.east[one], self.east[other]) - left
        slope, other_slope = self.slope[one], self.slope[other]
        # The heights are subtracted first, so that a large northing costs no digits.
        start = self.west_y[one] - self.west_y[other]
        start += slope * (left - west) - other_slope * (left - other_west)
        end = start + (slope - other_slope) * width
        # Edges that cross enclose two triangles, and others a trapezium.
        gaps = np.abs(start) + np.abs(end)
        np.divide(start**2 + end**2, gaps, out=gaps, where=start * end < 0)
        return self.sign[one] * self.sign[other] * width * gaps / 2

    def between(
        self, owners: Integers, west: Floats, east: Floats, batch_size: int
    ) -> Iterator[tuple[Integers, Integers]]:
        """Each owner's position, with each of its edges that reaches into its span of x."""
        order, line_west, line_reach, width = self._in_line
        # With a margin, as the line has fewer digits to spare than x has.
        first = np.searchsorted(line_reach, owners * width + west - _MARGIN)
        count = np.searchsorted(line_west, owners * width + east + _MARGIN) - first
        for part in batches(count, batch_size):
            row, at = expand_ranges(first[part], count[part])
            row, edge = row + part.start, order[at]
            reaches = (self.west[edge] < east[row]) & (self.east[edge] > west[row])
            yield row[reaches], edge[reaches]

    @cached_property
    def _in_line(self) -> tuple[Integers, Floats, Floats, float]:
        """With the polygons side by side, this far apart: the edges from west to east, where each
        starts, and how far those up to it reach."""
        width = float(self.east.max() - self.west.min()) + 4 * _MARGIN
        west, east = (self.owner * width + x for x in (self.west, self.east))
        order = np.argsort(west, kind="stable")
        return order, west[order], np.maximum.accumulate(east[order]), width


def _rings(polygons: Geometries) -> tuple[Floats, Integers, Integers, Mask]:
    """The vertices and the ring of each; then each ring's polygon, and whether it is a shell."""
    # A plain polygon stands for its one ring, which spares copying it.
    plain = (shapely.get_type_id(polygons) == shapely.GeometryType.POLYGON) & (
        shapely.get_num_interior_rings(polygons) == 0
    )
    parts, owner = simple_parts(polygons[~plain])
    rings, part = shapely.get_rings(parts, return_index=True)
    owner = np.append(np.flatnonzero(plain), np.flatnonzero(~plain)[owner[part]])
    is_shell = np.append(plain[plain], np.diff(part, prepend=-1) > 0)
    order = np.argsort(owner, kind="stable")
    xy, ring = shapely.get_coordinates(np.append(polygons[plain], rings)[order], return_index=True)
    return xy, ring, owner[order], is_shell[order]
