"""Small GTFS feeds, written as lists of calls. A stop's x and y are metres of `METRIC`."""

import numpy as np
import pandas as pd
import shapely

from support import frame, layer, run
from support.transit import CORNER, feed

WEEK = "monday,tuesday,wednesday,thursday,friday,saturday,sunday"
TUESDAY = "2024-03-26"
STOPS = {"A": (0, 0), "B": (4000, 0), "C": (8000, 0), "D": (8000, 4000), "E": (12_000, 0)}
_DEGREES_PER_METRE = np.array([1 / 111_274.963, 1 / 110_530.052])
"""At the equator, in the middle of UTM zone 31."""


def to_metres(lon, lat):
    return (lon - 3) / _DEGREES_PER_METRE[0], lat / _DEGREES_PER_METRE[1]


def timetable(path, trips, /, stops=STOPS, parents=(), blocks=(), **files):
    """`trips` has each trip's calls, as "A 08:00, B 08:10". The letters of its id are its line.

    A call that ends in "-on" has no pick-up, and in "-off" no drop-off.
    """
    lon, lat = (np.array(list(stops.values())) * _DEGREES_PER_METRE + (3, 0)).T
    table = pd.DataFrame({"stop_id": list(stops), "stop_lon": lon, "stop_lat": lat})
    table["parent_station"] = table.stop_id.map(dict(parents))
    lines = {trip: trip.rstrip("0123456789") for trip in trips}
    calls = "trip_id,stop_sequence,stop_id,arrival_time,departure_time,pickup_type,drop_off_type"
    for trip, text in trips.items():
        for number, call in enumerate(text.split(", ")):
            stop, time, *flags = call.split()
            time = "" if time == "-" else f"{time}:00"[:8]
            calls += f"\n{trip},{number},{stop},{time},{time},"
            calls += f"{int('-on' in flags)},{int('-off' in flags)}"
    usual = {
        "agency": "agency_name,agency_url,agency_timezone\nTown,https://example.org,Europe/Berlin",
        "stops": table.to_csv(index=False),
        "routes": "route_id,route_short_name,route_type\n"
        + "\n".join(f"{n},{n},{1 if n == 'metro' else 3}" for n in sorted({*lines.values()})),
        "trips": "route_id,service_id,trip_id,block_id\n"
        + "\n".join(f"{lines[t]},s,{t},{dict(blocks).get(t, '')}" for t in trips),
        "stop_times": calls,
        "calendar": f"service_id,{WEEK},start_date,end_date\ns,1,1,1,1,1,1,1,20240101,20241231",
    }
    return feed(path, **usual | files)


def every(minutes, line, calls, first="07:00", last="10:00"):
    """Trips at a headway. `calls` has each stop's minutes from the start."""
    starts = pd.date_range(f"2024-01-01 {first}", f"2024-01-01 {last}", freq=f"{minutes}min")
    return {
        f"{line}{number}": ", ".join(
            f"{stop} {start + pd.Timedelta(minutes=after):%H:%M}" for stop, after in calls.items()
        )
        for number, start in enumerate(starts)
    }


def places(where, **columns):
    """Points at stops or at coordinates, with their number as `id`."""
    xy = [None if each is None else CORNER + STOPS.get(each, each) for each in where]
    return layer({"id": range(len(where)), **columns}, xy, name="places")


def streets(lines, **tags):
    shapes = [shapely.LineString(CORNER + np.array(points)) for points in lines]
    return layer(tags or {"n": range(len(lines))}, shapes, name="streets")


def trip(start, end, log=None, **parameters):
    """The row of `traveltimes` from one place to another, or None."""
    usual = {"DATE": TUESDAY, "WINDOW": 0, "DETOUR": 1}
    ends = {"ORIGINS": places([start]), "DESTINATIONS": places([end])}
    found = frame(run("traveltimes", log, **ends | usual | parameters)["OUTPUT"])
    return found.iloc[0] if len(found) else None


def minutes(start, end, log=None, **parameters):
    found = trip(start, end, log, **parameters)
    return None if found is None else round(found.minutes, 2)
