"""Thresholds: the bends in the observed outcome that a model's SHAP values show too."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Integers
from ...privacy import FEWEST_PEOPLE
from .bends import LEAST_SHARE, Bend

_FLAT = 0.25
"""Of the other side's slope."""
_TAIL = 0.02


@dataclass(frozen=True)
class Threshold:
    value: float
    low: float
    high: float
    """The 95% confidence interval."""
    below: float
    above: float
    """The mean SHAP value on each side, as far as the next threshold."""
    abrupt: bool
    kind: str
    """A step, onset, plateau, knee, peak or trough."""
    jump: float
    """Of the SHAP values, at a step."""
    slope_below: float
    slope_above: float
    """Of the SHAP values, for a unit of the variable."""


def thresholds_at(
    bends: Sequence[Bend], values: Floats, effects: Floats, weights: Floats, people: Integers
) -> list[Threshold]:
    """Those of the bends, in rising order, at which the SHAP values `effects` bend the same way."""
    known = ~np.isnan(values)
    values, effects, weights, people = values[known], effects[known], weights[known], people[known]
    shapes = [bend.shape(values) for bend in bends]
    inputs = np.column_stack([values, *shapes])
    inputs -= np.average(inputs, axis=0, weights=weights)
    spreads = inputs.std(axis=0)
    weighted = (inputs / spreads).T * weights
    inverse = np.linalg.pinv(weighted @ (inputs / spreads))
    found = inverse @ (weighted @ effects)
    gains, curve = found**2 / np.diag(inverse), found @ (weighted @ effects)
    sizes = found / spreads
    slopes = np.cumsum(sizes * [1, *(not bend.is_step for bend in bends)])

    stretch = np.searchsorted([bend.value for bend in bends], values)
    first, last = np.quantile(values, [_TAIL, 1 - _TAIL])
    lengths = np.diff([first, *(bend.value for bend in bends), last])
    thresholds = []
    for index, bend in enumerate(bends):
        sides = [stretch == index, stretch == index + 1]
        shown = gains[index + 1] > LEAST_SHARE / 2 * curve and (sizes[index + 1] > 0) == bend.upward
        if not shown or min(len(np.unique(people[side])) for side in sides) < FEWEST_PEOPLE:
            continue
        below, above = (float(np.average(effects[side], weights=weights[side])) for side in sides)
        around = slopes[index : index + 2]
        kind = "step" if bend.is_step else _kind_of_hinge(around, lengths[index : index + 2])
        where, jump = (bend.value, bend.low, bend.high), sizes[index + 1] if bend.is_step else 0.0
        thresholds.append(Threshold(*where, below, above, bend.is_step, kind, jump, *around))
    return thresholds


def _kind_of_hinge(slopes: Floats, lengths: Floats) -> str:
    """A gentle slope that runs far enough to rival the steep one is not flat."""
    steepness, changes = np.abs(slopes), np.abs(slopes) * lengths
    flat = (steepness < _FLAT * steepness[::-1]) & (changes < changes[::-1] / 2)
    if flat.any():
        return "onset" if flat[0] else "plateau"
    if slopes.prod() < 0:
        return "peak" if slopes[0] > 0 else "trough"
    return "knee"
