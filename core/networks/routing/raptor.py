"""Range RAPTOR (Delling, Pajor and Werneck, "Round-Based Public Transit Routing").

Round k finds the earliest arrival at each stop with k rides. The departures of a window are
searched from the last to the first, and keep their labels: who leaves earlier can always wait.
Each call also keeps the best label of a rider on board, so a trip is followed only as far as it
improves on that, and seldom twice in a window.

A label packs a journey into one integer, so that one comparison prefers the earlier arrival, then
fewer rides, then less walking. Adding multiples of the units below extends it.
"""

from itertools import pairwise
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
    may_alight: Mask
    metres: Floats
    first_time: Integers
    """These five by call. Its trips' times start at `first_time`."""
    arrival: Integers
    departure: Integers
    first_boarding: Integers
    """By stop, its first entry in `boardings`, which lists the calls with a pick-up."""
    boardings: Integers


class Transfers(NamedTuple):
    """A list for each stop, and then for each call the part of its stop's list that can matter."""

    first: Integers
    """Each list's first entry."""
    stop: Integers
    step: Integers
    """What each adds to a label."""


class Labels(NamedTuple):
    """With a column for each stop."""

    label: Integers
    metres: Floats
    """Of the journey's rides."""


class Limits(NamedTuple):
    rides: int
    seconds: int
    transfer_penalty: int = 0
    """The seconds that a further ride must save to be taken."""


class _Workspace(NamedTuple):
    """Row k of its tables is for ride k + 1."""

    ready: Labels
    """To board. Once that is tried, it is the label that another must beat to catch more."""
    alighted: Labels
    first_trip: Integers
    """By call, the first trip that can be caught."""
    on_board: Integers
    """By call: a label whose time is the trip's place in its pattern."""
    is_ready: Mask
    transfer_list: Integers
    """By stop: whether its `ready` label is new, and the list for a new `alighted` one or -1."""
    marked: Integers
    """A row that lists the stops of each of those two kinds, and one for transfers that gain."""


def unpacked(labels: Integers) -> list[Integers]:
    """The rides, the seconds on foot and on board, and the rides by rail."""
    units = SECOND, RIDE, WALK_SECOND, RIDE_SECOND, RAIL_RIDE
    return [(labels & (larger - 1)) // unit for larger, unit in pairwise(units)]


def search_window(
    schedule: Schedule,
    transfers: Transfers,
    access: tuple[Integers, Integers],
    departures: Integers,
    limits: Limits,
    egress: Integers,
) -> Labels:
    """A row for each departure, of the journeys that end by alighting at each stop.

    `access` has the first stops, and the step to each. With one destination, `egress` has its walk
    from each stop, which ends hopeless journeys early.
    """
    stops, rides = len(egress), limits.rides

    def labels(rows: int) -> Labels:
        return Labels(np.full((rows, stops), _NO_LABEL), np.zeros((rows, stops)))

    found = labels(len(departures))
    work = _Workspace(
        labels(rides),
        labels(rides),
        np.tile(schedule.trips[schedule.pattern], (rides, 1)),
        np.full((rides, len(schedule.stop)), _NO_LABEL),
        np.zeros(stops, np.bool_),
        np.full(stops, -1),
        np.empty((3, stops + 1), np.uint32),
    )
    _search(schedule, transfers, access, departures, limits, egress, work, found)
    return found


@kernel
def _search(
    schedule: Schedule,
    transfers: Transfers,
    access: tuple[Integers, Integers],
    departures: Integers,
    limits: Limits,
    egress: Integers,
    work: _Workspace,
    found: Labels,
) -> None:
    """One function, which unpacks its tuples first, as numba counts each reference to an array."""
    first_call, trip_count, by_rail, wait, span = schedule[:5]
    pattern_of, stop_of, may_alight, along, first_time = schedule[5:10]
    arrivals, leaves_at, first_boarding, boardings = schedule[10:]
    first_transfer, transfer_stop, transfer_step = transfers
    (ready, ready_metres), (alighted, alighted_metres) = work[:2]
    first_trip, on_board, is_ready, transfer_list, marked = work[2:]
    (access_stop, access_step), (found_label, found_metres) = access, found
    (rounds, most_seconds, penalty), stops = limits, len(egress)
    latest = np.int64(NEVER)
    for index in range(len(departures) - 1, -1, -1):
        latest = min(latest, departures[index] + most_seconds)
        # Walk to the first stops.
        ready_count = 0
        for entry in range(len(access_stop)):
            stop, label = access_stop[entry], departures[index] * SECOND + access_step[entry]
            if label < ready[0, stop]:
                ready[0, stop], marked[0, ready_count] = label, stop
                ready_count += 1

        for ride in range(rounds):
            # At each stop where the rider is ready sooner than before, catch each pattern.
            alighted_count = 0
            for position in range(ready_count):
                start = marked[0, position]
                now, so_far = ready[ride, start] // SECOND, ready[ride, start] % SECOND
                is_ready[start], of_use = False, 0
                for entry in range(first_boarding[start], first_boarding[start + 1]):
                    boarded = boardings[entry]
                    pattern, times = pattern_of[boarded], first_time[boarded]
                    trip, missed = np.int64(first_trip[ride, boarded]), now - span[pattern]
                    if trip and leaves_at[times + trip - 1] >= missed:
                        trip -= 1  # and as a rule no further, so the bisection is spared
                        low = 0 if trip and leaves_at[times + trip - 1] >= missed else trip
                        while low < trip:
                            middle = (low + trip) // 2
                            if leaves_at[times + middle] < missed:
                                low = middle + 1
                            else:
                                trip = middle
                        first_trip[ride, boarded] = trip
                    if trip:
                        of_use = max(of_use, leaves_at[times + trip - 1] + span[pattern] + 1)
                    if trip == trip_count[pattern]:
                        continue
                    if wait[pattern]:
                        of_use = now
                    leaves = max(leaves_at[times + trip], now + wait[pattern])
                    shift = leaves - leaves_at[times + trip]
                    rider = so_far + RIDE + by_rail[pattern] * RAIL_RIDE - leaves * RIDE_SECOND
                    seat = (trip + shift) * SECOND + rider

                    # Ride on, until someone is on this trip or an earlier one already.
                    for call in range(boarded + 1, first_call[pattern + 1]):
                        if seat >= on_board[ride, call]:
                            break
                        for row in range(ride, rounds):
                            on_board[row, call] = min(on_board[row, call], seat)
                        stop, arrival = stop_of[call], arrivals[first_time[call] + trip] + shift
                        if arrival > latest:
                            break
                        label = rider + arrival * (SECOND + RIDE_SECOND)
                        if label < alighted[ride, stop] and may_alight[call]:
                            if transfer_list[stop] < 0:
                                marked[1, alighted_count] = stop
                                alighted_count += 1
                            transfer_list[stop] = stops + call if call > boarded + 1 else stop
                            latest = min(latest, arrival + egress[stop] + ride * penalty)
                            alighted[ride, stop] = label
                            alighted_metres[ride, stop] = (
                                ready_metres[ride, start] + along[call] - along[boarded]
                            )
                # Being ready sooner is of use only if it catches one of the trips that were missed.
                for row in range(ride, rounds):
                    ready[row, start] = min(ready[row, start], min(of_use, now) * SECOND)

            # Walk on from each stop that was reached sooner.
            too_late, ready_count = (latest + 1) * SECOND, 0
            for position in range(alighted_count):
                stop = marked[1, position]
                own, transfer_list[stop] = transfer_list[stop], -1
                here, metres = alighted[ride, stop], alighted_metres[ride, stop]
                if ride + 1 == rounds:
                    continue
                if here < alighted[rounds - 1, stop]:
                    alighted_metres[rounds - 1, stop] = metres
                for row in range(ride + 1, rounds):
                    alighted[row, stop] = min(alighted[row, stop], here)
                # Listed without a branch, which the processor would often guess wrong.
                better, waiting = 0, ready[ride + 1]
                for entry in range(first_transfer[own], first_transfer[own + 1]):
                    marked[2, better], label = entry, here + transfer_step[entry]
                    better += label < min(waiting[transfer_stop[entry]], too_late)
                for entry in marked[2, :better]:
                    other = transfer_stop[entry]
                    waiting[other] = here + transfer_step[entry]
                    ready_metres[ride + 1, other] = metres
                    marked[0, ready_count] = other
                    ready_count += not is_ready[other]
                    is_ready[other] = True

        # Keep, for this departure, the best number of rides to each stop.
        for stop in range(stops):
            best = rounds - 1
            for row in range(rounds - 2 if penalty else -1, -1, -1):
                if alighted[row, stop] <= alighted[best, stop] + (best - row) * penalty * SECOND:
                    best = row
            found_label[index, stop] = alighted[best, stop]
            found_metres[index, stop] = alighted_metres[best, stop]
