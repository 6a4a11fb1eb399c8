"""Choice sets from card journeys."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from ...arguments import checked
from ...arrays import Integers
from ...networks.fares import Fares
from ...progress import Progress
from ...tables.frames import TableLike, as_optional_table, as_table
from ...tables.times.readings import TimeRules, Times
from ...tool_result import ToolResult
from ...within import Within
from ..commuters import DAY_SHARE, PEAK_SHARE, classify_cards
from ..driving import Driving, car_router
from ..periods import PERIODS, Periods, on_clock
from ..road_speeds import read_bus_moves
from .access import Access
from .attributes import ALTERNATIVES, ChoiceSetRules, ModeChoices, Riders, mode_choices
from .inputs import StopAreas, read_bus_network, read_commuters, read_journeys
from .level_of_service import SOURCES
from .private_trips import EVIDENCE


@dataclass(frozen=True, repr=False)
class ChoiceSets(ToolResult):
    choices: pd.DataFrame
    """Two rows for each trip, at its first stop: `observation`, `person`, `alternative`, `chosen`,
    the six attributes, and where and how the trip is known."""
    zones: pd.DataFrame
    """For each zone: the `trips` that start there, and their `transit_share`."""
    transit_share: float
    """Of all the commuters' trips."""
    coded: ModeChoices


@checked
def choice_sets(
    journeys: TableLike,
    zones: TableLike,
    streets: TableLike,
    *,
    commuters: TableLike | None = None,
    segments: TableLike | None = None,
    bus_pings: TableLike | None = None,
    car_ownership: Annotated[float, Within(most=1)] = 0.29,
    unknowns: Literal["mean", "drawn"] = "mean",
    transit_time: Literal["ride_minutes", "minutes"] = "ride_minutes",
    transit_wait: Literal["usual_wait", "wait"] = "usual_wait",
    break_distance: float = 1000,
    blank_days: bool = True,
    buffer: Annotated[float, Within(most=5000, positive=True)] = 500,
    capacity: Annotated[float, Within(positive=True)] = 80,
    fares: Fares = Fares(),
    driving: Driving = Driving(),
    periods: Periods = Periods(),
    time_rules: TimeRules = TimeRules(),
    seed: int = 1,
    progress: Progress | None = None,
) -> ChoiceSets:
    """Turn commuters' journeys into choices between transit and a car or taxi.

    A commuter's weekday runs from home to home. Where a journey starts far from the end of the
    last, the gap was a private trip. Both modes are measured alike, whichever was chosen: transit
    by the other journeys between the same stops, and the car by its route.

        comfort = 1 - riders on board / capacity; 1 by car

    Args:
        journeys: `trip_chains(...).journeys`, for a week or more.
        zones: Polygons, perhaps with an id in `zone`. Riders walk from their centres.
        streets: As for `car_routes`.
        commuters: `find_commuters(...).cards`, perhaps with `has_car`. Without it, they are found
            in the journeys.
        segments: `stop_arrivals(...).segments`, for trips that no other journey matches.
        bus_pings: As for `car_routes`.
        car_ownership: The share who own a car. The others take a taxi.
        unknowns: Whether each trip gets the "mean" cost and walk, or owners and zones are "drawn".
        transit_time: The journeys' column that gives the time by transit.
        transit_wait: The one that gives the wait.
        break_distance: A gap of fewer metres was walked, and shorter journeys are left out.
        blank_days: Whether a weekday without taps had the card's usual trips, by a private mode.
        buffer: Zones share a stop's riders by their area within these metres.
        capacity: Riders in a full bus.

    Example:
        Two cards ride from A to C and back for a week, but one drives home on Friday.

        >>> from urbimetry.core.networks import network_from_stops
        >>> from urbimetry.core.transit import trip_chains
        >>> stops = pd.DataFrame({"stop": list("ABC"), "line": 7, "x": [0, 2000, 4000], "y": 0})
        >>> taps = pd.DataFrame(
        ...     (card, 7, stop, f"2024-03-0{day} {clock}")
        ...     for card in "ab"
        ...     for day in range(4, 9)
        ...     for stop, clock in [("A", "08:01"), ("C", "17:32")]
        ... ).set_axis(["card", "line", "stop", "time"], axis=1)[:-1]
        >>> journeys = trip_chains(taps, network_from_stops(stops)).journeys
        >>> zones = pd.DataFrame({"geometry": shapely.box([-300, 3700], -300, [300, 4300], 300)})
        >>> streets = pd.DataFrame({"geometry": [shapely.LineString([(0, 0), (4000, 0)])]})
        >>> choice_sets(journeys, zones, streets).transit_share
        0.95
    """
    progress = progress or Progress.in_python()
    journeys, zones = as_table(journeys, "journeys", progress), as_table(zones, "zones", progress)
    segments = as_optional_table(segments, "segments", progress)
    areas = StopAreas(journeys, segments)
    rows, cards, clock = read_journeys(journeys, areas, time_rules, transit_time, transit_wait)
    if commuters is None:
        card, local = pd.Categorical.from_codes(rows.card, cards), rows.local.to_numpy()
        step = progress.part(0.1, 0.15)
        regular = classify_cards(card, local, periods, DAY_SHARE, PEAK_SHARE, step)
        commutes = regular.cards.commuter.to_numpy()
        has_car = np.full(len(cards), np.nan)
    else:
        commutes, has_car = read_commuters(as_table(commuters, "commuters", progress), cards)

    moves = read_bus_moves(bus_pings, clock, periods, time_rules, progress)
    streets = as_table(streets, "streets", progress)
    router = car_router(streets, moves, driving, progress.part(0.15, 0.45))
    access = Access.of(areas.xy, zones.geometries(), buffer, router.roads, progress.part(0.45, 0.5))
    buses = None if segments is None else read_bus_network(segments, areas)
    rules = ChoiceSetRules(
        periods=periods,
        fares=fares,
        least_metres=break_distance,
        fill_blank_days=blank_days,
        capacity=capacity,
        car_ownership=car_ownership,
        draw_unknowns=unknowns == "drawn",
        seed=seed,
    )
    riders = Riders(rows, areas.xy, commutes, has_car)
    found = mode_choices(riders, buses, router, access, rules, progress.part(0.5, 0.85))

    zone_ids = zones.ids("zone") if zones.has("zone") else np.arange(len(zones)) + 1
    trips = np.bincount(found.trips.zone, minlength=len(zones))
    ridden = np.bincount(found.trips.zone, found.by_transit, len(zones))
    return ChoiceSets(
        _long_table(found, cards, clock, zone_ids, areas),
        zones.per_row({"trips": trips, "transit_share": ridden / np.where(trips, trips, np.nan)}),
        float(found.by_transit.mean()),
        found,
    )


def _long_table(
    found: ModeChoices,
    cards: pd.Index,
    clock: Times,
    zone_ids: Integers | pd.Categorical,
    areas: StopAreas,
) -> pd.DataFrame:
    trip = np.arange(len(found.trips)).repeat(2)
    rows, alternative = found.trips.take(trip), np.tile([0, 1], len(found.trips))
    departures = Times(rows.local.round().to_numpy(), None)
    x, y = areas.xy[rows.origin].T
    columns = {
        "observation": trip + 1,
        "person": pd.Categorical.from_codes(rows.card, cards),
        "alternative": pd.Categorical.from_codes(alternative, ALTERNATIVES),
        "chosen": (alternative == found.by_transit[trip]).astype(np.int32),
        **{name: values.ravel() for name, values in found.attributes.items()},
        "departure": clock.at(on_clock(departures, clock)).stamps(),
        "period": pd.Categorical.from_codes(rows.period, list(PERIODS.values())),
        "origin": pd.Categorical.from_codes(rows.origin, areas.names),
        "destination": pd.Categorical.from_codes(rows.destination, areas.names),
        "zone": zone_ids[rows.zone.to_numpy()],
        "evidence": pd.Categorical.from_codes(rows.evidence, EVIDENCE),
        "source": pd.Categorical.from_codes(rows.source.astype(int), SOURCES),
    }
    return pd.DataFrame(columns | {"x": x, "y": y}, copy=False)
