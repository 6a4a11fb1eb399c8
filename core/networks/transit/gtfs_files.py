"""The text files of a GTFS feed, in a ZIP or a folder."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Array, Floats, Integers
from ...errors import InputError, listed
from ...progress import Progress
from ...tables.column import Column
from ...tables.files.delimited import read_rows
from ...tables.files.encodings import encoding_of
from ...tables.files.layout import HEAD_BYTES, layout_of
from ...tables.files.sheet import blanks_as_null, filled_rows
from ...tables.numbers import to_numbers
from ...tables.times.time_text import read_clock_times
from ...threads import cancellable

_MOST_BYTES = 4e9
_LONG_TIME = re.compile(r"([12]?\d\d):([0-5]\d):([0-5]\d)", re.ASCII)


@dataclass(frozen=True)
class FeedFile:
    """All values are text, so that the ids 007 and 7 stay two."""

    where: str
    table: pa.Table
    progress: Progress

    def __len__(self) -> int:
        return len(self.table)

    def column(self, name: str) -> Column:
        return Column(self.table[name], f"{self.where}, field '{name}'", self.progress)

    def text(self, name: str) -> Array:
        return self.table[name].fill_null("").to_numpy()

    def numbers(self, name: str) -> Floats:
        if self.table[name].null_count == len(self):
            return np.full(len(self), np.nan)
        return to_numbers(self.column(name), ".", ".")

    def degrees(self, prefix: str) -> Floats:
        """Longitude and latitude. NaN off the earth, and at 0, 0, which stands for unknown."""
        lonlat = np.column_stack([self.numbers(f"{prefix}_{axis}") for axis in ("lon", "lat")])
        on_earth = (np.abs(lonlat) <= (180, 90)).all(axis=1, keepdims=True)
        return np.where(on_earth & lonlat.any(axis=1, keepdims=True), lonlat, np.nan)

    def indices_in(self, name: str, ids: pd.Index) -> Integers:
        """Each row's index among the ids, or -1."""
        distinct, codes = self.column(name).distinct()
        return np.append(ids.get_indexer(distinct.to_pylist()), -1)[codes]

    def seconds(self, name: str) -> Floats:
        if not len(self):
            return np.zeros(0)
        column = self.column(name)
        distinct, codes = column.distinct()
        clock, _, unreadable = read_clock_times(distinct)
        for row in np.flatnonzero(unreadable):  # a train may run for days
            if long := _LONG_TIME.fullmatch(distinct[row].as_py()):
                clock[row], unreadable[row] = (
                    np.dot([*map(int, long.groups())], [3600, 60, 1]),
                    False,
                )
        seconds = np.append(clock, np.nan)[codes]
        advice = "Write them as 08:15:00."
        column.report_unreadable(np.append(unreadable, False)[codes], seconds, "times", advice)
        return seconds

    def days(self, name: str) -> Floats:
        """Since 1970."""
        dates = pc.strptime(self.table[name], "%Y%m%d", "s", error_is_null=True)
        if dates.null_count:
            example = listed(self.text(name)[dates.is_null().to_numpy()][:1])
            raise self.column(name).error(f"{example} is not a date. Write it as 20240326.")
        return dates.to_numpy().astype("datetime64[D]").astype(int)

    def distinct(self, name: str) -> "FeedFile":
        """The first row of each id."""
        first = ~pd.Index(self.text(name)).duplicated()
        return FeedFile(self.where, self.table.filter(first), self.progress)


@dataclass(frozen=True)
class FeedFiles:
    path: Path
    """A ZIP, a folder, or any of the text files in one."""
    progress: Progress

    def error(self, problem: str) -> InputError:
        return InputError(f"GTFS feed '{self.path.name}': {problem}")

    def has(self, name: str) -> bool:
        return name in self.names()

    def names(self) -> list[str]:
        """Of its files, in lower case."""
        with self._opened() as files:
            return list(files)

    def read_whole(self, name: str) -> pa.Table:
        """Every field, as text. An absent file has none."""
        content = self.content(name)
        if not content:
            return pa.table({})
        table = cancellable(lambda: self._table(name, content, "", None), self.progress)
        return filled_rows(table, f"GTFS feed '{self.path.name}', {name}", self.progress)

    def read(self, name: str, needed: str, others: str = "", *, required: bool = False) -> FeedFile:
        """The fields named in `needed`, and in `others` where present. An absent file is empty."""
        content = self.content(name)
        fields, where = f"{needed} {others}".split(), f"GTFS feed '{self.path.name}', {name}"
        table = pa.schema(dict.fromkeys(fields, pa.string())).empty_table()
        if content:
            table = cancellable(lambda: self._table(name, content, needed, fields), self.progress)
            table = filled_rows(table, where, self.progress)
        if required and not len(table):
            problem = f"{name} has no rows" if content else f"it has no {name}"
            raise self.error(f"{problem}. Choose a complete feed.")
        return FeedFile(where, table, self.progress)

    def _table(self, name: str, content: bytes, needed: str, fields: list[str] | None) -> pa.Table:
        layout = layout_of(content[:HEAD_BYTES], name, needed.split(), encoding_of([content]))
        layout = replace(layout, names=[field.lower() for field in layout.names])
        if missing := [field for field in needed.split() if field not in layout.names]:
            raise self.error(f"{name} has no field '{missing[0]}', which GTFS requires. Add it.")
        fields = fields or layout.names
        present = [field for field in fields if field in layout.names]
        where = f"GTFS feed '{self.path.name}', {name},"
        table = read_rows(io.BytesIO(content), where, layout, present, self.progress)
        absent = pa.nulls(len(table), pa.string())
        columns = [pc.utf8_trim_whitespace(table[f]) if f in present else absent for f in fields]
        return blanks_as_null(pa.table(columns, fields))

    def content(self, name: str) -> bytes:
        """Empty for a file that is absent or blank."""

        def read() -> bytes:
            with self._opened() as files:
                size, read_bytes = files.get(name, (0, bytes))
                self._require_size(name, size)
                return read_bytes()

        content = cancellable(read, self.progress.part(0, 0))
        return content if content[:100].strip(b"\xef\xbb\xbf \r\n") else b""

    @contextmanager
    def _opened(self) -> Iterator[dict[str, tuple[int, Callable[[], bytes]]]]:
        """Each file's size and reader."""
        try:
            if self.path.is_dir() or self.path.suffix.lower() == ".txt":
                folder = self.path if self.path.is_dir() else self.path.parent
                files = filter(Path.is_file, folder.iterdir())
                yield {file.name.lower(): (file.stat().st_size, file.read_bytes) for file in files}
                return
            with zipfile.ZipFile(self.path) as archive:
                entries = {PurePosixPath(e.filename.lower()): e for e in archive.infolist()}
                inner = self._folder(list(entries))
                yield {
                    path.name: (entry.file_size, partial(archive.read, entry))
                    for path, entry in entries.items()
                    if path.parent == inner
                }
        except (
            zipfile.BadZipFile,
            zlib.error,
            RuntimeError,
            OSError,
            EOFError,
            ValueError,
        ) as error:
            raise self.error(
                f"it cannot be opened ({error}). Choose a ZIP file, or the stops.txt in a folder."
            ) from error

    def _folder(self, files: list[PurePosixPath]) -> PurePosixPath:
        """Zipping the folder rather than its files puts them a level down."""
        folders = [file.parent for file in files if file.name == "stops.txt"]
        inner = folders or [file for file in files if file.suffix == ".zip"]
        if PurePosixPath() in folders or not inner:
            return PurePosixPath()
        if len(folders) != 1:
            raise self.error(
                f"it packs the feed(s) {listed(inner)}. Unpack it, and choose one or the folder "
                "that holds them."
            )
        return folders[0]

    def _require_size(self, name: str, size: int) -> None:
        if size > _MOST_BYTES:
            raise self.error(
                f"{name} has {size / 1e9:,.1f} GB, and the limit is {_MOST_BYTES / 1e9:g} GB. Cut "
                "the feed down to your agency or region."
            )
