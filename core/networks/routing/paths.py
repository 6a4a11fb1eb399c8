"""The quickest ways between a fixed set of points, on foot, by bicycle or by car."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ...arrays import Floats, Integers, Mask
from ...geometry.coordinates import distinct_points
from ..streets.dijkstra import Search, TimedGraph, timed_graph
from ..streets.network import USUAL_KM_PER_HOUR, Snaps, StreetNetwork
from ..streets.pieces import Pieces, cut_at
from ..streets.rules import StreetMode
from .settings import Routing


def usual_pace(mode: StreetMode, routing: Routing) -> float:
    """Seconds a metre."""
    speeds = {"walk": routing.walk_speed, "bicycle": routing.bicycle_speed}
    return 3.6 / speeds.get(mode, USUAL_KM_PER_HOUR)


def street_paces(streets: StreetNetwork, routing: Routing) -> Floats:
    """Seconds a metre, by segment."""
    usual = usual_pace(streets.mode, routing)
    if streets.mode == "car":
        paces = np.nan_to_num(3.6 / streets.car_km_per_hour, nan=usual)
    else:
        paces = np.where(streets.rules.on_foot, routing.walk_pace, usual)
    return paces[streets.graph.line]


@dataclass(frozen=True)
class Paths:
    """Along the streets, and in a straight line to or from a point that they do not serve."""

    xy: Floats
    graph: TimedGraph | None
    """Its last nodes are the points, each at the end of its own way to the street."""
    off_street: Integers
    pace: float
    detour: float
    """Both of the straight lines."""

    @classmethod
    def straight(cls, xy: Floats, mode: StreetMode, routing: Routing) -> "Paths":
        return cls(xy, None, np.arange(len(xy)), usual_pace(mode, routing), routing.detour)

    @classmethod
    def along(
        cls,
        streets: StreetNetwork,
        xy: Floats,
        snaps: Snaps,
        off_street: Integers,
        routing: Routing,
    ) -> "Paths":
        pieces = cut_at(streets.graph, snaps)
        costs = pieces.metres * street_paces(streets, routing)[pieces.segment]
        start, end, allowed, seconds, metres = _whole_streets(
            pieces, streets.allowed[:, pieces.segment], costs
        )
        junctions, ends = np.unique(np.append(start, end), return_inverse=True)
        start, end = np.split(ends, 2)

        # A point at the very place of an earlier one joins that, so that no walk lies between them.
        points = np.flatnonzero(pieces.node_of_point >= 0)
        place = distinct_points(xy[points])[0]
        first = points[np.unique(place, return_index=True)[1]][place]
        on_street = np.searchsorted(junctions, pieces.node_of_point[points])
        joint = np.where(first == points, on_street, len(junctions) + first)
        gaps = np.where(first == points, snaps.gap[points], 0)
        graph = timed_graph(
            len(junctions) + len(xy),
            (np.append(start, joint), np.append(end, len(junctions) + points)),
            np.hstack([allowed, np.ones((2, len(points)), bool)]),
            np.append(seconds, gaps * routing.walk_pace),
            np.append(metres, gaps),
        )
        return cls(xy, graph, off_street, routing.walk_pace, routing.detour)

    def times(self, sources: Integers, targets: slice, limit: float) -> tuple[Floats, Floats]:
        """Seconds and metres, with a row for each source. Past the limit, seconds are infinite."""
        shape = len(sources), len(self.xy[targets])
        if self.graph is None:
            metres = self.detour * cdist(self.xy[sources], self.xy[targets])
            seconds = metres * self.pace
            return np.where(seconds <= limit, seconds, np.inf), metres

        seconds, metres, search = np.empty(shape), np.empty(shape), Search(self.graph)
        first_point = len(search.seconds) - len(self.xy)
        for row in range(len(sources)):
            search.run(first_point + sources[row : row + 1], limit)
            seconds[row] = search.seconds[first_point:][targets]
            metres[row] = search.metres[first_point:][targets]
        if len(self.off_street):
            is_off = np.isin(np.arange(len(self.xy)), self.off_street)
            rows, columns = np.flatnonzero(is_off[sources]), np.flatnonzero(is_off[targets])
            for cells in np.ix_(rows, range(shape[1])), np.ix_(range(shape[0]), columns):
                ends = self.xy[sources][cells[0].ravel()], self.xy[targets][cells[1].ravel()]
                straight = self.detour * cdist(*ends)
                is_quicker = straight * self.pace <= np.minimum(seconds[cells], limit)
                seconds[cells] = np.where(is_quicker, straight * self.pace, seconds[cells])
                metres[cells] = np.where(is_quicker, straight, metres[cells])
        return seconds, metres


def _whole_streets(
    pieces: Pieces, allowed: Mask, seconds: Floats
) -> tuple[Integers, Integers, Mask, Floats, Floats]:
    """The pieces joined from junction to junction, which leaves a search a third of the nodes."""
    start, end = pieces.start, pieces.end
    stops_here = np.bincount(np.append(start, end)) != 2
    stops_here[pieces.node_of_point[pieces.node_of_point >= 0]] = True
    goes_on = (start[1:] == end[:-1]) & ~stops_here[start[1:]]
    goes_on &= (allowed[:, 1:] == allowed[:, :-1]).all(axis=0)
    first = np.flatnonzero(np.append(True, ~goes_on))
    last = np.append(first[1:], len(start)) - 1
    seconds, metres = (np.add.reduceat(values, first) for values in (seconds, pieces.metres))
    return start[first], end[last], allowed[:, first], seconds, metres
