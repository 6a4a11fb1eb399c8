"""The k shortest loopless paths of many trips: Yen's algorithm, without its repeated searches.

One A* search back from the destination gives the exact cost to go from every node that a path of
nearly the shortest length could pass. Each of Yen's spur searches then takes only a few steps.
Labels carry the number of the search that set them, so they are never cleared.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Integers, Mask
from ...compiled import ZERO, kernel, subroutine, vector_kernel
from .heap import Heap, new_heap, pop, push

MOST_DETOUR = 1.0
"""Paths that are longer than the shortest by this share of it are not looked for."""
_FIRST_DETOUR = 1 / 256
_TIE = 1e-7


class Graph(NamedTuple):
    """Directed edges, in order of their tails."""

    first_out: Integers
    """Each node's first edge."""
    first_in: Integers
    """Each node's first entry in `incoming`, which lists the edges in order of their heads."""
    incoming: Integers
    tail: Integers
    head: Integers
    cost: Floats


class Timing(NamedTuple):
    metres: Floats
    directed_segment: Integers
    speeds: Floats
    """By period and directed segment."""


class _Search(NamedTuple):
    """By node: a cost, the edge that gave it, and the searches that last reached and settled it."""

    cost: Floats
    edge: Integers
    reached: Integers
    settled: Integers
    heap: Heap


class _Candidates(NamedTuple):
    """The k best paths so far, the cheapest first."""

    cost: Floats
    edges: Integers
    edge_count: Integers
    spur_step: Integers
    """The step at which each left an earlier path."""


class _Workspace(NamedTuple):
    backward: _Search
    spur: _Search
    candidates: _Candidates
    on_root: Integers
    """By node: the last root path that held it."""
    shares_root: Mask
    """By candidate: whether it has followed the current path so far."""


@vector_kernel
def _lower_bound(landmarks: Floats, source: int, node: int) -> float:
    """On the cost from the source to the node, by the triangle inequality (ALT)."""
    bound = 0.0
    for landmark in range(landmarks.shape[1]):
        bound = max(bound, landmarks[node, landmark] - landmarks[source, landmark])
    return bound


@subroutine
def _search_backward(
    graph: Graph,
    landmarks: Floats,
    backward: _Search,
    size: int,
    source: int,
    search: int,
    detour: float,
) -> int:
    """Goes on until every node of a path within this detour is settled. Gives the heap's size."""
    _, first_in, incoming, tails, _, costs = graph
    to_go, onward, reached, settled, heap = backward
    keys, nodes = heap
    while size and not (settled[source] == search and keys[0] > to_go[source] * (1 + detour)):
        node = nodes[0]
        size = pop(heap, size)
        if settled[node] == search:
            continue
        settled[node] = search
        for entry in range(first_in[node], first_in[node + 1]):
            edge = incoming[entry]
            tail, cost = tails[edge], to_go[node] + costs[edge]
            if reached[tail] != search or (cost < to_go[tail] and settled[tail] != search):
                to_go[tail], onward[tail], reached[tail] = cost, edge, search
                size = push(heap, size, cost + _lower_bound(landmarks, source, tail), tail)
    return size


@subroutine
def _add_spur_paths(
    graph: Graph, work: _Workspace, current: int, search: int, spur_search: int
) -> int:
    """The best spur path from each node of the current path. Gives the last search's number."""
    first_out, _, _, tails, heads, costs = graph
    to_go, onward, _, in_tree, _ = work.backward
    so_far, came_by, reached, settled, heap = work.spur
    totals, paths, edge_counts, spur_steps = work.candidates
    keys, nodes = heap
    on_root, shares_root = work.on_root, work.shares_root
    for other in range(current + 1):
        shares_root[other] = True
    root_cost, root = 0.0, spur_search + 1
    for step in range(edge_counts[current]):
        spur_search += 1
        spur_node = node = tails[paths[current, step]]
        on_root[spur_node], so_far[spur_node], size = root, root_cost, ZERO
        while step >= spur_steps[current]:
            for edge in range(first_out[node], first_out[node + 1]):
                head, cost = heads[edge], so_far[node] + costs[edge]
                pruned = in_tree[head] != search or cost + to_go[head] > totals[-1] - _TIE
                if pruned or on_root[head] == root or settled[head] == spur_search:
                    continue
                if node == spur_node:
                    for other in range(current + 1):
                        pruned |= shares_root[other] and paths[other, step] == edge
                if not pruned and (reached[head] != spur_search or cost < so_far[head]):
                    so_far[head], came_by[head], reached[head] = cost, edge, spur_search
                    size = push(heap, size, cost + to_go[head], head)
            while size and settled[nodes[0]] == spur_search:
                size = pop(heap, size)
            if not size:
                break
            total, node = keys[0], nodes[0]
            settled[node], end = spur_search, node
            while onward[end] >= 0 and on_root[end] != root:
                end = heads[onward[end]]
            if on_root[end] != root:  # the shortest way on from here meets no earlier node
                _add_candidate(graph, work, current, step, node, total)
                break
        root_cost += costs[paths[current, step]]
        for other in range(current):
            shares_root[other] = shares_root[other] and paths[other, step] == paths[current, step]
    return spur_search


@subroutine
def _add_candidate(
    graph: Graph, work: _Workspace, current: int, step: int, joint: int, total: float
) -> None:
    """The current path up to the step, the spur path to the joint, then the shortest way on."""
    tails, heads, onward, came_by = graph.tail, graph.head, work.backward.edge, work.spur.edge
    totals, paths, edge_counts, spur_steps = work.candidates
    slot = len(totals) - 1
    while slot > current + 1 and totals[slot - 1] > total:
        totals[slot], edge_counts[slot] = totals[slot - 1], edge_counts[slot - 1]
        spur_steps[slot] = spur_steps[slot - 1]
        for index in range(edge_counts[slot]):
            paths[slot, index] = paths[slot - 1, index]
        slot -= 1
    for index in range(step):
        paths[slot, index] = paths[current, index]
    count, node = step, joint
    while current >= 0 and node != tails[paths[current, step]]:
        count, node = count + 1, tails[came_by[node]]
    node = joint
    for index in range(count - 1, step - 1, -1):
        paths[slot, index], node = came_by[node], tails[came_by[node]]
    while onward[joint] >= 0:
        paths[slot, count], joint = onward[joint], heads[onward[joint]]
        count += 1
    totals[slot], edge_counts[slot], spur_steps[slot] = total, count, step


@kernel
def _route_trips(
    graph: Graph,
    landmarks: Floats,
    timing: Timing,
    trips: Integers,
    work: _Workspace,
    routes: tuple[Integers, Integers],
    resume_at: tuple[int, int],
) -> tuple[int, tuple[int, int]]:
    """Fills `routes` while it has room. Gives the edges written, and the trip and spur search at
    which to resume."""
    totals, paths, edge_counts, _ = work.candidates
    to_go, onward, reached, settled, heap = work.backward
    metres, segment, speeds = timing
    (sizes, found), (trip, spur_search), count = routes, resume_at, 0
    while trip < len(trips) and count + len(to_go) <= len(found):
        source, target, period, search = trips[trip, 0], trips[trip, 1], trips[trip, 2], trip + 1
        # The same ends in another period have the same shortest paths.
        if trip == 0 or source != trips[trip - 1, 0] or target != trips[trip - 1, 1]:
            to_go[target], onward[target], reached[target] = 0.0, -1, search
            size = push(heap, ZERO, 0.0, target)
            detour = _FIRST_DETOUR if len(totals) > 1 else 0.0
            while detour <= MOST_DETOUR:
                size = _search_backward(
                    graph, landmarks, work.backward, size, source, search, detour
                )
                for slot in range(len(totals)):
                    totals[slot], edge_counts[slot] = to_go[source] * (1 + detour), -1
                if settled[source] != search:
                    break
                _add_candidate(graph, work, ZERO - 1, ZERO, source, to_go[source])
                for path in range(len(totals) - 1):
                    spur_search = _add_spur_paths(graph, work, path, search, spur_search)
                if edge_counts[-1] >= 0:
                    break
                detour *= 4
        fastest, least_seconds = 0, np.inf
        for slot in range(len(totals)):
            seconds = 0.0
            for index in range(edge_counts[slot]):
                edge = paths[slot, index]
                seconds += metres[edge] / speeds[period, segment[edge]]
            if edge_counts[slot] >= 0 and seconds < least_seconds:
                fastest, least_seconds = slot, seconds
        sizes[trip] = edge_counts[fastest]
        for index in range(edge_counts[fastest]):
            found[count] = paths[fastest, index]
            count += 1
        trip += 1
    return count, (trip, spur_search)


def fastest_of_shortest(
    graph: Graph, landmarks: Floats, timing: Timing, trips: Integers, paths: int
) -> tuple[Integers, Integers]:
    """Each trip's count of edges, -1 where it has no path, and all trips' edges in a row.

    A trip is a row of a source, a target and a period.
    """
    nodes, edges = len(landmarks), len(graph.tail)
    edge_counts, spur_steps = np.zeros((2, paths), np.int64)
    work = _Workspace(
        _new_search(nodes, edges),
        _new_search(nodes, edges),
        _Candidates(np.empty(paths), np.empty((paths, nodes), np.int32), edge_counts, spur_steps),
        np.zeros(nodes, np.int32),
        np.empty(paths, np.bool_),
    )
    sizes, found = np.empty(len(trips), np.int64), np.empty(2 * nodes, np.int32)
    parts, resume_at = [found[:0]], (0, 0)
    while resume_at[0] < len(trips):
        count, resume_at = _route_trips(
            graph, landmarks, timing, trips, work, (sizes, found), resume_at
        )
        parts.append(found[:count].copy())
    return sizes, np.concatenate(parts)


def _new_search(nodes: int, edges: int) -> _Search:
    edge, reached, settled = np.zeros((3, nodes), np.int32)
    heap = new_heap(edges)
    return _Search(np.empty(nodes), edge, reached, settled, heap)
