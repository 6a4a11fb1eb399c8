"""Planned trips, and the days on which they run."""

import datetime as dt
import zoneinfo
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...arrays import Floats, Mask
from ...errors import InputError
from ...ranges import expand_ranges
from ...tables.times.periods import weekday
from ...tables.times.readings import Times
from ...tables.times.time_text import DAY

_MOST_REPEATED_CALLS = 50_000_000


@dataclass(frozen=True)
class Timetable:
    """An instant is seconds since 1970 in UTC, or on the feed's own clock if it names no zone."""

    calls: pd.DataFrame
    """`stop`, `metres`, `pickup`, `drop_off`, and `arrival` and `departure` in seconds from the
    start of the service day."""
    trips: pd.DataFrame
    """`id`, `line`, `direction`, `service`, `feed`, the `first` and `count` of its calls, and its
    `departure` and `arrival`. A trip that runs at a frequency follows its template by `shift`
    seconds. If it has no fixed times it has a `headway`, and the first of a period has that
    period's length as `span`."""
    calendar: pd.DataFrame
    """`service`, `start` and `end` (days since 1970), and columns 0 (Monday) to 6."""
    exceptions: pd.DataFrame
    """`service`, `day` and `added`."""
    transfers: pd.DataFrame
    """The ids `from_stop`, `from_route`, `from_trip`, the same for `to`; `kind` and `seconds`."""
    through: pd.DataFrame
    """The rows of the trips `before` and `after` a change that riders make in their seats."""
    time_zone: str

    def running(self, day: int) -> Mask:
        """Which trips run on this day since 1970."""
        calendar, changes = self.calendar, self.exceptions[self.exceptions.day == day]
        usual = (calendar.start <= day) & (day <= calendar.end) & calendar[weekday(day)]
        services = set(calendar.service[usual]) - set(changes.service[~changes.added])
        return self.trips.service.isin(services | set(changes.service[changes.added])).to_numpy()

    def instant(self, local: float) -> float:
        """Of a time on the local clock."""
        clock = dt.datetime(1970, 1, 1, tzinfo=self._zone or dt.UTC) + dt.timedelta(seconds=local)
        return clock.timestamp()

    def local(self, instants: Floats) -> Floats:
        return Times(instants, self._zone).local_seconds()

    def runs(self, start: float, end: float) -> pd.DataFrame:
        """The trips under way between two instants, of whichever service day.

        Each has its row as `trip`, its service `day`, and the instant `zero` from which its calls
        are timed.
        """
        trips = self.trips
        leaves = trips.departure + trips["shift"]
        ends = trips.arrival + trips["shift"] + trips.span.fillna(0)
        found = []
        for day in range(
            int((start - np.max(ends.to_numpy(), initial=0)) // DAY) - 1, int(end // DAY) + 2
        ):
            # GTFS counts from twelve hours before noon, which is not midnight if the clocks change.
            zero = self.instant(day * DAY + DAY / 2) - DAY / 2
            chosen = trips[self.running(day) & (zero + leaves <= end) & (zero + ends >= start)]
            found.append(chosen.assign(day=day, zero=zero + chosen["shift"]))
        return pd.concat(found).rename_axis("trip").reset_index()

    def through_runs(self, runs: pd.DataFrame) -> pd.DataFrame:
        """As `through`, by their positions among these runs."""
        positions = runs[["trip", "day"]].assign(position=np.arange(len(runs)))
        before = self.through.merge(positions, left_on="before", right_on="trip")
        both = before.merge(positions, left_on=["after", "day"], right_on=["trip", "day"])
        return pd.DataFrame({"before": both.position_x, "after": both.position_y})

    def visits(self, runs: pd.DataFrame) -> pd.DataFrame:
        """Their calls at instants, each with its position among the runs as `run`."""
        run, call = expand_ranges(runs["first"].to_numpy(), runs["count"].to_numpy())
        calls, zero = self.calls.take(call).reset_index(drop=True), runs.zero.to_numpy()[run]
        return calls.assign(run=run, arrival=calls.arrival + zero, departure=calls.departure + zero)

    @cached_property
    def _zone(self) -> dt.tzinfo | None:
        try:
            return zoneinfo.ZoneInfo(self.time_zone)
        except (KeyError, ValueError, OSError):  # none or a misspelt one: the clocks never change
            return None


def expand_frequencies(
    trips: pd.DataFrame, frequencies: pd.DataFrame, error: Callable[[str], InputError]
) -> pd.DataFrame:
    """Each template trip once per departure.

    `frequencies` has `trip`, `start`, `end`, `headway` and `exact`.
    """
    usable = frequencies.trip.isin(trips.index) & frequencies.headway.between(0, np.inf, "neither")
    frequencies = frequencies[usable].dropna()
    start, end, headway = frequencies[["start", "end", "headway"]].to_numpy().T
    count = np.ceil((end - start) / np.maximum(headway, 1e-9)).clip(0)
    if (total := count @ trips["count"][frequencies.trip].to_numpy()) > _MOST_REPEATED_CALLS:
        raise error(
            f"frequencies.txt makes {total:,.0f} stop times, and the limit is "
            f"{_MOST_REPEATED_CALLS:,}. Check that headway_secs is in seconds."
        )
    row, number = expand_ranges(np.zeros(len(count), int), count.astype(int))
    copies, exact = trips.loc[frequencies.trip.to_numpy()[row]], frequencies.exact.to_numpy()[row]
    copies = copies.assign(
        shift=start[row] + number * headway[row] - copies.departure.to_numpy(),
        headway=np.where(exact, np.nan, headway[row]),
        span=np.where(exact | (number > 0), np.nan, (end - start)[row]),
    )
    single = trips[~trips.index.isin(frequencies.trip)].assign(
        shift=0.0, headway=np.nan, span=np.nan
    )
    return pd.concat([single, copies], ignore_index=True)
