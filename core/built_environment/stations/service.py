"""Each station's service on one day of a timetable, and how far that takes a rider."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ...arrays import Floats, Integers
from ...errors import InputError, listed
from ...geometry.coordinates import distinct_points
from ...networks.routing.planner import Places, Planner, origin_tasks
from ...networks.routing.service_days import check_service, day_text, ordinary_weekday, timetable_of
from ...networks.routing.settings import Routing
from ...networks.transit.network import TransitNetwork
from ...progress import Progress
from ...threads import in_parallel
from .locations import Stations


def service_of(
    stations: Stations,
    networks: tuple[TransitNetwork, TransitNetwork],
    stop_distance: float,
    routing: Routing,
    progress: Progress,
) -> pd.DataFrame:
    """A row for each station: today's by the first network, and new ones by the second."""
    xy, is_new = stations.xy, stations.is_new
    day = ordinary_weekday(networks[0]) if routing.day is None else routing.day
    progress.note(f"Service is that of {day_text(day)}.")
    table = _service(xy[~is_new], networks[0], day, stop_distance, routing, progress.part(0, 0.5))
    if is_new.any():
        planned = _service(xy, networks[1], day, stop_distance, routing, progress.part(0.5, 1))
        table = pd.concat([table, planned[is_new]])
        if planned.reach[is_new].max() <= is_new.sum() < table.reach[~is_new].quantile(0.25):
            progress.warn(
                "The new stations reach no more than each other. If their line is to join the "
                "network, give it a stop at one of today's stations in 'Transit scenario'."
            )
    if len(unserved := stations.names[table.departures.isna()]):
        progress.warn(
            f"Nothing in the feed calls within {stop_distance:,.0f} m of {len(unserved):,} "
            f"stations, so their service is unknown (NULL): {listed(unserved)}. Raise "
            "STOP_DISTANCE or, for new stations, give SCENARIO_GTFS."
        )
    return table


def _service(
    xy: Floats,
    network: TransitNetwork,
    day: int,
    stop_distance: float,
    routing: Routing,
    progress: Progress,
) -> pd.DataFrame:
    """NaN for a station at which nothing calls. Stations at one point have the same service."""
    place, xy = distinct_points(xy)
    calls = _calls(network, day, progress)
    gap, nearest = KDTree(xy).query(network.xy)
    calls["station"] = np.where(gap <= stop_distance, nearest, -1)[calls.stop]
    if (calls.station < 0).all():
        raise InputError(
            f"No stop of '{network.name}' lies within {stop_distance:,.0f} m of a station: the "
            f"nearest is {gap.min():,.0f} m away. Choose this city's feed, or check the CRS."
        )

    # The stations are those of the trains and trams, if these call at most of them.
    by_rail, served = (
        each.station[each.station >= 0].nunique() for each in (calls[calls.rail], calls)
    )
    is_own = calls.rail | (2 * by_rail < served)
    table = _frequencies(calls[is_own]).reindex(range(len(xy)))
    stops = np.unique(calls.stop[is_own])
    is_served = table.departures.notna().to_numpy()
    table.loc[is_served, "reach"] = _reach(xy[is_served], network, stops, day, routing, progress)
    if not is_own.all():
        buses = _frequencies(calls[~is_own]).departures
        table["bus_departures"] = buses.reindex(table.index, fill_value=0).where(is_served)
    return table.take(place).reset_index(drop=True)


def _calls(network: TransitNetwork, day: int, progress: Progress) -> pd.DataFrame:
    """Those of the day at which riders may get on or off."""
    timetable = timetable_of(network)
    trips = timetable.trips[timetable.running(day)].assign(zero=0)
    check_service(network, day, not trips.empty, progress)
    visits, lines = timetable.visits(trips), network.lines
    run, line = visits.run, trips.line.to_numpy(int)[visits.run]
    is_first, is_last = run != run.shift(1), run != run.shift(-1)
    calls = visits[["run", "stop"]].assign(
        route=pd.factorize(network.line_labels)[0][line],
        rail=(lines.rail | lines.tram).to_numpy()[line],
        departs=visits.pickup.astype(bool) & ~is_last,
        at_an_end=is_first | is_last,
    )
    return calls[visits.pickup.astype(bool) | visits.drop_off.astype(bool)].copy()


def _frequencies(calls: pd.DataFrame) -> pd.DataFrame:
    """A trip that calls at two stops of one station counts once."""
    by_trip = calls[calls.station >= 0].groupby(["station", "run"])
    by_station = by_trip[["route", "departs", "at_an_end"]].max().groupby("station")
    return by_station.agg(
        departures=("departs", "sum"), routes=("route", "nunique"), terminus=("at_an_end", "mean")
    )


def _reach(
    xy: Floats,
    network: TransitNetwork,
    stops: Integers,
    day: int,
    routing: Routing,
    progress: Progress,
) -> Floats:
    """How many of the stations of these stops are reached within the routing's limit."""
    ends = pd.DataFrame(network.xy[stops]).groupby(network.stations[stops]).mean().to_numpy()
    planner = Planner("transit", routing, None, network, day)
    router = planner.router(Places(xy, None), Places(ends, None), progress.part(0, 0.3))
    limit = 60 * routing.max_minutes
    counts = in_parallel(
        lambda origins: (router.seconds(origins, limit) <= limit).sum(axis=1),
        origin_tasks(len(xy), len(ends)),
        progress.part(0.3, 1),
    )
    return np.concatenate(counts)
