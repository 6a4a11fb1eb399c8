"""Reads the classes of a field, and the table that groups them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from ...core.built_environment.classes import ClassMap
from ...core.built_environment.limits import MOST_CLASSES, MOST_TYPES
from ...core.errors import InputError
from ...core.tables.categories import to_labels
from ...core.tables.column import Column
from ...layers.layer_table import LayerTable
from ...layers.vector_reader import VectorInput


def field_types(table: LayerTable, field: str) -> pd.Categorical:
    column = table.column(field)
    if len(table) > MOST_TYPES and (count := len(column.distinct()[0])) > MOST_TYPES:
        raise column.error(
            f"it has {count:,} different values; the limit is {MOST_TYPES:,}. Choose a field of "
            "classes, not of names or ids."
        )
    return table.labels(field)


def field_classes(table: LayerTable, field: str, class_map: VectorInput | None) -> pd.Categorical:
    classes = grouped(field_types(table, field), field, class_map)
    if len(classes.categories) > MOST_CLASSES:
        raise table.error(
            f"it has {len(classes.categories):,} different classes; the limit is {MOST_CLASSES}. "
            "Choose a field of broader classes, or group them with a CLASS_MAP.",
            field,
        )
    return classes


def grouped(types: pd.Categorical, field: str, source: VectorInput | None) -> pd.Categorical:
    """Each row's class by the class map, if there is one."""
    if source is None:
        return types
    names = _read_map(source).classes(list(types.categories), field, source.progress)
    classes = to_labels(Column(pa.chunked_array([names], pa.string()), field, source.progress))
    if not len(classes.categories):
        raise InputError(f"Layer '{source.name}': it gives no type a class. Fill in its classes.")
    return pd.Categorical.from_codes(np.append(classes.codes, -1)[types.codes], classes.categories)


def _read_map(source: VectorInput) -> ClassMap:
    table = source.read(whole=True)
    if len(table) > 2 * MOST_TYPES:
        raise table.error(
            f"it has {len(table):,} rows; the limit for a class map is {2 * MOST_TYPES:,}. Choose "
            "a table with a row for each type."
        )
    fields = [name for name in table.columns.column_names if name != "fid"]
    columns: list[list[str]] = []
    for name in fields:
        # With no header, the first pair became the names: an empty cell as field_2, a twin as a_2.
        twin = name.removesuffix("_2").casefold() in (column[0].casefold() for column in columns)
        first = "" if re.fullmatch(r"[Ff]ield_?\d+", name) else name[:-2] if twin else name
        cells = table.labels(name, allow_empty=True)
        columns.append([first, *np.array([*cells.categories, ""], object)[cells.codes]])
    return ClassMap(table.name, columns)
