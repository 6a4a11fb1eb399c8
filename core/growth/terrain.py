"""Drivers made from rasters: slope from elevation, and lit areas from night lights."""

import math

import numpy as np

from ..arrays import Floats
from ..compiled import kernel, subroutine
from ..grid import CellSizes
from ..progress import Progress
from ..threads import in_parallel, slices

_ROWS_PER_TASK = 128
_MOST_VALUES = 1_000_000


def slope(elevation: Floats, sizes: CellSizes, progress: Progress) -> Floats:
    """In degrees, by Horn's method. A missing neighbour mirrors the one opposite."""
    degrees = np.empty_like(elevation)

    def fill(rows: slice) -> None:
        margins = (int(rows.start == 0), int(rows.stop == len(elevation))), (1, 1)
        strip = elevation[max(rows.start - 1, 0) : rows.stop + 1]
        padded, out = np.pad(strip, margins, constant_values=np.nan), degrees[rows]
        _gradient(padded, sizes.widths[rows], sizes.heights[rows], float(sizes.skew), out)
        np.multiply(np.arctan(out, out=out), 180 / np.pi, out=out)

    in_parallel(fill, slices(len(elevation), _ROWS_PER_TASK), progress)
    return degrees


def otsu_threshold(lights: Floats) -> float:
    """Otsu's split into dark and lit. On square roots, so that a few floodlights do not set it."""
    known = lights[~np.isnan(lights)]
    roots = np.sqrt(np.sort(known[:: -(-len(known) // _MOST_VALUES)]).clip(0), dtype=float)
    splits = np.flatnonzero(np.diff(roots)) + 1
    if not len(splits):
        return np.inf
    below = np.cumsum(roots - roots.mean())[splits - 1]
    best = splits[np.argmax(below**2 / (splits * (len(roots) - splits)))]
    return float(roots[best - 1 : best + 1].mean() ** 2)


@kernel
def _gradient(padded: Floats, widths: Floats, heights: Floats, skew: float, out: Floats) -> None:
    for row in range(out.shape[0]):
        above, level, below = padded[row], padded[row + 1], padded[row + 2]
        per_width, per_height = 1 / (8 * widths[row]), 1 / (8 * heights[row])
        for column in range(out.shape[1]):
            centre = level[column + 1]
            east = _rise(level[column], centre, level[column + 2], 0.0)
            south = _rise(above[column + 1], centre, below[column + 1], 0.0)
            falling = _rise(above[column], centre, below[column + 2], east + south)
            rising = _rise(below[column], centre, above[column + 2], east - south)
            along = 2 * east + falling + rising
            down = (2 * south + falling - rising - skew * along) * per_height
            along *= per_width
            gradient = math.sqrt(along * along + down * down)
            out[row, column] = np.nan if math.isnan(centre) else gradient


@subroutine
def _rise(before: float, centre: float, after: float, otherwise: float) -> float:
    if math.isnan(before):
        return otherwise if math.isnan(after) else 2 * (after - centre)
    return 2 * (centre - before) if math.isnan(after) else after - before
