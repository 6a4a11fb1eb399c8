"""Which rows of a layer belong together: those of one choice, and those of one person."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Integers
from ...tables.categories import match_labels
from ...tables.names import find_name
from ...tables.panels import codes_of, could_be_people, group_field, group_field_of_choices
from ...tables.table import Table
from .choices import Choices, alternative_field, choice_field


@dataclass(frozen=True)
class Groups:
    """For each of the rows that are learnt from."""

    field: str | None
    codes: Integers | None
    people: Integers | None
    """None for zones, which need no privacy."""
    choices: Choices | None

    @classmethod
    def of(
        cls,
        table: Table,
        rows: Integers,
        target: pd.Series,
        features: list[str],
        given: str | None,
    ) -> "Groups":
        variables = [table.stored_name(name) for name in features]
        fields = table.columns.drop_columns(table.stored_name(str(target.name)))
        fields = fields if len(rows) == len(table) else fields.take(rows)
        choice_name, choices = _choices(table, rows, fields, target)
        codes = table.people(given).codes[rows].astype(np.int64) if given else None
        if table.holds_zones:
            return cls(given, codes, None, choices)
        if codes is not None and could_be_people(codes):
            return cls(given, codes, codes, choices)
        if choices:
            found = group_field_of_choices(fields, choices.of_row, variables) or choice_name
        else:
            found = group_field(fields, variables)
        if found is None:
            return cls(given, codes, np.arange(len(rows)), choices)
        people = table.people(found).codes[rows].astype(np.int64)
        return cls(given or found, codes if given else people, people, choices)


def _choices(
    table: Table, rows: Integers, fields: pa.Table, target: pd.Series
) -> tuple[str | None, Choices | None]:
    is_binary = target.dtype == "category" and len(target.cat.categories) == 2
    name = choice_field(fields, target.cat.codes.to_numpy() == 1) if is_binary else None
    if name is None:
        return None, None
    of_row = codes_of(fields[name])
    if kind := alternative_field(fields, of_row):
        labels = table.labels(kind)[rows].remove_unused_categories()
    else:
        labels = pd.Categorical(pd.Series(of_row).groupby(of_row).cumcount() + 1)
    available = np.ones(len(rows), bool)
    if flag := find_name("available", fields.column_names):
        available = (
            match_labels(table.labels(flag, allow_empty=True), ("0", "no", "false"))[rows] < 0
        )
    table.progress.note(
        f"Each '{name}' has one chosen row, so the scores are those of choices, not of rows."
    )
    return name, Choices(of_row, labels.codes, [*map(str, labels.categories)], available)
