"""The zone at each end of a trip, and the distance between the ends."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ..arrays import Floats, Geometries, Integers, Mask
from ..built_environment.overlay import overlay_points
from ..errors import listed
from ..geometry import centroids
from ..progress import Progress
from ..tables.categories import match_ids
from ..tables.column import Column

_SAME_PLACE_METRES = 1e-3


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


def zone_at(zones: Geometries, xy: Floats, progress: Progress) -> Integers:
    """The zone that holds each point, or -1. Where zones overlap, the smallest."""
    found, zone = overlay_points(zones, xy, progress), np.full(len(xy), -1)
    zone[found.feature] = found.zone
    shared = np.bincount(found.feature, minlength=len(xy))[found.feature] > 1
    if shared.any():
        points, rivals = found.feature[shared], found.zone[shared]
        by_size = np.lexsort((rivals, shapely.area(zones)[rivals]))
        points, smallest = np.unique(points[by_size], return_index=True)
        zone[points] = rivals[by_size][smallest]
        progress.warn(f"{len(points):,} points lie in overlapping zones and take the smallest.")
    return zone


def zone_of_id(
    ids: pd.Categorical, known: pd.Index, source: Column, zones: str, what: str = "rows"
) -> Integers:
    """Each id's place among those of the layer `zones`, or -1. Strays are counted and listed."""
    zone = match_ids(ids, known)
    if (zone < 0).all():
        raise source.error(
            f"none of its ids, such as {listed(ids.categories, 3)}, is among those of "
            f"'{zones}', such as {listed(known, 3)}. Check ZONE_FIELD."
        )
    strays = pd.Series(ids[zone < 0]).value_counts()[lambda counts: counts > 0]
    if len(strays):
        source.progress.warn(
            f"{source.where}: no zone for {strays.sum():,} {what} whose id is not in '{zones}' "
            f"({len(strays):,} ids): {listed(strays.index, 20)}."
        )
    return zone


def dissolved(geometries: Geometries, zone: Integers) -> Geometries:
    """A geometry for each zone, from those of its features. -1 is no zone."""
    rows = np.argsort(zone, kind="stable")[np.count_nonzero(zone < 0) :]
    sizes = np.bincount(zone[rows])
    firsts = sizes.cumsum() - sizes
    whole = geometries[rows[firsts]]
    for place in np.flatnonzero(sizes > 1):
        whole[place] = shapely.union_all(geometries[rows[firsts[place] :][: sizes[place]]])
    return whole


def separation(origin: End, destination: End, zones: Geometries, factor: float) -> Separation:
    """An end with no coordinates stands at its zone's centroid."""
    centres = np.vstack([centroids(zones), [np.nan, np.nan]])
    start, stop = (
        np.where(np.isnan(end.xy[:, :1]), centres[end.zone], end.xy)
        for end in (origin, destination)
    )
    distance = np.hypot(*(stop - start).T)
    measured = np.hypot(*(destination.xy - origin.xy).T) > _SAME_PLACE_METRES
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

        places = np.unique(centres[np.isfinite(centres[:, 0])], axis=0)
        widths[points] = KDTree(places).query(centres[points], 2)[0][:, 1]
    return widths
