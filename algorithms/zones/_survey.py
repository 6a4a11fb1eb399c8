"""Reads and cleans the survey that the travel profile describes."""

from typing import Any

import numpy as np
import pandas as pd

from ...core.arrays import Floats, Mask
from ...core.geometry.overlay import overlay_points
from ...core.tables.names import unique_names
from ...core.zones import survey_cleaning as cleaning
from ...core.zones.travel_profile import Measure, Survey
from ...layers.table import Table
from ._survey_fields import read_amounts, read_bands, read_classes, read_hours
from .travel_profile import TravelProfile


def read_survey(tool: TravelProfile, table: Table) -> tuple[Survey, dict[str, Any]]:
    """The trips that are left after cleaning, and a field of band numbers for each banded one."""
    if not all(row[0] for row in tool.NAMES + tool.BANDS):
        raise table.error("a row of NAMES or BANDS names no field. Fill in its first column.")
    mode, weight = read_classes(tool, table, tool.MODE_FIELD), table.weights(tool.WEIGHT_FIELD)
    amounts = {n: read_amounts(table, n) for n in (tool.DISTANCE_FIELD, tool.DURATION_FIELD) if n}
    hour = read_hours(tool, table, tool.TIME_FIELD) if tool.TIME_FIELD else None
    bands = read_bands(tool, table, amounts)
    classes = {
        name: bands[name] if name in bands else read_classes(tool, table, name)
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
