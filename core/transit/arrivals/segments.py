"""How fast and how often the vehicles ran from each stop to the next."""

import numpy as np
import pandas as pd
import shapely

from ...arrays import Geometries, Integers
from ...geometry.coordinates import subpath
from ...networks.transit.network import TransitNetwork
from ...ranges import group_bounds, group_starts
from ..periods import PERIODS

_SEGMENT = ["line", "direction", "from_stop", "to_stop"]


def segment_medians(visits: pd.DataFrame, period: Integers) -> pd.DataFrame:
    """Median speed (km/h) and headway from each stop to the next, in all and by period.

    A segment is timed from leaving one stop to leaving the next, so speeds include the stops.
    """
    end = group_bounds(group_starts(visits.run.to_numpy()))[1]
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
    for row, (number, index) in enumerate(zip(pattern, call, strict=True)):
        own = network.patterns[number]
        lines[row] = shapely.linestrings(subpath(network.path(own), *own.metres[index : index + 2]))
    return lines
