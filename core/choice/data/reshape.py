"""Choices from wide to long."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...arguments import checked
from ...arrays import Array, Integers
from ...progress import Progress
from ...tables.frames import TableLike, as_table
from ...tables.names import find_name, unique_names
from ...tables.numbers import holds_numbers
from ...tables.table import Table
from ...tool_result import ToolResult
from ..formula import parse_formula
from .long_table import formula_values
from .pairing import AVAILABLE, Pairing, pair_columns
from .wide import read_choices, stack


@dataclass(frozen=True, repr=False)
class LongChoices(ToolResult):
    new_columns: dict[str, Any]
    wide_rows: Integers
    """The wide row behind each long row."""
    repeated: Table
    """The wide table, less the columns that became variables."""

    @cached_property
    def choices(self) -> pd.DataFrame:
        """A row per choice and alternative: the other fields of the wide row, then `observation`,
        `alternative`, `chosen`, `available` and the variables."""
        others = self.repeated.columns.to_pandas()
        others = others.reindex(self.wide_rows).reset_index(drop=True)
        table = pd.concat([others, pd.DataFrame(self.new_columns)], axis=1)
        return table.set_axis(unique_names(table.columns), axis=1)


@checked
def wide_to_long(
    survey: TableLike,
    *,
    choice_field: str,
    alternatives: str = "",
    columns: Sequence[Sequence[str]] = (),
    absent: Literal["unknown", "zero"] = "unknown",
    progress: Progress | None = None,
) -> LongChoices:
    """Turn a survey with a row per choice into a row per alternative, for a logit model.

    Columns named after an alternative and a variable, such as car_time or TimeCar, are paired by
    themselves. A variable named av, avail or available says which alternatives could be chosen.

    Args:
        survey: A row per choice, with columns for each alternative.
        choice_field: The name or code of the chosen alternative.
        alternatives: Names for coded choices, as in "1 = train, 2 = car".
        columns: For columns that are named otherwise: rows of a variable, its alternatives, and a
            column, number or formula.
        absent: What a variable is for an alternative that has no column for it.

    Example:
        >>> survey = pd.DataFrame({"mode": ["bus", "car"], "bus_time": [20, 45], "car_time": 15})
        >>> wide_to_long(survey, choice_field="mode").choices[["alternative", "chosen", "time"]]
          alternative  chosen  time
        0         bus       1  20.0
        1         car       0  15.0
        2         bus       0  45.0
        3         car       1  15.0
    """
    progress = progress or Progress.in_python()
    table = as_table(survey, "survey", progress)
    choices = read_choices(table.labels(choice_field), alternatives, progress)
    pairing = pair_columns(table.field_names, choices.codes, columns, progress)
    progress.advance(0.2)
    repeated, variables = _read_paired(table, pairing)
    rows, new_columns = stack(choices, variables, 0.0 if absent == "zero" else np.nan, progress)
    progress.advance(0.5)
    return LongChoices(new_columns, rows, repeated)


def _read_paired(table: Table, pairing: Pairing) -> tuple[Table, dict[str, dict[str, Array]]]:
    """The table less the columns that become variables as they are, and those variables."""
    names = table.field_names
    sources = dict.fromkeys(text for columns in pairing.values() for text in columns.values())
    whole = {text: name for text in sources if (name := find_name(text, names))}
    formulas = {text: parse_formula(text) for text in sources if text not in whole}
    values = formula_values(table, list(formulas.values()))

    numbers = {text: formula(values, len(table)) for text, formula in formulas.items()}
    numbers |= {
        t: table.numbers(t, allow_empty=True) for t in whole if holds_numbers(table.column(t))
    }

    def read(text: str, as_numbers: bool) -> Array:
        if as_numbers or text in formulas:
            return numbers[text] if text in numbers else table.numbers(text, allow_empty=True)
        labels = table.labels(text, allow_empty=True)
        return np.append(np.array(labels.categories, object), np.array(None))[labels.codes]

    variables = {}
    for variable, columns in pairing.items():
        # A variable is of one kind, so beside numbers a word is an unknown value.
        own = [numbers[text] for text in columns.values() if text in numbers]
        numeric = len(own) == len(columns) or bool(np.isfinite(own).any())
        variables[variable] = {
            name: read(text, numeric or variable == AVAILABLE) for name, text in columns.items()
        }
    rest = [name for name in names if name not in whole.values()]
    return table.select(rest), variables
