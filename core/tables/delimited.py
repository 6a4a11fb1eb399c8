"""Delimited text files, with any common separator and perhaps a title above the header."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from ..errors import InputError
from ..progress import Progress
from .numbers import UsualMark, mark_shown_by
from .sheet import data_rows, find_header, row_naming, usual_width

_SAMPLE_LINES = 200
_SEPARATORS = ",;\t|"
_SPREADSHEET_BYTES = 20_000_000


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
    # Bytes that do not decode are reported by the full read, which meets them all.
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        lines = [line.lstrip("\ufeff") for line in islice(file, _SAMPLE_LINES)]
    try:
        splits = {mark: _split(lines, mark) for mark in _SEPARATORS}
    except csv.Error as error:
        raise InputError(f"'{path.name}' is not a readable text table ({error}).") from error

    def fit(separator: str) -> tuple[bool, int, int]:
        rows = [row for row, _ in splits[separator]]
        width, count = usual_width(rows)
        return row_naming(rows, wanted) is not None, count * (width > 1), width

    separator = max(_SEPARATORS, key=fit)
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
    whole = columns is None or path.stat().st_size < _SPREADSHEET_BYTES
    try:
        try:
            table = pyarrow.csv.read_csv(path, **layout.arrow_options(None if whole else columns))
        except pa.ArrowInvalid:
            table, whole = _read_ragged(path, layout), True
    except UnicodeError as error:
        raise InputError(
            f"'{path.name}' is not {layout.encoding} text. Save it as 'CSV UTF-8', or choose its "
            "encoding in the layer's properties."
        ) from error
    except csv.Error as error:
        raise InputError(f"'{path.name}' is not a readable text table ({error}).") from error
    table = data_rows(table, f"'{path.name}'", progress) if whole else table
    return table.select(list(columns)) if columns else table


def _split(lines: list[str], separator: str) -> list[tuple[list[str], int]]:
    """Each row, with the number of lines read up to its end."""
    reader = csv.reader(lines, delimiter=separator)
    return [(row, reader.line_num) for row in reader]


def _usual_mark(rows: list[list[str]], separator: str) -> UsualMark:
    shown = mark_shown_by(cell for row in rows for cell in row)
    if separator == ",":  # a quoted "1,5" may be a decimal or a list, so it settles nothing
        return "." if shown in ("", ".") else ""
    return shown or ("unknown" if separator == ";" else "")


def _read_ragged(path: Path, layout: Layout) -> pa.Table:
    """The slower reading for rows of unequal length, which pyarrow can only skip."""
    width = len(layout.names)
    rows = []
    with path.open(encoding=layout.encoding, newline="") as file:
        reader = csv.reader(islice(file, layout.lines_above_data, None), delimiter=layout.separator)
        for row in reader:
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"Line {reader.line_num + layout.lines_above_data:,} of '{path.name}' has "
                    f"{len(row)} values but the header has {width}. Put quotes around values "
                    f"that contain '{layout.separator}'."
                )
            rows.append([cell if cell.strip() else None for cell in (row + [""] * width)[:width]])
    columns = [pa.array([row[n] for row in rows], pa.string()) for n in range(width)]
    return pa.table(columns, names=layout.names)
