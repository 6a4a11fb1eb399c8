"""Where each stage began, and on which run.

All that can be boarded stands in one table of calls: the network's patterns, which have no
times, then the observed runs, then the planned runs that were boarded. A stage has an option for
each call at which it may have begun: one where its vehicle is known, else one for each direction.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ..arrays import Integers
from ..errors import listed
from ..progress import Progress
from ..ranges import group_bounds, spread, starts
from .network import SAME_PLACE, TransitNetwork
from .periods import Periods
from .service import usual_headways
from .taps import Status
from .timetable import Timetable

UNTIMED, OBSERVED, PLANNED = range(3)
_EARLY_TAP_PENALTY = 2.0
"""People tap as the bus pulls away more often than before it has come."""
_MOST_DELAY = 1800.0
_LONGEST_LOOP_LAYOVER = 600.0
_TAP = ["line", "vehicle", "names_vehicle", "stop", "x", "y", "seconds", "local", "day"]
_WAY = ["line", "direction", "stop"]


@dataclass(frozen=True)
class Boardings:
    calls: pd.DataFrame
    """`source`, `run`, `vehicle`, `line`, `direction`, `stop`, `metres`, `arrival`, `departure`,
    `headway`, and the rows from `onward` to before `end` where a rider from here can alight."""
    options: pd.DataFrame
    """`stage` and `call`, in order of stage."""
    status: Integers
    """For each stage, why it has no option."""


def find_boardings(
    stages: pd.DataFrame,
    network: TransitNetwork,
    visits: pd.DataFrame | None,
    periods: Periods,
    limits: tuple[float, float],
    progress: Progress,
) -> Boardings:
    """`limits` are the seconds from a vehicle's call, and the metres from a stop, that a tap may
    lie. A limit of no seconds says that the times are too coarse to tell one run from the next."""
    (window, furthest), stages = limits, stages[_TAP].reset_index(drop=True)
    tables = [_pattern_calls(network)]
    status = np.where(stages.x.isna(), Status.NO_POSITION, Status.FAR_FROM_THE_LINE)
    found, left = [], stages[stages.line >= 0]
    if visits is not None and window:
        tables.append(_observed_calls(visits, len(tables[0])))
        riding = left[(left.vehicle >= 0) & (left.stop < 0)]
        found.append(_nearest_in_time(riding, tables[1], ["vehicle", "line"], window))
        left = left.drop(found[0].index)
        status[stages.x.isna() & stages.names_vehicle] = Status.UNKNOWN_VEHICLE
        status[riding.index] = Status.VEHICLE_AT_NO_STOP
    status[stages.line < 0] = Status.UNKNOWN_LINE
    progress.advance(0.5)

    lost = left[status[left.index] == Status.NO_POSITION]
    by_place = _by_place(left.dropna(subset="x"), tables[0], network, furthest)
    ways = tables[0].loc[by_place, ["direction", "stop"]].set_axis(by_place.index)
    ways = ways.join(left[["line", "seconds", "local", "day"]])
    if len(tables) > 1 and len(ways):
        # The arrivals may name the directions in their own way.
        seen = ways.drop(columns="direction").reset_index(names="stage").drop_duplicates()
        seen = seen.merge(tables[1][_WAY].drop_duplicates()).set_index("stage")
        found.append(_nearest_in_time(seen, tables[1], _WAY, window))
        ways = ways.drop(found[-1].index)
    if network.timetable is not None and window:
        days = np.unique(np.append(ways.day, lost.day))
        if idle := [day for day in days if not network.timetable.running(day).any()]:
            progress.warn(
                f"'{network.name}' has no service on {listed(np.array(idle, 'datetime64[D]'))}, "
                "so it gives those days' taps no runs, waits or loads. Use the feed of those days."
            )
        for day in days:
            progress.check()
            taps = ways[ways.day == day], lost[lost.day == day]
            matches, planned = _by_timetable(*taps, network.timetable, periods, window)
            tables.append(planned.set_axis(planned.index + sum(map(len, tables))))
            found.append(matches + sum(map(len, tables[:-1])))

    timed = pd.concat([by_place[:0], *found])
    options = pd.concat([timed, by_place[~by_place.index.isin(timed.index)]])
    options = options.rename_axis("stage").reset_index(name="call").drop_duplicates()
    status[options.stage] = Status.PLACED
    return Boardings(_joined(tables), options.sort_values("stage", kind="stable"), status)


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
    behind = np.arange(len(calls)) - group_bounds(starts(run))[0]
    return calls.assign(onward=np.where(calls.metres.isna(), -behind, 1).astype(np.int32))


def _with_ranges(calls: pd.DataFrame, source: int) -> pd.DataFrame:
    """With `onward` and `end` counted from the call itself."""
    end = group_bounds(starts(calls.run.to_numpy()))[1] - np.arange(len(calls))
    return calls.assign(source=np.int8(source), onward=np.int32(1), end=end.astype(np.int32))


def _observed_calls(visits: pd.DataFrame, offset: int) -> pd.DataFrame:
    """On a loop, riders may stay on through the terminus into the vehicle's next run."""
    calls = _with_ranges(visits, OBSERVED).set_axis(pd.RangeIndex(offset, offset + len(visits)))
    new = starts(calls.run.to_numpy())
    first = np.flatnonzero(new)
    runs, last = calls.take(first), calls.take(first + calls.end.to_numpy()[first] - 1)
    goes_on = ~starts(*(runs[name].to_numpy() for name in ("vehicle", "line", "direction")))[1:]
    goes_on &= runs.stop.to_numpy()[1:] == last.stop.to_numpy()[:-1]
    goes_on &= runs.departure.to_numpy()[1:] - last.arrival.to_numpy()[:-1] < _LONGEST_LOOP_LAYOVER
    run = np.cumsum(new) - 1
    further = np.append(goes_on * runs.end.to_numpy()[1:], 0)[run]
    further = np.minimum(further, np.arange(len(calls)) - first[run]) * (calls.end > 1)
    return calls.assign(end=(calls.end + further).astype(np.int32))


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    directions = pd.api.types.union_categoricals([_directions(table) for table in tables])
    calls = pd.concat([table.drop(columns="direction") for table in tables])
    calls = calls.reindex(
        columns=calls.columns.union(["vehicle", "arrival", "departure", "headway", "trip"])
    )
    new = starts(calls.run.to_numpy()) | calls.index.isin([t.index[0] for t in tables if len(t)])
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
        places = pd.Index(np.asarray(values)).get_indexer(np.asarray(taps[name]))
        tap_key, call_key = (
            (len(values) + 1) * tap_key + places,
            (len(values) + 1) * call_key + codes,
        )
    known = pd.Index(pd.unique(call_key))
    # Each key has an era of its own on one time axis.
    start = min(calls.arrival.min(), taps.seconds.min())
    era = max(calls.departure.max(), taps.seconds.max()) - start + 10 * window
    tap_era, call_era = (known.get_indexer(key) * era - start for key in (tap_key, call_key))
    order = np.argsort(call_era + calls.arrival.to_numpy(), kind="stable")
    arrival, departure = ((call_era + calls[n].to_numpy())[order] for n in ("arrival", "departure"))

    moment = tap_era + taps.seconds.to_numpy()
    after = np.searchsorted(arrival, moment, "right")
    late = moment - np.append(-np.inf, departure)[after]
    early = np.append(arrival, np.inf)[after] - moment
    late, early = (np.where(gap <= window, gap, np.inf) for gap in (late, early))
    matched = np.isfinite(late) | np.isfinite(early)
    nearest = (after - (late <= _EARLY_TAP_PENALTY * early))[matched]
    return pd.Series(calls.index[order[nearest]], taps.index[matched])


def _by_place(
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
        leeway = SAME_PLACE * ((group.stop < 0).to_numpy() & own.metres.notna().any())
        tap, rank = np.nonzero((gap <= gap[:, :1] + leeway[:, None]) & (gap <= furthest))
        option, row = spread(first[near[tap, rank]], count[near[tap, rank]])
        options = pd.DataFrame({"call": own.index[row], "run": own.run.to_numpy()[row]})
        # A pattern's next stop along the street is no option, but its way back is.
        options["stage"] = group.index[tap[option]]
        nearest = options.groupby(["stage", "run"]).call.transform("first")
        options = options[(options.call - nearest).abs() != 1]
        found.append(options.set_index("stage").call)
    return pd.concat(found)


def _by_timetable(
    ways: pd.DataFrame, lost: pd.DataFrame, timetable: Timetable, periods: Periods, window: float
) -> tuple[pd.Series, pd.DataFrame]:
    """The departures that one day's taps were for, and the calls of those trips.

    `lost` taps have no position. One is placed if its line leaves only one stop at that time.
    """
    taps = pd.concat([each[["line", "seconds", "local", "day"]] for each in (ways, lost)])
    planned = planned_calls(taps, timetable, np.unique(taps.line), periods)
    planned = _with_ranges(planned.drop(columns="period"), PLANNED)
    matches = _nearest_in_time(ways, planned, _WAY, _MOST_DELAY)

    leaving = planned[planned.end > 1].sort_values(["line", "departure"])
    moments, moment = leaving.line * 1e10 + leaving.departure, lost.line * 1e10 + lost.seconds
    first, end = (np.searchsorted(moments, moment + side * window) for side in (-1, 1))
    sure = end - first == 1
    matches = pd.concat([matches, pd.Series(leaving.index[first[sure]], lost.index[sure])])

    used = planned[planned.run.isin(planned.run[matches])]
    return pd.Series(used.index.get_indexer(matches), matches.index), used.reset_index(drop=True)


def planned_calls(
    taps: pd.DataFrame, timetable: Timetable, lines: Integers, periods: Periods
) -> pd.DataFrame:
    """The timetable on the clock of some taps of one service day."""
    day = int(taps.day.iloc[0])
    # A feed may put a trip at 01:10 on either day, whatever the taps' day starts at.
    days = [timetable.visits(day + step, lines) for step in (-1, 0, 1)]
    calls = pd.concat(days, ignore_index=True).rename(columns={"run": "trip"})
    calls["run"] = np.cumsum(np.concatenate([starts(each.run.to_numpy()) for each in days]))
    hours = calls.departure.between(taps.local.min() - 7200, taps.local.max() + 7200)
    calls = calls[calls.run.isin(calls.run[hours])].reset_index(drop=True)
    calls["period"] = periods.period(calls.departure.to_numpy())
    offset = np.median(taps.seconds - taps.local)
    return calls.assign(
        headway=usual_headways(calls, calls.period.to_numpy()),
        arrival=calls.arrival + offset,
        departure=calls.departure + offset,
    )
