"""Paths, and the parts of geometries, in bulk."""

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers


def cumulative_length(path: Floats) -> Floats:
    return np.append(0, np.hypot(*np.diff(path, axis=0).T).cumsum())


def subpath(path: Floats, start: float, end: float) -> Floats:
    """The part of a path between two distances along it."""
    metres = cumulative_length(path)
    wanted = np.concatenate([[start], metres[(metres > start) & (metres < end)], [end]])
    return np.column_stack([np.interp(wanted, metres, values) for values in path.T])


def simple_parts(geometries: Geometries) -> tuple[Geometries, Integers]:
    """Single points, lines and polygons, and the geometry that each belongs to."""
    parts, owner = geometries, np.arange(len(geometries))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, inner = shapely.get_parts(parts, return_index=True)
        owner = owner[inner]
    return parts, owner
