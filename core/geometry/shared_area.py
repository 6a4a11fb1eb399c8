"""The area that pairs of polygons share, by GEOS."""

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers
from ..progress import Progress
from ..ranges import batches, group_starts
from ..threads import in_parallel, slices

SLIVER_AREA = 1e-4
"""Square metres. Less is rounding error, as between polygons that only touch."""
_PAIRS_PER_TASK = 5000
_PAIRS_PER_CHECK = 500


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
        for part in slices(len(cut), _PAIRS_PER_CHECK):
            progress.check()
            rows = cut[part]
            areas[task[rows]] = shapely.area(shapely.intersection(outer[rows], inner[rows]))

    in_parallel(measure, tasks, progress)
    return np.where(areas > SLIVER_AREA, areas, 0)
