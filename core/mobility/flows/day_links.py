"""Links between the stays that one person makes in one day."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...arrays import Floats, Integers
from ...compiled import kernel, subroutine
from ...errors import InputError
from ...progress import Progress
from ...tables.times.periods import Period
from ...tables.times.readings import Times
from ...tables.times.time_text import DAY
from ...threads import stream
from ..stays.tracks import Tracks, track_batches
from .links import LinkCounts, SingleLinks, count_links
from .places import Places
from .visits import Visits

MOST_LINKS_OF_A_BATCH = 20_000_000
_BATCHES_PER_SUM = 32


def link_visits(
    visits: Visits, places: Places, periods: Sequence[Period], consecutive: bool, progress: Progress
) -> list[LinkCounts]:
    """Link the stays that one person made in one day. The counts are still to be added up."""
    faults = {
        "with no user": visits.people < 0,
        "with no time": np.isnan(visits.arrival),
        "with no place or no position": visits.places < 0,
    }
    batches = track_batches(visits.people, progress.usable("stays", faults))
    faults.clear()

    def count(tracks: Tracks) -> LinkCounts:
        return count_links(
            _single_links(visits, len(places.xy), consecutive, tracks), places, periods
        )

    sums: list[LinkCounts] = []
    for done, counted in enumerate(stream(count, batches, progress)):
        if done % _BATCHES_PER_SUM:
            counted += sums.pop()
        sums.append(counted)
    return sums


def add_up(sums: list[LinkCounts], progress: Progress) -> LinkCounts:
    """Empties the list, adding those of like size first."""
    while len(sums) > 1:
        progress.check()
        sums.append(sums.pop(0) + sums.pop(0))
    return sums.pop()


def _single_links(
    visits: Visits, place_count: int, consecutive: bool, tracks: Tracks
) -> SingleLinks:
    rows = tracks.in_time_order(visits.arrival, [visits.last_day, visits.places])
    arrival = Times(visits.arrival[rows], visits.zone).local_seconds()
    first_day, last_day = np.floor(arrival / DAY), visits.last_day[rows]
    people, places = tracks.people, visits.places[rows]
    if consecutive:
        linked = (people[1:] == people[:-1]) & (first_day[1:] <= last_day[:-1])
        ends: Integers = np.flatnonzero(linked & (places[1:] != places[:-1])) + 1
        origins, counts = places[ends - 1], np.ones(len(ends))
    else:
        pair_up = partial(_pair_up, tracks.starts, places, first_day, last_day, place_count)
        size = pair_up(np.empty((0, 3), np.int32))
        if size > MOST_LINKS_OF_A_BATCH:
            raise InputError(
                "People have so many stays in a day that the pairs of one or a few give over "
                f"{MOST_LINKS_OF_A_BATCH:,} links. Check the user and time fields, or set "
                "LINK_RULE to 'Consecutive stays only'."
            )
        pair_up(found := np.empty((size, 3), np.int32))
        origins, ends, counts = found[:, 0], found[:, 1], found[:, 2].astype(float)
    return SingleLinks(origins, places[ends], counts, people[ends], arrival[ends])


@kernel
def _pair_up(
    starts: Integers,
    places: Integers,
    first_day: Floats,
    last_day: Integers,
    place_count: int,
    found: Integers,
) -> int:
    """Count the links, and fill `found` if it has room: earlier place, later stay, how many.

    The day's earlier stays are tallied by place, so many stays at few places are not quadratic.
    """
    tally, listed = np.zeros(place_count, np.int32), np.zeros(place_count, np.int32)
    today = np.zeros(len(places), np.int32)
    count = stay_count = listed_count = 0
    for track in range(len(starts) - 1):
        for stay in range(starts[track], starts[track + 1]):
            if stay == starts[track] or first_day[stay] > first_day[stay - 1]:
                for entry in range(listed_count):
                    tally[listed[entry]] = 0
                lasting = listed_count = 0
                for entry in range(stay_count):
                    earlier = today[entry]
                    if earlier >= starts[track] and last_day[earlier] >= first_day[stay]:
                        today[lasting] = earlier
                        lasting += 1
                        listed_count = _enter(places[earlier], tally, listed, listed_count)
                stay_count = lasting
            for entry in range(listed_count):
                origin = listed[entry]
                if origin != places[stay]:
                    if count < len(found):
                        found[count, 0], found[count, 1] = origin, stay
                        found[count, 2] = tally[origin]
                    count += 1
            if count > MOST_LINKS_OF_A_BATCH:
                return count
            today[stay_count] = stay
            stay_count += 1
            listed_count = _enter(places[stay], tally, listed, listed_count)
    return count


@subroutine
def _enter(place: int, tally: Integers, listed: Integers, listed_count: int) -> int:
    tally[place] += 1
    if tally[place] > 1:
        return listed_count
    listed[listed_count] = place
    return listed_count + 1
