"""Tables and plots of a model's scores and errors, for the reports that train and compare."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...core.arrays import Integers
from ...core.learning.data.problem import Problem
from ...core.learning.evaluation.scores import confusion, scores_by_class
from ...core.learning.evaluation.validation import CrossValidation
from ...core.learning.names import learner_title
from ...core.palette import BLUE, GREY, class_colours
from ..page import Report, cell
from ..plots import short
from .curves import draw_roc

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLES = {
    "accuracy": "Accuracy",
    "gmpca": "GMPCA",
    "log_loss": "Log loss",
    "auc": "AUC",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "mcc": "MCC",
    "kappa": "Kappa",
    "share_error": "Share error",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "observed_share": "Observed share",
    "predicted_share": "Predicted share",
}
_PERCENTAGES = ("Accuracy", "GMPCA", "Share error", "Observed share", "Predicted share")
FORMATS = {
    title: ".1%" if title in _PERCENTAGES else ".3f"
    for title in TITLES.values()
    if title not in ("RMSE", "MAE")
}
_MOST_DOTS = 4000
_MOST_CURVES = 6
_MOST_LABELLED_CLASSES = 10


def main_scores(problem: Problem) -> tuple[str, ...]:
    return ("accuracy", "gmpca", "auc") if problem.classes else ("r2", "rmse", "mae")


def introduce(
    report: Report, problem: Problem, role: str, best: CrossValidation, baseline: CrossValidation
) -> None:
    """The headline for the learner in this role, and what its scores mean."""
    scores = best.scores()
    figures = {TITLES[n]: cell(scores[n], FORMATS.get(TITLES[n])) for n in main_scores(problem)}
    title = learner_title(best.learner, bool(problem.classes))
    report.headline({role: title, "Rows": len(problem.examples), **figures})
    text = f"Each row was predicted by a model that had not seen it: {best.folds.description}. "
    if problem.examples.choices:
        text += "The scores are those of whole choices, with the alternatives as the classes. "
    if problem.classes:
        text += (
            "GMPCA is the geometric mean of the probability given to the observed class. Share "
            "error is the part of all rows by which the predicted shares of the classes are off. "
            "AUC is a mean over the folds and the classes."
        )
    else:
        text += "R² is the part of the variance that is predicted; RMSE is the typical error."
    report.text(text)
    name = "gmpca" if best.has_probabilities else "accuracy" if problem.classes else "r2"
    if scores[name] <= baseline.scores()[name] + 0.01:
        report.caution(
            "The model does hardly better than a baseline with no fields. Do not rely on its "
            "predictions or on its importance."
        )


def rivals_table(
    report: Report,
    problem: Problem,
    scores: pd.DataFrame,
    baseline: CrossValidation,
    order: str = "",
) -> None:
    """A row of scores for each model, and a last one for the baseline."""
    title = "Baseline: class shares" if problem.classes else "Baseline: the mean"
    table = pd.concat([scores, pd.DataFrame([baseline.scores()], [title])]).rename_axis("Model")
    score_table(report, table, f"How well '{problem.target}' is predicted{order}")


def score_table(report: Report, scores: pd.DataFrame, caption: str) -> None:
    shown = scores[[name for name in scores if name in TITLES]].rename(columns=TITLES)
    report.table(shown, caption, FORMATS)


def class_table(validation: CrossValidation, classes: Sequence[str]) -> pd.DataFrame:
    table = scores_by_class(*validation.scored()).set_axis(pd.Index(classes, name="Class"))
    return table if validation.has_probabilities else table.assign(auc=np.nan)


def commonest(validation: CrossValidation, most: int) -> Integers:
    """The codes of the classes with most rows, in their own order."""
    return np.sort(np.argsort(-np.bincount(validation.scored()[0]), kind="stable")[:most])


def show_errors(report: Report, problem: Problem, validation: CrossValidation) -> None:
    y, predicted, weights, folds = validation.scored()
    if not problem.classes:
        caption = "Observed against predicted, and the spread of the residuals"
        dots, spread = report.figure(caption, 3.4).subplots(1, 2)
        rows = slice(None, None, -(-len(y) // _MOST_DOTS))
        dots.plot(predicted[rows, 0], y[rows], ".", color=BLUE, alpha=0.35, ms=4, rasterized=True)
        dots.axline((y.mean(), y.mean()), slope=1, color=GREY, linewidth=1)
        dots.set(xlabel="Predicted", ylabel=f"Observed {short(problem.target)}")
        spread.stairs(*np.histogram(y - predicted[:, 0], 40), fill=True, color=BLUE)
        spread.set(xlabel="Observed minus predicted", ylabel="Rows")
        return

    classes = problem.scored_classes
    score_table(report, class_table(validation, classes), "Scores by class")
    caption = "Where each observed class was put (% of its row)"
    draw_confusion(report.figure(caption, 2.2 + 0.2 * len(classes)).subplots(), validation, classes)
    if validation.has_probabilities:
        which = "The commonest classes" if len(classes) > _MOST_CURVES else "Each class"
        axes = report.figure(f"{which} against the rest (ROC curves)", 3.4).subplots()
        shown = commonest(validation, _MOST_CURVES)
        curves = {classes[code]: (y == code, predicted[:, code]) for code in shown}
        draw_roc(axes, curves, weights, class_colours(curves), folds=folds)


def draw_confusion(axes: "Axes", validation: CrossValidation, classes: Sequence[str]) -> None:
    y, predicted, weights, _ = validation.scored()
    counts = confusion(y, predicted.argmax(axis=1), len(classes), weights)
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    labels = [name[:14] for name in classes]
    turned = len(labels) * max(map(len, labels)) > 28
    axes.set_xticks(range(len(classes)), labels, rotation=90 * turned)
    axes.set_yticks(range(len(classes)), labels)
    axes.set(xlabel="Predicted", ylabel="Observed")
    axes.grid(visible=False)
    if len(classes) <= _MOST_LABELLED_CLASSES:
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 55 else "black"
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour)
