"""Which cards travel on most weekdays, mostly in the peaks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..errors import InputError
from ..progress import Progress
from ..ranges import in_time_order, starts
from ..tables.time_text import DAY
from .periods import HOUR, Periods, weekday

_SAME_DEPARTURE = HOUR
"""A tap sooner than this after the card's one before is a transfer, not a new departure."""
_THIN_DAY = 0.1
_ENOUGH_WEEKDAYS = 5


@dataclass(frozen=True)
class Commuters:
    cards: pd.DataFrame
    """`taps`, `days`, `day_share`, `peak_share` and `commuter`, a row for each card."""
    weekdays: int
    card: Integers
    clock: Floats
    """The card and the time of day of each tap on a weekday."""


def find_commuters(
    card: Integers,
    local: Floats,
    card_count: int,
    periods: Periods,
    least_shares: tuple[float, float],
    progress: Progress,
) -> Commuters:
    """`least_shares` are the share of weekdays to reach, and that of departures to exceed."""
    usable = progress.usable("taps", {"with no card": card < 0, "with no time": np.isnan(local)})
    rows = in_time_order(card, local, usable)
    card, local = card[rows], local[rows]
    taps, day = np.bincount(card, minlength=card_count), periods.day(local)
    progress.advance(0.5)

    weekdays = working_days(day[starts(card, day)], progress)
    counted = np.isin(day, weekdays)
    card, local, day = card[counted], local[counted], day[counted]
    first = starts(card, day)
    departs = first | (np.diff(local, prepend=0) >= _SAME_DEPARTURE)
    days, departures, in_peak = (
        np.bincount(card[chosen], minlength=card_count)
        for chosen in (first, departs, departs & periods.is_peak(local))
    )
    cards = pd.DataFrame({"taps": taps, "days": days, "day_share": days / len(weekdays)})
    cards["peak_share"] = in_peak / np.where(departures > 0, departures, np.nan)
    cards["commuter"] = (cards.day_share >= least_shares[0]) & (cards.peak_share > least_shares[1])
    return Commuters(cards, len(weekdays), card, local % DAY)


def working_days(card_days: Integers, progress: Progress) -> Integers:
    """Stray dates and holidays are no working days, and would lower every card's share."""
    days, cards = np.unique(card_days[weekday(card_days) < 5], return_counts=True)
    if not len(days):
        raise InputError("No tap with a card and a time is on a weekday. Give a working week.")
    thin = cards < _THIN_DAY * np.median(cards.repeat(cards))
    if thin.any():
        progress.note(
            f"{thin.sum():,} weekday(s) with under a tenth of the usual cards do not count, such "
            f"as {np.datetime64(int(days[thin][0]), 'D')}."
        )
    if (~thin).sum() < _ENOUGH_WEEKDAYS:
        progress.warn(
            f"The taps cover only {(~thin).sum()} weekday(s), too few to tell a commuter from an "
            "occasional rider. Give at least a working week."
        )
    return days[~thin]
