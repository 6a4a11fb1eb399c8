"""The steps of 'Explain a model'."""

from itertools import combinations

import numpy as np
import pandas as pd

from ...core.arrays import Mask
from ...core.errors import InputError, listed
from ...core.learning.explanation import Explanation, class_to_explain, segments_to_compare
from ...core.learning.model import Model
from ...core.learning.shap_values import check_draws, shap_values
from ...core.model_file import load_model
from ...core.tables.names import find_name, unique_names
from ...core.threads import one_blas_thread
from ...layers.styles import Categories
from ...reports.learning.explanation import MOST_PANELS, explanation_report
from ._model_inputs import names_here, read_for_model
from .explain_model import ExplainModel

_MOST_PAIRED = 5
_USUALLY_PAIRED = 3


@one_blas_thread()
def explain(tool: ExplainModel) -> None:
    model, progress = load_model(tool.MODEL, Model), tool.progress
    names = names_here(model, tool.FIELD_MAP)
    segment_field = tool.SEGMENT_FIELD or names.get(model.segment_field)
    inputs = read_for_model(tool.INPUT, model, tool.FIELD_MAP, segment_field)
    paired = _paired(tool.PAIR_FIELDS, [names[name] for name in model.names])
    used, x = inputs.usable, inputs.x[inputs.usable]
    check_draws(model, x, tool.DRAWS)
    labels = inputs.table.labels(segment_field, allow_empty=True)[used] if segment_field else None
    parts = np.full(len(x), -1) if inputs.segments is None else inputs.segments[used]
    output = class_to_explain(model, tool.CLASS, x, parts, progress.part(0, 0.05))

    shap = shap_values(model, x, progress.part(0.05, 0.7), output, parts, tool.DRAWS, tool.SEED)
    result = Explanation(model, x, shap, output, parts, segments_to_compare(labels, progress))
    if model.classes:
        name = model.classes[output]
        progress.note(f"SHAP values explain the {shap.measure} of the class '{name}'.")
    plotted = MOST_PANELS if tool.REPORT.wanted else 0
    curves = result.curves(
        result.ranking[: None if tool.DEPENDENCE.wanted else plotted], progress.part(0.7, 0.85)
    )
    pairs = list(combinations(paired or result.ranking[:_USUALLY_PAIRED], 2))
    surfaces = result.surfaces(
        pairs if plotted or tool.PAIRS.wanted else [], progress.part(0.85, 0.9)
    )

    tool.OUTPUT.extend(inputs.table, _columns(result, used), Categories("top_driver"))
    tool.DEPENDENCE.write(result.as_table(curves, axes=1))
    tool.PAIRS.write(result.as_table(surfaces, axes=2))
    tool.IMPORTANCE.write(result.importance)
    if tool.THRESHOLDS.wanted:
        tool.THRESHOLDS.write(result.thresholds)
    if tool.REPORT.wanted:
        by_class = result.importance_by_class(progress.part(0.9, 0.9))
        tool.REPORT.write(explanation_report, result, curves, surfaces, by_class)


def _paired(given: list[str], names: list[str]) -> list[int]:
    found = [find_name(name, names) for name in given]
    if None in found or len(given) == 1 or len(given) > _MOST_PAIRED:
        raise InputError(
            f"PAIR_FIELDS holds {listed(given, 10)}. Choose 2 to {_MOST_PAIRED} of the model's "
            f"fields, which are {listed(names, 40)}."
        )
    return list(dict.fromkeys(names.index(name) for name in found if name))


def _columns(result: Explanation, used: Mask) -> pd.DataFrame:
    """With NULL for the rows left out."""
    names = unique_names(f"shap_{name}" for name in ("base", *result.model.names))
    values = np.column_stack([result.shap.base, result.shap.values])
    table = pd.DataFrame(values, np.flatnonzero(used), names)
    return table.assign(top_driver=result.top_drivers()).reindex(range(len(used)))
