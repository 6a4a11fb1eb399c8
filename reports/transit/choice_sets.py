"""The report of the choice sets."""

import numpy as np
import pandas as pd

from ...core.palette import BLUE, RED
from ...core.transit.mode_choice.level_of_service import SOURCES
from ...core.transit.mode_choice.private_trips import EVIDENCE
from ...core.transit.mode_choice.workflow import ChoiceSets
from ..page import Report
from ..plots import bars

_LABELS = {
    "time": "Time (minutes)",
    "distance": "Distance (m)",
    "cost": "Cost",
    "comfort": "Comfort",
    "walk": "Walk (m)",
    "wait": "Wait (minutes)",
}
_GROUPS = 8


def choice_sets_report(report: Report, sets: ChoiceSets) -> None:
    result = sets.coded
    trips, by_transit = result.trips, result.by_transit
    report.headline(
        {
            "Commuters": trips.card.nunique(),
            "Trips": len(trips),
            "By transit": f"{by_transit.mean():.1%}",
            "Private": int((~by_transit).sum()),
        }
    )
    report.caution(
        "Private trips are inferred, not seen. A missed tap, a walk, a lift or a day off looks "
        "the same. People who seldom take transit are not among the commuters, so the shares and "
        "any model describe regular riders, not the whole city."
    )
    counts = pd.Series(np.bincount(trips.evidence, minlength=len(EVIDENCE)), EVIDENCE)
    bars(report, counts, "Trips, by how they are known", "Trips", colours=[BLUE, RED, RED])

    report.section("What the modes offered")
    means = {
        f"{mode}, trips by {taken}": [
            pd.Series(v[rows, side]).mean() for v in result.attributes.values()
        ]
        for side, mode in ((1, "Transit"), (0, "Car"))
        for taken, rows in (("transit", by_transit), ("car", ~by_transit))
    }
    table = pd.DataFrame(means, pd.Index([_LABELS[n] for n in result.attributes], name="Mean"))
    report.table(table, "Both modes, by the mode that was taken", dict.fromkeys(means, ",.2f"))

    figure = report.figure(
        "The share by transit, by how much more of each attribute it has than the car. Each point "
        "is an eighth of the trips; the other attributes are not held equal.",
        height=4.2,
    )
    panels = figure.subplots(2, 3, sharey=True)
    for axes, (name, values) in zip(panels.flat, result.attributes.items(), strict=True):
        gap = pd.Series(values[:, 1] - values[:, 0])
        points = pd.DataFrame({"gap": gap, "share": 100 * by_transit})
        points = points.groupby(np.ceil(_GROUPS * gap.rank(pct=True))).mean()
        axes.plot(points.gap, points.share, marker="o", markersize=4, color=BLUE)
        axes.set_xlabel(_LABELS[name])
        axes.locator_params(axis="x", nbins=5)
    figure.supylabel("By transit (%)", fontsize=9)

    source = trips.source.to_numpy(int)
    sources = {
        label: np.bincount(source[rows], minlength=len(SOURCES))
        for label, rows in (("Trips by transit", by_transit), ("Private trips", ~by_transit))
    }
    table = pd.DataFrame(sources, pd.Index(SOURCES, name="Measured by"))
    report.table(
        table,
        "Where transit's attributes come from. A card's journeys of the same day are not used",
    )
