"""CSV and Parquet files of any size, cut into pieces that are read one by one."""

import csv
import gzip
import io
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from ..errors import InputError, listed
from ..tables.delimited import Layout, find_layout
from ..tables.names import find_name
from ..tables.numbers import UsualMark

ROWS_PER_CHUNK = 2_000_000
BYTES_PER_PIECE = 28 * 2**20  # from 32 MB up, each read costs fresh pages of memory
_HEAD_ROWS, _HEAD_BYTES = 2000, 200_000
_MOST_LINES_OF_A_RECORD = 20
_TYPICAL_COMPRESSION = 6


@dataclass(frozen=True)
class Chunk:
    columns: pa.Table
    """Under the names that were asked for. Each line of a text file is a row."""
    overfull: Sequence[int] = ()
    """Rows that had more values than the header, and are now empty."""


@dataclass(frozen=True)
class Piece:
    path: str
    names: dict[str, str]
    """The file's column for each name that was asked for."""
    start: int
    end: int
    """Row groups of a Parquet file, bytes of a text file."""
    expected_rows: int
    layout: Layout | None = None
    """None for Parquet."""

    @property
    def name(self) -> str:
        return Path(self.path).name

    @property
    def usual_mark(self) -> UsualMark:
        return self.layout.usual_mark if self.layout else ""

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        """For work on its columns, whose errors do not know the file."""
        with _naming_errors(Path(self.path)):
            try:
                yield
            except InputError as error:
                raise InputError(f"File '{self.name}', {error}") from None

    def chunks(self, numbers: Sequence[str] = (), head: bool = False) -> Iterator[Chunk]:
        """Text stays text, except clean `numbers`. With `head` they are small, for a first look."""
        with _naming_errors(Path(self.path)):
            if self.layout is None:
                yield from self._parquet_chunks(_HEAD_ROWS if head else ROWS_PER_CHUNK)
                return
            size = _HEAD_BYTES if head else 2 * BYTES_PER_PIECE
            with _open(Path(self.path)) as file:
                file.seek(self.start)
                while data := file.read(min(size, self.end - file.tell())):
                    data += b"" if data.endswith(b"\n") else file.readline()
                    data = data if b"\n" in data else data.replace(b"\r", b"\n")  # from a Mac
                    yield self._text_chunk(data, self.layout, numbers)

    def _parquet_chunks(self, size: int) -> Iterator[Chunk]:
        groups, columns = range(self.start, self.end), list(set(self.names.values()))
        with pyarrow.parquet.ParquetFile(self.path, pre_buffer=False) as file:
            for batch in file.iter_batches(size, groups, columns, use_threads=False):
                yield Chunk(self._as_asked(batch))

    def _text_chunk(self, data: bytes, layout: Layout, numbers: Sequence[str]) -> Chunk:
        options = replace(layout, lines_above_data=0).arrow_options([*set(self.names.values())])
        options["read_options"].use_threads = options["parse_options"].ignore_empty_lines = False
        options["parse_options"].newlines_in_values = False
        as_text = dict.fromkeys(layout.names, pa.string())
        try:
            typed = {self.names[name]: pa.float64() for name in numbers}
            options["convert_options"].column_types = as_text | typed
            table = pyarrow.csv.read_csv(pa.BufferReader(data), **options)
            # A stray quote swallows the lines after it.
            if b'"' not in data or len(table) == data.count(b"\n", 0, -1) + 1:
                return Chunk(self._as_asked(table))
        except pa.ArrowInvalid:
            options["convert_options"].column_types = as_text
        data, overfull = _evened(data, layout)
        table = pyarrow.csv.read_csv(pa.BufferReader(data), **options)
        return Chunk(self._as_asked(table), overfull)

    def _as_asked(self, table: Any) -> pa.Table:
        columns = {asked: table[name] for asked, name in self.names.items()}
        for name, values in columns.items():
            if pa.types.is_dictionary(values.type):
                columns[name] = values.cast(values.type.value_type)
        return pa.table(columns)


def cut_file(path: Path, wanted: Sequence[str]) -> list[Piece]:
    with _naming_errors(path):
        if path.suffix.lower() in (".parquet", ".pq"):
            return _cut_parquet(path, wanted)
        return _cut_text(path, wanted)


@contextmanager
def _naming_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(f"File '{path.name}' is not UTF-8 text. Save it as such.") from None
    except (OSError, EOFError, csv.Error, pa.ArrowException) as error:
        raise InputError(
            f"File '{path.name}' cannot be read ({error}). Mend it, or move it away."
        ) from None


def _cut_parquet(path: Path, wanted: Sequence[str]) -> list[Piece]:
    with pyarrow.parquet.ParquetFile(path) as file:
        names, about = _resolve(path, wanted, file.schema_arrow.names), file.metadata
    pieces, start, rows = [], 0, 0
    for group in range(about.num_row_groups):
        rows += about.row_group(group).num_rows
        if rows and (2 * rows > ROWS_PER_CHUNK or group + 1 == about.num_row_groups):
            pieces.append(Piece(str(path), names, start, group + 1, rows))
            start, rows = group + 1, 0
    return pieces


def _cut_text(path: Path, wanted: Sequence[str]) -> list[Piece]:
    size, zipped = path.stat().st_size, path.suffix.lower() == ".gz"
    with _open(path) as file, tempfile.TemporaryDirectory() as folder:
        head = (file.read(_HEAD_BYTES) + file.readline(_HEAD_BYTES)).splitlines(keepends=True)
        if head and b"\0" in head[0]:
            raise InputError(
                f"File '{path.name}' is neither UTF-8 text nor Parquet. Save it as one of those, "
                "or open it in Stay points, which takes any layer."
            )
        unzipped = Path(folder) / path.name
        unzipped.write_bytes(b"".join(head))
        layout = find_layout(unzipped, wanted)
        names = _resolve(path, wanted, layout.names)
        line_bytes = file.tell() / len(head)
        edges = [sum(map(len, head[: layout.lines_above_data]))]
        if zipped:  # it can only be read from its start
            rows = round(_TYPICAL_COMPRESSION * size / line_bytes)
            return [Piece(str(path), names, edges[0], 2**62, rows, layout)]
        while edges[-1] < size:
            file.seek(edges[-1] + BYTES_PER_PIECE - 1)
            edges.append(min(size, file.tell() + len(file.readline())))
    return [
        Piece(str(path), names, start, end, round((end - start) / line_bytes), layout)
        for start, end in pairwise(edges)
    ]


def _open(path: Path) -> io.BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _resolve(path: Path, wanted: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    found = {}
    for name in wanted:
        if (match := find_name(name, names)) is None:
            raise InputError(
                f"File '{path.name}' has no column '{name}'. Choose one of {listed(names, 30)}."
            )
        found[name] = match
    return found


def _evened(data: bytes, layout: Layout) -> tuple[bytes, list[int]]:
    """Every line with as many values as the header, and the lines that had too many.

    A record of several lines stands in its first, and leaves the others empty.
    """
    mark, width, overfull = layout.separator, len(layout.names), []
    lines = data.decode().replace("\r", "").removesuffix("\n").split("\n")
    for number, line in enumerate(lines):
        if line.count(mark) == width - 1 and '"' not in line:
            continue
        cells, length = _record(lines[number : number + _MOST_LINES_OF_A_RECORD], mark, width)
        if any(map(str.strip, cells[width:])):
            overfull.append(number)
            cells = []
        quoted = ('"' + cell.replace('"', '""') + '"' for cell in (cells + [""] * width)[:width])
        lines[number : number + length] = [mark.join(quoted), *[""] * (length - 1)]
    return "\n".join(lines).encode(), overfull


def _record(lines: list[str], mark: str, width: int) -> tuple[list[str], int]:
    """The first record's values, and how many lines it takes: one, unless its quotes fit."""
    reader = csv.reader(lines, delimiter=mark, strict=True)
    with suppress(csv.Error):
        if len(cells := next(reader)) == width:
            return cells, reader.line_num
    return next(csv.reader(lines[:1], delimiter=mark)), 1
