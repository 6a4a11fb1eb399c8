"""The kernel that sends rows through trees."""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Integers, Mask
from ...compiled import kernel, subroutine

_MOST_NODES_TO_SWEEP = 160


class Splits(NamedTuple):
    """What the kernels need of a `TreeEnsemble` to send a row down."""

    variable: Integers
    left: Integers
    right: Integers
    threshold: Floats
    unknown_left: Mask
    category_set: Integers
    sets: Mask


class Leaves(NamedTuple):
    """What they need to add up the leaves that it reaches."""

    starts: Integers
    columns: Integers
    value: Floats


@kernel
def add_trees(
    by_variable: Floats,
    splits: Splits,
    leaves: Leaves,
    leftmost: Integers,
    work: Integers,
    raw: Floats,
) -> None:
    """For a block of rows that fits the cache. `work` is room for two numbers per row."""
    starts, columns, value = leaves
    node_of_row, moving = work[0], work[1]
    for tree in range(len(columns)):
        root, end = starts[tree], starts[tree + 1]
        if end - root <= _MOST_NODES_TO_SWEEP:
            _sweep(by_variable, splits, leftmost, root, end, node_of_row)
        else:
            _walk(by_variable, splits, root, node_of_row, moving)
        for score in range(value.shape[1]):
            column = np.uint32(columns[tree] + score)
            for row in range(len(node_of_row)):
                raw[row, column] += value[np.uint32(node_of_row[row]), score]


@subroutine
def _sweep(
    by_variable: Floats,
    splits: Splits,
    leftmost: Integers,
    root: int,
    end: int,
    node_of_row: Integers,
) -> None:
    """Test every row at every split. In a small tree, SIMD makes that faster than branching.

    A row stands at the leftmost leaf still open to it, and moves only when a split says right.
    """
    variable, _, right, threshold, unknown_left, category_set, sets = splits
    here = leftmost[root]
    for row in range(len(node_of_row)):
        node_of_row[row] = here
    for node in range(root, end):
        if variable[node] < 0:
            continue
        values, otherwise = by_variable[variable[node]], unknown_left[node]
        here, there, limit = leftmost[node], leftmost[right[node]], threshold[node]
        if category_set[node] >= 0:
            goes_left = sets[category_set[node]]
            for row in range(len(node_of_row)):
                if node_of_row[row] == here:
                    code = values[row]
                    stays = goes_left[np.uint32(code)] if 0 <= code < len(goes_left) else otherwise
                    node_of_row[row] = here if stays else there
        elif otherwise:
            for row in range(len(node_of_row)):
                node_of_row[row] = (
                    there
                    if (node_of_row[row] == here) & (values[row] > limit)
                    else node_of_row[row]
                )
        else:
            for row in range(len(node_of_row)):
                node_of_row[row] = (
                    node_of_row[row]
                    if (node_of_row[row] != here) | (values[row] <= limit)
                    else there
                )


@subroutine
def _walk(
    by_variable: Floats, splits: Splits, root: int, node_of_row: Integers, moving: Integers
) -> None:
    """Move all rows down one level at a time, so that their waits for memory overlap."""
    variable, left, right, threshold, unknown_left, category_set, sets = splits
    count = len(node_of_row)
    for slot in range(count):
        node_of_row[slot], moving[slot] = root, slot
    while count:
        kept = 0
        for slot in range(count):
            row = np.uint32(moving[slot])
            node = np.uint32(node_of_row[row])
            number, otherwise = by_variable[np.uint32(variable[node]), row], unknown_left[node]
            goes_left = (number <= threshold[node]) | (otherwise & (number != number))
            if category_set[node] >= 0:
                known = 0 <= number < sets.shape[1]
                goes_left = sets[category_set[node], np.uint32(number)] if known else otherwise
            child = np.uint32(right[node] + goes_left * (left[node] - right[node]))
            node_of_row[row] = child
            moving[np.uint32(kept)] = row
            kept += variable[child] >= 0
        count = kept
