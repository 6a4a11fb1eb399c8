"""Home and work, from where each person stays at night and in working hours."""

import numpy as np

from ...arrays import Floats, Integers, Mask
from .kernels import label_main_place
from .types import ACTIVITIES

_HOURS = np.arange(7 * 24)
_NIGHT = (_HOURS % 24 >= 21) | (_HOURS % 24 < 7)
# Clocks count from a Thursday.
_WORKING = (_HOURS % 24 >= 9) & (_HOURS % 24 < 17) & ((_HOURS // 24 + 3) % 7 < 5)
_LEAST_NIGHT_HOURS, _LEAST_WORKING_HOURS, _LEAST_WORKING_SHARE = 1.0, 3.0, 0.25


def label_activities(
    at: Floats, arrival: Floats, departure: Floats, starts: Integers, distance: float
) -> Integers:
    """Each stay's index in `ACTIVITIES`. Times are local; `starts` cuts the stays by person."""
    labels = np.zeros(len(at), np.int8)
    for activity, week, hours, share in (
        ("home", _NIGHT, _LEAST_NIGHT_HOURS, 0.0),
        ("work", _WORKING, _LEAST_WORKING_HOURS, _LEAST_WORKING_SHARE),
    ):
        spent = np.subtract(_seconds_until(departure, week), _seconds_until(arrival, week)) / 3600
        label = ACTIVITIES.index(activity)
        label_main_place(at, starts, spent, labels, label, distance, hours, share)
    return labels


def _seconds_until(seconds: Floats, week: Mask) -> Floats:
    """How much time, since the clock began, fell in the marked hours of the week."""
    hours = np.floor(seconds / 3600).astype(np.int64)
    weeks, hour = np.divmod(hours, len(week))
    whole = weeks * week.sum() + (np.cumsum(week) - week)[hour]
    return 3600 * whole + np.where(week[hour], seconds - 3600 * hours, 0)
