"""Stops, lines, and the order in which each line serves its stops."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree, distance_matrix

from ..arrays import Floats, Integers, Mask
from ..progress import Progress
from ..tables.names import unique_names
from .timetable import Timetable

SAME_PLACE = 120.0
"""Metres within which two stops, as on opposite kerbs, are one place to a rider."""
_CELL = 25.0
_MOST_ZIGZAG = 2.5


@dataclass(frozen=True)
class Pattern:
    """One sequence of stops that a line runs."""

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
    """Stops and lines are referred to by their places in these tables."""

    name: str
    stops: pd.DataFrame
    """`name`, and `x` and `y` in metres, by stop id."""
    lines: pd.DataFrame
    """`name` and `rail`, by line id."""
    patterns: list[Pattern]
    timetable: Timetable | None = None

    @cached_property
    def xy(self) -> Floats:
        return self.stops[["x", "y"]].to_numpy()

    @property
    def railways(self) -> list[Pattern]:
        rail = self.lines.rail.to_numpy()
        return [pattern for pattern in self.patterns if rail[pattern.line]]

    def station_names(self) -> pd.Series:
        """The stops' names, but for those of bus stops that are named like a station."""
        names, on_rail = self.stops["name"], np.zeros(len(self.stops), bool)
        for pattern in self.railways:
            on_rail[pattern.stops] = True
        return names.where(on_rail | ~names.isin(names[on_rail]), "")

    def path(self, pattern: Pattern) -> Floats:
        return self.xy[pattern.stops] if pattern.path is None else pattern.path

    def stop_ids(self, stops: Integers) -> pd.Categorical:
        return pd.Categorical.from_codes(stops, self.stops.index)

    def line_ids(self, lines: Integers) -> pd.Categorical:
        return pd.Categorical.from_codes(lines, self.lines.index)


def along(path: Floats) -> Floats:
    return np.append(0, np.hypot(*np.diff(path, axis=0).T).cumsum())


def stretch(path: Floats, start: float, end: float) -> Floats:
    """The part of a path between two distances along it."""
    metres = along(path)
    wanted = np.concatenate([[start], metres[(metres > start) & (metres < end)], [end]])
    return np.column_stack([np.interp(wanted, metres, values) for values in path.T])


def unordered(line: int, stops: Integers) -> Pattern:
    stops = np.unique(stops)
    return Pattern(line, "", stops, np.full(len(stops), np.nan))


def network_of_stops(name: str, rows: pd.DataFrame, progress: Progress) -> TransitNetwork:
    """From a row per line and stop: `stop`, `line`, `x`, `y`, and perhaps `direction` and `order`.

    With no direction a line runs both ways. With no order the rows give it, unless they zigzag.
    """
    complete = rows.dropna()
    progress.left_out(len(rows) - len(complete), "stops with no id, line, position or order")
    rows = _with_distinct_ids(complete, progress)
    stops = rows.groupby("stop", observed=True)[["x", "y"]].mean()
    lines = pd.Index(rows.line.cat.remove_unused_categories().cat.categories)
    rows = rows.assign(stop=stops.index.get_indexer(rows.stop), line=lines.get_indexer(rows.line))
    if "order" in rows:
        rows = rows.sort_values("order", kind="stable")
    xy, patterns = stops.to_numpy(), []
    keys = ["line", "direction"] if "direction" in rows else ["line"]
    for (line, *direction), group in rows.groupby(keys, observed=True):
        served = group.stop[group.stop.diff() != 0].to_numpy()
        doubled = "order" in rows and group.groupby("order").stop.nunique().max() > 1
        if doubled or ("order" not in rows and _zigzags(xy[served])):
            patterns.append(unordered(line, served))
        elif direction:
            patterns.append(Pattern(line, str(direction[0]), served, along(xy[served])))
        else:
            for way, sequence in enumerate((served, served[::-1])):
                patterns.append(Pattern(line, str(way), sequence, along(xy[sequence])))
    stops.index = pd.Index(stops.index.astype(str))
    return TransitNetwork(name, stops.assign(name=stops.index), _plain_lines(lines), patterns)


def network_of_taps(
    name: str, line: pd.Categorical, xy: Floats, boarding: Mask
) -> tuple[TransitNetwork, Integers]:
    """A line's stops are the places where it is boarded. Also gives each tap's stop, or -1."""
    located = np.isfinite(xy[:, 0])
    stop = np.full(len(xy), -1)
    stop[located], centres = places_of(xy[located], boarding[located].astype(float))
    ids = pd.Index(np.arange(1, len(centres) + 1).astype(str))
    stops = pd.DataFrame(centres, ids, ["x", "y"]).assign(name=ids)
    served = pd.Series(stop, line.codes)[boarding & located & (line.codes >= 0)]
    patterns = [unordered(number, group.to_numpy()) for number, group in served.groupby(level=0)]
    return TransitNetwork(name, stops, _plain_lines(line.categories), patterns), stop


def places_of(xy: Floats, weights: Floats) -> tuple[Integers, Floats]:
    """Gather points round the busiest spots. Gives each point's place, and the places' centres."""
    points = pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "weight": weights})
    cells = points.groupby(list(np.round(xy / _CELL).astype(np.int64).T))
    spots = cells.agg({"x": "mean", "y": "mean", "weight": "sum"})
    centres, leader = spots[["x", "y"]].to_numpy(), np.full(len(spots), -1)
    tree = KDTree(centres)
    for spot in np.argsort(-spots.weight.to_numpy(), kind="stable"):
        if leader[spot] < 0:
            near = np.array(tree.query_ball_point(centres[spot], SAME_PLACE))
            leader[near[leader[near] < 0]] = spot
    leaders, place = np.unique(leader, return_inverse=True)
    return place[cells.ngroup().to_numpy()], centres[leaders]


def with_rail(network: TransitNetwork, names: list[str]) -> TransitNetwork:
    """The same network, with the lines of these ids or names marked as railways."""
    lines = network.lines
    named = lines.index.isin(names) | lines["name"].isin(names)
    return replace(network, lines=lines.assign(rail=lines.rail | named))


def with_gates(network: TransitNetwork, entered: Integers) -> TransitNetwork:
    """With a last line that stands for all railways, as gates do not say which one was taken."""
    railways = [pattern.stops for pattern in network.railways]
    name = unique_names([*network.lines.index, "rail"])[-1]
    lines = pd.concat([network.lines, _plain_lines(pd.Index([name])).assign(rail=True)])
    pattern = unordered(len(network.lines), np.concatenate([entered, *railways]))
    return replace(network, lines=lines, patterns=[*network.patterns, pattern])


def _plain_lines(ids: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({"name": ids, "rail": False}, ids)


def _with_distinct_ids(rows: pd.DataFrame, progress: Progress) -> pd.DataFrame:
    """Some agencies number each line's stops from 1, so that one id stands in many places."""
    for owner in ("line", "direction"):
        spots = rows.groupby("stop", observed=True)[["x", "y"]]
        if owner not in rows or ((spots.max() - spots.min()) < 3 * SAME_PLACE).all(axis=None):
            break
        progress.note(f"One stop id stands in several places, so ids now start with the {owner}.")
        rows = rows.assign(stop=rows[owner].astype(str) + ":" + rows.stop.astype(str))
    return rows


def _zigzags(xy: Floats) -> bool:
    """Whether a tour of the points is longer than going out and back through them could be."""
    return bool(along(xy)[-1] > _MOST_ZIGZAG * minimum_spanning_tree(distance_matrix(xy, xy)).sum())
