"""The border that clipping leaves around a map of classes, where it is not declared as nodata."""

from collections.abc import Sequence

import numpy as np

from .arrays import Mask
from .grid import ClassGrid

_FILL_VALUES = (0, 255, 65535, 127, 128, 15, -128, -1)
_LEAST_SHARE = 0.99
_LEAST_FILL = 0.02  # of the map


def collar_value(maps: Sequence[ClassGrid]) -> int | None:
    """A usual fill value that only surrounds the land, and lies alike on all the maps that have it.

    The 0 of a map with one other class is real, and so is a 0 that gives way to a growing city.
    """
    for value in _FILL_VALUES:
        having = [each for each in maps if value in each.values]
        if not having or any(len(each.values) < 3 for each in having):
            continue
        first, *others = (each.codes == each.values.index(value) for each in having)
        # A class that another date lacks need not go all round, as on a map that covers less.
        is_new = len(having) < len(maps) and first.mean() > _LEAST_FILL
        is_alike = all(np.array_equal(first, other) for other in others)
        if is_alike and (is_new or _lines_the_edge(first)) and _lies_outside(first):
            return value
    return None


def _lines_the_edge(cells: Mask) -> bool:
    edge = np.concatenate([cells[0], cells[-1], cells[:, 0], cells[:, -1]])
    return bool(edge.mean() >= 0.5 or cells[[0, 0, -1, -1], [0, -1, 0, -1]].sum() >= 3)


def _lies_outside(cells: Mask) -> bool:
    from scipy import ndimage

    patches = ndimage.label(np.pad(cells, 1, constant_values=True), np.ones((3, 3)))[0]
    outside = patches[1:-1, 1:-1] == patches[0, 0]
    return bool(np.count_nonzero(outside) >= _LEAST_SHARE * np.count_nonzero(cells))
