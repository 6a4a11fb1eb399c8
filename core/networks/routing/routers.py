"""Travel times from some origins to all destinations. A router holds only arrays, so that it can
be sent to a cluster."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Integers
from .medians import Egress, Journeys, median_journeys, median_seconds
from .paths import Paths
from .raptor import NEVER, SECOND, WALK_SECOND, Labels, Limits, Schedule, Transfers, search_window
from .settings import Routing
from .transfers import BOARDING_SECONDS
from .usual_journey import usual_journey


def in_minutes(seconds: Floats) -> Floats:
    """Rounded as the outputs are, so that a saved matrix gives the same accessibility."""
    return np.round(np.asarray(seconds, float) / 60, 3)


def whole_seconds(seconds: Floats) -> Integers:
    return np.minimum(seconds, NEVER).round().astype(np.int32)


@dataclass(frozen=True)
class StreetRouter:
    paths: Paths
    origins: Integers
    destinations: slice
    """Both among the points of the paths."""
    routing: Routing

    def seconds(self, origins: slice, wanted: float) -> Floats:
        """A row for each of these origins. Times past `wanted` may be left infinite."""
        limit = min(wanted, 60 * self.routing.max_minutes)
        return self.paths.times(self.origins[origins], self.destinations, limit)[0]

    def details(self, origins: slice) -> dict[str, Floats]:
        limit = 60 * self.routing.max_minutes
        seconds, metres = self.paths.times(self.origins[origins], self.destinations, limit)
        return {"seconds": seconds, "metres": metres}


@dataclass(frozen=True)
class TransitRouter:
    walks: Paths
    """The stops of the schedule are its first points."""
    origins: Integers
    destinations: slice
    routing: Routing
    schedule: Schedule
    transfers: Transfers
    egress: Egress

    def seconds(self, origins: slice, wanted: float) -> Floats:
        # The mean of two middle journeys is within `wanted` only if both are within twice that.
        most = int(min(self._most_seconds, wanted * (2 - self.routing.departures % 2)))
        limits, departures = (int(min(wanted, most)), most), self._departures
        rows = [
            median_seconds(alighted, departures, self.egress, direct, limits)
            for alighted, direct in self._searches(origins, most)
        ]
        return np.array(rows)

    def details(self, origins: slice) -> dict[str, Floats]:
        most, departures = self._most_seconds, self._departures
        rows = [
            median_journeys(alighted, departures, self.egress, direct, (most, most))
            for alighted, direct in self._searches(origins, most)
        ]
        return dict(zip(Journeys._fields, np.stack(rows, axis=1), strict=True))

    def rides(self, trips: slice, starts: Integers, transfer_penalty: int) -> Floats:
        """A row of `usual_journey` for each of these trips, from an origin to the destination of
        the same number, `starts` seconds into the schedule. Each has at least one ride."""
        limits = Limits(self.routing.max_rides, self._most_seconds, transfer_penalty)
        ends = self.origins[trips], self.destinations.start + np.arange(trips.start, trips.stop)
        first, last = (
            whole_seconds(
                self.walks.times(end, slice(self._stop_count), self.routing.longest_walk)[0]
            )
            for end in ends
        )
        rows = []
        for start, to_stops, from_stops in zip(starts, first, last, strict=True):
            departures = start + self._departures
            alighted = self._search(to_stops, departures, limits, from_stops)
            rows.append(usual_journey(alighted, departures, from_stops, limits))
        return np.array(rows)

    @property
    def _stop_count(self) -> int:
        return len(self.schedule.first_boarding) - 1

    @property
    def _most_seconds(self) -> int:
        return int(60 * self.routing.max_minutes)

    @property
    def _departures(self) -> Integers:
        return 60 * np.arange(self.routing.departures, dtype=np.int64)

    def _searches(self, origins: slice, most: int) -> Iterator[tuple[Labels, Integers]]:
        """For each origin: its arrivals at the stops, and its walks to the destinations."""
        longest = min(self.routing.longest_walk, most)
        walks = self.walks.times(self.origins[origins], slice(self.destinations.stop), longest)[0]
        limits = Limits(self.routing.max_rides, most)
        no_egress = np.full(self._stop_count, NEVER, np.int32)
        for row in whole_seconds(walks):
            to_stops = row[: self._stop_count]
            yield (
                self._search(to_stops, self._departures, limits, no_egress),
                row[self.destinations],
            )

    def _search(
        self, to_stops: Integers, departures: Integers, limits: Limits, egress: Integers
    ) -> Labels:
        near = np.flatnonzero(to_stops < NEVER).astype(np.uint32)
        walks = to_stops[near].astype(np.int64)
        access = near, (walks + BOARDING_SECONDS) * SECOND + walks * WALK_SECOND
        return search_window(self.schedule, self.transfers, access, departures, limits, egress)


Router = StreetRouter | TransitRouter
