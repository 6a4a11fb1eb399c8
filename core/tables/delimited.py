"""Delimited text files, with any common separator and perhaps a title above the header."""

import csv
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.csv

from ..errors import InputError
from ..progress import Progress
from .numbers import UsualMark, mark_shown_by
from .sheet import blanks_as_null, closes_table, data_rows, find_header, row_naming, usual_width

_SAMPLE_LINES = 200
_SEPARATORS = ",;\t|"
_SPREADSHEET_BYTES = 20_000_000
_FOOTER_BYTES = 10_000
_RAGGED_ROWS_PER_PART = 2_000


@dataclass(frozen=True)
class Layout:
    separator: str
    lines_above_data: int
    names: list[str]
    usual_mark: UsualMark
    encoding: str

    def arrow_options(self, columns: Sequence[str] | None = None) -> dict[str, Any]:
        """Arguments for pyarrow's CSV readers that give these columns, as text."""
        return {
            "read_options": pyarrow.csv.ReadOptions(
                skip_rows=self.lines_above_data, column_names=self.names, encoding=self.encoding
            ),
            "parse_options": pyarrow.csv.ParseOptions(
                delimiter=self.separator, newlines_in_values=True
            ),
            "convert_options": pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(self.names, pa.string()),
                include_columns=list(columns or self.names),
                null_values=[""],
                strings_can_be_null=True,
            ),
        }


def find_layout(path: Path, wanted: Sequence[str], encoding: str = "utf-8") -> Layout:
    with _as_text(path, encoding) as file:
        lines = [line.lstrip("\ufeff") for line in islice(file, _SAMPLE_LINES)]
        marks = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
        splits = {mark: _split(lines, mark) for mark in marks or ","}

    def fit(separator: str) -> tuple[bool, int, int]:
        rows = [row for row, _ in splits[separator]]
        width, count = usual_width(rows)
        return row_naming(rows, wanted) is not None, count * (width > 1), width

    separator = max(splits, key=fit)
    rows = [row for row, _ in splits[separator]]
    if not any(map(any, rows)):
        raise InputError(f"'{path.name}' is empty. Choose a file with a header and rows.")
    names, rows_above = find_header(rows, wanted)
    lines_above = splits[separator][rows_above - 1][1] if rows_above else 0
    return Layout(separator, lines_above, names, _usual_mark(rows, separator), encoding)


def read_delimited(
    path: Path, layout: Layout, columns: Sequence[str] | None, progress: Progress
) -> pa.Table:
    """The columns as text. Rows that are short of cells get NULLs."""
    # Only whole rows show which are empty or a total, and only spreadsheets write those.
    whole = not columns or path.stat().st_size < _SPREADSHEET_BYTES or _has_footer(path, layout)
    try:
        table = pyarrow.csv.read_csv(path, **layout.arrow_options(None if whole else columns))
    except (pa.ArrowInvalid, UnicodeError):
        table, whole = _read_ragged(path, layout, progress), True
    table = data_rows(table, f"'{path.name}'", progress) if whole else table
    return table.select(list(columns)) if columns else table


@contextmanager
def _as_text(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield file
    except UnicodeError as error:
        raise InputError(
            f"'{path.name}' is not {encoding.upper()} text. Save it as 'CSV UTF-8', or choose its "
            "encoding in the layer's properties."
        ) from error
    except csv.Error as error:
        raise InputError(f"'{path.name}' is not a readable text table ({error}).") from error


def _has_footer(path: Path, layout: Layout) -> bool:
    with path.open("rb") as file:
        file.seek(-_FOOTER_BYTES, os.SEEK_END)
        ending = file.read().decode(layout.encoding, errors="replace")
    last_line = ending.rstrip(f" \r\n{layout.separator}").rpartition("\n")[2]
    return closes_table(last_line.lstrip(layout.separator).split(layout.separator)[0].strip('"'))


def _split(lines: list[str], separator: str) -> list[tuple[list[str], int]]:
    """Each row, with the number of lines read up to its end."""
    reader = csv.reader(lines, delimiter=separator)
    return [(row, reader.line_num) for row in reader]


def _usual_mark(rows: list[list[str]], separator: str) -> UsualMark:
    cells = (cell for row in rows for cell in row)
    if separator == ",":  # a quoted "1,5" may be a decimal or a list, so it settles nothing
        return "." if mark_shown_by(c for c in cells if "," in c) in ("", ".") else ""
    return mark_shown_by(cells) or ("unknown" if separator == ";" else "")


def _read_ragged(path: Path, layout: Layout, progress: Progress) -> pa.Table:
    """The slower reading for rows of unequal length, which pyarrow can only skip."""
    width, parts = len(layout.names), []
    schema = pa.schema(dict.fromkeys(layout.names, pa.string()))
    with _as_text(path, layout.encoding) as file:
        reader = csv.reader(islice(file, layout.lines_above_data, None), delimiter=layout.separator)

        def fitted(row: list[str]) -> list[str]:
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"Line {reader.line_num + layout.lines_above_data:,} of '{path.name}' has "
                    f"{len(row)} values but the header has {width}. Put quotes around values "
                    f"that contain '{layout.separator}'."
                )
            return (row + [""] * width)[:width]

        rows = (row if len(row) == width else fitted(row) for row in reader)
        while part := list(islice(rows, _RAGGED_ROWS_PER_PART)):
            progress.check()
            parts.append(pa.table(list(zip(*part, strict=True)), schema=schema))
    return blanks_as_null(pa.concat_tables(parts or [schema.empty_table()]))
