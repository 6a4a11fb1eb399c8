"""Kriging and inverse distance on each target's nearest samples, a group of targets at a time.

Targets that lie together share most of their neighbours. Those are solved for once, and each
target adds only the few that are its own. Every inner loop runs along the targets, for SIMD.
"""

import numpy as np

from ...arrays import Floats, Integers, Mask
from ...compiled import subroutine, vector_kernel

SPHERICAL, EXPONENTIAL, GAUSSIAN, INVERSE_DISTANCE = range(4)
LEAST_PIVOT = 1e-13
_SAME_POINT = 1e-20  # a squared distance
_GROUP_SIZE = 128
_C, _ONE, _Z = -3, -2, -1  # the last rows of a target's own step
_PRODUCTS = (0, _C, _C), (1, _C, _ONE), (2, _C, _Z), (3, _ONE, _ONE), (4, _ONE, _Z)

Rule = tuple[int, float, float]
"""A variogram model, the partial sill's share of the sill, and the range; or INVERSE_DISTANCE,
its power and any number."""


@subroutine
def _decay(t: float) -> float:
    """exp(-t) to 1e-14, as the 64th power of a series: the C library's exp prevents SIMD."""
    u, value = min(t, 40.0) / -64, 1.0
    for order in range(8, 0, -1):
        value = 1 + value * u * (1 / order)
    for _ in range(6):
        value *= value
    return value


@vector_kernel
def correlate(squares: Floats, rule: Rule) -> None:
    """Turn a row of squared distances into correlations, in place. The models are PyKrige's."""
    model, share, reach = rule
    for i in range(len(squares)):
        square = squares[i] * (1 / reach**2)
        if model == SPHERICAL:
            h = np.sqrt(min(square, 1.0))
            value = 1 - h * (1.5 - 0.5 * h * h)
        else:
            value = _decay(3 * np.sqrt(square) if model == EXPONENTIAL else 49 / 16 * square)
        squares[i] = share * value if squares[i] > _SAME_POINT else 1.0


@subroutine
def _squares(x: Floats, y: Floats, from_x: float, from_y: float, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = (x[i] - from_x) ** 2 + (y[i] - from_y) ** 2


@subroutine
def _narrow(samples: Floats, near: Integers, count: int, x: float, y: float, radius: float) -> int:
    """Move to the front the `count` samples nearest to a circle's centre, then the others that
    may be among the nearest of a point within it. Returns where those end."""
    if len(near) <= count:
        return len(near)
    squares = np.empty(len(near))
    for i in range(len(near)):
        sample = near[i]
        square = (samples[sample, 0] - x) ** 2 + (samples[sample, 1] - y) ** 2
        slot = min(i, count)
        near[i], squares[i] = near[slot], squares[slot]
        while slot and squares[slot - 1] > square:
            near[slot], squares[slot] = near[slot - 1], squares[slot - 1]
            slot -= 1
        near[slot], squares[slot] = sample, square
    limit, possible = (np.sqrt(squares[count - 1]) + 2 * radius) ** 2 * (1 + 1e-9), count
    for i in range(count, len(near)):
        if squares[i] <= limit:
            near[i], near[possible] = near[possible], near[i]
            possible += 1
    return possible


@subroutine
def _choose(samples: Floats, near: Integers, count: int, x: Floats, y: Floats) -> Mask:
    """Whether each of `near` is a neighbour of each target. In a tie the earlier sample wins."""
    size, targets = len(near), len(x)
    chosen = np.ones((size, targets), np.bool_)
    if size == count:
        return chosen
    # The first `count` are nearly right: only those that cross with the rest need ranking.
    # Squares are in the order of their bits, and only whole numbers get SIMD minima and maxima.
    floats = np.empty((size, targets))
    squares = floats.view(np.int64)
    last_in, first_out = np.zeros(targets, np.int64), np.full(targets, 2**63 - 1)
    for i in range(size):
        _squares(x, y, samples[near[i], 0], samples[near[i], 1], floats[i])
        if i < count:
            for t in range(targets):
                last_in[t] = max(last_in[t], squares[i, t])
        else:
            for t in range(targets):
                first_out[t] = min(first_out[t], squares[i, t])
    doubtful, doubts, vacancies = np.empty(size, np.uint32), 0, 0
    for i in range(size):
        crossings = 0
        for t in range(targets):
            crossings += (squares[i, t] >= first_out[t]) & (squares[i, t] <= last_in[t])
        if crossings:
            doubtful[doubts] = i
            doubts, vacancies = doubts + 1, vacancies + (i < count)
        elif i >= count:
            chosen[i] = False
    rank = np.empty(targets, np.int64)
    for i in doubtful[:doubts]:
        rank[:] = 0
        for j in doubtful[:doubts]:
            if near[j] < near[i]:
                for t in range(targets):
                    rank[t] += squares[j, t] <= squares[i, t]
            else:
                for t in range(targets):
                    rank[t] += squares[j, t] < squares[i, t]
        for t in range(targets):
            chosen[i, t] = rank[t] < vacancies
    return chosen


@subroutine
def _weigh(
    samples: Floats, near: Integers, chosen: Mask, x: Floats, y: Floats, power: float, out: Floats
) -> None:
    weights, total, weighted = np.empty(len(x)), np.zeros(len(x)), np.zeros(len(x))
    for i in range(len(near)):
        _squares(x, y, samples[near[i], 0], samples[near[i], 1], weights)
        for t in range(len(x)):
            weights[t] = 1 / max(weights[t], _SAME_POINT)
        if power != 2:
            for t in range(len(x)):
                weights[t] = weights[t] ** (power / 2)
        value = samples[near[i], 2]
        for t in range(len(x)):
            total[t] += weights[t] * chosen[i, t]
            weighted[t] += weights[t] * chosen[i, t] * value
    for t in range(len(x)):
        out[t] = weighted[t] / total[t]


@subroutine
def _eliminate_shared(
    samples: Floats, used: Integers, shared: int, x: Floats, y: Floats, rule: Rule
) -> Floats:
    """A row per sample of [correlations with samples | with targets | 1 | value], after the
    Cholesky steps of the first `shared` samples. Only the upper triangle is filled."""
    size = len(used)
    table = np.empty((size, size + len(x) + 2))
    all_x, all_y = np.empty(size + len(x)), np.empty(size + len(x))
    for i in range(size):
        all_x[i], all_y[i] = samples[used[i], 0], samples[used[i], 1]
    for t in range(len(x)):
        all_x[size + t], all_y[size + t] = x[t], y[t]
    for i in range(size):
        row = table[i, i:]
        _squares(all_x[i:], all_y[i:], all_x[i], all_y[i], row[:-2])
        correlate(row[:-2], rule)
        row[-2], row[-1] = 1.0, samples[used[i], 2]
        steps = min(i, shared)
        for j in range(0, steps - 3, 4):  # four at once, because the rows are short
            a, b, c, d = table[j, i:], table[j + 1, i:], table[j + 2, i:], table[j + 3, i:]
            a0, b0, c0, d0 = a[0], b[0], c[0], d[0]
            for t in range(len(row)):
                row[t] -= a0 * a[t] + b0 * b[t] + c0 * c[t] + d0 * d[t]
        for j in range(steps - steps % 4, steps):
            above, factor = table[j, i:], table[j, i]
            for t in range(len(row)):
                row[t] -= factor * above[t]
        if i < shared:
            scale = 1 / np.sqrt(max(row[0], LEAST_PIVOT))
            for t in range(len(row)):
                row[t] *= scale
    return table


@subroutine
def _eliminate_own(table: Floats, own: Integers) -> Floats:
    """The remaining Cholesky steps, on each target's own rows of the table: `own[step, target]`."""
    size, (steps, targets) = len(table), own.shape
    rest, scale = np.empty((steps, steps + 3, targets)), np.empty(targets)
    for i in range(steps):
        for j in range(i, steps):
            for t in range(targets):
                rest[i, j, t] = table[own[i, t], own[j, t]]
        for t in range(targets):
            rest[i, steps, t] = table[own[i, t], size + t]
            rest[i, steps + 1, t] = table[own[i, t], size + targets]
            rest[i, steps + 2, t] = table[own[i, t], size + targets + 1]
        for j in range(i, steps + 3):
            row = rest[i, j]
            for earlier in range(i):
                factor, above = rest[earlier, i], rest[earlier, j]
                for t in range(targets):
                    row[t] -= factor[t] * above[t]
            if j == i:
                for t in range(targets):
                    scale[t] = 1 / np.sqrt(max(row[t], LEAST_PIVOT))
            for t in range(targets):
                row[t] *= scale[t]
    return rest


@subroutine
def _arrange(near: Integers, chosen: Mask, count: int) -> tuple[Integers, int, Integers]:
    """The samples in use, how many at their front all targets share, and where each target's
    others stand among them."""
    targets, uses = chosen.shape[1], np.empty(len(near), np.int64)
    used = np.empty(len(near), np.int64)
    size = 0
    for i in range(len(near)):
        uses[i] = 0
        for t in range(targets):
            uses[i] += chosen[i, t]
        if uses[i] == targets:
            used[size] = near[i]
            size += 1
    shared = size
    own, filled = np.empty((count - shared + 1, targets), np.uint32), np.zeros(targets, np.uint32)
    for i in range(len(near)):
        if 0 < uses[i] < targets:
            for t in range(targets):
                own[filled[t], t] = size  # overwritten unless chosen, which saves a branch
                filled[t] += chosen[i, t]
            used[size] = near[i]
            size += 1
    return used[:size], shared, own[: count - shared]


@subroutine
def _krige(table: Floats, shared: int, rest: Floats, values: Floats, variances: Floats) -> None:
    """With K the neighbours' correlations, c the target's and z their values, `cc` is c'K⁻¹c,
    `c1` is c'K⁻¹1, and so on."""
    size, targets = len(table), rest.shape[2]
    sums = np.zeros((5, targets))
    cc, c1, cz, own_ones, own_ones_z = sums[0], sums[1], sums[2], sums[3], sums[4]
    ones = ones_z = 0.0
    for i in range(shared):
        c, one, z = table[i, size:], table[i, -2], table[i, -1]
        ones, ones_z = ones + one * one, ones_z + one * z
        for t in range(targets):
            cc[t] += c[t] * c[t]
            c1[t] += c[t] * one
            cz[t] += c[t] * z
    for i in range(len(rest)):
        for term, first, second in _PRODUCTS:
            total, left, right = sums[term], rest[i, first], rest[i, second]
            for t in range(targets):
                total[t] += left[t] * right[t]
    for t in range(targets):
        lacking, weight = 1 - c1[t], ones + own_ones[t]
        values[t] = cz[t] + lacking * (ones_z + own_ones_z[t]) / weight
        variances[t] = 1 - cc[t] + lacking * lacking / weight


@subroutine
def _span(values: Floats, top: int, bottom: int, left: int, right: int) -> tuple[float, float]:
    """The middle and half the width of a block's coordinates, whose extremes lie on its edge."""
    low = high = values[top, left]
    for row in range(top, bottom):
        for column in range(left, right, max(1, right - left - 1) if top < row < bottom - 1 else 1):
            low, high = min(low, values[row, column]), max(high, values[row, column])
    return (low + high) / 2, (high - low) / 2


@vector_kernel
def estimate(
    samples: Floats,
    count: int,
    given: Integers,
    x: Floats,
    y: Floats,
    wanted: Mask,
    rule: Rule,
    out: Floats,
) -> None:
    """Fill `out` with values, and with variances as shares of the sill, for the wanted cells.

    `samples` has rows of x, y and value. Each cell of a grid, which may be warped, takes its
    `count` nearest: blocks of cells are halved until they have few possible neighbours. Or the
    cells are one row of points, and the neighbours of each are `given`.
    """
    near, group = (
        np.empty(count if len(given) else len(samples), np.int64),
        np.empty((4, _GROUP_SIZE)),
    )
    for sample in range(len(near)):
        near[sample] = sample
    waiting, depth = np.empty((64, 5), np.int64), 0
    top = left = int(np.int64(0))  # a literal 0 would have the callees compiled twice
    bottom, right, possible = x.shape[0], x.shape[1], len(near)
    while True:
        rows, columns = bottom - top, right - left
        if not len(given):
            middle_x, half_x = _span(x, top, bottom, left, right)
            middle_y, half_y = _span(y, top, bottom, left, right)
            radius = np.sqrt(half_x * half_x + half_y * half_y)
            possible = _narrow(samples, near[:possible], count, middle_x, middle_y, radius)
        if rows * columns > (1 if len(given) or possible > 2 * count + 4 else _GROUP_SIZE):
            other = waiting[depth]
            other[0], other[1], other[2], other[3], other[4] = top, bottom, left, right, possible
            if rows > columns:
                bottom = other[0] = top + rows // 2
            else:
                right = other[2] = left + columns // 2
            depth += 1
            continue

        size = 0
        for row in range(top, bottom):
            for column in range(left, right):
                group[0, size], group[1, size] = x[row, column], y[row, column]
                size += wanted[row, column]
        if size:
            at_x, at_y, values, variances = group[0, :size], group[1, :size], group[2], group[3]
            candidates = given[left] if len(given) else near[:possible]
            chosen = _choose(samples, candidates, count, at_x, at_y)
            if rule[0] == INVERSE_DISTANCE:
                _weigh(samples, candidates, chosen, at_x, at_y, rule[1], values)
            else:
                used, shared, own = _arrange(candidates, chosen, count)
                table = _eliminate_shared(samples, used, shared, at_x, at_y, rule)
                _krige(table, shared, _eliminate_own(table, own), values, variances)
        size = 0
        for row in range(top, bottom):
            for column in range(left, right):
                if wanted[row, column]:
                    out[0, row, column], out[1, row, column] = group[2, size], group[3, size]
                    size += 1
        if not depth:
            return
        depth -= 1
        other = waiting[depth]
        top, bottom, left, right, possible = other[0], other[1], other[2], other[3], other[4]
