"""A model's thresholds on one group of rows: which variables to search, and against what."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Integers
from ...progress import Progress
from ..models.model import Model
from .bends import find_bends
from .regression import Sample, scaled, straight_inputs
from .thresholds import Threshold, thresholds_at

LEAST_ROWS = 30
MOST_ROWS = 20_000
_LEAST_IMPORTANCE = 0.05
"""Of the most important variable's. Below it, a bend is no finding."""
_MOST_SEARCHED, _MOST_HELD_CONSTANT, _MOST_WITH_OWN_SLOPES = 15, 30, 3
_ROWS_PER_VARIABLE = 10


@dataclass(frozen=True)
class Findings:
    thresholds: dict[int, list[Threshold]]
    """By the variable's index."""
    deviation: float
    """Of the outcome about its curves. NaN with too few known outcomes."""


def findings(
    model: Model, x: Floats, effects: Floats, parts: Integers, sample: Sample, progress: Progress
) -> Findings:
    """`effects` are SHAP values, and `parts` each row's index among the model's segments."""
    x, weights = x.astype(float), sample.weights
    sizes = weights @ np.abs(effects)
    ranking = np.argsort(-sizes, kind="stable")
    ranking = ranking[: min(_MOST_HELD_CONSTANT, len(x) // _ROWS_PER_VARIABLE)].tolist()
    categorical = [bool(model.variables[index].categories) for index in ranking]
    numbers = {
        index: x[:, index]
        for index, is_category in zip(ranking[:_MOST_SEARCHED], categorical, strict=False)
        if not is_category
        and sizes[index] > _LEAST_IMPORTANCE * sizes.max()
        and not np.isnan(x[:, index]).all()
    }
    # Segments whose slopes differ would make a bend when they are put together.
    slopes = [np.ones(len(x)), *map(scaled, list(numbers.values())[:_MOST_WITH_OWN_SLOPES])]
    own = [(parts == part) * slope for part in np.unique(parts)[1:] for slope in slopes]
    straight = np.column_stack([straight_inputs(x[:, ranking], categorical), *own])

    bends, fit = find_bends({} if model.is_linear else numbers, straight, sample, progress)
    thresholds = {
        index: thresholds_at(found, x[:, index], effects[:, index], weights, sample.people)
        for index, found in bends.items()
        if found
    }
    return Findings(thresholds, fit.error_variance() ** 0.5)
