"""Partial dependence: the mean prediction with one or two variables set to chosen values."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from ...arrays import Floats
from ...progress import Progress
from ..models.links import Predictor
from ..models.trees import TreeEnsemble

_USUAL_POINTS = 48
_TAIL = 0.01
"""The share of rows at each end that a curve leaves out, as too thin to speak of."""


def grid_of(values: Floats, points: int = _USUAL_POINTS) -> Floats:
    """Every value that occurs or, of more than `points`, those at even shares of the rows."""
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if len(distinct) <= points:
        return distinct
    return np.unique(np.quantile(known, np.linspace(_TAIL, 1 - _TAIL, points), method="nearest"))


def partial_dependence(
    predictor: Predictor,
    x: Floats,
    variables: Sequence[int],
    grids: Sequence[Floats],
    progress: Progress,
    weights: Floats | None = None,
) -> Floats:
    """An axis per variable, and a last one for the classes (or the one number) predicted.

    It runs on the calling thread and averages over all of `x`: a few hundred rows are enough.
    """
    points, fixed = np.array(list(product(*grids)), float), np.array(variables, np.int64)
    if isinstance(predictor, TreeEnsemble):
        from .exact_trees import mean_at_points

        means = mean_at_points(predictor, x, fixed, points, weights)
    else:
        changed, found = x.astype(np.result_type(x, np.float32)), []
        for point in points:
            progress.check()
            changed[:, fixed] = point
            found.append(np.average(predictor.predict(changed), 0, weights))
        means = np.array(found)
    return means.reshape(*map(len, grids), -1)
