"""Reads a survey's fields as classes, amounts, hours and bands."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ...core.arrays import Floats
from ...core.errors import listed
from ...core.tables.categories import match_labels
from ...core.tables.names import find_name
from ...core.tables.numbers import holds_numbers
from ...core.tables.time_text import DAY
from ...core.tables.time_units import time_unit
from ...core.zones import bands as banding
from ...core.zones import departure_times
from ...core.zones import survey_cleaning as cleaning
from ...core.zones.association import MOST_CATEGORIES
from ...layers.table import Table
from .travel_profile import TravelProfile

_MOST_PLAIN_VALUES = 12


def read_classes(tool: TravelProfile, table: Table, name: str) -> pd.Categorical:
    labels = table.labels(name)
    names = {value: new for field, value, new in tool.NAMES if new and find_name(field, [name])}
    if names:
        places = match_labels(pd.Categorical(list(names)), list(labels.categories))
        if unused := [code for code, place in zip(names, places, strict=True) if place < 0]:
            tool.progress.warn(f"NAMES lists codes that '{name}' does not hold: {listed(unused)}.")
        labels = cleaning.renamed(labels, names)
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


def read_hours(tool: TravelProfile, table: Table, name: str) -> Floats | None:
    numbers = table.numbers(name) if holds_numbers(table.column(name)) else None
    unit = numbers is not None and (tool.TIME_UNIT or time_unit(numbers))
    if numbers is None or not unit:
        hours = table.times(name, tool.time_rules).local_seconds() % DAY / 3600
        if np.nanmax(hours) == 0:
            raise table.error("it holds dates with no time of day. Choose another field.", name)
        return hours
    hours = departure_times.hours_of_day(numbers, unit, tool.DAY_START)
    stated = tool.TIME_UNIT or tool.DAY_START
    if not stated and not departure_times.is_plausible(hours, unit, name, tool.progress):
        return None
    tool.progress.note(f"The departure times in '{name}' are read as {unit}.")
    return hours


def read_bands(
    tool: TravelProfile, table: Table, amounts: dict[str, Floats]
) -> dict[str, pd.Categorical]:
    known = [*amounts, *tool.FIELDS]
    given = {
        find_name(field, known) or table.actual_names[field]: banding.parse_limits(text)
        for field, text in tool.BANDS
    }
    usual: dict[str | None, Callable[[Floats], Sequence[float]]] = {
        tool.DISTANCE_FIELD: banding.distance_limits,
        tool.DURATION_FIELD: lambda _: banding.MINUTE_LIMITS,
    }
    finely_graded = [
        name
        for name in tool.FIELDS
        if holds_numbers(column := table.column(name))
        and len(column.distinct()[0]) > _MOST_PLAIN_VALUES
        and not any(find_name(field, [name]) for field, *_ in tool.NAMES)
    ]
    bands = {}
    for name in dict.fromkeys([*amounts, *finely_graded, *given]):
        values = amounts[name] if name in amounts else table.numbers(name)
        limits = given.get(name) or usual.get(name, banding.round_limits)(values)
        bands[name] = banding.banded(values, limits)
        if tool.CLEANED.wanted:
            tool.progress.note(f"band_{name} counts from 1: {listed(bands[name].categories, 30)}.")
    return bands
