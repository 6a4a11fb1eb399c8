"""CSV and Parquet files of any size, cut into pieces that are read one by one."""

import gzip
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...errors import InputError, listed
from ...tables.files.delimited import Rows, parse_lines
from ...tables.files.encodings import UTF_8, encoding_of
from ...tables.files.layout import Layout, layout_of, naming_errors
from ...tables.files.parquet import open_parquet
from ...tables.names import find_name
from ...tables.numbers import UsualMark

ROWS_PER_CHUNK = 2_000_000
BYTES_PER_PIECE = 28 * 2**20  # from 32 MB up, each read costs fresh pages of memory
_HEAD_ROWS, _HEAD_BYTES = 2000, 200_000
_TYPICAL_COMPRESSION = 6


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

    def chunks(self, numbers: Sequence[str] = (), head: bool = False) -> Iterator[Rows]:
        """Under the names that were asked for, with a row for each line of text.

        Text stays text, except clean `numbers`. With `head` they are small, for a first look.
        """
        with _naming_errors(Path(self.path)):
            if self.layout is None:
                yield from self._parquet_chunks(_HEAD_ROWS if head else ROWS_PER_CHUNK)
                return
            size = _HEAD_BYTES if head else 2 * BYTES_PER_PIECE
            with _open(Path(self.path)) as file:
                file.seek(self.start)
                while data := file.read(min(size, self.end - file.tell())):
                    data += b"" if data.endswith(b"\n") else file.readline()
                    yield self._text_chunk(data, self.layout, numbers)

    def _parquet_chunks(self, size: int) -> Iterator[Rows]:
        groups, columns = range(self.start, self.end), list(set(self.names.values()))
        with open_parquet(self.path) as file:
            for batch in file.iter_batches(size, groups, columns, use_threads=False):
                yield Rows(self._as_asked(batch))

    def _text_chunk(self, data: bytes, layout: Layout, numbers: Sequence[str]) -> Rows:
        encoding = encoding_of([data]) if layout.encoding == UTF_8 else layout.encoding
        with naming_errors(f"File '{self.name}'", encoding):
            data = data if encoding == UTF_8 else data.decode(encoding).encode()
        wanted, typed = list(set(self.names.values())), [self.names[name] for name in numbers]
        rows = parse_lines(data, layout, wanted, typed, as_piece=True)
        return replace(rows, columns=self._as_asked(rows.columns))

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
    except (OSError, EOFError, pa.ArrowException) as error:
        raise InputError(
            f"File '{path.name}' cannot be read ({error}). Mend it, or move it away."
        ) from None


def _cut_parquet(path: Path, wanted: Sequence[str]) -> list[Piece]:
    with open_parquet(path) as file:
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
    with _open(path) as file:
        head = file.read(_HEAD_BYTES) + file.readline(_HEAD_BYTES)
        if b"\0" in head[:100]:  # the lines of UTF-16 cannot be found without decoding it all
            raise InputError(
                f"File '{path.name}' is UTF-16, or neither text nor Parquet. Save it as UTF-8, or "
                "open it in Stay points, which takes any layer."
            )
        layout = layout_of(head, path.name, wanted, encoding_of([head]))
        names = _resolve(path, wanted, layout.names)
        line_bytes = len(head) / len(head.splitlines())
        edges = [layout.data_start(head)]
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
