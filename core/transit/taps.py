"""The cards, times and types of taps, with those of rail taps after them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..tables.names import split_list
from ..tables.table import Table
from ..tables.times.readings import TimeRules, Times
from ..tables.times.record_times import record_times
from ..tables.times.time_text import DAY
from .ids import joined_cards
from .periods import HOUR, on_clock
from .tap_types import TapType, holds_tap_types, tap_types

_MOST_TAPS_A_DAY = 40
_DAYS_SAMPLED = 50_000
_COARSE_STEPS = (HOUR, 1800.0, 900.0, 600.0, 300.0)
_FEW_TAPS = 100


@dataclass(frozen=True)
class Taps:
    table: Table
    rail: Table | None
    cards: pd.Categorical
    times: Times
    types: Integers
    """Each tap's `TapType`."""
    resolution: float
    """The step in seconds to which the times are cut, or 0."""


def read_taps(
    table: Table,
    rail: Table | None,
    exit_values: str | Sequence[str],
    rules: TimeRules,
    feed_zone: str = "",
) -> Taps:
    times = record_times(table, "time", rules, feed_zone)
    local = times.local_seconds()
    # A generator, as the first row usually settles it.
    if not any(second % DAY > 0 for second in local) and len(table) > 1:
        raise table.error(
            "it holds dates with no time of day. Choose it as the date field (DATE_FIELD), "
            "and the field with the time as TIME_FIELD.",
            "time",
        )
    day_count = len(np.unique(local[:: 1 + len(local) // _DAYS_SAMPLED] // DAY))
    most_taps = _MOST_TAPS_A_DAY * day_count
    cards = table.people("card", most_rows=most_taps)
    types = _types(table, split_list(exit_values))
    if rail is not None:
        cards = joined_cards(cards, rail.people("card", most_rows=most_taps), rail.column("card"))
        entries = record_times(rail, "entry_time", rules, feed_zone)
        times = times.at(np.append(times.seconds, on_clock(entries, times)))
        types = np.append(types, np.full(len(rail), TapType.BOARDING, np.int8))
    return Taps(table, rail, cards, times, types, _resolution(local, cards.codes[: len(table)]))


def _types(table: Table, exit_values: list[str]) -> Integers:
    if table.has("tap_type"):
        return tap_types(table.column("tap_type"), exit_values)
    for column in table.all_columns():
        is_direction = re.search(r"(?i)dir(\b|_|ection)|bound", column.name)  # also "in" and "out"
        if not is_direction and holds_tap_types(column):
            return tap_types(column, exit_values)
    if exit_values:
        raise table.error("choose the field (TYPE_FIELD) that holds the types in EXIT_VALUES.")
    return np.full(len(table), TapType.BOARDING, np.int8)


def _resolution(local: Floats, card: Integers) -> float:
    """The step in seconds to which the times of taps are cut; 0 where it is under five minutes."""
    divisor = np.gcd.reduce(local[np.isfinite(local)].astype(np.int64))
    step = next((step for step in _COARSE_STEPS if divisor % step == 0), 0.0)
    if len(local) >= _FEW_TAPS:
        return step
    # A few times can all be round by chance, unless a card tapped twice at one of them.
    tied = len(set(zip(card, local, strict=True))) < len(local)
    return step if step == HOUR and tied else 0.0
