"""Dates as people and programs spell them. Those with a month's name go to dateutil."""

import datetime as dt
import re
import unicodedata
from typing import ClassVar, Literal

import numpy as np
from dateutil import parser as date_parser

from ..column import Column

DateOrder = Literal["", "day", "month", "year"]
"""What comes first in 03/04/2024. Empty: work it out from the values."""

_EPOCH = dt.date(1970, 1, 1)
_NUMERIC_DATE = re.compile(r"(\d\d?)([/.-])\s?(\d\d?)[/.-]\s?(\d{4}|\d\d)\.?")
_YEAR_FIRST = re.compile(
    r"(\d{4})(?:(\d\d)(\d\d)|\s?[/.年-]\s?(\d\d?)\s?[/.月-]\s?(\d\d?)\s?[日.]?)"
)
_SHORT_ENDS = re.compile(r"(?P<first>\d\d?)(?:[/.-]\s?\d\d?[/.-]\s?|\D{3,})(?P<last>\d\d)\.?")
_WORD = re.compile(r"[^\W\d]{3,}")
_MONTH_NAMES = """
    jan january ene enero janeiro janv janvier januar januari gen gennaio
    feb february febrero fev fevereiro févr février februar februari febbraio
    mar march marzo março mars mär mrz märz mrt maart
    apr april abr abril avr avril aprile
    may mayo mai maio mei mag maggio
    jun june junio junho juin juni giu giugno
    jul july julio julho juil juillet juli lug luglio
    aug august ago agosto août augustus
    sep sept september septiembre set setembro septembre settembre
    oct october octubre out outubro octobre okt oktober ott ottobre
    nov november noviembre novembro novembre
    dec december dic diciembre dez dezembro déc décembre dezember dicembre
"""


class _Vocabulary(date_parser.parserinfo):  # type: ignore[misc]
    """English, Spanish, Portuguese, French, German, Dutch and Italian."""

    MONTHS: ClassVar = [tuple(line.split()) for line in _MONTH_NAMES.strip().splitlines()]
    JUMP: ClassVar = [*date_parser.parserinfo.JUMP, "de", "del"]


_VOCABULARY = _Vocabulary()


def order_shown_by(dates: list[str], column: Column) -> DateOrder:
    matches = [match for match in map(_NUMERIC_DATE.fullmatch, dates) if match]
    day_first = [match[0] for match in matches if int(match[1]) > 12 or match[2] == "."]
    month_first = [match[0] for match in matches if int(match[3]) > 12]
    undecided = [match[0] for match in matches if int(match[1]) != int(match[3])]
    # Nobody collects data on the same day of each year: 24/03/26 and 24/03/27 are in 2024.
    short = [match for match in map(_SHORT_ENDS.fullmatch, dates) if match]
    firsts, lasts = ({match[end] for match in short} for end in ("first", "last"))
    if len(firsts) < len(lasts) and (day_first or not matches):
        problem = f"in '{short[0][0]}' the year could come first"
    elif bool(day_first) != bool(month_first) or not undecided:
        return "day" if day_first else "month"
    elif day_first:
        problem = f"'{day_first[0]}' puts the day first but '{month_first[0]}' the month"
    else:
        problem = f"in '{undecided[0]}' the day or the month could come first"
    raise column.error(f"{problem}. Set 'Date order' (DATE_ORDER) under the advanced parameters.")


def day_number(text: str, order: DateOrder) -> float:
    """Since 1970. NaN unless all of the lower-case text is a date, with day, month and year."""
    text = unicodedata.normalize("NFC", text)
    try:
        if match := _YEAR_FIRST.fullmatch(text):
            year, month, day = (int(part) for part in match.groups() if part)
        elif match := _NUMERIC_DATE.fullmatch(text):
            groups = {"day": (4, 3, 1), "month": (4, 1, 3), "year": (1, 3, 4)}[order]
            year, month, day = map(int, match.group(*groups))
            year += 0 if year > 99 else 2000 if year < 69 else 1900
        elif any(map(_VOCABULARY.month, _WORD.findall(text))):
            year, month, day = _with_month_name(text, order).timetuple()[:3]
        else:
            return np.nan
        return (dt.date(year, month, day) - _EPOCH).days if 1800 < year < 2200 else np.nan
    except (ValueError, OverflowError):
        return np.nan


def _with_month_name(text: str, order: DateOrder) -> dt.datetime:
    # dateutil fills in a part that is lacking, and takes a third number for the hour.
    if len(re.findall(r"\d+", text)) != 2:
        raise ValueError(text)
    first, second = (
        date_parser.parse(text, _VOCABULARY, default=default, yearfirst=order == "year")
        for default in (dt.datetime(2000, 1, 1), dt.datetime(2004, 3, 3))
    )
    if first != second:
        raise ValueError(text)
    return first
