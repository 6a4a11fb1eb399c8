"""The travel time from every origin to every destination."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arguments import checked
from ..arrays import Array
from ..cluster import spread
from ..errors import InputError
from ..networks.routing.planner import Places, Planner, origin_tasks
from ..networks.routing.routers import Router, in_minutes
from ..networks.routing.settings import Mode, Routing
from ..networks.transit.network import TransitNetwork
from ..progress import Progress
from ..ranges import batches
from ..tables.frames import TableLike, as_optional_table, as_table
from ..tables.table import Table
from ..tool_result import ToolResult
from .places import place_ids, place_points

MOST_PAIRS = 100_000_000
FEWER_PAIRS = "Run the origins in parts, or use 'Accessibility', which needs no matrix."

Block = dict[str, Array]
"""The pairs of some origins that are within reach, in few bytes."""


@dataclass(frozen=True, repr=False)
class TravelTimes(ToolResult):
    pairs: int
    """Of an origin and a destination that could be routed, within reach or not."""
    description: str
    """What the times stand for."""
    _blocks: list[Block]
    _ids: tuple[pa.Array, pa.Array]

    @cached_property
    def times(self) -> pd.DataFrame:
        """A row for each pair within reach: `origin`, `destination` and `minutes`. By transit also
        `walk_minutes`, `wait_minutes`, `ride_minutes` and `rides`, and otherwise `distance` (m)."""
        return pd.concat(self.parts(), ignore_index=True)

    def parts(self) -> Iterator[pd.DataFrame]:
        """The same rows, half a million at a time."""
        for batch in batches(np.array([len(block["seconds"]) for block in self._blocks])):
            blocks = self._blocks[batch]
            joined = {name: np.concatenate([each[name] for each in blocks]) for name in blocks[0]}
            ends = {
                name: pd.arrays.ArrowExtensionArray(ids.take(joined[name]))
                for name, ids in zip(("origin", "destination"), self._ids, strict=True)
            }
            yield pd.DataFrame(ends | _measures(joined), copy=False)


@checked
def travel_times(
    origins: TableLike,
    destinations: TableLike | None = None,
    *,
    streets: TableLike | None = None,
    network: TransitNetwork | None = None,
    origin_field: str | None = None,
    destination_field: str | None = None,
    mode: Mode = "transit",
    routing: Routing = Routing(),
    scheduler: str = "",
    progress: Progress | None = None,
) -> TravelTimes:
    """Find the time from door to door between every origin and every destination.

    By transit it is the median over a window of departures, with every walk and wait. A pair that
    is out of reach has no row.

    Args:
        origins: Points, or zones, which count from their centres.
        destinations: The same. If None, the origins.
        streets: Centre lines, with any of OpenStreetMap's tags and perhaps a `speed` (km/h) for
            cars. If None, ways are straight lines with a detour factor.
        network: From `read_gtfs`, for transit.
        origin_field: The origins' id. If None, their number from 1.
        destination_field: That of the destinations.
        mode: How people travel.
        scheduler: The address of a Dask scheduler, over whose workers to spread the origins.

    Example:
        >>> streets = pd.DataFrame({"geometry": [shapely.LineString([(0, 0), (3000, 0)])]})
        >>> places = pd.DataFrame({"x": [0, 1200], "y": [0, 400]})
        >>> travel_times(places, streets=streets, mode="walk").times[:2]
           origin  destination  minutes  distance
        0       1            1      0.0       0.0
        1       1            2     20.0    1600.0
    """
    progress = progress or Progress.in_python()
    origins = as_table(origins, "origins", progress)
    destinations = as_optional_table(destinations, "destinations", progress)
    if (pairs := len(origins) * len(destinations or origins)) > MOST_PAIRS:
        raise InputError(
            f"There are {pairs:,} pairs, and the limit is {MOST_PAIRS:,}. {FEWER_PAIRS}"
        )
    streets = as_optional_table(streets, "streets", progress)
    planner = Planner.of(mode, streets, network, routing, progress.part(0, 0.1))
    step = progress.part(0.1, 0.1)
    origin_ids, starts = _ends(origins, origin_field, "origins", planner, step)
    destination_ids, ends = origin_ids, starts
    if destinations is not None:
        destination_ids, ends = _ends(
            destinations, destination_field, "destinations", planner, step
        )

    work = _PairsWithinReach(planner.router(starts, ends, progress.part(0.1, 0.2)))
    tasks = origin_tasks(len(origin_ids), len(destination_ids))
    blocks = list(spread(work, tasks, scheduler, progress.part(0.2, 1)))
    pairs = len(origin_ids) * len(destination_ids)
    if beyond := pairs - sum(len(block["seconds"]) for block in blocks):
        progress.note(
            f"{beyond:,} of the {pairs:,} pairs have no way within {routing.max_minutes:g} "
            "minutes, and so no row."
        )
    return TravelTimes(pairs, planner.description, blocks, (origin_ids, destination_ids))


@dataclass(frozen=True)
class _PairsWithinReach:
    router: Router

    def __call__(self, origins: slice) -> Block:
        found = self.router.details(origins)
        within = np.isfinite(found["seconds"])
        origin, destination = np.array(np.nonzero(within), np.int32)
        block = {name: values[within].astype(np.float32) for name, values in found.items()}
        return block | {"origin": origin + np.int32(origins.start), "destination": destination}


def _ends(
    table: Table, field: str | None, what: str, planner: Planner, progress: Progress
) -> tuple[pa.Array, Places]:
    """Those that can be routed. The ids keep their type, so that the result joins to the layer."""
    places = planner.places(place_points(table), table, what, progress)
    ids, has_id = pa.array(np.arange(1, len(table) + 1)), np.ones(len(table), bool)
    if field:
        has_id = ~place_ids(table, field, places.is_usable).isna()
        progress.left_out((places.is_usable & ~has_id).sum(), f"{what} with no id")
        ids = table.column(field).values.combine_chunks()
    if not (usable := has_id & places.is_usable).any():
        raise table.error("no feature has both an id and a position. Choose another field.")
    return ids.filter(usable), places.take(usable)


def _measures(block: Block) -> dict[str, Array]:
    seconds = block["seconds"]
    if "metres" in block:
        return {"minutes": in_minutes(seconds), "distance": block["metres"].astype(float).round(1)}
    walk, ride = block["walk_seconds"], block["ride_seconds"]
    return {
        "minutes": in_minutes(seconds),
        "walk_minutes": in_minutes(walk),
        "wait_minutes": in_minutes(seconds - walk - ride),
        "ride_minutes": in_minutes(ride),
        "rides": np.ceil(block["rides"]).astype(np.int32),
    }
