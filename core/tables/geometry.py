"""The geometry column of a table: made valid, and reduced to points."""

import numpy as np
import shapely

from ..arrays import Floats, Geometries
from ..progress import Progress
from ..threads import in_parallel, slices

_GEOMETRIES_PER_TASK = 20_000


def centroids(geometries: Geometries) -> Floats:
    return shapely.bounds(shapely.centroid(geometries))[:, :2]


def line_ends(lines: Geometries) -> tuple[Floats, Floats]:
    xy, counts = shapely.get_coordinates(lines), shapely.get_num_coordinates(lines)
    xy, stops = np.vstack([xy, [np.nan, np.nan]]), counts.cumsum()
    return xy[np.where(counts, stops - counts, -1)], xy[np.where(counts, stops - 1, -1)]


def repaired(geometries: Geometries, layer: str, progress: Progress) -> Geometries:
    """Valid and flat."""
    parts = slices(len(geometries), _GEOMETRIES_PER_TASK)
    repairs = in_parallel(lambda part: _repair(geometries[part]), parts, progress)
    if count := sum(count for _, count in repairs):
        progress.note(f"Layer '{layer}': repaired {count:,} invalid geometries.")
    return np.concatenate([valid for valid, _ in repairs])


def _repair(geometries: Geometries) -> tuple[Geometries, int]:
    geometries = geometries.copy()
    raised = shapely.has_z(geometries)
    geometries[raised] = shapely.force_2d(geometries[raised])
    invalid = np.flatnonzero(~shapely.is_valid(geometries) & ~shapely.is_missing(geometries))
    for row in invalid:
        # Repair can add slivers of a lower dimension, which are no part of the feature.
        parts = shapely.get_parts(shapely.make_valid(geometries[row]))
        parts = parts[shapely.get_dimensions(parts) == shapely.get_dimensions(geometries[row])]
        geometries[row] = shapely.union_all(parts) if len(parts) else None
    return geometries, len(invalid)
