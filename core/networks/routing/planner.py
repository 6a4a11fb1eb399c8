"""The networks of one mode, checked against the places and made into routers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ...arrays import Floats, Integers, Mask
from ...errors import InputError
from ...geometry.pair_limits import check_pairs, sample_of
from ...progress import Progress
from ...tables.table import Table
from ...tables.times.time_text import DAY
from ...threads import in_parallel, slices
from ..streets.network import Snaps, StreetNetwork
from ..streets.rules import StreetMode
from ..transit.network import TransitNetwork
from .medians import Egress
from .paths import Paths
from .routers import Router, StreetRouter, TransitRouter, whole_seconds
from .schedule import build_schedule
from .service_days import check_service, day_text, ordinary_weekday, timetable_of
from .settings import Mode, Routing
from .transfers import build_transfers

_BEYOND_THE_STREETS = 300.0
"""A stop so many metres from any street is also reached in a straight line."""
_ANOTHER_CITY = 20_000.0
_MOST_WALKS = 200_000_000
_VALUES_PER_TASK = 1_000_000


class Places(NamedTuple):
    xy: Floats
    """NaN for a place that has no position, or lies too far from the streets."""
    snaps: Snaps | None

    @property
    def is_usable(self) -> Mask:
        return np.isfinite(self.xy[:, 0])

    def take(self, rows: Integers | Mask) -> "Places":
        return Places(self.xy[rows], self.snaps and Snaps._make(each[rows] for each in self.snaps))


@dataclass(frozen=True)
class Planner:
    mode: Mode
    routing: Routing
    streets: StreetNetwork | None
    network: TransitNetwork | None
    day: int
    """Since 1970, for transit."""

    @classmethod
    def of(
        cls,
        mode: Mode,
        streets: Table | None,
        network: TransitNetwork | None,
        routing: Routing,
        progress: Progress,
    ) -> "Planner":
        day = 0
        if mode == "transit":
            network = _required(network)
            day = ordinary_weekday(network) if routing.day is None else routing.day
            if routing.day is None:
                progress.note(f"The timetable is that of {day_text(day)}, an ordinary day.")
        if streets is None:
            progress.warn(
                f"With no streets (ROADS), each way is {routing.detour:g} times the straight "
                "line, and no river or railway stands in it."
            )
            return cls(mode, routing, None, network, day)
        return cls(
            mode, routing, StreetNetwork.read(streets, _on_streets(mode), progress), network, day
        )

    @property
    def transit(self) -> TransitNetwork:
        return _required(self.network)

    @property
    def street_mode(self) -> StreetMode:
        return _on_streets(self.mode)

    @property
    def description(self) -> str:
        """For a report."""
        routing = self.routing
        if self.mode != "transit":
            ways = {
                "walk": f"on foot at {routing.walk_speed:g} km/h",
                "bicycle": f"by bicycle at {routing.bicycle_speed:g} km/h",
                "car": "by car in free flow, with no time lost to traffic, junctions or parking",
            }
            return f"Times are from door to door {ways[self.mode]}."
        opens = f"{pd.Timestamp(routing.departure_seconds, unit='s'):%H:%M}"
        limit = f" No walk is longer than {routing.max_walk:,.0f} m." if routing.max_walk else ""
        when = f"leaving at {opens}"
        if routing.window > 1:
            when = f"as the median of leaving in each of the {routing.window} minutes from {opens}"
        return (
            f"Times are from door to door by transit and on foot on {day_text(self.day)}, {when}. "
            f"They include every walk and wait, and take the timetable as kept.{limit}"
        )

    def places(self, xy: Floats, table: Table, what: str, progress: Progress) -> Places:
        """Stops if most of them cannot be routed."""
        known = np.isfinite(xy).all(axis=1)
        progress.left_out((~known).sum(), f"{what} with no position")
        places = self.snapped(xy, progress)
        if self.streets and (far := (known & ~places.is_usable).sum()):
            how_far = f"over {self.routing.street_distance:,.0f} m from any usable street"
            if 2 * far > known.sum():
                raise table.error(
                    f"{far:,} of its {known.sum():,} features lie {how_far} of "
                    f"'{self.streets.name}'. Give streets (ROADS) that cover them, check the CRS "
                    "of both layers and that X and Y are not swapped, or raise STREET_DISTANCE."
                )
            progress.left_out(far, f"{what} {how_far}")
        if self.streets and places.snaps:
            on_island = self.streets.on_island[places.snaps.segment[places.is_usable]]
            if on_island.any():
                progress.warn(
                    f"{on_island.sum():,} {what} lie on streets that do not join the main network, "
                    "as on an island or behind a gate."
                )
        return places

    def snapped(self, xy: Floats, progress: Progress) -> Places:
        if self.streets is None:
            return Places(xy, None)
        snaps = self.streets.snap(xy, self.routing.street_distance, progress)
        return Places(np.where(snaps.segment[:, None] >= 0, xy, np.nan), snaps)

    def router(self, origins: Places, destinations: Places, progress: Progress) -> Router:
        """Between places that are all usable."""
        if self.mode == "transit":
            start = self.routing.departure_seconds
            return self.transit_router(origins, destinations, (start, start), progress)
        paths = self._paths([origins, destinations], np.zeros(0, int))
        count = len(origins.xy)
        return StreetRouter(paths, np.arange(count), slice(count, None), self.routing)

    def transit_router(
        self,
        origins: Places,
        destinations: Places,
        starts: tuple[int, int],
        progress: Progress,
        *,
        in_pairs: bool = False,
    ) -> TransitRouter:
        """`starts` are the seconds of the day at which the first and the last window open.

        A router for trips `in_pairs` answers only `rides`.
        """
        network, routing = self.transit, self.routing
        timetable = timetable_of(network)
        _require_nearby(network, origins.xy, routing, progress)
        first, last = (timetable.instant(self.day * DAY + start) for start in starts)
        runs = timetable.runs(first, last + 60 * (routing.departures + routing.max_minutes))
        check_service(network, self.day, not runs.empty, progress)
        schedule, stops = build_schedule(network, runs, first, progress)

        xy = stops[["x", "y"]].to_numpy(float)
        snaps = self.snapped(xy, progress.part(0, 0.1)).snaps
        beyond = np.zeros(0, int)
        if snaps is not None:
            beyond = np.flatnonzero((snaps.gap > _BEYOND_THE_STREETS) | (snaps.segment < 0))
            if len(beyond):
                progress.note(
                    f"{len(beyond):,} stops beyond the streets are reached in straight lines."
                )
        walks = self._paths([Places(xy, snaps), destinations, origins], beyond)
        ends = slice(len(xy), len(xy) + len(destinations.xy))
        targets = slice(len(xy) if in_pairs else ends.stop)
        stop, point, seconds = _walks_from_stops(
            walks, len(xy), targets, routing, progress.part(0.1, 1)
        )

        is_stop = point < len(xy)
        between = stop[is_stop], point[is_stop], seconds[is_stop]
        transfers = build_transfers(between, schedule, stops, timetable.transfers, routing)
        order = np.flatnonzero(~is_stop)
        order = order[np.argsort(point[order], kind="stable")]
        first_entry = np.searchsorted(point[order], np.arange(ends.start, ends.stop + 1))
        egress = Egress(
            first_entry.astype(np.uint32), stop[order].astype(np.uint32), seconds[order]
        )
        sources = ends.stop + np.arange(len(origins.xy))
        return TransitRouter(walks, sources, ends, routing, schedule, transfers, egress)

    def _paths(self, groups: list[Places], off_street: Integers) -> Paths:
        xy = np.vstack([group.xy for group in groups])
        if self.streets is None:
            return Paths.straight(xy, self.street_mode, self.routing)
        snaps = Snaps.joined([group.snaps for group in groups if group.snaps])
        return Paths.along(self.streets, xy, snaps, off_street, self.routing)


def origin_tasks(origins: int, destinations: int) -> list[slice]:
    """Small enough to hold little, and to answer a cancel soon."""
    return slices(origins, int(np.clip(_VALUES_PER_TASK // max(destinations, 1), 1, 16)))


def _required(network: TransitNetwork | None) -> TransitNetwork:
    if network is None:
        raise InputError("Transit needs a timetable. Give GTFS, or choose another MODE.")
    return network


def _on_streets(mode: Mode) -> StreetMode:
    return "walk" if mode == "transit" else mode


def _require_nearby(
    network: TransitNetwork, origins: Floats, routing: Routing, progress: Progress
) -> None:
    nearest = KDTree(network.xy).query(origins)[0].min()
    if nearest > max(_ANOTHER_CITY, routing.max_walk):
        raise InputError(
            f"The nearest stop of '{network.name}' lies {nearest / 1000:,.0f} km from the places. "
            "Choose this city's feed, or check the CRS of the places."
        )
    if nearest * routing.walk_pace > routing.longest_walk:
        progress.warn(
            f"No stop of '{network.name}' is within a walk of any origin: the nearest lies "
            f"{nearest:,.0f} m away. Check the feed, or raise MAX_WALK."
        )


def _walks_from_stops(
    walks: Paths, stops: int, targets: slice, routing: Routing, progress: Progress
) -> tuple[Integers, Integers, Integers]:
    """Each stop with each target within a walk of it, and its seconds."""

    def from_some(sources: Integers) -> tuple[Integers, Integers, Integers]:
        seconds = walks.times(sources, targets, routing.longest_walk)[0]
        row, point = np.nonzero(np.isfinite(seconds))
        return sources[row], point.astype(np.int32), whole_seconds(seconds[row, point])

    every = np.arange(stops, dtype=np.int32)
    if stops * targets.stop > _MOST_WALKS:
        some, share = sample_of(walks.xy[:stops])
        reach = routing.longest_walk / routing.walk_pace / routing.detour
        count = share * KDTree(walks.xy[targets]).count_neighbors(KDTree(some), reach)
        advice = "Choose a shorter MAX_WALK, fewer places, or a feed cut down to the region."
        check_pairs(count, _MOST_WALKS, "walks from a stop to a place or another stop", advice)
    tasks = [every[part] for part in origin_tasks(stops, targets.stop)]
    stop, point, seconds = zip(*in_parallel(from_some, tasks or [every], progress), strict=True)
    return np.concatenate(stop), np.concatenate(point), np.concatenate(seconds)
