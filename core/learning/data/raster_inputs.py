"""Reads the bands that a saved model needs from rasters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers, Mask
from ...errors import InputError, listed
from ...grid import NO_CLASS, Grid
from ...rasters import Raster
from ...tables.categories import match_labels
from ...tables.names import find_name
from ..models.model import Model
from .model_inputs import NEEDS_POLYGONS, FieldMap, names_here

Band = tuple[Raster, int]


def find_bands(model: Model, rasters: Sequence[Raster], field_map: FieldMap) -> dict[str, Band]:
    if model.surroundings:
        raise InputError(f"This model takes no rasters. {NEEDS_POLYGONS}")
    offered = [
        (raster.band_name(band), (raster, band)) for raster in rasters for band in raster.bands
    ]
    offered += [
        (raster.name, (raster, 1))
        for raster in rasters
        if len(raster.bands) == 1 and raster.band_name(1) != raster.name
    ]
    titles, bands = [title for title, _ in offered], {}
    for name, here in names_here(model, field_map).items():
        found = find_name(here, titles)
        if found is None or titles.count(found) > 1:
            raise InputError(
                f"The model needs one band named '{here}', but the rasters' bands are "
                f"{listed(titles, 40)}. Rename a layer, or say which is which in FIELD_MAP."
            )
        bands[name] = dict(offered)[found]
    return bands


def read_cells(
    model: Model, bands: dict[str, Band], window: Grid
) -> tuple[Floats, Integers | None, Mask]:
    """The variables and segments of the cells that have a value in every band, and which do."""
    known = np.ones(window.rows * window.columns, bool)

    def read(name: str, categories: Sequence[str]) -> Floats:
        raster, band = bands[name]
        if not categories:
            values = raster.values(band, window).ravel()
            known[np.isnan(values)] = False
            return values
        found = raster.classes(band, window)
        known[found.codes.ravel() == NO_CLASS] = False
        indices = np.full(NO_CLASS + 1, -1)
        indices[: len(found.values)] = match_labels(
            pd.Categorical([*map(str, found.values)]), categories
        )
        return np.where(indices < 0, np.nan, indices).astype(np.float32)[found.codes.ravel()]

    by_variable = np.stack([read(v.name, v.categories) for v in model.variables])
    segments = None
    if model.segment_field:
        indices = read(model.segment_field, model.segments)
        segments = np.nan_to_num(indices[known], nan=-1).astype(int)
    return by_variable.compress(known, axis=1).T, segments, known
