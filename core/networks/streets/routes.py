"""Each trip's route along the streets: the fastest of its k shortest paths."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ...arrays import Floats, Geometries, Integers, Mask
from ...geometry.coordinates import distinct_points
from ...progress import Progress
from ...ranges import group_starts
from ...threads import in_parallel, slices
from .k_shortest_paths import Graph, Timing, fastest_of_shortest
from .network import Snaps, StreetNetwork
from .pieces import cut_at, directed_edges

_LANDMARKS = 4
_UNREACHED = 1e8
_TRIPS_PER_TASK = 500


@dataclass(frozen=True)
class Speeds:
    metres_a_second: Floats
    """By period (and all day) and directed segment: each segment as drawn, then each the other
    way."""
    measured: Mask
    """The same: where buses gave the speed."""
    elsewhere: Floats
    """By period: that of streets with neither buses nor a speed of their own."""


@dataclass(frozen=True)
class Routes:
    minutes: Floats
    metres: Floats
    gaps: Floats
    """The metres between the two ends and the street, which are no part of the route."""
    measured_share: Floats
    """Of each route's length, what buses timed."""
    lines: Geometries
    """None unless asked for."""


@dataclass(frozen=True)
class Router:
    roads: StreetNetwork
    speeds: Speeds
    paths: int
    """How many shortest paths to compare. 0 is all, which gives the fastest route there is."""
    reach: float

    def route(
        self,
        origin: Floats,
        destination: Floats,
        period: Integers,
        progress: Progress,
        *,
        with_lines: bool = False,
        quiet: bool = False,
    ) -> Routes:
        """Trips run between the points of the streets that are nearest to their ends.

        Those with no route are counted in the log, unless `quiet`.
        """
        point, xy = distinct_points(np.vstack([origin, destination]))
        snaps = self.roads.snap(xy, self.reach, progress.part(0, 0.1))
        network = _RoutingGraph.of(self.roads, snaps)
        first, last = np.append(network.node_of_point, -1)[point].reshape(2, -1)
        snapped = (first >= 0) & (last >= 0)
        # Trips that share their ends and period are routed once.
        shape = len(network.xy), len(network.xy), len(self.speeds.elsewhere)
        keys = np.ravel_multi_index((first[snapped], last[snapped], period[snapped]), shape)
        keys, trip = np.unique(keys, return_inverse=True)
        trips = np.column_stack(np.unravel_index(keys, shape)).astype(np.int32)

        # One more row than there are routes, for the trips that have none.
        sums, lines = np.full((3, len(keys) + 1), np.nan), np.full(len(keys) + 1, None)
        # Distance is the same in every period; a search by time is made for each.
        group = trips[:, 2] if self.paths == 0 else np.zeros(len(trips), int)
        for each in np.unique(group):
            rows, costs = np.flatnonzero(group == each), network.metres
            if self.paths == 0:
                costs = costs / self.speeds.metres_a_second[each, network.directed_segment]
            search = _Search(
                network,
                *network.for_search(costs, progress.part(0, 0)),
                self.speeds,
                max(1, self.paths),
                with_lines,
            )
            step = progress.part(0.1, 1).part((group < each).mean(), (group <= each).mean())
            sums[:, rows], lines[rows] = search.follow(trips[rows], step)

        row = np.full(len(period), -1)
        row[snapped] = trip
        seconds, metres, timed = sums[:, row]
        if not quiet:
            known = np.isfinite(origin[:, 0] + destination[:, 0])
            far = f"trips with an end over {self.reach:,.0f} m from any street"
            progress.left_out((known & ~snapped).sum(), far)
            progress.left_out((snapped & np.isnan(metres)).sum(), "trips that no route serves")
        share = timed / np.where(metres > 0, metres, np.nan)
        gaps = np.append(snaps.gap, np.nan)[point].reshape(2, -1).sum(axis=0)
        return Routes(seconds / 60, metres, gaps, share, lines[row])


@dataclass(frozen=True)
class _Search:
    network: "_RoutingGraph"
    graph: Graph
    landmarks: Floats
    speeds: Speeds
    paths: int
    with_lines: bool

    def follow(self, trips: Integers, progress: Progress) -> tuple[Floats, Geometries]:
        """Each route's seconds, metres and metres that buses timed; and its line."""
        tasks = [trips[part] for part in slices(len(trips), _TRIPS_PER_TASK)]
        sums, lines = zip(*in_parallel(self._follow_some, tasks, progress), strict=True)
        return np.hstack(sums), np.concatenate(lines)

    def _follow_some(self, trips: Integers) -> tuple[Floats, Geometries]:
        network = self.network
        timing = Timing(network.metres, network.directed_segment, self.speeds.metres_a_second)
        sizes, edges = fastest_of_shortest(self.graph, self.landmarks, timing, trips, self.paths)

        trip, lines = np.repeat(np.arange(len(trips)), sizes.clip(0)), np.full(len(trips), None)
        metres, cells = network.metres[edges], (trips[trip, 2], network.directed_segment[edges])
        seconds = metres / self.speeds.metres_a_second[cells]
        amounts = seconds, metres, metres * self.speeds.measured[cells]
        sums = [np.bincount(trip, amount, len(trips)) for amount in amounts]
        if self.with_lines and len(edges):
            opening = np.flatnonzero(group_starts(trip))
            passed = np.insert(network.head[edges], opening, network.tail[edges[opening]])
            owner = np.insert(trip, opening, trip[opening])
            shapely.linestrings(network.xy[passed], indices=owner, out=lines)
        return np.where(sizes >= 0, sums, np.nan), lines


@dataclass(frozen=True)
class _RoutingGraph:
    """The roads as directed edges in order of their tails, cut where trips start and end."""

    xy: Floats
    tail: Integers
    head: Integers
    metres: Floats
    directed_segment: Integers
    """Each edge's column in `Speeds`."""
    node_of_point: Integers

    @classmethod
    def of(cls, roads: StreetNetwork, snaps: Snaps) -> "_RoutingGraph":
        pieces = cut_at(roads.graph, snaps)
        piece, against, tail, head = directed_edges(
            pieces.start, pieces.end, roads.allowed[:, pieces.segment]
        )
        directed_segment = against * len(roads.graph.start) + pieces.segment[piece]
        return cls(
            pieces.nodes, tail, head, pieces.metres[piece], directed_segment, pieces.node_of_point
        )

    def for_search(self, costs: Floats, progress: Progress) -> tuple[Graph, Floats]:
        """The kernel's graph, and each node's cost from landmarks (and, negated, to them)."""
        nodes = np.arange(len(self.xy) + 1)
        into = np.argsort(self.head, kind="stable").astype(np.int32)
        out_starts, into_starts = (
            np.searchsorted(ends, nodes).astype(np.int32) for ends in (self.tail, self.head[into])
        )
        matrix = csr_matrix((costs, self.head, out_starts), (len(self.xy),) * 2)
        angles = (np.arange(_LANDMARKS) + 0.5) * 2 * np.pi / _LANDMARKS
        # The outermost streets may be cut off, so landmarks are nodes that a trip can reach.
        served = self.node_of_point[self.node_of_point >= 0]
        reached = np.flatnonzero(np.isfinite(dijkstra(matrix, indices=served[0])))
        landmarks = reached[(self.xy[reached] @ [np.cos(angles), np.sin(angles)]).argmax(axis=0)]
        searches = list(product((matrix, matrix.T.tocsr()), landmarks))
        found = in_parallel(lambda one: dijkstra(one[0], indices=one[1]), searches, progress)
        away, back = np.split(np.minimum(found, _UNREACHED), 2)
        graph = Graph(out_starts, into_starts, into, self.tail, self.head, costs)
        return graph, np.ascontiguousarray(np.vstack([away, -back]).T)
