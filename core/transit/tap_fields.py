"""Recognising what a table of taps holds: times without dates, dates, and rows that are exits."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Mask
from ..errors import listed
from ..tables.categories import match_labels, to_labels
from ..tables.column import Column
from ..tables.text import as_text
from ..tables.time_text import DAY, read_clock_times, read_stamps

_ROWS_LOOKED_AT = 2000
_VERB = r"(?:(?:check|tap|touch|tag|swipe|gate)[ _-]?)?"
_ENTRY = re.compile(rf"{_VERB}(?:in|on|entry|enter|board(?:ing)?|entrada|进站|上车)", re.I)
_EXIT = re.compile(rf"{_VERB}(?:out|off|exit|alight(?:ing)?|salida|出站|下车)\b", re.I)
_MOST_TAP_TYPES = 12


def time_traits(column: Column) -> tuple[bool, bool]:
    """Whether these are times of day with no date, and whether any states its offset from UTC."""
    values = _some_values(column)
    if not len(values):
        return False, False
    seconds, offsets, _ = read_stamps(values, "day", column)
    # A clock after a date that cannot be read, or not in this order, is no bare time of day.
    is_number = ~pc.match_substring(values, ":").to_numpy(zero_copy_only=False)
    bare = np.where(np.isnan(seconds), is_number, seconds <= 2 * DAY)
    undated = (bare & np.isfinite(read_clock_times(values)[0])).mean() > 0.5
    return bool(undated), bool(np.isfinite(offsets).any())


def holds_dates(column: Column) -> bool:
    """Whether these could be the days of the taps: dates within a year or so of each other."""
    values = _some_values(column)
    if not len(values) or pc.min(pc.utf8_length(values)).as_py() < len("20240326"):
        return False
    days = np.fmax(*(read_stamps(values, order, column)[0] for order in ("day", "month"))) / DAY
    return bool((days % 1 == 0).all() and np.ptp(days) < 800)


def holds_tap_types(column: Column) -> bool:
    values = _some_values(column) if column.is_text else []
    types = [value.as_py().strip() for value in values[: _MOST_TAP_TYPES + 1]]
    both = any(map(_ENTRY.fullmatch, types)) and any(map(_EXIT.match, types))
    return both and len(types) <= _MOST_TAP_TYPES


def exit_rows(column: Column, exit_values: list[str]) -> Mask:
    types = to_labels(column)
    named = exit_values or [label for label in types.categories if _EXIT.match(label)]
    exits = match_labels(types, named) >= 0
    if not exits.any():
        raise column.error(
            f"none of its values, such as {listed(types.categories)}, means an exit. List those "
            "that do in EXIT_VALUES."
        )
    column.progress.note(
        f"{column.where}: {exits.sum():,} rows of the type {listed(pd.unique(types[exits]))} are "
        "exits, not boardings."
    )
    return exits


def _some_values(column: Column) -> pa.Array:
    values = column.values.drop_null()
    if pa.types.is_nested(values.type) or pa.types.is_binary(values.type):
        return pa.array([], pa.string())
    # Not every nth row, which could fall on entries alone where exits alternate with them.
    rows = np.sort(np.random.default_rng(0).integers(0, max(len(values), 1), _ROWS_LOOKED_AT))
    if len(values) > _ROWS_LOOKED_AT:
        # Part by part: Arrow would first join the parts into one copy of the whole column.
        edges = np.cumsum([0, *map(len, values.chunks)])
        parts = np.split(rows, np.searchsorted(rows, edges[1:-1]))
        values = pa.chunked_array(map(pc.take, values.chunks, map(np.subtract, parts, edges)))
    return as_text(pc.unique(values))
