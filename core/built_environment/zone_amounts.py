"""Zones and the layers measured in them, with an account of what takes no part."""

import numpy as np
import pandas as pd
import shapely

from ..arrays import Array, Floats, Geometries, Integers, Mask
from ..progress import Progress
from ..tables.table import Table
from .limits import check_values
from .mix import class_amounts

NO_OVERLAP = "it does not overlap the {}. Check both layers' extent and CRS."


def zone_shapes(zones: Table) -> Geometries:
    shapes = zones.geometries()
    zones.progress.left_out(shapely.is_missing(shapes).sum(), "zones with no geometry")
    return shapes


def features_of(table: Table) -> tuple[Array, Integers]:
    """Rows of x and y if all are points, else geometries; and each one's dimension, or -1."""
    if not table.is_plain_points:
        geometries = table.geometries()
        dimensions = shapely.get_dimensions(geometries)
        if dimensions.max() > 0:
            return geometries, dimensions
    xy = table.xy()
    return xy, np.where(np.isnan(xy[:, 0]), -1, 0)


def leave_out(table: Table, causes: dict[str, Mask]) -> Mask:
    """The rows to which no cause applies. Each of the others is counted under its first."""
    usable = table.progress.usable(f"features of '{table.name}'", causes)
    if not usable.any():
        found = (cause for cause, applies in causes.items() if applies.any())
        raise table.error(f"every feature is left out, as one {' or '.join(found)}.")
    return usable


def points_of(table: Table) -> Floats:
    xy = table.xy()
    return xy[leave_out(table, {"with no geometry": np.isnan(xy[:, 0])})]


def amounts_in_zones(
    zones: Geometries,
    table: Table,
    features: Geometries | Floats,
    classes: pd.Categorical,
    weights: Floats | None,
    progress: Progress,
) -> Floats:
    """A row per zone and a column per class, from the usable features of a table."""
    check_values(len(zones), len(classes.categories))
    amounts, missed = class_amounts(zones, features, classes, weights, progress)
    if missed.all():
        raise table.error(NO_OVERLAP.format("zones"))
    if features.dtype != object:
        progress.left_out(missed.sum(), f"features of '{table.name}' outside every zone")
    return amounts
