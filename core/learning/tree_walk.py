"""The kernel that sends rows through trees."""

from functools import partial

import numpy as np

from ..arrays import Floats, Integers
from ..compiled import kernel, subroutine
from .trees import Splits

_MOST_NODES_TO_SWEEP = 160


@partial(kernel, _nrt=False)
def add_trees(
    by_variable: Floats,
    splits: Splits,
    leftmost: Integers,
    starts: Integers,
    columns: Integers,
    value: Floats,
    at: Integers,
    moving: Integers,
    raw: Floats,
) -> None:
    """For a block of rows that fits the cache. `at` and `moving` are room for a number per row."""
    for tree in range(len(columns)):
        root, end = starts[tree], starts[tree + 1]
        if end - root <= _MOST_NODES_TO_SWEEP:
            _sweep(by_variable, splits, leftmost, root, end, at)
        else:
            _walk(by_variable, splits, root, at, moving)
        for score in range(value.shape[1]):
            column = np.uint32(columns[tree] + score)
            for row in range(len(at)):
                raw[row, column] += value[np.uint32(at[row]), score]


@subroutine
def _sweep(
    by_variable: Floats, splits: Splits, leftmost: Integers, root: int, end: int, at: Integers
) -> None:
    """Test every row at every split. In a small tree, SIMD makes that faster than branching.

    A row stands at the leftmost leaf still open to it, and moves only when a split says right.
    """
    variable, _, right, threshold, unknown_left, category_set, sets = splits
    here = leftmost[root]
    for row in range(len(at)):
        at[row] = here
    for node in range(root, end):
        if variable[node] < 0:
            continue
        values, otherwise = by_variable[variable[node]], unknown_left[node]
        here, there, limit = leftmost[node], leftmost[right[node]], threshold[node]
        if category_set[node] >= 0:
            goes_left = sets[category_set[node]]
            for row in range(len(at)):
                if at[row] == here:
                    code = values[row]
                    stays = goes_left[np.uint32(code)] if 0 <= code < len(goes_left) else otherwise
                    at[row] = here if stays else there
        elif otherwise:
            for row in range(len(at)):
                at[row] = there if (at[row] == here) & (values[row] > limit) else at[row]
        else:
            for row in range(len(at)):
                at[row] = at[row] if (at[row] != here) | (values[row] <= limit) else there


@subroutine
def _walk(by_variable: Floats, splits: Splits, root: int, at: Integers, moving: Integers) -> None:
    """Move all rows down one level at a time, so that their waits for memory overlap."""
    variable, left, right, threshold, unknown_left, category_set, sets = splits
    count = len(at)
    for place in range(count):
        at[place], moving[place] = root, place
    while count:
        kept = 0
        for place in range(count):
            row = np.uint32(moving[place])
            node = np.uint32(at[row])
            number, otherwise = by_variable[np.uint32(variable[node]), row], unknown_left[node]
            goes_left = (number <= threshold[node]) | (otherwise & (number != number))
            if category_set[node] >= 0:
                known = 0 <= number < sets.shape[1]
                goes_left = sets[category_set[node], np.uint32(number)] if known else otherwise
            child = np.uint32(right[node] + goes_left * (left[node] - right[node]))
            at[row] = child
            moving[np.uint32(kept)] = row
            kept += variable[child] >= 0
        count = kept
