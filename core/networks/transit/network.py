"""Stops, lines, and the order in which each line serves its stops."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from ...arrays import Floats, Geometries, Integers, Mask
from ...errors import InputError, listed
from ...progress import Progress
from ...tables.categories import match_ids, match_labels
from ...tables.names import unique_names
from .timetable import Timetable

STOP_AREA_RADIUS = 120.0
"""Metres within which two stops, as on opposite kerbs, are one stop area."""
MOST_STOPS = 5_000
"""Of one line in one direction."""
_WIDEST_STATION = 1000.0


@dataclass(frozen=True)
class Pattern:
    """A trip pattern: one sequence of stops that a line runs."""

    line: int
    direction: str
    stops: Integers
    metres: Floats
    """From the first stop, along the way. NaN where the order of the stops is unknown."""
    path: Floats | None = None
    """The way from the first stop to the last, where more is known of it than its stops."""
    trips: int = 1

    @property
    def is_ordered(self) -> bool:
        return bool(np.isfinite(self.metres[0]))


@dataclass(frozen=True)
class TransitNetwork:
    """Stops and lines are referred to by their indices in these tables."""

    name: str
    stops: pd.DataFrame
    """`name`, and `x` and `y` in metres, by stop id. A feed also gives the id of a `parent`."""
    lines: pd.DataFrame
    """`name` and `rail`, by line id. A feed also says which are a `tram`."""
    patterns: list[Pattern]
    timetable: Timetable | None = None
    joined: dict[int, int] = field(default_factory=dict)
    """The routes that are a part of another line, and that line."""

    @property
    def time_zone(self) -> str:
        """That of a feed."""
        return self.timetable.time_zone if self.timetable else ""

    @property
    def line_labels(self) -> pd.Index:
        """Each line's name or, with none, its id."""
        return pd.Index(self.lines["name"].where(self.lines["name"] != "", self.lines.index))

    @property
    def line_names(self) -> list[str]:
        """All that a table may call a line."""
        return [*self.lines.index, *self.lines["name"]]

    @cached_property
    def xy(self) -> Floats:
        return self.stops[["x", "y"]].to_numpy()

    @cached_property
    def stop_areas(self) -> Integers:
        """For each stop. A stop area gathers the stops that are one to a rider."""
        return group_stops(self.xy, np.zeros(len(self.xy)))[0]

    @cached_property
    def stations(self) -> Integers:
        """For each stop. A station gathers the platforms of all lines and directions."""
        own = np.arange(len(self.stops))
        parent = self.stops.index.get_indexer(self.stops.get("parent", self.stops.index))
        return group_stops(self.xy[np.where(parent < 0, own, parent)], self._on_rail)[0]

    @property
    def railways(self) -> list[Pattern]:
        rail = self.lines.rail.to_numpy()
        return [pattern for pattern in self.patterns if rail[pattern.line]]

    @property
    def _on_rail(self) -> Floats:
        stops = np.concatenate([np.zeros(0, int), *(pattern.stops for pattern in self.railways)])
        return np.bincount(stops, minlength=len(self.stops)).clip(0, 1)

    def station_names(self) -> pd.Series:
        """The stops' names, but for bus stops named like a station and namesakes far apart."""
        names, on_rail = self.stops["name"], self._on_rail > 0
        names = names.where(on_rail | ~names.isin(names[on_rail]), "")
        positions = self.stops[["x", "y"]].groupby(names)
        width = (positions.transform("max") - positions.transform("min")).max(axis=1)
        return names.where(width < _WIDEST_STATION, "")

    def order_problem(self, lines: Integers) -> str:
        """What to tell the user if the stops of some of these lines are in no order."""
        lacking = {pattern.line for pattern in self.patterns if not pattern.is_ordered} & {*lines}
        if not lacking:
            return ""
        return (
            f"Layer '{self.name}': the stops of line {listed(self.lines.index[sorted(lacking)])} "
            "are in no clear order. Give their order (STOP_ORDER_FIELD) and direction "
            "(STOP_DIRECTION_FIELD)."
        )

    def nearest_stops(self, xy: Floats, furthest: float) -> Integers:
        gap, nearest = KDTree(self.xy).query(xy)
        return np.where(gap <= furthest, nearest, -1)

    def stops_within(self, areas: Geometries) -> Mask:
        inside = shapely.STRtree(shapely.points(self.xy)).query(areas, "intersects")[1]
        return np.bincount(inside, minlength=len(self.stops)) > 0

    def path(self, pattern: Pattern) -> Floats:
        return self.xy[pattern.stops] if pattern.path is None else pattern.path

    def stop_ids(self, stops: Integers) -> pd.Categorical:
        return pd.Categorical.from_codes(stops, self.stops.index)

    def line_ids(self, lines: Integers) -> pd.Categorical:
        return pd.Categorical.from_codes(lines, self.lines.index)


def unordered(line: int, stops: Integers) -> Pattern:
    stops = np.unique(stops)
    return Pattern(line, "", stops, np.full(len(stops), np.nan))


def plain_lines(ids: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({"name": ids, "rail": False}, ids)


def group_stops(xy: Floats, weights: Floats) -> tuple[Integers, Floats]:
    """Gather points round the heaviest. Gives each point's stop area, and the areas' centres."""
    tree, order = KDTree(xy), np.argsort(-weights, kind="stable")
    alone = tree.query(xy, [2])[0][:, 0] > STOP_AREA_RADIUS
    centre = np.where(alone, np.arange(len(xy)), -1)
    for point in order[~alone[order]]:
        if centre[point] < 0:
            near = np.array(tree.query_ball_point(xy[point], STOP_AREA_RADIUS))
            centre[near[centre[near] < 0]] = point
    centres, area = np.unique(centre, return_inverse=True)
    return area, xy[centres]


def with_rail(network: TransitNetwork, names: list[str]) -> TransitNetwork:
    """The same network, with the lines of these ids or names marked as railways."""
    lines = network.lines
    if unknown := [name for name in names if name not in network.line_names]:
        raise InputError(
            f"{listed(unknown)} in RAIL_LINES is no line of '{network.name}', which has "
            f"{listed(lines.index)}. Write its id or name."
        )
    named = lines.index.isin(names) | lines["name"].isin(names)
    return replace(network, lines=lines.assign(rail=lines.rail | named))


def with_gates(network: TransitNetwork, entered: Integers) -> TransitNetwork:
    """With a last line that stands for all railways, as gates do not say which one was taken."""
    railways = [pattern.stops for pattern in network.railways]
    name = unique_names([*network.lines.index, "rail"])[-1]
    lines = pd.concat([network.lines, plain_lines(pd.Index([name])).assign(rail=True)])
    pattern = unordered(len(network.lines), np.concatenate([entered, *railways]))
    return replace(network, lines=lines, patterns=[*network.patterns, pattern])


def with_same_named_routes_joined(
    network: TransitNetwork, used: list[pd.Index], progress: Progress
) -> TransitNetwork:
    """Feeds split a line into routes of one name. Where tables use that name, they are one line.

    `used` holds each table's line ids. The joined line has the name as its id.
    """
    if network.timetable is None:
        return network
    lines, names = network.lines, network.lines["name"]
    shared = names[names.duplicated() & (names != "")].unique().tolist()
    wanted = set[str]()
    for ids in map(pd.Categorical, used if shared else []):
        by_id, by_name = match_ids(ids, lines.index) >= 0, match_labels(ids, list(names)) >= 0
        found = match_labels(ids, shared)[~by_id | (by_name.sum() > by_id.sum())]
        wanted |= {shared[area] for area in found[found >= 0]}
    if not wanted:
        return network
    progress.note(f"In '{network.name}', the routes named {listed(sorted(wanted))} are joined.")
    # A railway with the name of a bus line stays apart, as it is the bus that taps and pings name.
    by_rail = lines.rail.groupby(names).all()[sorted(wanted)]
    parts = np.flatnonzero(names.isin(wanted) & (lines.rail == names.map(by_rail)))
    line = np.arange(len(lines))
    line[parts] = len(lines) + by_rail.index.get_indexer(names.iloc[parts])
    ids = unique_names([*lines.index, *by_rail.index])[len(lines) :]
    whole = pd.DataFrame({"name": by_rail.index, "rail": by_rail.to_numpy()}, ids)
    timetable = network.timetable and replace(
        network.timetable, trips=network.timetable.trips.assign(line=lambda t: line[t.line])
    )
    return replace(
        network,
        lines=pd.concat([lines.assign(name=names.mask(names.isin(wanted), "")), whole]),
        patterns=[replace(pattern, line=int(line[pattern.line])) for pattern in network.patterns],
        timetable=timetable,
        joined=dict(zip(parts, line[parts], strict=True)),
    )
