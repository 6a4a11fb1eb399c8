"""The one reader of delimited text: users' tables, GTFS files and pieces of large files."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.csv

from ...errors import InputError
from ...progress import Progress
from .encodings import UTF_8, encoding_of
from .formulas import unguarded
from .layout import HEAD_BYTES, Layout, layout_of, naming_errors
from .sheet import closes_table, data_rows, note_rows_under_header

_BYTES_PER_BLOCK = 16 * 2**20  # from 32 MB up, each read costs fresh pages of memory
_SPREADSHEET_BYTES = 20_000_000
_FOOTER_BYTES = 50_000
_FULL_ROWS = 20
_MOST_LINES_OF_A_RECORD = 500


@dataclass(frozen=True)
class Rows:
    columns: pa.Table
    overfull: Sequence[int] = ()
    """The lines, counted from 0, that had more values than the header. They give empty rows."""


def file_encoding(path: Path) -> str:
    with path.open("rb") as file:
        return encoding_of(iter(lambda: file.read(HEAD_BYTES) + file.readline(), b""))


def find_layout(path: Path, wanted: Sequence[str], encoding: str = UTF_8) -> Layout:
    with path.open("rb") as file:
        return layout_of(file.read(HEAD_BYTES), path.name, wanted, encoding)


def read_delimited(
    path: Path, layout: Layout, columns: Sequence[str] | None, progress: Progress
) -> pa.Table:
    """The rows of data of a table that a person or a spreadsheet may have laid out, as text."""
    _require_whole(path, layout)
    # Only whole rows show which are empty or a total, and only spreadsheets write those.
    whole = not columns or path.stat().st_size < _SPREADSHEET_BYTES or _has_footer(path, layout)
    with path.open("rb") as file:
        table = read_rows(file, f"'{path.name}'", layout, None if whole else columns, progress)
    note_rows_under_header(layout.rows_under_header, f"'{path.name}'", progress)
    table = data_rows(table, f"'{path.name}'", progress) if whole else table
    return table.select(list(columns)) if columns else table


def read_rows(
    file: BinaryIO, name: str, layout: Layout, columns: Sequence[str] | None, progress: Progress
) -> pa.Table:
    """Every row below the header, as text. Rows that are short of cells get NULLs."""
    parts = [pa.schema(dict.fromkeys(columns or layout.names, pa.string())).empty_table()]
    with naming_errors(name, layout.encoding):
        if layout.encoding != UTF_8:
            progress.note(f"{name} is read in the encoding {layout.encoding}.")
            file = io.BytesIO(file.read().decode(layout.encoding).encode())
        file.seek(layout.data_start(file.read(HEAD_BYTES)))
        for block in _blocks(file):
            progress.check()
            rows = parse_lines(block, layout, columns or layout.names)
            if rows.overfull:
                start = file.tell() - len(block)
                file.seek(0)
                line = len(file.read(start).splitlines()) + rows.overfull[0]
                raise InputError(
                    f"Line {line + 1:,} of {name} has more values than the header's "
                    f"{len(layout.names)}. Put quotes around values that contain "
                    f"'{layout.separator}'."
                )
            parts.append(unguarded(rows.columns) if b"'" in block else rows.columns)
    return pa.concat_tables(parts[1:] or parts)


def parse_lines(
    data: bytes,
    layout: Layout,
    columns: Sequence[str],
    numbers: Sequence[str] = (),
    *,
    as_piece: bool = False,
) -> Rows:
    """Whole lines of UTF-8. The columns are text, but for those of the `numbers` that are clean.

    A piece of a large file is read on one thread, and gives a row for every line, so that a row's
    number tells its line.
    """
    data = data if b"\n" in data else data.replace(b"\r", b"\n")  # from an old Mac
    as_text = dict.fromkeys(layout.names, pa.string())

    def parse(text: bytes, types: dict[str, pa.DataType], *, multiline: bool) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=layout.names, use_threads=not as_piece),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=multiline,
                ignore_empty_lines=not as_piece,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=list(columns),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    for types in (as_text | dict.fromkeys(numbers, pa.float64()), as_text)[: 1 + bool(numbers)]:
        with suppress(pa.ArrowInvalid):
            table = parse(data, types, multiline=False)
            # A stray quote swallows the lines after it.
            if b'"' not in data or len(table) == data.count(b"\n", 0, -1) + 1:
                return Rows(table)
    data, overfull = _evened(data.decode(), layout)
    return Rows(parse(data, as_text, multiline=True), overfull)


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    """Of whole lines, which do not end within quotes."""
    while block := _whole_lines(file):
        lines, quotes = [block], block.count(b'"') if b'"' in block else 0
        while quotes % 2 and lines[-1] and len(lines) < _MOST_LINES_OF_A_RECORD:
            lines.append(file.readline())
            quotes += lines[-1].count(b'"')
        yield b"".join(lines)


def _whole_lines(file: BinaryIO) -> bytes:
    """In one read, as adding the end of the last line would copy them all."""
    start = file.tell()
    file.seek(start + _BYTES_PER_BLOCK)
    size = _BYTES_PER_BLOCK + len(file.readline())
    file.seek(start)
    return file.read(size)


def _evened(text: str, layout: Layout) -> tuple[bytes, list[int]]:
    """Every line with as many values as the header, and the lines that had too many.

    A record of several lines stands in its first, and leaves the others empty.
    """
    mark, width, overfull = layout.separator, len(layout.names), []
    cell = '(?:"[^"]*(?:""[^"]*)*"|[^"{0}][^{0}]*|)'.format(re.escape(mark))
    well_formed = re.compile(f"{cell}(?:{re.escape(mark)}{cell}){{{width - 1}}}")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
    for number, line in enumerate(lines):
        is_whole = well_formed.fullmatch(line) if '"' in line else line.count(mark) == width - 1
        if is_whole or not line:
            continue
        cells, length = _record(lines, number, mark, width)
        if any(map(str.strip, cells[width:])):
            overfull.append(number)
            cells = []
        cells = [cell if cell.strip() else "" for cell in cells] + [""] * width
        quoted = ('"' + cell.replace('"', '""') + '"' for cell in cells[:width])
        lines[number : number + length] = [mark.join(quoted), *[""] * (length - 1)]
    return "\n".join([*lines, ""]).encode(), overfull


def _record(lines: list[str], start: int, mark: str, width: int) -> tuple[list[str], int]:
    """The values that start at this line, and how many lines they take: one, unless quotes fit."""
    following = (lines[number] + "\n" for number in range(start, len(lines)))
    reader = csv.reader(islice(following, _MOST_LINES_OF_A_RECORD), delimiter=mark, strict=True)
    with suppress(csv.Error):
        if len(cells := next(reader)) <= width and reader.line_num > 1:
            return cells, reader.line_num
    return next(csv.reader([lines[start]], delimiter=mark, skipinitialspace=True)), 1


def _require_whole(path: Path, layout: Layout) -> None:
    """A long file of full rows that stops, with no line end, part of the way through one."""
    _, *lines, last = f"\n{_ending(path, layout)}".split("\n")
    marks, full = last.count(layout.separator), len(layout.names) - 1
    is_short = 0 < marks < full and not _has_footer(path, layout)
    full_rows = sum(line.count(layout.separator) >= full for line in lines[-_FULL_ROWS:])
    if is_short and full_rows == _FULL_ROWS:
        raise InputError(
            f"'{path.name}' ends in the middle of a row, so it was probably cut short. Copy or "
            "download it again or, if it is whole, complete its last line."
        )


def _has_footer(path: Path, layout: Layout) -> bool:
    last_line = _ending(path, layout).rstrip(f" \r\n{layout.separator}").rpartition("\n")[2]
    return closes_table(last_line.lstrip(layout.separator).split(layout.separator)[0].strip('"'))


def _ending(path: Path, layout: Layout) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _FOOTER_BYTES))
        return file.read().decode(layout.encoding, errors="replace")
