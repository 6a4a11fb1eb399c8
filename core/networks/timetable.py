"""Planned trips, and the days on which they run."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Integers, Mask
from ..errors import InputError
from ..ranges import expand_ranges
from ..tables.times.periods import weekday
from ..tables.times.time_text import DAY

_MOST_REPEATED_CALLS = 50_000_000


@dataclass(frozen=True)
class Timetable:
    calls: pd.DataFrame
    """`stop`, `metres`, `arrival` and `departure`, in seconds from the service day's midnight."""
    trips: pd.DataFrame
    """`id`, `line`, `direction`, `service`, the `first` and `count` of its calls, and the `shift`
    in seconds by which a trip that runs at a frequency follows its template."""
    calendar: pd.DataFrame
    """`service`, `start` and `end` (days since 1970), and columns 0 (Monday) to 6."""
    exceptions: pd.DataFrame
    """`service`, `day` and `added`."""

    def running(self, day: int) -> Mask:
        """Which trips run on this day since 1970."""
        calendar, changes = self.calendar, self.exceptions[self.exceptions.day == day]
        usual = (calendar.start <= day) & (day <= calendar.end) & calendar[weekday(day)]
        services = set(calendar.service[usual]) - set(changes.service[~changes.added])
        return self.trips.service.isin(services | set(changes.service[changes.added])).to_numpy()

    def visits(self, day: int, lines: Integers) -> pd.DataFrame:
        """The day's planned calls on some lines, in seconds since 1970 on the local clock."""
        trips = self.trips[self.running(day) & self.trips.line.isin(lines)]
        trip, call = expand_ranges(trips["first"].to_numpy(), trips["count"].to_numpy())
        calls, start = self.calls.take(call), day * DAY + trips["shift"].to_numpy()[trip]
        return calls.assign(
            run=trips.index.to_numpy()[trip],
            line=trips.line.to_numpy()[trip],
            direction=trips.direction.array[trip],
            arrival=calls.arrival + start,
            departure=calls.departure + start,
        ).reset_index(drop=True)


def expand_frequencies(
    trips: pd.DataFrame,
    calls: pd.DataFrame,
    frequencies: pd.DataFrame,
    error: Callable[[str], InputError],
) -> pd.DataFrame:
    """Each template trip once per departure. `frequencies` has `trip`, `start`, `end`, `step`."""
    usable = frequencies.trip.isin(trips.index) & frequencies.step.between(0, np.inf, "neither")
    frequencies = frequencies[usable].dropna()
    start, end, step = frequencies[["start", "end", "step"]].to_numpy().T
    count = np.ceil((end - start) / np.maximum(step, 1e-9)).clip(0)
    if (total := count @ trips["count"][frequencies.trip].to_numpy()) > _MOST_REPEATED_CALLS:
        raise error(
            f"frequencies.txt makes {total:,.0f} stop times, and the limit is "
            f"{_MOST_REPEATED_CALLS:,}. Check that headway_secs is in seconds."
        )
    row, number = expand_ranges(np.zeros(len(count), int), count.astype(int))
    copies = trips.loc[frequencies.trip.to_numpy()[row]]
    shift = start[row] + number * step[row] - calls.departure.to_numpy()[copies["first"]]
    single = trips[~trips.index.isin(frequencies.trip)]
    return pd.concat([single.assign(shift=0.0), copies.assign(shift=shift)], ignore_index=True)
