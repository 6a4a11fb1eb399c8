"""Predictions as the fields of an output."""

from typing import Any

import numpy as np
import pandas as pd

from ...core.arrays import Floats
from ...core.learning.model import Model
from ...core.learning.training import Trained
from ...core.progress import Progress
from ...core.threads import one_blas_thread
from ...layers.styles import Categories, Graduated, VectorStyle
from ._model_inputs import ModelInputs


def held_out_columns(trained: Trained, length: int) -> tuple[pd.DataFrame, VectorStyle]:
    """For a table of this length, with NULL in the rows that were left out."""
    problem, of_row = trained.problem, trained.problem.folds.of_row
    columns, style = _columns(trained.model, trained.validation.predicted)
    if not problem.classes:
        columns["residual"] = problem.examples.y - columns["predicted"]
        style = Graduated("residual", "diverging")
    columns["fold"] = pd.arrays.IntegerArray(of_row + 1, of_row < 0)
    return pd.DataFrame(columns, problem.rows).reindex(range(length)), style


@one_blas_thread()
def predicted_columns(
    model: Model, inputs: ModelInputs, progress: Progress
) -> tuple[dict[str, Any], VectorStyle]:
    predicted = model.predict(inputs.x, progress, inputs.segments)
    predicted[~inputs.usable] = np.nan
    flagged = inputs.unfamiliar.any(axis=1)
    model.warn_of_unfamiliar(f"{flagged.sum():,} row(s)", inputs.unfamiliar.sum(axis=0), progress)
    columns, style = _columns(model, predicted)
    columns["out_of_range"] = pd.arrays.IntegerArray(flagged.astype(np.int32), ~inputs.usable)
    columns["range_fields"] = model.names_where(inputs.unfamiliar)
    return columns, style


def _columns(model: Model, predicted: Floats) -> tuple[dict[str, Any], VectorStyle]:
    """A row of NaN was not predicted."""
    if not model.classes:
        return {"predicted": predicted[:, 0]}, Graduated("predicted")
    codes = np.where(np.isnan(predicted[:, 0]), -1, predicted.argmax(axis=1))
    chosen: Any = pd.Categorical.from_codes(codes, model.classes)
    if model.whole_classes:
        chosen = pd.array([*map(int, model.classes), None], "Int64")[codes]
    shown = predicted if model.has_probabilities else np.full_like(predicted, np.nan)
    shares = {f"p_{name}": p for name, p in zip(model.classes, shown.T, strict=True)}
    return {"predicted": chosen, **shares}, Categories("predicted")
