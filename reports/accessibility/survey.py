"""The report of a survey's trips with the attributes of each mode."""

import pandas as pd

from ...core.accessibility.survey.workflow import TripAttributes
from ...core.privacy import FEWEST_PEOPLE
from ..page import Report
from ..plots import bars

_ATTRIBUTES = {
    "total_time": "Door to door (minutes)",
    "time": "Time (minutes)",
    "wait": "Wait (minutes)",
    "walk": "Walk (m)",
    "distance": "Distance (m)",
    "cost": "Cost",
}


def survey_report(report: Report, result: TripAttributes) -> None:
    choices = result.choices
    modes = choices.groupby("alternative", sort=False)
    trips, taken = choices.observation.nunique(), modes.chosen.sum()
    report.headline(
        {
            "Trips": trips,
            "Modes": len(taken),
            "Rows with a route": f"{choices.available.mean():.0%}",
        }
    )
    if result.description:
        report.text(result.description)
    report.text(
        "Cars drive in free flow and cost their fuel alone, so a model's constants take up "
        "traffic and parking."
    )
    for mode in taken.index[taken == 0]:
        report.caution(
            f"No trip was made by {mode}. Take it out of the modes before estimating a model "
            "with constants."
        )
    if trips < FEWEST_PEOPLE:
        return
    bars(
        report, modes.available.mean(), "Trips for which each mode has a route", "Share", spec=".0%"
    )
    report.table(
        _means(choices[choices.available == 1]), "What each mode offers, where it has a route"
    )
    report.table(_means(choices[choices.chosen == 1]), "What it offers those who took it")


def _means(rows: pd.DataFrame) -> pd.DataFrame:
    modes = rows.groupby("alternative", sort=False)
    table = modes[list(_ATTRIBUTES)].mean().rename(columns=_ATTRIBUTES)
    table.insert(0, "Trips", modes.size())
    return table[table.Trips >= FEWEST_PEOPLE].rename_axis("Mode")
