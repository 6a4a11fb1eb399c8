"""Car routes and times, at the speeds of the buses."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd

from ..arguments import checked
from ..arrays import Array, Integers
from ..errors import InputError
from ..networks.streets.network import StreetNetwork
from ..networks.streets.routes import Router
from ..progress import Progress
from ..tables.frames import TableLike, as_table
from ..tables.table import Table
from ..tables.times.readings import TimeRules, Times
from ..tables.times.record_times import record_times
from ..tool_result import ToolResult
from ..within import Within
from .periods import Periods
from .road_speeds import BusMoves, measured_segments, period_or_all_day, read_bus_moves, road_speeds


@dataclass(frozen=True)
class Driving:
    """How cars are routed.

    Args:
        speed: In km/h, where no bus runs. If None, the median of the bus streets in that period,
            or without bus positions each street's speed limit or that of its class, or else 30.
        speed_factor: A car's speed over a bus's. Above 1 allows for bus stops.
        paths: How many shortest paths to compare. The fastest of them is driven, and 0 finds the
            fastest route of all.
        street_distance: A trip with an end more metres than this from a street has no route.
    """

    speed: Annotated[float | None, Within(most=200, positive=True)] = None
    speed_factor: Annotated[float, Within(positive=True)] = 1
    paths: Annotated[int, Within(most=10)] = 3
    street_distance: float = 1000


@dataclass(frozen=True, repr=False)
class CarRoutes(ToolResult):
    trips: pd.DataFrame
    """For each trip: `car_minutes`, `car_distance`, the share that is `bus_timed` and, if asked
    for, the route as `geometry`. NaN where there is no route."""
    period: Integers
    router: Router

    @cached_property
    def speeds(self) -> pd.DataFrame:
        """A line for each direction of a street that buses timed, with its km/h by period."""
        return measured_segments(self.router.roads.graph, self.router.speeds)


@checked
def car_routes(
    trips: TableLike,
    streets: TableLike,
    bus_pings: TableLike | None = None,
    *,
    with_lines: bool = False,
    driving: Driving = Driving(),
    periods: Periods = Periods(),
    time_rules: TimeRules = TimeRules(),
    progress: Progress | None = None,
) -> CarRoutes:
    """Find how long and how far each trip would be by car.

    A street's speed is the median of the buses that move along it, by direction and period. A trip
    runs between the points of the streets nearest to its ends. Turns cost nothing.

    Args:
        trips: Lines, or `origin_x`, `origin_y`, `destination_x` and `destination_y`. A `departure`
            decides which period's speeds hold.
        streets: Centre lines, with any of OpenStreetMap's tags, and perhaps a `speed` (km/h).
        bus_pings: `vehicle`, `time` and a position.
        with_lines: Whether to draw each route.

    Example:
        >>> streets = pd.DataFrame({"geometry": [shapely.LineString([(0, 0), (3000, 0)])]})
        >>> trips = pd.DataFrame({"geometry": [shapely.LineString([(500, 20), (2500, -20)])]})
        >>> car_routes(trips, streets, driving=Driving(speed=40)).trips
           car_minutes  car_distance  bus_timed
        0          3.0        2000.0        0.0
    """
    progress = progress or Progress.in_python()
    trips, streets = as_table(trips, "trips", progress), as_table(streets, "streets", progress)
    times = Times(np.full(len(trips), np.nan), None)
    if trips.has("departure"):
        times = record_times(trips, "departure", time_rules)
    origin, destination = (end.xy() for end in trips.both_trip_ends())
    progress.left_out(np.isnan(origin + destination)[:, 0].sum(), "trips with no line")

    moves = read_bus_moves(bus_pings, times, periods, time_rules, progress)
    router = car_router(streets, moves, driving, progress.part(0.05, 0.3))
    period = period_or_all_day(times, periods)
    step = progress.part(0.3, 0.95)
    routes = router.route(origin, destination, period, step, with_lines=with_lines)
    if np.isnan(routes.metres).all():
        raise trips.error(
            f"no trip has a route on '{streets.name}'. Check that the two cover the "
            "same area, and that the streets join."
        )
    columns: dict[str, Array] = {
        "car_minutes": routes.minutes,
        "car_distance": routes.metres,
        "bus_timed": routes.measured_share,
    }
    if with_lines:
        columns["geometry"] = routes.lines
    return CarRoutes(trips.per_row(columns), period, router)


def car_router(
    streets: Table, moves: BusMoves | None, driving: Driving, progress: Progress
) -> Router:
    roads = StreetNetwork.read(streets, "car", progress.part(0, 0.4))
    if moves is not None:
        moves = replace(moves, speed=moves.speed * driving.speed_factor)
    # Where buses time the main streets in traffic, speed limits would favour every side street.
    by_tags = moves is None and driving.speed is None
    own = roads.car_km_per_hour if by_tags else roads.stated_km_per_hour
    speeds = road_speeds(
        roads.graph, moves, own[roads.graph.line], driving.speed, progress.part(0.5, 1)
    )
    if moves is not None and not speeds.measured.any():
        raise InputError(
            f"Layer '{moves.layer}': no street of '{streets.name}' has five buses that move along "
            "it. Check that the two cover the same area, and the vehicle and time fields."
        )
    return Router(roads, speeds, driving.paths, driving.street_distance)
