"""Networks without a feed: from a list of each line's stops, or from where the taps were made."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from ...arrays import Floats, Integers, Mask
from ...errors import InputError, listed
from ...geometry.coordinates import cumulative_length
from ...geometry.strays import strays
from ...progress import Progress
from ...ranges import sums_by
from ...tables.frames import TableLike, as_table
from .network import (
    MOST_STOPS,
    STOP_AREA_RADIUS,
    Pattern,
    TransitNetwork,
    group_stops,
    plain_lines,
    unordered,
)

_MOST_LINES = 20_000
_CELL = 25.0
_MOST_ZIGZAG = 2.5
_REGION = 100_000.0


def without_strays(xy: Floats, what: str, progress: Progress) -> Floats:
    """NaN for the points far outside the region, such as the 0, 0 that stands for unknown."""
    stray = strays(xy, least_gap=_REGION, most_points=0.1)
    if stray.any():
        progress.note(f"{stray.sum():,} {what} far outside the region have no position.")
    return np.where(stray[:, None], np.nan, xy)


def network_from_stops(stops: TableLike, *, progress: Progress | None = None) -> TransitNetwork:
    """Make a network, with no timetable, from a list of each line's stops.

    Args:
        stops: A row for each stop of each line, with `stop`, `line` and a position. Without
            `direction` a line runs both ways, and without `order` the order of the rows counts.

    Example:
        >>> stops = pd.DataFrame({"stop": ["A", "B"], "line": 7, "x": [0, 900], "y": 0})
        >>> [pattern.stops.tolist() for pattern in network_from_stops(stops).patterns]
        [[0, 1], [1, 0]]
    """
    progress = progress or Progress.in_python()
    stops = as_table(stops, "stops", progress)
    x, y = without_strays(stops.xy(), "stop(s)", progress).T
    rows: dict[str, Any] = {"x": x, "y": y, "stop": stops.ids("stop"), "line": stops.ids("line")}
    if stops.has("direction"):
        rows["direction"] = stops.labels("direction", allow_empty=True)
    if stops.has("order"):
        rows["order"] = stops.numbers("order")
    return network_of_stop_rows(stops.name, pd.DataFrame(rows), progress)


def network_of_stop_rows(name: str, rows: pd.DataFrame, progress: Progress) -> TransitNetwork:
    """From a row per line and stop: `stop`, `line`, `x`, `y`, and perhaps `direction` and `order`.

    With no direction a line runs both ways. With no order the rows give it, unless they zigzag.
    """
    complete = rows.dropna(subset=rows.columns.drop("direction", errors="ignore"))
    if complete.empty:
        raise InputError(f"Layer '{name}': no stop has an id, a line and a position. Check them.")
    progress.left_out(len(rows) - len(complete), "stops with no id, line, position or order")
    direction = complete.get("direction", pd.Series("", complete.index)).astype(object).fillna("")
    rows = _with_distinct_ids(complete.assign(direction=direction.astype(str)), progress)
    stops = rows.groupby("stop", observed=True)[["x", "y"]].mean()
    lines = pd.Index(rows.line.cat.remove_unused_categories().cat.categories)
    _require_single_lines(name, lines)
    rows = rows.assign(stop=stops.index.get_indexer(rows.stop), line=lines.get_indexer(rows.line))
    _require_size(name, lines, rows.groupby(["line", "direction"]).size())
    if "order" in rows:
        rows = rows.sort_values("order", kind="stable")
    xy, patterns = stops.to_numpy(), []
    for (line, direction), group in rows.groupby(["line", "direction"]):
        progress.check()
        served = group.stop[group.stop.diff() != 0].to_numpy()
        doubled = "order" in rows and group.groupby("order").stop.nunique().max() > 1
        if doubled or ("order" not in rows and _zigzags(xy[served])):
            patterns.append(unordered(line, served))
        else:
            ways = {direction: served} if direction else {"0": served, "1": served[::-1]}
            patterns += [
                Pattern(line, way, own, cumulative_length(xy[own])) for way, own in ways.items()
            ]
    stops.index = pd.Index(stops.index.astype(str))
    return TransitNetwork(name, stops.assign(name=stops.index), plain_lines(lines), patterns)


def network_of_taps(
    name: str, line: pd.Categorical, xy: Floats, boarding: Mask
) -> tuple[TransitNetwork, Integers]:
    """A line's stops are where it is boarded. Also gives each tap's stop, or -1."""
    located = np.isfinite(xy[:, 0])
    # Taps are first gathered in small cells, as there are far fewer of those.
    cell = pd.factorize(np.round(xy[located] / _CELL) @ [1, 1j], sort=True)[0]
    sums = np.column_stack([np.bincount(cell, each) for each in xy[located].T])
    area, centres = group_stops(sums / np.bincount(cell)[:, None], sums_by(cell, boarding[located]))
    stop = np.full(len(xy), -1)
    stop[located] = area[cell]
    ids = pd.Index(np.arange(1, len(centres) + 1).astype(str))
    stops = pd.DataFrame(centres, ids, ["x", "y"]).assign(name=ids)
    served = pd.Series(stop, line.codes)[boarding & located & (line.codes >= 0)].groupby(level=0)
    if not len(served.size()):
        raise InputError(f"Layer '{name}': no boarding has a line and a position. Check them.")
    _require_size(name, line.categories, served.nunique())
    patterns = [unordered(number, group.to_numpy()) for number, group in served]
    return TransitNetwork(name, stops, plain_lines(line.categories), patterns), stop


def _require_size(name: str, lines: pd.Index, stops: pd.Series) -> None:
    for count, most, what in (
        (len(lines), _MOST_LINES, "lines"),
        (stops.max(), MOST_STOPS, "stops on one line"),
    ):
        if count > most:
            raise InputError(
                f"Layer '{name}' has {count:,} {what}, and the limit is {most:,}. Check that its "
                "line field holds lines."
            )


def _require_single_lines(name: str, lines: pd.Index) -> None:
    """Otherwise each line would keep only the stops that it shares with no other."""
    parts = {line: re.split(r"\s*[,;|]\s*", line) for line in lines}
    if lists := [line for line, own in parts.items() if len(own) > 1 and parts.keys() & own]:
        raise InputError(
            f"Layer '{name}': its line field lists several lines, as in {listed(lists, 1)}. Give "
            "a feature for each stop of each line."
        )


def _with_distinct_ids(rows: pd.DataFrame, progress: Progress) -> pd.DataFrame:
    """Some agencies number each line's stops from 1, so that one id stands at many locations."""
    for owner in ("line", "direction"):
        positions = rows.groupby("stop", observed=True)[["x", "y"]]
        together = ((positions.max() - positions.min()) < 3 * STOP_AREA_RADIUS).all(axis=None)
        if together or (rows[owner] == "").all():
            break
        progress.note(
            f"One stop id stands at several locations, so ids now start with the {owner}."
        )
        rows = rows.assign(stop=rows[owner].astype(str) + ":" + rows.stop.astype(str))
    return rows


def _zigzags(xy: Floats) -> bool:
    """Whether a tour of the points is longer than going out and back through them could be."""
    return bool(
        cumulative_length(xy)[-1] > _MOST_ZIGZAG * minimum_spanning_tree(cdist(xy, xy)).sum()
    )
