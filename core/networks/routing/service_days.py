"""The day on which to route, and the runs that serve it."""

import numpy as np
import pandas as pd

from ...arrays import Integers
from ...errors import InputError, listed
from ...progress import Progress
from ...tables.times.periods import weekday
from ..transit.network import TransitNetwork
from ..transit.timetable import Timetable

_TUESDAY, _THURSDAY, _FRIDAY = 1, 3, 4
_NEW_YEAR_ENDS, _CHRISTMAS_STARTS = 7, 354
_YEAR, _LONGEST_CALENDAR = 365, 40_000


def timetable_of(network: TransitNetwork) -> Timetable:
    if network.timetable is None:
        raise InputError(f"'{network.name}' has no timetable. Give a GTFS feed.")
    return network.timetable


def day_text(day: int) -> str:
    return f"{pd.Timestamp(day, unit='D'):%A %Y-%m-%d}"


def ordinary_weekday(network: TransitNetwork) -> int:
    """Of the midweek days on which most feeds run, the first with the median number of trips.

    Only the newest year of a long calendar counts.
    """
    days, trips = _trips_by_day(network)
    feeds, total = (trips > 0).sum(axis=0), trips.sum(axis=0)
    chosen = feeds == feeds.max()
    midweek = (weekday(days) >= _TUESDAY) & (weekday(days) <= _THURSDAY)
    day_of_year = pd.DatetimeIndex(days.astype("datetime64[D]")).day_of_year.to_numpy()
    no_holiday = (day_of_year > _NEW_YEAR_ENDS) & (day_of_year < _CHRISTMAS_STARTS)
    for wanted in (weekday(days) <= _FRIDAY, midweek, no_holiday):
        chosen = chosen & wanted if (chosen & wanted).any() else chosen
    # A few lines whose calendar runs on for years make no ordinary day.
    chosen &= total >= total[chosen].max() / 2
    end = min(_end_of_newest_year(timetable_of(network)), days[chosen].max())
    newest = chosen & (days > end - _YEAR) & (days <= end)
    chosen = newest if newest.any() else chosen
    return int(days[chosen & (total == np.quantile(total[chosen], 0.5, method="higher"))][0])


def _end_of_newest_year(timetable: Timetable) -> int:
    """Of a calendar of many years, the others may hold an old timetable, or lack the exceptions
    that keep two seasons' services apart."""
    return int(np.concatenate([timetable.calendar.start + _YEAR, timetable.exceptions.day]).max())


def check_service(network: TransitNetwork, day: int, has_runs: bool, progress: Progress) -> None:
    """`has_runs`: whether any trip is under way when it is needed, perhaps the night before's."""
    timetable = timetable_of(network)
    feed, running = timetable.trips.feed, timetable.running(day)
    if not has_runs and not running.any():
        days, trips = _trips_by_day(network)
        first, last = days[trips.any(axis=0)][[0, -1]].astype("datetime64[D]")
        raise InputError(
            f"'{network.name}' has no service on {day_text(day)}. It runs from {first} to {last}. "
            f"Choose another DATE, such as {np.datetime64(ordinary_weekday(network), 'D')}."
        )
    if not has_runs:
        progress.warn(
            f"Nothing in '{network.name}' runs at that time on {day_text(day)}, so all trips are "
            "on foot. Check DEPARTURE."
        )
    elif running.any() and (idle := sorted(set(feed) - set(feed[running]))):
        progress.warn(
            f"The feed(s) {listed(idle)} have no service on {day_text(day)}. Choose a DATE that "
            "all of them cover."
        )


def _trips_by_day(network: TransitNetwork) -> tuple[Integers, Integers]:
    """The days that the calendars cover, and a row of trip counts for each feed."""
    timetable = timetable_of(network)
    calendar, exceptions = timetable.calendar, timetable.exceptions
    dates = np.concatenate([calendar.start, calendar.end, exceptions.day]).astype(int)
    days = np.arange(dates.min(), min(dates.max(), dates.min() + _LONGEST_CALENDAR) + 1)
    feed, weekdays = pd.factorize(timetable.trips.feed)[0], weekday(days)
    trips = np.zeros((feed.max(initial=0) + 1, len(days)), int)
    weeks, changes = (table.groupby("service").indices for table in (calendar, exceptions))
    start, end = calendar.start.to_numpy(), calendar.end.to_numpy()
    runs_on = calendar[list(range(7))].to_numpy()
    changed, added = exceptions.day.to_numpy(int) - days[0], exceptions.added.to_numpy(bool)
    for (own, service), count in timetable.trips.groupby([feed, "service"]).size().items():
        running = np.zeros(len(days), bool)
        for row in weeks.get(service, ()):
            running |= (start[row] <= days) & (days <= end[row]) & runs_on[row][weekdays]
        rows = changes.get(service, np.zeros(0, int))
        rows = rows[changed[rows] < len(days)]
        running[changed[rows]] = added[rows]
        trips[own] += count * running
    if not trips.any():
        raise InputError(
            f"'{network.name}' has no service on any day. Check the service ids of its trips."
        )
    return days, trips
