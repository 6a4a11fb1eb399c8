"""The report of the travel times."""

import numpy as np
import pandas as pd

from ...core.accessibility.matrix import TravelTimes
from ..page import Report
from ..plots import histogram

_MOST_PAIRS = 2_000_000
_BAND_MINUTES = 15
_PARTS = {
    "minutes": "Door to door",
    "walk_minutes": "Walking",
    "wait_minutes": "Waiting",
    "ride_minutes": "In vehicles",
    "rides": "Rides",
    "distance": "Metres",
}


def travel_times_report(report: Report, result: TravelTimes) -> None:
    share, within, samples = min(1, _MOST_PAIRS / result.pairs), 0, []
    for part in result.parts():
        within += len(part)
        measures = part.drop(columns=["origin", "destination"])
        samples.append(measures if share == 1 else measures.sample(frac=share, random_state=0))
    times = pd.concat(samples)
    report.headline(
        {
            "Pairs within reach": within,
            f"Share of all {result.pairs:,} pairs": f"{within / result.pairs:.0%}",
            "Median minutes of those reached": times.minutes.median(),
        }
    )
    report.text(result.description)
    if share < 1:
        report.text(f"The median and what follows rest on a random {share:.0%} of the pairs.")
    histogram(report, times.minutes.to_numpy(), "Pairs within reach", "Minutes", "Pairs")
    bands = times.groupby(np.ceil(times.minutes.to_numpy() / _BAND_MINUTES).clip(1).astype(int))
    table = bands.mean().rename(columns=_PARTS)
    table.insert(0, "Share", bands.size() / max(len(times), 1))
    labels = [f"{(band - 1) * _BAND_MINUTES} to {band * _BAND_MINUTES}" for band in table.index]
    table = table.set_axis(pd.Index(labels, name="Minutes"))
    formats = dict.fromkeys(table.columns, ".1f") | {"Share": ".0%", "Metres": ",.0f"}
    report.table(table, "Pairs within reach, and their mean times in minutes", formats)
