"""Applies a saved model to raster bands block by block."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...core.arrays import Floats, Integers, Mask
from ...core.errors import InputError, listed
from ...core.grid import NO_CLASS, Grid
from ...core.learning.model import Model
from ...core.progress import Progress
from ...core.tables.categories import match_labels
from ...core.tables.names import find_name
from ...core.threads import one_blas_thread, slices
from ...framework.layer_results import RasterResult
from ...layers.raster_reader import RasterInput
from ...layers.styles import Classes, Surface
from ._model_inputs import FieldMap, names_here

Band = tuple[RasterInput, int]

_VALUES_PER_BLOCK = 8_000_000


@one_blas_thread()
def predict_cells(
    model: Model,
    rasters: Sequence[RasterInput],
    field_map: FieldMap,
    output: RasterResult,
    progress: Progress,
) -> None:
    bands, grid = _find_bands(model, rasters, field_map), rasters[0].grid
    for raster in rasters[1:]:
        raster.align_with(rasters[0])
    codes = _class_values(model)
    style = Classes(dict(zip(codes, model.classes, strict=True))) if model.classes else Surface()
    shares = [f"p_{name}" for name in model.classes] if model.has_probabilities else []
    predicted_count, flagged, by_variable = 0, 0, np.zeros(len(model.variables), int)
    blocks = slices(grid.rows, max(1, _VALUES_PER_BLOCK // (grid.columns * len(bands))))
    with output.open(grid, style, ["predicted", *shares, "out_of_range"]) as writer:
        for done, rows in enumerate(blocks):
            window = grid.window(rows)
            x, segments, known = _read_cells(model, bands, window)
            step = progress.part(done / len(blocks), (done + 1) / len(blocks))
            predicted = model.predict(x, step, segments)
            unfamiliar = model.outside(x) | np.isnan(x)
            outside = unfamiliar.any(axis=1)
            predicted_count, flagged = predicted_count + len(x), flagged + outside.sum()
            by_variable += unfamiliar.sum(axis=0)
            first = np.array(codes)[predicted.argmax(axis=1)] if codes else predicted[:, 0]
            for band, values in enumerate([first, *predicted.T[: len(shares)], outside], 1):
                cells = np.full(known.shape, np.nan, np.float32)
                cells[known] = values
                writer.put(cells.reshape(window.shape), rows.start, band=band)
    if not predicted_count:
        raise rasters[0].error("no cell has a value in every band. Check each raster's nodata.")
    progress.left_out(grid.rows * grid.columns - predicted_count, "cells with nodata in a band")
    model.warn_of_unfamiliar(f"{flagged:,} cell(s)", by_variable, progress)


def _find_bands(
    model: Model, rasters: Sequence[RasterInput], field_map: FieldMap
) -> dict[str, Band]:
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


def _read_cells(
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
        places = np.full(NO_CLASS + 1, -1)
        places[: len(found.values)] = match_labels(
            pd.Categorical([*map(str, found.values)]), categories
        )
        return np.where(places < 0, np.nan, places).astype(np.float32)[found.codes.ravel()]

    by_variable = np.stack([read(v.name, v.categories) for v in model.variables])
    segments = None
    if model.segment_field:
        places = read(model.segment_field, model.segments)
        segments = np.nan_to_num(places[known], nan=-1).astype(int)
    return by_variable.compress(known, axis=1).T, segments, known


def _class_values(model: Model) -> list[int]:
    """Classes that are small whole numbers keep them; others count from 1."""
    if all(name.isdecimal() and len(name) < 7 and name == str(int(name)) for name in model.classes):
        return [int(name) for name in model.classes]
    return list(range(1, len(model.classes) + 1))
