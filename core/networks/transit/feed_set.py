"""One GTFS feed or a folder of them, read as one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError, listed
from ...progress import Progress
from ...tables.names import unique_names
from .gtfs_files import FeedFile, FeedFiles

FEED = "feed"
"""A further field of every file: the name of the feed that each row is from."""
ID_FIELDS = {
    "stop": ("stop_id", "parent_station", "from_stop_id", "to_stop_id"),
    "route": ("route_id", "from_route_id", "to_route_id"),
    "trip": ("trip_id", "from_trip_id", "to_trip_id"),
    "agency": ("agency_id",),
    "service": ("service_id",),
    "shape": ("shape_id",),
    "block": ("block_id",),
}
_KIND_OF_FIELD = {name: kind for kind, names in ID_FIELDS.items() for name in names}
_SHOWN_IDS = {"stop": "stops.txt", "route": "routes.txt", "trip": "trips.txt"}
"""Taps and results use these, so they get their feed's name in front only where they clash."""
_SAME_PLACE_DEGREES = 0.0005


@dataclass(frozen=True)
class FeedSet:
    path: Path
    progress: Progress
    _clashes: dict[str, list[list[str]]] = field(default_factory=dict)

    @cached_property
    def feeds(self) -> dict[str, FeedFiles]:
        whole = FeedFiles(self.path, self.progress)
        if not self.path.is_dir() or whole.has("stops.txt"):
            return {self.path.stem: whole}
        packed = [
            p for p in sorted(self.path.iterdir()) if p.is_dir() or p.suffix.lower() == ".zip"
        ]
        paths = [path for path in packed if FeedFiles(path, self.progress).has("stops.txt")]
        if not paths:
            raise self.error("it has no stops.txt, and holds no feeds. Choose a complete feed.")
        if others := [path.name for path in packed if path not in paths]:
            self.progress.warn(f"In '{self.path.name}', {listed(others)} is no GTFS feed.")
        names = unique_names(path.stem for path in paths)
        self.progress.note(f"'{self.path.name}' holds the feeds {listed(names, 30)}.")
        return {n: FeedFiles(path, self.progress) for n, path in zip(names, paths, strict=True)}

    def error(self, problem: str) -> InputError:
        return FeedFiles(self.path, self.progress).error(problem)

    def read(self, name: str, needed: str, others: str = "", *, required: bool = False) -> FeedFile:
        """As `FeedFiles.read`."""
        files = [feed.read(name, needed, others, required=required) for feed in self.feeds.values()]
        where = files[0].where if len(files) == 1 else f"GTFS feeds in '{self.path.name}', {name}"
        return replace(files[0], where=where, table=self.joined([file.table for file in files]))

    def joined(self, tables: Sequence[pa.Table]) -> pa.Table:
        """The same file of each feed, with ids that no two feeds share by chance."""
        parts = []
        for number, (feed, table) in enumerate(zip(self.feeds, tables, strict=True)):
            for index, name in enumerate(table.column_names):
                if len(tables) > 1 and name in _KIND_OF_FIELD:
                    ids = self._distinct_ids(table[name], _KIND_OF_FIELD[name], number)
                    table = table.set_column(index, name, ids)
            names = pa.DictionaryArray.from_arrays(np.zeros(len(table), np.int8), [feed])
            parts.append(table.append_column(FEED, names))
        return pa.concat_tables(parts, promote_options="default")

    def _distinct_ids(self, ids: pa.ChunkedArray, kind: str, number: int) -> pa.ChunkedArray:
        prefixed = pc.binary_join_element_wise(list(self.feeds)[number], ids, ":")
        if kind not in _SHOWN_IDS:
            return prefixed
        if kind not in self._clashes:
            self._clashes[kind] = self._find_clashes(kind)
        clashing = pa.array(self._clashes[kind][number], pa.string())
        return pc.if_else(pc.is_in(ids, clashing), prefixed, ids)

    def _find_clashes(self, kind: str) -> list[list[str]]:
        """For each feed, its ids that an earlier one uses. Feeds may share a stop, though."""
        tables = []
        for number, feed in enumerate(self.feeds.values()):
            file = feed.read(_SHOWN_IDS[kind], f"{kind}_id", "stop_lon stop_lat", required=True)
            lon, lat = file.degrees("stop").T
            columns = {"id": file.text(f"{kind}_id"), "lon": lon, "lat": lat, "feed": number}
            tables.append(pd.DataFrame(columns))
        rows = pd.concat(tables, ignore_index=True)
        first = rows.drop_duplicates("id").set_index("id").loc[rows.id].set_axis(rows.index)
        apart = np.hypot(rows.lon - first.lon, rows.lat - first.lat)
        clashing = rows[(rows.feed != first.feed) & ~(apart < _SAME_PLACE_DEGREES)]
        return [clashing.id[clashing.feed == number].tolist() for number in range(len(tables))]
