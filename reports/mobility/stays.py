"""The report of stay points."""

import pandas as pd

from ...core.mobility.stays.types import ACTIVITIES, LENGTH_EDGES, StaySummary
from ..page import Report
from .shared_only import PROMISE, class_names, columns


def stays_report(report: Report, summary: StaySummary) -> None:
    report.headline(
        {
            "Fixes": summary.fixes,
            "People": summary.people,
            "Stays": summary.stays,
            "People with a stay": summary.people_with_stays,
        }
    )
    report.text(PROMISE)
    tally = summary.by_activity
    if tally.public.any():
        names = pd.Index([name.capitalize() for name in ACTIVITIES], name="Activity")
        shares = tally.people / summary.people_with_stays
        table = pd.DataFrame(
            {"Stays": tally.amounts, "People": tally.people, "Share": shares}, names
        )
        caption = "Stays by activity, and the share of the people with a stay who have such a one"
        report.table(table[tally.public].sort_index(), caption, {"Share": ".0%"})
    lengths = class_names([minutes / 60 for minutes in LENGTH_EDGES])
    columns(report, summary.by_length, lengths, "Stays by length", "Hours", "Stays")
    hours = [str(hour) for hour in range(24)]
    columns(report, summary.by_hour, hours, "Stays by their start", "Local hour", "Stays")
