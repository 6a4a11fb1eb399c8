"""The report of the commuters."""

import numpy as np

from ...core.palette import BLUE, GREY, ORANGE
from ...core.transit.commuters import Commuters
from ...core.transit.periods import HOUR, Periods
from ..page import Report


def commuters_report(
    report: Report,
    result: Commuters,
    periods: Periods,
    day_share: float,
    peak_share: float,
) -> None:
    cards, taps = result.cards, result.weekday_taps
    report.headline(
        {
            "Cards": len(cards),
            "Commuters": int(cards.commuter.sum()),
            "Commuters' share of the taps": f"{cards.taps @ cards.commuter / cards.taps.sum():.0%}",
            "Weekdays": result.weekdays,
        }
    )
    report.text(
        f"A commuter travels on at least {day_share:.0%} of the weekdays, and more than "
        f"{peak_share:.0%} of the card's weekday departures are in the peaks. Shift workers "
        "are missed, and so are those who mostly commute by other modes."
    )
    step = max(result.resolution / HOUR, 0.25)
    edges, commuting = np.arange(0, 24 + step, step), cards.commuter.to_numpy()[taps.card]
    everyone, commuters = (
        np.histogram(clock / HOUR, edges)[0] / result.weekdays / step
        for clock in (taps.seconds, taps.seconds[commuting])
    )
    axes = report.figure(
        "Taps by hour on a weekday. Check that the peaks fit your city."
    ).subplots()
    for span, label in zip(periods.peaks / HOUR, ("Peaks", None), strict=True):
        axes.axvspan(*span, color=ORANGE, alpha=0.15, lw=0, label=label)
    axes.stairs(everyone, edges, fill=True, color=GREY, label="Others")
    axes.stairs(commuters, edges, fill=True, color=BLUE, label="Commuters")
    axes.set(xlabel="Hour", ylabel="Taps an hour", xlim=(0, 24), xticks=range(0, 25, 3))
    axes.legend(loc="upper left")

    by_days, by_peak = report.figure("How often and when the cards travel", 2.6).subplots(1, 2)
    for axes, name, bins, label in (
        (by_days, "days", np.arange(result.weekdays + 2) - 0.5, "Weekdays travelled"),
        (by_peak, "peak_share", np.linspace(0, 1, 11), "Share of departures in the peaks"),
    ):
        groups = [cards[name][chosen].dropna() for chosen in (cards.commuter, ~cards.commuter)]
        axes.hist(groups, bins, stacked=True, color=[BLUE, GREY], rwidth=0.9)
        axes.set(xlabel=label, ylabel="Cards")
    by_days.locator_params(integer=True)
