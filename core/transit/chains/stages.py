"""Taps in the order of each card's day, with what became of every one."""

from enum import IntEnum

import numpy as np
import pandas as pd

from ...arrays import Integers
from ...errors import InputError
from ...ranges import group_bounds, group_starts
from ..periods import HOUR

_REPEAT_SECONDS = 60.0
_LONGEST_RIDE = 4 * HOUR


class Status(IntEnum):
    """In lower case, a name is what the output and the report say."""

    PLACED = 0
    EXIT_OF_A_RIDE = 1
    NO_CARD = 2
    NO_TIME = 3
    REPEATED_TAP = 4
    EXIT_WITH_NO_ENTRY = 5
    UNKNOWN_LINE = 6
    UNKNOWN_VEHICLE = 7
    VEHICLE_AT_NO_STOP = 8
    FAR_FROM_THE_LINE = 9
    NO_POSITION = 10
    NO_ALIGHTING_STOP = 11
    NOT_A_RIDE = 12

    @property
    def text(self) -> str:
        return self.name.lower().replace("_", " ")


def stages_of(taps: pd.DataFrame, resolution: float) -> tuple[pd.DataFrame, Integers]:
    """The boardings in order, each with its exit if there is one, and every tap's status so far.

    `taps` has `card`, `seconds`, `day`, `sequence`, `line`, `is_ride` and `is_exit`; `stop`, `x`
    and `y`; and `exit_seconds`, `exit_stop`, `exit_x` and `exit_y`. The stages keep its index.
    """
    status = np.select(
        [~taps.is_ride, taps.card < 0, taps.seconds.isna()],
        [Status.NOT_A_RIDE, Status.NO_CARD, Status.NO_TIME],
        Status.PLACED,
    )
    if not (taps.is_ride & ~taps.is_exit & (status == Status.PLACED)).any():
        raise InputError("No tap is a boarding with both a card and a time. Check those fields.")
    order = np.lexsort((taps.sequence, taps.seconds, taps.card))
    taps = taps.take(order[status[order] == Status.PLACED])

    same_kind = ~group_starts(*(taps[name].to_numpy() for name in ("card", "line", "is_exit")))
    if resolution:  # two rides can share an hour, but not their number as well
        repeated = same_kind & (taps.seconds.diff() == 0) & (taps.sequence.diff() == 0)
    else:
        repeated = same_kind & (taps.seconds.diff() <= _REPEAT_SECONDS)
        repeated &= ~(np.hypot(taps.x.diff(), taps.y.diff()) > 1000)
    status[taps.index[repeated]] = Status.REPEATED_TAP
    taps = taps[~repeated]

    entries, exits = _paired(taps, resolution)
    status[taps.index[taps.is_exit]] = Status.EXIT_WITH_NO_ENTRY
    status[taps.index[exits]] = Status.EXIT_OF_A_RIDE
    found = {}
    for name in ("seconds", "stop", "x", "y"):
        found[f"exit_{name}"] = taps[f"exit_{name}"].to_numpy(copy=True)
        found[f"exit_{name}"][entries] = taps[name].to_numpy()[exits]
    stages = taps.assign(**found)[~taps.is_exit]

    keys = stages.card, stages.seconds, stages.sequence.fillna(np.inf)
    first, end = group_bounds(group_starts(*(key.to_numpy() for key in keys)))
    return stages.assign(tied=end - first > 1), status


def _paired(taps: pd.DataFrame, resolution: float) -> tuple[Integers, Integers]:
    """An exit closes the card's last entry on its line, whatever other taps were logged between."""
    if not taps.is_exit.any():
        return np.zeros(0, int), np.zeros(0, int)
    order = np.lexsort((taps.line, taps.card))
    taps = taps.take(order)
    is_exit, gap = taps.is_exit.to_numpy(), np.diff(taps.seconds)
    related = ~group_starts(taps.card.to_numpy(), taps.line.to_numpy())[1:]
    in_turn = related & ~is_exit[:-1] & is_exit[1:] & (gap <= _LONGEST_RIDE + resolution)
    # Two gates may log a ride's taps in the wrong order where both show the same time.
    swapped = related & is_exit[:-1] & ~is_exit[1:] & (gap == 0) & (np.diff(taps.stop) != 0)
    swapped &= ~np.append(False, in_turn[:-1]) & ~np.append(in_turn[1:], False)
    first, second = order[:-1], order[1:]
    return np.append(first[in_turn], second[swapped]), np.append(second[in_turn], first[swapped])
