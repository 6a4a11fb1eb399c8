"""Times of day that a survey stores as bare numbers."""

import numpy as np

from ...arrays import Floats
from ...progress import Progress
from ...tables.times.time_units import PER_HOUR, seconds_of_day

_NIGHT_ENDS, _MOST_AT_NIGHT = 5, 0.1


def hours_of_day(numbers: Floats, unit: str, day_start: float) -> Floats:
    """From 0 up to 24. Codes for "unknown", such as -1 and 9999, become NaN."""
    hours = seconds_of_day(numbers + day_start * PER_HOUR.get(unit, 0), unit) / 3600
    return hours.round(4) % 24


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
