"""The report of the isochrones."""

import pandas as pd

from ...core.accessibility.reach import Isochrones
from ..page import Report
from ..plots import bars


def isochrones_report(report: Report, result: Isochrones) -> None:
    areas = result.areas.groupby("minutes").area_km2
    table = areas.agg(["count", "min", "median", "max"])
    table = table.set_axis(["Points", "Least km²", "Median km²", "Most km²"], axis=1)
    table.index = pd.Index([f"{limit:g} minutes" for limit in table.index], name="Within")
    report.headline(
        {f"Median km² in {limit}": area for limit, area in table["Median km²"][:4].items()}
    )
    report.text(result.description)
    bars(report, table["Median km²"], "The land reached: the median of all points", "km²")
    report.table(table, "The land reached")
