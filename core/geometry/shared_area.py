"""The area that pairs of polygons share.

It is summed from their edges. GEOS's intersection is slower, and can come out empty where edges
nearly coincide, as do those of a tract and of a district that was dissolved from tracts.
"""

from collections.abc import Callable

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers
from ..progress import Progress
from ..ranges import batches, group_starts, sums_by
from ..threads import in_parallel
from .edges import Edges

SLIVER_AREA = 1e-4
"""Square metres. Less is rounding error, as between polygons that only touch."""
_SNAP_GRID = 1e-7  # metres
_POLYGON_TYPES = shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON
_PAIRS_PER_TASK = 5000
_EDGE_PAIRS_AT_A_TIME = 200_000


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
        if len(rows := task[cut]):
            span = low[rows, 0], high[rows, 0]
            areas[rows] = _by_edges(polygons, smaller[rows], larger[rows], span, progress)

    in_parallel(measure, tasks, progress)
    return np.where(areas > SLIVER_AREA, areas, 0)


def snapped_overlay(
    operation: Callable[..., Geometries], one: Geometries, other: Geometries
) -> Geometries:
    """`shapely.intersection` or `difference` of polygons, for where the outline is needed too.

    Rounding to a fine grid keeps GEOS right where edges nearly coincide.
    """
    found = operation(one, other, grid_size=_SNAP_GRID)
    # Slivers collapse into lines, which a buffer of no width drops.
    has_lines = ~np.isin(shapely.get_type_id(found), _POLYGON_TYPES)
    found[has_lines] = shapely.buffer(found[has_lines], 0)
    return found


def _by_edges(
    polygons: Geometries,
    first: Integers,
    second: Integers,
    span: tuple[Floats, Floats],
    progress: Progress,
) -> Floats:
    """`span` is the west and east of what each pair may share.

    A polygon is a signed sum of the strips below its edges. So, over each edge of one polygon and
    each of the other: shared area = -½ Σ sign × sign × the area between the two edges.
    """
    used, owners = np.unique(np.append(first, second), return_inverse=True)
    edges, (first, second) = Edges.of(polygons[used]), np.split(owners, 2)
    areas = np.zeros(len(first))
    for pair, own in edges.between(first, *span, _EDGE_PAIRS_AT_A_TIME):
        spans = edges.west[own], edges.east[own]
        for row, other in edges.between(second[pair], *spans, _EDGE_PAIRS_AT_A_TIME):
            progress.check()
            areas -= sums_by(pair[row], edges.signed_area_between(own[row], other), len(areas)) / 2
    return areas
