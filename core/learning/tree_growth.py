"""The kernels that grow trees on binned variables, for forests and for boosting.

One tree serves all classes, and one SIMD addition files a row's sums for up to six of them.
Nothing here allocates, which spares counting references to each array and slice (`_nrt`).
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

from ..arrays import Array, Floats, Integers
from ..compiled import kernel

MOST_BINS = 224
UNKNOWN = 255
"""The bin of NaN. The gap below it keeps it apart when up to 32 bins are merged."""
HISTOGRAM_LENGTH = 274  # at 256, all variables' bins would fight for the same cache lines
LANES, BLOCK, RUNS = 8, 256, 4
COUNT, WEIGHT, SUMS = 0, 1, 2
"""The columns of `stats`: 1, the row's weight or curvature, then its weighted targets."""
BIN_COUNT, CATEGORICAL, DIRECTION, SHIFT = range(4)
VARIABLE, CUT, LEFT, DEPTH, START, STOP, OTHERS_START, OTHERS_STOP = range(8)
GAIN, LOWEST, HIGHEST, MIDDLE = range(4)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_MANY_ROWS = 1500
_CATEGORY_PRIOR = 10.0  # rows; keeps a rare category from the ends of the order
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)  # Knuth's


class TreeRules(NamedTuple):
    by_variable: Integers
    """Lines from BIN_COUNT to SHIFT. A split looks at bins merged 2 ** shift at a time."""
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


class Scratch(NamedTuple):
    """Made by the caller, as each allocation in a kernel adds to the time it takes to compile."""

    histogram: Floats
    """Whatever adds to it leaves it all zeros again."""
    draw: Integers
    """Lines for the variables in random order, where their merged bins begin, and their shifts."""
    spare: Integers
    keys: Floats
    random: Integers
    """The state of a linear congruential generator, several times quicker than NumPy's."""


def _lanes_at(context: Any, builder: Any, signature: Any, values: Any, place: int) -> Any:
    array = context.make_array(signature.args[place])(context, builder, values[place])
    pointer = builder.gep(array.data, [values[place + 1]])
    return builder.bitcast(pointer, _VECTOR.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def _add_lanes(_: Any, into: Any, at: Any, source: Any, start: Any) -> Any:
    """into.flat[at : at + LANES] += source.flat[start : start + LANES], as one instruction."""

    def generate(*call: Any) -> None:
        builder, total, part = call[1], _lanes_at(*call, 0), _lanes_at(*call, 2)
        added = builder.fadd(builder.load(total, align=4), builder.load(part, align=4))
        builder.store(added, total, align=4)

    return types.void(into, types.intp, source, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def _clear_lanes(_: Any, array: Any, at: Any) -> Any:
    def generate(*call: Any) -> None:
        call[1].store(_VECTOR(None), _lanes_at(*call, 0), align=4)

    return types.void(array, types.intp), generate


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
            seed = seed * _MULTIPLIER + _INCREMENT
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
                _sum_rows(curvature, own, scratch.histogram[0], keys)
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


@register_jitable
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


@register_jitable
def _sum_rows(stats: Floats, rows: Integers, runs: Floats, totals: Floats) -> None:
    """In short runs of 32-bit sums, several at a time so that none waits for the last."""
    width = stats.shape[1]
    for lane in range(width):
        totals[lane] = 0
    for first in range(0, len(rows), BLOCK):
        for lane in range(0, width, LANES):
            for place, row in enumerate(rows[first : first + BLOCK]):
                _add_lanes(runs, place % RUNS * width + lane, stats, row * width + lane)
        for lane in range(width):
            for run in range(RUNS):
                totals[lane] += runs[run, lane]
                runs[run, lane] = 0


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
    links, figures, goes_left, totals, value = nodes
    links[root, START], links[root, OTHERS_START], links[root, DEPTH] = 0, 0, 0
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
                _search(
                    bins, stats, own, rules, links[node], figures[node], goes_left[node], scratch
                )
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
        for side in range(2):
            first, child = START + 2 * side, end + side
            start, stop = links[best, first], links[best, first + 1]
            members = (others if side else rows)[start:stop]
            middle = start + _partition(members, bins, variable, goes_left[best], scratch.spare)
            links[end, first], links[end, first + 1] = start, middle
            links[end + 1, first], links[end + 1, first + 1] = middle, stop
            links[child, DEPTH] = links[best, DEPTH] + 1
            higher = rules.by_variable[DIRECTION, variable] * (2 * side - 1)
            figures[child, LOWEST] = figures[best, MIDDLE if higher > 0 else LOWEST]
            figures[child, HIGHEST] = figures[best, MIDDLE if higher < 0 else HIGHEST]
        end += 2

    for node in range(end - 1, root - 1, -1):
        left = links[node, LEFT]
        if left < 0:
            links[node, VARIABLE], figures[node, GAIN] = -1, 0.0
            own = rows[links[node, START] : links[node, STOP]]
            _sum_rows(stats, own, scratch.histogram[0], totals[node])
        else:
            for lane in range(SUMS + rules.scores):
                totals[node, lane] = totals[left, lane] + totals[left + 1, lane]
        for k in range(rules.scores):
            mean = totals[node, SUMS + k] / (totals[node, WEIGHT] + rules.penalty + 1e-30)
            value[node, k] = min(max(mean, figures[node, LOWEST]), figures[node, HIGHEST])
    return end


@register_jitable
def _partition(rows: Integers, bins: Array, variable: int, goes_left: Array, spare: Array) -> int:
    lefts = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[np.uint32(lefts)], spare[np.uint32(place - lefts)] = row, row
        lefts += goes_left[bins[row, np.uint32(variable)]]
    for place in range(len(rows) - lefts):
        rows[np.uint32(lefts + place)] = spare[place]
    return lefts


@register_jitable
def _search(
    bins: Array,
    stats: Floats,
    rows: Integers,
    rules: TreeRules,
    link: Integers,
    figures: Floats,
    goes_left: Array,
    scratch: Scratch,
) -> None:
    """Try a draw of the variables, and further draws of the rest for as long as none varies."""
    histogram, draw, order, keys, random = scratch
    width, first, varies = stats.shape[1], 0, False
    while first < bins.shape[1] and not varies:
        chosen = slice(first, first + rules.tried)
        variables, offsets, shifts = draw[0, chosen], draw[1, chosen], draw[2, chosen]
        for slot in range(len(variables)):
            random[0] = random[0] * _MULTIPLIER + _INCREMENT
            bits = np.int64(random[0] >> np.uint64(16))
            other = first + ((bits >> 24) * (bins.shape[1] - first) >> 24)
            draw[0, first], draw[0, other] = draw[0, other], draw[0, first]
            first += 1
            shift = rules.by_variable[SHIFT, variables[slot]]
            shifts[slot], offsets[slot] = shift, (bits & 0xFFFFFF) << shift >> 24
        _fill(histogram, bins, stats, rows, variables, offsets, shifts)

        for slot in range(len(variables)):
            variable, sums = variables[slot], histogram[slot]
            offset, shift = np.int64(offsets[slot]), np.int64(shifts[slot])
            used, categorical = 0, rules.by_variable[CATEGORICAL, variable]
            for merged in range(
                ((rules.by_variable[BIN_COUNT, variable] - 1 + offset) >> shift) + 1
            ):
                order[np.uint32(used)] = merged
                used += sums[merged, COUNT] > 0
            unknown, lefts, side = (UNKNOWN + offset) >> shift, 0, False
            if used + (sums[unknown, COUNT] > 0) > 1:
                if categorical:
                    _sort_categories(sums, order[:used], keys, rules.scores)
                lefts, side = _best_cut(sums, order[:used], sums[unknown], rules, variable, figures)
                varies = True
            order[used] = unknown
            for lane in range(0, width, LANES):
                for merged in order[: used + 1]:
                    _clear_lanes(sums, merged * width + lane)
            if not lefts:
                continue
            above = order[lefts] if lefts < used else 2 * UNKNOWN
            cut = min(MOST_BINS, ((order[lefts - 1] + 1 + above) << shift) // 2 - offset)
            link[VARIABLE], link[CUT] = variable, cut
            for code in range(UNKNOWN + 1):  # categories that no row here has count as unknown
                goes_left[code] = side if categorical | (code == UNKNOWN) else code < cut
            for place in range(used if categorical else 0):
                goes_left[order[place]] = place < lefts


@register_jitable
def _fill(
    histogram: Floats,
    bins: Array,
    stats: Floats,
    rows: Integers,
    variables: Integers,
    offsets: Integers,
    shifts: Integers,
) -> None:
    """Sum `stats` by merged bin. Many rows are filed by their own bin, and merged afterwards."""
    width = stats.shape[1]
    for lane in range(0, width, LANES):
        if len(rows) < _MANY_ROWS:
            for row in rows:
                for slot in range(len(variables)):
                    merged = np.int64((bins[row, variables[slot]] + offsets[slot]) >> shifts[slot])
                    at = (slot * HISTOGRAM_LENGTH + merged) * width + lane
                    _add_lanes(histogram, at, stats, row * width + lane)
            continue
        for row in rows:
            for slot in range(len(variables)):
                at = (slot * HISTOGRAM_LENGTH + np.int64(bins[row, variables[slot]])) * width + lane
                _add_lanes(histogram, at, stats, row * width + lane)
        for slot in range(len(variables)):
            sums = histogram[slot]
            for own in range(UNKNOWN + 1):
                merged = np.int64((own + offsets[slot]) >> shifts[slot])
                if merged != own:
                    _add_lanes(sums, merged * width + lane, sums, own * width + lane)
                    _clear_lanes(sums, own * width + lane)


@register_jitable
def _best_cut(
    sums: Floats, order: Integers, unknown: Floats, rules: TreeRules, variable: int, figures: Floats
) -> tuple[int, bool]:
    """How many bins of `order` go left, 0 unless that beats the node's gain so far, and whether
    unknown values do. `sums` becomes running sums."""
    has_unknown, width, penalty = unknown[COUNT] > 0, sums.shape[1], rules.penalty
    for lane in range(0, width, LANES):
        for place in range(len(order) - 1):
            _add_lanes(sums, order[place + 1] * width + lane, sums, order[place] * width + lane)
    known = sums[order[-1]]
    count, weight = known[COUNT] + unknown[COUNT], np.float64(known[WEIGHT]) + unknown[WEIGHT]
    before = 0.0
    for k in range(SUMS, SUMS + rules.scores):
        total = np.float64(known[k]) + unknown[k]
        before += total * total / (weight + penalty)
    first_total = np.float64(known[SUMS]) + unknown[SUMS]
    best, lefts, side = before + max(figures[GAIN], 1e-6 * before), 0, False
    for joins in range(1 + has_unknown):
        with_count, with_weight = joins * unknown[COUNT], joins * unknown[WEIGHT]
        with_first = joins * unknown[SUMS]
        for place in range(len(order) - 1 + has_unknown - joins):
            cut = order[place]
            left_count, left_weight = sums[cut, COUNT] + with_count, sums[cut, WEIGHT] + with_weight
            left = sums[cut, SUMS] + with_first
            right = first_total - left
            left_squares, right_squares = left * left, right * right
            for other in range(rules.scores - 1):
                k = SUMS + 1 + other
                part = sums[cut, k] + joins * unknown[k]
                rest = np.float64(known[k]) + unknown[k] - part
                left_squares += part * part
                right_squares += rest * rest
            to_left, to_right = left_weight + penalty, weight - left_weight + penalty
            after = (left_squares * to_right + right_squares * to_left) / (to_left * to_right)
            if (
                after > best
                and min(left_count, count - left_count) >= rules.min_leaf
                and min(left_weight, weight - left_weight) > 1e-6 * weight
            ):
                left = min(max(left / to_left, figures[LOWEST]), figures[HIGHEST])
                right = min(max(right / to_right, figures[LOWEST]), figures[HIGHEST])
                direction = rules.by_variable[DIRECTION, variable]
                if not direction or direction * (right - left) > 0:
                    best, lefts = after, place + 1
                    figures[GAIN], figures[MIDDLE] = after - before, (left + right) / 2
                    side = joins > 0 if has_unknown else 2 * left_count > count
    return lefts, side


@register_jitable
def _sort_categories(sums: Floats, order: Integers, keys: Floats, scores: int) -> None:
    """By their mean of the score on which they differ most."""
    widest, chosen, centre = -1.0, SUMS, 0.0
    for k in range(SUMS, SUMS + scores):
        squares = total = weight = 0.0
        for code in order:
            squares += sums[code, k] / (sums[code, WEIGHT] + 1e-30) * sums[code, k]
            total, weight = total + sums[code, k], weight + sums[code, WEIGHT]
        if squares - total * total / weight > widest:
            widest, chosen, centre = squares - total * total / weight, k, total / weight
    for place in range(len(order)):
        code, at = order[place], place
        trust = sums[code, COUNT] / (sums[code, COUNT] + _CATEGORY_PRIOR)
        keys[code] = trust * (sums[code, chosen] / (sums[code, WEIGHT] + 1e-30) - centre)
        while at and keys[order[at - 1]] > keys[code]:
            order[at], at = order[at - 1], at - 1
        order[at] = code
