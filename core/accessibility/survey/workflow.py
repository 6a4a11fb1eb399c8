"""A survey's trips as choices among modes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from ...arguments import checked
from ...arrays import Integers
from ...errors import InputError
from ...networks.fares import Fares
from ...networks.routing.settings import Routing
from ...networks.transit.network import TransitNetwork
from ...progress import Progress
from ...tables.frames import TableLike, as_optional_table, as_table
from ...tables.times.readings import TimeRules
from ...tool_result import ToolResult
from ...within import Within
from .level_of_service import ATTRIBUTES, Survey
from .modes import MODES, read_modes
from .trips import read_departures, read_ends

MOST_TRIPS = 2_000_000


@dataclass(frozen=True, repr=False)
class TripAttributes(ToolResult):
    choices: pd.DataFrame
    """A row for each trip and mode: `observation` (the trip's row, from 1), `alternative`,
    `chosen`, `available`, `time` and `wait` (minutes), `distance` and `walk` (m), `cost`, and
    `total_time` from door to door. The last six are NaN where the mode is not available."""
    description: str
    """What the times by transit stand for."""

    @property
    def trip(self) -> Integers:
        """For each choice, the row of its trip."""
        return self.choices.observation.to_numpy() - 1


@checked
def trip_attributes(
    trips: TableLike,
    *,
    mode_field: str,
    streets: TableLike | None = None,
    network: TransitNetwork | None = None,
    zones: TableLike | None = None,
    mode_map: Sequence[Sequence[str]] = (),
    time_field: str | None = None,
    zone_field: str | None = None,
    origin_field: str | None = None,
    destination_field: str | None = None,
    modes: Sequence[Literal["walk", "bicycle", "transit", "car"]] = (
        "walk",
        "bicycle",
        "transit",
        "car",
    ),
    transfer_penalty: Annotated[float, Within(most=60)] = 5,
    routing: Routing = Routing(),
    fares: Fares = Fares(),
    time_rules: TimeRules = TimeRules(),
    progress: Progress | None = None,
) -> TripAttributes:
    """Give each of a survey's trips the time, cost, walk and wait of every mode.

    The chosen mode is measured as the others are, and what the survey says of it is not used.

    Args:
        trips: Lines, or `origin_x`, `origin_y`, `destination_x` and `destination_y`; or zone ids.
        mode_field: The mode that was taken.
        streets: As for `travel_times`.
        network: From `read_gtfs`, for transit.
        zones: For the ends that have no coordinates, which then lie at their zone's centre.
        mode_map: Pairs of an answer and its mode, where the answer's words do not say.
        time_field: The time of departure, from which the window opens. The day is the routing's.
        zone_field: The zones' id.
        origin_field: The trips' id of the origin zone.
        destination_field: That of the destination zone.
        modes: The alternatives. A taxi joins them if the survey has trips by one.
        transfer_penalty: The minutes that a further ride must save for people to take it.

    Example:
        >>> streets = pd.DataFrame({"geometry": [shapely.LineString([(0, 0), (3000, 0)])]})
        >>> trips = pd.DataFrame({"mode": "Bike", "geometry": streets.geometry})
        >>> modes = ["bicycle", "car"]
        >>> found = trip_attributes(trips, mode_field="mode", streets=streets, modes=modes)
        >>> found.choices[["alternative", "chosen", "time", "cost"]]
          alternative  chosen  time   cost
        0     bicycle       1  12.0  0.000
        1         car       0   6.0  1.444
    """
    progress = progress or Progress.in_python()
    trips = as_table(trips, "trips", progress)
    if len(trips) > MOST_TRIPS:
        raise trips.error(
            f"it has {len(trips):,} trips, and the limit is {MOST_TRIPS:,}. Run it in parts."
        )
    if "transit" in modes and network is None:
        raise InputError("Transit needs a timetable. Give GTFS, or take it out of MODES.")
    chosen = read_modes(trips, mode_field, mode_map)
    offered = [
        mode for mode in MODES if mode in modes or (mode == "taxi" and MODES.index(mode) in chosen)
    ]
    zones = as_optional_table(zones, "zones", progress)
    origin, destination = read_ends(trips, zones, zone_field, (origin_field, destination_field))
    causes = {
        "by a mode that is not in MODES": ~np.isin(chosen, [MODES.index(mode) for mode in offered]),
        "with an unknown end": np.isnan(origin + destination).any(axis=1),
        "that end where they start, or in the same zone": (origin == destination).all(axis=1),
    }
    known = np.flatnonzero(chosen >= 0)
    rows = known[progress.usable("trips", {cause: each[known] for cause, each in causes.items()})]
    if not len(rows):
        raise trips.error("no trip has one of the MODES and two different ends. Check its fields.")
    ends = origin[rows], destination[rows]
    departures = read_departures(trips, time_field, rows, routing, time_rules, network)

    streets = as_optional_table(streets, "streets", progress)
    survey = Survey(trips, ends, departures, fares, transfer_penalty)
    offers, description = survey.offers(offered, streets, network, routing, progress)
    choices = _long_table(offers, rows, chosen[rows], routing.max_minutes, progress)
    if choices.empty:
        raise trips.error("no trip has a route by the mode that it took. Check ROADS and GTFS.")
    return TripAttributes(choices, description)


def _long_table(
    offers: dict[str, pd.DataFrame],
    rows: Integers,
    chosen: Integers,
    most_minutes: float,
    progress: Progress,
) -> pd.DataFrame:
    """Without the trips whose own mode has no route, of which a model could learn nothing."""
    tables = []
    for mode, offer in offers.items():
        available = offer.total_time <= most_minutes
        marks = {"chosen": chosen == MODES.index(mode), "available": available}
        table = pd.DataFrame({"observation": rows + 1, "alternative": mode}).join(
            pd.DataFrame(marks).astype(int)
        )
        tables.append(table.join(offer[list(ATTRIBUTES)].where(available, axis=0).round(3)))
    choices = pd.concat(tables).sort_values("observation", kind="stable")
    impossible = choices[choices.chosen > choices.available]
    for mode, count in impossible.alternative.value_counts().items():
        progress.left_out(
            count, f"trips whose own mode, {mode}, has no route in {most_minutes:g} minutes"
        )
    return choices[~choices.observation.isin(impossible.observation)].reset_index(drop=True)
