"""The stations' catchments, and the sharing of what lies in several."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from ...arrays import Floats, Geometries, Mask
from ...errors import InputError
from ...geometry.pair_limits import check_pairs, sample_of
from ...networks.routing.settings import Routing
from ...networks.streets.catchments import Walkshed, straight_catchments, walksheds
from ...networks.streets.network import StreetNetwork
from ...progress import Progress
from ...threads import in_parallel, slices

MOST_WALKS = 200_000_000
_BEYOND_THE_STREETS = 300.0
_HALVINGS = 4
"""A station's weight halves so many times on the way to the edge of its catchment."""
_STATIONS_PER_TASK = 25


class Sums(NamedTuple):
    """Each has a row per station and a column per count."""

    shared: Floats
    whole: Floats
    """In the catchment, whichever other stations serve it too."""
    straight: Floats
    """Within the distance as the crow flies."""


@dataclass(frozen=True)
class Catchments:
    xy: Floats
    is_new: Mask
    distance: float
    walksheds: list[Walkshed | None]
    """None where the catchment is a circle."""
    detour: float
    """Of the walks in a circle."""
    areas: Geometries

    @classmethod
    def of(
        cls,
        xy: Floats,
        is_new: Mask,
        streets: StreetNetwork | None,
        distance: float,
        progress: Progress,
    ) -> Self:
        found: list[Walkshed | None] = [None] * len(xy)
        if streets:
            found = _along_streets(xy, streets, distance, progress)
        else:
            progress.note(f"With no streets (ROADS), catchments are circles of {distance:,.0f} m.")
        detour = Routing.detour if streets else 1
        areas = straight_catchments(shapely.points(xy), distance / detour, progress.part(1, 1))
        areas[:] = [own.area if own else circle for own, circle in zip(found, areas, strict=True)]
        return cls(xy, is_new, distance, found, detour, areas)

    @property
    def on_streets(self) -> Mask:
        return np.array([own is not None for own in self.walksheds])

    def sums(self, xy: Floats, counts: Floats, progress: Progress) -> Sums:
        """Of points with a row of counts each.

        Today's stations share among themselves alone, as they did when their riders were counted.
        """
        tree = KDTree(xy, balanced_tree=False, compact_nodes=False)
        some, many = sample_of(self.xy)
        pairs = many * tree.query_ball_point(some, self.distance, return_length=True).sum()
        advice = "Choose a shorter DISTANCE, or fewer stations."
        check_pairs(pairs, MOST_WALKS, "walks from a station to a place near it", advice)

        parts = slices(len(self.xy), _STATIONS_PER_TASK)
        blocks = in_parallel(lambda part: self._weights(part, tree), parts, progress.part(0, 0.8))
        of_today, of_all = np.zeros(len(xy)), np.zeros(len(xy))
        for part, weights in zip(parts, blocks, strict=True):
            np.add.at(of_all, weights.indices, weights.data)
            today = weights[np.flatnonzero(~self.is_new[part])]
            np.add.at(of_today, today.indices, today.data)
        per_weight = [
            counts / np.where(each > 0, each, np.inf)[:, None] for each in (of_today, of_all)
        ]

        def add_up(task: tuple[slice, csr_array]) -> Sums:
            part, weights = task
            shared = np.where(
                self.is_new[part, None], weights @ per_weight[1], weights @ per_weight[0]
            )
            near = csr_array((np.ones(weights.nnz), weights.indices, weights.indptr), weights.shape)
            return Sums(shared, weights.sign() @ counts, near @ counts)

        found = in_parallel(add_up, list(zip(parts, blocks, strict=True)), progress.part(0.8, 1))
        return Sums(*map(np.vstack, zip(*found, strict=True)))

    def _weights(self, stations: slice, points: KDTree) -> csr_array:
        """An entry for each point within the straight distance: 0 if it is beyond the walk."""
        rows, weights = [], []
        for xy, walkshed in zip(self.xy[stations], self.walksheds[stations], strict=True):
            near = np.array(points.query_ball_point(xy, self.distance), np.int32)
            if walkshed:
                walks = walkshed.walks_to(points.data[near])
            else:
                walks = self.detour * np.hypot(*(points.data[near] - xy).T)
                walks[walks > self.distance] = np.inf
            rows.append(near)
            weights.append(0.5 ** (_HALVINGS * walks / self.distance))
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        entries = np.concatenate(weights), np.concatenate(rows), starts
        return csr_array(entries, (len(rows), points.n))


def _along_streets(
    xy: Floats, streets: StreetNetwork, distance: float, progress: Progress
) -> list[Walkshed | None]:
    found = walksheds(xy, streets, distance, _BEYOND_THE_STREETS, progress)
    beyond = found.count(None)
    how_far = (
        f"{beyond:,} of {len(xy):,} stations lie over {_BEYOND_THE_STREETS:g} m from any street"
    )
    if 2 * beyond > len(xy):
        raise InputError(f"{how_far} of '{streets.name}'. Check both layers' CRS, or clear ROADS.")
    if beyond:
        radius = distance / Routing.detour
        progress.warn(f"{how_far}, so their catchments are circles of {radius:,.0f} m.")
    return found
