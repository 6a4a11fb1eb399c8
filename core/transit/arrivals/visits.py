"""From vehicle positions to runs, with the arrival and departure at each stop."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...errors import InputError
from ...networks.transit.network import TransitNetwork
from ...progress import Progress
from ...ranges import batches, group_starts, in_time_order
from ...threads import cancellable, in_parallel
from .map_matching import MapMatcher
from .offsets import require_no_offset
from .stop_zones import StopZones

_PINGS_PER_TASK = 100_000
_SUSPECT_SHARE = 0.25


@dataclass(frozen=True)
class Pings:
    vehicle: Integers
    line: Integers
    """Indices into the network's lines; -1, like NaN, is unknown."""
    seconds: Floats
    xy: Floats


@dataclass(frozen=True)
class MatchingRules:
    stop_radius: float
    reach: float
    longest_gap: float
    """In seconds."""


def stop_visits(
    pings: Pings, network: TransitNetwork, rules: MatchingRules, progress: Progress
) -> pd.DataFrame:
    """`run`, `vehicle`, `line`, `pattern`, `call`, `stop`, `metres`, `arrival` and `departure`,
    in order of vehicle and time. `call` is the stop's index in its pattern."""
    order = _usable_in_order(pings, progress)
    lines = pd.unique(pings.line[order])
    if problem := network.order_problem(lines):
        if not any(pattern.is_ordered and pattern.line in lines for pattern in network.patterns):
            raise InputError(problem)
        progress.warn(problem)
    matcher, zones = MapMatcher(network, rules.reach, lines), StopZones(network, rules.stop_radius)
    new_trace = group_starts(pings.vehicle[order])
    new_trace[1:] |= np.diff(pings.seconds[order]) > rules.longest_gap
    edges = np.append(np.flatnonzero(new_trace), len(order))

    def visits_of(traces: slice) -> tuple[pd.DataFrame, int]:
        part = slice(edges[traces.start], edges[traces.stop])
        rows = order[part]
        seconds = pings.seconds[rows]
        matched = matcher.match(
            pings.line[rows], seconds, pings.xy[rows], new_trace[part], rules.longest_gap
        )
        trace = np.cumsum(new_trace[part], dtype=np.int64)[matched.ping]
        visits, used = zones.visits(matched, seconds[matched.ping], trace, rules.longest_gap)
        vehicles = pings.vehicle[rows[matched.ping[matched.starts_run]]]
        return visits.assign(vehicle=vehicles[visits.run]), used

    results = in_parallel(visits_of, batches(np.diff(edges), _PINGS_PER_TASK), progress)
    unused = len(order) - sum(used for _, used in results)
    if unused > _SUSPECT_SHARE * len(order):
        require_no_offset(pings.line[order], pings.xy[order], network, rules.reach)
    if not any(len(visits) for visits, _ in results):
        raise InputError(
            f"No vehicle runs along its line in '{network.name}'. Check the CRS of the positions, "
            "that their line ids are the network's, and the distance from the route (REACH)."
        )
    progress.left_out(unused, "pings off their line's route or on no run")
    visits = pd.concat([visits for visits, _ in results], ignore_index=True)
    visits["run"] = np.cumsum(np.concatenate([group_starts(v.run.to_numpy()) for v, _ in results]))
    return visits


def _usable_in_order(pings: Pings, progress: Progress) -> Integers:
    faults = {
        "with no vehicle": pings.vehicle < 0,
        "with no time": np.isnan(pings.seconds),
        "with no position": np.isnan(pings.xy[:, 0]),
        "with no line of the network": pings.line < 0,
    }
    usable = progress.usable("pings", faults)
    order = cancellable(lambda: in_time_order(pings.vehicle, pings.seconds, usable), progress)
    new = group_starts(pings.vehicle[order], pings.seconds[order])
    progress.left_out((~new).sum(), "pings at the same time as the vehicle's one before")
    return order[new]
