"""The report of the travel profile."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from ...core.arrays import Floats
from ...core.palette import GREY, class_colours
from ...core.zones.survey import statistics as profile
from ...core.zones.survey.statistics import Measure, Survey
from ...core.zones.survey.workflow import TravelProfile
from ..page import Report
from ..plots import MOST_BARS, bars, short

_MOST_MODES = 10
_FEW_TRIPS = 30
_SMALLEST_LABEL = 5  # per cent

Colours = dict[str, str]
"""Of the modes that plots show, the commonest first."""


def travel_report(report: Report, result: TravelProfile) -> None:
    shown = result.public()
    survey, modes = shown.survey, shown.modes.sort_values("share", ascending=False, kind="stable")
    colours = class_colours(modes.index[:_MOST_MODES])
    weighted = bool((survey.weight != 1).any())
    figures = {"Trips surveyed": len(survey.weight), "Rows left out": int((~survey.rows).sum())}
    if weighted:
        figures["Weighted trips"] = round(survey.weight.sum())
        figures["Effective sample size"] = round(profile.effective_size(survey.weight))
    report.headline(figures)
    _shares(report, modes, colours, weighted)
    for measure in filter(None, (survey.distance, survey.duration)):
        report.section(_capital(measure.title))
        _distribution(report, survey, measure, modes.index, colours)
        _breakdown(report, survey, measure.title, colours)
    if survey.hour is not None:
        _departures(report, profile.departures(survey.hour, survey), colours)
    measured = [measure.title for measure in filter(None, (survey.distance, survey.duration))]
    for title in (title for title in survey.classes if title not in measured):
        report.section(_capital(title))
        _breakdown(report, survey, title, colours, survey.distance)

    report.section("Cleaning")
    steps = {f"Left out: rows {cause}": count for cause, count in survey.left_out.items()}
    rows = pd.Series({"Read": len(survey.rows), **steps, "Used": len(survey.weight)}, name="Rows")
    report.table(rows.rename_axis("Step").to_frame(), "Each row counts under its first cause")


def _shares(report: Report, modes: pd.DataFrame, colours: Colours, weighted: bool) -> None:
    report.section("Mode shares")
    shown = [colours.get(mode, GREY) for mode in modes.index]
    bars(report, 100 * modes.share, "Trips by mode", "Share (%)", colours=shown, spec=".1f")
    names = {"trips": "Trips surveyed", "weighted": "Weighted trips", "share": "Share"}
    table = modes[[name for name in names if weighted or name != "weighted"]].rename(columns=names)
    report.table(table.rename_axis("Mode"), "Mode shares", {"Share": ".1%"})
    if weighted:
        report.text(
            "Every share, mean and quantile is weighted. The effective sample size allows for "
            "unequal weights, but not for the likeness of one household's trips."
        )
    if len(rare := modes.index[modes.trips < _FEW_TRIPS]):
        report.caution(f"Fewer than {_FEW_TRIPS} trips stand behind: {', '.join(rare)}.")


def _distribution(
    report: Report, survey: Survey, measure: Measure, modes: pd.Index, colours: Colours
) -> None:
    table = profile.summary(measure.values, survey.mode, survey.weight).loc[modes].dropna()
    drawn = table[table.index.isin(colours)]
    known = np.isfinite(measure.values) & (survey.weight > 0)
    if drawn.empty:
        return
    values, weight, codes = measure.values[known], survey.weight[known], survey.mode.codes[known]
    # A few flights would squeeze everything else against the axis.
    reach = profile.weighted_quantiles(values, weight, np.array([0.98]))[0] or 1
    caption = "Distribution by mode, with median and quartiles; the longest 2% of trips lie beyond"
    axes = report.figure(caption, 0.7 + 0.42 * len(drawn)).subplots()
    for position, (mode, row) in enumerate(drawn.iterrows()):
        own = codes == survey.mode.categories.get_loc(mode)
        x, width = _outline(values[own], weight[own], reach, row.upper - row.lower)
        axes.fill_between(
            x, position - width, position + width, color=colours[mode], alpha=0.75, lw=0
        )
    positions = np.arange(len(drawn))
    axes.hlines(positions, drawn.lower, drawn.upper, color="#222222", linewidth=2.5)
    axes.scatter(drawn["median"], positions, 22, "white", edgecolors="#222222", zorder=3)
    axes.set_yticks(positions, [short(mode) for mode in drawn.index])
    axes.set(xlabel=_capital(measure.title), xlim=(0, reach), ylim=(len(drawn) - 0.5, -0.5))
    axes.grid(axis="y", visible=False)
    names = {
        "mean": "Mean",
        "lower": "Lower quartile",
        "median": "Median",
        "upper": "Upper quartile",
        "top": "95th percentile",
        "max": "Maximum",
    }
    report.table(
        table[list(names)].rename(columns=names).rename_axis("Mode"),
        f"{_capital(measure.title)} by mode",
        dict.fromkeys(names.values(), _spec(table["median"])),
    )


def _outline(values: Floats, weight: Floats, reach: float, middle: float) -> tuple[Floats, Floats]:
    """A violin's half width along the axis, smoothed enough to hide answers in round numbers."""
    counts, edges = np.histogram(values, 200, (0, reach), weights=weight)
    smooth = gaussian_filter1d(counts, np.clip(0.12 * middle / edges[1], 1, 20))
    return np.linspace(0, reach, len(smooth)), 0.44 * smooth / (smooth.max() or 1)


def _departures(report: Report, hours: pd.DataFrame, colours: Colours) -> None:
    report.section("Departures")
    axes = report.figure("Departures in each hour, by mode", 3.2).subplots()
    heights = hours[list(colours)].reindex(range(25), method="ffill").to_numpy().T
    layers = axes.stackplot(range(25), heights, colors=[*colours.values()], step="post", lw=0)
    axes.set_xticks(range(0, 25, 3), [f"{hour:02}:00" for hour in range(0, 25, 3)])
    axes.set(xlabel="Time of departure", ylabel="Trips an hour", xlim=(0, 24), ylim=(0, None))
    axes.yaxis.set_major_formatter("{x:,.10g}")
    axes.figure.legend(layers, map(short, colours), loc="outside right upper")
    table = (hours / hours.sum())[list(colours)]
    table.insert(0, "All modes", hours.sum(axis=1) / hours.sum().sum(), allow_duplicates=True)
    table.index = pd.Index([f"{hour:02}:00" for hour in hours.index], name="Hour from")
    report.table(table, "Each mode's departures over the day", dict.fromkeys(table, ".1%"))


def _breakdown(
    report: Report, survey: Survey, title: str, colours: Colours, distance: Measure | None = None
) -> None:
    classes = survey.classes[title]
    sizes, trips = profile.shares(classes, survey.weight), profile.by_mode(classes, survey)
    split = trips.div(sizes.weighted, axis=0).loc[sizes.weighted > 0, list(colours)]
    if split.empty:
        return
    few = {name: f"{name} (n = {n})" for name, n in sizes.trips.items() if n < _FEW_TRIPS}
    caption = f"Mode shares by {title}" + (
        f" (first {MOST_BARS})" if len(split) > MOST_BARS else ""
    )
    _stacked_bars(report, 100 * split.head(MOST_BARS).rename(index=few), caption, colours)
    table = sizes[["trips", "share"]].set_axis(["Trips surveyed", "Share of trips"], axis=1)
    report.table(
        pd.concat([table, split], axis=1, join="inner").rename_axis(_capital(title)),
        f"Trips and their modes by {title}",
        dict.fromkeys(["Share of trips", *colours], ".1%"),
    )
    if distance is not None:
        names = {"min": "Minimum", "median": "Median", "mean": "Mean", "max": "Maximum"}
        table = profile.summary(distance.values, classes, survey.weight).dropna()
        report.table(
            table[list(names)].rename(columns=names).rename_axis(_capital(title)),
            f"{_capital(distance.title)} by {title}",
            dict.fromkeys(names.values(), _spec(table["median"])),
        )


def _stacked_bars(report: Report, split: pd.DataFrame, caption: str, colours: Colours) -> None:
    axes = report.figure(caption, 0.7 + max(0.28 * len(split), 0.2 * len(colours))).subplots()
    positions, starts, handles = np.arange(len(split)), split.cumsum(axis=1) - split, []
    for mode, colour in colours.items():
        handles.append(axes.barh(positions, split[mode], left=starts[mode], color=colour)[0])
        ink = "black" if np.mean(list(bytes.fromhex(colour[1:]))) > 125 else "white"
        for position, (share, start) in enumerate(zip(split[mode], starts[mode], strict=True)):
            if share >= _SMALLEST_LABEL:
                style = {"ha": "center", "va": "center", "size": 8, "in_layout": False}
                axes.text(start + share / 2, position, f"{share:.0f}", style, color=ink)
    axes.set_yticks(positions, [short(label) for label in split.index])
    axes.set(xlabel="Share (%)", xlim=(0, 100), ylim=(len(split) - 0.4, -0.6))
    axes.grid(visible=False)
    axes.figure.legend(handles, map(short, colours), loc="outside right upper")


def _spec(medians: pd.Series) -> str:
    typical = medians.median()
    return ",.0f" if typical >= 100 else ",.1f" if typical >= 10 else ",.2f"


def _capital(title: str) -> str:
    return title[:1].upper() + title[1:]
