"""The land that is reached from a point within some minutes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from ..arguments import checked
from ..arrays import Floats, Geometries, Integers, Mask
from ..errors import InputError
from ..geometry.coordinates import distinct_points, points_along
from ..networks.routing.paths import street_paces, usual_pace
from ..networks.routing.planner import Places, Planner, origin_tasks
from ..networks.routing.settings import Mode, Routing
from ..networks.streets.catchments import Pace, service_areas, straight_catchments
from ..networks.streets.land import land_near
from ..networks.streets.network import StreetNetwork
from ..networks.transit.network import TransitNetwork
from ..progress import Progress
from ..tables.frames import TableLike, as_optional_table, as_table
from ..threads import in_parallel, slices, stream
from ..tool_result import ToolResult
from .places import place_points

MOST_ISOCHRONES = 100_000
_MOST_LIMITS, _LONGEST = 24, 700
_SPACING = 40.0
_MOST_PROBES = 200_000


@dataclass(frozen=True, repr=False)
class Isochrones(ToolResult):
    areas: pd.DataFrame
    """A row for each limit and point, the longest limit first: `minutes`, `area_km2` and the
    `geometry`, which takes in those of the shorter limits. None where nothing is reached."""
    point: Integers
    """For each of these, the row of its point."""
    description: str
    """What the times stand for."""


@checked
def isochrones(
    points: TableLike,
    *,
    streets: TableLike | None = None,
    network: TransitNetwork | None = None,
    limits: str | Sequence[float] = "15, 30, 45",
    mode: Mode = "transit",
    routing: Routing = Routing(),
    progress: Progress | None = None,
) -> Isochrones:
    """Draw the land that is reached from each point within some minutes.

    It is the land near the streets reached, with the blocks between them filled in.

    Args:
        points: Where trips start. A zone counts from its centre.
        streets: As for `travel_times`.
        network: From `read_gtfs`, for transit.
        limits: In minutes.
        mode: How people travel.

    Example:
        >>> streets = pd.DataFrame({"geometry": [shapely.LineString([(-3000, 0), (3000, 0)])]})
        >>> home = pd.DataFrame({"x": [0], "y": [0]})
        >>> area = isochrones(home, streets=streets, limits=[10], mode="walk").areas.geometry[0]
        >>> [round(edge, -1) for edge in area.bounds[::2]]
        [-820.0, 820.0]
    """
    progress = progress or Progress.in_python()
    points, minutes = as_table(points, "points", progress), _read_limits(limits)
    if (count := len(points) * len(minutes)) > MOST_ISOCHRONES:
        raise points.error(
            f"it asks for {count:,} isochrones, and the limit is {MOST_ISOCHRONES:,}. Choose "
            "fewer points, or use 'Accessibility'."
        )
    routing = replace(routing, max_minutes=max(routing.max_minutes, minutes[-1] + 1))
    streets = as_optional_table(streets, "streets", progress)
    planner = Planner.of(mode, streets, network, routing, progress.part(0, 0.1))
    places = planner.places(place_points(points), points, "points", progress.part(0.1, 0.1))

    shapes = np.full((len(points), len(minutes)), None)
    draw = _by_transit if mode == "transit" else _by_street
    starts, step = places.take(places.is_usable), progress.part(0.1, 0.95)
    shapes[places.is_usable] = draw(planner, starts, 60 * minutes, step)
    for column in range(1, len(minutes)):  # each is drawn at a scale of its own
        inner = ~shapely.is_missing(shapes[:, column - 1])
        shapes[inner, column] = shapely.union(shapes[inner, column], shapes[inner, column - 1])
    if planner.streets and (cut := _at_the_edge(shapes, planner.streets).sum()):
        progress.warn(
            f"{cut:,} isochrones reach the edge of '{planner.streets.name}'. If the streets go on "
            "beyond it, they are cut short: give streets for a wider area."
        )
    drawn = shapes.T[::-1].ravel()
    areas = {"minutes": minutes[::-1].repeat(len(points)), "area_km2": shapely.area(drawn) / 1e6}
    point = np.tile(np.arange(len(points)), len(minutes))
    return Isochrones(pd.DataFrame(areas | {"geometry": drawn}), point, planner.description)


def _at_the_edge(shapes: Geometries, streets: StreetNetwork) -> Mask:
    nodes = streets.graph.nodes
    return shapely.intersects(shapes, shapely.box(*nodes.min(axis=0), *nodes.max(axis=0)).boundary)


def _read_limits(limits: str | Sequence[float]) -> Floats:
    """In rising order."""
    text = limits if isinstance(limits, str) else " ".join(map(str, limits))
    words = re.split(r"[\s,;]+", re.sub(r"(?i)min(ute)?s?", " ", text).strip(" ,;"))
    is_list = all(re.fullmatch(r"\d{1,9}(\.\d+)?", word, re.ASCII) for word in words)
    minutes = np.unique(np.array(words if is_list else [], float))
    if not 0 < len(minutes) <= _MOST_LIMITS or minutes[0] <= 0 or minutes[-1] > _LONGEST:
        raise InputError(
            f"'{text[:60]}' (LIMITS) is not a list of up to {_MOST_LIMITS} times, above 0 and up "
            f"to {_LONGEST} minutes. Write it as 15, 30, 45."
        )
    return minutes


def _by_street(planner: Planner, starts: Places, seconds: Floats, progress: Progress) -> Geometries:
    routing, streets, points = planner.routing, planner.streets, shapely.points(starts.xy)
    if streets is None:
        radii = seconds / usual_pace(planner.street_mode, routing) / routing.detour
        return np.column_stack([straight_catchments(points, radius, progress) for radius in radii])
    pace = Pace(street_paces(streets, routing), routing.walk_pace, routing.street_distance)
    return service_areas(points, streets, pace, list(seconds), progress)


def _by_transit(
    planner: Planner, starts: Places, seconds: Floats, progress: Progress
) -> Geometries:
    """From the median times to probes along the streets."""
    stops = planner.transit.xy
    probes, spacing = _probes(planner, np.vstack([starts.xy, stops]))
    if spacing > _SPACING:  # the stops that are reached may lie in a small part of the feed
        ends = Places(stops, planner.snapped(stops, progress.part(0, 0)).snaps)
        router = planner.router(starts, ends, progress.part(0, 0.1))
        reached, tasks = np.zeros(len(stops), bool), origin_tasks(len(starts.xy), len(stops))
        for times in stream(
            lambda rows: router.seconds(rows, seconds[-1]), tasks, progress.part(0.1, 0.2)
        ):
            reached |= (times <= seconds[-1]).any(axis=0)
        probes, spacing = _probes(planner, np.vstack([starts.xy, stops[reached]]))
    router = planner.router(
        starts, planner.snapped(probes, progress.part(0.2, 0.3)), progress.part(0.3, 0.5)
    )
    tree = planner.streets and planner.streets.tree

    def draw(origin: slice) -> list[shapely.Geometry]:
        times = router.seconds(origin, seconds[-1])[0]
        reached = (np.vstack([starts.xy[origin], probes[times <= limit]]) for limit in seconds)
        return [land_near(points, tree, spacing) for points in reached]

    return np.array(in_parallel(draw, slices(len(starts.xy), 1), progress.part(0.5, 1)), object)


def _probes(planner: Planner, centres: Floats) -> tuple[Floats, float]:
    """Points within a walk of the centres, on the streets if there are any; and their spacing."""
    routing, spacing, near = planner.routing, _SPACING, KDTree(centres)
    reach = routing.longest_walk / routing.walk_pace
    while True:
        if planner.streets is None:
            low, high = centres.min(axis=0) - reach, centres.max(axis=0) + reach
            spacing = max(spacing, float((high - low).prod() / _MOST_PROBES / 10) ** 0.5)
            points = np.dstack(np.meshgrid(*map(np.arange, low, high, (spacing,) * 2))).reshape(
                -1, 2
            )
        else:
            graph, usable = planner.streets.graph, planner.streets.usable
            start, end = graph.nodes[graph.start[usable]], graph.nodes[graph.end[usable]]
            points = points_along(start, end - start, spacing)[1]
            cell = distinct_points(points // spacing)[0]
            points = points[np.unique(cell, return_index=True)[1]]
        points = points[np.isfinite(near.query(points, distance_upper_bound=reach)[0])]
        if len(points) <= _MOST_PROBES:
            return points, spacing
        spacing *= 1.1 * (len(points) / _MOST_PROBES) ** 0.5
