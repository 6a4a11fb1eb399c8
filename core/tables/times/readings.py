"""Instants and local clock time, from the usual spellings of dates and times."""

import datetime as dt
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Array, Floats, Integers
from ...errors import InputError
from ...libraries import load_problem
from ..column import Column
from ..templates import Templates
from .daily_rhythm import hour_counts
from .date_text import DateOrder
from .time_text import DAY, offset_seconds, read_clock_times, read_stamps

Unmarked = Literal["", "local", "utc"]

_ADVICE = "Choose a field with dates and times, such as 2024-03-26 08:15:00."
_YEAR_1980, _YEAR_2200 = 3.2e8, 7.3e9  # in seconds since 1970
_ENDS_IN_OFFSET = re.compile(r".*(?P<offset>[Z+-].*)")


@dataclass(frozen=True)
class TimeRules:
    """How times are read, where the values leave it open.

    Args:
        time_zone: Where days and hours are local: a name such as Asia/Shanghai, or an offset such
            as +08:00. Local times do not need it.
        unmarked_times: The clock of times that state no offset: "local", or "utc" if a time zone
            is given. If empty, they are local unless their daily rhythm shows UTC.
        date_order: "day", "month" or "year" first, for dates such as 03/04/2024.
    """

    time_zone: str = ""
    unmarked_times: Unmarked = ""
    date_order: DateOrder = ""

    def __post_init__(self) -> None:
        if self.unmarked_times == "utc" and not self.time_zone:
            object.__setattr__(self, "unmarked_times", "")


@dataclass(frozen=True)
class Times:
    seconds: Floats
    """Since 1970, NaN where unknown. Differences are true durations, also across a clock change."""
    zone: dt.tzinfo | None
    """None: plain clock times, with no known relation to UTC."""

    def at(self, seconds: Array) -> "Times":
        """Other instants on the same clock."""
        return replace(self, seconds=np.asarray(seconds, float))

    def local_seconds(self) -> Floats:
        """Seconds since 1970 on the local clock: `// 86400` is the day, `% 86400` the time."""
        if self.zone is None:
            return self.seconds
        return _to_seconds(self.stamps().tz_localize(None))

    def stamps(self) -> pd.DatetimeIndex:
        """For a date-time field of an output."""
        stamps = _to_stamps(self.seconds)
        return stamps if self.zone is None else stamps.tz_localize("UTC").tz_convert(self.zone)


class Readings(NamedTuple):
    """Times as they are written."""

    clock: Floats
    offset: Floats
    """From UTC, in seconds. NaN where none is stated."""
    stored_zone: str
    """That of a column of date-times."""

    @classmethod
    def of(cls, column: Column, order: DateOrder, dates: Column | None = None) -> "Readings":
        """A date-time column, or a time-of-day column with the `dates` beside it."""
        clock, offset = _read(column, order, time_of_day=dates is not None)
        if dates is not None:
            clock = np.floor(_read(dates, order, time_of_day=False)[0] / DAY) * DAY + clock
        return cls(
            _without_null_dates(clock), offset, getattr(column.values.type, "tz", None) or ""
        )

    def unmarked_hours(self) -> Integers:
        """The times that state no offset, by hour."""
        return hour_counts(self.clock, self.offset)

    def times(self, rules: TimeRules) -> Times:
        zone, marked = time_zone(rules.time_zone or self.stored_zone), np.isfinite(self.offset)
        if zone is None and not marked.any():
            return Times(self.clock, None)
        if zone is None:
            zone = dt.timezone(dt.timedelta(seconds=float(pd.Series(self.offset).mode()[0])))
        seconds = self.clock - np.where(marked, self.offset, 0)
        if rules.unmarked_times != "utc" and not marked.all():
            seconds[~marked] = _from_local_clock(self.clock[~marked], zone)
        return Times(seconds, zone)


def time_zone(name: str) -> dt.tzinfo | None:
    name = name.strip()
    if not name:
        return None
    offset = offset_seconds(name)
    if np.isfinite(offset):
        return dt.timezone(dt.timedelta(seconds=offset))
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        if not available_timezones():  # as on Windows without tzdata
            problem = load_problem("tzdata")
            raise InputError(f"The time zone '{name}' cannot be looked up. {problem}") from None
        raise InputError(
            f"'{name}' is not a time zone. Set TIME_ZONE to a name such as Asia/Shanghai, "
            "or to an offset such as +08:00."
        ) from None


def _read(column: Column, order: DateOrder, time_of_day: bool) -> tuple[Floats, Floats]:
    """Each row's clock reading in seconds, and its offset from UTC (NaN if it states none)."""
    values = column.values
    if column.is_text and not time_of_day:
        for zone in (None, "UTC"):  # ISO 8601, by far the commonest, without and with offsets
            with suppress(pa.ArrowInvalid):
                values = column.cast(pa.timestamp("us", zone))
                break
    if pa.types.is_timestamp(values.type) and not time_of_day:
        ticks = values.cast(pa.int64()).to_numpy()
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[values.type.unit]
        if column.is_text and values.type.tz:
            offset = _stated_offsets(column)
            return ticks / per_second + offset, offset
        return ticks / per_second, np.broadcast_to(0.0 if values.type.tz else np.nan, len(ticks))

    distinct, codes = column.distinct()
    if time_of_day:
        clock, offset, unreadable = read_clock_times(distinct)
    else:
        clock, offset, unreadable = read_stamps(distinct, order, column)
    clock, offset = (np.append(part, np.nan)[codes] for part in (clock, offset))
    column.report_unreadable(np.append(unreadable, False)[codes], clock, "times", _ADVICE)
    return clock, offset


def _without_null_dates(clock: Floats) -> Floats:
    """Among real dates, databases write 1900-01-01, 1970-01-01 or 9999-12-31 for none."""
    earliest, latest = (each.reduce(clock, initial=np.nan) for each in (np.fmin, np.fmax))
    if not (earliest < 2 * DAY or latest > _YEAR_2200):
        return clock
    is_null = (clock < 2 * DAY) | (clock > _YEAR_2200)
    has_real_dates = (clock[~is_null] > _YEAR_1980).any()
    return np.where(is_null, np.nan, clock) if has_real_dates else clock


def _stated_offsets(column: Column) -> Floats:
    """Of ISO 8601 text in which every value has one."""
    endings = pc.binary_slice(column.values.cast(pa.large_binary()), -6, 2**31)
    distinct, codes = replace(column, values=endings).distinct()
    marks = Templates.of(distinct.cast(pa.string())).groups(_ENDS_IN_OFFSET)["offset"]
    return np.array([*map(offset_seconds, marks.to_pylist()), np.nan])[codes]


def _from_local_clock(clock: Floats, zone: dt.tzinfo) -> Floats:
    # The hour that a clock change repeats is taken as its first pass.
    first_pass = np.ones(len(clock), bool)
    local = _to_stamps(clock).tz_localize(zone, ambiguous=first_pass, nonexistent="shift_forward")
    return _to_seconds(local.tz_convert(None))


def _to_stamps(seconds: Floats) -> pd.DatetimeIndex:
    ticks = np.where(np.isnan(seconds), -(2.0**63), np.round(seconds * 1e6))
    return pd.DatetimeIndex(ticks.astype(np.int64).view("datetime64[us]"))


def _to_seconds(stamps: pd.DatetimeIndex) -> Floats:
    return np.where(stamps.isna(), np.nan, stamps.as_unit("us").asi8 / 1e6)
