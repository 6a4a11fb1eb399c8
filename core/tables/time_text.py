"""Dates and times as people and programs spell them.

A value is split into date, clock and offset. A table has few distinct dates and offsets, so
those are read one by one; the clocks are read in bulk.
"""

import datetime as dt
import re
from collections.abc import Callable
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser as date_parser

from ..arrays import Floats, Mask
from .column import BLANKS, Column
from .templates import Templates
from .text import empty_as_null, lower_case

DateOrder = Literal["", "day", "month", "year"]
"""What comes first in 03/04/2024. Empty: work it out from the values."""
Reading = tuple[Floats, Floats, Mask]
"""Clock seconds, offset from UTC, and which values are neither times nor blank."""

DAY = 86_400.0
_EPOCH = dt.date(1970, 1, 1)
_SPREADSHEET_EPOCH_DAYS = 25_569
_STAMP = re.compile(
    r"(?P<date>.*?)[t\s,_]*(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r"\s*(?P<half>[ap]\.?m\.?)?\s*(?P<offset>z|utc|gmt|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?)?",
    re.ASCII,
)
_RESPELLINGS = [
    (r"^(\d{4})(\d\d)(\d\d)[t ]?(\d\d)(\d\d)(\d\d)(z|[+-]\d+)?$", r"\1-\2-\3 \4:\5:\6\7"),
    (r"^([1-9]\d{3})(\d\d)(\d\d)(\d\d)(\d\d)$", r"\1-\2-\3 \4:\5"),
    (r"(:\d\d),(\d+)", r"\1.\2"),
    (r"\s(\d\d?)[.h](\d\d)(?:\.(\d\d))$", r" \1:\2:\3"),
    (r"(^|\s)(\d\d?)h(\d\d)$", r"\1\2:\3"),
]
_NUMBER = re.compile(r"-?\d+([.,]\d*)?(e\+?\d\d?)?", re.ASCII)
_NUMERIC_DATE = re.compile(r"(\d\d?)([/.-])\s?(\d\d?)[/.-]\s?(\d{4}|\d\d)\.?")
_YEAR_FIRST = re.compile(
    r"(\d{4})(?:(\d\d)(\d\d)|\s?[/.年-]\s?(\d\d?)\s?[/.月-]\s?(\d\d?)\s?[日.]?)"
)


def read_stamps(values: pa.Array, order: DateOrder, column: Column) -> Reading:
    """Dates, times or both; Unix times; and the day numbers of spreadsheets."""
    templates = Templates.of(lower_case(values))
    numbers, blank = _numbers(templates), templates.map(BLANKS.__contains__)
    if np.isfinite(numbers).sum() > len(values) / 2:
        reading = _read_counts(numbers, blank)
        if reading is not None:
            return reading

    parts = templates.respelt(_with_colons).groups(_STAMP)
    has_clock = pc.not_equal(parts["hour"], "").to_numpy(zero_copy_only=False)
    dates = pc.if_else(pa.array(has_clock), parts["date"], templates.text)
    order = order or _order_shown_by(pc.unique(dates).to_pylist(), column)
    days = _each_distinct(dates, lambda date: _day_number(date, order))
    undated = has_clock & pc.equal(dates, "").to_numpy(zero_copy_only=False)
    if not np.isfinite(days).any():  # a column of times of day
        days[undated] = 0
    clock = days * DAY + np.where(has_clock, _clock_seconds(parts), 0)
    offset = _each_distinct(parts["offset"], offset_seconds)
    return clock, offset, np.isnan(clock) & ~blank


def read_clock_times(values: pa.Array) -> Reading:
    """Times of day: 08:15:30, 81530, 815, whole or decimal hours, or fractions of a day."""
    templates = Templates.of(lower_case(values))
    parts = templates.respelt(_with_colons).groups(_STAMP)
    clock, numbers = _clock_seconds(parts), _numbers(templates)
    if np.isfinite(numbers).sum() > np.isfinite(clock).sum():
        largest = np.nanmax(numbers)
        if largest < 48:
            clock = np.round(numbers * (DAY if largest < 1 else 3600))
        else:
            packed = numbers * (100 if largest < 4800 else 1)
            hour, minute, second = packed // 10_000, packed // 100 % 100, packed % 100
            valid = (hour < 48) & (minute < 60) & (second < 60)
            clock = np.where(valid, hour * 3600 + minute * 60 + second, np.nan)
        clock[numbers < 0] = np.nan
    offset = _each_distinct(parts["offset"], offset_seconds)
    return clock, offset, np.isnan(clock) & ~templates.map(BLANKS.__contains__)


def offset_seconds(text: str) -> float:
    """The offset in Z, UTC, +08, +0800 or UTC+8; NaN for anything else."""
    match = re.fullmatch(r"(?i)z|utc|gmt|(?:utc|gmt)?([+-])([01]?\d)(?::?([0-5]\d))?", text)
    if match is None:
        return np.nan
    sign, hours, minutes = match.groups("0")
    return (-1 if sign == "-" else 1) * (int(hours) * 3600.0 + int(minutes) * 60)


def _with_colons(template: str) -> str:
    """A clock that is written another way, as in 20240326201500 or 20h15."""
    if not _STAMP.fullmatch(template):
        for pattern, replacement in _RESPELLINGS:
            template = re.sub(pattern, replacement, template, flags=re.ASCII)
    return template


def _numbers(templates: Templates) -> Floats:
    def plain(template: str) -> str | None:
        return template.replace(",", ".") if _NUMBER.fullmatch(template) else None

    numbers: Floats = templates.floats(plain).to_numpy(zero_copy_only=False)
    return numbers


def _each_distinct(text: pa.Array, read: Callable[[str], float]) -> Floats:
    encoded = text.dictionary_encode()
    values = np.array([read(value) for value in encoded.dictionary.to_pylist()], float)
    return values[encoded.indices.to_numpy()]


def _clock_seconds(parts: dict[str, pa.Array]) -> Floats:
    hour, minute, second = (
        empty_as_null(parts[name]).cast(pa.float64()).to_numpy(zero_copy_only=False)
        for name in ("hour", "minute", "second")
    )
    shift = _each_distinct(parts["half"], lambda half: {"a": 0, "p": 12}.get(half[:1], np.nan))
    hour = np.where(np.isnan(shift), hour, hour % 12 + shift)
    second = np.nan_to_num(second)
    valid = (hour < 48) & (minute < 60) & (second < 61)  # timetables count on past midnight
    return np.where(valid, hour * 3600 + minute * 60 + second, np.nan)


def _read_counts(numbers: Floats, blank: Mask) -> Reading | None:
    """Bare numbers, told apart by size. None for digits that spell a date, like 20240326."""
    typical = np.nanmedian(numbers)
    if any(1900 <= typical / 10**digits < 2100 for digits in (4, 8, 10)):
        return None
    clock, offset = np.full(len(numbers), np.nan), np.full(len(numbers), np.nan)
    if 25_569 < typical < 60_000 and np.nanmax(numbers) - np.nanmin(numbers) < 3_660:
        clock = np.round((numbers - _SPREADSHEET_EPOCH_DAYS) * DAY, 1)
    for per_second in (1, 1e3, 1e6, 1e9):
        if 3e8 < typical / per_second < 4e9:
            clock, offset = numbers / per_second, np.zeros(len(numbers))
    clock = np.where((clock > 0) & (clock < 7e9), clock, np.nan)
    return clock, offset, np.isnan(clock) & ~blank


def _order_shown_by(dates: list[str], column: Column) -> DateOrder:
    matches = [match for match in map(_NUMERIC_DATE.fullmatch, dates) if match]
    day_first = [match[0] for match in matches if int(match[1]) > 12 or match[2] == "."]
    month_first = [match[0] for match in matches if int(match[3]) > 12]
    undecided = [match[0] for match in matches if int(match[1]) != int(match[3])]
    # Nobody collects data on the same day of each year: 24/03/26 and 24/03/27 are in 2024.
    firsts, lasts = ({match[n] for match in matches if len(match[4]) == 2} for n in (1, 4))
    if len(firsts) < len(lasts) and day_first:
        problem = f"in '{day_first[0]}' the year could come first"
    elif bool(day_first) != bool(month_first) or not undecided:
        return "day" if day_first else "month"
    elif day_first:
        problem = f"'{day_first[0]}' puts the day first but '{month_first[0]}' the month"
    else:
        problem = f"in '{undecided[0]}' the day or the month could come first"
    raise column.error(f"{problem}. Set 'Date order' (DATE_ORDER) under the advanced parameters.")


def _day_number(text: str, order: DateOrder) -> float:
    try:
        if match := _YEAR_FIRST.fullmatch(text):
            year, month, day = (int(part) for part in match.groups() if part)
        elif match := _NUMERIC_DATE.fullmatch(text):
            groups = {"day": (4, 3, 1), "month": (4, 1, 3), "year": (1, 3, 4)}[order]
            year, month, day = map(int, match.group(*groups))
            year += 0 if year > 99 else 2000 if year < 69 else 1900
        elif re.search(r"[a-z]{3}", text) and len(re.findall(r"\d+", text)) == 2:
            year, month, day = date_parser.parse(text, dayfirst=True, ignoretz=True).timetuple()[:3]
        else:
            return np.nan
        return (dt.date(year, month, day) - _EPOCH).days if 1800 < year < 2200 else np.nan
    except (ValueError, OverflowError):
        return np.nan
