"""Dijkstra's search up to a limit, whose work depends on what it reaches and not on the city."""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Integers, Mask
from ...compiled import ZERO, kernel
from .heap import Heap, new_heap, pop, push
from .pieces import directed_edges


class TimedGraph(NamedTuple):
    """Directed edges, in order of their tails."""

    first_out: Integers
    """Each node's first edge."""
    head: Integers
    seconds: Floats
    metres: Floats


def timed_graph(
    nodes: int, ends: tuple[Integers, Integers], allowed: Mask, seconds: Floats, metres: Floats
) -> TimedGraph:
    """From pieces of street, as `directed_edges` takes them."""
    piece, _, tail, head = directed_edges(*ends, allowed)
    first_out = np.searchsorted(tail, np.arange(nodes + 1)).astype(np.int32)
    return TimedGraph(first_out, head, seconds[piece], metres[piece])


class Search:
    """One thread's searches. By node, `seconds` and `metres` are those of the last."""

    def __init__(self, graph: TimedGraph) -> None:
        nodes = len(graph.first_out) - 1
        self.seconds, self.metres = np.full(nodes, np.inf), np.zeros(nodes)
        self._graph, self._heap = graph, new_heap(len(graph.head) + nodes)
        self._settled, self._count = np.empty(nodes, np.int32), 0

    def run(self, sources: Integers, limit: float, head_start: Floats | None = None) -> Integers:
        """Gives the nodes within the limit. `head_start` is the seconds spent at each source."""
        self.seconds[self._settled[: self._count]] = np.inf
        spent = np.zeros(len(sources)) if head_start is None else head_start
        labels = self.seconds, self.metres, self._settled
        self._count = _settle(
            self._graph, sources.astype(np.int32), spent, float(limit), labels, self._heap
        )
        return self._settled[: self._count]


@kernel
def _settle(
    graph: TimedGraph,
    sources: Integers,
    spent: Floats,
    limit: float,
    labels: tuple[Floats, Floats, Integers],
    heap: Heap,
) -> int:
    first_out, heads, edge_seconds, edge_metres = graph
    (seconds, metres, settled), (keys, nodes) = labels, heap
    size, count = ZERO, 0
    for index in range(len(sources)):
        node = sources[index]
        if spent[index] < seconds[node] and spent[index] <= limit:
            seconds[node], metres[node] = spent[index], 0.0
            size = push(heap, size, spent[index], node)
    while size:
        so_far, node = keys[0], nodes[0]
        size = pop(heap, size)
        if so_far > seconds[node]:  # it was reached by a quicker way since
            continue
        settled[count] = node
        count += 1
        for edge in range(first_out[node], first_out[node + 1]):
            head, cost = heads[edge], so_far + edge_seconds[edge]
            if cost < seconds[head] and cost <= limit:
                seconds[head], metres[head] = cost, metres[node] + edge_metres[edge]
                size = push(heap, size, cost, head)
    return count
