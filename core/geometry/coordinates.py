"""Paths, and the parts of geometries, in bulk."""

import numpy as np
import pandas as pd
import shapely

from ..arrays import Floats, Geometries, Integers
from ..ranges import expand_ranges


def cumulative_length(path: Floats) -> Floats:
    return np.append(0, np.hypot(*np.diff(path, axis=0).T).cumsum())


def subpath(path: Floats, start: float, end: float) -> Floats:
    """The part of a path between two distances along it."""
    metres = cumulative_length(path)
    wanted = np.concatenate([[start], metres[(metres > start) & (metres < end)], [end]])
    return np.column_stack([np.interp(wanted, metres, values) for values in path.T])


def distinct_points(xy: Floats) -> tuple[Integers, Floats]:
    """Each point's index among the distinct ones, or -1 if it is unknown; and those."""
    index, distinct = pd.factorize(np.ascontiguousarray(xy, float).view(complex).ravel())
    return index, np.column_stack([distinct.real, distinct.imag])


def points_along(start: Floats, step: Floats, spacing: float) -> tuple[Integers, Floats]:
    """Evenly spaced points along straight lines, with the line of each."""
    count = np.ceil(np.hypot(*step.T) / spacing).astype(int)
    line, step_index = expand_ranges(np.zeros_like(count), count)
    return line, start[line] + ((step_index + 0.5) / count[line])[:, None] * step[line]


def simple_parts(geometries: Geometries) -> tuple[Geometries, Integers]:
    """Single points, lines and polygons, and the geometry that each belongs to."""
    parts, owner = geometries, np.arange(len(geometries))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, inner = shapely.get_parts(parts, return_index=True)
        owner = owner[inner]
    return parts, owner
