"""Reads and cleans the survey that the travel profile describes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core.arrays import Floats, Mask
from ...core.built_environment.overlay import overlay_points
from ...core.errors import listed
from ...core.tables.categories import match_labels
from ...core.tables.names import find_name
from ...core.tables.numbers import holds_numbers
from ...core.tables.time_text import DAY
from ...core.zones import survey_cleaning as cleaning
from ...core.zones.association import MOST_CATEGORIES
from ...core.zones.travel_profile import Measure, Survey
from ...layers.table import Table
from .travel_profile import TravelProfile

_MOST_PLAIN_VALUES = 12
_NIGHT_ENDS, _MOST_AT_NIGHT = 5, 0.1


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

    gaps = {f"no '{name}'": values.isna() for name, values in classes.items()}
    if hour is not None:
        gaps[f"no '{tool.TIME_FIELD}'"] = np.isnan(hour)
    causes = _repeats(tool, table) | {"no mode": mode.isna(), "no weight": np.isnan(weight)}
    causes |= (gaps if tool.COMPLETE_ONLY else {}) | _outside(tool, table)
    rows, left_out = _cleaned(table, causes)
    if not weight[rows].any():
        raise table.error("every weight is zero. Choose another field.", tool.WEIGHT_FIELD)
    for gap, lacking in gaps.items():
        if count := (lacking & rows).sum():
            tool.progress.note(
                f"{count:,} trips with {gap} are left out only where that is needed."
            )

    roles = {tool.PURPOSE_FIELD: "purpose", tool.DURATION_FIELD: "travel time (minutes)"}
    if tool.DISTANCE_UNIT:
        roles[tool.DISTANCE_FIELD] = f"distance ({tool.DISTANCE_UNIT})"
    titles = {name: roles.get(name) or table.aliases.get(name, name) for name in classes}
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
        left_out,
    )
    numbers = {f"band_{name}": band.codes[rows].astype(int) + 1 for name, band in bands.items()}
    return survey, {name: pd.arrays.IntegerArray(n, n == 0) for name, n in numbers.items()}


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


def _amounts(table: Table, name: str) -> Floats:
    values = table.numbers(name)
    if count := (values < 0).sum():
        table.progress.warn(f"{count:,} negative values of '{name}' count as unknown.")
    return np.where(values < 0, np.nan, values)


def _hours(tool: TravelProfile, table: Table, name: str) -> Floats | None:
    numbers = table.numbers(name) if holds_numbers(table.column(name)) else None
    unit = numbers is not None and (tool.TIME_UNIT or cleaning.time_unit(numbers))
    if numbers is None or not unit:
        hours = table.times(name, tool.time_rules).local_seconds() % DAY / 3600
        if np.nanmax(hours) == 0:
            raise table.error("it holds dates with no time of day. Choose another field.", name)
        return hours
    hours = cleaning.hours_of_day(numbers, unit, tool.DAY_START)
    at_night = (hours < _NIGHT_ENDS).sum() / max(1, np.isfinite(hours).sum())
    if at_night > _MOST_AT_NIGHT and not (tool.TIME_UNIT or tool.DAY_START):
        tool.progress.warn(
            f"Departures by hour are left out: read as {unit} after midnight, '{name}' puts "
            f"{at_night:.0%} of trips before 05:00. If it counts from a later hour, set DAY_START; "
            "if it holds travel times, give it as DURATION_FIELD; if it is right, set TIME_UNIT."
        )
        return None
    tool.progress.note(f"The departure times in '{name}' are read as {unit}.")
    return hours


def _bands(
    tool: TravelProfile, table: Table, amounts: dict[str, Floats]
) -> dict[str, pd.Categorical]:
    known = [*amounts, *tool.FIELDS]
    given = {
        find_name(field, known) or table.actual_names[field]: cleaning.parse_limits(text)
        for field, text in tool.BANDS
    }
    usual: dict[str | None, Callable[[Floats], Sequence[float]]] = {
        tool.DISTANCE_FIELD: cleaning.distance_limits,
        tool.DURATION_FIELD: lambda _: cleaning.MINUTE_LIMITS,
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
        limits = given.get(name) or usual.get(name, cleaning.round_limits)(values)
        bands[name] = cleaning.banded(values, limits)
        if tool.CLEANED.wanted:
            tool.progress.note(f"band_{name} counts from 1: {listed(bands[name].categories, 30)}.")
    return bands


def _repeats(tool: TravelProfile, table: Table) -> dict[str, Mask]:
    if tool.DUPLICATES == "keep":
        return {}
    names = [name for name in table.columns.column_names if name.lower() != "fid"]
    shapes = [table.stored_shapes.wkb] if table.stored_shapes else []
    repeated = cleaning.repeated_rows([*table.columns.select(names).columns, *shapes])
    if tool.DUPLICATES == "drop" or cleaning.identifies_trips(names, bool(tool.TIME_FIELD)):
        return {"duplicate": repeated}
    if repeated.any():
        tool.progress.warn(
            f"{repeated.sum():,} rows equal an earlier one in every field. They are kept, as no "
            "trip id, or person id with a departure time, shows them to be the same trip. "
            "DUPLICATES can drop them."
        )
    return {}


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
    inside = np.zeros(len(xy), bool)
    inside[overlay_points(boundary.geometries(space), xy, tool.progress.part(0.4, 0.7)).feature] = 1
    return {
        "no coordinates": np.isnan(xy[:, 0]).reshape(len(places), -1).any(axis=0),
        "outside the study area": ~inside.reshape(len(places), -1).all(axis=0),
    }


def _cleaned(table: Table, causes: dict[str, Mask]) -> tuple[Mask, dict[str, int]]:
    rows, left_out = np.ones(len(table), bool), {}
    for cause, applies in causes.items():
        left_out[cause] = int((rows & applies).sum())
        table.progress.left_out(left_out[cause], f"rows ({cause})")
        rows &= ~applies
    if not rows.any():
        counts = "; ".join(f"{cause}: {count:,}" for cause, count in left_out.items() if count)
        raise table.error(f"no trip is left after cleaning ({counts}). Check those inputs.")
    return rows, left_out
