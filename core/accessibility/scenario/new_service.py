"""New lines as rows of a GTFS feed."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import shapely

from ...arrays import Floats
from ...geometry.coordinates import subpath
from ...networks.transit.gtfs import WEEK
from ...tables.times.periods import Period
from .feed_tables import FeedTables
from .new_lines import NewLine

ROUTE_TYPES = {"metro": 1, "tram": 0, "bus": 3, "rail": 2}

ToDegrees = Callable[[Floats, Floats], tuple[Floats, Floats]]


def add_lines(
    feed: FeedTables,
    lines: list[NewLine],
    route_type: int,
    hours: Period,
    dates: tuple[str, str],
    to_degrees: ToDegrees,
) -> pd.DataFrame:
    """Each runs both ways, every day between the dates. Gives their stops."""
    prefix, taken = (
        "new",
        set().union(*map(feed.ids, ("stop", "route", "trip", "service", "shape"))),
    )
    while any(each.startswith(f"{prefix}-") for each in taken):  # a scenario on top of another
        prefix += "er"
    service = {"service_id": f"{prefix}-daily"}
    week = dict.fromkeys(WEEK.split(), 1) | {"start_date": dates[0], "end_date": dates[1]}
    files: dict[str, list[pd.DataFrame]] = {"calendar": [pd.DataFrame([service | week])]}
    agencies = feed.tables["agency"]
    has_id = "agency_id" in agencies.column_names
    agency = {"agency_id": agencies["agency_id"][0].as_py() or ""} if has_id else {}
    end = hours.end if hours.end > hours.start else hours.end + 1440
    period = {"start_time": _clock(60 * hours.start), "end_time": _clock(60 * end)}

    def add(stem: str, columns: dict[str, object], count: int = 1) -> None:
        files.setdefault(stem, []).append(pd.DataFrame(columns, range(count)))

    def degrees(xy: Floats, name: str) -> dict[str, object]:
        lon, lat = to_degrees(xy[:, 0], xy[:, 1])
        return {f"{name}_lat": [f"{v:.7f}" for v in lat], f"{name}_lon": [f"{v:.7f}" for v in lon]}

    all_stops = []
    for number, line in enumerate(lines, 1):
        route, count = f"{prefix}-{number}", len(line.stops)
        ids = np.array([f"{route}-{stop}" for stop in range(1, count + 1)])
        all_stops.append(line.stops.assign(stop=ids, line=line.name))
        names = {"stop_id": ids, "stop_name": line.stops["name"].to_numpy()}
        add("stops", names | degrees(line.stops[["x", "y"]].to_numpy(), "stop"), count)
        add(
            "routes",
            {"route_id": route, **agency, "route_short_name": line.name, "route_type": route_type},
        )
        metres, corners = line.stops.metres.to_numpy(), shapely.get_coordinates(line.path)
        laps = np.vstack([corners, corners[1:]]) if line.path.is_closed else corners
        path = subpath(laps, metres[0], metres[-1])
        for direction, step in enumerate((1, -1)):
            trip = {"trip_id": f"{route}-{'ab'[direction]}"}
            shape = {"shape_id": trip["trip_id"]}
            add("trips", {"route_id": route, **service, **trip, "direction_id": direction, **shape})
            seconds = np.abs(metres[::step] - metres[::step][0]) * 3.6 / line.speed
            times = [_clock(60 * hours.start + each) for each in seconds]
            calls = {"arrival_time": times, "departure_time": times, "stop_id": ids[::step]}
            add("stop_times", {**trip, **calls, "stop_sequence": range(1, count + 1)}, count)
            headway = {"headway_secs": round(60 * line.headway), "exact_times": 0}
            add("frequencies", {**trip, **period, **headway})
            points = degrees(path[::step], "shape_pt") | {"shape_pt_sequence": range(len(path))}
            add("shapes", {**shape, **points}, len(path))
    for stem, parts in files.items():
        feed.append(stem, pd.concat(parts))
    return pd.concat(all_stops, ignore_index=True)


def _clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"
