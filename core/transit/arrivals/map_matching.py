"""Which pattern a vehicle is running at each ping, and how far along it is.

Map matching with a hidden Markov model, solved by a Viterbi beam search. A ping's states are its
projections on the patterns of its line. The cheapest path through them keeps close to the route,
moves forward at a possible speed, and starts few new runs, preferably at the ends of the line. A
ping that fits no path is skipped.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from ...arrays import Floats, Integers, Mask
from ...compiled import kernel, subroutine
from ...geometry.coordinates import cumulative_length
from ...networks.transit.network import Pattern, TransitNetwork
from ...ranges import argmin_by_group, expand_ranges

_CELL = 100.0
_CORNER_CUT = 0.4
"""How far, as a share of its length, a street may stray from the straight line between stops."""
_MOST_REACH = 600.0
_FASTEST = 45.0
_MOST_SETBACK = 150.0
_NOISE = 30.0
# Costs are roughly negative log probabilities.
_SKIP_PING, _NEW_RUN, _MID_ROUTE, _BEAM_WIDTH = 5.0, 2.0, 6.0, 25.0
_INDEPENDENT_SECONDS = 20.0
"""Pings closer together than this repeat each other's evidence, and count for less."""
_X, _Y, _DX, _DY, _LENGTH, _START, _REACH, _TOTAL, _RARITY, _PATTERN = range(10)


@dataclass(frozen=True)
class MatchedPings:
    """The pings that lie on a run."""

    ping: Integers
    pattern: Integers
    metres: Floats
    starts_run: Mask
    lead_out: Floats
    lead_in: Floats
    """Where one run follows another: the metres of the second's first ping on the first's pattern,
    and of the first's last ping on the second's. NaN where it is not near that pattern."""


class _Nearby(NamedTuple):
    """For each ping, a range in a list of segments. Pings in one grid cell share their range."""

    first: Integers
    size: Integers
    segments: Integers


class _Trellis(NamedTuple):
    """A row for each state: one projection of one ping."""

    ping: Integers
    segment: Integers
    parent: Integers
    beam: Integers
    """Not by state: lists the states that end the paths still worth following."""
    metres: Floats
    furthest: Floats
    cost: Floats
    starts_run: Mask
    continued: Mask


def _trips_by_path(patterns: list[Pattern], lines: Integers) -> pd.Series:
    """By pattern. Positions cannot tell apart two patterns on one path, so the trips of one that
    lists only some of the stops count for the one that lists most."""
    trips: dict[int, int] = {}
    same_ends: dict[tuple[int, ...], list[int]] = {}
    for number, pattern in sorted(enumerate(patterns), key=lambda each: -len(each[1].stops)):
        if pattern.line in lines:
            others = same_ends.setdefault((pattern.line, *pattern.stops[[0, -1]]), [])
            fullest = next((n for n in others if _is_part(pattern, patterns[n])), number)
            trips[fullest] = trips.get(fullest, 0) + pattern.trips
            others += [number] * (fullest == number)
    return pd.Series(trips, dtype=float)


def _is_part(pattern: Pattern, fuller: Pattern) -> bool:
    same_length = abs(pattern.metres[-1] - fuller.metres[-1]) <= _NOISE
    return bool(same_length and np.isin(pattern.stops, fuller.stops).all()) and (
        len(pattern.stops) < len(fuller.stops)
    )


class MapMatcher:
    """The straight segments of every ordered pattern, indexed by line."""

    def __init__(self, network: TransitNetwork, reach: float, lines: Integers) -> None:
        segments: dict[int, list[Floats]] = {}
        trips = _trips_by_path(network.patterns, lines)
        most_trips = trips.groupby([network.patterns[number].line for number in trips.index]).max()
        for number, pattern in enumerate(network.patterns):
            if number not in trips.index or not pattern.metres[-1] > 0:
                continue
            path = network.path(pattern)
            path = path[np.append(True, np.diff(cumulative_length(path)) > 0)]
            metres, segment = cumulative_length(path), np.empty((len(path) - 1, _PATTERN + 1))
            segment[:, [_X, _Y]], segment[:, [_DX, _DY]] = path[:-1], np.diff(path, axis=0)
            segment[:, _LENGTH], segment[:, _START] = np.diff(metres), metres[:-1]
            detour = _CORNER_CUT * segment[:, _LENGTH] if pattern.path is None else 0
            segment[:, _REACH] = np.maximum(reach, np.minimum(detour, _MOST_REACH))
            rarity = 0.2 * np.log(most_trips[pattern.line] / trips[number])
            segment[:, [_TOTAL, _RARITY, _PATTERN]] = metres[-1], rarity, number
            segments.setdefault(pattern.line, []).append(segment)
        self._segments = np.vstack(
            [
                np.empty((0, _PATTERN + 1)),
                *(segment for own in segments.values() for segment in own),
            ]
        )
        self._trees, first = {}, 0
        for line, own in segments.items():
            part = np.vstack(own)
            ends = np.stack([part[:, [_X, _Y]], part[:, [_X, _Y]] + part[:, [_DX, _DY]]], axis=1)
            tree = shapely.STRtree(shapely.linestrings(ends))
            self._trees[line] = tree, first, part[:, _REACH].max() + _CELL / 2**0.5
            first += len(part)

    def match(
        self, line: Integers, seconds: Floats, xy: Floats, new_trace: Mask, longest_gap: float
    ) -> MatchedPings:
        """Pings are in order of vehicle and time, and `new_trace` where a new vehicle begins."""
        nearby = self._nearby(line, xy)
        size = nearby.size.sum() + 1
        trellis = _Trellis(
            *np.empty((4, size), np.int64), *np.empty((3, size)), *np.empty((2, size), bool)
        )
        path = np.empty(len(seconds), np.int64)
        used, length = _viterbi(
            (seconds, xy, new_trace), nearby, self._segments, longest_gap, trellis, path
        )
        ping, segment = trellis.ping[:used], trellis.segment[:used]
        metres, starts_run = trellis.metres[:used], trellis.starts_run[:used]
        path = path[:length][::-1]
        pattern = self._segments[:, _PATTERN].astype(np.int64)[segment]

        def metres_on(states: Integers, on: Integers) -> Floats:
            first, end = (np.searchsorted(ping, ping[states] + step) for step in (0, 1))
            owner, state = expand_ranges(first, end - first)
            gap = np.abs(metres[state] - metres[on[owner]])
            best = argmin_by_group(
                np.where(pattern[state] == pattern[on[owner]], gap, np.nan), owner
            )
            found = np.full(len(states), np.nan)
            found[owner[best]] = metres[state[best]]
            return found

        changes = np.flatnonzero(starts_run[path])[1:]
        old, new = path[changes - 1], path[changes]
        return MatchedPings(
            ping[path],
            pattern[path],
            metres[path],
            starts_run[path],
            metres_on(new, old),
            metres_on(old, new),
        )

    def _nearby(self, line: Integers, xy: Floats) -> _Nearby:
        first, count = np.zeros((2, len(xy)), np.int64)
        lists, total = [np.zeros(0, np.int64)], 0
        for number in set(pd.unique(line)) & set(self._trees):
            tree, offset, reach = self._trees[number]
            rows = np.flatnonzero(line == number)
            grid = np.round(xy[rows] / _CELL)
            cell, cells = pd.factorize(grid[:, 0] + 1j * grid[:, 1])
            centres = shapely.points(cells.real * _CELL, cells.imag * _CELL)
            owner, segment = tree.query(centres, "dwithin", reach)
            sizes = np.bincount(owner, minlength=len(cells))
            first[rows], count[rows] = total + (sizes.cumsum() - sizes)[cell], sizes[cell]
            lists.append(offset + segment[np.lexsort((segment, owner))])
            total += len(segment)
        return _Nearby(first, count, np.concatenate(lists))


@subroutine
def _fraction_along(segments: Floats, segment: int, x: float, y: float) -> float:
    """How far along a segment the point falls: 0 at its start and 1 at its end."""
    ahead = (x - segments[segment, _X]) * segments[segment, _DX]
    ahead += (y - segments[segment, _Y]) * segments[segment, _DY]
    return ahead / segments[segment, _LENGTH] ** 2


@subroutine
def _emission(segments: Floats, segment: int, x: float, y: float) -> tuple[float, float]:
    """Metres along the way and the cost, infinite unless the way comes nearest on this segment."""
    share, start = _fraction_along(segments, segment, x, y), segments[segment, _START]
    last = start + segments[segment, _LENGTH] > segments[segment, _TOTAL] - 1e-6
    if share >= 1 and not last:
        return 0.0, np.inf
    if share < 0 < start and _fraction_along(segments, segment - 1, x, y) < 1:
        return 0.0, np.inf
    share = min(max(share, 0.0), 1.0)
    east = x - segments[segment, _X] - share * segments[segment, _DX]
    north = y - segments[segment, _Y] - share * segments[segment, _DY]
    offset = (east * east + north * north) / segments[segment, _REACH] ** 2
    metres = start + share * segments[segment, _LENGTH]
    # A layover belongs to the run that follows it, as that is the one which riders board.
    terminus_cost = 0.1 if metres > segments[segment, _TOTAL] - 2 * _NOISE else 0.0
    return metres, (0.8 * _SKIP_PING * offset + terminus_cost if offset <= 1 else np.inf)


@subroutine
def _transition_cost(advance: float, setback: float, straight: float, seconds: float) -> float:
    if setback > _MOST_SETBACK or advance > _FASTEST * seconds + 3 * _NOISE:
        return np.inf
    detour = abs(max(advance, 0.0) - straight) / (2 * _NOISE + seconds)
    return detour + max(setback - _NOISE, 0.0) / _NOISE


@kernel
def _viterbi(
    pings: tuple[Floats, Floats, Mask],
    nearby: _Nearby,
    segments: Floats,
    longest_gap: float,
    trellis: _Trellis,
    path: Integers,
) -> tuple[int, int]:
    """Fills `trellis` with states and `path` with the cheapest, from its end. Gives their
    counts."""
    seconds, xy, new_trace = pings
    first, count, candidates = nearby
    ping, segment_of, parent, beam, metres, furthest, cost, starts_run, continued = trellis
    states, beam_size, ended, ended_cost = 0, 0, -1, 0.0
    for now in range(len(seconds) + 1):
        for k in range(beam_size):
            state = beam[k]
            left = segments[segment_of[state], _TOTAL] - metres[state]
            ending = cost[state] + min(_MID_ROUTE, left / 100)
            if ending < ended_cost:
                ended, ended_cost = state, ending
        if now == len(seconds):
            break
        if new_trace[now]:
            beam_size = 0
        weight = 1.0
        if not new_trace[now]:
            weight = min(1.0, (seconds[now] - seconds[now - 1]) / _INDEPENDENT_SECONDS)

        x, y, first_new, best = xy[now, 0], xy[now, 1], states, np.inf
        for entry in range(first[now], first[now] + count[now]):
            segment = candidates[entry]
            here, emission = _emission(segments, segment, x, y)
            if emission == np.inf:
                continue
            lowest = (
                ended_cost + _NEW_RUN + segments[segment, _RARITY] + min(_MID_ROUTE, here / 100)
            )
            parent[states], starts_run[states], furthest[states] = ended, True, here
            for k in range(beam_size):
                state = beam[k]
                then = ping[state]
                gap = seconds[now] - seconds[then]
                if (
                    segments[segment_of[state], _PATTERN] != segments[segment, _PATTERN]
                    or gap > longest_gap
                ):
                    continue
                straight = np.sqrt((x - xy[then, 0]) ** 2 + (y - xy[then, 1]) ** 2)
                move = _transition_cost(here - metres[state], furthest[state] - here, straight, gap)
                if move + emission < _SKIP_PING / 3:
                    continued[state] = True
                if cost[state] + weight * move < lowest:
                    lowest = cost[state] + weight * move
                    parent[states], starts_run[states] = state, False
                    furthest[states] = max(furthest[state], here)
            ping[states], segment_of[states], metres[states] = now, segment, here
            cost[states], continued[states] = lowest + weight * emission, False
            best = min(best, cost[states])
            states += 1

        ended_cost += weight * _SKIP_PING
        kept = 0
        for k in range(beam_size):
            state = beam[k]
            cost[state] += weight * _SKIP_PING
            recent = seconds[now] - seconds[ping[state]] <= longest_gap
            if (
                recent
                and not continued[state]
                and cost[state] < min(best, ended_cost) + _BEAM_WIDTH
            ):
                beam[kept] = state
                kept += 1
        for state in range(first_new, states):
            beam[kept] = state
            kept += 1
        beam_size = kept

    length = 0
    while ended >= 0:
        path[length], ended = ended, parent[ended]
        length += 1
    return states, length
