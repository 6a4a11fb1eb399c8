"""How many pairs of features may be compared, and an estimate before they are."""

import numpy as np
import shapely

from ..arrays import Array, Floats, Geometries
from ..errors import InputError

MOST_PAIRS = 1_000_000_000
"""Of a zone and a feature near it."""
MOST_NEIGHBOURS = 50_000_000
"""Pairs within one layer, which are all held at once."""
_SAMPLE_SIZE = 1000


def check_pairs(count: float, most: int, what: str, advice: str) -> None:
    if count > most:
        raise InputError(f"There are about {count:,.0f} {what}; the limit is {most:,}. {advice}")


def sample_of(rows: Array, seed: int = 0) -> tuple[Array, float]:
    """Some of the rows, and how many each stands for."""
    if len(rows) <= _SAMPLE_SIZE:
        return rows, 1
    chosen = np.random.default_rng(seed).integers(len(rows), size=_SAMPLE_SIZE)
    return rows[chosen], len(rows) / _SAMPLE_SIZE


def pair_count(zones: Geometries, features: Geometries | Floats, metres: float = 0) -> float:
    """About how many pairs have bounding boxes this near each other."""
    (zones, many), (features, more) = sample_of(zones), sample_of(features, seed=1)
    with np.errstate(invalid="ignore"):  # GEOS can raise the flag on finite coordinates
        boxes = shapely.box(*(shapely.bounds(zones) + metres * np.array([-1, -1, 1, 1])).T)
        shapes = features if features.dtype == object else shapely.points(np.nan_to_num(features))
    return float(shapely.STRtree(shapes).query(boxes).shape[1] * many * more)
