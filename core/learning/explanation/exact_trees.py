"""What can be read exactly from a tree ensemble, without predicting row by row."""

import math

import numpy as np
from numpy.typing import DTypeLike

from ...arrays import Array, Floats, Integers
from ...progress import Progress
from ...threads import in_parallel, slices
from ..models.links import apply_link, require
from ..models.trees import LEAF, TreeEnsemble
from .tree_kernels import (
    BLOCK,
    POINTS_AT_ONCE,
    Paths,
    Quadrature,
    ShapWorkspace,
    add_at_points,
    add_shap,
    trace_paths,
)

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
    structure, shares = np.zeros((4, len(share)), np.int64), np.ones((2, len(share)))
    trace_paths(trees.splits, share, structure, shares)
    (_, slot, distinct, earlier), (passed, cover_share) = structure, shares
    sizes, index = np.diff(trees.starts), score - trees.columns
    counted = (index >= 0) & (index < trees.value.shape[1])
    value = trees.value[np.arange(len(share)), np.repeat(np.where(counted, index, 0), sizes)]
    value[~np.repeat(counted, sizes)] = 0
    scale = np.where(trees.variable == LEAF, value, 1.0)
    paths = Paths(trees.starts[:-1], slot, earlier, passed, share, scale)
    degrees = np.maximum.reduceat(distinct, trees.starts[:-1])
    point_counts = np.where(counted, (degrees + 1) // 2, 0)
    most_points, levels = int(point_counts.max()), int(slot.max()) // 2 + 1
    quadrature = Quadrature(point_counts, _gauss_legendre(most_points))

    def explain(rows: slice) -> None:
        work = ShapWorkspace(
            _aligned_zeros((2 * levels, most_points, BLOCK)),
            _aligned_zeros((levels, BLOCK), np.int64),
            np.empty(2 * levels + 1, np.int64),
        )
        for first in range(rows.start, rows.stop, BLOCK):
            progress.check()
            some = x[first : first + BLOCK]
            block, sums = _aligned_zeros((2, x.shape[1], BLOCK))
            block[:, : len(some)] = some.T
            add_shap(block, trees.splits, paths, quadrature, work, sums)
            shap[first : first + BLOCK] = sums.T[: len(some)]

    shap = np.empty(x.shape)
    blocks = np.clip(_VISITS_PER_TASK // (BLOCK * len(share)), 1, 8)
    in_parallel(explain, slices(len(x), BLOCK * int(blocks)), progress)
    return float(trees.base[score] + np.sum(cover_share * value)), shap


def mean_at_points(
    trees: TreeEnsemble, x: Floats, fixed: Integers, points: Floats, weights: Floats | None
) -> Floats:
    """The rows' mean prediction with the `fixed` variables set to each row of `points`."""
    require(x.shape[1] == trees.variable_count, "trees and fields")
    x, means = np.ascontiguousarray(x, float), []
    index = np.full(x.shape[1], -1)
    index[fixed] = range(len(fixed))
    for part in slices(len(points), POINTS_AT_ONCE):
        raw = np.zeros((len(x), len(trees.base), POINTS_AT_ONCE))
        work = np.zeros(len(trees.variable), np.int64), np.empty((2, POINTS_AT_ONCE), np.int64)
        add_at_points(x, trees.splits, trees.leaves, index, points[part], work, raw)
        raw = raw[:, :, : len(points[part])].transpose(0, 2, 1) + trees.base
        predicted = apply_link(trees.link, raw.reshape(-1, len(trees.base)))
        means.append(np.average(predicted.reshape(*raw.shape[:2], -1), 0, weights))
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


def _aligned_zeros(shape: tuple[int, ...], kind: DTypeLike = np.float64) -> Array:
    """Room for a kernel that starts on a cache line, so that no SIMD step straddles two."""
    room = np.zeros(math.prod(shape) * np.dtype(kind).itemsize + 64, np.uint8)
    return np.ndarray(shape, kind, room, -room.ctypes.data % 64)
