"""Where a variable's effect changes sign, read from its SHAP values."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats

LEAST_ROWS = 30
_LEAST_SWING = 0.15
"""Of the summed size of all effects, what the weaker side of a turn must hold."""
_NEARLY_AS_GOOD = 0.95
_NEAR_SHARE = 0.1
_ABRUPT = 0.5


@dataclass(frozen=True)
class Threshold:
    value: float
    low: float
    high: float
    """Any cut from `low` to `high` parts the two signs at least 95% as well as `value`."""
    below: float
    above: float
    """The mean effect on each side, as far as the next threshold."""
    abrupt: bool
    """Most of the change comes right at the threshold. Otherwise the effect only passes zero."""


def find_thresholds(values: Floats, effects: Floats) -> list[Threshold]:
    """At most one upward and one downward turn, in rising order of value.

    Summed in order of value, the effects fall while they are negative and rise once they are
    positive. So the sum is lowest at an upward turn and highest at a downward one.
    """
    known = ~np.isnan(values)
    distinct, index, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    if known.sum() < LEAST_ROWS or len(distinct) <= 2:  # a yes or no has no threshold
        return []
    # Cut k lies between distinct[k - 1] and distinct[k].
    sums = np.append(0, np.bincount(index, effects[known]).cumsum())
    rows, least = np.append(0, counts.cumsum()), _LEAST_SWING * np.abs(effects[known]).sum()
    ends = {0: 0, len(distinct): 0}
    crossings = {int(np.argmax(sign * sums)): sign for sign in (-1, 1)}
    cuts = sorted(
        cut
        for cut, sign in crossings.items()
        if cut not in ends and min(sign * sums[cut], sign * (sums[cut] - sums[-1])) > least
    )

    def mean_between(start: float, end: float) -> float:
        first, last = np.interp([start, end], rows, sums)
        return float((last - first) / (end - start))

    found, edges = [], [0, *cuts, len(distinct)]
    for start, cut, end in zip(edges, cuts, edges[2:], strict=False):
        height = crossings[cut] * sums[start : end + 1]
        swing = height.max() - (height[0] + height[-1]) / 2
        good = (
            start + 1 + np.flatnonzero(height[1:-1] >= height.max() - (1 - _NEARLY_AS_GOOD) * swing)
        )
        first, middle, last = rows[[start, cut, end]]
        below, above = mean_between(first, middle), mean_between(middle, last)
        near = _NEAR_SHARE * (last - first)
        just_below = mean_between(max(first, middle - near), middle)
        just_above = mean_between(middle, min(last, middle + near))
        found.append(
            Threshold(
                float(distinct[cut - 1 : cut + 1].mean()),
                float(distinct[good[0] - 1]),
                float(distinct[good[-1]]),
                below,
                above,
                abrupt=(just_above - just_below) / (above - below) > _ABRUPT,
            )
        )
    return found
