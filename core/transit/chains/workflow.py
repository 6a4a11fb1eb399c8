"""Trip chains from card taps."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd

from ...arguments import checked
from ...arrays import Integers
from ...errors import InputError
from ...networks.transit.network import TransitNetwork, with_rail
from ...progress import Progress
from ...ranges import take_or_fill
from ...tables.frames import TableLike, as_optional_table, as_table
from ...tables.names import split_list
from ...tables.times.readings import TimeRules
from ...within import Within
from ..ids import NO_NETWORK
from ..periods import PERIODS, Periods
from ..tap_types import TapType
from ..taps import Taps, read_taps
from .alighting import TAP_OUT, Alighting, AlightingRules, LastResort
from .boarding import BoardingRules, Boardings, find_boardings
from .clocks import clock_errors
from .counts import expansion_factors, run_loads
from .id_map import IdMapTable
from .inputs import match_taps, with_rail_taps
from .journeys import TransferLimits, link_stages
from .observed_runs import ObservedRuns
from .results import CodedChains, TripChains
from .rides import measure_rides
from .stages import Status, stages_of

RIGHT_WITHIN = 500.0
"""Metres from the true exit."""
_ONLY_FOR_PLACING = [
    *("vehicle", "names_vehicle", "sequence", "is_exit", "stop", "x", "y"),
    *("exit_seconds", "exit_stop", "exit_x", "exit_y"),
]
_NO_RIDER = (Status.NO_TIME, Status.REPEATED_TAP)
_ADVICE = {
    Status.NO_POSITION: "Give the stop arrivals (ARRIVALS) with the taps' vehicle field "
    "(VEHICLE_FIELD), or the taps' positions (X_FIELD, Y_FIELD, CRS) or stops (TAP_STOP_FIELD).",
    Status.VEHICLE_AT_NO_STOP: "Check that taps and arrivals cover the same days, and are in the "
    "same time zone (TIME_ZONE).",
    Status.FAR_FROM_THE_LINE: "Check the CRS of the taps, and that their lines are the network's.",
}


@checked
def trip_chains(
    taps: TableLike,
    network: TransitNetwork | None = None,
    *,
    arrivals: TableLike | None = None,
    id_map: TableLike | None = None,
    rail_taps: TableLike | None = None,
    suburbs: TableLike | None = None,
    walk_distance: float = 770,
    last_resort: LastResort = "similar",
    window: Annotated[float, Within(positive=True)] = 3,
    stop_distance: float = 300,
    clock_error: Annotated[float, Within(most=720)] = 30,
    speed: Annotated[float, Within(positive=True)] = 18,
    rail_lines: str | Sequence[str] = "",
    exit_values: str | Sequence[str] = "",
    transfers: TransferLimits = TransferLimits(),
    periods: Periods = Periods(),
    time_rules: TimeRules = TimeRules(),
    progress: Progress | None = None,
) -> TripChains:
    """Find where each smart-card ride began and ended, and join the rides into journeys.

    The boarding stop is where the tap's vehicle stood, or else the line's stop nearest to the tap.
    The alighting stop comes from the first rule that applies: a tap-out; the stop ahead that is
    nearest to the card's next boarding or, for the day's last ride, to its first; the card's most
    used stop ahead; the last resort.

    Args:
        taps: `card`, `time` and `line`; and any of a position, `stop`, `vehicle`, `date`,
            `tap_type` and `sequence`, which orders a card's taps that share a time.
        network: From `read_gtfs` or `network_from_stops`. Without it, the arrivals give the stops,
            or else a line's stops are where it is boarded.
        arrivals: `stop_arrivals(...).arrivals`.
        id_map: Two columns: a line or vehicle as the taps have it, then its id in the arrivals.
        rail_taps: `card`, `entry_time`, `entry_station`, `exit_time` and `exit_station`.
        suburbs: Polygons in which the suburban limits on transfers hold.
        walk_distance: The most metres from an alighting stop to the next or first boarding.
        last_resort: "similar" rides and then a Poisson law on the stops travelled, "poisson"
            alone, or "none".
        window: The most minutes between a tap and its vehicle's call at a stop.
        stop_distance: The most metres between a tap and its stop.
        clock_error: The largest error of a fare box's clock, in minutes. 0 trusts the clocks.
        speed: In km/h, for the bus rides that nothing else times. Rail has twice this.
        rail_lines: Ids or names. A feed names its own.
        exit_values: The tap types that are exits. By default: out, off or exit.

    Example:
        >>> from urbimetry.core.networks import network_from_stops
        >>> stops = pd.DataFrame({"stop": list("ABC"), "line": 7, "x": [0, 2000, 4000], "y": 0})
        >>> taps = pd.DataFrame({"card": "c1", "line": 7, "stop": ["A", "C"]})
        >>> taps["time"] = ["2024-03-04 08:01", "2024-03-04 17:32"]
        >>> trip_chains(taps, network_from_stops(stops)).stages[["alight_stop", "rule", "metres"]]
          alight_stop            rule  metres
        0           C   next boarding  4000.0
        1           A  first boarding  4000.0
    """
    progress = progress or Progress.in_python()
    rail = as_optional_table(rail_taps, "rail_taps", progress)
    if rail is not None and network is None:
        raise InputError(f"Rail taps (RAIL_TAPS) name stations. {NO_NETWORK}")
    feed_zone = network.time_zone if network else ""
    read = read_taps(as_table(taps, "taps", progress), rail, exit_values, time_rules, feed_zone)
    _warn_of_coarse_times(read, progress)
    runs = None if arrivals is None else ObservedRuns(as_table(arrivals, "arrivals", progress))
    pairs = None if id_map is None else IdMapTable(as_table(id_map, "id_map", progress))
    rows, network = match_taps(read, network, runs, pairs, stop_distance)
    network = with_rail(network, split_list(rail_lines))
    if rail is not None:
        rows, network = with_rail_taps(rows, rail, read.times, network, time_rules)
    progress.advance(0.1)

    visits = runs and runs.visits(network, read.times, time_rules, periods)
    vehicle_ids, run_ids = runs.distinct_ids() if runs else (pd.Index([], dtype=str),) * 2
    errors = pd.Series(dtype=float)
    if visits is not None and clock_error and not read.resolution:
        boarded_at = np.where(read.types == TapType.BOARDING, read.times.seconds, np.nan)
        errors = clock_errors(
            rows.vehicle.to_numpy(), boarded_at, visits, 60 * clock_error, progress
        )
    rows = _with_cards_and_times(rows, read, network, errors, periods)
    stages, status = stages_of(rows, read.resolution)
    line_and_period = (rows.line.to_numpy(np.int64) + 1) * len(PERIODS) + rows.period.to_numpy()
    is_rider = (read.types == TapType.BOARDING) & ~np.isin(status, _NO_RIDER)
    del rows, runs, arrivals  # each step's table is let go: there may be tens of millions of rows

    boarding = BoardingRules(0 if read.resolution else 60 * window, stop_distance)
    boardings = find_boardings(stages, network, visits, periods, boarding, progress.part(0.25, 0.4))
    _require_boardings(boardings, read.resolution)
    del visits

    rules = AlightingRules(walk_distance, last_resort, stop_distance)
    ends = Alighting(stages, boardings, network, progress.part(0.4, 0.55)).infer(rules)
    stages = pd.concat([stages, ends], axis=1)
    stages = measure_rides(stages, boardings.calls, network, periods, speed / 3.6)
    has_no_end = (stages.board_stop >= 0) & (stages.alight_stop < 0)
    status[stages.index] = np.where(has_no_end, Status.NO_ALIGHTING_STOP, boardings.status)
    _account_for(status, progress)
    hidden_exits = _with_exits_hidden(stages, boardings, network, rules, progress.part(0.55, 0.65))
    stages = stages.drop(columns=_ONLY_FOR_PLACING)

    areas = as_optional_table(suburbs, "suburbs", progress)
    suburban = network.stops_within(areas.geometries() if areas else np.empty(0, object))
    stages = link_stages(stages, network, transfers, suburban, periods, read.resolution)
    if read.resolution:
        stages = stages.assign(alight_seconds=np.nan, ride_minutes=np.nan, wait=np.nan, timing=-1)
    weights = expansion_factors(line_and_period, is_rider, status == Status.PLACED)
    stages["weight"] = weights[stages.index]
    loads, stages["load"] = run_loads(stages, boardings.calls)
    progress.advance(0.7)
    coded = CodedChains(status, stages, boardings.calls, loads, vehicle_ids, run_ids)
    return TripChains(read, network, coded, errors, hidden_exits)


def _warn_of_coarse_times(taps: Taps, progress: Progress) -> None:
    if not taps.resolution:
        return
    order = "their rows, and flagged"
    if taps.table.has("sequence"):
        order = f"'{taps.table.column('sequence').name}'"
    progress.warn(
        f"{taps.table.column('time').where}: times are cut to "
        f"{taps.resolution / 60:g} minutes, so rides get no alighting times and "
        f"transfers are less sure. A card's taps of one time are ordered by {order}."
    )


def _with_cards_and_times(
    rows: pd.DataFrame, taps: Taps, network: TransitNetwork, errors: pd.Series, periods: Periods
) -> pd.DataFrame:
    """The times are corrected by the clock `errors` of their vehicles."""
    error = errors.reindex(rows.vehicle, fill_value=0).to_numpy()
    local = taps.times.local_seconds() - error + taps.resolution / 2
    exit_x, exit_y = take_or_fill(network.xy, rows.exit_stop.to_numpy()).T
    return rows.assign(
        exit_x=exit_x,
        exit_y=exit_y,
        card=taps.cards.codes,
        is_exit=taps.types == TapType.EXIT,
        is_ride=taps.types != TapType.NO_RIDE,
        seconds=taps.times.seconds - error,
        local=local,
        day=periods.day(np.nan_to_num(local)),
        period=periods.period(local),
    )


def _require_boardings(boardings: Boardings, resolution: float) -> None:
    if boardings.options.empty:
        cause = Status(int(np.bincount(boardings.status).argmax()))
        coarse = " Times this coarse cannot be matched to a vehicle." if resolution else ""
        raise InputError(
            f"No tap has a boarding stop: {cause.text}.{coarse} {_ADVICE.get(cause, '')}"
        )


def _account_for(status: Integers, progress: Progress) -> None:
    for cause, count in zip(Status, np.bincount(status, minlength=len(Status)), strict=True):
        if cause > Status.EXIT_OF_A_RIDE:
            progress.left_out(count, f"taps ({cause.text})")


def _with_exits_hidden(
    stages: pd.DataFrame,
    boardings: Boardings,
    network: TransitNetwork,
    rules: AlightingRules,
    progress: Progress,
) -> pd.DataFrame:
    known = (stages.rule == TAP_OUT).to_numpy()
    if not known.any():
        return pd.DataFrame({"rule": [], "confidence": [], "right": []})
    blind = Alighting(stages, boardings, network, progress)
    guesses = blind.infer(rules, use_exits=False)[known]
    stop = take_or_fill(boardings.calls.stop.to_numpy(), guesses.alight.to_numpy(), -1)
    miss = np.hypot(*(take_or_fill(network.xy, stop) - network.xy[stages.alight_stop[known]]).T)
    return guesses[["rule", "confidence"]].assign(right=miss <= RIGHT_WITHIN)
