"""The report of the land-use mix."""

import numpy as np
import pandas as pd

from ...core.built_environment.mix import Mix
from ...core.palette import class_colours
from ..page import Report
from ..plots import bars, histogram


def mix_report(report: Report, result: Mix) -> None:
    report.headline(
        {
            "Zones": len(result.mix),
            "Classes": len(result.classes),
            "Median mix": np.nanmedian(result.mix),
            "Zones with no land use": int(np.isnan(result.mix).sum()),
        }
    )
    report.text(
        "Mix runs from 0, where one class fills the zone, to 1, where all have equal shares."
    )
    histogram(report, result.mix, "Zones by mix", "Land-use mix", "Zones", span=(0, 1))
    shares = pd.Series(
        np.nansum(result.amounts, axis=0) / np.nansum(result.amounts), result.classes
    )
    shares = shares.sort_values(ascending=False)
    colours = class_colours(result.classes)
    bars(
        report,
        100 * shares,
        "Classes over all zones",
        "Share (%)",
        colours=[colours[c] for c in shares.index],
        spec=".1f",
    )
