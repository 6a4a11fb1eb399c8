"""The report of a transit scenario."""

import pandas as pd

from ...core.accessibility.scenario.workflow import TransitScenario
from ..page import Report
from ..plots import bars


def scenario_report(report: Report, result: TransitScenario) -> None:
    new, changed = result.new_lines, result.changed_lines
    lost = (changed.before - changed.after).astype(int)
    report.headline(
        {
            "New lines": len(new),
            "New km": float(new.km.sum()),
            "New stops": len(result.stops),
            "Trips taken out of a weekday": int(lost.sum()),
        }
    )
    if len(new):
        headers = ["Km", "Stops", "Minutes from end to end", "Headway", "Vehicles on the move"]
        report.table(_named(new, headers), "New lines")
        report.text("Vehicles on the move leave out those at a layover and in reserve.")
        bars(report, new.minutes, "The new lines from end to end", "Minutes")
    if len(changed):
        report.table(_named(changed, ["Change", "Trips before", "Trips after"]), "Changed lines")
        bars(report, lost, "Trips taken out of an ordinary weekday", "Trips")


def _named(table: pd.DataFrame, headers: list[str]) -> pd.DataFrame:
    return table.set_axis(headers, axis=1).rename_axis("Line")
