"""Reads and cleans the survey that the travel profile describes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core.arrays import Floats, Mask
from ...core.built_environment.overlay import overlay_points
from ...core.errors import listed
from ...core.tables.categories import match_labels
from ...core.tables.names import find_name, unique_names
from ...core.tables.numbers import holds_numbers
from ...core.tables.time_text import DAY
from ...core.zones import bands as banding
from ...core.zones import departure_times
from ...core.zones import survey_cleaning as cleaning
from ...core.zones.association import MOST_CATEGORIES
from ...core.zones.travel_profile import Measure, Survey
from ...layers.table import Table
from .travel_profile import TravelProfile

_MOST_PLAIN_VALUES = 12


def read_survey(tool: TravelProfile, table: Table) -> tuple[Survey, dict[str, Any]]:
    """The trips that are left after cleaning, and a field of band numbers for each banded one."""
    if not all(row[0] for row in tool.NAMES + tool.BANDS):
        raise table.error("a row of NAMES or BANDS names no field. Fill in its first column.")
    mode, weight = _labels(tool, table, tool.MODE_FIELD), table.weights(tool.WEIGHT_FIELD)
    amounts = {n: _amounts(table, n) for n in (tool.DISTANCE_FIELD, tool.DURATION_FIELD) if n}
    hour = _hours(tool, table, tool.TIME_FIELD) if tool.TIME_FIELD else None
    bands = _bands(tool, table, amounts)
    classes = {
        name: bands[name] if name in bands else _labels(tool, table, name)
        for name in filter(None, (tool.PURPOSE_FIELD, *amounts, *tool.FIELDS, *bands))
    }
    tool.progress.advance(0.3)

    gaps = {f"with no '{name}'": values.isna() for name, values in classes.items()}
    if hour is not None:
        gaps[f"with no '{tool.TIME_FIELD}'"] = np.isnan(hour)
    numbers = [weight, *amounts.values(), *([] if hour is None else [hour])]
    causes = _repeats(tool, table, numbers) | {
        "with no mode": mode.isna(),
        "with no weight": np.isnan(weight),
    }
    causes |= (gaps if tool.COMPLETE_ONLY else {}) | _outside(tool, table)
    rows = tool.progress.usable("rows", causes)
    if not rows.any():
        found = ", ".join(cause for cause, applies in causes.items() if applies.any())
        raise table.error(f"no trip is left without the rows {found}. Check those inputs.")
    if not weight[rows].any():
        raise table.error("every weight is zero. Choose another field.", tool.WEIGHT_FIELD)
    for gap, lacking in gaps.items():
        if count := (lacking & rows).sum():
            tool.progress.note(f"{count:,} trips {gap} are left out only where that is needed.")

    roles = {tool.PURPOSE_FIELD: "purpose", tool.DURATION_FIELD: "travel time (minutes)"}
    if tool.DISTANCE_UNIT:
        roles[tool.DISTANCE_FIELD] = f"distance ({tool.DISTANCE_UNIT})"
    names = unique_names(roles.get(name) or table.aliases.get(name, name) for name in classes)
    titles = dict(zip(classes, names, strict=True))
    distance, duration = (
        Measure(titles[name], amounts[name][rows]) if name else None
        for name in (tool.DISTANCE_FIELD, tool.DURATION_FIELD)
    )
    survey = Survey(
        mode[rows].remove_unused_categories(),
        weight[rows],
        distance,
        duration,
        None if hour is None else hour[rows],
        {titles[name]: values[rows] for name, values in classes.items()},
        rows,
        causes,
    )
    ranks = {f"band_{name}": band.codes[rows].astype(int) + 1 for name, band in bands.items()}
    return survey, {name: pd.arrays.IntegerArray(n, n == 0) for name, n in ranks.items()}


def _labels(tool: TravelProfile, table: Table, name: str) -> pd.Categorical:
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


def _numbers(table: Table, name: str) -> Floats:
    return cleaning.without_nines(table.numbers(name), name, table.progress)


def _amounts(table: Table, name: str) -> Floats:
    values = _numbers(table, name)
    if count := (values < 0).sum():
        table.progress.warn(f"{count:,} negative values of '{name}' count as unknown.")
    return np.where(values < 0, np.nan, values)


def _hours(tool: TravelProfile, table: Table, name: str) -> Floats | None:
    numbers = _numbers(table, name) if holds_numbers(table.column(name)) else None
    unit = numbers is not None and (tool.TIME_UNIT or departure_times.time_unit(numbers))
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


def _bands(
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
        values = amounts[name] if name in amounts else _numbers(table, name)
        limits = given.get(name) or usual.get(name, banding.round_limits)(values)
        bands[name] = banding.banded(values, limits)
        if tool.CLEANED.wanted:
            tool.progress.note(f"band_{name} counts from 1: {listed(bands[name].categories, 30)}.")
    return bands


def _repeats(tool: TravelProfile, table: Table, numbers: list[Floats]) -> dict[str, Mask]:
    if tool.DUPLICATES == "keep":
        return {}
    names = [name for name in table.columns.column_names if name.lower() != "fid"]
    shapes = [table.stored_shapes.wkb] if table.stored_shapes else []
    repeated = cleaning.repeated_rows([*table.columns.select(names).columns, *shapes], numbers)
    same = repeated
    if tool.DUPLICATES != "drop" and repeated.any():
        departure = table.actual_names.get(tool.TIME_FIELD or "")
        same = cleaning.same_trips(table.columns, repeated, departure)
    if alike := (repeated & ~same).sum():
        tool.progress.warn(
            f"{alike:,} rows equal an earlier one in every field. They are kept, as no trip id, "
            "or person id with a departure time, shows them to be the same trip. DUPLICATES can "
            "drop them."
        )
    return {"that repeat a trip": same}


def _outside(tool: TravelProfile, table: Table) -> dict[str, Mask]:
    if tool.BOUNDARY is None:
        return {}
    places, boundary = list(filter(None, tool.INPUT.ends(table))), tool.BOUNDARY.read()
    if not places:
        raise table.error(
            "it has no geometry to compare with the study area. Give its X and Y fields under "
            "the advanced parameters."
        )
    space = tool.space(boundary, *places)
    xy = np.concatenate([place.xy(space) for place in places])
    found = overlay_points(boundary.geometries(space), xy, tool.progress.part(0.4, 0.7))
    return {
        "with no coordinates": np.isnan(xy[:, 0]).reshape(len(places), -1).any(axis=0),
        "outside the study area": found.missed(len(xy)).reshape(len(places), -1).any(axis=0),
    }
