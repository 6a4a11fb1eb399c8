"""Range RAPTOR (Delling, Pajor and Werneck, "Round-Based Public Transit Routing").

Round k finds the earliest arrival at each stop with k rides. The departures of a window are
searched from the last to the first, and keep their labels: who leaves earlier can always wait.

A label packs a journey into one integer, so that one comparison prefers the earlier arrival, then
fewer rides, then less walking. Adding multiples of the units below extends it.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Integers, Mask
from ...compiled import kernel

SECOND, RIDE, WALK_SECOND, RIDE_SECOND, RAIL_RIDE = 1 << 42, 1 << 38, 1 << 21, 1 << 4, 1
NEVER = 1 << 19
"""In seconds: later than any arrival."""
_NO_LABEL = NEVER * SECOND


class Schedule(NamedTuple):
    """Trip patterns, whose trips call at the same stops and do not overtake each other."""

    first_call: Integers
    trips: Integers
    by_rail: Integers
    wait: Integers
    span: Integers
    """These five by pattern. One with no fixed times has a single trip, which can be boarded after
    the expected `wait` until `span` seconds after its time."""
    pattern: Integers
    stop: Integers
    may_board: Mask
    may_alight: Mask
    metres: Floats
    first_time: Integers
    """These six by call. Its trips' times start at `first_time`."""
    arrival: Integers
    departure: Integers
    first_boarding: Integers
    """By stop, its first entry in `boardings`, which lists calls."""
    boardings: Integers


class Transfers(NamedTuple):
    """By stop, the quickest first."""

    first: Integers
    stop: Integers
    step: Integers
    """What each adds to a label."""


class Labels(NamedTuple):
    """With a column for each stop."""

    label: Integers
    metres: Floats
    """Of the journey's rides."""


def search_window(
    schedule: Schedule,
    transfers: Transfers,
    access: tuple[Integers, Integers],
    departures: Integers,
    limits: tuple[int, int],
    egress: Integers,
) -> Labels:
    """A row for each departure, of the journeys that end by alighting at each stop.

    `access` has the first stops, and the step to each. `limits` are the most rides and seconds. With
    one destination, `egress` has its walk from each stop, which ends hopeless journeys early.
    """
    stops, rides = len(egress), limits[0]

    def labels(rows: int) -> Labels:
        return Labels(np.full((rows, stops), _NO_LABEL), np.zeros((rows, stops)))

    found = labels(len(departures))
    marks = np.zeros((2, stops), np.bool_), np.full(len(schedule.trips), len(schedule.stop))
    work = labels(rides), labels(rides), *marks
    _search(schedule, transfers, access, departures, limits[1], egress, work, found)
    return found


@kernel
def _search(
    schedule: Schedule,
    transfers: Transfers,
    access: tuple[Integers, Integers],
    departures: Integers,
    most_seconds: int,
    egress: Integers,
    work: tuple[Labels, Labels, Mask, Integers],
    found: Labels,
) -> None:
    """Row k of `ready` is for boarding after at most k rides, and of `alighted` for ride k + 1.

    It is one function, as numba counts references to each array that is passed to another.
    """
    (ready, ready_metres), (alighted, alighted_metres), marks, first_scanned = work
    newly_ready, newly_alighted = marks[0], marks[1]
    rounds, stops = ready.shape
    latest = np.int64(NEVER)
    for index in range(len(departures) - 1, -1, -1):
        latest = min(latest, departures[index] + most_seconds)
        for entry in range(len(access[0])):
            stop, label = access[0][entry], departures[index] * SECOND + access[1][entry]
            newly_ready[stop] = True
            for row in range(rounds):
                if label < ready[row, stop]:
                    ready[row, stop], ready_metres[row, stop] = label, 0.0

        for ride in range(rounds):
            for stop in range(stops):
                if newly_ready[stop]:
                    for entry in range(
                        schedule.first_boarding[stop], schedule.first_boarding[stop + 1]
                    ):
                        call = schedule.boardings[entry]
                        pattern = schedule.pattern[call]
                        first_scanned[pattern] = min(first_scanned[pattern], call)

            for pattern in range(len(first_scanned)):
                trips, span = schedule.trips[pattern], schedule.span[pattern]
                trip, shift, on_board, metres = np.int64(trips), 0, 0, 0.0
                for call in range(first_scanned[pattern], schedule.first_call[pattern + 1]):
                    stop, times = schedule.stop[call], schedule.first_time[call]
                    if trip < trips and schedule.may_alight[call]:
                        arrival = schedule.arrival[times + trip] + shift
                        label = on_board + arrival * (SECOND + RIDE_SECOND)
                        if arrival <= latest and label < alighted[ride, stop]:
                            newly_alighted[stop] = True
                            latest = min(latest, arrival + egress[stop])
                            for row in range(ride, rounds):
                                if label < alighted[row, stop]:
                                    alighted[row, stop] = label
                                    alighted_metres[row, stop] = metres + schedule.metres[call]
                    if not (newly_ready[stop] and schedule.may_board[call]):
                        continue
                    now = ready[ride, stop] // SECOND
                    earliest, end = 0, min(trip + 1, trips)
                    if schedule.departure[times + end - 1] + span < now:
                        continue
                    end -= 1
                    while earliest < end:
                        middle = (earliest + end) // 2
                        if schedule.departure[times + middle] + span < now:
                            earliest = middle + 1
                        else:
                            end = middle
                    planned = schedule.departure[times + earliest]
                    leaves = max(planned, now + schedule.wait[pattern])
                    boarded = ready[ride, stop] % SECOND + RIDE - leaves * RIDE_SECOND
                    boarded += schedule.by_rail[pattern] * RAIL_RIDE
                    if (earliest, leaves - planned, boarded) < (trip, shift, on_board):
                        trip, shift, on_board = earliest, leaves - planned, boarded
                        metres = ready_metres[ride, stop] - schedule.metres[call]
                first_scanned[pattern] = len(schedule.stop)

            for stop in range(stops):
                newly_ready[stop] = False
            too_late, has_news = (latest + 1) * SECOND, False
            for stop in range(stops):
                if newly_alighted[stop] and ride + 1 < rounds:
                    for entry in range(transfers.first[stop], transfers.first[stop + 1]):
                        other = transfers.stop[entry]
                        label = alighted[ride, stop] + transfers.step[entry]
                        if label >= too_late:
                            break
                        if label < ready[ride + 1, other]:
                            newly_ready[other] = has_news = True
                            for row in range(ride + 1, rounds):
                                if label < ready[row, other]:
                                    ready[row, other] = label
                                    ready_metres[row, other] = alighted_metres[ride, stop]
                newly_alighted[stop] = False
            if not has_news:
                break

        for stop in range(stops):
            found.label[index, stop] = alighted[rounds - 1, stop]
            found.metres[index, stop] = alighted_metres[rounds - 1, stop]
