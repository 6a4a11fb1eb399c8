"""The calls of a feed's trips, from stop_times.txt."""

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...progress import Progress
from ...ranges import group_bounds, group_starts
from ...tables.times.time_text import DAY
from .feed_set import FeedSet

_NOT_SERVED = "1"
"""Of the types of pick-up and drop-off. A stop on request is served."""


def read_calls(
    files: FeedSet, trips: pd.Index, stops: pd.Index, progress: Progress
) -> pd.DataFrame:
    """In order of trip: `trip`, `stop`, `arrival`, `departure`, `pickup`, `drop_off`, and the
    `stated` distance along the trip's shape."""
    times = files.read(
        "stop_times.txt",
        "trip_id stop_id stop_sequence",
        "arrival_time departure_time pickup_type drop_off_type shape_dist_traveled",
        required=True,
    )
    trip, stop = times.indices_in("trip_id", trips), times.indices_in("stop_id", stops)
    arrival, departure = times.seconds("arrival_time"), times.seconds("departure_time")
    known = (trip >= 0) & (stop >= 0)
    known &= np.bincount(trip[known], minlength=len(trips) + 1)[trip] > 1
    if not known.any():
        raise files.error(
            "no trip in stop_times.txt calls at two stops of stops.txt. Check their ids."
        )
    progress.left_out((~known).sum(), "GTFS stop times of an unknown trip or stop")
    order = np.lexsort((times.numbers("stop_sequence"), trip))
    order = order[known[order]]
    trip, times_of_day = trip[order], np.column_stack([arrival, departure])[order]
    arrival, departure = _past_midnight(times_of_day.ravel(), trip.repeat(2)).reshape(-1, 2).T
    columns = {
        "trip": trip,
        "stop": stop[order],
        "arrival": np.fmin(arrival, departure),
        "departure": np.fmax(arrival, departure),
        "pickup": times.indices_in("pickup_type", pd.Index([_NOT_SERVED]))[order] < 0,
        "drop_off": times.indices_in("drop_off_type", pd.Index([_NOT_SERVED]))[order] < 0,
        "stated": times.numbers("shape_dist_traveled")[order],
    }
    return pd.DataFrame(columns)


def with_blanks_timed(calls: pd.DataFrame, first: Integers) -> pd.DataFrame:
    """A stop with no time is passed at the even speed between its timed neighbours."""
    blank = calls.arrival.isna()
    if not blank.any():
        return calls
    trip = np.searchsorted(first, np.arange(len(calls)), "right")
    timed = calls[["metres", "arrival", "departure"]].mask(blank).groupby(trip)
    before, after = timed.ffill(), timed.bfill()
    share = ((calls.metres - before.metres) / (after.metres - before.metres)).fillna(0)
    passing = before.departure + share * (after.arrival - before.departure)
    return calls.fillna({"arrival": passing, "departure": passing})


def _past_midnight(seconds: Floats, trip: Integers) -> Floats:
    """Some feeds write 00:05 after 23:58, where GTFS wants 24:05."""
    timed = np.flatnonzero(np.isfinite(seconds))
    wraps = np.cumsum(np.diff(seconds[timed], prepend=0) < -DAY / 2)
    seconds[timed] += DAY * (wraps - wraps[group_bounds(group_starts(trip[timed]))[0]])
    return seconds
