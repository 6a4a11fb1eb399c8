"""The report that scores a simulation."""

import pandas as pd

from ...core.grid import CellSizes
from ...core.growth.legends import OUTCOMES
from ...core.growth.validation.comparison import MapComparison
from ...core.growth.validation.workflow import GrowthScores
from ...core.palette import BLUE, GREY, ORANGE
from ..page import Report
from .parts import class_map

_MOST_DISTRICTS = 30
_COLOURS = {"Simulation": BLUE, "Baseline": ORANGE, "Nearest first": GREY}
_COLUMNS = {
    "fom": ("Figure of merit", ".4f"),
    "hits": ("Hits", ",.0f"),
    "misses": ("Misses", ",.0f"),
    "false_alarms": ("False alarms", ",.0f"),
    "wrong_hits": ("Wrong class", ",.0f"),
    "kappa": ("Kappa", ".4f"),
    "quantity": ("Quantity disagreement", ".2%"),
    "allocation": ("Allocation disagreement", ".2%"),
    "nearest_fom": ("Nearest first", ".4f"),
    "fom_gain": ("Gain in merit", "+.4f"),
    "kappa_gain": ("Gain in kappa", "+.4f"),
}


def validation_report(report: Report, result: GrowthScores) -> None:
    validation, sizes = result.validation, result.sizes
    simulated = validation.simulated
    given = zip(_COLOURS, (simulated, validation.baseline, validation.nearest), strict=True)
    runs = {name: run for name, run in given if run is not None}
    scores = pd.DataFrame([run.scores() for run in runs.values()], list(runs))
    merit = scores.fom
    figures = {"Figure of merit": merit["Simulation"], "Nearest first": merit["Nearest first"]}
    if "Baseline" in runs:
        figures["Gain over the baseline"] = f"{merit['Simulation'] - merit['Baseline']:+.4f}"
    report.headline(figures | {"Kappa": scores.kappa["Simulation"]})
    report.text(
        "The figure of merit is the share of hits among the cells that changed on either map. "
        "Nearest first puts the same amount of change next to land of the gaining class. Kappa "
        "mostly rewards land that stayed as it was: a map of no change at all scores "
        f"{simulated.kappa_of_no_change():.3f}."
    )
    if merit["Simulation"] <= merit["Nearest first"]:
        report.caution("The simulation does no better than the baseline, nearest first.")
    dropped = ["wrong_hits"] if simulated.urban else []
    _table(report, scores.drop(columns=dropped).rename_axis("Run"), "Scores; counts are cells")
    class_map(report, simulated.outcomes, OUTCOMES, sizes, "Hits and misses")
    _coarser(report, runs, sizes)
    if result.zones is not None:
        districts = result.zones.set_axis(result.zone_names)
        report.section("Districts")
        order = (districts.hits + districts.misses).fillna(-1).to_numpy(int).argsort()[::-1]
        shown = districts.iloc[order[:_MOST_DISTRICTS]].drop(
            columns=[*dropped, "quantity", "allocation"]
        )
        _table(
            report,
            shown.rename_axis("District"),
            f"The {len(shown)} with most observed change, of {len(districts):,}",
        )


def _table(report: Report, scores: pd.DataFrame, caption: str) -> None:
    titles = {name: title for name, (title, _) in _COLUMNS.items()}
    report.table(scores.rename(columns=titles), caption, dict(_COLUMNS.values()))


def _coarser(report: Report, runs: dict[str, MapComparison], sizes: CellSizes) -> None:
    caption = "The figure of merit where a change anywhere in the right block counts as a hit"
    axes = report.figure(caption, height=2.8).subplots()
    merits = pd.DataFrame({name: run.coarser() for name, run in runs.items()})
    for name, values in merits.items():
        axes.plot(
            values.to_numpy(), marker="o", markersize=4, label=name, color=_COLOURS[str(name)]
        )
    metres = [f"{side * sizes.metres:,.0f}" for side in merits.index]
    axes.set_xticks(range(len(metres)), metres)
    axes.set(xlabel="Block side (m)", ylabel="Figure of merit", ylim=(0, 1))
    axes.legend()
    behind = (merits["Simulation"] < merits["Nearest first"]).tolist()
    if any(behind) and not behind[0]:
        report.caution(
            f"In blocks of {metres[behind.index(True)]} m nearest first does better: the "
            "simulation finds more of the right cells, but shares change out worse among areas."
        )
