"""Applying a saved model to the rows of a table, or to the cells of rasters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import checked
from ..arrays import Floats
from ..grid import Grid
from ..progress import Progress
from ..rasters import Raster
from ..tables.frames import TableLike, as_table
from ..threads import one_blas_thread, slices
from ..tool_result import ToolResult
from .data.model_inputs import FieldMap, read_for_model
from .data.raster_inputs import Band, find_bands, read_cells
from .models.model import Model

_VALUES_PER_BLOCK = 8_000_000


@dataclass(frozen=True, repr=False)
class Predictions(ToolResult):
    rows: pd.DataFrame
    """Each row's `predicted` value, `p_<class>`, `out_of_range` and its `range_fields`."""


@dataclass(frozen=True, repr=False)
class RasterPredictions(ToolResult):
    grid: Grid
    model: Model
    _bands: dict[str, Band]
    _progress: Progress

    @property
    def band_names(self) -> list[str]:
        """The prediction, each class's probability, and the flag."""
        shares = (
            [f"p_{name}" for name in self.model.classes] if self.model.has_probabilities else []
        )
        return ["predicted", *shares, "out_of_range"]

    @property
    def legend(self) -> dict[int, str]:
        """The class of each predicted value. Small whole numbers stay; others count from 1."""
        classes = self.model.classes
        if all(name.isdecimal() and len(name) < 7 and name == str(int(name)) for name in classes):
            return {int(name): name for name in classes}
        return dict(enumerate(classes, 1))

    @cached_property
    def cells(self) -> Floats:
        """By band, row and column."""
        return np.concatenate([cells for _, cells in self.blocks()], axis=1)

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        """The same in runs of rows, for rasters that are larger than memory."""
        model, grid, progress = self.model, self.grid, self._progress
        codes, band_count = np.array(list(self.legend)), len(self.band_names)
        predicted_count, flagged, by_variable = 0, 0, np.zeros(len(model.variables), int)
        blocks = slices(grid.rows, max(1, _VALUES_PER_BLOCK // (grid.columns * len(self._bands))))
        for done, rows in enumerate(blocks):
            window = grid.window(rows)
            x, segments, known = read_cells(model, self._bands, window)
            step = progress.part(done / len(blocks), (done + 1) / len(blocks))
            with one_blas_thread():
                predicted = model.predict(x, step, segments)
            unfamiliar = model.outside(x) | np.isnan(x)
            outside = unfamiliar.any(axis=1)
            predicted_count, flagged = predicted_count + len(x), flagged + int(outside.sum())
            by_variable += unfamiliar.sum(axis=0)
            first = codes[predicted.argmax(axis=1)] if model.classes else predicted[:, 0]
            cells = np.full((band_count, len(known)), np.nan, np.float32)
            for band, values in zip(
                cells, [first, *predicted.T[: band_count - 2], outside], strict=True
            ):
                band[known] = values
            yield rows, cells.reshape(band_count, *window.shape)
        if not predicted_count:
            raster = next(iter(self._bands.values()))[0]
            raise raster.error("no cell has a value in every band. Check each raster's nodata.")
        progress.left_out(grid.rows * grid.columns - predicted_count, "cells with nodata in a band")
        model.warn_of_unfamiliar(f"{flagged:,} cell(s)", by_variable, progress)


@one_blas_thread()
@checked
def predict(
    data: TableLike | Sequence[Raster],
    model: Model,
    *,
    field_map: FieldMap = (),
    progress: Progress | None = None,
) -> Predictions | RasterPredictions:
    """Apply a trained model to the rows of a table, or to the cells of rasters.

    A gap, or a category that training did not meet, counts as unknown. Rows with a new category,
    or a number outside the range of training, are flagged.

    Args:
        data: A table with the model's columns, or a list of rasters named after them.
        model: `train_model(...).model`, or `Model.load(path)`.
        field_map: Pairs of a name in the model and the name here.

    Example:
        >>> zones = pd.DataFrame({"density": np.arange(100.0)})
        >>> zones["trips"] = 3 + 2 * zones.density
        >>> model = train_model(zones, target="trips", features=["density"], learner="linear").model
        >>> predict(pd.DataFrame({"density": [10, 500]}), model).rows.round(2)
           predicted  out_of_range range_fields
        0       23.0             0         <NA>
        1     1003.0             1      density
    """
    progress = progress or Progress.in_python()
    if isinstance(data, Sequence):
        bands = find_bands(model, data, field_map)
        for raster in data[1:]:
            raster.align_with(data[0])
        return RasterPredictions(data[0].grid, model, bands, progress)
    table = as_table(data, "data", progress)
    inputs = read_for_model(table, model, field_map)
    predicted = model.predict(inputs.x, progress.part(0.2, 0.8), inputs.segments)
    predicted[~inputs.usable] = np.nan
    flagged = inputs.unfamiliar.any(axis=1)
    model.warn_of_unfamiliar(f"{flagged.sum():,} row(s)", inputs.unfamiliar.sum(axis=0), progress)
    columns = prediction_columns(model, predicted)
    columns["out_of_range"] = pd.arrays.IntegerArray(flagged.astype(np.int32), ~inputs.usable)
    columns["range_fields"] = model.names_where(inputs.unfamiliar)
    return Predictions(table.per_row(columns))


def prediction_columns(model: Model, predicted: Floats) -> dict[str, Any]:
    """A row of NaN was not predicted."""
    if not model.classes:
        return {"predicted": predicted[:, 0]}
    codes = np.where(np.isnan(predicted[:, 0]), -1, predicted.argmax(axis=1))
    chosen: Any = pd.Categorical.from_codes(codes, model.classes)
    if model.whole_classes:
        chosen = pd.array([*map(int, model.classes), None], "Int64")[codes]
    shown = predicted if model.has_probabilities else np.full_like(predicted, np.nan)
    shares = {f"p_{name}": p for name, p in zip(model.classes, shown.T, strict=True)}
    return {"predicted": chosen, **shares}
