"""Reads a survey's fields as classes, amounts, hours and bands."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...errors import listed
from ...tables.categories import match_labels
from ...tables.names import find_name
from ...tables.numbers import holds_numbers
from ...tables.table import Table
from ...tables.times.readings import TimeRules
from ...tables.times.time_text import DAY
from ...tables.times.time_units import time_unit
from ..association import MOST_CATEGORIES
from .cleaning import renamed
from .departure_times import hours_of_day, is_plausible

Rows = Sequence[Sequence[str]]

_MOST_PLAIN_VALUES = 12


def read_classes(table: Table, name: str, code_names: Rows) -> pd.Categorical:
    """`code_names` are rows of a field, a code and its name."""
    labels = table.labels(name)
    names = {code: new for field, code, new in code_names if new and find_name(field, [name])}
    if names:
        found = match_labels(pd.Categorical(list(names)), list(labels.categories))
        if unused := [code for code, index in zip(names, found, strict=True) if index < 0]:
            table.progress.warn(f"NAMES lists codes that '{name}' does not hold: {listed(unused)}.")
        labels = renamed(labels, names)
    if len(labels.categories) > MOST_CATEGORIES:
        raise table.error(
            f"it has {len(labels.categories):,} different values, and the limit is "
            f"{MOST_CATEGORIES}. Choose a field of classes.",
            name,
        )
    return labels


def read_amounts(table: Table, name: str) -> Floats:
    values = table.numbers(name)
    if count := (values < 0).sum():
        table.progress.warn(f"{count:,} negative values of '{name}' count as unknown.")
    return np.where(values < 0, np.nan, values)


def read_hours(
    table: Table, name: str, stated_unit: str, day_start: float, rules: TimeRules
) -> Floats | None:
    """None if they are numbers that make no sense as times of day."""
    numbers = table.numbers(name) if holds_numbers(table.column(name)) else None
    unit = numbers is not None and (stated_unit or time_unit(numbers))
    if numbers is None or not unit:
        hours = table.times(name, rules).local_seconds() % DAY / 3600
        if np.nanmax(hours) == 0:
            raise table.error("it holds dates with no time of day. Choose another field.", name)
        return hours
    hours = hours_of_day(numbers, unit, day_start)
    if not (stated_unit or day_start or is_plausible(hours, unit, name, table.progress)):
        return None
    table.progress.note(f"The departure times in '{name}' are read as {unit}.")
    return hours


def is_finely_graded(table: Table, name: str) -> bool:
    """Whether it holds amounts, to be cut into bands, rather than codes."""
    column = table.column(name)
    return holds_numbers(column) and len(column.distinct()[0]) > _MOST_PLAIN_VALUES
