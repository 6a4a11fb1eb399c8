"""The distance between the ends of trips, where some are known only by their zone."""

from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers, Mask
from ..tables.geometry import centroids

_SAME_POINT_METRES = 1e-3


@dataclass(frozen=True)
class End:
    zone: Integers
    """-1 where there is none."""
    xy: Floats
    """NaN where the trip has no coordinates of its own."""


@dataclass(frozen=True)
class Separation:
    origin: Floats
    destination: Floats
    distance: Floats
    intrazonal: Mask
    """Where the distance is the zone's typical one rather than a measured one."""


def separation(origin: End, destination: End, zones: Geometries, factor: float) -> Separation:
    """An end with no coordinates stands at its zone's centroid."""
    centres = np.vstack([centroids(zones), [np.nan, np.nan]])
    start, stop = (
        np.where(np.isnan(end.xy[:, :1]), centres[end.zone], end.xy)
        for end in (origin, destination)
    )
    distance = np.hypot(*(stop - start).T)
    measured = np.hypot(*(destination.xy - origin.xy).T) > _SAME_POINT_METRES
    intrazonal = (origin.zone == destination.zone) & (origin.zone >= 0) & ~measured
    distance[intrazonal] = factor * _widths(zones, centres[:-1])[origin.zone[intrazonal]]
    return Separation(start, stop, distance, intrazonal)


def desire_lines(start: Floats, stop: Floats) -> Geometries:
    known, lines = ~np.isnan(start[:, 0] + stop[:, 0]), np.full(len(start), None)
    lines[known] = shapely.linestrings(np.stack([start[known], stop[known]], axis=1))
    return lines


def _widths(zones: Geometries, centres: Floats) -> Floats:
    """The root of each zone's area or, for a mere point, the way to the nearest other zone."""
    widths = np.sqrt(shapely.area(zones))
    if (points := widths == 0).any():
        from scipy.spatial import KDTree  # slow to load, and seldom needed

        distinct = np.unique(centres[np.isfinite(centres[:, 0])], axis=0)
        widths[points] = KDTree(distinct).query(centres[points], 2)[0][:, 1]
    return widths
