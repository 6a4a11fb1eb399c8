"""The times of records such as taps and pings, whose dates may stand in another field."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Floats
from ...errors import listed
from ..column import Column, some_values
from ..table import Table
from .readings import TimeRules, Times
from .time_text import DAY, read_clock_times, read_stamps


def record_times(table: Table, name: str, rules: TimeRules, feed_zone: str = "") -> Times:
    """Times of day take the dates of the field `date`, or else of the only field of dates.

    A feed says where it runs, so with its `feed_zone` times in UTC need no zone from the user.
    """
    column = table.column(name)
    if feed_zone and not rules.time_zone and _states_offsets(column):
        rules = replace(rules, time_zone=feed_zone)
    dates = None
    if is_undated(column) or table.roles.get("date"):
        dates = table.column("date") if table.has("date") else _find_dates(table, column)
    return table.times(name, rules, dates, feed_zone)


def times_of_day(table: Table, name: str, rules: TimeRules, feed_zone: str = "") -> Floats:
    """Seconds from the local midnight, whether or not the times have dates."""
    column = table.column(name)
    if is_undated(column):
        return table.times(name, rules, _one_day(column), feed_zone).local_seconds() % DAY
    return record_times(table, name, rules, feed_zone).local_seconds() % DAY


def _one_day(times: Column) -> Column:
    return replace(times, values=pa.chunked_array([pa.repeat("1970-01-01", len(times.values))]))


def _find_dates(table: Table, times: Column) -> Column:
    found = [column for column in table.all_columns() if _holds_dates(column)]
    if len(found) > 1:
        names = listed(column.name for column in found)
        raise times.error(f"it holds no dates. Choose one of {names} as DATE_FIELD.")
    if found:
        table.progress.note(f"{times.where} holds no dates, so they come from '{found[0].name}'.")
        return found[0]
    table.progress.warn(
        f"{times.where} holds no dates, so all rows count as one day. If they are not, choose a "
        "date field (DATE_FIELD)."
    )
    return _one_day(times)


def is_undated(column: Column) -> bool:
    """Whether these are times of day with no date."""
    values = some_values(column)
    if not len(values):
        return False
    seconds = read_stamps(values, "day", column)[0]
    # A clock after a date that cannot be read, or not in this order, is no bare time of day.
    is_number = ~pc.match_substring(values, ":").to_numpy(zero_copy_only=False)
    bare = np.where(np.isnan(seconds), is_number, seconds <= 2 * DAY)
    return bool((bare & np.isfinite(read_clock_times(values)[0])).mean() > 0.5)


def _states_offsets(column: Column) -> bool:
    values = some_values(column)
    return len(values) > 0 and bool(np.isfinite(read_stamps(values, "day", column)[1]).any())


def _holds_dates(column: Column) -> bool:
    """Whether these could be the days of the records: dates within a year or so of each other."""
    values = some_values(column)
    if not len(values) or pc.min(pc.utf8_length(values)).as_py() < len("20240326"):
        return False
    days = np.fmax(*(read_stamps(values, order, column)[0] for order in ("day", "month"))) / DAY
    return bool((days % 1 == 0).all() and np.ptp(days) < 800)
