"""Card holders, the mode that they choose for each trip, and the rides that follow."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ...core.arrays import Floats, Integers
from ...core.ranges import sums_by
from ..city import City
from ..parts.land import zone_centres, zone_of
from . import trains
from .buses import (
    DAY,
    HOUR,
    OFF_PEAK_HEADWAY,
    BusLine,
    has_peak_service,
    road_speed,
    stop_points,
    timetable,
    weekdays,
)

TASTES = {"time": -0.07, "cost": -0.16, "walk": -0.0016, "wait": -0.14}
"""Utility per minute in a vehicle, per unit of money, per metre on foot and per minute waited."""
TRANSIT_CONSTANT = 3.0
BUS_FARE, RAIL_FARE = 2.0, 3.0
CAR_OWNERS = 0.29
FUEL_PER_KM, TAXI_FLAG_FALL, TAXI_PER_KM, TAXI_FREE_KM = 0.48, 9.0, 1.4, 3.0
RAIL, WALK = -1, -2
"""In place of a bus line's number."""
WALK_SPEED = 1.25
_LONGEST_CHANGE = 550.0
_BOARDING_BOTHER = 240.0


@dataclass(frozen=True)
class Travel:
    people: pd.DataFrame
    """`commuter`, `has_car`, and the x and y of home and destination. The index is the person."""
    trips: pd.DataFrame
    """`person`, `start`, `transit`, and what each mode offered."""
    rides: pd.DataFrame
    """`trip`, `line`, `vehicle`, `board`, `alight`, `board_time` and `alight_time`."""


def places(city: City) -> Floats:
    """Bus stops, then stations. Rides go between places in this list."""
    return np.vstack([stop_points(city), city.stations[["x", "y"]]])


def travel(city: City, lines: list[BusLine], visits: pd.DataFrame, count: int, days: int) -> Travel:
    rng, xy = city.random("riders"), places(city)
    links = links_between(city, lines)
    served = np.unique(links.board[links.line != WALK])
    people = _people(city, KDTree(xy[served]), count, rng)
    trips = _trips(people, days, rng)
    origin, destination = (trips[[f"{end}_x", f"{end}_y"]].to_numpy() for end in ("from", "to"))
    first, last = (served[_stop_for(end, xy[served], rng)] for end in (origin, destination))
    legs = best_legs(links, first, last, len(xy))

    clock, km = trips.start.to_numpy() % DAY, np.abs(destination - origin).sum(axis=1) / 1000
    peak, riding = has_peak_service(clock)[legs.trip], legs.line != WALK
    access = np.linalg.norm(origin - xy[first], axis=1)
    taxi = TAXI_FLAG_FALL + TAXI_PER_KM * np.maximum(km - TAXI_FREE_KM, 0)

    def total(values: Floats) -> Floats:
        return sums_by(legs.trip, values, len(trips))

    trips = trips.assign(
        transit_time=total(riding * np.where(peak, legs.peak_seconds, legs.seconds)) / 60,
        transit_cost=total(riding * np.where(legs.line == RAIL, RAIL_FARE, BUS_FARE)),
        transit_walk=access + total(~riding * legs.seconds) * WALK_SPEED,
        transit_wait=total(np.where(peak, legs.peak_headway, legs.headway)) / 120,
        private_time=km * 1000 / road_speed(city, (origin + destination) / 2, clock) / 60,
        private_cost=np.where(people.has_car[trips.person], FUEL_PER_KM * km, taxi),
        private_walk=0.0,
        private_wait=0.0,
    )
    advantage = TRANSIT_CONSTANT + sum(
        taste * (trips[f"transit_{name}"] - trips[f"private_{name}"])
        for name, taste in TASTES.items()
    )
    chosen = np.asarray(advantage) + rng.logistic(size=len(trips)) > 0
    ready = trips.start.to_numpy() + access / WALK_SPEED
    rides = _rides(legs[chosen[legs.trip]], ready, visits, rng)
    return Travel(people, trips.assign(transit=trips.index.isin(rides.trip)), rides)


def links_between(city: City, lines: list[BusLine]) -> pd.DataFrame:
    """The best single ride or walk between each two places that have one."""
    frames, xy, stations = [], places(city), len(stop_points(city))
    for number, line in enumerate(lines):
        planned, same_way = timetable(city, line), line.direction[:, None] == line.direction
        peak, midday = (planned[np.abs(planned[:, 0] - h * HOUR).argmin()] for h in (7.6, 12))
        on, off = np.nonzero(np.triu(same_way & (line.stops[:, None] != line.stops)))
        ride = {"board": line.stops[on], "alight": line.stops[off], "line": number}
        ride |= {"call": on, "calls": off - on, "headway": OFF_PEAK_HEADWAY}
        ride |= {"seconds": midday[off] - midday[on], "peak_seconds": peak[off] - peak[on]}
        frames.append(pd.DataFrame(ride).assign(peak_headway=line.peak_headway))

    def untimed(line: int, on: Integers, off: Integers, seconds: Floats, headway: float) -> None:
        ride = {"board": on, "alight": off, "line": line, "call": 0, "calls": 0}
        ride |= dict.fromkeys(("seconds", "peak_seconds"), seconds)
        frames.append(pd.DataFrame(ride | dict.fromkeys(("headway", "peak_headway"), headway)))

    by_rail = trains.rail_seconds(city)
    on, off = np.nonzero(by_rail)
    untimed(RAIL, stations + on, stations + off, by_rail[on, off], trains.HEADWAY)
    gaps = np.linalg.norm(xy[stations:, None] - xy[:stations], axis=2)
    station, stop = np.nonzero(gaps < _LONGEST_CHANGE)
    for ends in ((stations + station, stop), (stop, stations + station)):
        untimed(WALK, *ends, gaps[station, stop] / WALK_SPEED + 1, 0.0)

    links = pd.concat(frames, ignore_index=True)
    bother = np.where(links.line == WALK, links.seconds, _BOARDING_BOTHER)
    links["effort"] = links.peak_seconds + links.peak_headway / 2 + bother
    return links.sort_values("effort", kind="stable").drop_duplicates(["board", "alight"])


def _people(city: City, stops: KDTree, count: int, rng: np.random.Generator) -> pd.DataFrame:
    blocks, centres = city.blocks, zone_centres(city)
    near = stops.query(blocks[["x", "y"]])[0] < 800
    home, work = (city.scatter(near * blocks[w], 3 * count, rng) for w in ("residents", "jobs"))
    home += 0.6 * (centres[zone_of(city, home) - 1] - home)  # homes gather round a zone's centre
    far = np.flatnonzero(np.linalg.norm(home - work, axis=1) > 1800)[:count]
    people = pd.DataFrame(
        np.hstack([home, work])[far], columns=["home_x", "home_y", "work_x", "work_y"]
    )
    return people.assign(
        commuter=rng.random(len(far)) < 0.55, has_car=rng.random(len(far)) < CAR_OWNERS
    )


def _trips(people: pd.DataFrame, days: int, rng: np.random.Generator) -> pd.DataFrame:
    """Commuters go to work and back every weekday; the others run an errand now and then."""
    commuter = people.commuter.to_numpy()
    person, day = np.nonzero(commuter[:, None] | (rng.random((len(people), days)) < 0.25))
    habit = rng.normal((7.5, 17.1), (0.4, 0.3), (len(people), 2))[person]
    errand = np.column_stack([rng.uniform(9, 15, len(day)), rng.uniform(1.5, 3.5, len(day))])
    hours = np.where(
        commuter[person, None], habit + rng.normal(0, 0.15, habit.shape), errand.cumsum(axis=1)
    )
    ends = people[["home_x", "home_y", "work_x", "work_y"]].to_numpy()[person]
    there_and_back = np.hstack([ends, np.roll(ends, 2, axis=1)]).reshape(-1, 4)
    trips = pd.DataFrame(there_and_back, columns=["from_x", "from_y", "to_x", "to_y"])
    start = weekdays(days)[day, None] + hours * HOUR
    return trips.assign(person=person.repeat(2), start=start.ravel())


def _stop_for(xy: Floats, stops: Floats, rng: np.random.Generator) -> Integers:
    """The nearest, or now and then the next one if it is little further."""
    gap, nearest = KDTree(stops).query(xy, 2)
    other = (gap[:, 1] - gap[:, 0] < 150) & (rng.random(len(xy)) < 0.25)
    return nearest[np.arange(len(xy)), other.astype(int)]


def best_legs(links: pd.DataFrame, first: Integers, last: Integers, size: int) -> pd.DataFrame:
    """The links of each trip's easiest way, with `trip` and `step`."""
    ends = (links.board, links.alight)
    numbers = csr_matrix((np.arange(len(links)), ends), (size, size))
    # Searched from the destination, a place's predecessor is the next one on the way.
    goals, goal = np.unique(last, return_inverse=True)
    backwards = csr_matrix((links.effort, ends), (size, size)).T
    onward = dijkstra(backwards, indices=goals, return_predecessors=True)[1]
    trip, here, steps = np.arange(len(first)), first, list[pd.DataFrame]()
    while (going := onward[goal[trip], here] >= 0).any():
        trip, here = trip[going], here[going]
        there = onward[goal[trip], here]
        link = np.asarray(numbers[here, there]).ravel()
        steps.append(links.take(link).assign(trip=trip, step=len(steps)))
        here = there
    return pd.concat(steps, ignore_index=True)


def _rides(
    legs: pd.DataFrame, ready: Floats, visits: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """Each rider takes the next bus. One who misses the last of the day takes a taxi instead."""
    arrival, departure = visits.arrival.to_numpy(), visits.departure.to_numpy()

    def moment(calls: pd.DataFrame, seconds: Floats) -> Floats:
        return (calls.line.to_numpy() * 1000 + calls.call.to_numpy()) * 1e10 + seconds

    leaving = moment(visits, departure)
    order = np.argsort(leaving)
    ready, frames, stranded = ready.copy(), [], np.zeros(len(ready), bool)
    for _, leg in legs.groupby("step"):
        now, by_bus = ready[leg.trip], leg.line.to_numpy() >= 0
        wanted = moment(leg, now + 5)
        visit = order[np.searchsorted(leaving, wanted, sorter=order).clip(max=len(order) - 1)]
        stranded[leg.trip] |= by_bus & (np.abs(leaving[visit] - wanted) > HOUR)
        doors = np.maximum(now, arrival[visit])
        on = np.where(by_bus, doors + rng.random(len(leg)) * (departure[visit] - doors), now)
        otherwise = now + rng.random(len(leg)) * leg.headway + leg.seconds
        off = np.where(by_bus, arrival.take(visit + leg.calls, mode="clip"), otherwise)
        ready[leg.trip] = off + 20
        vehicle = np.where(by_bus, visits.vehicle.to_numpy()[visit], 0)
        frames.append(leg.assign(vehicle=vehicle, board_time=on, alight_time=off))
    rides = pd.concat(frames).sort_values(["trip", "step"])
    rides = rides[(rides.line != WALK) & ~stranded[rides.trip]].reset_index(drop=True)
    return rides[["trip", "line", "vehicle", "board", "alight", "board_time", "alight_time"]]
