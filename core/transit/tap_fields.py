"""Recognising what a table of taps holds: times without dates, and dates."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..tables.column import Column
from ..tables.text import as_text
from ..tables.time_text import DAY, read_clock_times, read_stamps

_ROWS_LOOKED_AT = 2000


def time_traits(column: Column) -> tuple[bool, bool]:
    """Whether these are times of day with no date, and whether any states its offset from UTC."""
    values = some_values(column)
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
    values = some_values(column)
    if not len(values) or pc.min(pc.utf8_length(values)).as_py() < len("20240326"):
        return False
    days = np.fmax(*(read_stamps(values, order, column)[0] for order in ("day", "month"))) / DAY
    return bool((days % 1 == 0).all() and np.ptp(days) < 800)


def some_values(column: Column) -> pa.Array:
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
