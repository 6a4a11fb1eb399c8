"""The kernel that boosts: each tree is grown on the slopes of the loss that the last left."""

from functools import partial

import numpy as np

from ..arrays import Array, Floats, Integers
from ..compiled import kernel, subroutine
from .tree_growth import grow, sum_rows
from .tree_layout import (
    BLOCK,
    OTHERS_START,
    OTHERS_STOP,
    START,
    STOP,
    SUMS,
    VARIABLE,
    WEIGHT,
    Nodes,
    Scratch,
    TreeRules,
    next_random,
)


@partial(kernel, _nrt=False)
def boost(
    bins: Array,
    targets: Floats,
    weights: Floats,
    chances: Floats,
    classifies: bool,
    rate: float,
    state: Floats,
    stats: Floats,
    curvature: Floats,
    rows: Integers,
    rules: TreeRules,
    nodes: Nodes,
    starts: Integers,
    scratch: Scratch,
) -> None:
    """Add a tree for each gap in `starts`. A row joins each with its own chance.

    `targets` and `state` have a line per score. For classes the state is the odds, not their
    logarithm, which saves an exponential for every row and tree.
    """
    scores, length = state.shape
    drawn, others, leaf_of_row, keys = rows[0], rows[1], scratch.spare, scratch.keys
    for tree in range(len(starts) - 1):
        count, seed = 0, scratch.random[0]
        for row in range(length):
            seed = next_random(seed)
            drawn[np.uint32(count)], others[np.uint32(row - count)] = row, row
            count += np.uint32(seed >> np.uint64(32)) < chances[row] * 2.0**32
        scratch.random[0] = seed
        _fill_slopes(stats, curvature, state, targets, weights, classifies, keys)
        root, rest = starts[tree], others[: length - count]
        end = grow(bins, stats, drawn[:count], rest, rules, nodes, root, scratch)
        starts[tree + 1] = end
        for node in range(root, end):
            link, value = nodes.links[node], nodes.value[node]
            if link[VARIABLE] >= 0:
                continue
            own = drawn[link[START] : link[STOP]]
            for row in own:
                leaf_of_row[row] = node - root
            for row in rest[link[OTHERS_START] : link[OTHERS_STOP]]:
                leaf_of_row[row] = node - root
            if scores > 1:  # the splits shared one curvature; each class steps by its own
                sum_rows(curvature, own, scratch.histogram[0], keys)
            for k in range(scores):
                if scores > 1:
                    stiffness = keys[SUMS + k] + rules.penalty + 1e-3
                    value[k] = nodes.totals[node, SUMS + k] / stiffness
                value[k] *= rate
        for k in range(scores):
            for node in range(root, end):
                step = nodes.value[node, k]
                keys[node - root] = np.exp(step) if classifies else step
            for row in range(length):
                step, now = keys[leaf_of_row[row]], state[k, row]
                state[k, row] = min(max(now * step, 1e-100), 1e100) if classifies else now + step


@subroutine
def _fill_slopes(
    stats: Floats,
    curvature: Floats,
    state: Floats,
    targets: Floats,
    weights: Floats,
    classifies: bool,
    scale: Floats,
) -> None:
    scores, length = state.shape
    if scores == 1:
        for row in range(length):
            p = state[0, row] / (1 + state[0, row]) if classifies else state[0, row]
            stats[row, SUMS] = weights[row] * (targets[0, row] - p)
            stats[row, WEIGHT] = weights[row] * (p * (1 - p) if classifies else 1.0)
        return
    for first in range(0, length, BLOCK):
        rows = slice(first, first + BLOCK)
        block, bends, weight = stats[rows], curvature[rows], weights[rows]
        for row in range(len(block)):
            scale[row] = 0
        for k in range(scores):
            odds = state[k, rows]
            for row in range(len(odds)):
                scale[row] += odds[row]
        for row in range(len(block)):
            scale[row], block[row, WEIGHT] = 1 / scale[row], 0
        for k in range(scores):
            odds, target = state[k, rows], targets[k, rows]
            lane, share = np.uint32(SUMS + k), 1 / scores
            for row in range(len(odds)):
                p = odds[row] * scale[row]
                block[row, lane] = weight[row] * (target[row] - p)
                bends[row, lane] = bend = weight[row] * p * (1 - p)
                block[row, WEIGHT] += np.float32(bend * share)
