"""The travel profile of a survey."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from ...arguments import checked
from ...arrays import Mask
from ...errors import listed
from ...progress import Progress
from ...tables.frames import TableLike, as_optional_table, as_table
from ...tables.names import find_name, folded, unique_names
from ...tables.table import Table
from ...tables.times.readings import TimeRules
from ...tool_result import ToolResult
from ...within import Within
from .bands import MINUTE_LIMITS, banded, distance_limits, parse_limits, round_limits
from .cleaning import duplicate_trips, trips_outside
from .fields import Rows, is_finely_graded, read_amounts, read_classes, read_hours
from .statistics import Measure, Survey, mode_table


@dataclass(frozen=True, repr=False)
class TravelProfile(ToolResult):
    modes: pd.DataFrame
    """By mode: `trips`, `weighted` trips, `share`, mean and median distance and minutes, and the
    `peak_hour`."""
    survey: Survey
    """The trips that are left after cleaning. Its `left_out` counts the others by cause."""
    _bands: dict[str, pd.Categorical]
    _table: Table

    @cached_property
    def cleaned(self) -> pd.DataFrame:
        """The trips that were used, with `band_<field>` numbered from 1."""
        columns = {}
        for name, band in self._bands.items():
            self._table.progress.note(f"band_{name} counts from 1: {listed(band.categories, 30)}.")
            columns[f"band_{name}"] = pd.arrays.IntegerArray(band.codes + np.int64(1), band.isna())
        return self._table.per_row(columns)[self.survey.rows]

    def public(self) -> "TravelProfile":
        """For a report, with the answers of fewer than five people pooled."""
        survey = self.survey.without_rare_answers(self._table.likely_people())
        unchanged = survey.mode is self.survey.mode
        modes = self.modes if unchanged else mode_table(survey, self._table.progress)
        return replace(self, survey=survey, modes=modes)


@checked
def travel_profile(
    trips: TableLike,
    boundary: TableLike | None = None,
    *,
    mode_field: str,
    distance_field: str | None = None,
    distance_unit: str = "",
    duration_field: str | None = None,
    time_field: str | None = None,
    purpose_field: str | None = None,
    weight_field: str | None = None,
    fields: Sequence[str] = (),
    names: Rows = (),
    bands: Rows = (),
    duplicates: Literal["", "drop", "keep"] = "",
    complete_only: bool = False,
    time_unit: Literal["", "hours", "hhmm", "minutes", "seconds"] = "",
    day_start: Annotated[float, Within(most=24)] = 0,
    time_rules: TimeRules = TimeRules(),
    progress: Progress | None = None,
) -> TravelProfile:
    """Describe a travel survey: mode shares, distances, times, departures and purposes.

        share of a mode = Σ weights of its trips / Σ weights of all trips

    Duplicates, trips with no mode or weight, and trips with an end outside the study area are left
    out. A trip that lacks another value still counts in every figure that does not need it.

    Args:
        trips: A row for each trip; with a boundary, its ends as for `attach_zones`.
        boundary: The polygons of the study area.
        mode_field: Names or codes.
        distance_field: In any unit, which the results keep.
        distance_unit: For labels.
        duration_field: In minutes.
        time_field: The departure: a time of day, with or without a date.
        purpose_field: Names or codes.
        weight_field: How many trips each row stands for.
        fields: Other columns to break the modes down by.
        names: Rows of a column, a code and its name. Codes with the same name are merged.
        bands: Rows of a column and its bands' upper limits, as in ("age", "18, 40, 65").
        duplicates: By default, equal rows are dropped only where ids show them to be one trip.
        complete_only: Whether to drop the trips that lack any value.
        time_unit: What departure times in bare numbers count. By default found from the values.
        day_start: The hour from which such numbers count.

    Example:
        >>> trips = pd.DataFrame({"mode": ["bus", "car", "car"], "weight": [20, 50, 30]})
        >>> travel_profile(trips, mode_field="mode", weight_field="weight").modes
             trips  weighted  share
        bus      1      20.0    0.2
        car      2      80.0    0.8
    """
    progress = progress or Progress.in_python()
    table = as_table(trips, "trips", progress)
    if not all(row[0] for row in (*names, *bands)):
        raise table.error("a row of NAMES or BANDS names no field. Fill in its first column.")
    mode, weight = read_classes(table, mode_field, names), table.weights(weight_field)
    amounts = {name: read_amounts(table, name) for name in (distance_field, duration_field) if name}
    hour = read_hours(table, time_field, time_unit, day_start, time_rules) if time_field else None

    limits = _band_limits(table, amounts, fields, names, bands)
    if distance_field and limits[distance_field] is None:
        limits[distance_field] = distance_limits(amounts[distance_field])
    if duration_field and limits[duration_field] is None:
        limits[duration_field] = MINUTE_LIMITS
    in_bands = {}
    for name, own in limits.items():
        values = amounts[name] if name in amounts else table.numbers(name)
        in_bands[name] = banded(values, own or round_limits(values))
    classes = {
        name: in_bands[name] if name in in_bands else read_classes(table, name, names)
        for name in filter(None, (purpose_field, *amounts, *fields, *in_bands))
    }
    progress.advance(0.3)

    gaps = {f"with no '{name}'": values.isna() for name, values in classes.items()}
    numbers = [weight, *amounts.values()]
    if hour is not None:
        gaps[f"with no '{time_field}'"] = np.isnan(hour)
        numbers.append(hour)
    faults = duplicate_trips(table, duplicates, numbers, time_field)
    faults |= {"with no mode": mode.isna(), "with no weight": np.isnan(weight)}
    if complete_only:
        faults |= gaps
    if (area := as_optional_table(boundary, "boundary", progress)) is not None:
        faults |= trips_outside(table, area, progress.part(0.4, 0.7))
    rows = _usable_rows(table, faults, gaps)
    if not weight[rows].any():
        raise table.error("every weight is zero. Choose another field.", weight_field)

    meanings = {purpose_field: "purpose", duration_field: "travel time (minutes)"}
    if distance_unit:
        meanings[distance_field] = f"distance ({distance_unit})"
    wanted = (meanings.get(name) or table.aliases.get(name, name) for name in classes)
    titles = dict(zip(classes, unique_names(wanted), strict=True))
    distance, duration = (
        Measure(titles[name], amounts[name][rows]) if name else None
        for name in (distance_field, duration_field)
    )
    survey = Survey(
        mode=mode[rows].remove_unused_categories(),
        weight=weight[rows],
        distance=distance,
        duration=duration,
        hour=None if hour is None else hour[rows],
        classes={titles[name]: values[rows] for name, values in classes.items()},
        rows=rows,
        faults=faults,
    )
    return TravelProfile(mode_table(survey, progress.part(0.7, 0.8)), survey, in_bands, table)


def _band_limits(
    table: Table, amounts: Iterable[str], fields: Sequence[str], names: Rows, bands: Rows
) -> dict[str, Sequence[float] | None]:
    """The fields to cut into bands, with the limits that the user gave."""
    coded = {folded(row[0]) for row in names}
    graded = [n for n in fields if is_finely_graded(table, n) and folded(n) not in coded]
    given = {
        find_name(field, [*amounts, *fields]) or table.stored_name(field): parse_limits(text)
        for field, text in bands
    }
    return {name: given.get(name) for name in (*amounts, *graded, *given)}


def _usable_rows(table: Table, faults: Mapping[str, Mask], gaps: Mapping[str, Mask]) -> Mask:
    rows = table.progress.usable("rows", faults)
    if not rows.any():
        found = ", ".join(cause for cause, applies in faults.items() if applies.any())
        raise table.error(f"no trip is left without the rows {found}. Check those inputs.")
    for gap, lacking in gaps.items():
        if count := (lacking & rows).sum():
            table.progress.note(f"{count:,} trips {gap} are left out only where that is needed.")
    return rows
