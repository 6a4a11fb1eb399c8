"""The report that explains a model: what drives it, in which direction, and past what value."""

import numpy as np
import pandas as pd

from ...core.learning.explanation.effects import Explanation
from ...core.learning.explanation.workflow import ModelExplanation
from ...core.learning.names import learner_title
from ..page import Report, cell
from ..plots import bars, short
from .effect_plots import beeswarm, dependence_curves, dependence_surfaces, shap_dependence

MOST_PANELS = 9
_MOST_BANDS = 15


def explanation_report(report: Report, explained: ModelExplanation) -> None:
    result, curves, surfaces = explained.effects, explained.curves(MOST_PANELS), explained.surfaces
    by_class = explained.importance_by_class()
    model, shap = result.model, result.shap
    subject = short(model.target)
    unit, outcome = subject, f"Predicted {subject}"
    if model.classes:
        name = short(model.classes[result.output])
        subject = f"whether {subject} is {name}"
        name = f"class {name}" if name.isdecimal() else name
        unit, outcome = f"{shap.measure} of {name}", f"Mean {model.measure} of {name}"
    report.headline(
        {
            "Learner": learner_title(model.learner, bool(model.classes)),
            "Rows explained": len(result.x),
            "Main driver": short(model.names[result.ranking[0]]),
            "SHAP values": "Exact" if shap.exact else "Sampled",
        }
    )
    report.text(
        f"This page shows how the model predicts {subject}. It does not show that the model is "
        "right, for which see its training report, nor that a variable is a cause. Variables that "
        "go together share their credit."
    )

    report.section("What drives the predictions")
    _importance(report, result, unit)
    if by_class is not None:
        caption = "Importance for each class (%), on a sample of the rows"
        report.table(by_class.rename_axis("Variable"), caption, dict.fromkeys(by_class, ".1f"))
    top = result.ranking[:_MOST_BANDS]
    variables = [model.variables[index] for index in top]
    beeswarm(report, variables, result.x[:, top], shap.values[:, top], unit)

    report.section("Thresholds")
    threshold_table(report, result.thresholds, unit)
    top, marked = top[:MOST_PANELS], result.thresholds
    marked = marked[marked["segment"].notna()] if result.segments else marked
    x, effects = result.x[:, top], shap.values[:, top]
    shap_dependence(report, variables[:MOST_PANELS], x, effects, unit, marked, result.segments)

    if shown := [curve for curve in curves if curve.variables[0] in top]:
        report.section("Partial dependence")
        dependence_curves(report, model.variables, shown, outcome)
    if surfaces:
        dependence_surfaces(report, model.variables, surfaces[:MOST_PANELS], outcome)


def threshold_table(report: Report, thresholds: pd.DataFrame, unit: str) -> None:
    """`thresholds` is as `Explanation.thresholds`."""
    if thresholds.empty:
        report.text("No important number has an effect that clearly changes sign.")
        return
    report.text(
        "A threshold is the value at which a variable's effect changes sign. At a step, most of "
        "the change comes right there; a gradual effect only passes through zero. Any value in the "
        "interval parts the two signs at least 95% as well: it is no confidence interval."
    )
    table = pd.DataFrame(
        {
            "Variable": thresholds["variable"].map(short),
            "Segment": thresholds["segment"].fillna("All rows").map(short),
            "Turns": np.where(thresholds["above"] > thresholds["below"], "Positive", "Negative"),
            "Above": thresholds["value"].map(cell),
            "Interval": thresholds["low"].map(cell) + " to " + thresholds["high"].map(cell),
            "Change": np.where(thresholds["abrupt"], "Step", "Gradual"),
            "Effect below": thresholds["below"],
            "Effect above": thresholds["above"],
        }
    )
    pooled = thresholds["segment"].isna().all()
    report.table(
        table.drop(columns=["Segment"] * int(pooled)), f"Thresholds, with mean effects ({unit})"
    )


def _importance(report: Report, result: Explanation, unit: str) -> None:
    sizes = pd.Series(result.shap.importance, result.model.names).iloc[result.ranking]
    bars(
        report,
        sizes,
        "How far each variable moves a prediction",
        f"Mean size of SHAP value ({unit})",
    )
    if result.segments:
        shares = result.importance["importance"].to_numpy().reshape(-1, len(sizes)).T
        table = pd.DataFrame(shares, sizes.index.rename("Variable"), ["All rows", *result.segments])
        report.table(table, "Importance by segment (%)", dict.fromkeys(table, ".1f"))
