"""A GTFS feed as a network with its timetable."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from ..arrays import Floats, Integers
from ..geometry.coordinates import cumulative_length, subpath
from ..progress import Progress
from ..ranges import group_bounds, group_starts
from ..tables.times.time_text import DAY
from .gtfs_files import FeedFiles
from .timetable import Timetable, expand_frequencies
from .transit_network import MOST_STOPS, Pattern, TransitNetwork

_WEEK = "monday tuesday wednesday thursday friday saturday sunday"
_RAIL_TYPES = [1, 2, 12, *range(100, 200), *range(300, 700)]
"""Metro, railway and monorail, and their extended route types. Trams are boarded like buses."""
_NO_STOPS = ["2", "3", "4"]
"""The location types of entrances, corridors and parts of platforms."""
_FURTHEST_FROM_SHAPE = 300.0
_SHAPE_TOLERANCE = 3.0

Projection = Callable[[Floats], Floats]
"""From rows of longitude and latitude to rows of x and y in metres."""


def read_gtfs(
    path: str | Path,
    project: Callable[[Floats, Floats], tuple[Floats, Floats]],
    *,
    progress: Progress | None = None,
) -> TransitNetwork:
    """Read a GTFS feed as a network with its timetable.

    Args:
        path: A ZIP file, a folder, or any of the text files in one.
        project: From longitudes and latitudes to the x and y of your other tables, in metres, such
            as `pyproj.Transformer.from_crs(4326, 32628, always_xy=True).transform`.
    """
    feed = Feed(Path(path), progress or Progress.in_python())
    return feed.network(lambda lonlat: np.column_stack(project(*lonlat.T)))


class Feed:
    """Opened as far as its stops, which say where on earth it lies."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self.files, self.progress = FeedFiles(path, progress), progress
        self.name, self.crs = path.name, "EPSG:4326"
        stops = self.files.read(
            "stops.txt",
            "stop_id stop_lat stop_lon",
            "stop_name location_type parent_station",
            required=True,
        ).distinct("stop_id")
        x, y = stops.degrees("stop").T
        names = {"name": stops.text("stop_name"), "parent": stops.text("parent_station")}
        usable = np.isfinite(x) & ~np.isin(stops.text("location_type"), _NO_STOPS)
        self.stops = pd.DataFrame({"x": x, "y": y} | names, stops.text("stop_id"))[usable]
        if self.stops.empty:
            raise self.files.error("no stop in stops.txt has a position. Choose a complete feed.")
        zones = self.files.read("agency.txt", "", "agency_timezone")
        self.zone = str(next(iter(zones.text("agency_timezone")), ""))

    def sample_points(self) -> Floats:
        return self.stops[["x", "y"]].to_numpy(copy=True)[:: len(self.stops) // 500 + 1]

    def network(self, to_metres: Projection) -> TransitNetwork:
        calendar, exceptions = self._calendars()
        xy = to_metres(self.stops[["x", "y"]].to_numpy())
        stops = self.stops.assign(x=xy[:, 0], y=xy[:, 1]).dropna()
        lines = self._lines()
        trips = self._trips(lines.index)
        ids = pd.Index(trips.id)
        calls = self._calls(ids, stops.index)

        first = np.flatnonzero(group_starts(calls.trip.to_numpy()))
        trips = trips.take(calls.pop("trip").to_numpy()[first])
        trips = trips.assign(first=first, count=np.diff(first, append=len(calls)))
        if trips["count"].max() > MOST_STOPS:
            raise self.files.error(
                f"a trip calls at {trips['count'].max():,} stops, and the limit is {MOST_STOPS:,}. "
                "Check the trip ids in stop_times.txt."
            )
        xy = stops[["x", "y"]].to_numpy()
        patterns, own = self._patterns(trips, calls.stop.to_numpy(), xy, self._shapes(to_metres))
        trips["direction"] = pd.Categorical([pattern.direction for pattern in patterns])[own]
        calls["metres"] = np.concatenate([patterns[number].metres for number in own])
        calls = _with_blanks_timed(calls, first)
        untimed = np.logical_or.reduceat(calls.arrival.isna().to_numpy(), first)
        self.progress.left_out(int(untimed.sum()), "GTFS trips with no time at one end")
        trips = expand_frequencies(trips[~untimed], calls, self._frequencies(ids), self.files.error)
        timetable = Timetable(calls, trips, calendar, exceptions)
        return TransitNetwork(self.name, stops, lines, patterns, timetable, time_zone=self.zone)

    def _calendars(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        weeks = self.files.read("calendar.txt", f"service_id start_date end_date {_WEEK}")
        dates = self.files.read("calendar_dates.txt", "service_id date exception_type")
        if not len(weeks) and not len(dates):
            raise self.files.error(
                "it has neither calendar.txt nor calendar_dates.txt, so no trip has a day. Add one."
            )
        calendar = {number: weeks.text(day) == "1" for number, day in enumerate(_WEEK.split())}
        span = {"start": weeks.days("start_date"), "end": weeks.days("end_date")}
        changes = {"day": dates.days("date"), "added": dates.text("exception_type") == "1"}
        return (
            pd.DataFrame(calendar).assign(service=weeks.text("service_id"), **span),
            pd.DataFrame({"service": dates.text("service_id"), **changes}),
        )

    def _lines(self) -> pd.DataFrame:
        routes = self.files.read(
            "routes.txt", "route_id", "route_short_name route_type", required=True
        ).distinct("route_id")
        rail = np.isin(routes.numbers("route_type"), _RAIL_TYPES)
        columns = {"name": routes.text("route_short_name"), "rail": rail}
        return pd.DataFrame(columns, routes.text("route_id"))

    def _trips(self, lines: pd.Index) -> pd.DataFrame:
        trips = self.files.read(
            "trips.txt", "trip_id route_id service_id", "direction_id shape_id", required=True
        ).distinct("trip_id")
        table = pd.DataFrame(
            {
                "id": trips.text("trip_id"),
                "line": trips.indices_in("route_id", lines),
                "direction": trips.text("direction_id"),
                "service": trips.text("service_id"),
                "shape": trips.text("shape_id"),
            }
        )
        self.progress.left_out((table.line < 0).sum(), "GTFS trips of an unknown route")
        return table[table.line >= 0].reset_index(drop=True)

    def _calls(self, trips: pd.Index, stops: pd.Index) -> pd.DataFrame:
        times = self.files.read(
            "stop_times.txt",
            "trip_id stop_id stop_sequence",
            "arrival_time departure_time",
            required=True,
        )
        trip, stop = times.indices_in("trip_id", trips), times.indices_in("stop_id", stops)
        arrival, departure = times.seconds("arrival_time"), times.seconds("departure_time")
        known = (trip >= 0) & (stop >= 0)
        known &= np.bincount(trip[known], minlength=len(trips) + 1)[trip] > 1
        if not known.any():
            raise self.files.error(
                "no trip in stop_times.txt calls at two stops of stops.txt. Check their ids."
            )
        self.progress.left_out((~known).sum(), "GTFS stop times of an unknown trip or stop")
        order = np.lexsort((times.numbers("stop_sequence"), trip))
        order = order[known[order]]
        trip, times_of_day = trip[order], np.column_stack([arrival, departure])[order]
        arrival, departure = _past_midnight(times_of_day.ravel(), trip.repeat(2)).reshape(-1, 2).T
        columns = {"arrival": np.fmin(arrival, departure), "departure": np.fmax(arrival, departure)}
        return pd.DataFrame(columns | {"trip": trip, "stop": stop[order]})

    def _frequencies(self, trips: pd.Index) -> pd.DataFrame:
        rows = self.files.read("frequencies.txt", "trip_id start_time end_time headway_secs")
        columns = {"start": rows.seconds("start_time"), "end": rows.seconds("end_time")}
        return pd.DataFrame(
            columns
            | {"trip": rows.indices_in("trip_id", trips), "step": rows.numbers("headway_secs")}
        ).drop_duplicates()

    def _shapes(self, to_metres: Projection) -> dict[str, Floats]:
        rows = self.files.read("shapes.txt", "shape_id shape_pt_lon shape_pt_lat shape_pt_sequence")
        xy = to_metres(rows.degrees("shape_pt"))
        shape, names = pd.factorize(rows.text("shape_id"))
        order = np.lexsort((rows.numbers("shape_pt_sequence"), shape))
        order = order[np.isfinite(xy[order, 0])]
        return {
            names[shape[points[0]]]: shapely.get_coordinates(
                shapely.simplify(
                    shapely.linestrings(xy[points]), _SHAPE_TOLERANCE, preserve_topology=False
                )
            )
            for points in np.split(order, np.flatnonzero(group_starts(shape[order])))
            if len(points) > 1
        }

    def _patterns(
        self, trips: pd.DataFrame, stop: Integers, xy: Floats, shapes: dict[str, Floats]
    ) -> tuple[list[Pattern], Integers]:
        """The distinct sequences of stops, and each trip's index among them."""
        line, direction, shape, first, count = (
            trips[name].tolist() for name in ("line", "direction", "shape", "first", "count")
        )
        sequences = [stop[start : start + size] for start, size in zip(first, count, strict=True)]
        keys = zip(line, direction, map(np.ndarray.tobytes, sequences), strict=True)
        own = pd.factorize(np.fromiter(keys, object))[0]
        patterns = []
        for trip, runs in zip(
            *np.unique(own, return_index=True, return_counts=True)[1:], strict=True
        ):
            self.progress.check()
            stops = sequences[trip]
            metres, path = _on_shape(xy[stops], shapes.get(shape[trip]))
            patterns.append(Pattern(line[trip], direction[trip], stops, metres, path, runs))
        return _with_directions(patterns, xy), own


def _with_directions(patterns: list[Pattern], xy: Floats) -> list[Pattern]:
    """Where the feed gives none: 0 along the line's most run pattern, and 1 against it."""
    main = {p.line: p for p in sorted(patterns, key=lambda p: p.trips) if not p.direction}

    def direction(pattern: Pattern) -> str:
        beside = KDTree(xy[main[pattern.line].stops]).query(xy[pattern.stops])[1]
        against = pattern is not main[pattern.line] and np.sign(np.diff(beside)).sum() < 0
        return str(int(against))

    return [p if p.direction else replace(p, direction=direction(p)) for p in patterns]


def _past_midnight(seconds: Floats, trip: Integers) -> Floats:
    """Some feeds write 00:05 after 23:58, where GTFS wants 24:05."""
    timed = np.flatnonzero(np.isfinite(seconds))
    wraps = np.cumsum(np.diff(seconds[timed], prepend=0) < -DAY / 2)
    seconds[timed] += DAY * (wraps - wraps[group_bounds(group_starts(trip[timed]))[0]])
    return seconds


def _on_shape(stops: Floats, shape: Floats | None) -> tuple[Floats, Floats | None]:
    """Where the stops lie along the shape, in order even where it passes one of them twice."""
    if shape is None or len(shape) < 2:
        return cumulative_length(stops), None
    step, offset = np.diff(shape, axis=0), stops[:, None] - shape[:-1]
    share = ((offset * step).sum(axis=2) / np.maximum((step**2).sum(axis=1), 1e-9)).clip(0, 1)
    gap = np.linalg.norm(offset - share[..., None] * step, axis=2)
    metres = cumulative_length(shape)[:-1] + share * np.hypot(*step.T)

    cost = gap.copy()
    for stop in range(1, len(stops)):
        same_segment = cost[stop - 1] + (metres[stop - 1] - metres[stop]).clip(0)
        earlier = np.append(np.inf, np.minimum.accumulate(cost[stop - 1])[:-1])
        cost[stop] += np.minimum(same_segment, earlier)
    segments = [int(cost[-1].argmin())]
    for stop in range(len(stops) - 2, -1, -1):
        before = cost[stop, : segments[-1] + 1].copy()
        before[-1] += max(0, metres[stop, segments[-1]] - metres[stop + 1, segments[-1]])
        segments.append(int(before.argmin()))

    chosen = np.arange(len(stops)), segments[::-1]
    found = np.maximum.accumulate(metres[chosen])
    if (
        gap[chosen].max() > _FURTHEST_FROM_SHAPE
        or found[-1] - found[0] < cumulative_length(stops)[-1] / 2
    ):
        return cumulative_length(stops), None  # the shape of another trip, or one drawn backwards
    return found - found[0], subpath(shape, found[0], found[-1])


def _with_blanks_timed(calls: pd.DataFrame, first: Integers) -> pd.DataFrame:
    """A stop with no time is passed at the even speed between its timed neighbours."""
    blank = calls.arrival.isna()
    if not blank.any():
        return calls
    trip = np.searchsorted(first, np.arange(len(calls)), "right")
    timed = calls.mask(blank).groupby(trip)
    before, after = timed.ffill(), timed.bfill()
    share = ((calls.metres - before.metres) / (after.metres - before.metres)).fillna(0)
    passing = before.departure + share * (after.arrival - before.departure)
    return calls.fillna({"arrival": passing, "departure": passing})
