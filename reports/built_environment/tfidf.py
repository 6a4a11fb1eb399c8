"""The report of the POI weights."""

import numpy as np
import pandas as pd

from ...core.built_environment.tfidf import PoiWeights
from ...core.palette import class_colours
from ..page import Report
from ..plots import bars


def tfidf_report(report: Report, result: PoiWeights) -> None:
    totals = result.totals.dropna()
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
    table = pd.DataFrame(
        {
            "POIs": np.nansum(result.counts, axis=0).astype(int),
            "Cells that hold it": (result.counts > 0).sum(axis=0),
            "Rarity": result.idf,
            "Mean weight": np.nanmean(result.tfidf, axis=0),
            "Cells that it leads": result.dominant.value_counts().to_numpy(),
        },
        pd.Index(result.classes, name="Class"),
    ).sort_values("POIs", ascending=False, kind="stable")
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
