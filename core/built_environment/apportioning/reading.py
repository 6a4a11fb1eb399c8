"""Reads the counts and rates of a layer, or the people of a raster."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
import shapely

from ...arrays import Geometries
from ...errors import InputError, listed
from ...progress import Progress
from ...rasters import Raster
from ...tables.names import folded
from ...tables.table import Table
from ..raster_overlay import in_cell_coordinates
from ..zone_amounts import features_of, leave_out
from .parts import masked_parts
from .sources import FeatureSource, RasterSource, Source

RasterUnit = Literal["cell", "km2", "hectare"]
RASTER_FIELD = "population"
MOST_MASKED_CELLS = 5_000_000
_DENSEST_CITY = 100_000  # people per km²
_HECTARES = {"km2": 100, "hectare": 1}
_NAMED_LIKE_A_RATE = re.compile(
    r"density|percent|pct|%|median|(?<![a-z])(mean|avg|average|rate|ratio|share|per)(?![a-z])"
    r"|^income$"
)


def read_features(
    table: Table,
    counts: Mapping[str, str],
    rates: Sequence[str] = (),
    rate_weight_field: str | None = None,
) -> FeatureSource:
    """`counts` gives the field of each count, by the name that it is to have."""
    if both := [name for name in rates if name in counts]:
        raise InputError(f"{listed(both)} is in both FIELDS and RATES. Keep it in one.")
    features, dimensions = features_of(table)
    if dimensions.max() == 1:
        raise table.error("it holds lines. Choose a layer of polygons or points.")
    causes = {
        "with no geometry": dimensions < 0,
        "with another kind of geometry": dimensions < dimensions.max(),
    }
    rows, index = leave_out(table, causes), range(len(table))
    amounts = pd.DataFrame({name: table.numbers(field) for name, field in counts.items()}, index)
    for name, field in counts.items():
        if unknown := amounts[name][rows].isna().sum():
            table.progress.warn(
                f"{table.column(field).where}: {unknown:,} unknown values add nothing."
            )
        warn_if_named_like_a_rate(table, field)
    means = pd.DataFrame({name: table.numbers(name) for name in rates}, index)
    weights = table.weights(rate_weight_field)[rows] if rate_weight_field else None
    return FeatureSource(features[rows], amounts[rows], means[rows], weights, [])


def warn_if_named_like_a_rate(table: Table, field: str) -> None:
    if _NAMED_LIKE_A_RATE.search(folded(field)):
        table.progress.warn(
            f"{table.column(field).where}: it is named like a rate or a density, but is added up "
            "as a count."
        )


def read_raster(raster: Raster, unit: RasterUnit) -> RasterSource:
    counts = raster.values()
    if (lowest := np.fmin.reduce(counts, axis=None)) < 0:
        raise raster.error(
            f"it holds {lowest:g}, but a count cannot be negative. If that stands for nodata, "
            "write it in MISSING_VALUES."
        )
    hectares = raster.cell_sizes().hectares
    if unit != "cell":
        counts = counts * (hectares[:, None] / _HECTARES[unit])
    settled_km2 = (counts > 0).sum(axis=1) @ hectares / _HECTARES["km2"]
    if (total := np.nansum(counts, dtype=float)) > _DENSEST_CITY * settled_km2:
        raster.progress.warn(
            f"Layer '{raster.name}' gives {total / settled_km2:,.0f} people per km², more than any "
            "city has. If it holds densities, say so in RASTER_UNIT."
        )
    return RasterSource(raster, RASTER_FIELD, counts)


def with_mask(
    source: Source, zones: Geometries, mask: Table, weight_field: str | None, progress: Progress
) -> FeatureSource:
    if isinstance(source, RasterSource):
        source = _cells_as_polygons(source, zones)
    if source.features.dtype != object:
        raise InputError("A MASK places counts within polygons, but these are points. Clear it.")
    return replace(source, masked=masked_parts(source.features, mask, weight_field, progress))


def _cells_as_polygons(source: RasterSource, zones: Geometries) -> FeatureSource:
    """Those within the extent of the zones."""
    raster, grid = source.raster, source.raster.grid
    extent = shapely.total_bounds(in_cell_coordinates(zones, raster)).reshape(2, 2).clip(0)
    (left, top), (right, bottom) = extent.astype(int)
    counts = source.counts[top : bottom + 1, left : right + 1]
    if counts.size > MOST_MASKED_CELLS:
        raise raster.error(
            f"{counts.size:,} of its cells lie among the zones; with a MASK the limit is "
            f"{MOST_MASKED_CELLS:,}. Cells so small need no mask."
        )
    row, column = np.indices(counts.shape).reshape(2, -1) + np.array([[top], [left]])
    west, north = grid.west + column * grid.cell_width, grid.north - row * grid.cell_height
    boxes = shapely.box(west, north - grid.cell_height, west + grid.cell_width, north)
    table = pd.DataFrame({source.name: np.nan_to_num(counts.ravel())}, dtype=float)
    return FeatureSource(shapely.transform(boxes, raster.to_plane), table, table[[]], None, [])
