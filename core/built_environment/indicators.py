"""Densities and shares of areas in metres. An area that is None gets NaN."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..arrays import Floats, Geometries
from ..geometry.overlay import Overlay, without_overlaps, zone_sums
from ..progress import Progress


def density(areas: Geometries, features: Geometries | Floats, progress: Progress) -> Floats:
    """Points, or metres of line, per km²."""
    return 1e6 * zone_sums(areas, features, Overlay.by_zone, progress)[0] / shapely.area(areas)


def land_share(areas: Geometries, parcels: Geometries, progress: Progress) -> Floats:
    """Unknown where there are no parcels at all."""
    if not len(parcels):
        return np.full(len(areas), np.nan)
    parcels = without_overlaps(parcels, np.zeros(len(parcels), int), progress.part(0, 0.5))
    return np.minimum(density(areas, parcels, progress.part(0.5, 1)) / 1e6, 1)


def nearest_distance(xy: Floats, targets: Floats) -> Floats:
    metres = KDTree(targets).query(np.nan_to_num(xy))[0]
    return np.where(np.isnan(xy[:, 0]), np.nan, metres)
