"""Tables as people lay them out: a title, a header, perhaps units, the data, perhaps totals."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ...progress import Progress
from ..column import Column
from ..names import find_name, folded, unique_names
from ..numbers import to_numbers

HEADER_SEARCH_ROWS = 30
_FOOTER = re.compile(
    r"((grand )?totals?|sum|summe|totaal|totale|合计|总计):?"
    r"|((data )?sources?|notes?|quelle|fuente|(资料|数据)来源|注) ?:.*|(\* |©|```).*"
)
_FIGURES = re.compile(r"\s*[-+]?\.?\d[\d\s.,:/eETZ+-]*")
_BRACKETED = re.compile(r"[(\[（].*[)\]）]")
_UNIT = re.compile(
    r"(?i)(?:(?:sq\.? ?|per )?(?:[kc]?m[2²]?|mm|mi(?:les?)?|met(?:re|er)s?|ft|ha|acres?|[smhd]|sec|"
    r"seconds?|mins?|minutes?|hrs?|hours?|days?|yrs?|years?|kph|mph|deg(?:rees?)?|°[cf]?|k?g|"
    r"[%$€£¥#]|usd|eur|gbp|cny|yuan|percent|count|number|persons?|people|jobs|trips|hh:mm(?::ss)?"
    r")[ ./]*)+"
)
_QUALTRICS_IDS = '{"ImportId"'

Rows = Sequence[Sequence[str]]


class Header(NamedTuple):
    names: list[str]
    rows_above_data: int
    rows_under: int = 0
    """Of units or questions, between the names and the data."""


def row_naming(rows: Rows, wanted: Sequence[str]) -> int | None:
    """The first row in which all the wanted field names stand."""
    for index, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if wanted and all(find_name(name, row) is not None for name in wanted):
            return index
    return None


def usual_width(rows: Rows) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter(len(row) for row in rows if row)
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def find_header(rows: Rows, wanted: Sequence[str]) -> Header:
    header, rows = row_naming(rows, wanted), rows[: 2 * HEADER_SEARCH_ROWS]
    if header is None:
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows[:HEADER_SEARCH_ROWS]]
        header = next((n for n, count in enumerate(filled) if 2 * count > max(filled)), 0)
        if _is_data(rows[header], rows[header + 1 :]):
            return Header(_names([""] * usual_width(rows)[0]), header)
    under = _rows_under_header(rows[header + 1 :])
    return Header(_names(rows[header]), header + 1 + under, under)


def note_rows_under_header(count: int, name: str, progress: Progress) -> None:
    if count:
        progress.note(f"{name}: passed over {count} row(s) of units or questions under the header.")


def filled_rows(table: pa.Table, name: str, progress: Progress) -> pa.Table:
    if table.num_columns and all(column.null_count for column in table.columns):
        filled = table.filter(reduce(pc.or_, (column.is_valid() for column in table.columns)))
        if len(filled) < len(table):
            progress.note(f"{name}: passed over {len(table) - len(filled):,} empty row(s).")
        table = filled
    return table


def data_rows(table: pa.Table, name: str, progress: Progress) -> pa.Table:
    """Without empty rows, and without closing rows of totals or notes."""
    table = filled_rows(table, name, progress)
    while len(table) > 1:
        last = next(column for column in table.columns if column[-1].is_valid)
        label = last[-1].as_py()
        # A value that other rows share is a category, whatever it is called.
        if not closes_table(str(label)) or pc.index(last, label).as_py() < len(last) - 1:
            break
        if _is_like_the_others(table):
            break
        progress.note(f"{name}: passed over a closing row.", private=f"It starts with '{label}'.")
        table = table.slice(0, len(table) - 1)
    return table


def _is_like_the_others(table: pa.Table) -> bool:
    """Whether the last row is complete and sums nothing up, as that of a stop named Total is."""
    if not all(column[-1].is_valid for column in table.columns):
        return False
    has_numbers = False
    for column in table.columns:
        with suppress(InputError):  # a column of words
            numbers = np.abs(to_numbers(Column(column, "", Progress())))
            others, last = numbers[:-1], numbers[-1]
            is_sum = np.isclose(last, np.nansum(others), rtol=0.02)
            if last and (is_sum or last > 1.5 * np.nanmax(others, initial=0)):
                return False
            has_numbers |= bool(np.isfinite(last))
    return has_numbers


def closes_table(first_cell: str) -> bool:
    """Whether a row that starts so is one of totals, or a note under the table."""
    return bool(_FOOTER.fullmatch(folded(first_cell)))


def blanks_as_null(table: pa.Table) -> pa.Table:
    cells = [
        pc.if_else(pc.equal(pc.utf8_trim_whitespace(c), ""), None, c)
        if c.type == pa.string()
        else c
        for c in table.columns
    ]
    return pa.table(cells, schema=table.schema)


def _names(cells: Iterable[str]) -> list[str]:
    """Blank ones are named as GDAL does."""
    return unique_names(cell.strip() or f"field_{n}" for n, cell in enumerate(cells, 1))


def _over_figures(row: Sequence[str], below: Rows) -> list[bool]:
    """Whether each cell stands above a column of numbers or times."""
    columns = ([r[n] for r in below if n < len(r) and r[n].strip()] for n in range(len(row)))
    return [2 * sum(map(bool, map(_FIGURES.fullmatch, cells))) > len(cells) for cells in columns]


def _is_data(row: Sequence[str], below: Rows) -> bool:
    """A file with no header starts with figures wherever the rows below have them."""
    if not any(map(_FIGURES.fullmatch, row)):
        return False
    tops = [cell for cell, over in zip(row, _over_figures(row, below), strict=True) if over]
    tops = [cell for cell in tops if cell.strip()]
    return bool(tops) and all(map(_FIGURES.fullmatch, tops))


def _rows_under_header(rows: Rows) -> int:
    for count, row in enumerate(rows[:2], 1):
        if row and all(cell.startswith(_QUALTRICS_IDS) for cell in row):
            return count
    return int(len(rows) > 1 and (_is_units(rows[0], rows[1:]) or _is_questions(rows[0], rows[1:])))


def _is_units(row: Sequence[str], below: Rows) -> bool:
    """Units above figures, and nothing else that is not in brackets."""
    columns = zip(map(str.strip, row), _over_figures(row, below), strict=True)
    cells = [(cell, over) for cell, over in columns if cell not in ("", "-")]
    return bool(cells) and all(
        _BRACKETED.fullmatch(cell) or (over and _UNIT.fullmatch(cell)) for cell, over in cells
    )


def _is_questions(row: Sequence[str], below: Rows) -> bool:
    """Several words above each column of figures, as survey tools export them."""
    tops = [cell for cell, over in zip(row, _over_figures(row, below), strict=True) if over]
    return bool(tops) and all(len(cell.split()) > 1 for cell in tops) and "?" in "".join(row)
