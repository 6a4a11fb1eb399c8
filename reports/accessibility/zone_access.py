"""The report of accessibility: by population and group, and before and after."""

import numpy as np
import pandas as pd

from ...core.accessibility.inequality import lorenz_curve
from ...core.accessibility.zone_access import Accessibility
from ...core.palette import BLUE, GREY, ORANGE
from ..page import Report
from ..plots import bars

_CASES = {"access": ("Today", BLUE), "scenario": ("Scenario", ORANGE)}
_SUMMARY = {"mean": "Mean", "median": "Median", "gini": "Gini index", "palma": "Palma ratio"}
_SAME = 1e-9
_CURVE_POINTS = np.linspace(0, 1, 201)


def accessibility_report(
    report: Report, result: Accessibility, measure: str, has_people: bool
) -> None:
    first, summary = result.fields[0], result.summary
    who = "people" if has_people else "zones"
    figures = {f"Mean access to {first}": summary["mean"].iloc[0]}
    if f"scenario_{first}" in summary.index:
        figures["In the scenario"] = summary["mean"][f"scenario_{first}"]
    report.headline(
        figures | {"Gini index": summary.gini.iloc[0], "Palma ratio": summary.palma.iloc[0]}
    )
    report.text(result.description)
    report.text(
        f"Means and shares are of {who}. The Gini index is 0 where all have the same, and 1 where "
        "one has everything. The Palma ratio is what the tenth with the highest values has in all, "
        "over what the four tenths with the lowest have."
    )
    for field in result.fields:
        report.section(f"Access to {field}")
        _field(report, result, field, who, less_is_better=measure == "nearest")


def _field(
    report: Report, result: Accessibility, field: str, who: str, less_is_better: bool
) -> None:
    cases = {f"{case}_{field}": shown for case, shown in _CASES.items()}
    cases = {name: shown for name, shown in cases.items() if name in result.zones}
    labels = {name: label for name, (label, _) in cases.items()}
    table = result.summary.loc[list(cases)]
    known, everyone = table.people.iloc[0], result.people.sum()
    if known < everyone * (1 - _SAME):
        cause = "reach none, or could not be routed" if less_is_better else "could not be routed"
        report.caution(
            f"{everyone - known:,.0f} {who} ({1 - known / everyone:.1%}) {cause}, and are not "
            "in these figures."
        )
    table = table.rename(index=labels, columns=_SUMMARY | {"people": who.capitalize()})
    report.table(table.rename_axis("Network"), "Over everyone", {who.capitalize(): ",.0f"})
    if known:
        _curves(report, result, cases, who, "Minutes" if less_is_better else f"Access to {field}")
    if len(cases) > 1:
        _gains(report, result, field, who, less_is_better)
    if result.groups is not None:
        names = labels | {f"change_{field}": "Change"} if len(cases) > 1 else labels
        groups = result.by_group[["people", *names]].rename(
            columns=names | {"people": who.capitalize()}
        )
        report.table(
            groups.rename_axis("Group"), "The mean of each group", {who.capitalize(): ",.0f"}
        )
        shown = groups.columns[-1]
        bars(report, groups[shown].dropna(), f"{shown}, by group", f"Access to {field}")


def _curves(
    report: Report, result: Accessibility, cases: dict[str, tuple[str, str]], who: str, unit: str
) -> None:
    caption = f"The {who} in order of their values, and the Lorenz curve"
    levels, lorenz = report.figure(caption).subplots(1, 2)
    lorenz.plot([0, 100], [0, 100], color=GREY, linewidth=0.8, linestyle="--", label="All equal")
    for name, (label, colour) in cases.items():
        known = result.zones[name].notna().to_numpy() & (result.people > 0)
        if not known.any():
            continue
        values = result.zones[name].to_numpy()[known]
        counted, share = lorenz_curve(values, result.people[known])
        levels.plot(
            100 * _CURVE_POINTS,
            np.interp(_CURVE_POINTS, counted[1:], np.sort(values)),
            color=colour,
        )
        lorenz.plot(
            100 * _CURVE_POINTS,
            100 * np.interp(_CURVE_POINTS, counted, share),
            color=colour,
            label=label,
        )
    levels.set(xlabel=f"Per cent of {who}", ylabel=unit, ylim=(0, None))
    levels.yaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    lorenz.set(xlabel=f"Per cent of {who}", ylabel="Per cent of the total")
    lorenz.legend()


def _gains(
    report: Report, result: Accessibility, field: str, who: str, less_is_better: bool
) -> None:
    before, after = (result.zones[f"{case}_{field}"].to_numpy() for case in _CASES)
    routed = np.isfinite(np.fmin(before, after))
    change = after - before
    # Who reaches a nearest only in the scenario has gained too.
    gain = (
        np.nan_to_num(before, nan=1e9) - np.nan_to_num(after, nan=1e9) if less_is_better else change
    )
    least = _SAME * np.abs(np.nan_to_num(before))
    kinds = {"Gain": gain > least, "No change": np.abs(gain) <= least, "Lose": gain < -least}
    rows = {}
    for kind, zones in kinds.items():
        people, known = result.people[zones & routed], np.isfinite(change[zones & routed])
        mean = (
            change[zones & routed][known] @ people[known] / people[known].sum()
            if people[known].any()
            else np.nan
        )
        rows[kind] = people.sum(), people.sum() / max(result.people[routed].sum(), _SAME), mean
    table = pd.DataFrame(rows, [who.capitalize(), "Share", "Mean change"]).T.rename_axis(
        "In the scenario"
    )
    report.table(table, "Who gains and who loses", {who.capitalize(): ",.0f", "Share": ".1%"})
