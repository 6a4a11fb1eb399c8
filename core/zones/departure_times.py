"""Times of day that a survey stores as bare numbers."""

import numpy as np

from ..arrays import Floats
from ..progress import Progress

_PER_HOUR = {"days": 1 / 24, "hours": 1, "minutes": 60, "seconds": 3600}
_LAST_HOUR = 48  # diaries count on past midnight
_NIGHT_ENDS, _MOST_AT_NIGHT = 5, 0.1


def time_unit(numbers: Floats) -> str:
    """What bare numbers count if they are times of day; empty if they hold dates."""
    known = numbers[numbers >= 0]
    top = np.quantile(known, 0.98) if len(known) else 0
    known = known[known <= top]
    if top < _LAST_HOUR:
        return "days" if top < 1 else "hours"
    if (known % 1).any() and top >= _LAST_HOUR * 60:
        return ""
    if (known % 100 < 60).all() and top < _LAST_HOUR * 100:
        return "hhmm"
    if top < _LAST_HOUR * 60:
        return "minutes"
    if (known % 100 < 60).all() and (known % 10_000 < 6000).all() and top < _LAST_HOUR * 10_000:
        return "hhmmss"
    return "seconds" if top < _LAST_HOUR * 3600 else ""


def hours_of_day(numbers: Floats, unit: str, day_start: float) -> Floats:
    """From 0 up to 24. Codes for "unknown", such as -1 and 9999, become NaN."""
    if unit in _PER_HOUR:
        hours = day_start + numbers / _PER_HOUR[unit]
    else:
        hour, minute = np.divmod(numbers // (100 if unit == "hhmmss" else 1), 100)
        hours = np.where(minute < 60, hour + minute / 60, np.nan)
    return np.where((hours >= 0) & (hours < _LAST_HOUR), hours.round(4) % 24, np.nan)


def is_plausible(hours: Floats, unit: str, field: str, progress: Progress) -> bool:
    """Whether a guessed unit gives a day on which people sleep at night and leave at many hours."""
    known = hours[np.isfinite(hours)]
    at_night = (known < _NIGHT_ENDS).mean() if len(known) else 1
    if at_night > _MOST_AT_NIGHT:
        result = f"puts {at_night:.0%} of trips before 05:00"
    elif unit == "seconds" and np.ptp(known) < 1:  # as the day numbers of a spreadsheet do
        result = "puts every trip within one hour"
    else:
        return True
    progress.warn(
        f"Departures by hour are left out: read as {unit} after midnight, '{field}' {result}. "
        "If it counts from a later hour, set DAY_START; if it holds travel times, give it as "
        "DURATION_FIELD; if it is right, set TIME_UNIT."
    )
    return False
