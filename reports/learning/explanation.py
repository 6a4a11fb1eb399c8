"""The report that explains a model: what drives it, in which direction, and past what value."""

from typing import Any

import numpy as np
import pandas as pd

from ...core.learning.explanation.effects import ALL_ROWS, Dependence, Explanation
from ...core.learning.explanation.workflow import ModelExplanation
from ...core.learning.names import learner_title
from ..page import Report, cell
from ..plots import bars, short
from .effect_plots import (
    FEW_ROWS,
    beeswarm,
    dependence_curves,
    dependence_surfaces,
    shap_dependence,
)

MOST_PANELS = 9
_MOST_BANDS = 15


def explanation_report(report: Report, explained: ModelExplanation) -> None:
    result, by_class = explained.effects, explained.importance_by_class()
    curves, surfaces = _public(explained.curves(MOST_PANELS)), _public(explained.surfaces)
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
            "Weights": short(result.observed.weight_field or "None"),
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
    _thresholds(report, result, unit)
    top, marked = top[:MOST_PANELS], result.thresholds
    marked = marked[marked["segment"].notna()] if result.segments else marked
    x, effects = result.x[:, top], shap.values[:, top]
    public = {curve.variables[0]: curve.grids[0] for curve in curves if curve.segment is ALL_ROWS}
    for column, index in enumerate(top):
        if model.variables[index].categories:
            x[~np.isin(x[:, column], public.get(index, ())), column] = np.nan
    shap_dependence(report, variables[:MOST_PANELS], x, effects, unit, marked, result.segments)

    if curves:
        report.section("Partial dependence")
        if any(np.isfinite(curve.low).any() for curve in curves):
            report.text(
                "A bar is the 95% interval that the rows with that value allow. Their number is in "
                f"brackets, and a hollow dot rests on fewer than {FEW_ROWS}."
            )
        dependence_curves(report, model.variables, curves, outcome)
    if surfaces:
        dependence_surfaces(report, model.variables, surfaces[:MOST_PANELS], outcome)


def _public(found: list[Dependence]) -> list[Dependence]:
    return [shown for each in found if (shown := each.public()).effect.size]


def _thresholds(report: Report, result: Explanation, unit: str) -> None:
    thresholds = result.thresholds
    if result.model.is_linear:
        report.text("A linear model has no thresholds. To look for some, train boosted trees.")
        return
    if not result.has_outcomes:
        report.text(f"None was sought: too few rows have an observed {short(result.model.target)}.")
        return
    scale = ", in log odds," if result.model.classes else ""
    if thresholds.empty:
        report.text(
            f"The data show no important number to leave a straight line{scale} by more than "
            "chance. Do not read thresholds off the plots: a model can draw steps in mere noise."
        )
        return
    report.text(
        f"A threshold is where a curve leaves a straight line{scale} in the model and in the "
        "observed data alike. Any other bend in the plots may be noise, or belong to a variable "
        "that goes with it. Quote the interval: a smooth curve has no one point at which it turns."
    )
    table = pd.DataFrame(
        {
            "Variable": thresholds["variable"].map(short),
            "Segment": thresholds["segment"].fillna("All rows").map(short),
            "Bend": [_reading(row) for row in thresholds.itertuples()],
            "At": thresholds["value"].map(cell),
            "95% interval": thresholds["low"].map(cell) + " to " + thresholds["high"].map(cell),
            "Effect below": thresholds["below"],
            "Effect above": thresholds["above"],
        }
    )
    pooled = thresholds["segment"].isna().all()
    report.table(
        table.drop(columns=["Segment"] * int(pooled)), f"Thresholds, with mean effects ({unit})"
    )


def _reading(threshold: Any) -> str:
    before, after = (
        "rises" if slope > 0 else "falls"
        for slope in (threshold.slope_below, threshold.slope_above)
    )
    steeper = abs(threshold.slope_above) > abs(threshold.slope_below)
    return {
        "step": f"Step {'up' if threshold.jump > 0 else 'down'}",
        "onset": f"Onset: flat, then {after}",
        "plateau": f"Plateau: {before}, then flat",
        "knee": f"Knee: then {after} {'faster' if steeper else 'more slowly'}",
    }.get(threshold.kind, f"{threshold.kind.title()}: {before}, then {after}")


def _importance(report: Report, result: Explanation, unit: str) -> None:
    sizes = pd.Series(result.sizes, result.model.names).iloc[result.ranking]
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
