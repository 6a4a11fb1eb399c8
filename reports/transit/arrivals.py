"""The report of the stop arrivals."""

import numpy as np
import pandas as pd

from ...core.networks.transit.network import TransitNetwork
from ...core.palette import CLASSES
from ...core.tables.times.time_text import DAY
from ...core.transit.arrivals.workflow import StopArrivals
from ...core.transit.periods import HOUR, Periods
from ..page import Report

_BUNCHED = 0.25
"""A headway under this share of the usual one."""


def arrivals_report(report: Report, result: StopArrivals) -> None:
    visits, network, periods = result.visits, result.network, result.periods
    groups = visits.groupby("run")
    runs = groups[["line", "direction", "pattern", "local", "departure"]].first()
    runs["minutes"] = (groups.arrival.last() - runs.departure).clip(lower=1) / 60
    runs["speed"] = 0.06 * (groups.metres.last() - groups.metres.first()) / runs.minutes
    runs["whole"] = (
        groups.size() == np.array([len(p.stops) for p in network.patterns])[runs.pattern]
    )
    runs["headway"] = groups.headway.median()
    report.headline(
        {
            "Vehicles": visits.vehicle.nunique(),
            "Runs": len(runs),
            "Stop arrivals": len(visits),
            "Runs seen from end to end": f"{runs.whole.mean():.0%}",
            "Median speed (km/h)": runs.speed.median(),
        }
    )
    _lines_table(report, runs, network, periods)
    _speeds_by_hour(report, runs)
    _time_distance_chart(report, visits, network, periods)


def _lines_table(
    report: Report, runs: pd.DataFrame, network: TransitNetwork, periods: Periods
) -> None:
    period = periods.period(runs.local.to_numpy())
    usual = runs.groupby(["line", "direction", period], observed=True).headway.transform("median")
    runs = runs.assign(
        peak=runs.headway.where(period % 2 == 0),
        off_peak=runs.headway.where(period % 2 == 1),
        minutes=runs.minutes.where(runs.whole),
        bunched=(runs.headway < _BUNCHED * usual).astype(float).where(runs.headway.notna()),
    )
    lines = runs.groupby(["line", "direction"], observed=True)
    measures = {
        "Runs": ("whole", "size"),
        "End to end": ("whole", "mean"),
        "Run time (min)": ("minutes", "median"),
        "Speed (km/h)": ("speed", "median"),
        "Peak headway (min)": ("peak", "median"),
        "Off-peak headway (min)": ("off_peak", "median"),
        "Bunched": ("bunched", "mean"),
    }
    table = lines.agg(**measures).reset_index().rename(columns=str.capitalize)
    table["Line"] = network.lines.index[table.Line]
    report.table(table, "Medians by line and direction", {"End to end": ".0%", "Bunched": ".0%"})
    report.text(
        "A run that is not seen from end to end turned short, or its GPS began or ended on the "
        "way. A run is bunched where it follows the one before by under a quarter of the usual "
        "headway. Vehicles that send no GPS make headways look longer than they were."
    )


def _speeds_by_hour(report: Report, runs: pd.DataFrame) -> None:
    speeds = runs.speed.groupby(runs.local % DAY // HOUR).quantile([0.1, 0.5, 0.9]).unstack()
    speeds = speeds.reindex(np.arange(24.0))
    axes = report.figure("Speed of the runs by hour: median, and 8 in 10", height=2.6).subplots()
    axes.fill_between(speeds.index + 0.5, speeds[0.1], speeds[0.9], alpha=0.2, linewidth=0)
    axes.plot(speeds.index + 0.5, speeds[0.5], marker="o", markersize=3)
    axes.set(xlabel="Hour of departure", ylabel="Speed (km/h)", ylim=(0, None))


def _time_distance_chart(
    report: Report, visits: pd.DataFrame, network: TransitNetwork, periods: Periods
) -> None:
    line = visits.line.mode().iloc[0]
    own = visits[visits.line == line]
    days = pd.Series(periods.day(own.local.to_numpy()), own.index)
    day = days.mode().iloc[0]
    ways = list(own[days == day].groupby("direction", observed=True))[:2]
    caption = f"Every run of line {network.lines.index[line]} on {np.datetime64(int(day), 'D')}"
    panels = report.figure(caption, 0.4 + 2 * len(ways)).subplots(
        len(ways), sharex=True, squeeze=False
    )[:, 0]
    for axes, colour, (direction, calls) in zip(panels, CLASSES, ways, strict=False):
        dwell = calls.departure - calls.arrival
        hours = (np.column_stack([calls.local - dwell, calls.local]).ravel() - day * DAY) / HOUR
        breaks = 2 * np.flatnonzero(np.diff(calls.run)) + 2
        km = np.insert(calls.metres.to_numpy().repeat(2) / 1000, breaks, np.nan)
        axes.plot(np.insert(hours, breaks, np.nan), km, color=colour, linewidth=0.7)
        axes.set(ylabel="Along the line (km)", title=f"Direction {direction}" if direction else "")
    panels[-1].set(xlabel="Hour")
