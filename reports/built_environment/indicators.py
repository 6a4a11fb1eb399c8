"""The report of the built-environment indicators."""

import numpy as np

from ...core.built_environment.names import INDICATORS
from ...core.built_environment.zone_indicators import ZoneIndicators
from ...core.palette import BLUE
from ..page import Report
from .spread import spread_table

_PLOTS_ACROSS = 3


def indicator_report(report: Report, result: ZoneIndicators) -> None:
    values = result.zones.rename(columns=INDICATORS)
    report.headline({"Zones": len(values), "Indicators": values.shape[1]})
    spread_table(report, values, "zones")

    rows = -(-values.shape[1] // _PLOTS_ACROSS)
    figure = report.figure("Zones by each indicator", height=1.7 * rows)
    for number, (label, column) in enumerate(values.items(), 1):
        axes = figure.add_subplot(rows, _PLOTS_ACROSS, number)
        axes.stairs(*np.histogram(column.dropna(), 20), fill=True, color=BLUE)
        axes.set_xlabel(str(label))
        axes.locator_params(nbins=4)
