"""The report of the TOD potential."""

import numpy as np
import pandas as pd

from ...core.built_environment.tod.learners import TodSettings
from ...core.built_environment.tod.names import LEARNERS
from ...core.built_environment.tod.scores import TodAssessment, TodComparison, ranking_scores
from ...core.built_environment.tod.workflow import TodPotential
from ..learning.curves import draw_roc
from ..page import Report
from ..plots import bars

_AREAS_SHOWN, _FIELDS_SHOWN = 20, 12
_HONG_KONG_FOREST = (0.891, 0.810, 0.773, 0.791, 0.916)


def tod_report(report: Report, potential: TodPotential) -> None:
    result, comparison, areas = potential.assessment, potential.comparison, potential.areas
    report.headline(
        {
            "Candidate areas": len(areas),
            "Cells with a station": int(result.cells.has_station.sum()),
            f"AUC (95%: {result.auc.low:.2f} to {result.auc.high:.2f})": result.auc.value,
            f"AUC of {result.baseline_name}": result.baseline_auc,
        }
    )
    for doubt in result.doubts:
        report.caution(doubt)
    _areas(report, areas, potential.effects)
    _scores(report, result, comparison, potential.settings, potential.threshold)
    if comparison.other_grids:
        _cell_sizes(report, [result, *comparison.other_grids])


def _areas(report: Report, areas: pd.DataFrame, effects: pd.DataFrame) -> None:
    report.section("Candidate areas")
    if areas.empty:
        report.text("No cell beyond the service distance has a potential above the threshold.")
        return
    best = areas.head(_AREAS_SHOWN)
    table = best[["rank", "potential", "area_km2", "station_distance"]].set_axis(
        ["Rank", "Highest potential", "Area (km²)", "To a station (m)"], axis=1
    )
    drivers = best.filter(like="driver_").apply(lambda names: ", ".join(names.dropna()), axis=1)
    formats = {"Highest potential": ".2f", "Area (km²)": ".2f", "To a station (m)": ",.0f"}
    report.table(table.assign(Drivers=drivers), f"The best {len(best)} areas", formats)
    importance = effects.abs().mean().nlargest(_FIELDS_SHOWN)
    bars(report, importance, "What moves the areas' scores", "Mean size of SHAP value", spec=".3f")


def _scores(
    report: Report,
    result: TodAssessment,
    comparison: TodComparison,
    settings: TodSettings,
    threshold: float,
) -> None:
    has_station, potential = result.cells.has_station, result.potential
    report.section("How well it finds stations that it has not seen")
    report.text(
        f"Every score comes from models that left the cell's block out ({settings.folds} folds, "
        f"{settings.draws} draws). AUC is the probability that a station cell outranks another. It "
        f"differs from that of {result.baseline_name} by {result.gain:+.3f}. Precision is low, as "
        f"only {has_station.mean():.1%} of the {len(has_station):,} cells have a station."
    )
    ours, baseline = f"This map: {LEARNERS[settings.learner]}", f"Ranking by {result.baseline_name}"
    maps = {ours: potential}
    maps |= {LEARNERS[learner]: scores for learner, scores in comparison.rivals.items()}
    rows = {name: ranking_scores(has_station, scores, threshold) for name, scores in maps.items()}
    rows[baseline] = ranking_scores(has_station, result.baseline, np.nan)
    table = pd.DataFrame(rows).T.rename_axis("Method")
    report.table(table, "Over all cells", dict.fromkeys(table.columns, ".3f"))
    curves = {
        name: (has_station, scores) for name, scores in (maps | {baseline: result.baseline}).items()
    }
    draw_roc(report.figure("Stations found, against other cells picked", 3.6).subplots(), curves)

    report.text(
        "The study draws 3.6 other cells for each station and tests on a random 30% of that "
        "sample. Stations are then far commoner than in a city, which flatters precision."
    )
    study = comparison.by_study.rename(index=LEARNERS).rename_axis("Learner")
    study.loc["Random forest, as published for Hong Kong"] = _HONG_KONG_FOREST
    study.columns = ["Accuracy", "Precision", "Recall", "F1", "AUC"]
    report.table(study, "Scored as in the study (mean of ten draws)", dict.fromkeys(study, ".3f"))


def _cell_sizes(report: Report, results: list[TodAssessment]) -> None:
    report.section("Cell sizes")
    report.text(
        "Larger cells are easier to rank and say less about where to build. A difference inside "
        "the intervals is no reason to choose one size."
    )
    rows = [
        {
            "Cell size (m)": round(result.cells.size),
            "Cells": len(result.baseline),
            "With a station": int(result.cells.has_station.sum()),
            "AUC (95% interval)": f"{result.auc:.3f}",
            "Baseline AUC": result.baseline_auc,
        }
        for result in results
    ]
    report.table(pd.DataFrame(rows).sort_values("Cell size (m)"), "The same method on each grid")
