"""The distance in metres from each cell's centre to features, or to other cells."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers, Mask
from ..compiled import kernel
from ..errors import InputError
from ..geometry.coordinates import simple_parts
from ..grid import CellSizes, Grid
from ..progress import Progress
from ..threads import in_parallel, slices
from .cover import open_sides
from .polygons import covered, vertices

MOST_POINTS = 100_000_000
_SPACING = 0.5
"""In cells: of the points along a line, and of the strips that points are sorted into."""
_ROWS_PER_TASK = 128


class _Strips(NamedTuple):
    """Points in columns and rows, sorted by north-south strip and then from the north."""

    x: Floats
    y: Floats
    nearest: Integers
    """Each strip's point that is nearest to the current row."""
    ends: Integers


class _Rows(NamedTuple):
    top: int
    widths: Floats
    heights: Floats
    skew: float


def distance_to_cells(mask: Mask, sizes: CellSizes, progress: Progress) -> Floats:
    """Exact, from centre to centre. Infinite if the mask is empty."""
    if mask.all() or not mask.any():
        return np.full(mask.shape, 0 if mask.any() else np.inf, np.float32)
    rows, columns = np.divmod(np.flatnonzero(open_sides(~mask, mask) > 0), mask.shape[1])
    distance = _distance_to_points(columns + 0.5, rows + 0.5, mask.shape, sizes, progress)
    np.copyto(distance, 0, where=mask)
    return distance


def distance_to_features(
    geometries: Geometries, grid: Grid, sizes: CellSizes, progress: Progress
) -> Floats:
    """Features beyond the grid count too. Inside a polygon the distance is 0."""
    parts, _ = simple_parts(geometries)
    areas = shapely.get_dimensions(parts) == 2
    paths = np.concatenate([parts[~areas], shapely.get_rings(parts[areas])])
    distance = _distance_to_points(*_points_along(paths, grid, sizes), grid.shape, sizes, progress)
    if areas.any():
        np.copyto(distance, 0, where=covered(parts[areas], grid))
    return distance


def _points_along(paths: Geometries, grid: Grid, sizes: CellSizes) -> tuple[Floats, Floats]:
    """Columns and rows, on the stretches that could be the nearest to some cell."""
    x, y, path = vertices(paths, grid)
    xy, half = np.stack([x, y]), np.array([[grid.columns], [grid.rows]]) / 2
    is_last = np.diff(path, append=-1) != 0
    step = np.where(is_last, 0, np.diff(xy, append=0))
    beyond = (np.abs(xy + step / 2 - half) - np.abs(step) / 2 - half).max(axis=0).clip(0)
    distortion = np.max([sizes.widths / sizes.heights, sizes.heights / sizes.widths])
    distortion *= (1 + abs(sizes.skew)) ** 2
    reach = distortion * (np.hypot(*(xy - half)).min() + np.hypot(*half).item()) + 1
    # From afar, points further apart give the distance as closely.
    spacing = np.maximum(_SPACING, np.sqrt(beyond) / 4)
    counts = np.where(beyond <= reach, np.ceil(np.hypot(*step) / spacing).clip(1), 0)
    if counts.sum() > MOST_POINTS:
        raise InputError(
            f"its lines are {counts.sum() * _SPACING:,.0f} cells long; the limit is "
            f"{MOST_POINTS * _SPACING:,.0f}. Clip the layer, or use larger cells."
        )
    counts = counts.astype(np.int64)
    along = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    x, y = np.repeat(xy, counts, axis=1) + along * np.repeat(step / counts.clip(1), counts, axis=1)
    return x, y


def _distance_to_points(
    x: Floats, y: Floats, shape: tuple[int, ...], sizes: CellSizes, progress: Progress
) -> Floats:
    x, y = (x + sizes.skew * y).round(5), y.round(5)
    strips, span = np.floor(x / _SPACING), np.ptp(y) + 1
    # One key sorts several times faster than three. Its last term settles ties in any row order.
    order = np.argsort(strips * span + y + 1e-5 * (x - strips * _SPACING))
    x, y = x.take(order), y.take(order)
    strips = np.floor(x / _SPACING) * span
    ends = np.append(np.flatnonzero(strips[1:] != strips[:-1]) + 1, len(x))
    firsts, keys, distance = np.append(0, ends[:-1]), strips + y, np.empty(shape, np.float32)

    def fill(rows: slice) -> None:
        above = np.searchsorted(keys, strips[firsts] + rows.start) - 1
        points = _Strips(x, y, above.clip(firsts, ends - 1), ends)
        cells = _Rows(rows.start, sizes.widths[rows], sizes.heights[rows], float(sizes.skew))
        work, marks = np.full((6, len(ends)), -np.inf), np.empty(shape[1] + 1, np.uint32)
        _lower_envelope(points, cells, work, marks, distance[rows])

    in_parallel(fill, slices(shape[0], _ROWS_PER_TASK), progress)
    return distance


@kernel
def _lower_envelope(
    points: _Strips,
    cells: _Rows,
    work: Floats,
    marks: Integers,
    out: Floats,
) -> None:
    """Along a row, the squared distance to a point is a parabola, and the lowest one counts.

    Of each north-south strip only the point nearest to the row is tried. Indices are unsigned,
    which spares each look-up the test for a negative index.
    """
    x, y, nearest, ends = points
    top, widths, heights, skew = cells
    # Each strip's point is copied out until the next is nearer, which keeps it in the cache.
    xs, ys, until, apex, lift, begins = work[0], work[1], work[2], work[3], work[4], work[5]
    one, columns = np.uint64(1), out.shape[1]
    for row in range(len(out)):
        level, aspect, count = top + row + 0.5, heights[row] / widths[row], np.uint64(0)
        for strip in range(len(ends)):
            if until[strip] <= level:
                point, last = np.uint64(nearest[strip]), np.uint64(ends[strip] - 1)
                while point < last and (y[point] + y[point + one]) / 2 <= level:
                    point += one
                nearest[strip], xs[strip], ys[strip] = point, x[point], y[point]
                until[strip] = (y[point] + y[point + one]) / 2 if point < last else np.inf
            at, rise = xs[strip] - skew * level - 0.5, (ys[strip] - level) * aspect
            rise, begin = rise * rise, -np.inf
            while count:
                other = count - one
                gap = at - apex[other]
                crossing = rise - lift[other] + (at + apex[other]) * gap
                if crossing > 2 * gap * begins[other]:
                    begin = crossing / (2 * gap)
                    break
                count = other
            apex[count], lift[count], begins[count] = at, rise, begin
            count += one
        # Each parabola marks the column where it takes over: a search would branch unpredictably.
        for column in range(columns):
            marks[column] = 0
        for each in range(count):
            begin = 0.0 if begins[each] < 0 else columns if begins[each] > columns else begins[each]
            marks[np.uint32(math.ceil(begin))] = each
        lowest, width = np.uint32(0), np.float32(widths[row])
        for column in range(columns):
            lowest = marks[column] if marks[column] > lowest else lowest
            out[row, column] = (column - apex[lowest]) * (column - apex[lowest]) + lift[lowest]
        for column in range(columns):
            out[row, column] = math.sqrt(out[row, column]) * width
