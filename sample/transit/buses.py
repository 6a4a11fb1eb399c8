"""Bus lines on the main roads, the runs that they make, and their GPS."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ...core.arrays import Floats, Integers
from ...core.geometry.coordinates import cumulative_length
from ..city import ARTERIAL_EVERY, City
from ..parts.streets import bus_stops

HOUR, DAY = 3600.0, 86_400.0
FIRST_MONDAY = np.datetime64("2024-03-04")
OFF_PEAK_HEADWAY = 20 * 60.0
USUAL_DWELL = 20.0
_PEAK_HEADWAY_MINUTES = (6, 15, 10, 12, 7.5)
_SERVICE_HOURS = (6, 6.5, 9, 16.5, 18.5, 20.5)
"""Off-peak and peak service take turns between these hours."""
_LAYOVER = 180.0
_LEAST_STOPS = 5


@dataclass(frozen=True)
class BusLine:
    """A round trip: out and back, or once round a loop."""

    name: str
    path: Floats
    stops: Integers
    """Places in `bus_stops`. The far terminus stands twice."""
    metres: Floats
    direction: Integers
    peak_headway: float

    def position(self, metres: Floats) -> Floats:
        return np.column_stack(
            [np.interp(metres, cumulative_length(self.path), v) for v in self.path.T]
        )

    def departures(self) -> Floats:
        headways = (OFF_PEAK_HEADWAY, self.peak_headway) * 3
        spans = zip(_SERVICE_HOURS, _SERVICE_HOURS[1:], headways, strict=False)
        return np.concatenate([np.arange(a * HOUR, b * HOUR, step) for a, b, step in spans])


def has_peak_service(clock: Floats) -> Floats:
    return np.searchsorted(_SERVICE_HOURS, clock / HOUR, "right") % 2 == 0


def road_speed(city: City, xy: Floats, clock: Floats) -> Floats:
    """Metres a second, for buses and cars alike: slower in the centre, and in the rush hours."""
    density = np.tanh(city.intensity(xy))
    free = (11 - 4 * density) * np.exp(0.15 * city.noise("traffic", xy, 3000))
    rush = sum(np.exp(-(((clock / HOUR - hour) / 0.9) ** 2)) for hour in (8, 17.4))
    return free * (1 - (0.15 + 0.35 * density) * rush)


def stop_points(city: City) -> Floats:
    return np.asarray(bus_stops(city).geometry)


def bus_lines(city: City) -> list[BusLine]:
    """Along every second main road, and a one-way loop near the centre."""
    at, step = city.junctions, ARTERIAL_EVERY
    roads = [
        grid[row]
        for row in range(step, city.blocks_across, 2 * step)
        for grid in (at, at.transpose(1, 0, 2))
    ]
    low = 2 * step * (city.blocks_across // (4 * step))
    ring = at[low : low + 2 * step + 1, low : low + 2 * step + 1]
    loop = np.vstack([ring[0, :-1], ring[:-1, -1], ring[-1, :0:-1], ring[::-1, 0]])

    tree, lines = KDTree(stop_points(city)), list[BusLine]()
    for road in (*roads, loop):
        gap, stops = tree.query(road)
        served = np.flatnonzero(gap < 1)
        if len(served) < _LEAST_STOPS:
            continue
        vertices = np.arange(served[0], served[-1] + 1)
        turn = len(vertices)
        if stops[served[0]] != stops[served[-1]]:
            vertices = np.append(vertices, vertices[::-1])
        calls = np.flatnonzero(gap[vertices] < 1)
        path, number = road[vertices], len(lines)
        headway = 60.0 * _PEAK_HEADWAY_MINUTES[number % len(_PEAK_HEADWAY_MINUTES)]
        lines.append(
            BusLine(
                f"B{number + 1}",
                path,
                stops[vertices[calls]],
                cumulative_length(path)[calls],
                (calls >= turn).astype(int),
                headway,
            )
        )
    return lines


def running_seconds(city: City, line: BusLine, starts: Floats) -> Floats:
    """The usual time from each stop to the next, for round trips that start at these times."""
    middles = line.position((line.metres[1:] + line.metres[:-1]) / 2)
    clock = starts[:, None] + line.metres[1:] / 6
    return np.diff(line.metres) / road_speed(city, middles, clock)


def timetable(city: City, line: BusLine) -> Floats:
    """Planned departures, by round trip and stop."""
    starts = line.departures()
    steps = running_seconds(city, line, starts) + USUAL_DWELL + _LAYOVER * np.diff(line.direction)
    return np.round(np.column_stack([starts, steps]).cumsum(axis=1))


def weekdays(count: int) -> Floats:
    """Midnight of each, in seconds since 1970."""
    return np.busday_offset(FIRST_MONDAY, np.arange(count)).astype(float) * DAY


def true_visits(city: City, lines: list[BusLine], days: int) -> pd.DataFrame:
    """Every call of every bus, in the order of each round trip."""
    rng, frames, fleet, trips = city.random("bus runs"), [], 0, 0
    for number, line in enumerate(lines):
        planned = timetable(city, line)
        shape = (days, *planned.shape)
        running = running_seconds(city, line, line.departures())
        running = running * rng.lognormal(0, 0.15, (days, *running.shape))
        dwell = rng.uniform(0.5, 1.5, shape) * USUAL_DWELL
        dwell[..., 0], dwell[..., -1] = _LAYOVER, _LAYOVER / 2
        dwell[..., 1:] += _LAYOVER * np.diff(line.direction)
        start = weekdays(days)[:, None] + planned[:, 0] + rng.exponential(30, shape[:2])
        departure = np.dstack([start, running + dwell[..., 1:]]).cumsum(axis=2)

        cycle = (departure[..., -1] - start).max() + 4 * _LAYOVER
        buses = int(np.ceil(cycle / line.peak_headway))
        day, turn, call = np.indices(shape).reshape(3, -1)
        trip = trips + day * shape[1] + turn
        columns = {
            "vehicle": 101 + fleet + turn % buses,
            "line": number,
            "direction": line.direction[call],
            "trip": trip,
            "call": call,
            "stop": line.stops[call],
            "metres": line.metres[call],
            "arrival": (departure - dwell).ravel(),
            "departure": departure.ravel(),
        }
        frames.append(pd.DataFrame(columns))
        fleet, trips = fleet + buses, trip[-1] + 1
    return pd.concat(frames, ignore_index=True)


def pings(
    city: City, lines: list[BusLine], visits: pd.DataFrame, interval: float
) -> tuple[pd.DataFrame, Floats]:
    """Positions in order of time, with noise, wild fixes and silences of a few minutes."""
    rng, frames, points = city.random("bus gps"), [], []
    for line, (_, calls) in zip(lines, visits.groupby("line"), strict=True):
        times = calls[["arrival", "departure"]].to_numpy().reshape(-1, 2 * len(line.stops))
        start, span = times[:, 0], times[:, -1] - times[:, 0]
        trip, step = np.nonzero(np.arange(0, span.max(), interval) < span[:, None])
        elapsed = (step + rng.random(len(start))[trip]) * interval
        silence = np.where(rng.random(len(start)) < 0.03, rng.random(len(start)) * span, -1e3)
        heard = (np.abs(elapsed - silence[trip]) > 90) & (elapsed < span[trip])
        trip, elapsed = trip[heard], elapsed[heard]

        # Trips overlap in time, so each has a day of its own for one interpolation of them all.
        knots = times - start[:, None] + DAY * np.arange(len(start))[:, None]
        metres = np.interp(elapsed + DAY * trip, knots.ravel(), calls.metres.repeat(2))
        spread = np.where(rng.random(len(trip)) < 0.003, 300, 8)
        points.append(line.position(metres) + rng.normal(0, spread[:, None], (len(trip), 2)))
        vehicle = calls.vehicle.to_numpy()[:: len(line.stops)][trip]
        frames.append(pd.DataFrame({"bus": vehicle, "time": stamps(start[trip] + elapsed)}))

    table = pd.concat(frames, ignore_index=True)
    codes = np.repeat(np.arange(len(lines)), [len(frame) for frame in frames])
    table.insert(1, "route", pd.Categorical.from_codes(codes, [line.name for line in lines]))
    order = np.argsort(table.time.to_numpy(), kind="stable")
    return table.take(order).reset_index(drop=True), np.vstack(points)[order].round(1)


def stamps(seconds: Floats | pd.Series) -> pd.DatetimeIndex:
    return pd.to_datetime(np.round(np.asarray(seconds)), unit="s")
