"""Drivers made from rasters: slope from elevation, and lit areas from night lights."""

import numpy as np
from scipy import ndimage

from ..arrays import Floats
from ..grid import CellSizes
from ..progress import Progress
from ..threads import in_parallel, slices

_ROWS_PER_TASK = 128
_MOST_VALUES = 1_000_000


def slope(elevation: Floats, sizes: CellSizes, progress: Progress) -> Floats:
    """In degrees, by Horn's method, which is a Sobel filter. A missing neighbour mirrors the one
    opposite."""
    degrees = np.empty_like(elevation)

    def fill(rows: slice) -> None:
        margins = (int(rows.start == 0), int(rows.stop == len(elevation))), (1, 1)
        strip = elevation[max(rows.start - 1, 0) : rows.stop + 1]
        padded = np.pad(strip, margins, constant_values=np.nan)
        east, south = _horn_differences(padded)
        south = (south - sizes.skew * east) / sizes.heights[rows, None]
        degrees[rows] = np.degrees(np.arctan(np.hypot(east / sizes.widths[rows, None], south) / 8))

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


def _horn_differences(padded: Floats) -> tuple[Floats, Floats]:
    """Eight times the rise to the east and to the south, for all but the outermost cells."""
    east, south = (ndimage.sobel(padded, axis, float)[1:-1, 1:-1] for axis in (1, 0))
    rows, columns = np.nonzero(np.isnan(east + south) & ~np.isnan(padded[1:-1, 1:-1]))
    centre = padded[rows + 1, columns + 1]

    def rise(down: int, across: int, otherwise: Floats | float) -> Floats:
        before = padded[rows + 1 - down, columns + 1 - across]
        after = padded[rows + 1 + down, columns + 1 + across]
        one_sided = 2 * np.where(np.isnan(before), after - centre, centre - before)
        found = np.where(np.isnan(after - before), one_sided, after - before)
        return np.where(np.isnan(found), otherwise, found)

    eastward, southward = rise(0, 1, 0), rise(1, 0, 0)
    south_east, north_east = rise(1, 1, eastward + southward), rise(-1, 1, eastward - southward)
    east[rows, columns] = 2 * eastward + south_east + north_east
    south[rows, columns] = 2 * southward + south_east - north_east
    east[np.isnan(padded[1:-1, 1:-1])] = np.nan
    return east, south
