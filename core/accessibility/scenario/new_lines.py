"""Lines that a planner has drawn, with their stops."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ...arrays import Floats, Geometries
from ...progress import Progress
from ...tables.table import Table

STATION_REACH = 200.0
"""Metres within which a station is on a line."""
MOST_NEW_STOPS = 100_000


@dataclass(frozen=True)
class NewLine:
    name: str
    path: shapely.LineString
    headway: float
    speed: float
    stops: pd.DataFrame
    """In order: `name`, `x`, `y`, and `metres` along the path."""

    @property
    def metres(self) -> float:
        return float(np.ptp(self.stops.metres))

    @property
    def minutes(self) -> float:
        """From end to end."""
        return 60 * (self.metres / 1000) / self.speed


def read_new_lines(
    lines: Table,
    stations: Table | None,
    spacing: float,
    service: dict[str, float],
    progress: Progress,
) -> list[NewLine]:
    """`service` has the `headway` and `speed` of the lines that lack their own."""
    paths = lines.geometries()
    drawn = progress.usable("new lines", {"with no line": shapely.get_dimensions(paths) != 1})
    paths = np.where(shapely.get_num_geometries(paths) > 1, shapely.line_merge(paths), paths)
    if (broken := drawn & (shapely.get_num_geometries(paths) > 1)).any():
        raise lines.error(
            f"feature {broken.argmax() + 1:,} has gaps or branches. Draw each line in one piece, "
            "and each branch as a line of its own."
        )
    paths = shapely.get_geometry(paths, 0)
    if stations is None and (count := np.nansum(shapely.length(paths)) / spacing) > MOST_NEW_STOPS:
        raise lines.error(
            f"it would have {count:,.0f} stops, and the limit is {MOST_NEW_STOPS:,}. Choose the "
            "new lines alone, and give SPACING in metres."
        )
    headway, speed = (_own_or(lines, name, usual) for name, usual in service.items())
    names = _names(lines, [f"New {number}" for number in range(1, len(lines) + 1)])
    rows = np.flatnonzero(drawn)
    if stations is None:
        stops = [_evenly_spaced(paths[row], names[row], spacing) for row in rows]
    else:
        stops = _stations_on(paths[rows], stations, progress)
    for row, own in zip(rows, stops, strict=True):
        if own.metres.nunique() < 2:
            raise lines.error(
                f"'{names[row]}' has fewer than two STATIONS within {STATION_REACH:g} m of it. "
                "Add stations, or clear them to place stops by SPACING."
            )
    return [
        NewLine(names[row], paths[row], headway[row], speed[row], own)
        for row, own in zip(rows, stops, strict=True)
    ]


def _own_or(lines: Table, field: str, usual: float) -> Floats:
    if not lines.has(field):
        return np.full(len(lines), usual)
    values = lines.numbers(field, allow_empty=True)
    if (values < 0.5).any():
        raise lines.error(f"it holds {np.nanmin(values):g}. Give 0.5 or more, or NULL.", field)
    return np.nan_to_num(values, nan=usual)


def _names(table: Table, usual: list[str]) -> list[str]:
    own = table.ids("name", allow_empty=True) if table.has("name") else [None] * len(table)
    return [other if pd.isna(name) else str(name) for name, other in zip(own, usual, strict=True)]


def _evenly_spaced(path: shapely.LineString, name: str, spacing: float) -> pd.DataFrame:
    """With one at each end."""
    metres = np.linspace(0, path.length, max(1, round(path.length / spacing)) + 1)
    x, y = shapely.get_coordinates(shapely.line_interpolate_point(path, metres)).T
    names = [f"{name}, stop {number}" for number in range(1, len(metres) + 1)]
    return pd.DataFrame({"name": names, "x": x, "y": y, "metres": metres})


def _stations_on(paths: Geometries, stations: Table, progress: Progress) -> list[pd.DataFrame]:
    xy = stations.xy()
    names = _names(stations, [f"Station {number}" for number in range(1, len(xy) + 1)])
    table = pd.DataFrame({"name": names, "x": xy[:, 0], "y": xy[:, 1]}).dropna()
    points, found = shapely.points(table[["x", "y"]].to_numpy()), []
    for path in paths:
        near = shapely.distance(points, path) <= STATION_REACH
        own = table[near].assign(metres=shapely.line_locate_point(path, points[near]))
        own = own.sort_values(["metres", "name"]).drop_duplicates("metres")
        if path.is_closed:  # once round, to where it began
            own = pd.concat([own, own[:1].assign(metres=own.metres[:1] + path.length)])
        found.append(own)
    unused = len(xy) - len({row for own in found for row in own.index})
    progress.left_out(unused, f"stations that are not within {STATION_REACH:g} m of a new line")
    return found
