"""The search for a node's best split, on histograms of its rows."""

import numpy as np

from ..arrays import Array, Floats, Integers
from ..compiled import subroutine
from .tree_layout import (
    BIN_COUNT,
    CATEGORICAL,
    COUNT,
    CUT,
    HISTOGRAM_LENGTH,
    LANES,
    MOST_BINS,
    SHIFT,
    SUMS,
    UNKNOWN,
    VARIABLE,
    WEIGHT,
    Scratch,
    TreeRules,
    add_lanes,
    clear_lanes,
    next_random,
)

_MANY_ROWS = 1500
_CATEGORY_PRIOR = 10.0  # rows; keeps a rare category from the ends of the order


@subroutine
def search_split(
    bins: Array,
    stats: Floats,
    rows: Integers,
    rules: TreeRules,
    link: Integers,
    goes_left: Array,
    scratch: Scratch,
) -> float:
    """Put the best split in `link` and `goes_left`, and return its gain, or 0.

    It tries a draw of the variables, and further draws of the rest for as long as none varies.
    """
    histogram, draw, order, keys, random = scratch
    width, first, varies, gain = stats.shape[1], 0, False, 0.0
    while first < bins.shape[1] and not varies:
        chosen = slice(first, first + rules.tried)
        variables, offsets, shifts = draw[0, chosen], draw[1, chosen], draw[2, chosen]
        for slot in range(len(variables)):
            random[0] = next_random(random[0])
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
                gain, lefts, side = _best_cut(sums, order[:used], sums[unknown], rules, gain)
                varies = True
            order[used] = unknown
            for lane in range(0, width, LANES):
                for merged in order[: used + 1]:
                    clear_lanes(sums, merged * width + lane)
            if not lefts:
                continue
            above = order[lefts] if lefts < used else 2 * UNKNOWN
            cut = min(MOST_BINS, ((order[lefts - 1] + 1 + above) << shift) // 2 - offset)
            link[VARIABLE], link[CUT] = variable, cut
            for code in range(UNKNOWN + 1):  # categories that no row here has count as unknown
                goes_left[code] = side if categorical | (code == UNKNOWN) else code < cut
            for place in range(used if categorical else 0):
                goes_left[order[place]] = place < lefts
    return gain


@subroutine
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
                    add_lanes(histogram, at, stats, row * width + lane)
            continue
        for row in rows:
            for slot in range(len(variables)):
                at = (slot * HISTOGRAM_LENGTH + np.int64(bins[row, variables[slot]])) * width + lane
                add_lanes(histogram, at, stats, row * width + lane)
        for slot in range(len(variables)):
            sums = histogram[slot]
            for own in range(UNKNOWN + 1):
                merged = np.int64((own + offsets[slot]) >> shifts[slot])
                if merged != own:
                    add_lanes(sums, merged * width + lane, sums, own * width + lane)
                    clear_lanes(sums, own * width + lane)


@subroutine
def _best_cut(
    sums: Floats, order: Integers, unknown: Floats, rules: TreeRules, gain: float
) -> tuple[float, int, bool]:
    """The gain, how many bins of `order` go left (0 if no cut beats the gain so far), and whether
    unknown values do. `sums` becomes running sums."""
    has_unknown, width, penalty = unknown[COUNT] > 0, sums.shape[1], rules.penalty
    for lane in range(0, width, LANES):
        for place in range(len(order) - 1):
            add_lanes(sums, order[place + 1] * width + lane, sums, order[place] * width + lane)
    known = sums[order[-1]]
    count, weight = known[COUNT] + unknown[COUNT], np.float64(known[WEIGHT]) + unknown[WEIGHT]
    before = 0.0
    for k in range(SUMS, SUMS + rules.scores):
        total = np.float64(known[k]) + unknown[k]
        before += total * total / (weight + penalty)
    first_total = np.float64(known[SUMS]) + unknown[SUMS]
    best, lefts, side = before + max(gain, 1e-6 * before), 0, False
    for joins in range(1 + has_unknown):
        with_count, with_weight = joins * unknown[COUNT], joins * unknown[WEIGHT]
        with_first = joins * unknown[SUMS]
        for place in range(len(order) - 1 + has_unknown - joins):
            cut = order[place]
            left_count, left_weight = sums[cut, COUNT] + with_count, sums[cut, WEIGHT] + with_weight
            left = sums[cut, SUMS] + with_first
            right = first_total - left  # outside the loop, as most trees have only this score
            left_squares, right_squares = left * left, right * right
            for other in range(rules.scores - 1):
                k = SUMS + 1 + other
                left = sums[cut, k] + joins * unknown[k]
                right = np.float64(known[k]) + unknown[k] - left
                left_squares += left * left
                right_squares += right * right
            to_left, to_right = left_weight + penalty, weight - left_weight + penalty
            after = (left_squares * to_right + right_squares * to_left) / (to_left * to_right)
            if (
                after > best
                and min(left_count, count - left_count) >= rules.min_leaf
                and min(left_weight, weight - left_weight) > 1e-6 * weight
            ):
                best, gain, lefts = after, after - before, place + 1
                side = joins > 0 if has_unknown else 2 * left_count > count
    return gain, lefts, side


@subroutine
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
