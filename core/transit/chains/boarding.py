"""Where each stage began, and on which run.

All that can be boarded stands in one table of calls: the network's patterns, which have no
times, then the observed runs, then the planned runs that were boarded. A stage has an option for
each call at which it may have begun: one where its vehicle is known, else one for each direction.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ...arrays import Integers, Mask
from ...errors import listed
from ...networks.transit.network import STOP_AREA_RADIUS, TransitNetwork
from ...networks.transit.through_trips import LONGEST_LAYOVER, MOST_THROUGH_TRIPS
from ...networks.transit.timetable import Timetable
from ...progress import Progress
from ...ranges import expand_ranges, group_bounds, group_starts
from ..periods import Periods
from .planned_runs import planned_calls
from .stages import Status

UNTIMED, OBSERVED, PLANNED = range(3)
_EARLY_TAP_PENALTY = 2.0
"""People tap as the bus pulls away more often than before it has come."""
_MOST_DELAY = 1800.0
_TAP = ["line", "vehicle", "names_vehicle", "stop", "x", "y", "seconds", "local", "day"]
_STOP_OF_LINE = ["line", "direction", "stop"]


class BoardingRules(NamedTuple):
    window: float
    """The most seconds between a tap and a call; 0 if times are too coarse to tell runs apart."""
    stop_distance: float


@dataclass(frozen=True)
class Boardings:
    calls: pd.DataFrame
    """`source`, `run`, `vehicle`, `line`, `direction`, `stop`, `metres`, `arrival`, `departure`,
    `headway`, `drop_off`, and the rows from `onward` to before `end` where a rider from here can
    alight."""
    options: pd.DataFrame
    """`stage` and `call`, in order of stage."""
    status: Integers
    """For each stage, why it has no option."""


def find_boardings(
    stages: pd.DataFrame,
    network: TransitNetwork,
    visits: pd.DataFrame | None,
    periods: Periods,
    rules: BoardingRules,
    progress: Progress,
) -> Boardings:
    window, furthest = rules
    stages = stages[_TAP].reset_index(drop=True)
    served = _served_stops(network)
    tables = [_with_stop_rules(_pattern_calls(network), served)]
    status = np.where(stages.x.isna(), Status.NO_POSITION, Status.FAR_FROM_THE_LINE)
    found, left = [], stages[stages.line >= 0]
    if visits is not None and window:
        tables.append(_with_stop_rules(_observed_calls(visits, len(tables[0])), served))
        riding = left[(left.vehicle >= 0) & (left.stop < 0)]
        found.append(_nearest_in_time(riding, tables[1], ["vehicle", "line"], window))
        left = left.drop(found[0].index)
        status[stages.x.isna() & stages.names_vehicle] = Status.UNKNOWN_VEHICLE
        status[riding.index] = Status.VEHICLE_AT_NO_STOP
    status[stages.line < 0] = Status.UNKNOWN_LINE
    progress.advance(0.5)

    unlocated = left[status[left.index] == Status.NO_POSITION]
    by_position = _by_position(left.dropna(subset="x"), tables[0], network, furthest)
    at_stops = tables[0].loc[by_position, ["direction", "stop"]].set_axis(by_position.index)
    at_stops = at_stops.join(left[["line", "seconds", "local", "day"]])
    if len(tables) > 1 and len(at_stops):
        # The arrivals may name the directions in their own way.
        seen = at_stops.drop(columns="direction").reset_index(names="stage").drop_duplicates()
        seen = seen.merge(tables[1][_STOP_OF_LINE].drop_duplicates()).set_index("stage")
        found.append(_nearest_in_time(seen, tables[1], _STOP_OF_LINE, window))
        at_stops = at_stops.drop(found[-1].index)
    if network.timetable is not None and window:
        idle = []
        for day in np.unique(np.append(at_stops.day, unlocated.day)):
            progress.check()
            taps = at_stops[at_stops.day == day], unlocated[unlocated.day == day]
            matches, planned = _by_timetable(*taps, network.timetable, periods, window)
            tables.append(planned.set_axis(planned.index + sum(map(len, tables))))
            found.append(matches + sum(map(len, tables[:-1])))
            if matches.empty and not network.timetable.running(day).any():
                idle.append(day)
        if idle:
            progress.warn(
                f"'{network.name}' has no service on {listed(np.array(idle, 'datetime64[D]'))}, "
                "so it gives those days' taps no runs, waits or loads. Use the feed of those days."
            )

    timed = pd.concat([by_position[:0], *found])
    options = pd.concat([timed, by_position[~by_position.index.isin(timed.index)]])
    options = options.rename_axis("stage").reset_index(name="call").drop_duplicates()
    status[options.stage] = Status.PLACED
    return Boardings(_joined(tables), options.sort_values("stage", kind="stable"), status)


def _served_stops(network: TransitNetwork) -> pd.DataFrame | None:
    """By line and stop, whether any trip has `pickup` and `drop_off` there. None if all have."""
    timetable = network.timetable
    if timetable is None or timetable.calls[["pickup", "drop_off"]].all(axis=None):
        return None
    trips = timetable.trips.drop_duplicates("first").assign(zero=0.0)
    calls = timetable.visits(trips)
    calls["line"] = trips.line.to_numpy()[calls.run]
    return calls.groupby(["line", "stop"])[["pickup", "drop_off"]].any()


def _with_stop_rules(calls: pd.DataFrame, served: pd.DataFrame | None) -> pd.DataFrame:
    """For calls whose trip is not known."""
    if served is None:
        return calls.assign(drop_off=True)
    rules = served.reindex(pd.MultiIndex.from_frame(calls[["line", "stop"]]), fill_value=True)
    return _without_rides(calls, ~rules.pickup.to_numpy()).assign(
        drop_off=rules.drop_off.to_numpy()
    )


def _without_rides(calls: pd.DataFrame, no_pickup: Mask) -> pd.DataFrame:
    return calls.assign(end=calls.end.mask(no_pickup, 1))


def _pattern_calls(network: TransitNetwork) -> pd.DataFrame:
    patterns = network.patterns
    run = np.repeat(np.arange(len(patterns)), [len(pattern.stops) for pattern in patterns])
    calls = pd.DataFrame(
        {
            "run": run,
            "line": np.array([pattern.line for pattern in patterns], np.int32)[run],
            "direction": pd.Categorical([pattern.direction for pattern in patterns])[run],
            "stop": np.concatenate([pattern.stops for pattern in patterns]).astype(np.int32),
            "metres": np.concatenate([pattern.metres for pattern in patterns]),
        }
    )
    calls = _with_ranges(calls, UNTIMED)
    # Where the order is unknown, every other stop of the line may lie ahead.
    behind = np.arange(len(calls)) - group_bounds(group_starts(run))[0]
    return calls.assign(onward=np.where(calls.metres.isna(), -behind, 1).astype(np.int32))


def _with_ranges(calls: pd.DataFrame, source: int) -> pd.DataFrame:
    """With `onward` and `end` counted from the call itself."""
    end = group_bounds(group_starts(calls.run.to_numpy()))[1] - np.arange(len(calls))
    return calls.assign(source=np.int8(source), onward=np.int32(1), end=end.astype(np.int32))


def _observed_calls(visits: pd.DataFrame, offset: int) -> pd.DataFrame:
    """On a loop, riders may stay on through the terminus into the vehicle's next run."""
    calls = _with_ranges(visits, OBSERVED).set_axis(pd.RangeIndex(offset, offset + len(visits)))
    new = group_starts(calls.run.to_numpy())
    first = np.flatnonzero(new)
    runs, last = calls.take(first), calls.take(first + calls.end.to_numpy()[first] - 1)
    goes_on = ~group_starts(*(runs[name].to_numpy() for name in ("vehicle", "line", "direction")))[
        1:
    ]
    goes_on &= runs.stop.to_numpy()[1:] == last.stop.to_numpy()[:-1]
    goes_on &= runs.departure.to_numpy()[1:] - last.arrival.to_numpy()[:-1] < LONGEST_LAYOVER
    run = np.cumsum(new) - 1
    further = np.append(np.where(goes_on, runs.end.to_numpy()[1:], 0), 0)[run]
    further = np.where(calls.end > 1, np.minimum(further, np.arange(len(calls)) - first[run]), 0)
    return calls.assign(end=(calls.end + further).astype(np.int32))


def _planned_ranges(calls: pd.DataFrame) -> pd.DataFrame:
    """Riders may stay on into the next runs of a chain."""
    calls, run = _with_ranges(calls, PLANNED), calls.run.to_numpy()
    chain_end = group_bounds(group_starts(calls.chain.to_numpy()))[1]
    end = np.minimum(chain_end, np.searchsorted(run, run + MOST_THROUGH_TRIPS, "right"))
    further = calls.assign(end=(end - np.arange(len(calls))).astype(np.int32))
    return _without_rides(further, ((calls.end == 1) | ~calls.pickup).to_numpy())


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    directions = pd.api.types.union_categoricals([_directions(table) for table in tables])
    calls = pd.concat([table.drop(columns="direction") for table in tables])
    calls = calls.reindex(
        columns=calls.columns.union(["vehicle", "arrival", "departure", "headway", "trip"])
    )
    new = group_starts(calls.run.to_numpy()) | calls.index.isin(
        [t.index[0] for t in tables if len(t)]
    )
    row, step = np.arange(len(calls), dtype=np.int32), calls.metres.diff().fillna(0).to_numpy()
    # Distances run on from one run to the next, so that a ride may span two.
    metres = np.where(calls.metres.isna(), np.nan, np.where(new, 0, step).cumsum())
    return calls.assign(
        run=new.cumsum(),
        direction=directions,
        metres=metres,
        onward=calls.onward + row,
        end=calls.end + row,
    )


def _directions(calls: pd.DataFrame) -> pd.Categorical:
    own = calls.direction.array
    return own.rename_categories(own.categories.astype(object))


def _nearest_in_time(
    taps: pd.DataFrame, calls: pd.DataFrame, keys: list[str], window: float
) -> pd.Series:
    """For each tap, the call with the same keys that it falls in or nearest to, by their labels."""
    calls = calls.loc[calls.end > 1, [*keys, "arrival", "departure"]]
    if taps.empty or calls.empty:
        return pd.Series([], taps.index[:0], np.int64)
    tap_key, call_key = np.zeros(len(taps), np.int64), np.zeros(len(calls), np.int64)
    for name in keys:
        codes, values = pd.factorize(calls[name])
        indices = pd.Index(np.asarray(values)).get_indexer(np.asarray(taps[name]))
        tap_key, call_key = (
            (len(values) + 1) * tap_key + indices,
            (len(values) + 1) * call_key + codes,
        )
    known = pd.Index(pd.unique(call_key))
    # Offsetting each key's times by more than their span lets one binary search serve all keys.
    start = min(calls.arrival.min(), taps.seconds.min())
    span = max(calls.departure.max(), taps.seconds.max()) - start + 10 * window
    tap_offset, call_offset = (known.get_indexer(key) * span - start for key in (tap_key, call_key))
    order = np.argsort(call_offset + calls.arrival.to_numpy(), kind="stable")
    arrival, departure = (
        (call_offset + calls[n].to_numpy())[order] for n in ("arrival", "departure")
    )

    moment = tap_offset + taps.seconds.to_numpy()
    after = np.searchsorted(arrival, moment, "right")
    late = moment - np.append(-np.inf, departure)[after]
    early = np.append(arrival, np.inf)[after] - moment
    late, early = (np.where(gap <= window, gap, np.inf) for gap in (late, early))
    matched = np.isfinite(late) | np.isfinite(early)
    nearest = (after - (late <= _EARLY_TAP_PENALTY * early))[matched]
    return pd.Series(calls.index[order[nearest]], taps.index[matched])


def _by_position(
    taps: pd.DataFrame, calls: pd.DataFrame, network: TransitNetwork, furthest: float
) -> pd.Series:
    """The calls at the line's nearest stop, and at the one across the street."""
    calls = calls[(calls.end > 1) | calls.metres.isna()]
    of_line, found = calls.groupby("line").indices, [pd.Series([], taps.index[:0], np.int64)]
    for line, group in taps.groupby("line"):
        if line not in of_line:
            continue
        own = calls.take(of_line[line]).sort_values("stop", kind="stable")
        stops, first, count = np.unique(own.stop, return_index=True, return_counts=True)
        gap, near = KDTree(network.xy[stops]).query(
            group[["x", "y"]], range(1, min(4, len(stops)) + 1)
        )
        leeway = np.where((group.stop < 0) & own.metres.notna().any(), STOP_AREA_RADIUS, 0)
        tap, rank = np.nonzero((gap <= gap[:, :1] + leeway[:, None]) & (gap <= furthest))
        option, row = expand_ranges(first[near[tap, rank]], count[near[tap, rank]])
        options = pd.DataFrame({"call": own.index[row], "run": own.run.to_numpy()[row]})
        # A pattern's next stop along the street is no option, but its way back is.
        options["stage"] = group.index[tap[option]]
        nearest = options.groupby(["stage", "run"]).call.transform("first")
        options = options[(options.call - nearest).abs() != 1]
        found.append(options.set_index("stage").call)
    return pd.concat(found)


def _by_timetable(
    at_stops: pd.DataFrame,
    unlocated: pd.DataFrame,
    timetable: Timetable,
    periods: Periods,
    window: float,
) -> tuple[pd.Series, pd.DataFrame]:
    """The departures that one day's taps were for, and the calls of those trips.

    `unlocated` taps have no position. One is placed if its line leaves only one stop at that time,
    and by a timetable with fixed times.
    """
    taps = pd.concat([each[["line", "seconds", "local", "day"]] for each in (at_stops, unlocated)])
    planned = planned_calls(taps, timetable, np.unique(taps.line), periods)
    planned = _planned_ranges(planned)
    matches = _nearest_in_time(at_stops, planned, _STOP_OF_LINE, _MOST_DELAY)

    leaving = planned[planned.end > 1].sort_values(["line", "departure"])
    moments, moment = (
        leaving.line * 1e10 + leaving.departure,
        unlocated.line * 1e10 + unlocated.seconds,
    )
    first, end = (np.searchsorted(moments, moment + side * window) for side in (-1, 1))
    sure = (end - first == 1) & np.append(leaving.has_fixed_time, False)[first]
    matches = pd.concat([matches, pd.Series(leaving.index[first[sure]], unlocated.index[sure])])

    used = planned[planned.chain.isin(planned.chain[matches])]
    used = used.drop(columns=["period", "pickup", "chain", "has_fixed_time"])
    return pd.Series(used.index.get_indexer(matches), matches.index), used.reset_index(drop=True)
