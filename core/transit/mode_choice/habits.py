"""The journeys that each card makes again and again."""

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...ranges import take_or_fill
from ...tables.times.time_text import DAY
from ..periods import HOUR

_SLACK = HOUR
_MOST_HABITS = 50


def metres_between(xy: Floats, first: Integers, second: Integers) -> Floats:
    return np.hypot(*(take_or_fill(xy, np.asarray(first)) - take_or_fill(xy, np.asarray(second))).T)


class Habits:
    """Each card's journeys, by their two stop areas, with the most ridden first."""

    def __init__(self, journeys: pd.DataFrame, xy: Floats, near: float) -> None:
        self.xy, self.near = xy, near
        known = journeys.assign(end=(journeys.arrival - journeys.day * DAY).fillna(journeys.clock))
        groups = known.groupby(["card", "origin", "destination"])
        table = groups[["clock", "end"]].median().assign(rides=groups.size()).reset_index()
        table = table.take(np.lexsort((-table.rides, table.card)))
        self.table = table.groupby("card").head(_MOST_HABITS)

    def find(self, trips: pd.DataFrame) -> Integers:
        """Each trip's first habit with both ends near its own and at about its time, or -1."""
        table = self.table
        first, end = (np.searchsorted(table.card, trips.card, side) for side in ("left", "right"))
        found, clock = np.full(len(trips), -1), trips.clock.to_numpy()
        open_trips = np.flatnonzero(first < end)
        while len(open_trips):
            habit = first[open_trips]
            fits = clock[open_trips] >= table.clock.to_numpy()[habit] - _SLACK
            fits &= clock[open_trips] <= table.end.to_numpy()[habit] + _SLACK
            for name in ("origin", "destination"):
                stop_areas = trips[name].to_numpy()[open_trips], table[name].to_numpy()[habit]
                fits &= metres_between(self.xy, *stop_areas) <= self.near
            found[open_trips[fits]] = habit[fits]
            first[open_trips] += 1
            open_trips = open_trips[~fits & (habit + 1 < end[open_trips])]
        return found

    def as_usual(self, trips: pd.DataFrame) -> pd.DataFrame:
        """With the stop areas and the `usual_clock` of each trip's habit, whatever its mode.

        Only a trip by transit shows that it took another stop or hour than usual. Were it measured
        by those, a poor service would be seen only when it was chosen.
        """
        habit = self.find(trips)
        origin, destination, clock = (
            np.where(habit < 0, trips[name], self.table[name].to_numpy()[habit])
            for name in ("origin", "destination", "clock")
        )
        return trips.assign(origin=origin, destination=destination, usual_clock=clock)
