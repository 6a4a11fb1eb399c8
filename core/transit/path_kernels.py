"""The k shortest loopless paths of many trips: Yen's method, without its repeated searches.

One A* search back from the destination gives the exact distance to go from every node that a path
of nearly the shortest length could pass. Each of Yen's detours then takes only a few steps.
"""

from typing import cast

import numpy as np

from ..arrays import Array, Floats, Integers, Mask
from ..compiled import kernel, subroutine, vector_kernel

MOST_DETOUR = 1.0
"""Paths that are longer than the shortest by this share of it are not looked for."""
_FIRST_DETOUR = 1 / 256
_TIE = 1e-7
_ZERO = cast(int, np.int64(0))
"""numba compiles a kernel once more for each plain number that another passes to it."""

Arcs = tuple[Integers, Integers, Integers, Integers, Integers, Floats]
"""Where each node's arcs start; the same in the list of arcs by head, and that list; then each
arc's tail, head and cost."""
_Heap = tuple[Floats, Integers]
_Labels = tuple[Array, ...]
"""By node: a distance, the arc that gave it, and the searches that last reached and settled it."""
_Pool = tuple[Array, ...]
"""The k best paths so far: costs, arcs, counts of arcs, and where each left an earlier path."""


@subroutine
def _push(heap: _Heap, size: int, key: float, node: int) -> int:
    keys, nodes = heap
    place = size
    while place and keys[(place - 1) >> 1] > key:
        parent = (place - 1) >> 1
        keys[place], nodes[place] = keys[parent], nodes[parent]
        place = parent
    keys[place], nodes[place] = key, node
    return size + 1


@subroutine
def _drop_first(heap: _Heap, size: int) -> int:
    keys, nodes = heap
    size, place = size - 1, 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += keys[child + 1] < keys[child]
        if keys[child] >= keys[size]:
            break
        keys[place], nodes[place] = keys[child], nodes[child]
        place = child
    keys[place], nodes[place] = keys[size], nodes[size]
    return size


@vector_kernel
def _at_least(landmarks: Floats, source: int, node: int) -> float:
    """A lower bound on the cost from the source to the node, by the triangle inequality."""
    bound = 0.0
    for mark in range(landmarks.shape[1]):
        bound = max(bound, landmarks[node, mark] - landmarks[source, mark])
    return bound


@subroutine
def _search_back(
    arcs: Arcs,
    landmarks: Floats,
    tree: _Labels,
    heap: _Heap,
    size: int,
    source: int,
    search: int,
    detour: float,
) -> int:
    """Goes on until every node of a path within this detour is settled."""
    _, into_starts, into, tails, _, costs = arcs
    to_go, onward, reached, settled = tree
    keys, nodes = heap
    while size and not (settled[source] == search and keys[0] > to_go[source] * (1 + detour)):
        node = nodes[0]
        size = _drop_first(heap, size)
        if settled[node] == search:
            continue
        settled[node] = search
        for place in range(into_starts[node], into_starts[node + 1]):
            arc = into[place]
            tail, cost = tails[arc], to_go[node] + costs[arc]
            if reached[tail] != search or (cost < to_go[tail] and settled[tail] != search):
                to_go[tail], onward[tail], reached[tail] = cost, arc, search
                size = _push(heap, size, cost + _at_least(landmarks, source, tail), tail)
    return size


@subroutine
def _add_detours(
    arcs: Arcs,
    tree: _Labels,
    spur: _Labels,
    heap: _Heap,
    pool: _Pool,
    marks: tuple[Integers, Mask],
    current: int,
    search: int,
    turn: int,
) -> int:
    """Pools the best detour from each node of the current path. Returns the last turn used."""
    starts, _, _, tails, heads, costs = arcs
    to_go, onward, _, in_tree = tree
    so_far, came_by, reached, settled = spur
    totals, paths, counts, forks = pool
    keys, nodes = heap
    blocked, alike = marks
    for other in range(current + 1):
        alike[other] = True  # the paths that have gone this way so far
    root, rooted = 0.0, turn + 1
    for step in range(counts[current]):
        turn += 1
        fork = node = tails[paths[current, step]]
        blocked[fork], so_far[fork], size = rooted, root, _ZERO
        while step >= forks[current]:
            for arc in range(starts[node], starts[node + 1]):
                head, cost = heads[arc], so_far[node] + costs[arc]
                useless = in_tree[head] != search or cost + to_go[head] > totals[-1] - _TIE
                if useless or blocked[head] == rooted or settled[head] == turn:
                    continue
                for other in range(current + 1 if node == fork else 0):
                    useless |= alike[other] and paths[other, step] == arc
                if not useless and (reached[head] != turn or cost < so_far[head]):
                    so_far[head], came_by[head], reached[head] = cost, arc, turn
                    size = _push(heap, size, cost + to_go[head], head)
            while size and settled[nodes[0]] == turn:
                size = _drop_first(heap, size)
            if not size:
                break
            total, node = keys[0], nodes[0]
            settled[node], end = turn, node
            while onward[end] >= 0 and blocked[end] != rooted:
                end = heads[onward[end]]
            if blocked[end] != rooted:  # the shortest way on from here meets no earlier node
                _pool_path(arcs, tree, spur, pool, current, step, node, total)
                break
        root += costs[paths[current, step]]
        for other in range(current):
            alike[other] = alike[other] and paths[other, step] == paths[current, step]
    return turn


@subroutine
def _pool_path(
    arcs: Arcs,
    tree: _Labels,
    spur: _Labels,
    pool: _Pool,
    current: int,
    step: int,
    joint: int,
    total: float,
) -> None:
    """The current path up to the step, then the detour to the joint, then the shortest way on."""
    tails, heads, onward, came_by = arcs[3], arcs[4], tree[1], spur[1]
    totals, paths, counts, forks = pool
    slot = len(totals) - 1
    while slot > current + 1 and totals[slot - 1] > total:
        totals[slot], counts[slot], forks[slot] = (
            totals[slot - 1],
            counts[slot - 1],
            forks[slot - 1],
        )
        for place in range(counts[slot]):
            paths[slot, place] = paths[slot - 1, place]
        slot -= 1
    for place in range(step):
        paths[slot, place] = paths[current, place]
    count, node = step, joint
    while current >= 0 and node != tails[paths[current, step]]:
        count, node = count + 1, tails[came_by[node]]
    node = joint
    for place in range(count - 1, step - 1, -1):
        paths[slot, place], node = came_by[node], tails[came_by[node]]
    while onward[joint] >= 0:
        paths[slot, count], joint = onward[joint], heads[onward[joint]]
        count += 1
    totals[slot], counts[slot], forks[slot] = total, count, step


@kernel
def _follow_trips(
    arcs: Arcs,
    landmarks: Floats,
    timing: tuple[Floats, Integers, Floats],
    trips: Integers,
    tree: _Labels,
    spur: _Labels,
    heap: _Heap,
    spare: _Heap,
    pool: _Pool,
    marks: tuple[Integers, Mask],
    sizes: Integers,
    found: Integers,
    trip: int,
    turn: int,
) -> tuple[int, int, int]:
    """From this trip on, while `found` has room. Gives the next trip, the arcs and the turn."""
    (totals, paths, counts, _), (to_go, onward, reached, settled) = pool, tree
    metres, lane, speeds = timing
    count = 0
    while trip < len(trips) and count + len(to_go) <= len(found):
        source, target, period, search = trips[trip, 0], trips[trip, 1], trips[trip, 2], trip + 1
        # The same ends in another period have the same shortest paths.
        if trip == 0 or source != trips[trip - 1, 0] or target != trips[trip - 1, 1]:
            to_go[target], onward[target], reached[target] = 0.0, -1, search
            size = _push(heap, _ZERO, 0.0, target)
            detour = _FIRST_DETOUR if len(totals) > 1 else 0.0
            while detour <= MOST_DETOUR:
                size = _search_back(arcs, landmarks, tree, heap, size, source, search, detour)
                for slot in range(len(totals)):
                    totals[slot], counts[slot] = to_go[source] * (1 + detour), -1
                if settled[source] != search:
                    break
                _pool_path(arcs, tree, spur, pool, _ZERO - 1, _ZERO, source, to_go[source])
                for path in range(len(totals) - 1):
                    turn = _add_detours(arcs, tree, spur, spare, pool, marks, path, search, turn)
                if counts[-1] >= 0:
                    break
                detour *= 4
        best, least = 0, np.inf
        for slot in range(len(totals)):
            seconds = 0.0
            for place in range(counts[slot]):
                seconds += metres[paths[slot, place]] / speeds[period, lane[paths[slot, place]]]
            if counts[slot] >= 0 and seconds < least:
                best, least = slot, seconds
        sizes[trip] = counts[best]
        for place in range(counts[best]):
            found[count] = paths[best, place]
            count += 1
        trip += 1
    return trip, count, turn


def fastest_of_shortest(
    arcs: Arcs,
    landmarks: Floats,
    timing: tuple[Floats, Integers, Floats],
    trips: Integers,
    paths: int,
) -> tuple[Integers, Integers]:
    """Each trip's count of arcs, -1 where it has no path, and all trips' arcs in a row.

    A trip is a source, a target and a period. `timing` is each arc's length and lane, and the
    speeds by period and lane.
    """
    nodes, room = len(landmarks), len(timing[0]) + 2
    tree, spur = (_labels(nodes) for _ in range(2))
    heap, spare = ((np.empty(room), np.empty(room, np.int32)) for _ in range(2))
    searches = tree, spur, heap, spare
    counts, forks = np.zeros((2, paths), np.int64)
    pool = np.empty(paths), np.empty((paths, nodes), np.int32), counts, forks
    marks = np.zeros(nodes, np.int32), np.empty(paths, np.bool_)
    sizes, found = np.empty(len(trips), np.int64), np.empty(2 * nodes, np.int32)
    parts, done, turn = [found[:0]], 0, 0
    while done < len(trips):
        done, count, turn = _follow_trips(
            arcs, landmarks, timing, trips, *searches, pool, marks, sizes, found, done, turn
        )
        parts.append(found[:count].copy())
    return sizes, np.concatenate(parts)


def _labels(nodes: int) -> _Labels:
    return np.empty(nodes), *np.zeros((3, nodes), np.int32)
