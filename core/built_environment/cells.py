"""Square and hexagonal cells over a study area."""

import numpy as np
import shapely

from ..arrays import Floats, Geometries
from ..errors import InputError
from ..progress import Progress
from ..threads import in_parallel, slices

MOST_CELLS = 2_000_000
_CELLS_PER_TASK = 50_000
_MARGIN = 1e-3
"""Metres. An area that ends on a cell's edge gains no row from rounding error."""
# Corners, anticlockwise, in steps of the lattice that all corners lie on.
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_HEXAGON = np.array([(1, -1), (1, 1), (0, 2), (-1, 1), (-1, -1), (0, -2)])


def cells_over(area: Geometries, size: float, hexagons: bool, progress: Progress) -> Geometries:
    """The cells that reach into these polygons, row by row from the north-west.

    A hexagon has the area of a square of that size. Cells are aligned on the origin of the CRS,
    so those of one size coincide from run to run.
    """
    west, south, east, north = shapely.total_bounds(area)
    count = ((east - west) / size + 1) * ((north - south) / size + 1)
    if count > MOST_CELLS:
        raise InputError(
            f"Cells of {size:g} m over {(east - west) / 1000:,.1f} x {(north - south) / 1000:,.1f} "
            f"km would number {count:,.0f}; the limit is {MOST_CELLS:,}. Choose a larger CELL_SIZE "
            "or give a BOUNDARY."
        )
    if not hexagons:
        step, stride, corners = np.array([size, size]), (1, 1), _SQUARE
    else:
        side = size * (2 / 27**0.5) ** 0.5
        step, stride, corners = np.array([side * 3**0.5 / 2, side / 2]), (2, 3), _HEXAGON
    (left, bottom), (right, top) = np.floor([(west, south), (east, north)] / (step * stride))
    row, column = np.mgrid[top + 1 : bottom - 1 : -1, left : right + 2].reshape(2, -1)
    anchors = np.column_stack([column, row]) * stride
    if hexagons:
        anchors[:, 0] -= row % 2

    def reached(part: slice) -> Geometries:
        rings = (anchors[part, None] + corners) * step
        centres = rings.mean(axis=1, keepdims=True)
        inner = shapely.polygons(centres + (rings - centres) * (1 - _MARGIN / size))
        inside = np.unique(shapely.STRtree(inner).query(area, "intersects")[1])
        return shapely.polygons(rings[inside])

    parts = slices(len(anchors), _CELLS_PER_TASK)
    return np.concatenate(in_parallel(reached, parts, progress))


def extent_of(xy: Floats) -> Geometries:
    """The points' bounding box, which takes in the cells north-east of its edges too."""
    (west, south), (east, north) = np.nanmin(xy, axis=0), np.nanmax(xy, axis=0)
    return shapely.box([west], south, east + 2 * _MARGIN, north + 2 * _MARGIN)
