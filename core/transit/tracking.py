"""Which pattern a vehicle is running at each ping, and how far along it is.

A Viterbi search. Each ping has candidate places on the patterns of its line. The cheapest
story through them keeps close to the way, moves forward at a possible speed, and starts few new
runs, preferably at the ends of the line. A ping that fits no story is passed over.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ..arrays import Array, Floats, Integers, Mask
from ..compiled import kernel, subroutine
from ..geometry.coordinates import along
from ..ranges import least, spread
from .network import TransitNetwork

_CELL = 100.0
_CORNER_CUT = 0.4
"""How far, as a share of its length, a street may stray from the straight line between stops."""
_MOST_REACH = 600.0
_FASTEST = 45.0
_MOST_SETBACK = 150.0
_NOISE = 30.0
# Costs are about minus the logarithm of a chance.
_PASS_OVER, _NEW_RUN, _MID_ROUTE, _BEAM = 5.0, 2.0, 6.0, 25.0
_INDEPENDENT_SECONDS = 20.0
"""Pings closer together than this repeat each other's evidence, and count for less."""
_X, _Y, _DX, _DY, _LENGTH, _START, _REACH, _TOTAL, _RARITY, _PATTERN = range(10)


@dataclass(frozen=True)
class Track:
    """The pings that lie on a run."""

    ping: Integers
    pattern: Integers
    metres: Floats
    starts_run: Mask
    lead_out: Floats
    lead_in: Floats
    """Where one run follows another: the place of the second's first ping on the first's pattern,
    and of the first's last ping on the second's. NaN where it is not near that pattern."""


class Ways:
    """The straight pieces of every ordered pattern, indexed by line."""

    def __init__(self, network: TransitNetwork, reach: float, lines: Integers) -> None:
        pieces: dict[int, list[Floats]] = {}
        most_trips = pd.Series({n: p.trips for n, p in enumerate(network.patterns)})
        most_trips = most_trips.groupby([p.line for p in network.patterns]).max()
        for number, pattern in enumerate(network.patterns):
            if pattern.line not in lines or not pattern.metres[-1] > 0:
                continue
            path = network.path(pattern)
            path = path[np.append(True, np.diff(along(path)) > 0)]
            metres, piece = along(path), np.empty((len(path) - 1, _PATTERN + 1))
            piece[:, [_X, _Y]], piece[:, [_DX, _DY]] = path[:-1], np.diff(path, axis=0)
            piece[:, _LENGTH], piece[:, _START] = np.diff(metres), metres[:-1]
            stray = _CORNER_CUT * piece[:, _LENGTH] * (pattern.path is None)
            piece[:, _REACH] = np.maximum(reach, np.minimum(stray, _MOST_REACH))
            rarity = 0.2 * np.log(most_trips[pattern.line] / pattern.trips)
            piece[:, [_TOTAL, _RARITY, _PATTERN]] = metres[-1], rarity, number
            pieces.setdefault(pattern.line, []).append(piece)
        self._pieces = np.vstack(
            [np.empty((0, _PATTERN + 1)), *(piece for own in pieces.values() for piece in own)]
        )
        self._trees, first = {}, 0
        for line, own in pieces.items():
            part = np.vstack(own)
            ends = np.stack([part[:, [_X, _Y]], part[:, [_X, _Y]] + part[:, [_DX, _DY]]], axis=1)
            tree = shapely.STRtree(shapely.linestrings(ends))
            self._trees[line] = tree, first, part[:, _REACH].max() + _CELL / 2**0.5
            first += len(part)

    def follow(
        self, line: Integers, seconds: Floats, xy: Floats, fresh: Mask, longest_gap: float
    ) -> Track:
        """Pings are in order of vehicle and time, and `fresh` where a new vehicle begins."""
        first, count, nearby = self._nearby(line, xy)
        size = count.sum() + 1
        room = (*np.empty((4, size), np.int64), *np.empty((3, size)), *np.empty((2, size), bool))
        story = np.empty(len(seconds), np.int64)
        used, length = _cheapest_story(
            seconds, xy, fresh, first, count, nearby, self._pieces, longest_gap, room, story
        )
        ping, piece, _, _, metres, _, _, starts_run, _ = (each[:used] for each in room)
        story = story[:length][::-1]
        pattern = self._pieces[:, _PATTERN].astype(np.int64)[piece]

        def place(nodes: Integers, on: Integers) -> Floats:
            first, end = (np.searchsorted(ping, ping[nodes] + step) for step in (0, 1))
            owner, node = spread(first, end - first)
            gap = np.abs(metres[node] - metres[on[owner]])
            best = least(np.where(pattern[node] == pattern[on[owner]], gap, np.nan), owner)
            found = np.full(len(nodes), np.nan)
            found[owner[best]] = metres[node[best]]
            return found

        changes = np.flatnonzero(starts_run[story])[1:]
        old, new = story[changes - 1], story[changes]
        return Track(
            ping[story],
            pattern[story],
            metres[story],
            starts_run[story],
            place(new, old),
            place(old, new),
        )

    def _nearby(self, line: Integers, xy: Floats) -> tuple[Integers, Integers, Integers]:
        """For each ping, a range in a list of pieces. Pings in one cell share their range."""
        first, count = np.zeros((2, len(xy)), np.int64)
        lists, total = [np.zeros(0, np.int64)], 0
        for number in set(pd.unique(line)) & set(self._trees):
            tree, offset, reach = self._trees[number]
            rows = np.flatnonzero(line == number)
            grid = np.round(xy[rows] / _CELL)
            cell, cells = pd.factorize(grid[:, 0] + 1j * grid[:, 1])
            centres = shapely.points(cells.real * _CELL, cells.imag * _CELL)
            owner, piece = tree.query(centres, "dwithin", reach)
            sizes = np.bincount(owner, minlength=len(cells))
            first[rows], count[rows] = total + (sizes.cumsum() - sizes)[cell], sizes[cell]
            lists.append(offset + piece[np.lexsort((piece, owner))])
            total += len(piece)
        return first, count, np.concatenate(lists)


@subroutine
def _share(pieces: Floats, piece: int, x: float, y: float) -> float:
    """How far along a piece the point falls: 0 at its start and 1 at its end."""
    ahead = (x - pieces[piece, _X]) * pieces[piece, _DX]
    ahead += (y - pieces[piece, _Y]) * pieces[piece, _DY]
    return ahead / pieces[piece, _LENGTH] ** 2


@subroutine
def _candidate(pieces: Floats, piece: int, x: float, y: float) -> tuple[float, float]:
    """Metres along the way and the cost, infinite unless the way comes nearest on this piece."""
    share, start = _share(pieces, piece, x, y), pieces[piece, _START]
    last = start + pieces[piece, _LENGTH] > pieces[piece, _TOTAL] - 1e-6
    if share >= 1 and not last:
        return 0.0, np.inf
    if share < 0 < start and _share(pieces, piece - 1, x, y) < 1:
        return 0.0, np.inf
    share = min(max(share, 0.0), 1.0)
    east = x - pieces[piece, _X] - share * pieces[piece, _DX]
    north = y - pieces[piece, _Y] - share * pieces[piece, _DY]
    stray = (east * east + north * north) / pieces[piece, _REACH] ** 2
    metres = start + share * pieces[piece, _LENGTH]
    # A layover belongs to the run that follows it, as that is the one which riders board.
    lingering = 0.1 if metres > pieces[piece, _TOTAL] - 2 * _NOISE else 0.0
    return metres, (0.8 * _PASS_OVER * stray + lingering if stray <= 1 else np.inf)


@subroutine
def _move_cost(advance: float, setback: float, straight: float, seconds: float) -> float:
    if setback > _MOST_SETBACK or advance > _FASTEST * seconds + 3 * _NOISE:
        return np.inf
    detour = abs(max(advance, 0.0) - straight) / (2 * _NOISE + seconds)
    return detour + max(setback - _NOISE, 0.0) / _NOISE


@kernel
def _cheapest_story(
    seconds: Floats,
    xy: Floats,
    fresh: Mask,
    first: Integers,
    count: Integers,
    nearby: Integers,
    pieces: Floats,
    longest_gap: float,
    room: tuple[Array, ...],
    story: Integers,
) -> tuple[int, int]:
    """Fills `room` with nodes and `story` with the cheapest, from its end. Gives their counts."""
    # A node is one candidate of one ping. The live ones end the stories still worth following.
    ping, piece_of, parent, live, metres, furthest, cost, starts_run, continued = room
    nodes, alive, ended, ended_cost = 0, 0, -1, 0.0
    for now in range(len(seconds) + 1):
        for k in range(alive):
            node = live[k]
            left = pieces[piece_of[node], _TOTAL] - metres[node]
            ending = cost[node] + min(_MID_ROUTE, left / 100)
            if ending < ended_cost:
                ended, ended_cost = node, ending
        if now == len(seconds):
            break
        if fresh[now]:
            alive = 0
        weight = 1.0
        if not fresh[now]:
            weight = min(1.0, (seconds[now] - seconds[now - 1]) / _INDEPENDENT_SECONDS)

        x, y, born, best = xy[now, 0], xy[now, 1], nodes, np.inf
        for place in range(first[now], first[now] + count[now]):
            piece = nearby[place]
            here, stray = _candidate(pieces, piece, x, y)
            if stray == np.inf:
                continue
            lowest = ended_cost + _NEW_RUN + pieces[piece, _RARITY] + min(_MID_ROUTE, here / 100)
            parent[nodes], starts_run[nodes], furthest[nodes] = ended, True, here
            for k in range(alive):
                node = live[k]
                then = ping[node]
                gap = seconds[now] - seconds[then]
                if pieces[piece_of[node], _PATTERN] != pieces[piece, _PATTERN] or gap > longest_gap:
                    continue
                straight = np.sqrt((x - xy[then, 0]) ** 2 + (y - xy[then, 1]) ** 2)
                move = _move_cost(here - metres[node], furthest[node] - here, straight, gap)
                if move + stray < _PASS_OVER / 3:
                    continued[node] = True
                if cost[node] + weight * move < lowest:
                    lowest = cost[node] + weight * move
                    parent[nodes], starts_run[nodes] = node, False
                    furthest[nodes] = max(furthest[node], here)
            ping[nodes], piece_of[nodes], metres[nodes] = now, piece, here
            cost[nodes], continued[nodes] = lowest + weight * stray, False
            best = min(best, cost[nodes])
            nodes += 1

        ended_cost += weight * _PASS_OVER
        kept = 0
        for k in range(alive):
            node = live[k]
            cost[node] += weight * _PASS_OVER
            recent = seconds[now] - seconds[ping[node]] <= longest_gap
            if recent and not continued[node] and cost[node] < min(best, ended_cost) + _BEAM:
                live[kept] = node
                kept += 1
        for node in range(born, nodes):
            live[kept] = node
            kept += 1
        alive = kept

    length = 0
    while ended >= 0:
        story[length], ended = ended, parent[ended]
        length += 1
    return nodes, length
