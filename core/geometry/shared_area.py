"""The area that pairs of polygons share."""

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers
from ..progress import Progress
from ..ranges import batches, expand_ranges, group_starts, sums_by
from ..threads import in_parallel, slices
from .edges import Edges

SLIVER_AREA = 1e-4
"""Square metres. Less is rounding error, as between polygons that only touch."""
_PAIRS_PER_TASK = 5000
_PAIRS_PER_CHECK = 500
_EDGE_PAIRS_AT_A_TIME = 1_000_000
_MOST_SIMPLE_VERTICES = 24
"""Of one polygon of a pair, for their edges to be paired faster than GEOS cuts them."""


def shared_areas(
    polygons: Geometries, first: Integers, second: Integers, progress: Progress
) -> Floats:
    """The area common to each pair, given as indices in `polygons`."""
    bounds, sizes = shapely.bounds(polygons), shapely.area(polygons)
    low = np.maximum(bounds[first, :2], bounds[second, :2])
    high = np.minimum(bounds[first, 2:], bounds[second, 2:])
    boxes_overlap = np.flatnonzero((high - low).prod(axis=1) > SLIVER_AREA)
    larger = np.where(sizes[first] >= sizes[second], first, second)
    smaller = first + second - larger
    pairs = boxes_overlap[np.argsort(larger[boxes_overlap], kind="stable")]
    # A prepared geometry is not safe in two threads, so all the pairs of one are in one task.
    starts = np.append(np.flatnonzero(group_starts(larger[pairs])), len(pairs))
    tasks = [
        pairs[starts[b.start] : starts[b.stop]] for b in batches(np.diff(starts), _PAIRS_PER_TASK)
    ]
    areas = np.zeros(len(first))

    def measure(task: Integers) -> None:
        outer, inner = polygons[larger[task]], polygons[smaller[task]]
        shapely.prepare(outer)
        inside = shapely.contains_properly(outer, inner)
        areas[task[inside]] = sizes[smaller[task[inside]]]
        cut = np.flatnonzero(~inside)
        cut = cut[shapely.intersects(outer[cut], inner[cut])]
        cut = cut[~shapely.touches(outer[cut], inner[cut])]
        shapely.destroy_prepared(outer)
        vertices = shapely.get_num_coordinates([outer[cut], inner[cut]])
        is_simple = vertices.min(axis=0) <= _MOST_SIMPLE_VERTICES
        simple, intricate = task[cut[is_simple]], cut[~is_simple]
        for part in batches(vertices.prod(axis=0)[is_simple], _EDGE_PAIRS_AT_A_TIME):
            progress.check()
            rows = simple[part]
            areas[rows] = _by_edges(
                polygons, larger[rows], smaller[rows], low[rows, 0], high[rows, 0]
            )
        for part in slices(len(intricate), _PAIRS_PER_CHECK):
            progress.check()
            rows = intricate[part]
            areas[task[rows]] = shapely.area(shapely.intersection(outer[rows], inner[rows]))

    in_parallel(measure, tasks, progress)
    return np.where(areas > SLIVER_AREA, areas, 0)


def _by_edges(
    polygons: Geometries, first: Integers, second: Integers, west: Floats, east: Floats
) -> Floats:
    """The shared area without its outline, which is what GEOS spends its time on.

    A polygon is a signed sum of the strips below its edges. So, over each edge of one polygon and
    each of the other: shared area = -½ Σ sign × sign × the area between the two edges.
    """
    used, owners = np.unique(np.append(first, second), return_inverse=True)
    edges = Edges.of(polygons[used])
    (one, pair), (others, their_pair) = (edges.between(o, west, east) for o in np.split(owners, 2))
    counts = np.bincount(their_pair, minlength=len(first))
    row, at = expand_ranges((counts.cumsum() - counts)[pair], counts[pair])
    one, other = one[row], others[at]
    left = np.maximum(edges.west[one], edges.west[other])
    right = np.minimum(edges.east[one], edges.east[other])
    over = np.flatnonzero(left < right)
    one, other, left, right = one[over], other[over], left[over], right[over]

    start, end = (edges.gap(one, other, x) for x in (left, right))
    spread = np.abs(start) + np.abs(end)
    # Edges that cross enclose two triangles, and others a trapezium.
    mean_gap = np.divide(start**2 + end**2, spread, out=spread.copy(), where=start * end < 0) / 2
    between = edges.sign[one] * edges.sign[other] * (right - left) * mean_gap
    return -sums_by(pair[row[over]], between, len(first)) / 2
