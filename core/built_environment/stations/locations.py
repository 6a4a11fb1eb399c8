"""Where the stations lie, what they are called, and how far they are from others and the centre."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ...arrays import Array, Floats, Integers, Mask
from ...errors import listed
from ...geometry.coordinates import distinct_points
from ...geometry.strays import strays
from ...progress import Progress
from ...tables.table import Table
from ..indicators import nearest_distance
from ..zone_amounts import leave_out, points_of
from .names import NAME_FIELDS

MOST_STATIONS = 100_000
_ANOTHER_REGION = 100_000.0  # metres; an airport may lie far from all other stations
_ONE_STATION = 300.0
_CENTRE_RADIUS = 3000.0


@dataclass(frozen=True)
class Stations:
    """Today's, and then the new ones."""

    rows: Integers
    xy: Floats
    """NaN for one that cannot be placed."""
    names: Array
    is_new: Mask

    def placed(self) -> "Stations":
        kept = np.isfinite(self.xy[:, 0])
        return Stations(self.rows[kept], self.xy[kept], self.names[kept], self.is_new[kept])

    def spacings(self) -> Floats:
        """To the nearest other point with a station. Today's stations do not see the new ones."""
        today, every = (
            KDTree(distinct_points(others)[1]).query(self.xy, [2])[0][:, 0]
            for others in (self.xy[~self.is_new], self.xy)
        )
        metres = np.where(self.is_new, every, today)
        return np.where(np.isfinite(metres), metres, np.nan)

    def centre_distances(
        self, centre: Table | None, measures: pd.DataFrame, progress: Progress
    ) -> Floats:
        """With no centre given, from where today's jobs, or else POIs or stations, are densest."""
        if centre:
            return nearest_distance(self.xy, points_of(centre))
        signs = measures.filter(["jobs", "pois"]).assign(stations=1)[~self.is_new].fillna(0)
        sign = signs.any().idxmax()
        point = _densest(self.xy[~self.is_new], signs[sign].to_numpy())
        metres = np.hypot(*(self.xy - point).T)
        progress.note(
            f"With no CENTRE, it is taken to be where the {sign} are densest, near "
            f"'{self.names[metres.argmin()]}'."
        )
        return metres


def read_stations(today: Table, new: Table | None, name_field: str | None) -> Stations:
    xy, names = [positions(today)], [station_names(today, name_field, "Station")]
    if new:
        xy.append(positions(new))
        own_field = name_field if name_field and new.has(name_field) else None
        names.append(station_names(new, own_field, "New station"))
    rows = np.arange(sum(map(len, xy)))
    stations = Stations(rows, np.vstack(xy), np.concatenate(names), rows >= len(today))
    _warn_of_twins(stations.placed(), today.progress)
    return stations


def _warn_of_twins(stations: Stations, progress: Progress) -> None:
    gap, nearest = (each[:, 0] for each in KDTree(stations.xy).query(stations.xy, [2]))
    is_namesake = np.append(stations.names, "")[nearest] == stations.names
    if (twins := (gap == 0) | (is_namesake & (gap < _ONE_STATION))).any():
        progress.warn(
            f"{twins.sum():,} stations lie at the very point of another, or beside one of their "
            f"name: {listed(pd.unique(stations.names[twins]))}. Each gets a part of the people, so "
            "give one point for each station."
        )


def positions(stations: Table) -> Floats:
    if len(stations) > MOST_STATIONS:
        raise stations.error(
            f"it has {len(stations):,} stations; the limit is {MOST_STATIONS:,}. Run each region "
            "by itself."
        )
    xy = stations.xy()
    causes = {
        "with no geometry": np.isnan(xy[:, 0]),
        "that lie far from all the rest": strays(xy, _ANOTHER_REGION),
    }
    return np.where(leave_out(stations, causes)[:, None], xy, np.nan)


def station_names(stations: Table, field: str | None, otherwise: str) -> Array:
    """From that field, or one that is named like it. Any others are numbered."""
    numbered = np.array([f"{otherwise} {row + 1}" for row in range(len(stations))], object)
    field = field or next(filter(stations.has, NAME_FIELDS), None)
    if field is None:
        return numbered
    names = stations.ids(field, allow_empty=True)
    return np.where(names.isna(), numbered, names.astype(object))


def _densest(xy: Floats, weights: Floats) -> Floats:
    """The middle of the cluster of stations that weighs most."""
    tree = KDTree(xy)

    def cluster(point: Floats) -> tuple[Integers, Floats]:
        near = np.array(tree.query_ball_point(point, _CENTRE_RADIUS))
        return near, weights[near] * (1 - np.hypot(*(xy[near] - point).T) / _CENTRE_RADIUS)

    near, pulls = cluster(max(xy, key=lambda point: cluster(point)[1].sum()))
    return np.average(xy[near], axis=0, weights=pulls)
