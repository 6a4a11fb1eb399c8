"""The time from alighting at one stop until a vehicle can be boarded at the same or another."""

import numpy as np
import pandas as pd

from ...arrays import Integers
from ...compiled import kernel
from ...ranges import expand_ranges
from ..transit.through_trips import IN_SEAT_KINDS
from .raptor import NEVER, SECOND, WALK_SECOND, Schedule, Transfers
from .settings import Routing

BOARDING_SECONDS = 60
_TIMED, _FORBIDDEN = "1", "3"
_LONGEST = 43_200


def build_transfers(
    walks: tuple[Integers, Integers, Integers],
    schedule: Schedule,
    stops: pd.DataFrame,
    stated: pd.DataFrame,
    routing: Routing,
) -> Transfers:
    """`walks` are the pairs of stops within a walk of each other, in order, with its seconds."""
    tail, head, walk = walks
    rules = _rules_by_pair(stops, stated)
    key, ruled = tail.astype(np.int64) * len(stops) + head, rules.key.to_numpy()
    row = np.searchsorted(key, ruled).clip(0, max(len(key) - 1, 0))
    has_walk = key[row] == ruled if len(key) else np.zeros(len(ruled), bool)

    # The feed knows of passages that the streets lack.
    xy, (start, end) = stops[["x", "y"]].to_numpy(), np.divmod(ruled, max(len(stops), 1))
    own_walk = np.hypot(*(xy[start] - xy[end]).T) * routing.detour * routing.walk_pace
    own_walk[has_walk] = np.minimum(own_walk[has_walk], walk[row[has_walk]])
    least = np.maximum(rules.seconds.to_numpy(float), BOARDING_SECONDS)
    own_seconds = np.where(np.isnan(least), own_walk + BOARDING_SECONDS, least)
    own_seconds[rules.kind == _TIMED] = 0  # the vehicle waits
    is_open = (rules.kind != _FORBIDDEN).to_numpy() & (own_seconds < _LONGEST)

    plain = np.ones(len(key), bool)
    plain[row[has_walk]] = False
    tail, head = np.append(tail[plain], start[is_open]), np.append(head[plain], end[is_open])
    seconds = np.append(
        walk[plain] + BOARDING_SECONDS, own_seconds[is_open].round().astype(np.int64)
    )
    walk = np.append(
        walk[plain], np.minimum(own_walk, own_seconds)[is_open].round().astype(np.int64)
    )
    step = seconds * SECOND + walk * WALK_SECOND
    order = np.argsort(tail, kind="stable")
    first = np.searchsorted(tail[order], np.arange(len(stops) + 1))
    by_stop = Transfers(first.astype(np.int64), head[order].astype(np.uint32), step[order])
    return _with_lists_by_call(by_stop, schedule)


def _with_lists_by_call(by_stop: Transfers, schedule: Schedule) -> Transfers:
    """A rider on board reaches most stops sooner by alighting one call earlier or later. Leaving
    out those transfers changes no result, and spares the search most of its work."""
    calls = len(schedule.stop)
    call, row = expand_ranges(
        schedule.first_time.astype(np.int64), schedule.trips[schedule.pattern]
    )
    follows = np.append(False, np.diff(schedule.pattern) == 0)
    before = row - np.where(follows[call], schedule.trips[schedule.pattern][call], 0)
    hops = pd.Series(schedule.arrival[row] - schedule.arrival[before]).groupby(call)
    shortest, longest = (each.to_numpy(np.int64) for each in (hops.min(), hops.max()))
    # For each call: the call before and the next, and how much later they are reached at most.
    sides = np.arange(calls) + np.array([[-1], [1]])
    is_other = (
        np.array([follows, np.roll(follows, -1)]) & schedule.may_alight[sides % max(calls, 1)]
    )
    others = np.where(is_other, sides, -1), np.array([-shortest, np.roll(longest, -1)])

    sizes = np.diff(by_stop.first)[schedule.stop]
    kept, ends = np.empty(sizes.sum(), np.int64), np.empty(calls, np.int64)
    _keep_best(by_stop, schedule.stop, others, np.full(len(by_stop.first), NEVER), kept, ends)
    kept = np.append(np.arange(len(by_stop.stop)), kept[: ends.max(initial=0)])
    first = np.append(by_stop.first, len(by_stop.stop) + ends).astype(np.uint32)
    return Transfers(first, by_stop.stop[kept], by_stop.step[kept])


@kernel
def _keep_best(
    by_stop: Transfers,
    stop_of_call: Integers,
    others: tuple[Integers, Integers],
    soonest: Integers,
    kept: Integers,
    ends: Integers,
) -> None:
    (first, stops, steps), (other_call, later), count = by_stop, others, 0
    for call in range(len(stop_of_call)):
        entries = range(first[stop_of_call[call]], first[stop_of_call[call] + 1])
        for entry in entries:
            soonest[stops[entry]] = NEVER
        for side in range(2):
            if other_call[side, call] >= 0:
                stop = stop_of_call[other_call[side, call]]
                for entry in range(first[stop], first[stop + 1]):
                    seconds = later[side, call] + steps[entry] // SECOND
                    soonest[stops[entry]] = min(soonest[stops[entry]], seconds)
        for entry in entries:
            if steps[entry] // SECOND <= soonest[stops[entry]]:
                kept[count], count = entry, count + 1
        ends[call] = count


def _rules_by_pair(stops: pd.DataFrame, stated: pd.DataFrame) -> pd.DataFrame:
    """The most specific rule's `kind` and `seconds`, for each `key` of a pair of stops.

    A rule for a station holds for its platforms, between which people can walk even without one.
    """
    stations = stops.parent[stops.parent != ""].unique()
    within = dict.fromkeys(stated.columns, "") | {"from_stop": stations, "to_stop": stations}
    within = pd.DataFrame(within, dtype=object).assign(seconds=np.nan, precedence=-1)
    stated = stated[~stated.kind.isin(IN_SEAT_KINDS)].assign(precedence=0)
    rules = (
        pd.concat([stated, within]) if len(stated) and len(within) else max(stated, within, key=len)
    )

    own = stops[["route", "trip"]].assign(number=np.arange(len(stops), dtype=np.int64))
    members = pd.concat(
        [own.assign(name=stops.id, exact=1), own.assign(name=stops.parent, exact=0)]
    )
    members = members[members.name != ""].astype({"name": object})
    rules["key"] = 0
    for end in ("from", "to"):
        route, trip = f"{end}_route", f"{end}_trip"
        rules = rules.merge(members, left_on=f"{end}_stop", right_on="name")
        by_trip, by_route = rules[trip] != "", (rules[route] != "") & (rules[trip] == "")
        fits = (~by_trip | (rules[trip] == rules.trip)) & (
            ~by_route | (rules[route] == rules.route)
        )
        # GTFS ranks one trip above two routes. Among equals, a platform comes before its station.
        rules["precedence"] += 30 * by_trip + 10 * by_route + rules.exact
        rules["key"] = rules.key * len(stops) + rules.number
        rules = rules[fits].drop(columns=members.columns)
    return rules.sort_values("precedence", kind="stable").drop_duplicates("key", keep="last")
