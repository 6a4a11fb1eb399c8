"""The clock by which days, nights and working hours are counted."""

import datetime as dt
from collections.abc import Callable

from ..progress import Progress
from ..tables.times import TimeRules

_LEAST_HOURS = 2  # nearer to Greenwich, UTC can be the local time


def local_zone(
    zone: dt.tzinfo | None, rules: TimeRules, longitude: Callable[[], float], progress: Progress
) -> dt.tzinfo | None:
    """The zone of the times, unless that is UTC in a place where it would turn day into night."""
    if rules.zone or zone is None or zone.utcoffset(None) != dt.timedelta(0):
        return zone
    hours = round(((longitude() + 180) % 360 - 180) / 15)
    if abs(hours) < _LEAST_HOURS:
        return zone
    zone = dt.timezone(dt.timedelta(hours=hours))
    progress.warn(
        f"The times are in UTC, which is not the time where the records lie. Days and hours "
        f"follow their longitude instead, at {zone}. Set TIME_ZONE for the exact zone."
    )
    return zone
