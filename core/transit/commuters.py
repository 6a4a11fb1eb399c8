"""Which cards travel on most weekdays, mostly in the peaks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd

from ..arguments import checked
from ..arrays import Floats, Integers
from ..errors import InputError
from ..progress import Progress
from ..ranges import group_starts, in_time_order
from ..tables.frames import TableLike, as_optional_table, as_table
from ..tables.times.periods import weekday
from ..tables.times.readings import TimeRules
from ..tables.times.time_text import DAY
from ..tool_result import ToolResult
from ..within import Within
from .periods import HOUR, Periods
from .tap_types import TapType
from .taps import read_taps

DAY_SHARE = 0.6
PEAK_SHARE = 0.5
_SAME_DEPARTURE = HOUR
"""A tap sooner than this after the card's one before is a transfer, not a new departure."""
_THIN_DAY = 0.1
_ENOUGH_WEEKDAYS = 5


@dataclass(frozen=True, repr=False)
class Commuters(ToolResult):
    cards: pd.DataFrame
    """A row for each `card`: `taps`, `days`, `day_share`, `peak_share` and `commuter`."""
    weekdays: int
    """How many weekdays the taps cover."""
    weekday_taps: pd.DataFrame
    """For each tap on a weekday: its row in `cards`, as `card`, and `seconds` after midnight."""
    resolution: float = 0
    """The step in seconds to which the times were cut, or 0."""


@checked
def find_commuters(
    taps: TableLike,
    rail_taps: TableLike | None = None,
    *,
    day_share: Annotated[float, Within(most=1)] = DAY_SHARE,
    peak_share: Annotated[float, Within(most=1)] = PEAK_SHARE,
    exit_values: str | Sequence[str] = "",
    periods: Periods = Periods(),
    time_rules: TimeRules = TimeRules(),
    progress: Progress | None = None,
) -> Commuters:
    """Find the smart cards that travel on most weekdays, and mostly in the peaks.

    A departure is a tap an hour or more after the card's one before, so transfers do not count.

    Args:
        taps: `card` and `time`; perhaps `date`, for times of day, and `tap_type`.
        rail_taps: `card` and `entry_time`.
        day_share: The least share of weekdays on which a commuter travels.
        peak_share: The share of departures in the peaks that a commuter exceeds.
        exit_values: The tap types that are exits. By default: out, off or exit.

    Example:
        >>> week = pd.date_range("2024-03-04 08:10", periods=5)
        >>> taps = pd.DataFrame({"card": list("aaaaab"), "time": [*week, week[0]]})
        >>> find_commuters(taps).cards[["card", "days", "commuter"]]
          card  days  commuter
        0    a     5      True
        1    b     1     False
    """
    progress = progress or Progress.in_python()
    table = as_table(taps, "taps", progress)
    rail = as_optional_table(rail_taps, "rail_taps", progress)
    read = read_taps(table, rail, exit_values, time_rules)
    if np.nanmax(read.times.seconds[: len(table)]) < 2 * DAY:
        raise table.error("it holds no dates. Give them as DATE_FIELD.", "time")
    boarding = read.types == TapType.BOARDING
    local = read.times.local_seconds()[boarding] + read.resolution / 2
    found = classify_cards(read.cards[boarding], local, periods, day_share, peak_share, progress)
    return replace(found, resolution=read.resolution)


def classify_cards(
    ids: pd.Categorical,
    local: Floats,
    periods: Periods,
    day_share: float,
    peak_share: float,
    progress: Progress,
) -> Commuters:
    """From each boarding's card, and its seconds on the local clock."""
    card, card_count = ids.codes, len(ids.categories)
    usable = progress.usable("taps", {"with no card": card < 0, "with no time": np.isnan(local)})
    rows = in_time_order(card, local, usable)
    card, local = card[rows], local[rows]
    tap_counts, day = np.bincount(card, minlength=card_count), periods.day(local)
    progress.advance(0.5)

    weekdays = working_days(day[group_starts(card, day)], progress)
    counted = np.isin(day, weekdays)
    card, local, day = card[counted], local[counted], day[counted]
    first = group_starts(card, day)
    departs = first | (np.diff(local, prepend=0) >= _SAME_DEPARTURE)
    days, departures, in_peak = (
        np.bincount(card[chosen], minlength=card_count)
        for chosen in (first, departs, departs & periods.is_peak(local))
    )
    cards = pd.DataFrame({"card": ids.categories, "taps": tap_counts, "days": days})
    cards["day_share"] = days / len(weekdays)
    cards["peak_share"] = in_peak / np.where(departures > 0, departures, np.nan)
    cards["commuter"] = (cards.day_share >= day_share) & (cards.peak_share > peak_share)
    weekday_taps = pd.DataFrame({"card": card, "seconds": local % DAY}, copy=False)
    return Commuters(cards, len(weekdays), weekday_taps)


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
