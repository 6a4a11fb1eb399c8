"""What transit usually offers for one trip, as a model of mode choice needs it."""

import numpy as np

from ...arrays import Floats, Integers
from .raptor import NEVER, SECOND, WALK_SECOND, Labels, Limits, unpacked

FIELDS = ("seconds", "walk_seconds", "ride_seconds", "ride_metres", "bus_rides", "by_rail")


def usual_journey(
    alighted: Labels, departures: Integers, egress: Integers, limits: Limits
) -> Floats:
    """The `FIELDS`, to a place with this walk from each stop. Seconds are infinite with no journey.

    They are means over the middle half of the departures, as the median journey alone would hold
    the luck of one departure in its wait, walk and rides.
    """
    near, count = np.flatnonzero(egress < NEVER), len(departures)
    if not len(near):
        return np.full(len(FIELDS), np.inf)
    labels = alighted.label[:, near] + egress[near].astype(np.int64) * (SECOND + WALK_SECOND)
    is_late = labels // SECOND - departures[:, None] > limits.seconds
    costs = labels + unpacked(labels)[0] * limits.transfer_penalty * SECOND
    best = np.arange(count), np.where(is_late, NEVER * SECOND, costs).argmin(axis=1)
    seconds = np.where(is_late[best], np.inf, labels[best] // SECOND - departures)
    rides, walk, ride, rail_rides = unpacked(labels[best])
    metres = alighted.metres[:, near][best]
    journeys = np.array([seconds, walk, ride, metres, rides - rail_rides, rail_rides > 0])
    # Where many departures miss the last vehicle, the middle narrows towards the median.
    trimmed = min(max(count // 4, int(np.isinf(seconds).sum())), (count - 1) // 2)
    return journeys[:, np.argsort(seconds, kind="stable")[trimmed : count - trimmed]].mean(axis=1)
