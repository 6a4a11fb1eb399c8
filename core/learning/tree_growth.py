"""The kernel that grows one tree on binned variables, for forests and for boosting."""

from functools import partial

import numpy as np

from ..arrays import Array, Floats, Integers
from ..compiled import kernel, subroutine
from .tree_layout import (
    BLOCK,
    DEPTH,
    LANES,
    LEFT,
    OTHERS_START,
    OTHERS_STOP,
    RUNS,
    START,
    STOP,
    SUMS,
    VARIABLE,
    WEIGHT,
    Nodes,
    Scratch,
    TreeRules,
    add_lanes,
)
from .tree_splits import search_split


@partial(kernel, _nrt=False)
def grow(
    bins: Array,
    stats: Floats,
    rows: Integers,
    others: Integers,
    rules: TreeRules,
    nodes: Nodes,
    root: int,
    scratch: Scratch,
) -> int:
    """Grow one tree on `rows`, best split first, and return the end of its nodes.

    `rows` and `others`, which only ride along, end up sorted by leaf.
    """
    links, gain, goes_left, totals, value = nodes
    links[root, START], links[root, OTHERS_START], links[root, DEPTH] = 0, 0, 0
    links[root, STOP], links[root, OTHERS_STOP] = len(rows), len(others)
    end, searched, waiting = root + 1, root, root
    limited = rules.leaves * rules.min_leaf < len(rows)
    while True:
        full = end - root >= 2 * rules.leaves - 1
        for node in range(searched, end):
            links[node, LEFT], gain[node] = -1, 0.0
            own = rows[links[node, START] : links[node, STOP]]
            if not full and len(own) >= 2 * rules.min_leaf and links[node, DEPTH] < rules.depth:
                link, sides = links[node], goes_left[node]
                gain[node] = search_split(bins, stats, own, rules, link, sides, scratch)
        searched = end
        while waiting < end and (links[waiting, LEFT] >= 0 or gain[waiting] == 0):
            waiting += 1
        if full or waiting == end:
            break
        best = waiting
        for node in range(waiting, end if limited else waiting):
            if links[node, LEFT] < 0 and gain[node] > gain[best]:
                best = node
        variable, links[best, LEFT] = links[best, VARIABLE], end
        for side in range(2):
            first = START + 2 * side
            start, stop = links[best, first], links[best, first + 1]
            members = (others if side else rows)[start:stop]
            middle = start + _partition(members, bins, variable, goes_left[best], scratch.spare)
            links[end, first], links[end, first + 1] = start, middle
            links[end + 1, first], links[end + 1, first + 1] = middle, stop
            links[end + side, DEPTH] = links[best, DEPTH] + 1
        end += 2

    for node in range(end - 1, root - 1, -1):
        left = links[node, LEFT]
        if left < 0:
            links[node, VARIABLE], gain[node] = -1, 0.0
            own = rows[links[node, START] : links[node, STOP]]
            sum_rows(stats, own, scratch.histogram[0], totals[node])
        else:
            for lane in range(SUMS + rules.scores):
                totals[node, lane] = totals[left, lane] + totals[left + 1, lane]
        for k in range(rules.scores):
            value[node, k] = totals[node, SUMS + k] / (totals[node, WEIGHT] + rules.penalty + 1e-30)
    return end


@subroutine
def _partition(rows: Integers, bins: Array, variable: int, goes_left: Array, spare: Array) -> int:
    lefts = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[np.uint32(lefts)], spare[np.uint32(place - lefts)] = row, row
        lefts += goes_left[bins[row, np.uint32(variable)]]
    for place in range(len(rows) - lefts):
        rows[np.uint32(lefts + place)] = spare[place]
    return lefts


@subroutine
def sum_rows(stats: Floats, rows: Integers, runs: Floats, totals: Floats) -> None:
    """In short runs of 32-bit sums, several at a time so that none waits for the last."""
    width = stats.shape[1]
    for lane in range(width):
        totals[lane] = 0
    for first in range(0, len(rows), BLOCK):
        for lane in range(0, width, LANES):
            for place, row in enumerate(rows[first : first + BLOCK]):
                add_lanes(runs, place % RUNS * width + lane, stats, row * width + lane)
        for lane in range(width):
            for run in range(RUNS):
                totals[lane] += runs[run, lane]
                runs[run, lane] = 0
