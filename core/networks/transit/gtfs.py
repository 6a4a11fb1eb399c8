"""A GTFS feed as a network with its timetable."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ...arrays import Floats, Integers
from ...errors import listed
from ...progress import Progress
from ...ranges import group_starts
from .feed_set import FEED, FeedSet
from .network import MOST_STOPS, Pattern, TransitNetwork
from .shapes import Projection, on_shape, read_shapes
from .stop_times import read_calls, with_blanks_timed
from .through_trips import through_trips
from .timetable import Timetable, expand_frequencies

WEEK = "monday tuesday wednesday thursday friday saturday sunday"
_RAIL_TYPES = [1, 2, 12, *range(100, 200), *range(300, 700)]
"""Metro, railway and monorail, and their extended route types. Trams are boarded like buses."""
_TRAM_TYPES = [0, *range(900, 1000)]
_NO_STOPS = ["2", "3", "4"]
"""The location types of entrances, corridors and parts of platforms."""
_TRANSFER_IDS = [f"{end}_{kind}" for end in ("from", "to") for kind in ("stop", "route", "trip")]


def read_gtfs(
    path: str | Path,
    project: Callable[[Floats, Floats], tuple[Floats, Floats]],
    *,
    progress: Progress | None = None,
) -> TransitNetwork:
    """Read one GTFS feed or several as a network with its timetable.

    Args:
        path: A ZIP file, a folder, or any of the text files in one; or a folder of such feeds.
        project: From longitudes and latitudes to the x and y of your other tables, in metres, such
            as `pyproj.Transformer.from_crs(4326, 32628, always_xy=True).transform`.
    """
    feed = Feed(Path(path), progress or Progress.in_python())
    return feed.network(lambda lonlat: np.column_stack(project(*lonlat.T)))


class Feed:
    """Opened as far as its stops, which say where on earth it lies."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self.files, self.progress = FeedSet(path, progress), progress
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
        zones = self.files.read("agency.txt", "", "agency_timezone").text("agency_timezone")
        self.zone = str(next(iter(zones), ""))
        if others := sorted(set(zones) - {self.zone, ""}):
            progress.warn(
                f"'{self.name}' also has agencies in {listed(others)}, but all its times are "
                f"read on the clock of {self.zone}."
            )

    def sample_points(self) -> Floats:
        return self.stops[["x", "y"]].to_numpy(copy=True)[:: len(self.stops) // 500 + 1]

    def network(self, to_metres: Projection, *, with_shapes: bool = True) -> TransitNetwork:
        """Without shapes, they are read only if blank times must be filled in along them."""
        calendar, exceptions = self.calendars()
        xy = to_metres(self.stops[["x", "y"]].to_numpy())
        stops = self.stops.assign(x=xy[:, 0], y=xy[:, 1]).dropna()
        if stops.empty:
            raise self.files.error(
                "its stops lie in another part of the world than the layers. Choose this city's "
                "feed."
            )
        lines = self._lines()
        trips = self._trips(lines.index)
        ids = pd.Index(trips.id)
        calls = read_calls(self.files, ids, stops.index, self.progress)

        first = np.flatnonzero(group_starts(calls.trip.to_numpy()))
        trips = trips.take(calls.pop("trip").to_numpy()[first])
        trips = trips.assign(first=first, count=np.diff(first, append=len(calls)))
        if trips["count"].max() > MOST_STOPS:
            raise self.files.error(
                f"a trip calls at {trips['count'].max():,} stops, and the limit is {MOST_STOPS:,}. "
                "Check the trip ids in stop_times.txt."
            )
        xy = stops[["x", "y"]].to_numpy()
        needs_shapes = with_shapes or calls.arrival.hasnans
        shapes = read_shapes(self.files, to_metres) if needs_shapes else {}
        patterns, own = self._patterns(trips, calls, xy, shapes)
        trips["direction"] = pd.Categorical([pattern.direction for pattern in patterns])[own]
        calls["metres"] = np.concatenate([patterns[number].metres for number in own])
        calls = with_blanks_timed(calls.drop(columns="stated"), first)
        trips["departure"] = calls.departure.to_numpy()[first]
        trips["arrival"] = np.maximum.reduceat(calls.arrival.to_numpy(), first)
        self.progress.left_out(trips.arrival.isna().sum(), "GTFS trips with no time at one end")
        trips = trips.dropna(subset="arrival")
        trips = expand_frequencies(trips, self._frequencies(ids), self.files.error)
        transfers = self._transfers()
        through = through_trips(trips, calls, transfers, xy)
        timetable = Timetable(calls, trips, calendar, exceptions, transfers, through, self.zone)
        return TransitNetwork(self.name, stops, lines, patterns, timetable)

    def calendars(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        weeks = self.files.read("calendar.txt", f"service_id start_date end_date {WEEK}")
        dates = self.files.read("calendar_dates.txt", "service_id date exception_type")
        if not len(weeks) and not len(dates):
            raise self.files.error(
                "it has neither calendar.txt nor calendar_dates.txt, so no trip has a day. Add one."
            )
        calendar = {number: weeks.text(day) == "1" for number, day in enumerate(WEEK.split())}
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
        kinds = routes.numbers("route_type")
        columns = {"name": routes.text("route_short_name"), "rail": np.isin(kinds, _RAIL_TYPES)}
        columns["tram"] = np.isin(kinds, _TRAM_TYPES)
        return pd.DataFrame(columns, routes.text("route_id"))

    def _trips(self, lines: pd.Index) -> pd.DataFrame:
        trips = self.files.read(
            "trips.txt",
            "trip_id route_id service_id",
            "direction_id shape_id block_id",
            required=True,
        ).distinct("trip_id")
        table = pd.DataFrame(
            {
                "id": trips.text("trip_id"),
                "line": trips.indices_in("route_id", lines),
                "direction": trips.text("direction_id"),
                "service": trips.text("service_id"),
                "shape": trips.text("shape_id"),
                "block": trips.text("block_id"),
                "feed": trips.table[FEED].to_pandas(),
            }
        )
        self.progress.left_out((table.line < 0).sum(), "GTFS trips of an unknown route")
        return table[table.line >= 0].reset_index(drop=True)

    def _frequencies(self, trips: pd.Index) -> pd.DataFrame:
        rows = self.files.read(
            "frequencies.txt", "trip_id start_time end_time headway_secs", "exact_times"
        )
        columns = {
            "trip": rows.indices_in("trip_id", trips),
            "start": rows.seconds("start_time"),
            "end": rows.seconds("end_time"),
            "headway": rows.numbers("headway_secs"),
            "exact": rows.text("exact_times") == "1",
        }
        return pd.DataFrame(columns).drop_duplicates()

    def _transfers(self) -> pd.DataFrame:
        fields = " ".join(f"{name}_id" for name in _TRANSFER_IDS)
        rows = self.files.read("transfers.txt", "", f"{fields} transfer_type min_transfer_time")
        columns = {name: rows.text(f"{name}_id") for name in _TRANSFER_IDS}
        return pd.DataFrame(columns | {"kind": rows.text("transfer_type")}, dtype=object).assign(
            seconds=rows.numbers("min_transfer_time")
        )

    def _patterns(
        self, trips: pd.DataFrame, calls: pd.DataFrame, xy: Floats, shapes: dict[str, Floats]
    ) -> tuple[list[Pattern], Integers]:
        """The distinct sequences of stops, and each trip's index among them."""
        line, direction, shape, first, count = (
            trips[name].tolist() for name in ("line", "direction", "shape", "first", "count")
        )
        stop, stated = calls.stop.to_numpy(), calls.stated.to_numpy()
        sequences = [stop[start : start + size] for start, size in zip(first, count, strict=True)]
        keys = zip(line, direction, map(np.ndarray.tobytes, sequences), strict=True)
        own = pd.factorize(np.fromiter(keys, object))[0]
        patterns = []
        for trip, runs in zip(
            *np.unique(own, return_index=True, return_counts=True)[1:], strict=True
        ):
            self.progress.check()
            stops = sequences[trip]
            along = stated[first[trip] : first[trip] + count[trip]]
            metres, path = on_shape(xy[stops], along, shapes.get(shape[trip]))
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
