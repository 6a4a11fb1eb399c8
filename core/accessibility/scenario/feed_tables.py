"""A whole GTFS feed as tables of text, to be changed and saved."""

import zipfile
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...errors import listed
from ...networks.transit.feed_set import FEED, ID_FIELDS, FeedSet
from ...progress import Progress
from ...threads import cancellable

_KEYS = {"agency": "agency_id", "stops": "stop_id", "routes": "route_id", "trips": "trip_id"}
_SMALL = ("calendar", "calendar_dates", "frequencies", "transfers")
_TIMETABLE = (*_KEYS, *_SMALL, "stop_times", "shapes")
_OPTIONAL = (
    *("fare_attributes", "fare_rules", "fare_media", "fare_products", "fare_leg_rules"),
    *("fare_leg_join_rules", "fare_transfer_rules", "timeframes", "rider_categories"),
    *("areas", "stop_areas", "networks", "route_networks", "pathways", "levels", "booking_rules"),
    *("location_groups", "location_group_stops", "translations", "feed_info", "attributions"),
)


@dataclass
class FeedTables:
    tables: dict[str, pa.Table] = field(default_factory=dict)
    """By the file's name, without .txt."""
    others: dict[str, bytes] = field(default_factory=dict)
    """Files that are no tables."""

    @classmethod
    def read(cls, files: FeedSet, progress: Progress) -> "FeedTables":
        feeds, found = list(files.feeds.values()), cls()
        for name in sorted({name for feed in feeds for name in feed.names()}):
            stem = name.removesuffix(".txt")
            if len(feeds) > 1 and stem not in _TIMETABLE:
                progress.note(
                    f"Of several feeds only the timetables are joined, and not {listed([name])}."
                )
            elif name.endswith(".geojson"):
                found.others[name] = feeds[0].content(name)
            elif stem in (*_TIMETABLE, *_OPTIONAL):
                parts = [feed.read_whole(name) for feed in feeds]
                table = parts[0] if len(feeds) == 1 else _joined(files, stem, parts)
                found.tables[stem] = _without_repeats(table, stem)
        return found

    def ids(self, kind: str) -> set[str]:
        """Of one of `ID_FIELDS`, wherever they stand."""
        return {
            value
            for table in self.tables.values()
            for name in set(ID_FIELDS[kind]) & set(table.column_names)
            for value in pc.unique(table[name]).drop_null().to_pylist()
        }

    def remove(self, kind: str, ids: list[str]) -> None:
        """Every row that names one of them."""
        unwanted = pa.array(ids, pa.string())
        for stem, table in self.tables.items():
            for name in set(ID_FIELDS[kind]) & set(table.column_names):
                table = table.filter(pc.invert(pc.is_in(table[name], unwanted)))
            self.tables[stem] = table

    def append(self, stem: str, rows: pd.DataFrame) -> None:
        new = pa.table({name: pa.array(map(str, rows[name]), pa.string()) for name in rows})
        parts = [self.tables[stem], new] if stem in self.tables else [new]
        self.tables[stem] = pa.concat_tables(parts, promote_options="default")

    def save(self, path: Path, progress: Progress) -> None:
        files = {f"{stem}.txt": table for stem, table in self.tables.items() if len(table)}
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in (files | self.others).items():
                text = cancellable(partial(_as_bytes, content), progress)
                entry = zipfile.ZipInfo(name)  # undated, so that the bytes repeat
                archive.writestr(entry, text, zipfile.ZIP_DEFLATED, compresslevel=1)


def _joined(files: FeedSet, stem: str, parts: list[pa.Table]) -> pa.Table:
    if stem in ("agency", "routes"):  # a feed with one agency needs no id for it, but two do
        parts = [
            _with_agency(
                part, feed.read("agency.txt", "", "agency_id").text("agency_id")[:1].tolist()
            )
            for part, feed in zip(parts, files.feeds.values(), strict=True)
        ]
    table = files.joined(parts)
    return table.drop_columns([name for name in (FEED, "level_id") if name in table.column_names])


def _with_agency(table: pa.Table, own: list[str]) -> pa.Table:
    ids = pa.nulls(len(table), pa.string())
    if "agency_id" in table.column_names:
        ids, table = table["agency_id"], table.drop_columns(["agency_id"])
    return table.append_column("agency_id", ids.fill_null("".join(own) or "agency"))


def _without_repeats(table: pa.Table, stem: str) -> pa.Table:
    """Agencies publish them, and validators refuse them."""
    if stem not in (*_KEYS, *_SMALL) or not len(table):
        return table
    keys = [_KEYS[stem]] if _KEYS.get(stem) in table.column_names else table.column_names
    return table.filter(~table.select(keys).to_pandas().duplicated().to_numpy())


def _as_bytes(content: pa.Table | bytes) -> bytes:
    if isinstance(content, bytes):
        return content
    rows = pa.BufferOutputStream()
    pyarrow.csv.write_csv(content, rows, pyarrow.csv.WriteOptions(include_header=False))
    return f"{','.join(content.column_names)}\n".encode() + bytes(rows.getvalue())
