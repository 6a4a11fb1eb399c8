"""From the arrivals at the stops to each destination's median journey over the departures."""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Integers
from ...compiled import ZERO, kernel
from .raptor import NEVER, SECOND, WALK_SECOND, Labels, unpacked

_SIMD_STEP = 32


class Egress(NamedTuple):
    """By destination, the stops within a walk of it."""

    first: Integers
    stop: Integers
    seconds: Integers


class Journeys(NamedTuple):
    """By destination. An even number of departures has two in the middle, and these are means."""

    seconds: Floats
    """Infinite where there is no journey."""
    walk_seconds: Floats
    ride_seconds: Floats
    rides: Floats


def median_seconds(
    alighted: Labels,
    departures: Integers,
    egress: Egress,
    direct: Integers,
    limits: tuple[int, int],
) -> Floats:
    """`direct` is each destination's walk all the way, or `NEVER`. `limits` are the seconds up to
    which a median is wanted, and those past which a journey counts as none."""
    return _middles(alighted, departures, egress, direct, limits, 0)[0]


def median_journeys(
    alighted: Labels,
    departures: Integers,
    egress: Egress,
    direct: Integers,
    limits: tuple[int, int],
) -> Journeys:
    """The same, with the parts of each journey."""
    seconds, labels = _middles(alighted, departures, egress, direct, limits, len(direct))
    rides, walk, ride, _ = (part.mean(axis=0) for part in unpacked(labels))
    return Journeys(seconds, walk, ride, rides)


def _middles(
    alighted: Labels,
    departures: Integers,
    egress: Egress,
    direct: Integers,
    limits: tuple[int, int],
    detailed: int,
) -> tuple[Floats, Integers]:
    # A row for each stop, filled up to whole SIMD steps: the kernel takes all departures at once.
    count, stops = alighted.label.shape
    durations = np.full((stops, -(-count // _SIMD_STEP) * _SIMD_STEP), NEVER, np.int32)
    durations[:, :count] = (alighted.label // SECOND - departures[:, None]).T
    bounds = np.ascontiguousarray(np.sort(durations, axis=1)[:, [0, count // 2]])
    seconds = np.full(len(direct), np.inf)
    middles = np.zeros((2, detailed), np.int64)
    work = np.full(durations.shape[1], NEVER, np.int32), np.empty(stops + 1, np.uint32)
    _propagate(alighted.label, durations, bounds, egress, direct, limits, work, seconds, middles)
    return seconds, middles


@kernel
def _propagate(
    labels: Integers,
    durations: Integers,
    bounds: Integers,
    egress: Egress,
    direct: Integers,
    limits: tuple[int, int],
    work: tuple[Integers, Integers],
    seconds: Floats,
    middles: Integers,
) -> None:
    """`bounds` has each stop's shortest duration, and its upper median."""
    first_entry, stop_of, walk_of = egress
    (wanted, most), (best, useful) = limits, work
    count, width = len(labels), len(best)
    for destination in range(len(direct)):
        entries = range(first_entry[destination], first_entry[destination + 1])
        low = high = int(direct[destination]) + ZERO
        for entry in entries:
            stop, walk = stop_of[entry], walk_of[entry]
            low, high = min(low, bounds[stop, 0] + walk), min(high, bounds[stop, 1] + walk)
        if low > wanted:
            continue

        # Few stops can beat the best median of a single stop, and only they need be looked at.
        high, used = min(high, most + 1), 0
        for entry in entries:
            useful[used] = entry
            used += bounds[stop_of[entry], 0] + walk_of[entry] <= high
        on_foot = direct[destination]
        for index in range(width):
            best[index] = on_foot if index < count else np.int32(NEVER)
        for position in range(used):
            stop, walk = stop_of[useful[position]], walk_of[useful[position]]
            for index in range(width):
                best[index] = min(best[index], np.int32(durations[stop, index] + walk))

        # Bisection on the value, as counting runs on all departures at once and sorting does not.
        while low < high:
            middle, within = np.int32((low + high) // 2), np.int32(0)
            for index in range(width):
                within = np.int32(within + (best[index] <= middle))
            low, high = (low, int(middle)) if within > count // 2 else (int(middle) + 1, high)
        upper, lower, below = np.int32(high), np.int32(0), np.int32(0)
        if upper > most:
            continue
        for index in range(width):
            below = np.int32(below + (best[index] < upper))
            lower = max(lower, best[index] if best[index] < upper else np.int32(0))
        lower = lower if 2 * below == count else upper
        seconds[destination] = (lower + upper) / 2

        for side in range(2 if middles.shape[1] else 0):
            duration, index = upper if side else lower, 0
            while best[index] != duration:
                index += 1
            journey = direct[destination] * WALK_SECOND
            if duration < direct[destination]:
                journey = NEVER * SECOND
                for position in range(used):
                    stop, walk = stop_of[useful[position]], walk_of[useful[position]]
                    if durations[stop, index] + walk == duration:
                        label = labels[index, stop] + walk * (SECOND + WALK_SECOND)
                        journey = min(journey, label)
            middles[side, destination] = journey
