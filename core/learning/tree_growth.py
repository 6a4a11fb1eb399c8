"""The kernels that grow trees on binned variables, for forests and for boosting.

One tree serves all classes, and one SIMD addition files a row's sums for up to six of them.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..arrays import Array, Floats, Integers
from ..compiled import kernel

MOST_BINS = 224
UNKNOWN = 255
"""The bin of NaN. The gap below it keeps it apart when up to 32 bins are merged."""
LANES = 8
COUNT, WEIGHT, SUMS = 0, 1, 2
"""The columns of `stats`: 1, the row's weight or curvature, then its weighted targets."""
VARIABLE, CUT, LEFT, DEPTH, START, STOP, OTHERS_START, OTHERS_STOP = range(8)
GAIN, LOWEST, HIGHEST, MIDDLE = range(4)
_CATEGORY_PRIOR = 10.0  # rows; keeps a rare category from the ends of the order
_BLOCK = 256
_HISTOGRAM_LENGTH = 274  # at 256, all variables' bins would fight for the same cache lines
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)  # Knuth's

_inner_kernel = functools.partial(kernel, _nrt=False)
"""Allocates nothing, and so is spared the counting of references to each array and slice."""


class TreeRules(NamedTuple):
    bin_counts: Integers
    categorical: Array
    monotone: Integers
    shifts: Integers
    """A split of each variable looks at bins merged 2 ** shift at a time."""
    scores: int
    leaves: int
    depth: int
    min_leaf: int
    tried: int
    penalty: float


class Nodes(NamedTuple):
    """A row per node. A right child follows its left sibling."""

    links: Integers
    figures: Floats
    goes_left: Array
    """By bin."""
    totals: Floats
    """Of `stats`."""
    value: Floats


@intrinsic  # type: ignore[untyped-decorator]
def _add_lanes(_: Any, into: Any, at: Any, source: Any, start: Any) -> Any:
    """into.flat[at : at + LANES] += source.flat[start : start + LANES], as one instruction."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def lanes(place: int) -> Any:
            array = context.make_array(signature.args[place])(context, builder, values[place])
            pointer = builder.gep(array.data, [values[place + 1]])
            return builder.bitcast(pointer, ir.VectorType(ir.FloatType(), LANES).as_pointer())

        total = builder.fadd(builder.load(lanes(0), align=4), builder.load(lanes(2), align=4))
        builder.store(total, lanes(0), align=4)

    return types.void(into, types.intp, source, types.intp), generate


@kernel
def boost(
    bins: Array,
    targets: Floats,
    weights: Floats,
    chances: Floats,
    classifies: bool,
    rate: float,
    rules: TreeRules,
    nodes: Nodes,
    starts: Integers,
    state: Floats,
    rng: np.random.Generator,
) -> None:
    """Add a tree for each gap in `starts`. A row joins each with its own chance.

    `targets` and `state` have a line per score. For classes the state is the odds, not their
    logarithm, which saves an exponential for every row and tree.
    """
    scores, length = state.shape
    stats = np.zeros((length, lanes_for(scores)), np.float32)
    curvature = np.zeros((length if scores > 1 else 0, stats.shape[1]), np.float32)
    drawn, others = np.empty(length, np.uint32), np.empty(length, np.uint32)
    leaf_of_row, steps = np.empty(length, np.uint32), np.empty(2 * rules.leaves)
    leaf_curvature, partial = np.empty(SUMS + scores), np.empty((4, stats.shape[1]), np.float32)
    scale = np.ones(_BLOCK)
    for tree in range(len(starts) - 1):
        count = _draw_rows(chances, np.uint64(rng.random() * 2**53), drawn, others)
        _fill_slopes(stats, curvature, state, targets, weights, classifies, scale)
        root, rest = starts[tree], others[: length - count]
        end = starts[tree + 1] = grow(bins, stats, drawn[:count], rest, rules, nodes, root, rng)
        for node in range(root, end):
            link, value = nodes.links[node], nodes.value[node]
            if link[VARIABLE] >= 0:
                continue
            for row in drawn[link[START] : link[STOP]]:
                leaf_of_row[row] = node - root
            for row in rest[link[OTHERS_START] : link[OTHERS_STOP]]:
                leaf_of_row[row] = node - root
            if scores > 1:  # the splits shared one curvature; each class steps by its own
                _sum_rows(curvature, drawn[link[START] : link[STOP]], partial, leaf_curvature)
                for k in range(scores):
                    stiffness = leaf_curvature[SUMS + k] + rules.penalty + 1e-3
                    value[k] = nodes.totals[node, SUMS + k] / stiffness
            for k in range(scores):
                value[k] *= rate
        for k in range(scores):
            for node in range(root, end):
                step = nodes.value[node, k]
                steps[node - root] = np.exp(step) if classifies else step
            for row in range(length):
                step, now = steps[leaf_of_row[row]], state[k, row]
                state[k, row] = min(max(now * step, 1e-100), 1e100) if classifies else now + step


@kernel
def lanes_for(scores: int) -> int:
    return (SUMS + scores + LANES - 1) // LANES * LANES


@_inner_kernel
def _draw_rows(chances: Floats, seed: np.uint64, drawn: Integers, others: Integers) -> int:
    count = 0
    for row in range(len(chances)):
        seed = seed * _MULTIPLIER + _INCREMENT  # NumPy's generator is several times slower
        drawn[np.uint32(count)], others[np.uint32(row - count)] = row, row
        count += np.uint32(seed >> np.uint64(32)) < chances[row] * 2.0**32
    return count


@_inner_kernel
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
            stats[row, COUNT], stats[row, SUMS] = 1, weights[row] * (targets[0, row] - p)
            stats[row, WEIGHT] = weights[row] * (p * (1 - p) if classifies else 1.0)
        return
    for first in range(0, length, _BLOCK):
        rows = slice(first, first + _BLOCK)
        block, bends, weight = stats[rows], curvature[rows], weights[rows]
        scale[:] = 0
        for k in range(scores):
            odds = state[k, rows]
            for row in range(len(odds)):
                scale[row] += odds[row]
        for row in range(len(block)):
            scale[row], block[row, COUNT], block[row, WEIGHT] = 1 / scale[row], 1, 0
        for k in range(scores):
            odds, target, lane, share = (
                state[k, rows],
                targets[k, rows],
                np.uint32(SUMS + k),
                1 / scores,
            )
            for row in range(len(odds)):
                p = odds[row] * scale[row]
                block[row, lane] = weight[row] * (target[row] - p)
                bends[row, lane] = bend = weight[row] * p * (1 - p)
                block[row, WEIGHT] += np.float32(bend * share)


@_inner_kernel
def _sum_rows(stats: Floats, rows: Integers, partial: Floats, totals: Floats) -> None:
    """In short runs of 32-bit sums, four at a time so that none waits for the last."""
    width = stats.shape[1]
    totals[:] = 0
    for first in range(0, len(rows), _BLOCK):
        partial[:] = 0
        for lane in range(0, width, LANES):
            for place in range(first, min(first + _BLOCK, len(rows))):
                _add_lanes(partial, (place & 3) * width + lane, stats, rows[place] * width + lane)
        for lane in range(len(totals)):
            for run in range(4):
                totals[lane] += partial[run, lane]


@kernel
def grow(
    bins: Array,
    stats: Floats,
    rows: Integers,
    others: Integers,
    rules: TreeRules,
    nodes: Nodes,
    root: int,
    rng: np.random.Generator,
) -> int:
    """Grow one tree on `rows`, best split first, and return the end of its nodes.

    `rows` and `others`, which only ride along, end up sorted by leaf.
    """
    links, figures, goes_left, totals, value = nodes
    histogram = np.empty((rules.tried, _HISTOGRAM_LENGTH, stats.shape[1]), np.float32)
    draw, order = np.empty((3, bins.shape[1]), np.uint32), np.empty(UNKNOWN + 1, np.int64)
    keys, spare = np.empty(UNKNOWN + 1), np.empty(max(len(rows), len(others)), np.uint32)
    partial = np.empty((4, stats.shape[1]), np.float32)
    for variable in range(bins.shape[1]):
        draw[0, variable] = variable
    links[root] = 0
    links[root, STOP], links[root, OTHERS_STOP] = len(rows), len(others)
    figures[root, LOWEST], figures[root, HIGHEST] = -np.inf, np.inf
    end, searched, waiting = root + 1, root, root
    limited = rules.leaves * rules.min_leaf < len(rows)
    while True:
        full = end - root >= 2 * rules.leaves - 1
        for node in range(searched, end):
            links[node, LEFT], figures[node, GAIN] = -1, 0.0
            own = rows[links[node, START] : links[node, STOP]]
            if not full and len(own) >= 2 * rules.min_leaf and links[node, DEPTH] < rules.depth:
                _fill(histogram, bins, stats, own, rules, draw, rng)
                _choose_split(histogram, rules, draw, nodes, node, order, keys)
        searched = end
        while waiting < end and (links[waiting, LEFT] >= 0 or figures[waiting, GAIN] == 0):
            waiting += 1
        if full or waiting == end:
            break
        best = waiting
        for node in range(waiting, end if limited else waiting):
            if links[node, LEFT] < 0 and figures[node, GAIN] > figures[best, GAIN]:
                best = node
        variable, links[best, LEFT] = links[best, VARIABLE], end
        for members, first in ((rows, START), (others, OTHERS_START)):
            start, stop = links[best, first], links[best, first + 1]
            middle = start + _partition(members[start:stop], bins, variable, goes_left[best], spare)
            links[end, first], links[end, first + 1] = start, middle
            links[end + 1, first], links[end + 1, first + 1] = middle, stop
        for child in range(end, end + 2):
            links[child, DEPTH] = links[best, DEPTH] + 1
            side = rules.monotone[variable] * (1 if child == end else -1)
            figures[child, LOWEST] = figures[best, MIDDLE if side < 0 else LOWEST]
            figures[child, HIGHEST] = figures[best, MIDDLE if side > 0 else HIGHEST]
        end += 2

    for node in range(end - 1, root - 1, -1):
        left = links[node, LEFT]
        if left < 0:
            links[node, VARIABLE], figures[node, GAIN] = -1, 0.0
            _sum_rows(stats, rows[links[node, START] : links[node, STOP]], partial, totals[node])
        else:
            for lane in range(SUMS + rules.scores):
                totals[node, lane] = totals[left, lane] + totals[left + 1, lane]
        for k in range(rules.scores):
            mean = totals[node, SUMS + k] / (totals[node, WEIGHT] + rules.penalty + 1e-30)
            value[node, k] = min(max(mean, figures[node, LOWEST]), figures[node, HIGHEST])
    return end


@_inner_kernel
def _partition(rows: Integers, bins: Array, variable: int, goes_left: Array, spare: Array) -> int:
    lefts = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[np.uint32(lefts)], spare[np.uint32(place - lefts)] = row, row
        lefts += goes_left[bins[row, np.uint32(variable)]]
    for place in range(len(rows) - lefts):
        rows[np.uint32(lefts + place)] = spare[place]
    return lefts


@_inner_kernel
def _fill(
    histogram: Floats,
    bins: Array,
    stats: Floats,
    rows: Integers,
    rules: TreeRules,
    draw: Integers,
    rng: np.random.Generator,
) -> None:
    """Draw the variables to try, and where their merged bins begin, and sum `stats` by bin."""
    variables, offsets, shifts = draw[0], draw[1], draw[2]
    width = stats.shape[1]
    for slot in range(rules.tried):
        other = slot + int(rng.random() * (len(variables) - slot))
        variables[slot], variables[other] = variables[other], variables[slot]
        shift = rules.shifts[variables[slot]]
        shifts[slot], offsets[slot] = shift, int(rng.random() * (1 << shift))
        histogram[slot, : ((rules.bin_counts[variables[slot]] + offsets[slot]) >> shift) + 1] = 0
        histogram[slot, (UNKNOWN + offsets[slot]) >> shift] = 0
    for lane in range(0, width, LANES):
        for row in rows:
            for slot in range(rules.tried):
                merged = np.int64((bins[row, variables[slot]] + offsets[slot]) >> shifts[slot])
                at = (slot * _HISTOGRAM_LENGTH + merged) * width + lane
                _add_lanes(histogram, at, stats, row * width + lane)


@_inner_kernel
def _choose_split(
    histogram: Floats,
    rules: TreeRules,
    draw: Integers,
    nodes: Nodes,
    node: int,
    order: Integers,
    keys: Floats,
) -> None:
    figures, goes_left = nodes.figures[node], nodes.goes_left[node]
    width, penalty = histogram.shape[2], rules.penalty
    for slot in range(rules.tried):
        variable, offset, shift = draw[0, slot], np.int64(draw[1, slot]), np.int64(draw[2, slot])
        sums, unknown = histogram[slot], (UNKNOWN + offset) >> shift
        used = 0
        for merged in range(((rules.bin_counts[variable] - 1 + offset) >> shift) + 1):
            order[used] = merged
            used += sums[merged, COUNT] > 0
        has_unknown = sums[unknown, COUNT] > 0
        if used + has_unknown < 2:
            continue
        if rules.categorical[variable]:
            _sort_categories(sums, order[:used], keys, rules.scores)
        for place in range(1, used):
            for lane in range(0, width, LANES):
                _add_lanes(sums, order[place] * width + lane, sums, order[place - 1] * width + lane)
        last = order[used - 1]
        count = sums[last, COUNT] + sums[unknown, COUNT]
        weight = np.float64(sums[last, WEIGHT]) + sums[unknown, WEIGHT]
        before = 0.0
        for k in range(SUMS, SUMS + rules.scores):
            before += (np.float64(sums[last, k]) + sums[unknown, k]) ** 2 / (weight + penalty)
        best, best_place, best_side = max(figures[GAIN], 1e-6 * before), -1, 0
        for unknown_left in range(1 + has_unknown):
            for place in range(used - 1 + (has_unknown and not unknown_left)):
                cut = order[place]
                left_count = sums[cut, COUNT] + unknown_left * sums[unknown, COUNT]
                left_weight = sums[cut, WEIGHT] + unknown_left * sums[unknown, WEIGHT]
                if (
                    min(left_count, count - left_count) < rules.min_leaf
                    or min(left_weight, weight - left_weight) <= 1e-6 * weight
                ):
                    continue
                left_squares = right_squares = left = right = 0.0
                for k in range(SUMS, SUMS + rules.scores):
                    left = sums[cut, k] + unknown_left * sums[unknown, k]
                    right = np.float64(sums[last, k]) + sums[unknown, k] - left
                    left_squares += left * left
                    right_squares += right * right
                to_left, to_right = left_weight + penalty, weight - left_weight + penalty
                gain = left_squares / to_left + right_squares / to_right - before
                if gain > best:
                    left = min(max(left / to_left, figures[LOWEST]), figures[HIGHEST])
                    right = min(max(right / to_right, figures[LOWEST]), figures[HIGHEST])
                    if rules.monotone[variable] and rules.monotone[variable] * (right - left) <= 0:
                        continue
                    best, best_place, figures[MIDDLE] = gain, place, (left + right) / 2
                    best_side = unknown_left if has_unknown else int(2 * left_count > count)
        if best_place < 0:
            continue
        figures[GAIN], nodes.links[node, VARIABLE] = best, variable
        goes_left[:] = best_side  # unknown values, and categories that no row here has
        if rules.categorical[variable]:
            for place in range(used):
                goes_left[order[place]] = place <= best_place
        else:
            above = order[best_place + 1] if best_place + 1 < used else 2 * UNKNOWN
            cut = min(MOST_BINS, ((order[best_place] + 1 + above) << shift) // 2 - offset)
            goes_left[:cut], goes_left[cut:UNKNOWN], nodes.links[node, CUT] = 1, 0, cut


@_inner_kernel
def _sort_categories(sums: Floats, order: Integers, keys: Floats, scores: int) -> None:
    """By their mean of the score on which they differ most."""
    widest, chosen, centre = -1.0, SUMS, 0.0
    for k in range(SUMS, SUMS + scores):
        squares = total = weight = 0.0
        for code in order:
            squares += sums[code, k] ** 2 / (sums[code, WEIGHT] + 1e-30)
            total, weight = total + sums[code, k], weight + sums[code, WEIGHT]
        if squares - total**2 / weight > widest:
            widest, chosen, centre = squares - total**2 / weight, k, total / weight
    for place in range(len(order)):
        code, at = order[place], place
        trust = sums[code, COUNT] / (sums[code, COUNT] + _CATEGORY_PRIOR)
        keys[code] = trust * (sums[code, chosen] / (sums[code, WEIGHT] + 1e-30) - centre)
        while at and keys[order[at - 1]] > keys[code]:
            order[at], at = order[at - 1], at - 1
        order[at] = code
