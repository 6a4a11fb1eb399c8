"""Reads the cards and times of taps, with those of rail taps after them."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from ...core.arrays import Floats, Integers
from ...core.errors import listed
from ...core.tables.names import split_list
from ...core.tables.time_text import DAY
from ...core.tables.times import TimeRules, Times
from ...core.transit.ids import joined_cards
from ...core.transit.periods import on_clock, resolution
from ...core.transit.tap_fields import holds_dates, time_traits
from ...core.transit.tap_types import TapType, holds_tap_types, tap_types
from ...layers.table import Table
from ...layers.vector_reader import VectorInput

if TYPE_CHECKING:
    from .find_commuters import FindCommuters
    from .trip_chains import TripChains

_MOST_TAPS_A_DAY = 40
_DAYS_SAMPLED = 50_000


@dataclass(frozen=True)
class TapTables:
    table: Table
    rail: Table | None
    cards: pd.Categorical
    times: Times
    types: Integers
    """Each tap's `TapType`."""
    resolution: float

    @property
    def is_undated(self) -> bool:
        return bool(np.nanmax(self.times.seconds[: len(self.table)]) < 2 * DAY)

    @classmethod
    def read(
        cls,
        tool: "FindCommuters | TripChains",
        table: Table,
        rail: Table | None,
        feed_zone: str = "",
    ) -> "TapTables":
        times = read_times(table, tool.TIME_FIELD, tool.time_rules, feed_zone, tool.DATE_FIELD)
        local = times.local_seconds()
        # A generator, as the first row usually settles it.
        if not any(second % DAY > 0 for second in local) and len(table) > 1:
            raise table.error(
                "it holds dates with no time of day. Choose it as the date field (DATE_FIELD), "
                "and the field with the time as TIME_FIELD.",
                tool.TIME_FIELD,
            )
        most_taps = _MOST_TAPS_A_DAY * _day_count(local)
        cards = table.people(tool.CARD_FIELD, most_rows=most_taps)
        types = _types(table, tool.TYPE_FIELD, tool.EXIT_VALUES)
        if rail is not None:
            field = tool.RAIL_CARD_FIELD
            cards = joined_cards(cards, rail.people(field, most_rows=most_taps), rail.column(field))
            entries = read_times(rail, tool.RAIL_ENTRY_TIME_FIELD, tool.time_rules, feed_zone)
            times = times.at(np.append(times.seconds, on_clock(entries, times)))
            types = np.append(types, np.full(len(rail), TapType.BOARDING, np.int8))
        return cls(table, rail, cards, times, types, resolution(local, cards.codes[: len(table)]))


def read_pings(layer: VectorInput, time: str, date: str | None, *fields: str) -> Table:
    """These fields and, where the times have no dates, the others too: one may hold them."""
    table = layer.read(time, date, *fields)
    undated = not date and time_traits(table.column(time))[0]
    return layer.read(time, *fields, whole=True) if undated else table


def read_times(
    table: Table, name: str, rules: TimeRules, feed_zone: str, date_field: str | None = None
) -> Times:
    """A feed says where it runs, so times in UTC need no time zone from the user."""
    column = table.column(name)
    undated, states_offsets = time_traits(column)
    if feed_zone and not rules.zone and states_offsets:
        rules = replace(rules, zone=feed_zone)
    if date_field or not undated:
        return table.times(name, rules, date_field, feed_zone)
    fields = [field for field in table.columns.column_names if holds_dates(table.column(field))]
    if len(fields) > 1:
        raise column.error(f"it holds no dates. Choose one of {listed(fields)} as DATE_FIELD.")
    if fields:
        table.progress.note(f"{column.where} holds no dates, so they come from '{fields[0]}'.")
        return table.times(name, rules, fields[0], feed_zone)
    table.progress.warn(
        f"{column.where} holds no dates, so all rows count as one day. If they are not, choose a "
        "date field (DATE_FIELD)."
    )
    one_day = pa.chunked_array([pa.repeat("1970-01-01", len(table))])
    return table.times(name, rules, replace(column, values=one_day), feed_zone)


def _day_count(local: Floats) -> int:
    return len(np.unique(local[:: 1 + len(local) // _DAYS_SAMPLED] // DAY))


def _types(table: Table, name: str | None, exit_values: str) -> Integers:
    # A direction of travel may be "in" and "out" too.
    others = (
        f for f in table.columns.column_names if not re.search(r"(?i)dir(\b|_|ection)|bound", f)
    )
    if name := name or next((f for f in others if holds_tap_types(table.column(f))), None):
        return tap_types(table.column(name), split_list(exit_values))
    if exit_values:
        raise table.error("choose the field (TYPE_FIELD) that holds the types in EXIT_VALUES.")
    return np.full(len(table), TapType.BOARDING, np.int8)
