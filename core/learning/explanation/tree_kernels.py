"""The kernels that give a tree ensemble's SHAP values and partial dependence, exactly."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array, Floats, Integers
from ...compiled import kernel, subroutine, vector_kernel
from ..models.tree_prediction import Leaves, Splits

BLOCK = 128
POINTS_AT_ONCE = 64
_OUT, _LEFT, _RIGHT = range(3)


class Paths(NamedTuple):
    """By node, but for the roots. `trace_paths` says what the next three are."""

    roots: Integers
    slot: Integers
    earlier: Integers
    passed: Floats
    share: Floats
    """Of its parent's training rows."""
    scale: Floats
    """A leaf's value; 1 at a split."""


class Quadrature(NamedTuple):
    point_counts: Integers
    """For each tree; 0 skips it."""
    rules: Floats
    """For each count, the Gauss-Legendre points and weights."""


class ShapWorkspace(NamedTuple):
    products: Floats
    sides: Integers
    """By depth and row: the side that the row takes, or _OUT if it left the path earlier."""
    stack: Integers


@subroutine
def _in_set(code: float, members: Array, otherwise: bool) -> bool:
    return members[np.uint32(code)] if 0 <= code < len(members) else otherwise


@subroutine
def _at_most(number: float, limit: float, otherwise: bool) -> bool:
    return (number <= limit) | (otherwise & (number != number))


@kernel
def trace_paths(splits: Splits, share: Floats, structure: Integers, shares: Floats) -> None:
    """Fill in zeroed `structure` for each node: its parent; its slot (twice its depth, plus 1 on
    the right); the different variables above it; and the slot by which its own variable was last
    left. In `shares`, from ones: the training rows that passed the splits on it, and all splits."""
    variable, left, right = splits.variable, splits.left, splits.right
    parent, slot, distinct, earlier = structure[0], structure[1], structure[2], structure[3]
    passed, cover_share = shares[0], shares[1]
    for node in range(len(variable)):
        if variable[node] < 0:
            continue
        step = node
        while slot[step] and variable[parent[step]] != variable[node]:
            step = parent[step]
        if slot[step]:
            earlier[node], passed[node] = slot[step], passed[parent[step]] * share[step]
        for side in range(2):
            child = right[node] if side else left[node]
            parent[child], slot[child] = node, (slot[node] // 2 + 1) * 2 + side
            distinct[child] = distinct[node] + (earlier[node] == 0)
            cover_share[child] = cover_share[node] * share[child]


@vector_kernel
def add_shap(
    by_variable: Floats,
    splits: Splits,
    paths: Paths,
    quadrature: Quadrature,
    work: ShapWorkspace,
    shap: Floats,
) -> None:
    """Add to `shap[variable, row]`, for BLOCK rows.

    For each variable on a leaf's path let z be the share of training rows that pass its splits,
    and o be 1 if the row does, else 0. The leaf then gives variable i

        value (o_i - z_i) ∫ Π (z_j (1 - t) + o_j t) dt     over j ≠ i, from 0 to 1.

    That is a polynomial, so Gauss-Legendre points (`rules[count]`) integrate it exactly. Products
    are carried down the tree and their sums back up, which visits each node twice.
    """
    variable, left, right, threshold, unknown_left, category_set, sets = splits
    roots, slot, earlier, passed, share, scale = paths
    point_counts, rules = quadrature
    products, sides, stack = work
    for tree in range(len(roots)):
        count = point_counts[tree]
        for point in range(count):
            for row in range(BLOCK):
                products[0, point, row] = 1.0
        stack[0], height = roots[tree], np.int64(count > 0)
        while height:
            height -= 1
            descending = stack[height] >= 0
            node = stack[height] if descending else ~stack[height]
            here, below = slot[node], (slot[node] // 2 + 1) * 2
            side_of, values = sides[here // 2], by_variable[variable[node]]
            if descending:
                limit, otherwise = threshold[node], unknown_left[node]
                if category_set[node] >= 0:
                    members = sets[category_set[node]]
                    for row in range(BLOCK):
                        side_of[row] = _LEFT if _in_set(values[row], members, otherwise) else _RIGHT
                else:
                    for row in range(BLOCK):
                        side_of[row] = _LEFT if _at_most(values[row], limit, otherwise) else _RIGHT
                if earlier[node]:
                    before, taken = sides[earlier[node] // 2 - 1], _LEFT + earlier[node] % 2
                    for row in range(BLOCK):
                        side_of[row] *= before[row] == taken
                stack[height] = ~node
                height += 1
                for child in (right[node], left[node]):
                    stack[height] = child
                    height += variable[child] >= 0

            z, contribution = passed[node], shap[variable[node]]
            left_share, right_share = share[left[node]], share[right[node]]
            left_scale, right_scale = scale[left[node]], scale[right[node]]
            for point in range(count):
                t, weight = rules[count, 0, point], rules[count, 1, point]
                undo = 1 / (z * (1 - t) + t)  # the variable's factor from the splits above
                left_off, right_off = z * left_share * (1 - t), z * right_share * (1 - t)
                own = products[here, point]
                lefts, rights = products[below, point], products[below + 1, point]
                if descending:
                    left_out, right_out = left_share * left_scale, right_share * right_scale
                    to_left, to_right = undo * left_scale, undo * right_scale
                    for row in range(BLOCK):
                        product, goes = own[row], side_of[row]
                        a = (left_off + (t if goes == _LEFT else 0.0)) * to_left
                        b = (right_off + (t if goes == _RIGHT else 0.0)) * to_right
                        lefts[row] = product * (left_out if goes == _OUT else a)
                        rights[row] = product * (right_out if goes == _OUT else b)
                else:
                    given = (1 - z) * undo
                    missed = weight * (-1 / (1 - t) - given)
                    left_taken = weight * ((1 - z * left_share) / (left_off + t) - given)
                    right_taken = weight * ((1 - z * right_share) / (right_off + t) - given)
                    for row in range(BLOCK):
                        a, b, goes = lefts[row], rights[row], side_of[row]
                        gain = a * (left_taken if goes == _LEFT else missed)
                        gain += b * (right_taken if goes == _RIGHT else missed)
                        contribution[row] += 0 if goes == _OUT else gain
                        own[row] = a + b


@kernel
def add_at_points(
    x: Floats,
    splits: Splits,
    leaves: Leaves,
    index: Integers,
    points: Floats,
    work: tuple[Integers, Integers],
    raw: Floats,
) -> None:
    """Add to `raw[row, score, point]`, with some variables set to each of up to 64 points.

    `index` is each variable's column in `points`, or -1. A row goes down a tree once, and forks
    only at splits on those variables, with a bit for each point that is still with it. `work` holds
    a zero for each node, and a stack for the forks.
    """
    variable, left, right, threshold, unknown_left, category_set, sets = splits
    starts, columns, value = leaves
    going_left, forks = work
    every_point = -1 if len(points) == POINTS_AT_ONCE else (1 << len(points)) - 1
    nodes, bits = forks[0], forks[1]
    for tree in range(len(columns)):
        root = starts[tree]
        for node in range(root, starts[tree + 1]):
            if variable[node] >= 0 and index[variable[node]] >= 0:
                for point in range(len(points)):
                    number = points[point, index[variable[node]]]
                    if category_set[node] >= 0:
                        goes = _in_set(number, sets[category_set[node]], unknown_left[node])
                    else:
                        goes = _at_most(number, threshold[node], unknown_left[node])
                    going_left[node] |= np.int64(goes) << point
        for row in range(len(x)):
            nodes[0], bits[0], height = root, every_point, 1
            while height:
                height -= 1
                at, together = np.uint32(nodes[height]), bits[height]
                while variable[at] >= 0:
                    tested = np.uint32(variable[at])
                    number = x[row, tested]
                    if index[tested] >= 0:
                        lefts = together & going_left[at]
                        goes = lefts != 0
                        if goes and lefts != together:
                            nodes[height], bits[height] = right[at], together & ~lefts
                            together, height = lefts, height + 1
                    elif category_set[at] >= 0:
                        goes = _in_set(number, sets[category_set[at]], unknown_left[at])
                    else:
                        goes = _at_most(number, threshold[at], unknown_left[at])
                    at = np.uint32(right[at] + goes * (left[at] - right[at]))
                for score in range(value.shape[1]):
                    amount, sums = value[at, score], raw[row, columns[tree] + score]
                    for point in range(POINTS_AT_ONCE):
                        sums[point] += amount * (together >> point & 1)
