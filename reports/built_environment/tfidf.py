"""The report of the POI weights."""

from ...core.built_environment.poi_weights import PoiWeights
from ...core.palette import class_colours
from ..page import Report
from ..plots import bars

_COLUMNS = {
    "pois": "POIs",
    "cells": "Cells that hold it",
    "idf": "Rarity",
    "mean_tfidf": "Mean weight",
    "cells_led": "Cells that it leads",
}


def tfidf_report(report: Report, result: PoiWeights) -> None:
    totals = result.cells["poi_count"].dropna()
    report.headline(
        {
            "POIs": int(totals.sum()),
            "Classes": len(result.classes),
            "Cells (N)": len(totals),
            "Empty cells": int((totals == 0).sum()),
        }
    )
    report.text(
        "A class's rarity, log2(N / cells that hold it), is 0 if every cell holds it and grows as "
        "fewer do. Its weight in a cell is that rarity times its share of the cell's POIs."
    )
    table = result.classes.rename(columns=_COLUMNS).rename_axis("Class")
    table = table.sort_values("POIs", ascending=False, kind="stable")
    led = table["Cells that it leads"].sort_values(ascending=False, kind="stable")
    led = led[led > 0]
    colours = class_colours(led.index)
    bars(
        report,
        led,
        "Cells by the class with the highest weight",
        "Cells",
        colours=[colours[name] for name in led.index],
    )
    report.table(table, "Classes", {"Mean weight": ".3f"})
