"""The timetable as a GTFS feed."""

import io
import zipfile

import numpy as np
import pandas as pd

from ...core.arrays import Floats
from ...core.geometry.coordinates import cumulative_length
from ..city import City
from ..degrees import to_degrees
from ..parts.streets import stations
from . import trains
from .buses import HOUR, BusLine, stamps, timetable
from .riders import places

_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def place_ids(city: City) -> np.ndarray:
    stop_count = len(places(city)) - len(city.stations)
    return np.array([*map(str, range(1, stop_count + 1)), *trains.station_ids(city)], object)


def gtfs(city: City, lines: list[BusLine]) -> bytes:
    ids = place_ids(city)
    stop_count = len(ids) - len(city.stations)
    trips, calls, shapes = [], [], []

    def add(route: str, way: int, stops: np.ndarray, times: Floats, path: Floats) -> None:
        shape = f"{route}-{way}"
        names = np.array([f"{shape}-{number + 1}" for number in range(len(times))])
        trip = {"route_id": route, "service_id": "weekdays", "trip_id": names}
        trips.append(pd.DataFrame(trip | {"direction_id": way, "shape_id": shape}))
        clock = stamps(times.ravel()).astype(str).str[11:]
        call = {"trip_id": names.repeat(len(stops)), "arrival_time": clock, "departure_time": clock}
        order = np.tile(np.arange(len(stops)), len(times))
        calls.append(pd.DataFrame(call | {"stop_id": ids[stops[order]], "stop_sequence": order}))
        points = _degrees(path, "shape_pt").assign(shape_pt_sequence=np.arange(len(path)))
        shapes.append(points.assign(shape_id=shape))

    for line in lines:
        planned, metres = timetable(city, line), cumulative_length(line.path)
        for way in np.unique(line.direction):
            part = line.direction == way
            start, end = line.metres[part][[0, -1]]
            path = line.path[(metres >= start) & (metres <= end)]
            add(line.name, way, line.stops[part], planned[:, part], path)
    bus_trips, railways = sum(map(len, trips)), trains.line_stations(city)
    for number, outward in enumerate(railways, 1):
        for way, stops in enumerate((outward, outward[::-1])):
            path = places(city)[stop_count + stops]
            times = 6 * HOUR + cumulative_length(path)[None] / trains.SPEED
            add(f"R{number}", way, stop_count + stops, times, path)

    all_trips = pd.concat(trips)
    routes = all_trips[["route_id"]].drop_duplicates()
    names = [*(f"Stop {stop}" for stop in ids[:stop_count]), *stations(city).columns.name]
    agency = {"agency_name": "Sample city (synthetic)", "agency_url": "https://example.org"}
    week = {day: int(number < 5) for number, day in enumerate(_WEEK)}
    tables = {
        "agency": pd.DataFrame([agency | {"agency_timezone": "Etc/UTC"}]),
        "calendar": pd.DataFrame([week]).assign(
            service_id="weekdays", start_date=20240101, end_date=20341231
        ),
        "routes": routes.assign(
            route_short_name=routes.route_id, route_type=[3] * len(lines) + [1] * len(railways)
        ),
        "stops": _degrees(places(city), "stop").assign(stop_id=ids, stop_name=names),
        "trips": all_trips,
        "stop_times": pd.concat(calls),
        "shapes": pd.concat(shapes),
        "frequencies": all_trips[["trip_id"]][bus_trips:].assign(
            start_time="06:00:00", end_time="22:00:00", headway_secs=int(trains.HEADWAY)
        ),
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, table in tables.items():
            entry = zipfile.ZipInfo(f"{name}.txt")  # undated, so that the bytes repeat
            archive.writestr(
                entry, table.to_csv(index=False, lineterminator="\n"), zipfile.ZIP_DEFLATED
            )
    return content.getvalue()


def _degrees(xy: Floats, prefix: str) -> pd.DataFrame:
    return pd.DataFrame(to_degrees(xy), columns=[f"{prefix}_lon", f"{prefix}_lat"]).round(7)
