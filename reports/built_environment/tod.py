"""The report of the TOD potential."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...core.built_environment.names import INDICATORS
from ...core.built_environment.tod.cells import TodCells
from ...core.built_environment.tod.features import COUNT_FIELD
from ...core.built_environment.tod.learners import TodSettings
from ...core.built_environment.tod.names import LEARNERS
from ...core.built_environment.tod.scores import TodAssessment, TodComparison, ranking_scores
from ...core.built_environment.tod.workflow import TodPotential
from ...core.learning.evaluation.scores import auc
from ...core.palette import RED
from ...core.tables.geometry import centroids
from ..learning.curves import draw_roc
from ..maps import add_legend, draw_graduated, label_points, map_axes
from ..page import Report
from ..plots import bars

_AREAS_SHOWN, _FIELDS_SHOWN = 20, 12
_HONG_KONG_FOREST = (0.891, 0.810, 0.773, 0.791, 0.916)


def tod_report(report: Report, potential: TodPotential) -> None:
    result, comparison, areas = potential.assessment, potential.comparison, potential.areas
    low, high = result.auc.low, result.auc.high
    report.headline(
        {
            "Candidate areas": len(areas),
            "Cells with a station": int(result.cells.has_station.sum()),
            f"AUC over {result.judged_cells} (95%: {low:.2f} to {high:.2f})": result.auc.value,
            f"AUC of {result.best_baseline}": result.baseline_aucs[result.best_baseline],
        }
    )
    for doubt in result.doubts:
        report.caution(doubt)
    if (share := (result.potential[result.cells.judged] > potential.threshold).mean()) > 0.5:
        report.caution(
            f"{share:.0%} of the {result.judged_cells.removeprefix('all ')} pass the threshold, so "
            "passing it says little. Go by the areas' rank, or raise the threshold."
        )
    _map(report, result, areas)
    _areas(report, areas, potential.effects, _titles(result.cells))
    _gain(report, result)
    _scores(report, result, comparison, potential.settings, potential.threshold)
    if comparison.other_grids:
        _cell_sizes(report, [result, *comparison.other_grids])


def _map(report: Report, result: TodAssessment, areas: pd.DataFrame) -> None:
    cells, best = result.cells, areas.head(_AREAS_SHOWN)
    axes = map_axes(report, "The potential, and the best areas by rank", cells.centres, cells.size)
    classes = draw_graduated(axes, cells.shapes, result.potential)
    x, y = cells.centres[cells.has_station].T
    axes.scatter(x, y, 9, "black", edgecolors="white", linewidths=0.5, label="Cell with a station")
    if len(best):
        xy = centroids(best.geometry.to_numpy())
        axes.scatter(xy[:, 0], xy[:, 1], 25, RED, edgecolors="white", label="Candidate area")
        label_points(axes, xy, best["rank"])
    add_legend(axes, "TOD potential", classes)


def _titles(cells: TodCells) -> dict[str, str]:
    """The model's variables in a reader's words, and without their units."""
    known = {COUNT_FIELD: "POIs", "mix": "Land-use mix"} | INDICATORS
    titles = {
        name: known[name.lower()].partition(" (")[0].removesuffix(" per km²")
        if name.lower() in known
        else re.sub("(?i)^tfidf_", "POI class: ", name)
        for name in cells.features
    }
    return titles | {
        each.name: replace(each, field=titles[each.field]).name for each in cells.surroundings
    }


def _areas(
    report: Report, areas: pd.DataFrame, effects: pd.DataFrame, titles: dict[str, str]
) -> None:
    report.section("Candidate areas")
    if areas.empty:
        report.text("No cell beyond the service distance has a potential above the threshold.")
        return
    best = areas.head(_AREAS_SHOWN)
    table = best[["rank", "potential", "area_km2", "station_distance"]].set_axis(
        ["Rank", "Highest potential", "Area (km²)", "To a station (m)"], axis=1
    )
    drivers = best.filter(like="driver_").apply(
        lambda names: "; ".join(names.dropna().map(titles)).replace(" m)", "\u00a0m)"), axis=1
    )
    formats = {"Highest potential": ".2f", "Area (km²)": ".2f", "To a station (m)": ",.0f"}
    report.table(table.assign(Drivers=drivers), f"The best {len(best)} areas", formats)
    importance = effects.abs().mean().nlargest(_FIELDS_SHOWN).rename(titles)
    bars(report, importance, "What moves the areas' scores", "Mean size of effect", spec=".3f")


def _gain(report: Report, result: TodAssessment) -> None:
    judged, best = result.cells.judged, result.best_baseline
    report.section("What the model adds")
    text = (
        f"The best ranking that needs no model is by {best}. Over {result.judged_cells}, the "
        f"map's AUC differs from it by {result.gain:+.3f}."
    )
    ranks = pd.DataFrame(result.baselines)[judged].rank()
    ours = pd.Series(result.potential)[judged].rank()
    if alike := [
        f"{ranks[name].corr(ours):.2f} with {name}" for name in ranks if ranks[name].nunique() > 1
    ]:
        text += f" Its rank correlation is {'; '.join(alike)}. At 1 it would be the same map."
    report.text(text)


def _scores(
    report: Report,
    result: TodAssessment,
    comparison: TodComparison,
    settings: TodSettings,
    threshold: float,
) -> None:
    judged = result.cells.judged
    has_station = result.cells.has_station[judged]
    report.section("How well it finds stations that it has not seen")
    report.text(
        f"Every score comes from models that left the cell's block out ({settings.folds} folds, "
        f"{settings.draws} draws). AUC is the probability that a station cell outranks another. "
        f"Precision is low, as only {has_station.mean():.1%} of the {len(has_station):,} cells "
        "scored have a station."
    )
    maps = {f"This map: {LEARNERS[settings.learner]}": result.potential}
    maps |= {LEARNERS[learner]: scores for learner, scores in comparison.rivals.items()}
    plain = {name[0].upper() + name[1:]: scores for name, scores in result.baselines.items()}
    rows = {
        name: ranking_scores(has_station, scores[judged], threshold if name in maps else np.nan)
        for name, scores in (maps | plain).items()
    }
    table = pd.DataFrame(rows).T.rename_axis("Method")
    if not judged.all():
        report.text(
            f"The {(~judged).sum():,} cells with no POI are easy to rank, and count only in the "
            f"last column. Station cells among them: {result.cells.has_station[~judged].sum():,}."
        )
        table["AUC over all cells"] = [
            auc(result.cells.has_station, scores) for scores in (maps | plain).values()
        ]
    report.table(table, f"Over {result.judged_cells}", dict.fromkeys(table.columns, ".3f"))
    curves = {name: (has_station, scores[judged]) for name, scores in (maps | plain).items()}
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
            "Cells": len(result.potential),
            "With a station": int(result.cells.has_station.sum()),
            "AUC (95% interval)": f"{result.auc:.3f}",
            "Baseline AUC": result.baseline_auc,
        }
        for result in results
    ]
    report.table(pd.DataFrame(rows).sort_values("Cell size (m)"), "The same method on each grid")
