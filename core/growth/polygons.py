"""Geometries on a grid: their outlines, and the cells whose centres lie in polygons."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers, Mask
from ..errors import InputError
from ..geometry.coordinates import simple_parts
from ..grid import Grid
from ..ranges import batches, expand_ranges

MOST_CROSSINGS = 10_000_000
MOST_LAYERS = 200
"""Of polygons over the whole grid."""
_ROWS_AT_A_TIME = 200_000
_NUDGE = 1e-7
"""Of a cell. A centre on an edge belongs to the polygon south or east of it."""


def vertices(paths: Geometries, grid: Grid) -> tuple[Floats, Floats, Integers]:
    """Each one's column and row, counted from the north-west corner, and its path."""
    xy, path = shapely.get_coordinates(paths, return_index=True)
    x, y = _in_cells(grid, xy).T
    return x, y, path


def covered(geometries: Geometries, grid: Grid) -> Mask:
    """The cells in any of the polygons."""
    _, firsts, ends = _runs(geometries, grid)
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
    """The polygon, first cell and end of each stretch of a row that lies inside.

    GEOS cuts the rows' centre lines, so a long river costs no more than its length.
    """
    parts, owner = simple_parts(geometries)
    is_area = shapely.get_dimensions(parts) == 2
    parts, owner = shapely.transform(parts[is_area], partial(_in_cells, grid)), owner[is_area]
    _check_crossings(parts, grid)
    west, top, east, bottom = np.nan_to_num(shapely.bounds(parts)).T
    first_rows = _next_centre(top, grid.rows)
    counts = _next_centre(bottom, grid.rows) - first_rows
    found = [np.empty((3, 0), np.int64)]
    for batch in batches(counts, _ROWS_AT_A_TIME):
        crossed = batch.start + np.flatnonzero(counts[batch])
        if not len(crossed):
            continue
        part, rows = expand_ranges(first_rows[crossed], counts[crossed])
        x, y = np.column_stack([west - 1, east + 1])[crossed[part]], rows + 0.5 + _NUDGE
        lines = shapely.multilinestrings(
            shapely.linestrings(x, np.column_stack([y, y])), indices=part
        )
        inside = shapely.intersection(shapely.make_valid(parts[crossed]), lines)
        pieces, part = simple_parts(inside)
        left, y, right, _ = np.nan_to_num(shapely.bounds(pieces)).T
        row_starts = y.astype(np.int64) * grid.columns
        ends = (row_starts + _next_centre(x - _NUDGE, grid.columns) for x in (left, right))
        found.append(np.stack([owner[crossed[part]], *ends]))
    owners, firsts, lasts = np.hstack(found)
    order = np.lexsort((firsts, owners))
    return owners[order], firsts[order], lasts[order]


def _check_crossings(parts: Geometries, grid: Grid) -> None:
    xy, ring = shapely.get_coordinates(shapely.get_rings(parts), return_index=True)
    count = np.abs(np.diff(_next_centre(xy[:, 1], grid.rows)))[ring[1:] == ring[:-1]].sum()
    if count > MOST_CROSSINGS:
        raise InputError(
            f"The polygons' edges cross the rows of cells {count:,} times; the limit is "
            f"{MOST_CROSSINGS:,}. Dissolve or simplify them."
        )


def _in_cells(grid: Grid, xy: Floats) -> Floats:
    cells = (xy - (grid.west, grid.north)) / (grid.cell_width, -grid.cell_height)
    return cells.round(5)  # so that a change of CRS or units breaks no ties


def _next_centre(position: Floats, count: int) -> Integers:
    return np.ceil(position - 0.5).clip(0, count).astype(np.int64)
