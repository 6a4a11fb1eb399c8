"""Transit's level of service between two stop areas, measured alike whether or not a trip took
it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ...arrays import Floats, Integers
from ...progress import Progress
from ...threads import in_parallel, slices
from ..periods import PERIODS

MEASURES = ["time", "distance", "stages", "rail_stages", "walk", "wait", "load"]
SOURCES = ("journeys in that period", "journeys at any time, either way", "the bus network")
_LONGEST_CHANGE = 500.0
_WALKING_METRES_A_MINUTE = 72.0
_BOARDING_MINUTES = 3.0  # keeps a path from changing buses to save seconds
_ORIGINS_PER_TASK = 50


def service_from_journeys(
    trips: pd.DataFrame, journeys: pd.DataFrame, area_count: int
) -> pd.DataFrame:
    """The `MEASURES` of each trip, as means of journeys between its stop areas, and their `source`.

    The card's journeys of that day take no part. Otherwise only trips by transit would be sure to
    have a value, and their own luck with the bus would seem to explain their choice.
    """
    known = journeys[["origin", "destination"]].min(axis=1) >= 0
    journeys = journeys[known & journeys[["time", "distance"]].notna().all(axis=1)]
    values = journeys[MEASURES].to_numpy(float)
    values = np.hstack([np.nan_to_num(values), np.isfinite(values)])
    card_day = pd.concat([trips, journeys]).groupby(["card", "day"]).ngroup().to_numpy()

    def totals(keys: Integers) -> Floats:
        """Over the journeys that share each trip's key. The keys of the trips come first."""
        ours, theirs = np.split(keys, [len(trips)])
        return np.column_stack([np.bincount(theirs, each, len(keys))[ours] for each in values.T])

    result, source = np.full((len(trips), len(MEASURES)), np.nan), np.full(len(trips), -1)
    for level in range(2):
        keys = [_keys(each, area_count, exact=level == 0) for each in (trips, journeys)]
        link = pd.factorize(np.concatenate(keys))[0]
        own = totals(pd.factorize(link * len(link) + card_day)[0])
        sums, counts = np.hsplit(totals(link) - own, 2)
        result = np.where(np.isnan(result), sums / np.where(counts > 0, counts, np.nan), result)
        source[(source < 0) & (counts[:, 0] > 0)] = level
    return pd.DataFrame(result.clip(0), trips.index, MEASURES).assign(source=source)


def _keys(trips: pd.DataFrame, count: int, exact: bool) -> Integers:
    ends = trips[["origin", "destination"]].to_numpy(np.int64)
    if exact:
        return ends @ [count, 1] * len(PERIODS) + trips.period.to_numpy()
    return np.sort(ends, axis=1) @ [count, 1]


@dataclass(frozen=True)
class BusNetwork:
    """Segments from stop to stop."""

    route: Integers
    """A line in one direction."""
    stops: Integers
    stop_areas: Integers
    """Two columns each: from and to."""
    metres: Floats
    km_per_hour: Floats
    headway: Floats
    """A row per period."""

    def service(self, trips: pd.DataFrame, xy: Floats, progress: Progress) -> pd.DataFrame:
        """The `MEASURES` of each trip's quickest way, for those that have one. None has a load."""
        result = np.full((len(trips), len(MEASURES)), np.nan)
        for period, rows in trips.groupby("period").indices.items():
            ends = trips[["origin", "destination"]].to_numpy()[rows]
            share = 1 / len(PERIODS)
            step = progress.part(period * share, (period + 1) * share)
            result[rows, :-1] = _along_quickest(self._links(period, xy), ends, step)
        found = pd.DataFrame(result, trips.index, MEASURES).assign(source=len(SOURCES) - 1)
        return found[found.stages > 0]

    def _links(self, period: int, xy: Floats) -> pd.DataFrame:
        """Between stop areas, and the calls of each route at each stop, which follow them as
        nodes."""
        keys = self.route[:, None] * (self.stops.max() + 1) + self.stops
        calls = len(xy) + np.unique(keys, return_inverse=True)[1].reshape(-1, 2)
        minutes = 0.06 * self.metres / self.km_per_hour[period]
        near = KDTree(xy).query_pairs(_LONGEST_CHANGE, output_type="ndarray")
        near = np.vstack([near, near[:, ::-1]])
        kinds: list[tuple[Integers, Integers, dict[str, Any]]] = [
            (self.stop_areas[:, 0], calls[:, 0], {"stages": 1, "wait": self.headway[period] / 2}),
            (calls[:, 0], calls[:, 1], {"time": minutes, "distance": self.metres}),
            (calls[:, 1], self.stop_areas[:, 1], {}),
            (near[:, 0], near[:, 1], {"walk": np.hypot(*(xy[near[:, 0]] - xy[near[:, 1]]).T)}),
        ]
        nothing = dict.fromkeys(MEASURES[:-1], 0.0)
        links = pd.concat(
            pd.DataFrame({"tail": tail, "head": head} | nothing | amounts)
            for tail, head, amounts in kinds
        )
        on_foot = 2 * links.walk / _WALKING_METRES_A_MINUTE
        links["generalised_time"] = (
            links.time + links.wait + on_foot + _BOARDING_MINUTES * links.stages + 1e-6
        )
        links = links[np.isfinite(links.generalised_time)]
        return links.sort_values(["tail", "head", "generalised_time"]).drop_duplicates(
            ["tail", "head"]
        )


def _along_quickest(links: pd.DataFrame, ends: Integers, progress: Progress) -> Floats:
    tail, head = (links[name].to_numpy(np.int64) for name in ("tail", "head"))
    size = max(tail.max(initial=0), head.max(initial=0), ends.max()) + 1
    graph = csr_matrix((links.generalised_time.to_numpy(), (tail, head)), (size, size))
    amounts, keys = links[MEASURES[:-1]].to_numpy(float), tail * size + head
    origins, origin = np.unique(ends[:, 0], return_inverse=True)
    sums = np.zeros((len(ends), amounts.shape[1]))

    def walk_back(part: slice) -> None:
        earlier = dijkstra(graph, indices=origins[part], return_predecessors=True)[1]
        trip = np.flatnonzero((origin >= part.start) & (origin < part.stop))
        here = ends[trip, 1]
        while len(trip):
            there = earlier[origin[trip] - part.start, here].astype(np.int64)
            trip, here, there = (each[there >= 0] for each in (trip, here, there))
            sums[trip] += amounts[np.searchsorted(keys, there * size + here)]
            here = there

    in_parallel(walk_back, slices(len(origins), _ORIGINS_PER_TASK), progress)
    return sums
