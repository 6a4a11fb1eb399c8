"""What a table knows besides a model's inputs: weights, outcomes, and which rows go together."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats, Integers
from ...errors import InputError
from ...privacy import RARE
from ...tables.categories import match_labels
from ...tables.panels import could_be_people, group_field
from ...tables.table import Table
from ..data.folds import spatial_blocks
from ..models.model import Model

_BLOCKS = 40


@dataclass(frozen=True)
class Observed:
    """For each of the `rows`. All but the weights are read only when asked for."""

    table: Table
    rows: Integers
    model: Model
    names: Mapping[str, str]
    """What the model's fields are called in the table."""
    weight_field: str | None
    weights: Floats

    @classmethod
    def of(
        cls,
        table: Table,
        rows: Integers,
        model: Model,
        names: Mapping[str, str],
        weight_field: str | None,
    ) -> "Observed":
        if not weight_field and model.weight_field:
            if table.has(model.weight_field):
                weight_field = model.weight_field
            else:
                table.progress.warn(
                    f"The model was fitted with the weights '{model.weight_field}', which layer "
                    f"'{table.name}' lacks, so each row counts once. If it has weights under "
                    "another name, give WEIGHT_FIELD."
                )
        weights = np.nan_to_num(table.weights(weight_field or None)[rows])
        if not weights.any():
            raise table.error("no row has a weight above 0. Choose another field.", weight_field)
        if weight_field:
            table.progress.note(
                f"Importance, curves and thresholds are weighted by '{weight_field}'."
            )
            what = "rows with no weight, or a weight of 0, from all but their own SHAP values"
            table.progress.left_out(np.count_nonzero(weights == 0), what)
        return cls(table, rows, model, names, weight_field, weights)

    def outcome(self, output: int) -> Floats:
        """The target or, of classes, 1 for the one at index `output`. NaN where it is unknown."""
        table, classes = self.table, self.model.classes
        name = self.names.get(self.model.target, self.model.target)
        try:
            if not classes:
                return table.numbers(name, allow_empty=True)[self.rows]
            labels = table.labels(name, allow_empty=True, known=classes)[self.rows]
        except InputError:  # a layer to predict for need not have it
            return np.full(len(self.rows), np.nan)
        codes = match_labels(labels, classes)
        if RARE in classes:
            codes = np.where((codes < 0) & ~labels.isna(), classes.index(RARE), codes)
        return np.where(codes < 0, np.nan, codes == output)

    @cached_property
    def people(self) -> Integers:
        """Each row's person or household, as a code from 0. By default, each row is one."""
        table, own = self.table, np.arange(len(self.rows))
        name: str | None = self.model.group_field
        if not (name and table.has(name) and could_be_people(self._ids(name))):
            variables = [table.stored_name(self.names[name]) for name in self.model.field_names]
            name = group_field(table.columns, variables) if self.are_private else None
        if name is None:
            return own
        ids = self._ids(name)
        return np.where(ids < 0, ids.max() + 1 + own, ids)

    @cached_property
    def are_private(self) -> bool:
        return not self.table.holds_zones

    @cached_property
    def blocks(self) -> Integers | None:
        """Each row's spatial block, if the rows have places."""
        if not self.table.has_geometry:
            return None
        blocks = spatial_blocks(self.table.xy()[self.rows], _BLOCKS)
        return np.where(blocks < 0, _BLOCKS + np.arange(len(blocks)), blocks)

    def _ids(self, name: str) -> Integers:
        return self.table.people(name, allow_empty=True).codes[self.rows].astype(np.int64)
