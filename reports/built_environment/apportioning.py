"""The report of counts and rates that were shared out among zones."""

import shapely

from ...core.built_environment.apportioning.workflow import Apportioned
from ..maps import add_legend, draw_graduated, map_axes
from ..page import Report
from .spread import spread_table


def apportion_report(report: Report, result: Apportioned) -> None:
    zones, totals, field = result.zones, result.totals, result.mapped_field
    inside = {f"{name} in the zones": total for name, total in totals.inside.head(3).items()}
    report.headline({"Zones": len(zones), **inside})
    if result.places.holds_zones:  # plots may be people's homes
        title = f"{totals.index[0]} per km²" if len(totals) else field
        shapes = result.places.geometries()
        axes = map_axes(report, f"The zones by {title}", shapely.bounds(shapes).reshape(-1, 2))
        add_legend(axes, title, draw_graduated(axes, shapes, zones[field].to_numpy()))

    if len(totals):
        table = totals.set_axis(["In the source", "In the zones", "Outside them"], axis=1)
        table["Share outside"] = totals.outside / totals.source
        report.table(table.rename_axis("Count"), "Totals", {"Share outside": ".1%"})
        report.text(
            "A count is taken to lie evenly over its source area, or over the mask within it. "
            "The figure of a zone much smaller than the source areas is thus an estimate."
        )
    spread_table(report, zones, "zones")
