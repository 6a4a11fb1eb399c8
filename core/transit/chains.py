"""From taps to stages, journeys and counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Integers
from ..errors import InputError
from ..progress import Progress
from ..ranges import taken
from .alighting import TAP_OUT, Alighting, AlightingRules
from .boarding import Boardings, find_boardings
from .clocks import clock_errors
from .counts import Balance, balance, expansion, run_loads, stop_counts
from .journeys import TransferRules, journeys_of, link_stages
from .network import TransitNetwork
from .periods import PERIODS, Periods
from .rides import measure_rides
from .taps import Status, stages_of

RIGHT_WITHIN = 500.0
"""Metres from the true exit."""
_ONLY_FOR_PLACING = [
    *("vehicle", "names_vehicle", "sequence", "is_exit", "stop", "x", "y"),
    *("exit_seconds", "exit_stop", "exit_x", "exit_y"),
]
_WAYS_OUT = {
    Status.NO_POSITION: "Give the stop arrivals (ARRIVALS) with the taps' vehicle field "
    "(VEHICLE_FIELD), or the taps' positions (X_FIELD, Y_FIELD, CRS) or stops (TAP_STOP_FIELD).",
    Status.VEHICLE_AT_NO_STOP: "Check that taps and arrivals cover the same days, and are in the "
    "same time zone (TIME_ZONE).",
    Status.FAR_FROM_THE_LINE: "Check the CRS of the taps, and that their lines are the network's.",
}


@dataclass(frozen=True)
class ChainRules:
    periods: Periods
    alighting: AlightingRules
    transfers: TransferRules
    window: float
    most_clock_error: float
    speed: float
    resolution: float


@dataclass(frozen=True)
class Chains:
    status: Integers
    """For each tap."""
    stages: pd.DataFrame
    """By the row of the tap, in order of card and time."""
    calls: pd.DataFrame
    stop_counts: pd.DataFrame
    loads: pd.DataFrame
    balance: Balance
    clock_errors: pd.Series
    hidden_exits: pd.DataFrame
    """The `rule`, `confidence` and `right` of each ride with a tap-out, had that been unknown."""

    @cached_property
    def journeys(self) -> pd.DataFrame:
        return journeys_of(self.stages)

    @property
    def placed_share(self) -> float:
        no_boarding = (
            Status.EXIT_OF_A_RIDE,
            Status.EXIT_WITH_NO_ENTRY,
            Status.REPEATED_TAP,
            Status.NOT_A_RIDE,
        )
        return float(
            (self.status == Status.PLACED).sum() / (~np.isin(self.status, no_boarding)).sum()
        )


def trip_chains(
    taps: pd.DataFrame,
    network: TransitNetwork,
    visits: pd.DataFrame | None,
    rules: ChainRules,
    progress: Progress,
) -> Chains:
    """`taps` has what `stages_of` asks for, and `local`, `vehicle` and `names_vehicle`."""
    periods, errors = rules.periods, pd.Series(dtype=float)
    if visits is not None and rules.most_clock_error and not rules.resolution:
        seconds = taps.seconds.mask(taps.is_exit | ~taps.is_ride).to_numpy()
        errors = clock_errors(
            taps.vehicle.to_numpy(), seconds, visits, rules.most_clock_error, progress
        )
    error = errors.reindex(taps.vehicle, fill_value=0).to_numpy()
    local = taps.local.to_numpy() - error + rules.resolution / 2
    taps = taps.assign(
        seconds=taps.seconds - error,
        local=local,
        day=periods.day(np.nan_to_num(local)),
        period=periods.period(local),
    )
    stages, status = stages_of(taps, rules.resolution)
    if stages.empty:
        raise InputError("No tap is a boarding with both a card and a time. Check those fields.")

    limits = (0 if rules.resolution else rules.window, rules.alighting.stop_distance)
    boardings = find_boardings(stages, network, visits, periods, limits, progress.part(0.1, 0.4))
    if boardings.options.empty:
        cause = Status(int(np.bincount(boardings.status).argmax()))
        coarse = " Times this coarse cannot be matched to a vehicle." * bool(rules.resolution)
        raise InputError(
            f"No tap has a boarding stop: {cause.text}.{coarse} {_WAYS_OUT.get(cause, '')}"
        )
    riders = (taps.is_ride & ~taps.is_exit).to_numpy() & ~np.isin(
        status, (Status.NO_TIME, Status.REPEATED_TAP)
    )
    group = (taps.line.to_numpy(int) + 1) * len(PERIODS) + taps.period.to_numpy()
    del taps, visits, local, error
    ends = Alighting(stages, boardings, network, progress.part(0.4, 0.7)).infer(rules.alighting)
    stages = pd.concat([stages, ends], axis=1)
    stages = measure_rides(stages, boardings.calls, network, periods, rules.speed)
    lost = (stages.board_stop >= 0) & (stages.alight_stop < 0)
    status[stages.index] = np.where(lost, Status.NO_ALIGHTING_STOP, boardings.status)
    _account_for(status, progress)
    hidden = _with_exits_hidden(stages, boardings, network, rules, progress.part(0.7, 0.85))

    stages = stages.drop(columns=_ONLY_FOR_PLACING)
    stages = link_stages(stages, network, rules.transfers, periods, rules.resolution)
    if rules.resolution:
        stages = stages.assign(alight_seconds=np.nan, ride_minutes=np.nan, wait=np.nan, timing=-1)
    stages["weight"] = expansion(group, riders, status == Status.PLACED)[stages.index]
    loads, stages["load"] = run_loads(stages, boardings.calls)
    counts = stop_counts(stages, len(network.stops))
    fit = balance(counts, network.places)
    progress.advance(0.95)
    return Chains(status, stages, boardings.calls, counts, loads, fit, errors, hidden)


def _account_for(status: Integers, progress: Progress) -> None:
    for cause, count in zip(Status, np.bincount(status, minlength=len(Status)), strict=True):
        if cause > Status.EXIT_OF_A_RIDE:
            progress.left_out(count, f"taps ({cause.text})")


def _with_exits_hidden(
    stages: pd.DataFrame,
    boardings: Boardings,
    network: TransitNetwork,
    rules: ChainRules,
    progress: Progress,
) -> pd.DataFrame:
    known = (stages.rule == TAP_OUT).to_numpy()
    if not known.any():
        return pd.DataFrame({"rule": [], "confidence": [], "right": []})
    blind = Alighting(stages, boardings, network, progress)
    guesses = blind.infer(rules.alighting, use_exits=False)[known]
    stop = taken(boardings.calls.stop.to_numpy(), guesses.alight.to_numpy(), -1)
    miss = np.hypot(*(taken(network.xy, stop) - network.xy[stages.alight_stop[known]]).T)
    return guesses[["rule", "confidence"]].assign(right=miss <= RIGHT_WITHIN)
