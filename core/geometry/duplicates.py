"""POIs and footprints that are entered more than once."""

import numpy as np
import pandas as pd
import shapely

from ..arrays import Floats, Geometries, Integers, Mask
from .pairs import near_groups

_NAMES_APART = 1e9  # metres along one more axis, so that only like POIs are ever near each other


def repeated(xy: Floats, names: Integers, codes: Integers, metres: float) -> Mask:
    """Every POI but one of each set that shares a name, a class and, within `metres`, a position.

    A POI with no name (-1) repeats none.
    """
    kinds = pd.factorize(names.astype(np.int64) * (int(codes.max(initial=0)) + 2) + codes)[0]
    rows = np.flatnonzero((names >= 0) & ~np.isnan(xy[:, 0]) & (np.bincount(kinds)[kinds] > 1))
    rows = rows[np.lexsort((xy[rows, 1], xy[rows, 0], kinds[rows]))]  # so row order is no matter
    points = np.column_stack([xy[rows], kinds[rows] * _NAMES_APART])
    moved = np.diff(points, axis=0, prepend=np.nan).any(axis=1)
    again = np.zeros(len(xy), bool)
    again[rows] = ~moved
    again[rows[moved]] = pd.Index(near_groups(points[moved], metres, "like POIs")).duplicated()
    return again


def copies(polygons: Geometries, codes: Integers | int = 0, heights: Floats | None = None) -> Mask:
    """The polygons that are drawn again exactly in one class, but for the tallest of each."""
    # Only those with the same bounds, here folded into one number, need a closer look.
    boxes = pd.Index((shapely.bounds(polygons) * np.sqrt([2, 3, 5, 7])).sum(axis=1))
    rows = np.flatnonzero(boxes.duplicated(keep=False) & boxes.notna())
    if heights is not None:
        rows = rows[np.argsort(-heights[rows], kind="stable")]
    again = np.zeros(len(polygons), bool)
    outlines = shapely.to_wkb(shapely.normalize(polygons[rows]))
    classes = np.broadcast_to(codes, len(polygons))[rows]
    again[rows] = pd.DataFrame({"outline": outlines, "class": classes}).duplicated()
    return again
