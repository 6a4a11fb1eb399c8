"""Land-use mix: the entropy of the classes' shares in each zone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ..arrays import Array, Floats, Geometries, Mask
from ..geometry.overlay import Overlay, without_overlaps, zone_sums
from ..progress import Progress


@dataclass(frozen=True)
class Mix:
    classes: list[str]
    amounts: Floats
    """A row per zone and a column per class: area, length or count. NaN for no zone."""
    shares: Floats
    mix: Floats
    class_count: pd.Series
    dominant: pd.Categorical


def class_amounts(
    zones: Geometries,
    features: Array,
    classes: pd.Categorical,
    weights: Floats | None,
    progress: Progress,
) -> tuple[Floats, Mask]:
    """A row per zone and a column per class, and the features that are in no zone.

    The features are geometries, or rows of x and y. The amounts are area, length or count; or each
    feature's weight, shared among the zones that it lies in.
    """
    dimension = shapely.get_dimensions(features[0]) if features.dtype == object else 0
    if weights is not None and dimension:
        weights = weights / (shapely.area if dimension == 2 else shapely.length)(features)
    elif dimension == 2:
        features = without_overlaps(features, classes.codes, progress.part(0, 0.5))

    def sums(inside: Overlay) -> Floats:
        inside = inside if weights is None else inside.weighted(weights)
        return inside.by_class(classes.codes, len(classes.categories))

    amounts, missed = zone_sums(zones, features, sums, progress.part(0.5, 1))
    amounts[shapely.is_missing(zones)] = np.nan
    return amounts, missed


def land_use_mix(amounts: Floats, classes: list[str], *, by_classes_in_zone: bool) -> Mix:
    """-sum(p ln p) / ln n, where n counts all the classes or those in the zone.

    >>> land_use_mix(np.array([[1.0, 1.0], [5.0, 0.0]]), ["a", "b"], by_classes_in_zone=False).mix
    array([1., 0.])
    """
    total = amounts.sum(axis=1)
    shares = amounts / np.where(total > 0, total, np.nan)[:, None]
    present = (amounts > 0).sum(axis=1)
    n = present if by_classes_in_zone else len(classes)
    entropy = (shares * np.log(1 / np.where(shares > 0, shares, 1))).sum(axis=1)
    mix = np.minimum(entropy / np.log(np.maximum(n, 2)), 1)
    dominant = pd.Categorical.from_codes(np.where(total > 0, amounts.argmax(axis=1), -1), classes)
    class_count = pd.Series(present, dtype="Int64").mask(np.isnan(total))
    return Mix(classes, amounts, shares, mix, class_count, dominant)
