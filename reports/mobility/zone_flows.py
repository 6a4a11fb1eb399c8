"""The report of flows between zones."""

import numpy as np
import pandas as pd

from ...core.mobility.flows.zone_flows import ZoneFlows
from ...core.privacy import FEWEST_PEOPLE
from ..page import Report
from ..plots import bars, short
from .shared_only import PROMISE, class_names

_LISTED = 15
_SIZE_EDGES = (5, 20, 100, 1000)


def zone_flows_report(report: Report, flows: ZoneFlows) -> None:
    cells = flows.cells
    within, total = cells["origin"] == cells["destination"], cells["count"].sum()
    report.headline(
        {
            "Zones": len(flows.names),
            "Pairs with a flow": len(cells),
            "Total flow": total,
            "Within a zone": f"{cells['count'][within].sum() / total:.0%}" if total else None,
        }
    )
    report.text(PROMISE)
    top = cells[~within & (cells["people"] >= FEWEST_PEOPLE)].nlargest(_LISTED, "count")
    if len(top):
        ends = zip(flows.names[top["origin"]], flows.names[top["destination"]], strict=True)
        labels = [f"{short(origin)} \u2192 {short(destination)}" for origin, destination in ends]
        caption = "The largest flows between zones, of those known to have five people or more"
        bars(report, top["count"].set_axis(labels), caption, "Flow")
    else:
        report.text("No flow is named, as none is known to have five people. See PERSON_FIELD.")
    sizes = np.searchsorted(_SIZE_EDGES, cells["count"], "right")
    pairs = pd.Series(np.bincount(sizes, minlength=len(_SIZE_EDGES) + 1), class_names(_SIZE_EDGES))
    bars(report, pairs, "Pairs of zones by the size of their flow", "Pairs")
