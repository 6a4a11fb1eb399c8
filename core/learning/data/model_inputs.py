"""Reads the fields that a saved model needs from another table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ...arrays import Floats, Integers, Mask
from ...errors import InputError, listed
from ...tables.categories import match_labels
from ...tables.names import find_name
from ...tables.table import Table
from ..models.model import Model, Variable, as_matrix, note_gaps
from ..models.surroundings import measure_surroundings

FieldMap = Sequence[Sequence[str]]
NEEDS_POLYGONS = (
    "The model looks at the cells around each cell. Give the cells as polygons, or fit it again "
    "with SURROUNDINGS off."
)


@dataclass(frozen=True)
class ModelInputs:
    x: Floats
    segments: Integers | None
    """Each row's index among the model's segments, or -1."""
    unfamiliar: Mask
    """For each row and variable: a number outside the training range, or a new category."""
    usable: Mask
    """The rows that have any value. The others get no prediction."""


def names_here(model: Model, field_map: FieldMap) -> dict[str, str]:
    """What each field of the model, its segment field included, is called in the user's data.

    The target is among them only if the map names it.
    """
    names = {name: name for name in filter(None, [*model.field_names, model.segment_field])}
    for in_model, here in field_map:
        found = find_name(in_model, [*dict.fromkeys([*names, model.target])])
        if found is None:
            raise InputError(
                f"The field map (FIELD_MAP) names '{in_model}', which the model does not use. "
                f"Its fields are {listed(names, 40)}."
            )
        names[found] = here or found
    return names


def read_for_model(table: Table, model: Model, field_map: FieldMap) -> ModelInputs:
    names = names_here(model, field_map)

    def read(variable: Variable) -> pd.Categorical | Floats:
        """What training met is real here too."""
        name = names[variable.name]
        if variable.categories:
            return table.labels(name, allow_empty=True, known=variable.categories)
        return table.numbers(name, allow_empty=True, known=(variable.low, variable.high))

    fields = [each for each in model.variables if each.name in model.field_names]
    frame = pd.DataFrame({each.name: read(each) for each in fields}, copy=False)
    if model.surroundings:
        frame = frame.join(_surroundings(table, model, frame))[model.names]
    x, given = as_matrix(model.variables, frame), frame.notna().to_numpy()
    if not given.any():
        raise table.error(
            f"{listed(names.values())}: every value is empty (NULL). Choose another layer."
        )
    table.progress.check()
    unseen = np.isnan(x) & given
    for column, name in enumerate(model.names):
        if count := unseen[:, column].sum():
            unknown = listed(frame[name][unseen[:, column]].unique())
            table.progress.warn(
                f"Layer '{table.name}', field '{names[name]}': {count:,} row(s) hold categories "
                "that the model does not know. They count as unknown.",
                private=f"They are {unknown}.",
            )
        elif name in names and not given[:, column].any():
            table.progress.warn(f"Layer '{table.name}', field '{names[name]}' is empty (NULL).")
    usable = table.progress.usable("rows", {"with no explanatory value at all": ~given.any(axis=1)})
    note_gaps(frame if usable.all() else frame[usable], table.progress)

    segments = None
    if model.segment_field:
        labels = table.labels(names[model.segment_field], allow_empty=True, known=model.segments)
        segments = match_labels(labels, model.segments)
        if count := (segments < 0).sum():
            table.progress.warn(
                f"The pooled model predicts {count:,} row(s) that are in none of the segments "
                f"({listed(model.segments)})."
            )
    unfamiliar = model.outside(x) | unseen
    for column, name in enumerate(model.names):
        unfamiliar[:, column] |= table.coded.get(names.get(name, name), False)
    return ModelInputs(x, segments, unfamiliar, usable)


def _surroundings(table: Table, model: Model, fields: pd.DataFrame) -> pd.DataFrame:
    if not table.has_geometry or not (shapely.area(zones := table.geometries()) > 0).any():
        raise table.error(f"it has no polygons. {NEEDS_POLYGONS}")
    return measure_surroundings(model.surroundings, fields, zones, table.progress.part(0, 0.2))
