"""The report of the station areas."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...core.built_environment.names import INDICATORS
from ...core.built_environment.stations.names import KIND_COLOURS, KINDS, MEASURES
from ...core.built_environment.stations.node_place import BALANCE_BAND, DENSITIES, HIGH, LOW
from ...core.built_environment.stations.workflow import StationAreas
from ...core.palette import GREY
from ..maps import add_legend, draw_areas, label_points, map_axes
from ..page import Report
from .spread import spread_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LISTED, _LABELLED = 20, 10
_FEW_STATIONS = 10
_TITLES = MEASURES | INDICATORS
_COLUMNS = {
    "rank": "Rank",
    "name": "Station",
    "kind": "Kind",
    "node": "Node",
    "place": "Place",
    "departures": "Departures",
    "density": "Residents and jobs per km²",
    "gap": "Gap",
}
_FORMATS = {"Node": ".2f", "Place": ".2f", "Gap": ",.0f"}


def station_report(report: Report, result: StationAreas) -> None:
    xy = result.locations.xy
    table = result.catchments.reset_index(drop=True)
    table = table.assign(name=result.locations.names, x=xy[:, 0], y=xy[:, 1])
    table["density"] = table.filter(DENSITIES).sum(axis=1, min_count=1)
    table = table.take(result.locations.placed().rows).sort_values("rank")
    today = table[~result.locations.is_new[table.index]]
    figures: dict[str, object] = {"Stations": len(table)}
    for name in today.filter(["residents", "jobs"]):
        figures[f"{name.capitalize()} within a walk today"] = round(today[name].sum())
    has_kinds = table.kind.notna().any()
    if has_kinds:
        figures["With more service than development"] = (table.kind == "unbalanced node").sum()
    report.headline(figures)
    report.text(_finding(table))
    if len(table) < _FEW_STATIONS:
        report.caution("Scores compare the stations with each other, and so few say little.")
    _map(report, table)
    _stations(report, table.head(_LISTED), "The station areas with most room to grow")
    if len(today) < len(table):
        _stations(report, table.drop(today.index), "New stations")
    if has_kinds:
        _node_place(report, table)
    _method(report, result, table)


def _finding(table: pd.DataFrame) -> str:
    first = table.iloc[0]
    if table.node.isna().all():
        return f"The least developed station area is that of {first['name']}."
    if table.place.isna().all():
        return f"The best served station is {first['name']}. Give PEOPLE to compare development."
    finding = f"For its service, the most under-built station area is that of {first['name']}."
    if first.gap > 0:
        people = float(f"{first.gap:.2g}")
        finding += f" It would take about {people:,.0f} more residents and jobs to match it."
    return finding


def _map(report: Report, table: pd.DataFrame) -> None:
    caption = "Stations and their catchments. Numbers are ranks"
    radius = 1000 * table.area_km2.max() ** 0.5
    axes = map_axes(report, caption, table[["x", "y"]].to_numpy(), radius / 2)
    draw_areas(axes, table.geometry.to_numpy(), "#e4e4e4")
    _draw_kinds(axes, table, "x", "y")
    add_legend(axes, "Kind")


def _node_place(report: Report, table: pd.DataFrame) -> None:
    report.section("Node and place")
    axes = report.figure("Service against development. Numbers are ranks", 4.6).subplots()
    ends = np.array([0, 1])
    axes.fill_between(ends, ends - BALANCE_BAND, ends + BALANCE_BAND, color=GREY, alpha=0.12, lw=0)
    _draw_kinds(axes, table.dropna(subset="kind"), "place", "node")
    axes.set(xlim=ends, ylim=ends, aspect="equal")
    axes.set(xlabel="Place score (development)", ylabel="Node score (service)")
    add_legend(axes, "Kind")

    by_kind = table.groupby("kind", observed=False)
    kinds = by_kind[list(table.filter(["residents", "jobs"]))].sum().round()
    kinds.columns = kinds.columns.map(str.capitalize)
    kinds.insert(0, "Stations", by_kind.size())
    kinds.insert(0, "Meaning", list(KINDS.values()))
    report.table(kinds.rename_axis("Kind"), "Kinds of station area")
    report.text(
        f"In the grey band the scores differ by {BALANCE_BAND} at most. There a station is "
        f"stressed if their mean is above {HIGH}, and dependent if it is below {LOW}."
    )


def _draw_kinds(axes: "Axes", table: pd.DataFrame, x: str, y: str) -> None:
    size = float(np.clip(6000 / len(table), 4, 40))
    groups = {kind.capitalize(): (table.kind == kind, KIND_COLOURS[kind]) for kind in KINDS}
    groups["Unknown"] = table.kind.isna(), GREY
    for label, (rows, colour) in groups.items():
        if rows.any():
            axes.scatter(table[x][rows], table[y][rows], size, colour, label=label, linewidths=0)
    first = table[table["rank"].le(_LABELLED).fillna(False)]
    label_points(axes, first[[x, y]].to_numpy(), first["rank"])


def _stations(report: Report, rows: pd.DataFrame, caption: str) -> None:
    shown = rows.filter(list(_COLUMNS)).dropna(axis=1, how="all")
    shown = shown.round({"density": -1, "gap": -2})
    report.table(shown.rename(columns=_COLUMNS), caption, _FORMATS)


def _method(report: Report, result: StationAreas, table: pd.DataFrame) -> None:
    report.section("What the scores rest on")
    for score, fields in (("node", result.node_fields), ("place", result.place_fields)):
        if fields:
            titles = "; ".join(_TITLES.get(name, name) for name in fields)
            report.text(f"The {score} score is a station's mean percentile in: {titles}.")
    if table.gap.notna().any():
        report.text(
            "The gap compares a station with the others. It knows nothing of parks, water, "
            "airports or zoning, so look at each site. The gaps of neighbouring stations lie "
            "partly on the same land, and cannot be added up."
        )
    measures = table.filter(list(_TITLES)).rename(columns=_TITLES)
    spread_table(report, measures, "stations")
