"""The report of the sites for new stations."""

from typing import Any

import shapely

from ...core.built_environment.sites.workflow import StationSites
from ...core.palette import RED
from ..maps import add_legend, draw_graduated, label_points, map_axes
from ..page import Report, cell

_LABELLED = 30
_COLUMNS = {
    "rank": "Rank",
    "gain": "Gain",
    "share": "Share then served",
    "station_distance": "To a station (m)",
}


def sites_report(report: Report, result: StationSites) -> None:
    sites, field = result.sites, result.value_field
    before, after = f"{result.served / result.total:.1%}", f"{sites.share.iloc[-1]:.1%}"
    gain = cell(sites.gain.sum())
    report.headline(
        {
            "Sites": len(sites),
            f"Gain in {field}": gain,
            "Served today": before,
            "With the sites": after,
        }
    )
    report.text(
        f"The {len(sites):,} sites bring {gain} more of '{field}' within {result.distance:,.0f} m "
        f"of a station. The best alone brings {cell(sites.gain.iloc[0])}."
    )
    _map(report, result)
    table = sites.filter(list(_COLUMNS)).rename(columns=_COLUMNS)
    report.table(table, "The sites", {"Share then served": ".1%", "To a station (m)": ",.0f"})
    report.text(
        "A gain is what a site adds to those above it. The sites are chosen as a set, so the best "
        "set of another size may differ. Distances are straight, also across a river."
    )


def _map(report: Report, result: StationSites) -> None:
    xy = result.sites[["x", "y"]].to_numpy()
    axes = map_axes(report, "The sites, by rank, with what they serve", xy, 6 * result.distance)
    shows_cells = result.cells.holds_zones  # points and plots may be people's homes
    handles = draw_graduated(axes, result.cells.geometries(), result.values) if shows_cells else []
    outlined: dict[str, Any] = {"edgecolors": "white", "linewidths": 0.5, "zorder": 3}
    if len(result.stations):
        axes.scatter(
            result.stations[:, 0],
            result.stations[:, 1],
            s=9,
            c="black",
            label="Station today",
            **outlined,
        )
    for circle in shapely.buffer(shapely.points(xy[:_LABELLED]), result.distance):
        axes.plot(*shapely.get_coordinates(circle).T, color=RED, linewidth=0.8)
    axes.scatter(xy[:, 0], xy[:, 1], s=30, c=RED, label="Site", **outlined)
    label_points(axes, xy[:_LABELLED], result.sites["rank"][:_LABELLED])
    add_legend(axes, result.value_field if shows_cells else "", handles)
