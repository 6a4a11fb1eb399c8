"""What a raster holds in each zone, counting the part of a cell that is inside."""

from collections.abc import Callable

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers
from ..geometry.edges import Edges
from ..geometry.pair_limits import MOST_PAIRS, check_pairs
from ..geometry.pairs import PAIRS_PER_BATCH
from ..grid import NO_CLASS, ClassGrid
from ..progress import Progress
from ..ranges import batches, expand_ranges
from ..rasters import Raster
from ..threads import in_parallel, slices

SLIVER_CELLS = 1e-7
_STEP_METRES = 500  # a straight edge bends in another CRS

Window = tuple[slice, slice]


def in_cell_coordinates(zones: Geometries, raster: Raster) -> Geometries:
    """With columns and rows of the raster in place of x and y."""
    grid = raster.grid
    corner, cell = (grid.west, grid.north), (grid.cell_width, -grid.cell_height)
    return shapely.transform(
        shapely.segmentize(zones, _STEP_METRES),
        lambda xy: np.nan_to_num((raster.from_plane(xy) - corner) / cell),
    )


def raster_amounts(
    zones: Geometries, raster: ClassGrid, cell_areas: Floats, progress: Progress
) -> Floats:
    """The area of each class: a row per zone. `cell_areas` has a value per row of the raster."""
    class_count = len(raster.values)

    def by_class(window: Window, cover: Floats) -> Floats:
        areas = cover * cell_areas[window[0], None]
        return np.bincount(raster.codes[window].ravel(), areas.ravel(), NO_CLASS)[:class_count]

    amounts = cover_sums(zones, raster.codes.shape, by_class, class_count, progress)
    amounts[amounts < SLIVER_CELLS * cell_areas.max()] = 0
    amounts[shapely.is_missing(zones)] = np.nan
    return amounts


def cover_sums(
    zones: Geometries,
    shape: tuple[int, ...],
    sums: Callable[[Window, Floats], Floats],
    sum_count: int,
    progress: Progress,
) -> Floats:
    """A row of `sums` for each zone, which is `in_cell_coordinates`.

    `sums` is given a window of the raster, and the share of each of its cells that the zone covers.
    """
    rows, columns = shape
    bounds = np.nan_to_num(shapely.bounds(zones))
    low = np.clip(np.floor(bounds[:, :2]), 0, (columns, rows)).astype(np.int64)
    high = np.clip(np.ceil(bounds[:, 2:]), 0, (columns, rows)).astype(np.int64)
    present = np.flatnonzero((high > low).all(axis=1))
    windows = (high - low)[present].prod(axis=1)
    advice = "Use a coarser raster, or run the zones in parts."
    check_pairs(windows.sum(), 50 * MOST_PAIRS, "pairs of a zone and a raster cell", advice)
    totals = np.zeros((len(zones), sum_count))

    def measure(part: slice) -> None:
        chosen = present[part]
        owner, row, column, change = _changes(Edges.of(zones[chosen]), rows, columns)
        keys = owner.astype(np.int64) * columns + column
        order = np.argsort(keys, kind="stable")
        keys, row, column, change = keys[order], row[order], column[order], change[order]
        for number, zone in enumerate(chosen):
            (left, top), (right, bottom) = low[zone], high[zone]
            height = bottom - top
            for strip in slices(right - left, max(1, 2_000_000 // height)):
                progress.check()
                first, width = left + strip.start, strip.stop - strip.start
                own = slice(*np.searchsorted(keys, number * columns + first + np.array([0, width])))
                cells = np.clip(row[own] - top, 0, height) * width + column[own] - first
                cover = np.bincount(cells, change[own], (height + 1) * width).reshape(-1, width)
                window = slice(top, bottom), slice(first, first + width)
                totals[zone] += sums(window, cover[:-1].cumsum(axis=0))

    in_parallel(measure, batches(windows / 10 + 100, PAIRS_PER_BATCH), progress)
    return totals


def _changes(edges: Edges, rows: int, columns: int) -> tuple[Integers, Integers, Integers, Floats]:
    """By how much each zone's cover of a cell exceeds its cover of the cell one row before."""
    edge, column, west, east = _cut(edges.west, edges.east, columns)
    ends = edges.height(edge, west), edges.height(edge, east)
    low, high = np.minimum(*ends), np.maximum(*ends)
    # An edge opens or closes the zone over this much of the column's width.
    width = -edges.sign[edge] * (east - west)

    first, last = (np.clip(np.floor(y), 0, rows - 1).astype(int) for y in (low, high))
    piece, row = expand_ranges(first, np.minimum(last + 1, rows - 1) - first + 1)
    before, through = (_area_past(low[piece], high[piece], row + step) for step in (0, 1))
    cover = through - before
    change = np.where(row == first[piece], cover, np.diff(cover, prepend=0)) * width[piece]
    return edges.owner[edge[piece]], row, column[piece], change


def _cut(west: Floats, east: Floats, columns: int) -> tuple[Integers, Integers, Floats, Floats]:
    first = np.clip(np.floor(west), 0, columns).astype(int)
    edge, column = expand_ranges(first, np.clip(np.ceil(east), 0, columns).astype(int) - first)
    return edge, column, np.maximum(west[edge], column), np.minimum(east[edge], column + 1)


def _area_past(low: Floats, high: Floats, level: Integers) -> Floats:
    """The area between an edge and a level beyond it, for an edge one unit wide."""
    within = np.clip(level, low, high) - low
    return within**2 / (2 * np.maximum(high - low, 1e-300)) + np.maximum(level - high, 0)
