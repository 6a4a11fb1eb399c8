"""The report of the land-use mix."""

import numpy as np

from ...core.built_environment.zone_mix import ZoneMix
from ...core.palette import class_colours
from ..page import Report
from ..plots import bars, histogram


def mix_report(report: Report, result: ZoneMix) -> None:
    mix, totals = result.zones["mix"].to_numpy(), result.amounts.sum()
    report.headline(
        {
            "Zones": len(mix),
            "Classes": len(totals),
            "Median mix": np.nanmedian(mix),
            "Zones with no land use": int(np.isnan(mix).sum()),
        }
    )
    report.text(
        "Mix runs from 0, where one class fills the zone, to 1, where all have equal shares."
    )
    histogram(report, mix, "Zones by mix", "Land-use mix", "Zones", span=(0, 1))
    shares = (totals / totals.sum()).sort_values(ascending=False)
    colours = class_colours(totals.index)
    bars(
        report,
        100 * shares,
        "Classes over all zones",
        "Share (%)",
        colours=[colours[c] for c in shares.index],
        spec=".1f",
    )
