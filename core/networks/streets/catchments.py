"""The land within reach of a zone or a point, straight or along the streets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from ...arrays import Array, Floats, Geometries, Integers
from ...errors import InputError
from ...geometry.coordinates import points_along
from ...geometry.pair_limits import MOST_PAIRS, check_pairs, pair_count
from ...progress import Progress
from ...ranges import expand_ranges
from ...threads import cancellable, in_parallel, slices
from .dijkstra import Search, TimedGraph, timed_graph
from .land import land_near, point_spacing
from .network import StreetNetwork
from .pieces import cut_at

MOST_CATCHMENTS = 500_000
_ZONES_PER_TASK = 20


@dataclass(frozen=True)
class Pace:
    """What a metre costs, in the unit of the limits."""

    on_streets: Floats
    """By segment."""
    off_streets: float
    reach: float
    """The most metres from a zone to a street."""


@dataclass(frozen=True)
class Walkshed:
    """The land within a walk of a point."""

    area: shapely.Geometry
    street_points: KDTree
    metres: Floats
    """The walk to each of those."""

    def walks_to(self, xy: Floats) -> Floats:
        """Metres, by the best of the nearest few street points. Infinite outside the area."""
        shapely.prepare(self.area)
        inside, walks = shapely.intersects_xy(self.area, xy), np.full(len(xy), np.inf)
        shapely.destroy_prepared(self.area)
        # Two, as a street is traced from both its ends, and only one of them is the short way.
        gap, nearest = self.street_points.query(xy[inside], 2)
        walks[inside] = (np.append(self.metres, np.inf)[nearest] + gap).min(axis=1)
        return walks


def straight_catchments(zones: Geometries, metres: float, progress: Progress) -> Geometries:
    def widen(part: slice) -> Geometries:
        return shapely.buffer(zones[part], metres, quad_segs=32)  # 0.04% short of a circle

    return np.concatenate(in_parallel(widen, _tasks(zones), progress))


def street_catchments(
    zones: Geometries, streets: StreetNetwork, metres: float, progress: Progress
) -> Geometries:
    """Each zone and the land near the streets within a walk of it; None for a point with none."""
    pace = _walking_pace(zones, streets, metres, metres, progress)
    return service_areas(zones, streets, pace, [metres], progress)[:, 0]


def walksheds(
    xy: Floats, streets: StreetNetwork, metres: float, reach: float, progress: Progress
) -> list[Walkshed | None]:
    """None for a point further than `reach` from any street."""
    points = shapely.points(xy)
    pace = _walking_pace(points, streets, metres, reach, progress)

    def walkshed(point: shapely.Geometry, traced: Floats, spare: Floats) -> Walkshed:
        tree = KDTree(traced, balanced_tree=False, compact_nodes=False)
        return Walkshed(_with_zone(traced, point, streets), tree, metres - spare)

    return list(_from_streets_reached(points, streets, pace, [metres], walkshed, progress)[:, 0])


def service_areas(
    zones: Geometries,
    streets: StreetNetwork,
    pace: Pace,
    limits: Sequence[float],
    progress: Progress,
) -> Geometries:
    """A row for each zone and a column for each limit."""
    areas = _from_streets_reached(
        zones, streets, pace, limits, lambda zone, xy, _: _with_zone(xy, zone, streets), progress
    )
    return np.where(
        shapely.is_missing(areas) & (shapely.area(zones) > 0)[:, None], zones[:, None], areas
    )


def _walking_pace(
    zones: Geometries, streets: StreetNetwork, metres: float, reach: float, progress: Progress
) -> Pace:
    advice = "Choose a shorter distance, or run the zones in parts."
    pairs = cancellable(
        lambda: pair_count(zones, streets.graph.segments, metres), progress.part(0, 0)
    )
    check_pairs(pairs, MOST_PAIRS, "pairs of a zone and a street near it", advice)
    return Pace(np.ones(len(streets.graph.start)), 1, reach)


def _from_streets_reached(
    zones: Geometries,
    streets: StreetNetwork,
    pace: Pace,
    limits: Sequence[float],
    make: Callable[[shapely.Geometry, Floats, Floats], object],
    progress: Progress,
) -> Array:
    """By zone and limit: what `make` gives for the zone and its `_traced` streets, or None."""
    tasks = _tasks(zones)
    owner, gates = cancellable(lambda: _gates(zones, streets), progress.part(0, 0))
    snaps = streets.snap(gates, pace.reach, progress.part(0, 0.1))
    pieces = cancellable(lambda: cut_at(streets.graph, snaps), progress.part(0.1, 0.1))
    costs, allowed = pieces.metres * pace.on_streets[pieces.segment], streets.allowed
    ends = pieces.start, pieces.end
    graph = timed_graph(len(pieces.nodes), ends, allowed[:, pieces.segment], costs, pieces.metres)
    on_street = snaps.segment >= 0
    first = np.searchsorted(owner[on_street], np.arange(len(zones) + 1))
    sources, gaps = pieces.node_of_point[on_street], snaps.gap[on_street] * pace.off_streets

    def search_from(part: slice) -> Array:
        search, found = Search(graph), np.full((len(zones[part]), len(limits)), None)
        for row, zone in enumerate(zones[part]):
            own = slice(first[part.start + row], first[part.start + row + 1])
            nodes = search.run(sources[own], max(limits), gaps[own])
            for column, limit in enumerate(limits):
                progress.check()
                reached = nodes[search.seconds[nodes] <= limit]
                if len(reached):
                    spare = limit - search.seconds[reached]
                    found[row, column] = make(zone, *_traced(graph, pieces.nodes, reached, spare))
        return found

    return np.concatenate(in_parallel(search_from, tasks, progress.part(0.1, 1)))


def _tasks(zones: Geometries) -> list[slice]:
    if len(zones) > MOST_CATCHMENTS:
        raise InputError(
            f"{len(zones):,} zones need a catchment; the limit is {MOST_CATCHMENTS:,}. Run them "
            "in parts."
        )
    return slices(len(zones), min(_ZONES_PER_TASK, 1 + len(zones) // 16))


def _gates(zones: Geometries, streets: StreetNetwork) -> tuple[Integers, Floats]:
    """In order of zone: where streets cross its edge or, if none does, its point nearest to one."""
    edges = np.where(shapely.get_dimensions(zones) == 2, shapely.boundary(zones), zones)
    crossed, street = streets.tree.query(edges, "intersects")
    crossings = shapely.intersection(edges[crossed], streets.tree.geometries[street])
    xy, crossing = shapely.get_coordinates(crossings, return_index=True)
    others = np.setdiff1d(np.arange(len(zones)), crossed[crossing])
    apart, street = streets.tree.query_nearest(edges[others], all_matches=False)
    ways = shapely.shortest_line(edges[others[apart]], streets.tree.geometries[street])
    owner = np.append(crossed[crossing], others[apart])
    order = np.argsort(owner, kind="stable")
    return owner[order], np.vstack([xy, shapely.get_coordinates(ways)[::2]])[order]


def _traced(
    graph: TimedGraph, xy: Floats, reached: Integers, spare: Floats
) -> tuple[Floats, Floats]:
    """Points along the streets that leave the nodes, as far as each one's spare cost takes it;
    and the cost that is left at each point."""
    first = graph.first_out[reached]
    tail, edge = expand_ranges(first, graph.first_out[reached + 1] - first)
    share = np.minimum(spare[tail] / graph.seconds[edge], 1)
    start = xy[reached[tail]]
    step = share[:, None] * (xy[graph.head[edge]] - start)
    ends = np.vstack([xy[reached], (start + step)[share < 1]])
    spacing = 2 * point_spacing(ends)
    long = np.flatnonzero(share * graph.metres[edge] > spacing)
    line, between = points_along(start[long], step[long], spacing)
    tail, edge = tail[long[line]], edge[long[line]]
    spent = np.hypot(*(between - xy[reached[tail]]).T) * graph.seconds[edge] / graph.metres[edge]
    left = np.concatenate([spare, np.zeros(len(ends) - len(spare)), spare[tail] - spent])
    return np.vstack([ends, between]), left


def _with_zone(points: Floats, zone: shapely.Geometry, streets: StreetNetwork) -> shapely.Geometry:
    outline = shapely.get_coordinates(shapely.segmentize(zone, 2 * point_spacing(points)))
    land = land_near(np.vstack([points, outline]), streets.tree)
    return land.union(zone) if zone.area else land
