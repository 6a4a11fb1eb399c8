"""The runs of some hours as the arrays that RAPTOR scans."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...arrays import Array, Integers
from ...progress import Progress
from ...ranges import expand_ranges
from ..transit.network import TransitNetwork
from ..transit.through_trips import IN_SEAT_KINDS, MOST_THROUGH_TRIPS
from .raptor import Schedule
from .service_days import timetable_of


def build_schedule(
    network: TransitNetwork, runs: pd.DataFrame, zero: float, progress: Progress
) -> tuple[Schedule, pd.DataFrame]:
    """Times count from the instant `zero`. Also gives the schedule's stops, as `_stops` does."""
    timetable = timetable_of(network)
    runs = runs[runs.headway.isna() | runs.span.notna()].reset_index(drop=True)
    visits = timetable.visits(runs)
    stop, stops = _stops(network, runs, visits)
    times = np.round(visits[["arrival", "departure"]].to_numpy() - zero).astype(np.int32)
    first = (runs["count"].cumsum() - runs["count"]).tolist()
    count, through = runs["count"].tolist(), timetable.through_runs(runs)
    onward = through.groupby("before").after.agg(list).to_dict()
    pickup, drop_off = visits.pickup.to_numpy(), visits.drop_off.to_numpy()
    calls = np.column_stack([stop, pickup, drop_off])
    traits = np.column_stack(
        [
            network.lines.rail.to_numpy()[runs.line.to_numpy(int)],
            (runs.headway / 2).fillna(0).round(),
            (runs.span - 1).fillna(0),
        ]
    ).astype(np.int32)

    alike = defaultdict(list)
    for run, own in enumerate(traits.tolist()):
        progress.check()
        for chain in _chains([run], onward):
            rows = np.concatenate([np.arange(first[n], first[n] + count[n]) for n in chain])
            # Runs with no fixed times overlap, so each is a pattern of its own.
            alike[calls[rows].tobytes(), count[run], *own, run if own[1] else -1].append(rows)

    pattern_rows, pattern_times = [], []
    for group in map(np.array, alike.values()):
        # A mistyped time must not take anyone back in time.
        own = np.maximum.accumulate(times[group].reshape(len(group), -1), axis=1)
        for trips in _without_overtaking(own):
            pattern_rows.append(group[0])
            pattern_times.append(own[trips].reshape(len(trips), -1, 2).swapaxes(0, 1))
    return _as_arrays(pattern_rows, pattern_times, visits, calls, traits, len(stops)), stops


def _stops(
    network: TransitNetwork, runs: pd.DataFrame, visits: pd.DataFrame
) -> tuple[Integers, pd.DataFrame]:
    """Each call's stop among those served, and their `id`, `parent`, `route`, `trip`, `x` and `y`.

    A route or trip for which transfers.txt has a rule of its own at a stop gets a copy of the stop.
    """
    rules, run = timetable_of(network).transfers, visits.run.to_numpy()
    rules = rules[~rules.kind.isin(IN_SEAT_KINDS)]
    own = network.stops.rename_axis("id").reset_index()
    named = {"route": network.lines.index[runs.line.to_numpy(int)], "trip": pd.Index(runs.id)}
    keys = pd.DataFrame({"stop": visits.stop})
    for kind, ids in named.items():
        keys[kind] = ""
        pairs = {
            pair
            for end in ("from", "to")
            for pair in zip(rules[f"{end}_stop"], rules[f"{end}_{kind}"], strict=True)
        }
        rows = np.flatnonzero(ids.isin({each for _, each in pairs})[run])
        at, values = own.take(visits.stop.to_numpy()[rows]), ids[run[rows]]
        is_named = [
            (stop, value) in pairs or (parent, value) in pairs
            for stop, parent, value in zip(at.id, at.parent, values, strict=True)
        ]
        keys.loc[rows[is_named], kind] = values[is_named].to_numpy()
    copies = keys.groupby(list(keys))
    stops = copies.size().index.to_frame(index=False)
    return copies.ngroup().to_numpy(), stops.join(own, on="stop")


def _chains(chain: list[int], onward: dict[int, list[int]]) -> Iterator[list[int]]:
    """A run with those into which riders may stay on board: one list for each branch."""
    if len(chain) > MOST_THROUGH_TRIPS or chain[-1] not in onward:
        yield chain
        return
    for run in onward[chain[-1]]:
        yield from _chains([*chain, run], onward)


def _without_overtaking(times: Integers) -> list[list[int]]:
    """Groups of trips, each in an order that holds at every stop, as RAPTOR needs."""
    order = np.lexsort(times.T[::-1])
    if (np.diff(times[order], axis=0) >= 0).all():
        return [order.tolist()]
    groups: list[list[int]] = []
    for trip in order:
        group = next((each for each in groups if (times[trip] >= times[each[-1]]).all()), None)
        if group is None:
            groups.append(group := [])
        group.append(trip)
    return groups


def _as_arrays(
    pattern_rows: list[Integers],
    pattern_times: list[Integers],
    visits: pd.DataFrame,
    calls: Integers,
    traits: Integers,
    stop_count: int,
) -> Schedule:
    """For each pattern: the rows in `visits` of one trip, and times by call, trip and kind."""

    def joined(parts: list[Array], width: int) -> Integers:
        return np.concatenate(
            [np.zeros((0, width), np.int32), *(p.reshape(-1, width) for p in parts)]
        )

    rows, (arrival, departure) = joined(pattern_rows, 1).ravel(), joined(pattern_times, 2).T.copy()
    length = np.array([len(each) for each in pattern_rows], int)
    first_call = np.append(0, length.cumsum())
    pattern, _ = expand_ranges(first_call[:-1], length)
    trips = np.array([each.shape[1] for each in pattern_times], int)
    run, (stop, pickup, drop_off) = visits.run.to_numpy()[rows], calls[rows].T
    boarded_run = run[first_call[:-1]]
    # Those who board a later run of a chain take that run's own pattern.
    may_board = (pickup > 0) & (run == boarded_run[pattern])
    may_board[first_call[1:] - 1] = False
    boardings = np.flatnonzero(may_board)
    boardings = boardings[np.argsort(stop[boardings], kind="stable")]
    by_rail, wait, span = traits[boarded_run].T
    indices = {
        "first_call": first_call,
        "pattern": pattern,
        "stop": stop,
        "first_time": np.cumsum(trips[pattern]) - trips[pattern],
        "first_boarding": np.searchsorted(stop[boardings], np.arange(stop_count + 1)),
        "boardings": boardings,
    }
    integers = {"trips": trips, "by_rail": by_rail, "wait": wait, "span": span}
    integers |= {"arrival": arrival, "departure": departure}
    return Schedule(
        may_alight=drop_off > 0,
        metres=np.diff(visits.metres.to_numpy()[rows], prepend=0).clip(0).cumsum(),
        # numba checks each signed index for counting from the end.
        **{name: values.astype(np.uint32) for name, values in indices.items()},
        **{name: values.astype(np.int32) for name, values in integers.items()},
    )
