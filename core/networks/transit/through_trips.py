"""Trips that a vehicle runs one after the other, with riders staying on board."""

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers, Mask
from .network import STOP_AREA_RADIUS

LONGEST_LAYOVER = 600.0
"""Seconds for which riders sit at a terminus."""
MOST_THROUGH_TRIPS = 3
"""That follow the one boarded."""
_IN_SEAT, _NOT_IN_SEAT = "4", "5"
IN_SEAT_KINDS = (_IN_SEAT, _NOT_IN_SEAT)
"""The kinds of transfer that say whether riders stay on board, and set no time to change."""


def through_trips(
    trips: pd.DataFrame, calls: pd.DataFrame, transfers: pd.DataFrame, xy: Floats
) -> pd.DataFrame:
    """The rows of the trips `before` and `after`: by transfers.txt, or else by their blocks."""
    trips = trips[trips["shift"].eq(0) & trips.headway.isna()].drop_duplicates("id")
    row_of = pd.Series(trips.index, trips.id)
    stated = transfers[transfers.from_trip.isin(trips.id) & transfers.to_trip.isin(trips.id)]
    stated = stated.assign(
        before=row_of[stated.from_trip].to_numpy(), after=row_of[stated.to_trip].to_numpy()
    )
    stated = stated[stated.kind.isin(IN_SEAT_KINDS)]
    by_block = _in_blocks(trips[trips.block != ""], calls, xy).assign(kind=_IN_SEAT)
    links = pd.concat([stated[by_block.columns], by_block]).drop_duplicates(["before", "after"])
    links = links[links.kind == _IN_SEAT]
    in_order = trips.arrival[links.before].to_numpy() <= trips.departure[links.after].to_numpy()
    return links.loc[in_order & (links.before != links.after), ["before", "after"]]


def _in_blocks(trips: pd.DataFrame, calls: pd.DataFrame, xy: Floats) -> pd.DataFrame:
    """Nobody stays on a vehicle that turns back."""
    trips = trips.sort_values(["block", "service", "departure"])
    before, after = trips[:-1].reset_index(), trips[1:].reset_index()
    stop, last = calls.stop.to_numpy(), before["first"] + before["count"] - 1

    def together(one: Integers, other: Integers) -> Mask:
        return np.hypot(*(xy[stop[one]] - xy[stop[other]]).T) <= STOP_AREA_RADIUS

    follows = (before.block == after.block) & (before.service == after.service)
    follows &= after.departure - before.arrival <= LONGEST_LAYOVER
    turns_back = together(last - 1, after["first"] + 1)
    turns_back |= (before.line == after.line) & (before.direction != after.direction)
    goes_on = follows & together(last, after["first"]) & ~turns_back
    return pd.DataFrame({"before": before["index"], "after": after["index"]})[goes_on]
