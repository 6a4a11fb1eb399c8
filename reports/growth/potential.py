"""The report of a trained growth model."""

import numpy as np
import pandas as pd

from ...core.growth.cover import in_new_patches
from ...core.growth.potential.explanation import importance, proximity_score, response_curves
from ...core.growth.potential.model import blas_limit
from ...core.growth.potential.training import FOLDS, GainFit, GrowthTraining
from ...core.learning.evaluation.scores import auc
from ...core.palette import BLUE, GREY
from ...core.progress import Progress
from ...core.threads import cancellable
from ..learning.curves import draw_roc
from ..page import Report
from ..plots import bars, short
from .parts import change_tables

_MOST_CLASSES_EXPLAINED = 3
_MOST_CURVES = 9
_BASELINE = "Nearest first"


def potential_report(
    report: Report, training: GrowthTraining, learner: str, progress: Progress
) -> None:
    model, scheme = training.model, training.model.scheme
    fits, start, end = training.fits, training.landscape.states, training.end
    baseline = [proximity_score(training, fit, progress) for fit in fits]
    baseline_aucs = [auc(fit.examples.y, p) for fit, p in zip(fits, baseline, strict=True)]
    report.headline(
        {
            "AUC on blocks left out": training.auc,
            "AUC of nearest first": training.mean(baseline_aucs),
            "Cells gained": sum(fit.gained for fit in fits),
            "Drivers": len(model.drivers),
        }
    )
    report.text(
        "AUC is the probability that a cell which changed outranks one which did not. "
        f"The map was cut into blocks of {model.blocks.side * model.cell_metres:,.0f} m, dealt to "
        f"{FOLDS} folds, and each fold was scored by a model of the others. Nearest first ranks "
        "cells by their distance to land of the gaining class."
    )
    if training.auc <= training.mean(baseline_aucs):
        report.caution("The model does no better than nearest first. Try other drivers.")
    gained = model.gained
    scores = {
        "Cells gained": [fit.gained for fit in fits],
        "In new patches": [
            in_new_patches(start, end, fit.target) / gained[fit.target] for fit in fits
        ],
        "AUC": [fit.auc for fit in fits],
        "AUC of nearest first": baseline_aucs,
    }
    names = pd.Index([scheme.names[fit.target] for fit in fits], name="Class")
    report.table(pd.DataFrame(scores, names), "Gains", {"In new patches": ".1%"})

    report.section("What changed")
    change_tables(report, scheme, start, end, model.transitions, training.sizes)
    rates = pd.DataFrame(model.transitions, scheme.names, scheme.names).rename_axis("From")
    rates = rates.div(rates.sum(axis=1).clip(1), axis=0)
    report.table(rates, "The same as shares of each row", dict.fromkeys(rates, ".2%"))

    largest = np.argsort([-fit.gained for fit in fits], kind="stable")
    for number in largest[:_MOST_CLASSES_EXPLAINED]:
        fit = fits[number]
        report.section(f"Where {names[number].lower()} land is gained")
        y = fit.examples.y
        axes = report.figure("ROC on blocks left out").subplots()
        curves = {learner: (y, fit.probabilities), _BASELINE: (y, baseline[number])}
        draw_roc(axes, curves, colours={learner: BLUE, _BASELINE: GREY})
        with blas_limit(model.learner):
            _explain(report, training, fit, progress)


def _explain(report: Report, training: GrowthTraining, fit: GainFit, progress: Progress) -> None:
    falls = importance(training, fit, progress).sort_values(ascending=False)
    falls = falls.round(3) + 0.0  # no "-0.000"
    bars(report, falls, "Importance on blocks left out", "Fall in AUC when shuffled", spec=".3f")
    curves = cancellable(lambda: response_curves(training, fit, progress), progress)
    names = [name for name in falls.index if name in curves][:_MOST_CURVES]
    columns = min(3, len(names))
    rows = -(-len(names) // columns)
    figure = report.figure(
        "Response curves: the mean probability of change if every cell had this value",
        0.3 + 1.9 * rows,
    )
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for axes, name in zip(panels.flat, names, strict=False):
        axes.plot(100 * curves[name], color=BLUE)
        axes.set_xlabel(short(name))
    for axes in panels.flat[len(names) :]:
        axes.remove()
    for axes in panels[:, 0]:
        axes.set(ylabel="Probability (%)", ylim=(0, None))
