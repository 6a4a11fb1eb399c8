"""Plots of how well a score separates classes, shared by the reports of all learners."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ...core.arrays import Floats, Integers, Mask
from ...core.learning.evaluation.scores import auc, true_rates
from ...core.palette import GREY
from ..plots import short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FALSE_RATES = np.linspace(0, 1, 200) ** 2  # closest where a curve is steepest


def draw_roc(
    axes: "Axes",
    curves: Mapping[str, tuple[Mask, Floats]],
    weights: Floats | None = None,
    colours: Mapping[str, str] | None = None,
    *,
    folds: Integers | None = None,
    legend: bool = True,
) -> None:
    """A curve for each name, from which rows are positive and their scores."""
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    for name, (positive, score) in curves.items():
        area = auc(positive, score, weights, folds)
        if not np.isnan(area):
            true = true_rates(_FALSE_RATES, positive, score, weights, folds)
            label, colour = f"AUC {area:.3f}: {short(name)}", (colours or {}).get(name)
            axes.plot([0, *_FALSE_RATES], [0, *true], label=label, color=colour, linewidth=1.3)
    axes.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(0, 1), ylim=(0, 1.01))
    if legend and len(axes.lines) > 1:
        axes.legend(loc="lower right", fontsize=8)
