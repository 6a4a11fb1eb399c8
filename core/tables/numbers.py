"""Text that is a number is a number, however it was punctuated."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats, Mask
from .column import BLANKS, Column
from .templates import Templates
from .text import lower_case

DecimalMark = Literal["", ".", ","]
"""Empty: work it out from the values."""
UsualMark = Literal[DecimalMark, "unknown"]
"""That of the rest of the file. Unknown where even 1.234 may be in thousands, as between
semicolons."""

_NUMBER_CHARACTERS = re.compile("[-+\u2212 0-9.,'\u2019e%()$£€¥]+")
_RESPELLINGS = [
    (re.compile("\u2212"), "-"),
    (re.compile("(?<=[0-9])[ '\u2019](?=[0-9]{3}(?![0-9e]))"), ""),  # between thousands
    (re.compile(r"^\((.*\d.*)\)$|^(\$?[\d.,]+)-$"), r"-\1\2"),  # as accountants write negatives
    (re.compile(r"^(-?)[$£€¥] ?| ?[$£€¥]$"), r"\1"),
]
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_AT_LEAST, _AT_MOST = re.compile(r"^(\$?\d[\d.,]*)\+$"), re.compile(r"\$?\d[\d.,]*-")
_GROUPED_BOUND = re.compile(r"\$?9{1,3}(,\d{3})+\+|\$?9,999-")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_AMBIGUOUS = r"[+-]?[1-9]\d{{0,2}}[{marks}]\d{{3}} ?%?"
_ONLY_DECIMAL = r"-?([\d{group}]+[{mark}](\d\d?|\d{{4,}})|(0|\d{{4,}})[{mark}]\d+)"
_NO_DATA_FROM = 1e38  # zonal statistics and ArcGIS leave a float's extreme for "no data"
_SAMPLE_SIZE = 100_000
_SHARE_OF_NUMBERS = 0.95
_YES_NO = {"true": 1, "yes": 1, "false": 0, "no": 0}


def to_numbers(column: Column, mark: DecimalMark = "", usual_mark: UsualMark = "") -> Floats:
    """Floats, NaN where unknown. `usual_mark` settles values that could be read both ways."""
    if (plain := plain_numbers(column, mark, usual_mark)) is not None:
        return plain
    if not column.is_text:
        raise column.error("it does not hold numbers. Choose another field.")

    distinct, codes = column.distinct()
    written = Templates.of(lower_case(distinct))
    templates = written.respelt(_plain_bound).respelt(_tidy)
    mark = mark or _decimal_mark(templates, usual_mark, column)
    numbers = _parse(templates, mark)
    if (bounds := _bounds(written, numbers)).any():
        numbers[bounds] = np.abs(numbers[bounds])
        column.progress.note(
            f"{column.where}: {np.append(bounds, False)[codes].sum():,} value(s) such as "
            f"'{written.first(bounds)}' are bounds, and count as the number itself."
        )
    blank = templates.map(BLANKS.__contains__)
    values: Floats = np.append(numbers, np.nan)[codes]
    unreadable = np.append(np.isnan(numbers) & ~blank, False)[codes]
    column.report_unreadable(unreadable, values, "numbers", "Choose a field that holds numbers.")
    return values


def plain_numbers(
    column: Column, mark: DecimalMark = "", usual_mark: UsualMark = ""
) -> Floats | None:
    """The numbers, if every value is one as it stands, which is by far the commonest case."""
    doubtful = column.is_text and (mark or usual_mark) in (",", "unknown")
    if not (doubtful and pc.any(pc.match_substring(column.values, ".")).as_py()):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return _finite(column.cast(pa.float64(), safe=False))
    return None


def holds_numbers(column: Column) -> bool:
    """Whether nearly all of the column is numbers rather than words."""
    if not column.is_text:
        return not pa.types.is_temporal(column.values.type)
    sample = column.values.drop_null().slice(0, _SAMPLE_SIZE)
    if plain_numbers(replace(column, values=sample)) is not None:
        return True
    distinct, counts = pc.value_counts(sample).flatten()
    templates, counts = Templates.of(lower_case(distinct)).respelt(_tidy), counts.to_numpy()
    filled = ~templates.map(BLANKS.__contains__)
    numbers = _readable(templates, ".") | _readable(templates, ",")
    return bool(counts[numbers].sum() >= _SHARE_OF_NUMBERS * counts[filled].sum())


def mark_shown_by(cells: Iterable[str]) -> UsualMark:
    """That of the cells which can be read in only one way. Empty if there are none."""
    text = set(map(str.strip, cells))
    point, comma = (
        any(map(re.compile(_ONLY_DECIMAL.format(mark=mark, group=group)).fullmatch, text))
        for mark, group in (".,", ",.")
    )
    return "unknown" if point and comma else "." if point else "," if comma else ""


def _finite(values: pa.Array | pa.ChunkedArray) -> Floats:
    numbers = values.to_numpy(zero_copy_only=False)
    unknown = (numbers > _NO_DATA_FROM) | (numbers < -_NO_DATA_FROM)
    return np.where(unknown, np.nan, numbers) if unknown.any() else np.require(numbers, None, "W")


def _bounds(written: Templates, numbers: Floats) -> Mask:
    """Among distinct values, a census's "250,000+", and its "2,500-" below all the others."""
    at_most = written.matches(_AT_MOST)
    if at_most.sum() != 1 or (numbers[~at_most] < -numbers[at_most]).any():
        at_most[:] = False  # accountants' negatives
    return (written.matches(_AT_LEAST) | at_most) & np.isfinite(numbers)


def _plain_bound(template: str) -> str:
    """A census groups the thousands of its bounds, even where the other numbers have none."""
    if _GROUPED_BOUND.fullmatch(template):
        template = template.replace(",", "")
    return _AT_LEAST.sub(r"\1", template)


def _tidy(template: str) -> str:
    if _NUMBER_CHARACTERS.fullmatch(template):
        for pattern, replacement in _RESPELLINGS:
            template = pattern.sub(replacement, template)
    return template


def _as_plain_number(template: str, mark: str) -> str | None:
    """With a decimal point and nothing between thousands. None if it is no number."""
    if not _NUMBER_CHARACTERS.fullmatch(template):
        return None
    template, between_thousands = template.rstrip(" %"), "," if mark == "." else "."
    if _GROUPED[mark].fullmatch(template):
        template = template.replace(between_thousands, "")
    plain = template.replace(mark, ".")
    return plain if between_thousands not in template and _NUMBER.fullmatch(plain) else None


def _readable(templates: Templates, mark: str) -> Mask:
    return templates.map(lambda template: _as_plain_number(template, mark) is not None)


def _parse(templates: Templates, mark: str) -> Floats:
    numbers = _finite(templates.floats(lambda template: _as_plain_number(template, mark)))
    numbers[templates.map(lambda template: template.endswith("%"))] /= 100
    answers = templates.map(lambda template: _YES_NO.get(template, np.nan), float)
    return np.where(np.isnan(answers), numbers, answers)


def _decimal_mark(templates: Templates, usual_mark: UsualMark, column: Column) -> DecimalMark:
    by_point, by_comma = (_readable(templates, mark) for mark in ".,")
    only_point, only_comma = by_point & ~by_comma, by_comma & ~by_point
    if only_point.any() and only_comma.any():
        raise column.error(
            f"it mixes decimal points ('{templates.first(only_point)}') and decimal commas "
            f"('{templates.first(only_comma)}'). Write them one way."
        )
    if only_point.any() or only_comma.any():
        return "." if only_point.any() else ","
    if usual_mark in (".", ","):
        return usual_mark
    both_ways = templates.matches(re.compile(_AMBIGUOUS.format(marks=".," if usual_mark else ",")))
    if both_ways.any():
        example = templates.first(both_ways)
        raise column.error(
            f"in '{example}' the {'comma' if ',' in example else 'point'} could mark decimals or "
            "thousands. Set 'Decimal mark' (DECIMAL_MARK) under the advanced parameters."
        )
    return "."


def as_figure(value: float) -> str:
    """For the label of a class: four significant digits, or a whole number from 1,000."""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
