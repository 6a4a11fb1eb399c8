"""What can be read exactly from a tree ensemble, without predicting row by row."""

import numpy as np

from ..arrays import Floats, Integers
from ..progress import Progress
from ..threads import in_parallel, slices
from .explanation_kernels import BLOCK, POINTS_AT_ONCE, add_at_points, add_shap, trace_paths
from .links import apply_link, require
from .trees import LEAF, TreeEnsemble, aligned_zeros

_VISITS_PER_TASK = 50_000_000


def tree_shap(
    trees: TreeEnsemble, x: Floats, progress: Progress, score: int = 0
) -> tuple[float, Floats]:
    """The base value, and each row's SHAP values, which add up to `trees.raw(x)[:, score]`.

    As in shap's TreeExplainer with no background, a variable that is left out follows the
    training rows down both sides of its splits.
    """
    require(x.shape[1] == trees.variable_count, "trees and fields")
    share = _shares(trees)
    places, shares = np.zeros((4, len(share)), np.int64), np.ones((2, len(share)))
    trace_paths(trees.splits, share, places, shares)
    (_, slot, distinct, earlier), (passed, reach) = places, shares
    sizes, place = np.diff(trees.starts), score - trees.columns
    counted = (place >= 0) & (place < trees.value.shape[1])
    value = trees.value[np.arange(len(share)), np.repeat(place * counted, sizes)]
    value *= np.repeat(counted, sizes)
    paths = slot, earlier, passed, share, np.where(trees.variable == LEAF, value, 1.0)
    point_counts = (np.maximum.reduceat(distinct, trees.starts[:-1]) + 1) // 2 * counted
    most_points, levels = int(point_counts.max()), int(slot.max()) // 2 + 1
    how = trees.splits, paths, trees.starts[:-1], point_counts, _gauss_legendre(most_points)

    def explain(rows: slice) -> None:
        products = aligned_zeros((2 * levels, most_points, BLOCK))
        ways, stack = aligned_zeros((levels, BLOCK), np.int64), np.empty(2 * levels + 1, np.int64)
        for first in range(rows.start, rows.stop, BLOCK):
            progress.check()
            some = x[first : first + BLOCK]
            block, sums = aligned_zeros((2, x.shape[1], BLOCK))
            block[:, : len(some)] = some.T
            add_shap(block, *how, products, ways, stack, sums)
            shap[first : first + BLOCK] = sums.T[: len(some)]

    shap = np.empty(x.shape)
    blocks = np.clip(_VISITS_PER_TASK // (BLOCK * len(share)), 1, 8)
    in_parallel(explain, slices(len(x), BLOCK * int(blocks)), progress)
    return float(trees.base[score] + np.sum(reach * value)), shap


def mean_at_points(trees: TreeEnsemble, x: Floats, fixed: Integers, points: Floats) -> Floats:
    """The rows' mean prediction with the `fixed` variables set to each row of `points`."""
    require(x.shape[1] == trees.variable_count, "trees and fields")
    x, means = np.ascontiguousarray(x, float), []
    shape, place = (trees.splits, trees.starts, trees.columns, trees.value), np.full(x.shape[1], -1)
    place[fixed] = range(len(fixed))
    for part in slices(len(points), POINTS_AT_ONCE):
        raw = np.zeros((len(x), len(trees.base), POINTS_AT_ONCE))
        room = np.zeros(len(trees.variable), np.int64), np.empty((2, POINTS_AT_ONCE), np.int64)
        add_at_points(x, *shape, place, points[part], *room, raw)
        raw = raw[:, :, : len(points[part])].transpose(0, 2, 1) + trees.base
        predicted = apply_link(trees.link, raw.reshape(-1, len(trees.base)))
        means.append(predicted.reshape(*raw.shape[:2], -1).mean(axis=0))
    return np.concatenate(means)


def _shares(trees: TreeEnsemble) -> Floats:
    """Of its parent's training rows, the share that reached each node."""
    children = np.stack([trees.left, trees.right])[:, trees.variable != LEAF]
    cover = trees.cover[children] + np.finfo(float).tiny  # a split that none reached is even
    share = np.ones(len(trees.cover))
    share[children] = cover / cover.sum(axis=0)
    return share


def _gauss_legendre(most: int) -> Floats:
    """For each number of points, the points and their weights on 0 to 1."""
    rules = np.zeros((most + 1, 2, most))
    for count in range(1, most + 1):
        points, weights = np.polynomial.legendre.leggauss(count)
        rules[count, :, :count] = (points + 1) / 2, weights / 2
    return rules
