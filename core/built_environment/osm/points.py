"""One point for each POI or station, however many times OpenStreetMap draws it."""

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from ...arrays import Geometries, Mask
from ...geometry.duplicates import repeated
from ...geometry.earth import earth_centred

SAME_STATION_METRES = 250


def distinct_points(shapes: Geometries, tags: pd.DataFrame, *, stations: bool) -> Geometries:
    """A point in each shape, or None for a duplicate. Shapes are degrees."""
    names = tags["name"].astype("string").str.casefold()
    if stations:
        duplicate = _repeated_stations(shapes, names)
    else:
        duplicate = _outlines_of_points(shapes, tags["class"].astype("string") + "|" + names)
    points = np.where(duplicate, np.array(None), shapes)
    areas = shapely.get_dimensions(points) > 0
    points[areas] = shapely.point_on_surface(points[areas])
    return points


def _outlines_of_points(shapes: Geometries, identities: pd.Series) -> Mask:
    """The areas that hold a point of the same identity, and so are its duplicates."""
    codes = pd.factorize(identities)[0]
    shared = (codes >= 0) & pd.Series(codes).duplicated(keep=False).to_numpy()
    is_point = shapely.get_dimensions(shapes) == 0
    points, areas = np.flatnonzero(shared & is_point), np.flatnonzero(shared & ~is_point)
    area, point = shapely.STRtree(shapes[points]).query(shapes[areas], "intersects")
    duplicate = np.zeros(len(shapes), bool)
    duplicate[areas[area[codes[areas[area]] == codes[points[point]]]]] = True
    return duplicate


def _repeated_stations(shapes: Geometries, names: pd.Series) -> Mask:
    """A station's outline, and its namesakes and unnamed neighbours nearby."""
    duplicate = _outlines_of_points(shapes, pd.Series(0, range(len(shapes))))
    rows = np.flatnonzero(~duplicate)
    positions = earth_centred(shapely.get_coordinates(shapely.centroid(shapes[rows])))
    codes = pd.factorize(names.iloc[rows].fillna(""))[0]
    unnamed = names.iloc[rows].isna().to_numpy()
    beside_named = KDTree(positions[~unnamed]).query(positions)[0] <= SAME_STATION_METRES
    duplicate[rows] = (
        repeated(positions, codes, np.zeros_like(codes), SAME_STATION_METRES)
        | unnamed & beside_named
    )
    return duplicate
