"""Explaining a saved model on a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Annotated

import numpy as np
import pandas as pd

from ...arguments import checked
from ...arrays import Mask
from ...errors import InputError, listed
from ...progress import Progress
from ...tables.frames import TableLike, as_table
from ...tables.names import find_name, unique_names
from ...threads import one_blas_thread
from ...tool_result import ToolResult
from ...within import Within
from ..data.model_inputs import FieldMap, names_here, read_for_model
from ..models.model import Model
from .effects import Dependence, Explanation, class_to_explain, segments_to_compare
from .observed import Observed
from .shap_values import check_draws, shap_values

_MOST_PAIRED = 5
_USUALLY_PAIRED = 3


@dataclass(frozen=True, repr=False)
class ModelExplanation(ToolResult):
    drivers: pd.DataFrame
    """Each row's `shap_base`, `shap_<variable>` and `top_driver`."""
    effects: Explanation
    _paired: list[int]
    _progress: Progress
    _curves: dict[int, list[Dependence]] = field(default_factory=dict)

    @property
    def importance(self) -> pd.DataFrame:
        """Each variable's mean absolute SHAP value, and its share in %, also by segment."""
        return self.effects.importance

    @property
    def thresholds(self) -> pd.DataFrame:
        """Where each variable's curve bends: the `kind`, and the `value` from `low` to `high`."""
        return self.effects.thresholds

    @cached_property
    def dependence(self) -> pd.DataFrame:
        """Partial dependence: the mean prediction, as `effect`, at each value of each variable.

        `rows` stand behind it, and `low` to `high` is a category's 95% interval.
        """
        return self.effects.as_table(self.curves(), axes=1)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The same for pairs of variables."""
        return self.effects.as_table(self.surfaces, axes=2)

    @cached_property
    def surfaces(self) -> list[Dependence]:
        pairs = list(combinations(self._paired or self.effects.ranking[:_USUALLY_PAIRED], 2))
        with one_blas_thread():
            return self.effects.surfaces(pairs, self._progress.part(0.85, 0.9))

    def curves(self, most: int | None = None) -> list[Dependence]:
        """Those of the most important variables. Each is computed once."""
        wanted = self.effects.ranking[:most]
        new = [variable for variable in wanted if variable not in self._curves]
        with one_blas_thread():
            found = self.effects.curves(new, self._progress.part(0.7, 0.85))
        self._curves.update({v: [each for each in found if each.variables == (v,)] for v in new})
        return [curve for variable in wanted for curve in self._curves[variable]]

    def importance_by_class(self) -> pd.DataFrame | None:
        return self.effects.importance_by_class(self._progress.part(0.9, 0.9))


@one_blas_thread()
@checked
def explain_model(
    table: TableLike,
    model: Model,
    *,
    explained_class: str = "",
    segment_field: str | None = None,
    weight_field: str | None = None,
    pair_fields: Sequence[str] = (),
    field_map: FieldMap = (),
    draws: Annotated[int, Within(least=1, most=1000)] = 20,
    seed: int = 1,
    progress: Progress | None = None,
) -> ModelExplanation:
    """Show what drives a model's predictions, where, and past what threshold.

        prediction = shap_base + Σ shap_<variable>

    SHAP values are exact for trees, and come from shap's permutation explainer for other learners.
    A threshold is a bend that the SHAP values show, and the observed target too, beyond chance.

    Args:
        table: With the model's columns and, for thresholds, its target; as a rule, the table that
            trained it.
        model: `train_model(...).model`, or `Model.load(path)`.
        explained_class: By default the second of two, or the likeliest of more.
        segment_field: Its segments are compared. By default the model's own, if any.
        weight_field: Survey weights. By default those that trained the model, if any.
        pair_fields: Two to five columns to vary in pairs. By default the three most important.
        field_map: Pairs of a name in the model and the name here.
        draws: Background rows, for learners other than trees.

    Example:
        >>> zones = pd.DataFrame({"density": np.random.default_rng(0).integers(0, 100, 500)})
        >>> zones["walking"] = np.where(zones.density > 40, 30.5, 10.5)
        >>> model = train_model(zones, target="walking", features=["density"]).model
        >>> explain_model(zones, model).thresholds[["variable", "kind", "value"]]
          variable  kind  value
        0  density  step   40.5
    """
    progress = progress or Progress.in_python()
    table, names = as_table(table, "table", progress), names_here(model, field_map)
    segment_field = segment_field or names.get(model.segment_field)
    inputs = read_for_model(table, model, field_map)
    paired = _paired(pair_fields, [names.get(name, name) for name in model.names])
    used, x = inputs.usable, inputs.x[inputs.usable]
    check_draws(model, x, draws)
    labels = table.labels(segment_field, allow_empty=True)[used] if segment_field else None
    parts = np.full(len(x), -1) if inputs.segments is None else inputs.segments[used]

    observed = Observed.of(table, np.flatnonzero(used), model, names, weight_field)
    segments = segments_to_compare(labels, observed, progress)

    output = class_to_explain(
        model, explained_class, x, parts, observed.weights, progress.part(0, 0.05)
    )
    shap = shap_values(model, x, progress.part(0.05, 0.7), output, parts, draws, seed)
    effects = Explanation(model, x, shap, output, parts, segments, observed, progress)
    if model.classes:
        name = model.classes[output]
        progress.note(f"SHAP values explain the {shap.measure} of the class '{name}'.")
    return ModelExplanation(table.per_row(_columns(effects, used)), effects, paired, progress)


def _paired(given: Sequence[str], names: list[str]) -> list[int]:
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
