"""Where the stations lie, what they are called, and how far they are from others and the centre."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ...arrays import Floats, Integers, Mask
from ...errors import listed
from ...geometry.coordinates import distinct_points
from ...geometry.strays import strays
from ...tables.table import Table
from ..zone_amounts import leave_out
from .names import NAME_FIELDS

MOST_STATIONS = 100_000
_ANOTHER_REGION = 100_000.0  # metres; an airport may lie far from all other stations
_CENTRE_RADIUS = 3000.0


@dataclass(frozen=True)
class Stations:
    """Today's, and then the new ones."""

    xy: Floats
    """NaN for one that cannot be placed."""
    names: pd.Series
    is_new: Mask

    @property
    def placed(self) -> Integers:
        return np.flatnonzero(np.isfinite(self.xy[:, 0]))


def read_stations(today: Table, new: Table | None, name_field: str | None) -> Stations:
    xy, names = [positions(today)], [station_names(today, name_field, "Station")]
    if new:
        xy.append(positions(new))
        own_field = name_field if name_field and new.has(name_field) else None
        names.append(station_names(new, own_field, "New station"))
    is_new = np.arange(sum(map(len, xy))) >= len(today)
    stations = Stations(np.vstack(xy), pd.concat(names, ignore_index=True), is_new)
    place = pd.Series(distinct_points(stations.xy)[0])
    if (together := place.duplicated(keep=False) & (place >= 0)).any():
        today.progress.warn(
            f"{together.sum():,} stations lie at the very point of another, and so halve its "
            f"people and repeat its service: {listed(stations.names[together])}."
        )
    return stations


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


def station_names(stations: Table, field: str | None, otherwise: str) -> pd.Series:
    """From that field, or one that is named like it. Any others are numbered."""
    numbered = pd.Series([f"{otherwise} {row + 1}" for row in range(len(stations))], dtype=object)
    field = field or next(filter(stations.has, NAME_FIELDS), None)
    if field is None:
        return numbered
    names = pd.Series(stations.ids(field, allow_empty=True), dtype=object)
    return names.where(names.notna(), numbered)


def spacings(xy: Floats, is_new: Mask) -> Floats:
    """To the nearest other point that has a station. Today's stations do not see the new ones."""
    today, every = (
        KDTree(distinct_points(others)[1]).query(xy, [2])[0][:, 0] for others in (xy[~is_new], xy)
    )
    metres = np.where(is_new, every, today)
    return np.where(np.isfinite(metres), metres, np.nan)


def likely_centre(xy: Floats, weights: Floats) -> Floats:
    """The middle of the cluster of stations that weighs most."""
    tree = KDTree(xy)

    def cluster(point: Floats) -> tuple[Integers, Floats]:
        near = np.array(tree.query_ball_point(point, _CENTRE_RADIUS))
        return near, weights[near] * (1 - np.hypot(*(xy[near] - point).T) / _CENTRE_RADIUS)

    near, pulls = cluster(max(xy, key=lambda point: cluster(point)[1].sum()))
    return np.average(xy[near], axis=0, weights=pulls)
