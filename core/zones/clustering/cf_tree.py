"""TwoStep's kernels: the distance between cluster features, their tree, and their merging.

A cluster feature is one column of numbers: the count, each standardised field's sum, each one's
sum of squares, and the count in each category. The feature of two clusters together is their sum.
Clusters lie side by side, so that loops over them vectorise.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Integers
from ...compiled import kernel, subroutine

BRANCHES = 8
LEVELS = 3
ROUNDING = 1e-10
_FIRST_THRESHOLD = 1e-4
_THRESHOLD_GROWTH = 1.2
_FIELDS_PER_LOGARITHM = 24  # a product of more variances could overflow


class Metric(NamedTuple):
    """How cluster features are laid out and compared."""

    continuous: int
    categorical: int
    euclidean: bool
    n_log_n: Floats
    """For every count that can occur, since looking one up is far quicker than a logarithm."""


class _Tree(NamedTuple):
    """By node and entry. Node 0 is the root, and a node has room for one entry too many."""

    features: Floats
    costs: Floats
    children: Integers
    """0 in a leaf."""
    sizes: Integers


class _Clusters(NamedTuple):
    features: Floats
    costs: Floats
    nearest: Integers
    distance: Floats
    """To the nearest."""


def costs(features: Floats, metric: Metric) -> Floats:
    """-ξ of each cluster or, for the Euclidean distance, its sum of squares."""
    return _joined_with(np.zeros(len(features)), features, metric)


def distances(many: Floats, few: Floats, metric: Metric) -> Floats:
    """A row for each of the few: how the cost would rise if it took in each of the many."""
    joint = [_joined_with(one, many, metric) for one in few.T]
    return np.array(joint) - costs(few, metric)[:, None] - costs(many, metric)


def _joined_with(one: Floats, many: Floats, metric: Metric) -> Floats:
    work = np.empty((3, many.shape[1]))
    _joint_costs(np.array(one), np.ascontiguousarray(many), many.shape[1], metric, work)
    return work[0]


def subclusters(batches: Iterable[Floats], width: int, metric: Metric) -> Floats:
    """The leaf entries of a tree grown from these features. When full, it is regrown coarser."""
    tree, threshold = _empty_tree(width), _FIRST_THRESHOLD
    path, work = np.empty((LEVELS, 2), int), np.empty((3 + BRANCHES + 1, BRANCHES + 1))
    for batch in batches:
        waiting = [(batch.T.copy(), costs(batch, metric))]
        while waiting:
            items, own_costs = waiting.pop()
            taken = _insert(tree, items, own_costs, threshold, metric, path, work)
            if tree.sizes[0] > BRANCHES:
                waiting += [(items[taken:], own_costs[taken:]), _leaf_entries(tree)]
                tree, threshold = _empty_tree(width), threshold * _THRESHOLD_GROWTH
    return _leaf_entries(tree)[0].T


def _empty_tree(width: int) -> _Tree:
    nodes, entries = sum((BRANCHES + 1) ** level for level in range(LEVELS)), BRANCHES + 1
    tree = _Tree(
        np.zeros((nodes, width, entries)),
        np.zeros((nodes, entries)),
        np.zeros((nodes, entries), int),
        np.zeros(nodes, int),
    )
    tree.children[: LEVELS - 1, 0] = np.arange(1, LEVELS)
    tree.sizes[:LEVELS] = 1
    return tree


def _leaf_entries(tree: _Tree) -> tuple[Floats, Floats]:
    """A row for each, and their costs."""
    leaves = (np.arange(BRANCHES + 1) < tree.sizes[:, None]) & (tree.children == 0)
    return np.ascontiguousarray(tree.features.swapaxes(1, 2)[leaves]), tree.costs[leaves]


def merge_closest(clusters: Floats, metric: Metric) -> tuple[Integers, Floats]:
    """Merge pair by pair down to one cluster. By step: which took in which, and their distance.

    At each step the last cluster moves to the column of the one that was taken in.
    """
    width, count = clusters.shape
    pairs, merge_distances = np.empty((count - 1, 2), int), np.empty(count - 1)
    state = _Clusters(
        clusters.copy(), costs(clusters, metric), np.full(count, -1), np.full(count, -np.inf)
    )
    _merge(state, metric, np.empty(width), np.empty((3, count)), pairs, merge_distances)
    return pairs, merge_distances


@kernel
def _joint_costs(one: Floats, many: Floats, count: int, metric: Metric, work: Floats) -> None:
    """Into row 0 of `work`, the cost of one cluster together with each of the first `count`."""
    fields = metric.continuous
    for n in range(count):
        work[0, n], work[1, n], work[2, n] = 0.0, 1.0, 1 / (many[0, n] + one[0])
    for field in range(1, 1 + fields):
        total, squares = one[field], one[fields + field]
        for n in range(count):
            mean = (many[field, n] + total) * work[2, n]
            variance = (many[fields + field, n] + squares) * work[2, n] - mean * mean
            work[1, n] = work[1, n] + variance if metric.euclidean else work[1, n] * (1 + variance)
        if field == fields or field % _FIELDS_PER_LOGARITHM == 0:
            for n in range(count):
                per_row = work[1, n] - 1 if metric.euclidean else math.log(work[1, n]) / 2
                work[0, n] += per_row * (many[0, n] + one[0])
                work[1, n] = 1.0
    for category in range(1 + 2 * fields, len(one)):
        for n in range(count):
            work[0, n] -= metric.n_log_n[int(many[category, n] + one[category])]
    for n in range(count if metric.categorical else 0):
        work[0, n] += metric.categorical * metric.n_log_n[int(many[0, n] + one[0])]


@kernel
def _insert(
    tree: _Tree,
    items: Floats,
    own_costs: Floats,
    threshold: float,
    metric: Metric,
    path: Integers,
    work: Floats,
) -> int:
    """Add items, a row each, until the root overflows. Returns how many were taken."""
    features, entry_costs, children, sizes = tree
    for row in range(len(items)):
        item, node = items[row], 0
        for level in range(LEVELS):
            _joint_costs(item, features[node], sizes[node], metric, work)
            nearest, least = 0, np.inf
            for entry in range(sizes[node]):
                distance = work[0, entry] - entry_costs[node, entry] - own_costs[row]
                if distance < least:
                    nearest, least = entry, distance
            merged = work[0, nearest]
            if level == LEVELS - 1 and least > threshold:
                nearest, merged = sizes[node], own_costs[row]
                sizes[node] += 1
            for index in range(len(item)):
                features[node, index, nearest] += item[index]
            entry_costs[node, nearest] = merged
            path[level, 0], path[level, 1] = node, nearest
            node = children[node, nearest]

        for level in range(LEVELS - 1, 0, -1):
            if sizes[path[level, 0]] > BRANCHES:
                # The item has been added, so its row is free to work in.
                _split(tree, path[level - 1, 0], path[level - 1, 1], metric, item, work)
        if sizes[0] > BRANCHES:
            return row + 1
    return len(items)


@subroutine
def _split(tree: _Tree, parent: int, slot: int, metric: Metric, one: Floats, work: Floats) -> None:
    """Share the entries of a parent's child between it and a new node, by the farthest pair."""
    features, entry_costs, children, sizes = tree
    node, new, new_slot = children[parent, slot], 0, sizes[parent]
    while sizes[new]:
        new += 1
    between, stays, goes = work[3:], 1, 0
    for entry in range(BRANCHES + 1):
        for row in range(len(one)):
            one[row] = features[node, row, entry]
        _joint_costs(one, features[node], sizes[node], metric, work)
        for other in range(BRANCHES + 1):
            own = entry_costs[node, entry] + entry_costs[node, other]
            between[entry, other] = work[0, other] - own
            if other < entry and between[entry, other] > between[stays, goes]:
                stays, goes = entry, other

    children[parent, new_slot] = new
    sizes[parent] += 1
    sizes[node] = 0
    for row in range(len(one)):
        one[row] = features[parent, row, slot] = 0
    for entry in range(BRANCHES + 1):
        moves = entry == goes or (entry != stays and between[entry, goes] < between[entry, stays])
        destination, above = (new, new_slot) if moves else (node, slot)
        for row in range(len(one)):
            value = features[node, row, entry]
            features[node, row, entry] = 0
            features[destination, row, sizes[destination]] = value
            features[parent, row, above] += value
        entry_costs[destination, sizes[destination]] = entry_costs[node, entry]
        children[destination, sizes[destination]] = children[node, entry]
        sizes[destination] += 1
    _joint_costs(one, features[parent], sizes[parent], metric, work)
    entry_costs[parent, slot], entry_costs[parent, new_slot] = work[0, slot], work[0, new_slot]


@kernel
def _merge(
    clusters: _Clusters,
    metric: Metric,
    one: Floats,
    work: Floats,
    pairs: Integers,
    merge_distances: Floats,
) -> None:
    """No table of distances is kept: only each cluster's nearest, or -1 once that has changed.

    Its old distance still bounds the new one from below, so it is looked for anew only when that
    bound is the lowest of all. A merged cluster is compared with all the others at once.
    """
    features, own_costs, nearest, least = clusters
    first = count = len(least)
    for step in range(len(merge_distances)):
        while True:
            # At first each looks at those before it, which covers every pair once.
            first = max(first - 1, -1)
            chosen, reach = (first, first) if first >= 0 else (_lowest(least, count), count)
            if nearest[chosen] >= 0:
                break
            for row in range(len(one)):
                one[row] = features[row, chosen]
            _joint_costs(one, features, reach, metric, work)
            for other in range(reach):
                work[0, other] -= own_costs[other] + own_costs[chosen]
            work[0, chosen] = np.inf
            nearest[chosen] = _lowest(work[0], reach)
            least[chosen] = work[0, nearest[chosen]]

        kept, gone = min(chosen, nearest[chosen]), max(chosen, nearest[chosen])
        pairs[step, 0], pairs[step, 1], merge_distances[step] = kept, gone, least[chosen]
        own_costs[kept] += own_costs[gone] + least[chosen]
        count -= 1
        for row in range(len(one)):
            features[row, kept] += features[row, gone]
            features[row, gone] = features[row, count]
        own_costs[gone], nearest[gone], least[gone] = own_costs[count], nearest[count], least[count]
        for other in range(count):
            was = nearest[other]
            nearest[other] = -1 if (was == kept) | (was == gone) else gone if was == count else was
        nearest[kept], least[kept] = -1, -np.inf


@subroutine
def _lowest(values: Floats, count: int) -> int:
    """Where the least of the first `count` values is. Differences of rounding count as ties."""
    best, bound = 0, values[0] - ROUNDING
    for row in range(1, count):
        if values[row] < bound:
            best, bound = row, values[row] - ROUNDING
    return best
