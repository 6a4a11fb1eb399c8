"""The land within reach of a zone or a point, straight or along the streets."""

import numpy as np
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ..arrays import Floats, Geometries, Integers
from ..errors import InputError
from ..geometry.pair_limits import MOST_PAIRS, check_pairs, pair_count
from ..progress import Progress
from ..threads import in_parallel, slices
from .street_graph import StreetGraph

MOST_CATCHMENTS = 500_000
VERGE_METRES = 25
"""The land beside the outermost streets that is within reach too."""
_HULL_RATIO = 0.4  # 1 is the convex hull; 0 would eat into every block
_ZONES_PER_TASK = 20


def straight_catchments(zones: Geometries, metres: float, progress: Progress) -> Geometries:
    def widen(part: slice) -> Geometries:
        return shapely.buffer(zones[part], metres, quad_segs=32)  # 0.04% short of a circle

    return np.concatenate(in_parallel(widen, _tasks(zones), progress))


def street_catchments(
    zones: Geometries, streets: StreetGraph, metres: float, progress: Progress
) -> Geometries:
    """Each zone and the hull of the streets reached from it; None for a point that reaches none."""
    tasks, pairs = _tasks(zones), pair_count(zones, streets.segments, metres)
    advice = "Choose a shorter CATCHMENT_DISTANCE, or run the zones in parts."
    check_pairs(pairs, MOST_PAIRS, "pairs of a zone and a street near it", advice)
    tree = shapely.STRtree(streets.segments)

    def catchment(zone: shapely.Geometry | None) -> shapely.Geometry | None:
        if zone is None:
            return None
        box = shapely.box(*np.add(zone.bounds, (-metres, -metres, metres, metres)))
        entries = tree.query(zone, "intersects")
        if not len(entries):
            entries = tree.query_nearest(zone, metres)
        if not len(entries):
            return zone if zone.area else None
        near = np.union1d(tree.query(box), entries)
        reached = _reached(streets, near, entries, zone, metres)
        outline = shapely.linestrings(np.concatenate([reached, shapely.get_coordinates(zone)]))
        hull = shapely.concave_hull(outline, _HULL_RATIO).buffer(VERGE_METRES, quad_segs=2)
        return hull.union(zone) if zone.area else hull

    def catchments(part: slice) -> list[shapely.Geometry | None]:
        return [catchment(zone) for zone in zones[part]]

    found = in_parallel(catchments, tasks, progress)
    return np.array([shape for part in found for shape in part], object)


def _tasks(zones: Geometries) -> list[slice]:
    if len(zones) > MOST_CATCHMENTS:
        raise InputError(
            f"{len(zones):,} zones need a catchment; the limit is {MOST_CATCHMENTS:,}. Run them "
            "in parts."
        )
    return slices(len(zones), _ZONES_PER_TASK)


def _reached(
    streets: StreetGraph, near: Integers, entries: Integers, zone: shapely.Geometry, metres: float
) -> Floats:
    """The nodes within reach, and the points between nodes at which the distance runs out."""
    nodes, ends = np.unique(np.append(streets.start[near], streets.end[near]), return_inverse=True)
    start, end = np.split(ends, 2)
    # The zone is one more node, joined to both ends of each segment by which it is left.
    gates = np.unique(np.append(streets.start[entries], streets.end[entries]))
    approach = shapely.distance(zone, shapely.points(streets.nodes[gates])) + 1e-9
    start = np.append(start, np.full(len(gates), len(nodes)))
    end = np.append(end, np.searchsorted(nodes, gates))
    length = np.append(streets.length[near], approach)
    graph = csr_matrix((length, (start, end)), (len(nodes) + 1,) * 2)
    spare = metres - dijkstra(graph, directed=False, indices=len(nodes), limit=metres)

    xy = streets.nodes[nodes]
    inner, outer = (
        np.append(a[: len(near)], b[: len(near)]) for a, b in ((start, end), (end, start))
    )
    share = spare[inner] / np.tile(length[: len(near)], 2)
    partly = (share > 0) & (spare[outer] < 0)
    tips = xy[inner[partly]] + share[partly, None] * (xy[outer[partly]] - xy[inner[partly]])
    points = [xy[spare[:-1] >= 0], tips]
    if (approach > metres).any():  # a segment so long that its end is out of reach
        within = shapely.intersection(streets.segments[entries], zone.buffer(metres))
        points.append(shapely.get_coordinates(within))
    return np.concatenate([*points, shapely.get_coordinates(zone)[:1]])
