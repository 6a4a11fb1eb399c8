"""How a delimited text file is laid out: its separator, and perhaps a title above the header."""

import codecs
import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from ...errors import InputError
from ..numbers import UsualMark, mark_shown_by
from .sheet import find_header, row_naming, usual_width

HEAD_BYTES = 2**20
_SAMPLE_LINES = 200
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Layout:
    separator: str
    lines_above_data: int
    names: list[str]
    usual_mark: UsualMark
    encoding: str
    rows_under_header: int = 0
    """Of units or questions, which are no data."""

    def data_start(self, head: bytes) -> int:
        """The offset of the first byte of data."""
        above = head.splitlines(keepends=True)[: self.lines_above_data]
        return sum(map(len, above)) or len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)


def layout_of(head: bytes, name: str, wanted: Sequence[str], encoding: str) -> Layout:
    """From the start of the file."""
    with naming_errors(f"'{name}'", encoding):
        text = io.StringIO(codecs.getincrementaldecoder(encoding)().decode(head), newline="")
        lines = [line.lstrip("\ufeff") for line in islice(text, _SAMPLE_LINES)]
        marks = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
        splits = {mark: _split(lines, mark) for mark in marks or ","}

    def fit(separator: str) -> tuple[bool, int, int]:
        rows = [row for row, _ in splits[separator]]
        width, count = usual_width(rows)
        return row_naming(rows, wanted) is not None, (count if width > 1 else 0), width

    separator = max(splits, key=fit)
    rows = [row for row, _ in splits[separator]]
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"'{name}' is empty. Choose a file with a header and rows.")
    header = find_header(rows, wanted)
    lines_above = splits[separator][header.rows_above_data - 1][1] if header.rows_above_data else 0
    mark = _usual_mark(rows, separator)
    return Layout(separator, lines_above, header.names, mark, encoding, header.rows_under)


@contextmanager
def naming_errors(name: str, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding.upper()} text. Save it as 'CSV UTF-8', or choose its "
            "encoding in the layer's properties."
        ) from error
    except csv.Error as error:
        raise InputError(f"{name} is not a readable text table ({error}).") from error


def _split(lines: list[str], separator: str) -> list[tuple[list[str], int]]:
    """Each row, with the number of lines read up to its end."""
    reader = csv.reader(lines, delimiter=separator)
    return [(row, reader.line_num) for row in reader]


def _usual_mark(rows: list[list[str]], separator: str) -> UsualMark:
    cells = (cell for row in rows for cell in row)
    if separator == ",":  # a quoted "1,5" may be a decimal or a list, so it settles nothing
        return "." if mark_shown_by(c for c in cells if "," in c) in ("", ".") else ""
    return mark_shown_by(cells) or ("unknown" if separator == ";" else "")
