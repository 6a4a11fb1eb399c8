"""Streets as a graph of straight segments, however their lines were drawn."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from ...arrays import Floats, Geometries, Integers
from ...geometry.coordinates import distinct_points
from ...geometry.pair_limits import MOST_NEIGHBOURS, MOST_PAIRS, check_pairs, pair_count
from ...geometry.pairs import PointsInBoxes, near_groups
from ...progress import Progress
from ...threads import cancellable, in_parallel

SNAP_METRES = 0.05
"""A vertex this near another vertex or line is on it."""
_NO_STREETS = "Choose a layer of streets, not of routes or desire lines."


@dataclass(frozen=True)
class StreetGraph:
    """Every vertex is a node. No two segments join the same nodes."""

    nodes: Floats
    start: Integers
    end: Integers
    """Each segment's nodes, in the direction in which its line was drawn."""
    line: Integers
    """The first input line that draws each segment."""
    doubled_metres: float
    """The length that was drawn more than once."""

    @cached_property
    def length(self) -> Floats:
        return np.hypot(*(self.nodes[self.end] - self.nodes[self.start]).T)

    @cached_property
    def segments(self) -> Geometries:
        with np.errstate(invalid="ignore"):  # GEOS can raise the flag on finite coordinates
            return shapely.linestrings(
                np.stack([self.nodes[self.start], self.nodes[self.end]], axis=1)
            )

    def intersections(self, merge_metres: float) -> Floats:
        """Where three or more street ends meet. Those within the distance are one."""
        junctions = self.nodes[np.bincount(np.concatenate([self.start, self.end])) >= 3]
        group = near_groups(junctions, merge_metres, "junctions")
        sums = np.column_stack([np.bincount(group, axis) for axis in junctions.T])
        return sums / np.bincount(group)[:, None]


def street_graph(
    lines: Geometries,
    progress: Progress,
    *,
    levels: Integers | None = None,
    join_crossings: bool = False,
) -> StreetGraph:
    """Lines meet where a vertex of one lies on the other, unless they pass on different `levels`.

    With `join_crossings` they need no vertex there. Coordinates are metres.
    """
    parts, owner = shapely.get_parts(lines, return_index=True)
    xy, part = shapely.get_coordinates(parts, return_index=True)
    progress.check()
    node, nodes = distinct_points(xy)
    at = np.flatnonzero(part[1:] == part[:-1])
    graph = _distinct(nodes, node[at], node[at + 1], owner[part[at]], 0)
    if not len(graph.start):
        return graph
    if join_crossings:
        nodes = np.concatenate([nodes, _crossings(graph.segments)])

    group = cancellable(
        lambda: near_groups(nodes, SNAP_METRES, "street vertices"), progress.part(0, 0)
    )
    nodes = nodes[np.unique(group, return_index=True)[1]]
    graph = _distinct(nodes, group[graph.start], group[graph.end], graph.line, graph.doubled_metres)
    if not len(graph.start):
        return graph
    graph = _split_at_nodes(graph, progress)
    return graph if levels is None or not levels.any() else _with_levels_apart(graph, levels)


def _with_levels_apart(graph: StreetGraph, levels: Integers) -> StreetGraph:
    """A node for each level where a bridge or tunnel only passes another street.

    They do join where the bridge or tunnel ends, or where a level goes no further.
    """
    node, line = np.append(graph.start, graph.end), np.tile(graph.line, 2)
    rows = np.flatnonzero(np.isin(node, node[levels[line] != 0]))
    ends = pd.DataFrame({"node": node[rows], "line": line[rows], "level": levels[line[rows]]}, rows)
    level_ends = ~ends.duplicated(["node", "level"], keep=False)
    bridge_ends = ~ends.duplicated(["node", "line"], keep=False) & (ends.level != 0)
    passing = ends[~ends.node.isin(ends.node[level_ends | bridge_ends])]
    moved = passing[passing.level > passing.groupby("node")["level"].transform("min")]
    copies = moved.groupby(["node", "level"])
    node[moved.index] = len(graph.nodes) + copies.ngroup()
    nodes = np.vstack([graph.nodes, graph.nodes[copies.node.first()]])
    start, end = np.split(node, 2)
    return replace(graph, nodes=nodes, start=start, end=end)


def _distinct(
    nodes: Floats, start: Integers, end: Integers, line: Integers, doubled: float
) -> StreetGraph:
    keys = np.minimum(start, end).astype(np.int64) * len(nodes) + np.maximum(start, end)
    again = pd.Index(keys).duplicated()
    doubled += np.hypot(*(nodes[end[again]] - nodes[start[again]]).T).sum()
    kept = ~again & (start != end)
    return StreetGraph(nodes, start[kept], end[kept], line[kept], doubled)


def _crossings(segments: Geometries) -> Floats:
    check_pairs(
        pair_count(segments, segments) / 2,
        MOST_NEIGHBOURS,
        "pairs of lines that may cross",
        _NO_STREETS,
    )
    one, other = shapely.STRtree(segments).query(segments, "crosses")
    once = one < other
    return shapely.get_coordinates(shapely.intersection(segments[one[once]], segments[other[once]]))


def _split_at_nodes(graph: StreetGraph, progress: Progress) -> StreetGraph:
    """Cut each segment at the nodes on it: side streets' ends, and the vertices of its double."""
    nodes, lengths = graph.nodes, graph.length
    starts, ends = nodes[graph.start], nodes[graph.end]
    (east, north), (x, y) = ((ends - starts) / lengths[:, None]).T, nodes.T
    boxes = np.hstack(
        [np.minimum(starts, ends) - SNAP_METRES, np.maximum(starts, ends) + SNAP_METRES]
    )
    near = PointsInBoxes.find(nodes, boxes)
    check_pairs(
        int(near.count.sum()), MOST_PAIRS, "pairs of a line and a vertex beside it", _NO_STREETS
    )

    def on_segments(part: slice) -> tuple[Integers, Integers, Floats]:
        segment, node = near.pairs(part)
        first = graph.start[segment]
        dx, dy = x[node] - x[first], y[node] - y[first]
        along = dx * east[segment] + dy * north[segment]
        on = np.abs(dx * north[segment] - dy * east[segment]) <= SNAP_METRES
        on &= (along > 0) & (along < lengths[segment]) & (node != graph.end[segment])
        return segment[on], node[on], along[on]

    every = np.arange(len(lengths))
    stops: list[tuple[Integers, Integers, Floats]] = [
        (every, graph.start, np.zeros(len(lengths))),
        (every, graph.end, lengths),
    ]
    stops += in_parallel(on_segments, near.batches(), progress)
    segment, node, along = map(np.concatenate, zip(*stops, strict=True))
    order = np.lexsort((along, segment))
    segment, node = segment[order], node[order]
    at = np.flatnonzero(segment[1:] == segment[:-1])
    return _distinct(nodes, node[at], node[at + 1], graph.line[segment[at]], graph.doubled_metres)
