"""How often and how fast the vehicles ran."""

import numpy as np
import pandas as pd
import shapely

from ..arrays import Floats, Geometries, Integers, Mask
from ..geometry.coordinates import along, stretch
from ..ranges import group_bounds, starts
from .network import TransitNetwork
from .periods import PERIODS

_LONGEST_HEADWAY = 3 * 3600.0
"""A longer gap is a break in the service, such as the night."""
_SEGMENT = ["line", "direction", "from_stop", "to_stop"]


def in_running_order(visits: pd.DataFrame, usable: Mask, network: TransitNetwork) -> pd.DataFrame:
    """The usable ones by vehicle and time, with each `trip` of a vehicle numbered as a `run`.

    Distances that are not given are measured straight from stop to stop.
    """
    keys = [visits[name].to_numpy() for name in ("metres", "arrival", "trip", "vehicle")]
    rows = np.lexsort(keys)
    rows = rows[usable[rows]]
    arrival, trip, vehicle = (key[rows] for key in keys[1:])
    new = starts(vehicle, trip)
    new[1:] |= np.diff(arrival) > _LONGEST_HEADWAY  # timetables use a trip's id every day
    order = np.lexsort((arrival[group_bounds(new)[0]], vehicle))
    visits = visits.take(rows[order]).reset_index(drop=True).assign(run=np.cumsum(new[order]))
    if visits.metres.isna().any():
        visits["metres"] = along(network.xy[visits.stop])
    return visits


def headways(visits: pd.DataFrame) -> Floats:
    """Minutes since the line last left this stop in this direction. NaN at the end of a run."""
    rows = np.flatnonzero(np.diff(visits.run.to_numpy(), append=-1) == 0)
    keys = visits[["line", "direction", "stop"]].take(rows)
    place = keys.groupby(list(keys), observed=True, sort=False, dropna=False).ngroup().to_numpy()
    departure = visits.departure.to_numpy()[rows]
    order = np.argsort(place * 1e10 + departure, kind="stable")
    gap = np.diff(departure[order], prepend=np.nan)
    result = np.full(len(visits), np.nan)
    result[rows[order]] = np.where(starts(place[order]) | (gap > _LONGEST_HEADWAY), np.nan, gap)
    return result / 60


def usual_headways(visits: pd.DataFrame, period: Integers) -> Floats:
    """The median headway at each visit's stop, for its line, direction and period."""
    keys = [visits.line, visits.direction, visits.stop, period]
    minutes = pd.Series(headways(visits), visits.index)
    return minutes.groupby(keys, observed=True, dropna=False).transform("median").to_numpy()


def segments(visits: pd.DataFrame, period: Integers) -> pd.DataFrame:
    """Median speed (km/h) and headway from each stop to the next, in all and by period.

    A segment is timed from leaving one stop to leaving the next, so speeds include the stops.
    """
    end = group_bounds(starts(visits.run.to_numpy()))[1]
    rows = np.flatnonzero(np.arange(len(visits)) < end - 1)
    here, there = visits.take(rows), visits.take(rows + 1)
    reached = np.where(rows + 2 == end[rows], there.arrival, there.departure)
    seconds = reached - here.departure.to_numpy()
    metres = there.metres.to_numpy() - here.metres.to_numpy()
    passes = here[["line", "direction", "pattern", "call", "headway"]].assign(
        from_stop=here.stop,
        to_stop=there.stop.to_numpy(),
        metres=metres,
        speed=3.6 * metres / np.where(seconds > 0, seconds, np.nan),
    )
    groups = passes.groupby(_SEGMENT, observed=True)
    result = groups[["pattern", "call", "metres"]].first().assign(runs=groups.size())
    result = result.join(groups[["speed", "headway"]].median()).reset_index()
    by_period = passes[["speed", "headway"]].groupby(
        groups.ngroup().to_numpy() * len(PERIODS) + period[rows]
    )
    medians = by_period.median().reindex(range(len(result) * len(PERIODS)))
    for measure in ("speed", "headway"):
        names = [f"{measure}_{name}" for name in PERIODS]
        result[names] = medians[measure].to_numpy().reshape(-1, len(PERIODS))
    return result


def segment_lines(network: TransitNetwork, pattern: Integers, call: Integers) -> Geometries:
    """The way from each of these calls to the next."""
    lines = np.empty(len(pattern), object)
    for row, (number, place) in enumerate(zip(pattern, call, strict=True)):
        own = network.patterns[number]
        lines[row] = shapely.linestrings(stretch(network.path(own), *own.metres[place : place + 2]))
    return lines
