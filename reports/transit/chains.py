"""The report of the trip chains."""

import numpy as np
import pandas as pd

from ...core.palette import GREY
from ...core.transit.chains.alighting import RULES
from ...core.transit.chains.counts import Balance
from ...core.transit.chains.results import TripChains
from ...core.transit.chains.stages import Status
from ...core.transit.chains.workflow import RIGHT_WITHIN
from ..page import Report
from ..plots import bars, histogram

_BUSIEST_STOPS = 10
_MOST_LINES = 20


def chains_report(report: Report, chains: TripChains) -> None:
    journeys, hidden = chains.coded.journeys, chains.hidden_exits
    figures = {
        "Taps": len(chains.coded.status),
        "Boardings with both stops": f"{chains.placed_share:.1%}",
        "Journeys": len(journeys),
        "Journeys with a transfer": f"{(journeys.stages > 1).mean():.0%}",
    }
    if len(hidden):
        figures["Right with exits hidden"] = f"{hidden.right.mean():.1%}"
    report.headline(figures)
    _fate_of_taps(report, chains)
    _rules(report, chains)
    _balance(report, chains.balance)
    _riders(report, chains)


def _fate_of_taps(report: Report, chains: TripChains) -> None:
    report.section("What became of the taps")
    counts = pd.Series(chains.coded.status).value_counts().sort_index()
    names = pd.Index([Status(code).text.capitalize() for code in counts.index], name="Status")
    table = pd.DataFrame({"Taps": counts, "Share": counts / counts.sum()}).set_axis(names)
    report.table(table, "Every tap, by its status", {"Share": ".1%"})
    report.text(
        "Weights expand the placed rides to all boardings of their line and period, "
        f"{chains.coded.stages.weight.sum():,.0f} in all. Riders who did not tap are not counted."
    )
    errors = chains.clock_errors
    if errors.any():
        caption = (
            f"Fare-box clocks: {(errors.abs() > 30).sum():,} of {len(errors):,} were over 30 s off"
        )
        histogram(report, errors.to_numpy() / 60, caption, "Minutes ahead of the GPS", "Vehicles")


def _rules(report: Report, chains: TripChains) -> None:
    report.section("Alighting stops")
    names, stages = dict(enumerate(RULES)) | {-1: "none applies"}, chains.coded.stages
    by_rule = stages.confidence[stages.board_stop >= 0].groupby(stages.rule)
    table = pd.DataFrame({"Rides": by_rule.size(), "Mean confidence": by_rule.mean()})
    table.insert(1, "Share", table.Rides / table.Rides.sum())
    formats = {"Share": ".1%", "Mean confidence": ".2f", "Right": ".1%"}
    report.table(table.rename(names).rename_axis("Rule"), "Rides by the rule used", formats)
    hidden = chains.hidden_exits
    if hidden.empty:
        report.caution(
            "No tap-out shows how often these rules are right here. Confidence ranks the rides "
            "by how clear the evidence was; it is not a measured probability."
        )
        return
    report.text(
        f"{len(hidden):,} rides have a tap-out. With all tap-outs hidden, the rules place "
        f"{hidden.right.mean():.1%} of them within {RIGHT_WITHIN:.0f} m of the true stop. Bus "
        "stops lie closer together than stations, so a check on rail flatters the bus rides."
    )
    bands = pd.cut(
        hidden.confidence, [0, 0.5, 0.8, 1.01], labels=["Under 0.5", "0.5 to 0.8", "Over 0.8"]
    )
    for name, groups in (("Rule", hidden.rule), ("Confidence", bands)):
        table = hidden.groupby(groups, observed=True).right.agg(Rides="size", Right="mean")
        table = table.rename(names).rename_axis(name)
        report.table(table, f"With tap-outs hidden, by {name.lower()}", formats)


def _balance(report: Report, balance: Balance) -> None:
    report.section("Balance of boardings and alightings")
    if np.isfinite(balance.r):
        report.text(
            f"Boardings = {balance.slope:.3f} × alightings {balance.intercept:+.1f}, with "
            f"Pearson's r = {balance.r:.3f}. Most trips are made there and back, so the slope and "
            "r should be near 1. The rules assume as much, so a good fit shows consistency, not "
            "accuracy."
        )
    axes = report.figure("Each stop, together with any across the street").subplots()
    axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
    axes.plot(balance.alightings, balance.boardings, "o", markersize=3, alpha=0.6, rasterized=True)
    axes.set(xlabel="Alightings", ylabel="Boardings")


def _riders(report: Report, chains: TripChains) -> None:
    report.section("Riders")
    network = chains.network
    stops, busiest = network.stops, chains.stop_counts.boardings.nlargest(_BUSIEST_STOPS)
    names = stops["name"].where(stops["name"] != "", stops.index).to_numpy()
    bars(
        report, busiest.rename(lambda stop: names[stop]), "Busiest stops", "Boardings", spec=",.0f"
    )
    by_line = chains.coded.stages[["line", "weight", "metres"]].dropna().groupby("line")
    table = pd.DataFrame(
        {"Boardings": by_line.weight.sum(), "Mean ride (km)": by_line.metres.mean() / 1000}
    )
    if len(chains.coded.loads):
        fullest = (
            chains.coded.loads.join(chains.coded.calls[["line", "run"]])
            .groupby(["line", "run"])
            .load.max()
            .groupby("line")
        )
        table["Median of the runs' top loads"], table["Top load"] = fullest.median(), fullest.max()
    table = table.nlargest(_MOST_LINES, "Boardings")
    table.index = pd.Index(network.lines.index[table.index], name="Line")
    report.table(
        table, "Busiest lines", dict.fromkeys(table.columns.drop("Mean ride (km)"), ",.0f")
    )
