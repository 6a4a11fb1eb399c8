"""Geometries on a grid: their outlines, and the cells whose centres lie in polygons."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers, Mask
from ..errors import InputError
from ..geometry.coordinates import simple_parts
from ..grid import Grid
from ..ranges import expand_ranges

MOST_CROSSINGS = 100_000_000
MOST_LAYERS = 200
"""Of polygons over the whole grid."""


def vertices(paths: Geometries, grid: Grid) -> tuple[Floats, Floats, Integers]:
    """Each one's column and row, counted from the north-west corner, and its path."""
    xy, path = shapely.get_coordinates(paths, return_index=True)
    x, y = (xy[:, 0] - grid.west) / grid.cell_width, (grid.north - xy[:, 1]) / grid.cell_height
    return x.round(5), y.round(5), path  # so that a change of CRS or units breaks no ties


def covered(geometries: Geometries, grid: Grid) -> Mask:
    """The cells in any of the polygons."""
    _, firsts, ends = _runs(simple_parts(geometries)[0], grid)
    edges = np.concatenate([firsts, ends])
    order = np.argsort(edges)
    inside = np.append(False, np.cumsum(np.where(order < len(firsts), 1, -1)) > 0)
    lengths = np.diff(edges[order], prepend=0, append=grid.rows * grid.columns)
    return np.repeat(inside, lengths).reshape(grid.shape)


def cells_of_each(geometries: Geometries, grid: Grid) -> Iterator[Integers]:
    """Each polygon's cells, as indices in the flattened grid. Polygons may overlap."""
    owners, firsts, ends = _runs(geometries, grid)
    if (layers := (ends - firsts).sum() / (grid.rows * grid.columns)) > MOST_LAYERS:
        raise InputError(
            f"The districts overlap so much that they cover the map {layers:,.0f} times; the limit "
            f"is {MOST_LAYERS}. Dissolve them, or select fewer."
        )
    for start, stop in pairwise(np.searchsorted(owners, np.arange(len(geometries) + 1))):
        yield expand_ranges(firsts[start:stop], ends[start:stop] - firsts[start:stop])[1]


def _runs(geometries: Geometries, grid: Grid) -> tuple[Integers, Integers, Integers]:
    """The polygon, first cell and end of each stretch of a row that lies inside."""
    parts, owner = simple_parts(geometries)
    rings, part = shapely.get_rings(parts, return_index=True)
    x, y, ring = vertices(rings, grid)
    edges = np.flatnonzero(ring[1:] == ring[:-1])
    tops, bottoms = np.sort(_next_centre(y, grid.rows)[np.stack([edges, edges + 1])], axis=0)
    if (count := (bottoms - tops).sum()) > MOST_CROSSINGS:
        raise InputError(
            f"The polygons' edges cross the rows of cells {count:,} times; the limit is "
            f"{MOST_CROSSINGS:,}. Dissolve or simplify them."
        )
    crossing, rows = expand_ranges(tops, bottoms - tops)
    edges = edges[crossing]
    along = (rows + 0.5 - y[edges]) / (y[edges + 1] - y[edges])
    columns = _next_centre(x[edges] + along * (x[edges + 1] - x[edges]), grid.columns)
    owners, crossings = owner[part[ring[edges]]], rows * grid.columns + columns
    order = np.lexsort((crossings, owners))
    return owners[order[::2]], crossings[order[::2]], crossings[order[1::2]]


def _next_centre(position: Floats, count: int) -> Integers:
    return np.ceil(position - 0.5).clip(0, count).astype(np.int64)
