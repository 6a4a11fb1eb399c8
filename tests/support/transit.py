"""A town small enough to check by hand. Line 1 runs east from A to F, and line 2 north from D."""

import zipfile

import numpy as np
import pandas as pd

from support import frame, layer, run

STOPS = {name: (500.0 * n, 0.0) for n, name in enumerate("ABCDEF")}
STOPS |= {name: (1500.0, 500.0 * n) for n, name in enumerate("GHIJ", 1)}
LINES = {"1": "ABCDEF", "2": "DGHIJ"}
MONDAY = pd.Timestamp("2024-03-04")
CORNER = np.array([500_000.0, 0.0])


def points(xy):
    return [None if point is None else CORNER + STOPS.get(point, point) for point in xy]


def network(lines=LINES, stops=STOPS):
    rows = [(line, stop, n) for line, served in lines.items() for n, stop in enumerate(served)]
    table = pd.DataFrame(rows, columns=["line", "stop", "order"])
    return {
        "STOPS": layer(table, points(stops[stop] for stop in table.stop), name="stops"),
        "STOP_FIELD": "stop",
        "STOP_LINE_FIELD": "line",
        "STOP_ORDER_FIELD": "order",
    }


def at(clock, day=0):
    return str(MONDAY + pd.Timedelta(days=day) + pd.Timedelta(f"{clock}:00"[:8]))


def taps(*rows, **more):
    """Each row is a card, a time, a line and the stop or place of the tap."""
    card, time, line, place = zip(*rows, strict=True)
    time = [at(clock) if clock and len(clock) <= 8 else clock for clock in time]
    return {
        "INPUT": layer(
            {"card": card, "time": time, "line": line, **more}, points(place), name="taps"
        ),
        "CARD_FIELD": "card",
        "TIME_FIELD": "time",
        "LINE_FIELD": "line",
    }


def chains(log=None, **parameters):
    """Every layer that `tripchains` makes, as a DataFrame."""
    names = ("OUTPUT", "JOURNEYS", "STOP_COUNTS", "LOADS", "RAIL_STAGES")
    result = run("tripchains", log, **parameters, **dict.fromkeys(names, "TEMPORARY_OUTPUT"))
    return {name: frame(value) if name in names else value for name, value in result.items()}


def stages(*rows, log=None, **parameters):
    return chains(log, **network() | taps(*rows) | parameters)["OUTPUT"]


FEED = {
    "stops": "stop_id,stop_lon,stop_lat\nA,3.00,0\nB,3.01,0\nC,3.02,0",
    "routes": "route_id,route_short_name,route_type\nr,1,3",
    "trips": "route_id,service_id,trip_id\nr,s,t",
    "stop_times": "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n"
    "t,08:00:00,08:00:00,A,1\nt,08:04:00,08:04:00,B,2\nt,08:10:00,08:10:00,C,3",
    "calendar": "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,"
    "start_date,end_date\ns,1,0,0,0,0,0,0,20240101,20241231",
}


def feed(path, **files):
    """Three stops 1,112 m apart on the equator, and one trip. A file given as None is left out."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in (FEED | files).items():
            if text is not None:
                archive.writestr(f"{name}.txt", text)
    return path
