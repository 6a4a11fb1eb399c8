"""The reports of a flow network and of its surfaces."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...core.mobility.flows.gravity import GravityNetwork
from ...core.mobility.flows.links import DISTANCE_EDGES
from ...core.palette import GREY, RAMPS
from ...core.privacy import FEWEST_PEOPLE
from ..page import Report
from .shared_only import PROMISE, class_names, columns

if TYPE_CHECKING:
    from ...core.mobility.surfaces.fit import SurfaceFit

_LINKS_LISTED, _LINKS_DRAWN = 10, 400


def flows_report(report: Report, network: GravityNetwork) -> None:
    report.headline(
        {
            "Places": len(network.flows),
            "Linked pairs": len(network.links),
            "Links": network.links["count"].sum(),
            f"α of the {network.decay} decay": network.alpha,
        }
    )
    _network(report, network)


def flow_surfaces_report(
    report: Report, network: GravityNetwork, fits: Mapping[str, SurfaceFit]
) -> None:
    from . import kriging

    errors = {f"Leave-one-out RMSE, {name}": fit.rmse for name, fit in fits.items()}
    report.headline({"Places": len(network.flows), "Links": network.links["count"].sum(), **errors})
    for name, fit in fits.items():
        kriging.cautions(report, fit, name)
    report.section("Network")
    _network(report, network)
    for name, fit in fits.items():
        report.section(f"Surface of {name}")
        kriging.variogram_plot(report, fit, name)
        kriging.accuracy_table(report, fit, name)


def _network(report: Report, network: GravityNetwork) -> None:
    report.text(PROMISE)
    shared = network.links[network.links["people"].to_numpy() >= FEWEST_PEOPLE]
    busiest = shared.nlargest(_LINKS_DRAWN, "count")
    if network.by_place.public.any():
        _map(report, network, busiest)
    if len(busiest):
        top, ids = busiest.head(_LINKS_LISTED), network.places.ids
        table = {
            "Origin": ids[network.origins[top.index]],
            "Destination": ids[network.destinations[top.index]],
            "Links": top["count"],
            "People": top["people"],
            "Distance (km)": top["distance"] / 1000,
            "Strength": top["strength"],
        }
        report.table(pd.DataFrame(table), "The busiest links")
    elif network.links["people"].isna().all():
        report.text("No link or place is shown, as it is unknown how many people made the trips.")
    bands = class_names(DISTANCE_EDGES)
    columns(report, network.by_distance, bands, "Links by length", "Kilometres", "Links")


def _map(report: Report, network: GravityNetwork, links: pd.DataFrame) -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.colors import LinearSegmentedColormap

    inflow, shown = network.flows["inflow"].to_numpy(), np.flatnonzero(network.by_place.public)
    shown = shown[np.argsort(inflow[shown])]
    xy = (network.places.xy - network.places.xy[shown].min(axis=0)) / 1000
    figure = report.figure("Places by inflow, and the busiest links", height=5)
    axes = figure.subplots()
    if len(links):
        ends = np.column_stack([network.origins[links.index], network.destinations[links.index]])
        widths = 0.2 + 2 * links["count"].to_numpy() / links["count"].max()
        axes.add_collection(
            LineCollection(list(xy[ends]), linewidths=widths, colors=GREY, alpha=0.4)
        )
    largest = np.clip(40_000 / len(shown), 4, 160)
    sizes = largest * (0.12 + inflow[shown] / (inflow[shown].max() or 1))
    ramp = LinearSegmentedColormap.from_list("inflow", RAMPS["red"][1:])
    x, y = xy[shown].T
    dots = axes.scatter(
        x, y, sizes, inflow[shown], cmap=ramp, linewidths=0, zorder=3, rasterized=True
    )
    figure.colorbar(dots, label="Inflow", shrink=0.7)
    axes.set(
        aspect="equal", adjustable="datalim", xlabel="Kilometres east", ylabel="Kilometres north"
    )
