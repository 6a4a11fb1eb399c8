"""The table of how indicators are spread, which several reports share."""

import pandas as pd

from ..page import Report

_STATISTICS = {"mean": "Mean", "min": "Lowest", "50%": "Median", "max": "Highest"}


def spread_table(report: Report, values: pd.DataFrame, rows: str) -> None:
    """A line for each column. `rows` says what its rows are, such as "zones"."""
    summary = values.describe().T[list(_STATISTICS)].rename(columns=_STATISTICS)
    summary[f"{rows.capitalize()} with 0"] = (values == 0).sum()
    summary["Unknown"] = values.isna().sum()
    formats = dict.fromkeys(_STATISTICS.values(), ",.2f")
    report.table(summary.rename_axis("Indicator"), f"Over all {rows}", formats)
