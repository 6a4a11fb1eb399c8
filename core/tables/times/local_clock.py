"""Which clock a table's times are on, where the user has not said."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, replace

from ...arrays import Integers
from ...errors import InputError
from ...progress import Progress
from ..column import Column
from .daily_rhythm import fits_utc, fits_utc_somewhere, is_doubtful
from .readings import TimeRules, time_zone
from .time_text import bare_numbers
from .time_units import could_be_minutes, time_unit

_HOURS_FROM_GREENWICH = 2  # any nearer, and UTC can be the local time
_STANDARD_TIME = dt.datetime(2024, 1, 15)


@dataclass(frozen=True)
class LocalClock:
    where: str
    """Opens each message."""
    local_zone: Callable[[], str]
    """The time zone where the records lie, or empty if that is unknown."""
    progress: Progress

    def settled(self, rules: TimeRules, unmarked_hours: Integers) -> TimeRules:
        """With the clock of the times that state no offset."""
        if rules.unmarked_times or not is_doubtful(unmarked_hours):
            return rules
        name = rules.time_zone or self.local_zone()
        if (zone := time_zone(name)) is None:
            if not fits_utc_somewhere(unmarked_hours):
                return rules
            raise InputError(
                f"{self.where}: many times fall at night, as if they were in UTC. If they are, set "
                "TIME_ZONE, as to Asia/Shanghai. If not, set UNMARKED_TIMES to 'Local time'."
            )
        offset = zone.utcoffset(_STANDARD_TIME) or dt.timedelta()
        if not fits_utc(unmarked_hours, offset / dt.timedelta(hours=1)):
            return replace(rules, unmarked_times="local")
        self.progress.warn(
            f"{self.where}: many times fall at night unless they are in UTC, so they are taken as "
            "UTC. If they are local all the same, set UNMARKED_TIMES to 'Local time'."
        )
        return replace(rules, time_zone=name, unmarked_times="utc")

    def zone(self, stated: dt.tzinfo | None, rules: TimeRules) -> dt.tzinfo | None:
        """That of the times, unless it is UTC in a region where it would turn day into night."""
        if rules.time_zone or stated is None or stated.utcoffset(None) != dt.timedelta(0):
            return stated
        if (zone := time_zone(self.local_zone())) is None:
            raise InputError(
                f"{self.where}: the times are in UTC, and nothing shows where they are local. Set "
                "TIME_ZONE, as to Asia/Shanghai, or to UTC if that is the local time."
            )
        if zone.utcoffset(None) != dt.timedelta(0):
            self.progress.warn(
                f"The times are in UTC, which is not the time where the records lie. Days and "
                f"hours follow their place instead, at {zone}. Set TIME_ZONE for the exact zone."
            )
        return zone

    def tell(self, zone: dt.tzinfo | None, rules: TimeRules, unmarked: bool) -> None:
        parts = [f"days and hours are those of {zone} (see TIME_ZONE)"] if zone else []
        if unmarked:
            taken = "UTC" if rules.unmarked_times == "utc" else "local time"
            parts.append(f"times with no offset are taken as {taken}")
        if parts:
            self.progress.note(f"{self.where}: {'; '.join(parts)}.")


def time_zone_at(longitude: float) -> str:
    hours = round(((longitude + 180) % 360 - 180) / 15)
    return f"UTC{hours:+03d}:00" if abs(hours) >= _HOURS_FROM_GREENWICH else "+00:00"


def require_plain_unit(times_of_day: Column) -> None:
    """Say what bare numbers are taken to count, or refuse if they could count two things."""
    distinct = times_of_day.distinct()[0]
    numbers = bare_numbers(distinct)
    if 2 * (numbers >= 0).sum() <= len(numbers):
        return
    if could_be_minutes(numbers):
        raise times_of_day.error(
            "its numbers could be hours and minutes (609 for 06:09) or minutes after midnight. "
            "Write them as 06:09."
        )
    if unit := time_unit(numbers):
        times_of_day.progress.note(f"{times_of_day.where}: its numbers are read as {unit}.")
