"""Times of day stored as bare numbers: 609 is 06:09, or 609 minutes after midnight."""

import numpy as np

from ...arrays import Floats

LAST_HOUR = 48  # diaries and timetables count on past midnight
PER_HOUR = {"days": 1 / 24, "hours": 1, "minutes": 60, "seconds": 3600}
_MOST_MISTYPED = 0.1  # in a count, four in ten end in 60 to 99
_FEWEST_TELLING = 6


def time_unit(numbers: Floats) -> str:
    """What bare numbers count if they are times of day; empty if they hold dates."""
    known = numbers[numbers >= 0]
    top = np.quantile(known, 0.98, method="higher") if len(known) else 0
    known = known[known <= top]
    if top < LAST_HOUR:
        return "days" if top < 1 else "hh.mm" if _has_minutes_for_decimals(known) else "hours"
    if (known % 1).any() and top >= LAST_HOUR * 60:
        return ""
    past_59 = known % 100 >= 60
    if past_59.mean() <= _MOST_MISTYPED and top < LAST_HOUR * 100:
        return "hhmm"
    if top < LAST_HOUR * 60:
        return "minutes"
    past_59 |= known % 10_000 >= 6000
    if past_59.mean() <= _MOST_MISTYPED and top < LAST_HOUR * 10_000:
        return "hhmmss"
    return "seconds" if top < LAST_HOUR * 3600 else ""


def _has_minutes_for_decimals(hours: Floats) -> bool:
    """As in 8.30 for half past eight. Decimal hours would often end in .6 to .9."""
    hundredths = np.round(np.unique(hours[hours % 1 > 0]) % 1 * 100, 3)
    if np.isin(hundredths, (25, 50)).all() or (hundredths >= 60).any() or (hundredths % 1).any():
        return False
    return len(hundredths) >= 2 * _FEWEST_TELLING or bool(np.isin(hundredths, (15, 30, 45)).all())


def could_be_minutes(distinct: Floats) -> bool:
    """Whether numbers that fit hhmm are too few, or too close, to rule a count of minutes out."""
    known = distinct[distinct >= 0]
    if time_unit(known) != "hhmm" or known.max() > 24 * 60:
        return False
    return len(known) < _FEWEST_TELLING or len(np.unique(known // 100)) == 1


def seconds_of_day(numbers: Floats, unit: str) -> Floats:
    """NaN for those that are no time in this unit."""
    if unit in PER_HOUR:
        seconds = np.round(numbers * (3600 / PER_HOUR[unit]))
    else:
        packed = (
            np.round(numbers * 10_000)
            if unit == "hh.mm"
            else numbers * (100 if unit == "hhmm" else 1)
        )
        hour, minute, second = packed // 10_000, packed // 100 % 100, packed % 100
        seconds = np.where((minute < 60) & (second < 60), hour * 3600 + minute * 60 + second, -1)
    return np.where((seconds >= 0) & (seconds < LAST_HOUR * 3600), seconds, np.nan)
