"""What each mode offers for each trip."""

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...networks.fares import Fares
from ...networks.routing.paths import street_paces, usual_pace
from ...networks.routing.planner import Planner
from ...networks.routing.usual_journey import FIELDS
from ...networks.streets.routes import Router, Speeds
from ...progress import Progress
from ...threads import in_parallel, slices

ATTRIBUTES = ("time", "distance", "cost", "walk", "wait", "total_time")
_TRIPS_PER_TASK = 50


def by_street(planner: Planner, ends: tuple[Floats, Floats], progress: Progress) -> pd.DataFrame:
    """At no cost. NaN where there is no route."""
    routing, streets = planner.routing, planner.streets
    if streets is None:
        metres = routing.detour * np.hypot(*(ends[1] - ends[0]).T)
        minutes, gaps = metres * usual_pace(planner.street_mode, routing) / 60, 0 * metres
    else:
        speeds = np.tile(1 / street_paces(streets, routing), (1, 2))
        timing = Speeds(speeds, np.zeros(speeds.shape, bool), np.ones(1))
        router = Router(streets, timing, 0, routing.street_distance)
        routes = router.route(*ends, np.zeros(len(ends[0]), int), progress, quiet=True)
        minutes, metres, gaps = routes.minutes, routes.metres, routes.gaps
    total = minutes + gaps * routing.walk_pace / 60
    on_foot = planner.mode == "walk"  # its walk is its time, and must not count twice
    columns = {"time": total if on_foot else minutes, "distance": metres + gaps, "cost": 0.0}
    return pd.DataFrame(
        columns | {"walk": 0.0 if on_foot else gaps, "wait": 0.0, "total_time": total}
    )


def by_transit(
    planner: Planner,
    ends: tuple[Floats, Floats],
    departures: Integers,
    fares: Fares,
    transfer_penalty: float,
    progress: Progress,
) -> pd.DataFrame:
    """`departures` are seconds of the day, and the penalty is in minutes."""
    origins, destinations = (planner.snapped(xy, progress.part(0, 0.05)) for xy in ends)
    usable = origins.is_usable & destinations.is_usable
    found = np.full((len(usable), len(FIELDS)), np.nan)
    if usable.any():
        span = int(departures[usable].min()), int(departures[usable].max())
        places = origins.take(usable), destinations.take(usable)
        router = planner.transit_router(*places, span, progress.part(0.05, 0.1), in_pairs=True)
        starts, tasks = departures[usable] - span[0], slices(int(usable.sum()), _TRIPS_PER_TASK)
        penalty = round(60 * transfer_penalty)
        parts = in_parallel(
            lambda part: router.rides(part, starts[part], penalty), tasks, progress.part(0.1, 1)
        )
        found[usable] = np.vstack(parts)
    journeys = pd.DataFrame(np.where(np.isfinite(found[:, :1]), found, np.nan), columns=FIELDS)
    walk = journeys.walk_seconds / planner.routing.walk_pace
    columns = {
        "time": journeys.ride_seconds / 60,
        "distance": journeys.ride_metres + walk,
        # Trains are paid for from gate to gate, with any changes between them.
        "cost": fares.transit(journeys.bus_rides + journeys.by_rail, journeys.by_rail),
        "walk": walk,
        "wait": (journeys.seconds - journeys.walk_seconds - journeys.ride_seconds) / 60,
        "total_time": journeys.seconds / 60,
    }
    return pd.DataFrame(columns)
