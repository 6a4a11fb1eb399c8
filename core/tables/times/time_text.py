"""Dates and times as people and programs spell them.

A value is split into date, clock and offset. A table has few distinct dates and offsets, so
those are read one by one; the clocks are read in bulk.
"""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Floats, Mask
from ..column import BLANKS, Column
from ..templates import Templates
from ..text import empty_as_null, lower_case
from .date_text import DateOrder, day_number, order_shown_by
from .time_units import LAST_HOUR, seconds_of_day, time_unit

Reading = tuple[Floats, Floats, Mask]
"""Clock seconds, offset from UTC, and which values are neither times nor blank."""

DAY = 86_400.0
_SPREADSHEET_EPOCH_DAYS = 25_569
_STAMP = re.compile(
    r"(?P<before>.*?)[t\s,_]*(?<!\d)(?P<hour>\d\d?)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?|(?=\s*[ap]m\b))\s*(?P<half>[ap]m)?"
    r"(?:\s*(?P<offset>z|utc|gmt|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?)"
    r"(?: utc| ?\([a-z ]+\)|\[[a-z_/]+\])?)?"  # the zone's name, which repeats the offset
    r"(?:,?\s+(?P<after>.+))?",
    re.ASCII,
)
_RESPELLINGS = [
    (r"\b([ap])\.? ?m\b\.?|(?<=\d)([ap])\. ?m\.?", r"\1\2m"),
    (r"(?:上午|午前|오전) ?([\d:.]+)", r" \1 am"),
    (r"(?:下午|午後|오후) ?([\d:.]+)", r" \1 pm"),
    (r" (?:at|um|à|a las) | uhr$", " "),
    (r"^(\d\d[a-z]{3}\d\d(?:\d\d)?):", r"\1 "),  # SAS
    (r"^(\d{4})(\d\d)(\d\d)[t ]?(\d\d)(\d\d)(\d\d)(z|[+-]\d+)?$", r"\1-\2-\3 \4:\5:\6\7"),
    (r"^([1-9]\d{3})(\d\d)(\d\d)[t ]?(\d\d)(\d\d)$", r"\1-\2-\3 \4:\5"),
    (r"(?<=\d)[ -](\d\d?)[.h](\d\d)\.(\d\d(?:[.,]\d+)?)(?=$| |[ap]m)", r" \1:\2:\3"),  # Oracle
    (r"(?<=\d) (\d\d?)\.(\d\d)(?=$| ?[ap]m)", r" \1:\2"),
    (r"(^|\s)(\d\d?)h(\d\d)$", r"\1\2:\3"),
    (r"(:\d\d),(\d+)", r"\1.\2"),
]
_NUMBER = re.compile(r"-?\d+([.,]\d*)?(e\+?\d\d?)?", re.ASCII)
_WHOLE_DAYS = re.compile(r"(\d+) days?")


def read_stamps(values: pa.Array, order: DateOrder, column: Column) -> Reading:
    """Dates, times or both; Unix times; and the day numbers of spreadsheets."""
    templates = Templates.of(lower_case(values))
    numbers, blank = _numbers(templates), templates.map(BLANKS.__contains__)
    if np.isfinite(numbers).sum() > len(values) / 2:
        reading = _read_counts(numbers, blank)
        if reading is not None:
            return reading

    dates, time, offset = _split(templates)
    order = order or order_shown_by(pc.unique(dates).to_pylist(), column)
    days = _each_distinct(dates, lambda date: day_number(date, order))
    if not np.isfinite(days).any():  # a column of times of day
        days[pc.equal(dates, "").to_numpy(zero_copy_only=False) & ~blank] = 0
    clock = days * DAY + time
    return clock, offset, np.isnan(clock) & ~blank


def read_clock_times(values: pa.Array) -> Reading:
    """Times of day: 08:15:30, or bare numbers in the unit that they show."""
    templates = Templates.of(lower_case(values))
    numbers, blank = _numbers(templates), templates.map(BLANKS.__contains__)
    if np.isfinite(numbers).sum() > (~blank).sum() / 2:
        unit = time_unit(numbers)
        clock = seconds_of_day(numbers, unit) if unit else np.full(len(numbers), np.nan)
        return clock, np.full(len(numbers), np.nan), np.isnan(clock) & ~blank
    dates, clock, offset = _split(templates, without_clock=np.nan)
    clock += DAY * _each_distinct(dates, _days_beside_clock)
    return clock, offset, np.isnan(clock) & ~blank


def bare_numbers(values: pa.Array) -> Floats:
    """NaN for other values, and for those padded as only a clock is: 0815."""
    templates = Templates.of(lower_case(values))
    padded = templates.map(lambda template: template.startswith("09"))
    return np.full(len(values), np.nan) if padded.any() else _numbers(templates)


def offset_seconds(text: str) -> float:
    """The offset in Z, UTC, +08, +0800 or UTC+8; NaN for anything else."""
    match = re.fullmatch(r"(?i)z|utc|gmt|(?:utc|gmt)?([+-])([01]?\d)(?::?([0-5]\d))?", text)
    if match is None:
        return np.nan
    sign, hours, minutes = match.groups("0")
    return (-1 if sign == "-" else 1) * (int(hours) * 3600.0 + int(minutes) * 60)


def _split(templates: Templates, without_clock: float = 0) -> tuple[pa.Array, Floats, Floats]:
    """Each value's date, which is all of its text beside the clock; its clock; and its offset."""
    parts = templates.respelt(_in_usual_form).groups(_STAMP)
    dates, has_clock = parts["before"], pc.not_equal(parts["hour"], "")
    if pc.any(pc.not_equal(parts["after"], "")).as_py():
        joined = pc.binary_join_element_wise(dates, parts["after"], pa.scalar(" ", dates.type))
        dates = pc.utf8_trim_whitespace(joined)
    dates = pc.if_else(has_clock, dates, templates.text)
    clock = np.where(has_clock, _clock_seconds(parts), without_clock)
    offset = _each_distinct(parts["offset"], offset_seconds)
    # 08:15-09:00 is a span of time, not a time and its offset.
    is_bare = pc.and_(pc.equal(dates, ""), pc.equal(parts["second"], ""))
    clock[np.asarray(is_bare) & (offset < 0)] = np.nan
    clock[np.asarray(pc.not_equal(parts["offset"], "")) & np.isnan(offset)] = np.nan
    return dates, clock, np.where(np.isnan(clock), np.nan, offset)


def _in_usual_form(template: str) -> str:
    """A clock that is written another way, as in 20240326201500, 20h15 or 8:15 p. m."""
    template = unicodedata.normalize("NFC", template)
    for pattern, replacement in _RESPELLINGS:
        template = re.sub(pattern, replacement, template, flags=re.ASCII)
    return template


def _days_beside_clock(text: str) -> float:
    """A date beside a time of day is a filler, such as Access's 1899-12-30."""
    if match := _WHOLE_DAYS.fullmatch(text):
        return int(match[1])
    is_date = any(np.isfinite(day_number(text, order)) for order in ("day", "month"))
    return 0 if is_date or not text else np.nan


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
    valid = ~((shift == 0) & (hour > 12)) & (hour < np.where(np.isnan(shift), LAST_HOUR, 24))
    hour = np.where(np.isnan(shift), hour, hour % 12 + shift)
    minute, second = np.nan_to_num(minute), np.nan_to_num(second)
    valid &= (minute < 60) & (second < 61)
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
