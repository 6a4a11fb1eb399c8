"""What each zone reaches, today and in a scenario."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd

from ..arguments import checked
from ..arrays import Floats, Mask
from ..errors import InputError
from ..networks.routing.planner import Planner
from ..networks.routing.routers import Router
from ..networks.routing.settings import Mode, Routing
from ..networks.transit.network import TransitNetwork
from ..progress import Progress
from ..tables.frames import TableLike, as_optional_table, as_table
from ..tables.table import Table
from ..tool_result import ToolResult
from ..within import Within
from .given_matrix import GivenMatrix, read_matrix
from .inequality import read_groups, spread_over
from .measures import Access, Measure, measure_access
from .places import place_ids, place_points

MOST_PAIRS = 100_000_000_000
SCENARIO_NEEDS_ROUTING = "SCENARIO_GTFS needs routing by transit. Clear MATRIX, and set MODE."


@dataclass(frozen=True, repr=False)
class Accessibility(ToolResult):
    zones: pd.DataFrame
    """For each zone, `access_<field>` and, with a scenario, `scenario_<field>` and
    `change_<field>`. NaN for a zone that could not be routed, or has no nearest."""
    fields: list[str]
    """The kinds of opportunity."""
    people: Floats
    """For each zone. Ones, without a field of population."""
    groups: pd.Categorical | None
    """For each zone."""
    description: str
    """What the figures stand for."""

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For each column of `zones` but the changes: the `people` with a value, and its `mean`,
        `median`, `gini` and `palma` among them."""
        levels = [name for name in self.zones if not name.startswith("change_")]
        rows = [spread_over(self.zones[name].to_numpy(), self.people) for name in levels]
        return pd.DataFrame(rows, levels)

    @cached_property
    def by_group(self) -> pd.DataFrame:
        """Each group's `people` with a value, and their mean of each column of `zones`."""
        groups = self.groups if self.groups is not None else np.full(len(self.zones), "all")
        people = pd.Series(self.people, self.zones.index)
        sums, counts = (
            table.mul(people, axis=0).groupby(groups, observed=True).sum()
            for table in (self.zones, self.zones.notna())
        )
        return (sums / counts).assign(people=counts.iloc[:, 0])


@checked
def accessibility(
    zones: TableLike,
    destinations: TableLike | None = None,
    *,
    opportunities: Sequence[str] = (),
    streets: TableLike | None = None,
    network: TransitNetwork | None = None,
    scenario: TransitNetwork | None = None,
    matrix: TableLike | None = None,
    zone_field: str | None = None,
    destination_field: str | None = None,
    population_field: str | None = None,
    group_field: str | None = None,
    measure: Measure = "cumulative",
    cutoff: Annotated[float, Within(most=700, positive=True)] = 45,
    decay: Annotated[float | None, Within(most=10, positive=True)] = None,
    mode: Mode = "transit",
    routing: Routing = Routing(),
    scheduler: str = "",
    progress: Progress | None = None,
) -> Accessibility:
    """Measure what each zone reaches, and how that is spread over people.

    With t the minutes to a destination, O its opportunities and P a zone's people:

        cumulative = Σ O, where t ≤ cutoff
        exponential = Σ O exp(-decay t)
        catchment = Σ O / (Σ P within the cutoff of that destination), where t ≤ cutoff
        nearest = the least t to any O above 0

    Args:
        zones: Points, or polygons, which count from their centres.
        destinations: Where the opportunities lie. If None, in the zones.
        opportunities: Columns of counts, such as jobs. With none, each destination counts as one.
        streets: As for `travel_times`.
        network: From `read_gtfs`, for transit.
        scenario: A whole changed network, to compare with that on the same day.
        matrix: `origin`, `destination` and `minutes`, in place of routing.
        zone_field: The zones' id, as the matrix has it.
        destination_field: That of the destinations.
        population_field: The zones' people, who weigh the summaries.
        group_field: A class or a number, such as income, by which to compare them.
        measure: One of the four above. "catchment" is the two-step floating catchment.
        cutoff: In minutes.
        decay: Per minute. If None, what halves the weight at the cutoff.
        mode: How people travel.
        scheduler: The address of a Dask scheduler, over whose workers to spread the zones.

    Example:
        >>> streets = pd.DataFrame({"geometry": [shapely.LineString([(0, 0), (5000, 0)])]})
        >>> zones = pd.DataFrame({"x": [0, 1000, 5000], "y": 0, "jobs": [10, 200, 3000]})
        >>> found = accessibility(zones, opportunities=["jobs"], streets=streets, mode="walk")
        >>> found.zones.access_jobs.tolist()
        [210.0, 210.0, 3000.0]
    """
    progress = progress or Progress.in_python()
    zones = as_table(zones, "zones", progress)
    targets = as_optional_table(destinations, "destinations", progress) or zones
    if measure == "catchment" and not population_field:
        raise InputError("A floating catchment shares among people. Give POPULATION_FIELD.")
    if scenario is not None and (matrix is not None or mode != "transit"):
        raise InputError(SCENARIO_NEEDS_ROUTING)
    if not opportunities and targets is zones:
        raise InputError("Choose what is to be reached: OPPORTUNITIES, or a layer of DESTINATIONS.")
    names = list(opportunities) or ["count"]
    amounts = np.array([_counts(targets, name if opportunities else None) for name in names])
    people = _counts(zones, population_field)
    groups = read_groups(zones, group_field, people) if group_field else None

    wanted = amounts.any(axis=0)
    if matrix is not None:
        matrix = as_table(matrix, "matrix", progress)
        needed = cutoff if measure in ("cumulative", "catchment") else 0
        times = _given(matrix, zones, zone_field, targets, destination_field, needed)
    else:
        routing = replace(routing, max_minutes=max(routing.max_minutes, cutoff + 1))
        streets = as_optional_table(streets, "streets", progress)
        planner = Planner.of(mode, streets, network, routing, progress.part(0, 0.05))
        times = _routed(planner, scenario, zones, targets, wanted, progress.part(0.05, 0.15))

    decay = decay or float(np.log(2) / cutoff)
    columns: dict[str, Floats] = {}
    steps = progress.part(0.15, 1).steps(len(times.cases))
    for (case, source), step in zip(times.cases.items(), steps, strict=True):
        values = np.full((len(zones), len(names)), np.nan)
        access = Access(source, amounts[:, times.destinations], measure, cutoff, decay)
        values[times.origins] = measure_access(access, people[times.origins], scheduler, step)
        columns |= {f"{case}_{name}": each for name, each in zip(names, values.T, strict=True)}
    for name in names if scenario else ():
        columns[f"change_{name}"] = columns[f"scenario_{name}"] - columns[f"access_{name}"]
    description = f"{_described(measure, cutoff, decay)} {times.description}"
    return Accessibility(zones.per_row(columns), names, people, groups, description)


def _counts(table: Table, field: str | None) -> Floats:
    values = table.weights(field)
    if field and (unknown := np.isnan(values).sum()):
        table.progress.warn(f"{table.column(field).where}: {unknown:,} unknown values add nothing.")
    if field and not np.nansum(values):
        raise table.error("every value is 0. Choose another field.", field)
    return np.nan_to_num(values)


class _Times(NamedTuple):
    cases: dict[str, Router | GivenMatrix]
    """By the prefix of their fields."""
    origins: Mask
    destinations: Mask
    """The rows that the times are from, and to."""
    description: str


def _routed(
    planner: Planner,
    scenario: TransitNetwork | None,
    zones: Table,
    targets: Table,
    wanted: Mask,
    progress: Progress,
) -> _Times:
    if (pairs := len(zones) * int(wanted.sum())) > MOST_PAIRS:
        raise InputError(
            f"There are {pairs:,} pairs of a zone and a destination, and the limit is "
            f"{MOST_PAIRS:,}. Use larger cells, or sum the destinations into them."
        )
    starts = ends = planner.places(place_points(zones), zones, "zones", progress.part(0, 0))
    if targets is not zones:
        ends = planner.places(place_points(targets), targets, "destinations", progress.part(0, 0))
    origins, destinations = starts.is_usable, ends.is_usable & wanted
    places = starts.take(origins), ends.take(destinations)
    cases: dict[str, Router | GivenMatrix] = {
        "access": planner.router(*places, progress.part(0, 0.5))
    }
    if scenario is not None:
        today = planner.transit.line_labels
        if 2 * (lost := (~today.isin(scenario.line_labels)).sum()) > len(today):
            progress.warn(
                f"'{scenario.name}' lacks {lost:,} of today's {len(today):,} lines. It replaces "
                "the whole network, so make it with today's feed as GTFS in 'Transit scenario'."
            )
        cases["scenario"] = replace(planner, network=scenario).router(
            *places, progress.part(0.5, 1)
        )
    return _Times(cases, origins, destinations, planner.description)


def _given(
    matrix: Table,
    zones: Table,
    zone_field: str | None,
    targets: Table,
    target_field: str | None,
    cutoff: float,
) -> _Times:
    target_field = zone_field if targets is zones else target_field
    if not zone_field or not target_field:
        lacking = "DESTINATION_FIELD" if zone_field else "ZONE_FIELD"
        raise InputError(f"MATRIX names places by their ids. Give {lacking}.")
    ends = (zones, place_ids(zones, zone_field)), (targets, place_ids(targets, target_field))
    given, origins = read_matrix(matrix, *ends, matrix.progress)
    longest = given.minutes.max(initial=0)
    if longest < cutoff - 1 and len(given.minutes) < origins.sum() * len(targets):
        matrix.progress.warn(
            f"'{matrix.name}' lacks some pairs, and its longest time is {longest:g} minutes. If it "
            f"was cut off there, the figures for {cutoff:g} minutes are too low. Make a longer one."
        )
    every = np.ones(len(targets), bool)
    return _Times({"access": given}, origins, every, f"Times are those of '{matrix.name}'.")


def _described(measure: Measure, cutoff: float, decay: float) -> str:
    return {
        "cumulative": f"Accessibility is what is reached within {cutoff:g} minutes.",
        "exponential": "Accessibility is all that is reached, with a weight that halves every "
        f"{np.log(2) / decay:.3g} minutes.",
        "catchment": f"Accessibility is what is reached within {cutoff:g} minutes, for each of "
        "the people who compete for it.",
        "nearest": "Accessibility is the minutes to the nearest, so less is better.",
    }[measure]
