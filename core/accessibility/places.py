"""Points and zones as the ends of trips."""

import numpy as np
import pandas as pd
import shapely

from ..arrays import Floats, Geometries, Mask
from ..errors import listed
from ..tables.geometry import centroids
from ..tables.table import Table


def place_points(places: Table) -> Floats:
    return places.xy() if places.is_plain_points else inner_points(places.geometries())


def inner_points(shapes: Geometries) -> Floats:
    """Centroids, but for a zone round a bay or in several parts, whose own lies outside it."""
    xy = centroids(shapes)
    outside = (shapely.get_dimensions(shapes) == 2) & ~shapely.intersects_xy(shapes, *xy.T)
    xy[outside] = shapely.get_coordinates(shapely.point_on_surface(shapes[outside]))
    return xy


def place_ids(places: Table, field: str, rows: Mask | None = None) -> pd.Categorical:
    """Of these rows, or all."""
    ids = places.ids(field).copy()
    if rows is not None:
        ids[~rows] = None
    if len(repeated := ids[pd.Index(ids).duplicated() & ~ids.isna()]):
        raise places.error(
            f"several features have the id {listed(np.unique(repeated))}. Choose a field that "
            "identifies each one, or dissolve them.",
            field,
        )
    return ids
