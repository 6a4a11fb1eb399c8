"""The zone that each point lies in, or that each id names."""

import numpy as np
import pandas as pd
import shapely

from ..arrays import Floats, Geometries, Integers
from ..errors import listed
from ..progress import Progress
from ..tables.categories import match_ids
from ..tables.column import Column
from .overlay import overlay_points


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
    """Each id's index among those of the layer `zones`, or -1. Strays are counted and listed."""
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
            f"({len(strays):,} ids).",
            private=f"They are {listed(strays.index, 20)}.",
        )
    return zone


def dissolved(geometries: Geometries, zone: Integers) -> Geometries:
    """A geometry for each zone, from those of its features. -1 is no zone."""
    rows = np.argsort(zone, kind="stable")[np.count_nonzero(zone < 0) :]
    sizes = np.bincount(zone[rows])
    firsts = sizes.cumsum() - sizes
    whole = geometries[rows[firsts]]
    for index in np.flatnonzero(sizes > 1):
        whole[index] = shapely.union_all(geometries[rows[firsts[index] :][: sizes[index]]])
    return whole
