"""Counts of the links between places, in sparse matrices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from ...arrays import Floats, Integers
from ...privacy import Tally
from ...progress import Progress
from ...ranges import sums_by
from ...tables.times.periods import Period
from ...threads import cancellable
from .places import Places

DISTANCE_EDGES = (1, 2, 5, 10, 20, 50)
"""Kilometres between the classes of a summary."""


@dataclass(frozen=True)
class SingleLinks:
    """Single links, or several alike where `counts` says so."""

    origins: Integers
    destinations: Integers
    counts: Floats
    people: Integers
    """-1 where unknown."""
    seconds: Floats
    """Local; NaN where unknown."""


@dataclass(frozen=True)
class LinkCounts:
    """Sparse matrices from origin to destination. Counts of different people add up."""

    counts: sparse.csr_matrix
    people: sparse.csr_matrix | None
    by_period: list[sparse.csr_matrix]
    by_place: Tally
    by_distance: Tally

    def __add__(self, other: "LinkCounts") -> "LinkCounts":
        return LinkCounts(
            self.counts + other.counts,
            None if self.people is None else self.people + other.people,
            [one + two for one, two in zip(self.by_period, other.by_period, strict=True)],
            self.by_place + other.by_place,
            self.by_distance + other.by_distance,
        )


def link_trips(
    trips: SingleLinks, places: Places, periods: Sequence[Period], progress: Progress
) -> LinkCounts:
    faults = {
        "with no origin or no destination": (trips.origins < 0) | (trips.destinations < 0),
        "with no count, or a count of 0": ~(trips.counts > 0),
        "that start and end at one place": trips.origins == trips.destinations,
    }
    usable = progress.usable("trips", faults)
    if periods and (untimed := np.count_nonzero(usable & np.isnan(trips.seconds))):
        progress.warn(f"{untimed:,} trips have no time, and count in no period.")
    singles = SingleLinks(*(values[usable] for values in vars(trips).values()))
    counted = cancellable(lambda: count_links(singles, places, periods), progress)
    if (singles.people >= 0).any():
        return counted
    # A few broad classes of length tell nothing of anybody, so there each trip passes for a person.
    trip_counts = counted.by_distance.amounts
    return replace(
        counted, people=None, by_distance=Tally(trip_counts, trip_counts.astype(np.int64))
    )


def count_links(singles: SingleLinks, places: Places, periods: Sequence[Period]) -> LinkCounts:
    size, ends = len(places.xy), (singles.origins, singles.destinations)
    pairs, pair = np.unique(ends[0].astype(np.int64) * size + ends[1], return_inverse=True)
    links = Tally.of(pair, len(pairs), singles.people, singles.counts)
    matrix = partial(_matrix, np.divmod(pairs, size), size)
    bands = np.searchsorted(DISTANCE_EDGES, places.kilometres(*ends), "right")
    return LinkCounts(
        matrix(links.amounts.astype(float)),
        matrix(np.maximum(links.people, 1).astype(np.int32)),
        [
            matrix(
                sums_by(
                    pair, np.where(period.holds(singles.seconds), singles.counts, 0), len(pairs)
                )
            )
            for period in periods
        ],
        Tally.of(
            np.concatenate(ends), size, np.tile(singles.people, 2), np.tile(singles.counts, 2)
        ),
        Tally.of(bands, len(DISTANCE_EDGES) + 1, singles.people, singles.counts),
    )


def _matrix(cells: tuple[Integers, Integers], size: int, values: Floats) -> sparse.csr_matrix:
    return sparse.csr_matrix((values, cells), shape=(size, size))


def whole_if_possible(counts: Floats) -> Floats | Integers:
    """Integers, unless trips came with fractional weights."""
    whole = counts.astype(np.int64)
    return whole if (whole == counts).all() else counts
