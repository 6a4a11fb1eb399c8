"""Points, paths and parts of geometries, in bulk. NaN where there is no geometry."""

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers


def centroids(geometries: Geometries) -> Floats:
    return shapely.bounds(shapely.centroid(geometries))[:, :2]


def line_ends(lines: Geometries) -> tuple[Floats, Floats]:
    xy, counts = shapely.get_coordinates(lines), shapely.get_num_coordinates(lines)
    xy, stops = np.vstack([xy, [np.nan, np.nan]]), counts.cumsum()
    return xy[np.where(counts, stops - counts, -1)], xy[np.where(counts, stops - 1, -1)]


def along(path: Floats) -> Floats:
    return np.append(0, np.hypot(*np.diff(path, axis=0).T).cumsum())


def stretch(path: Floats, start: float, end: float) -> Floats:
    """The part of a path between two distances along it."""
    metres = along(path)
    wanted = np.concatenate([[start], metres[(metres > start) & (metres < end)], [end]])
    return np.column_stack([np.interp(wanted, metres, values) for values in path.T])


def simple_parts(geometries: Geometries) -> tuple[Geometries, Integers]:
    """Single points, lines and polygons, and the geometry that each belongs to."""
    parts, owner = geometries, np.arange(len(geometries))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, inner = shapely.get_parts(parts, return_index=True)
        owner = owner[inner]
    return parts, owner
