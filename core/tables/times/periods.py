"""Periods of the day, as users type them."""

import re
from dataclasses import dataclass
from typing import TypeVar

from ...arrays import Floats, Integers, Mask
from ...errors import InputError
from ..names import folded, split_list

MOST_PERIODS = 96
_CLOCK = r"([01]?[0-9]|2[0-3]|24(?![:.h]?(?!00)[0-9]{2}))(?:[:.h]?([0-5][0-9]))?"
_PERIOD = re.compile(rf"{_CLOCK}\s*(?:-|\u2013|to)\s*{_CLOCK}")
_MINUTES_A_DAY = 1440

Days = TypeVar("Days", int, Integers)


@dataclass(frozen=True)
class Period:
    """In minutes of the day, without its end. It may run past midnight."""

    start: int
    end: int

    @property
    def name(self) -> str:
        return "_".join(f"{edge // 60:02}{edge % 60:02}" for edge in (self.start, self.end))

    def holds(self, local_seconds: Floats) -> Mask:
        length = (self.end - self.start) % _MINUTES_A_DAY or _MINUTES_A_DAY
        return (local_seconds / 60 - self.start) % _MINUTES_A_DAY < length


def parse_periods(text: str, parameter: str = "PERIODS") -> list[Period]:
    periods = []
    for part in split_list(folded(text.replace("\n", ";"))):
        match = _PERIOD.fullmatch(part)
        if match is None:
            raise InputError(
                f"'{part[:60]}' in {parameter} is not a period of the day. Write them as in "
                "07:00-10:00, 16:30-19:00."
            )
        start_hour, start_minute, end_hour, end_minute = map(int, match.groups("0"))
        periods.append(Period(60 * start_hour + start_minute, 60 * end_hour + end_minute))
    periods = list(dict.fromkeys(periods))
    if len(periods) > MOST_PERIODS:
        raise InputError(
            f"{parameter} lists {len(periods):,} periods, and the limit is {MOST_PERIODS}. "
            "Choose longer ones."
        )
    return periods


def weekday(day: Days) -> Days:
    """0 is Monday."""
    return (day + 3) % 7


def one_period(text: str, parameter: str) -> Period:
    periods = parse_periods(text, parameter)
    if len(periods) != 1:
        raise InputError(
            f"'{text[:60]}' in {parameter} is not one period. Write it as 06:30-09:00."
        )
    return periods[0]
