"""The report of an applied logit model."""

import pandas as pd

from ...core.choice.forecast import Forecast
from ...core.palette import class_colours
from ..page import Report
from ..plots import bars

_MOST_HEADLINES = 3
_HEADERS = {
    "alternative": "Alternative",
    "base_share": "Share before",
    "share": "Share",
    "change": "Change (points)",
    "choices": "Expected choices",
    "calibration": "Added to the constant",
}


def shares_report(report: Report, result: Forecast) -> None:
    table = result.shares.sort_values("share", ascending=False)
    figures = {}
    for row in table.head(_MOST_HEADLINES).itertuples():
        before = f", from {row.base_share:.1%}" if result.changes else ""
        figures[f"Share of {row.alternative}{before}"] = f"{row.share:.1%}"
    report.headline({"Observations": result.observations, **figures})

    palette = class_colours(table.alternative)
    colours = [palette[name] for name in table.alternative]
    if result.changes:
        report.text(f"The scenario: {'; '.join(change.text for change in result.changes)}.")
        table["change"] *= 100
        change = pd.Series(table.change.to_numpy(), table.alternative)
        bars(report, change, "Change in shares", "Percentage points", colours=colours, spec="+.2f")
    else:
        shares = pd.Series(100 * table.share.to_numpy(), table.alternative)
        bars(report, shares, "Predicted shares", "Share (%)", colours=colours, spec=".1f")
    formats = {"Share before": ".2%", "Share": ".2%", "Change (points)": "+.2f"}
    report.table(table.filter(_HEADERS).rename(columns=_HEADERS), "Shares", formats)
    report.text(
        "The same people make the same trips, and only their choice changes: new trips and "
        "congestion play no part. "
        + (
            "The constants are calibrated, so the observed shares hold by construction."
            if "calibration" in table
            else "On the rows that it was estimated on, a model with constants gives back their "
            "shares, so that is no test of it."
        )
    )
