"""Text that is a number is a number, however it was punctuated."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats
from .column import BLANKS, Column

DecimalMark = Literal["", ".", ","]
"""Empty: work it out from the values."""
UsualMark = Literal[DecimalMark, "unknown"]
"""That of the rest of the file. Unknown where even 1.234 may be in thousands, as between
semicolons."""

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$"
_GROUPED = r"^[+-]?[1-9]\d{{0,2}}({group}\d{{3}})+({mark}\d*)?$"
_AMBIGUOUS = r"^[+-]?[1-9]\d{{0,2}}[{marks}]\d{{3}} ?%?$"
_ONLY_DECIMAL = r"-?([\d{group}]+[{mark}](\d\d?|\d{{4,}})|(0|\d{{4,}})[{mark}]\d+)"
_NO_DATA_FROM = 1e38  # zonal statistics and ArcGIS leave a float's extreme for "no data"
_SAMPLE_SIZE = 100_000
_SHARE_OF_NUMBERS = 0.95
_YES_NO = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def to_numbers(column: Column, mark: DecimalMark = "", usual_mark: UsualMark = "") -> Floats:
    """Floats, NaN where unknown. `usual_mark` settles values that could be read both ways."""
    if (plain := plain_numbers(column, mark, usual_mark)) is not None:
        return plain
    if not column.is_text:
        raise column.error("it does not hold numbers. Choose another field.")

    distinct, codes = column.distinct()
    text = _tidy(distinct)
    mark = mark or _decimal_mark(text, usual_mark, column)
    numbers = _parse(text, mark)
    blank = pc.is_in(text, pa.array(sorted(BLANKS))).to_numpy(zero_copy_only=False)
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
    text, counts = _tidy(distinct, yes_no=False), counts.to_numpy()
    filled = ~pc.is_in(text, pa.array(sorted(BLANKS))).to_numpy(zero_copy_only=False)
    numbers = np.isfinite(_parse(text, ".")) | np.isfinite(_parse(text, ","))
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


def _tidy(text: pa.Array, yes_no: bool = True) -> pa.Array:
    text = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(text, "NFKC")))
    for pattern, replacement in [
        ("\u2212", "-"),
        (r"(\d)[ '\x{2019}](\d{3})\b", r"\1\2"),  # twice, as matches cannot overlap
        (r"(\d)[ '\x{2019}](\d{3})\b", r"\1\2"),
        (r"^\((.*\d.*)\)$|^([\d.,]+)-$", r"-\1\2"),  # as accountants write negatives
        (r"^(-?)[$£€¥] ?| ?[$£€¥]$", r"\1"),
    ]:
        text = pc.replace_substring_regex(text, pattern, replacement)
    if not yes_no:
        return text
    word = pc.index_in(text, pa.array(list(_YES_NO)))
    return pc.coalesce(pa.array(list(_YES_NO.values()), text.type).take(word), text)


def _parse(text: pa.Array, mark: str) -> Floats:
    group = "," if mark == "." else "."
    pattern = _GROUPED.format(group=re.escape(group), mark=re.escape(mark))
    percent = pc.ends_with(text, "%").fill_null(False).to_numpy(zero_copy_only=False)
    text = pc.utf8_rtrim(text, " %")
    text = pc.if_else(
        pc.match_substring_regex(text, pattern), pc.replace_substring(text, group, ""), text
    )
    stray_group = pc.match_substring(text, group)
    text = pc.replace_substring(text, mark, ".")
    readable = pc.and_not(pc.match_substring_regex(text, _NUMBER), stray_group)
    return _finite(pc.if_else(readable, text, None).cast(pa.float64())) / np.where(percent, 100, 1)


def _decimal_mark(text: pa.Array, usual_mark: UsualMark, column: Column) -> DecimalMark:
    by_point, by_comma = (np.isfinite(_parse(text, mark)) for mark in ".,")
    only_point, only_comma = by_point & ~by_comma, by_comma & ~by_point
    if only_point.any() and only_comma.any():
        point, comma = (text[int(only.argmax())].as_py() for only in (only_point, only_comma))
        raise column.error(
            f"it mixes decimal points ('{point}') and decimal commas ('{comma}'). "
            "Write them one way."
        )
    if only_point.any() or only_comma.any():
        return "." if only_point.any() else ","
    if usual_mark in (".", ","):
        return usual_mark
    doubtful = _AMBIGUOUS.format(marks=".," if usual_mark else ",")
    if len(both_ways := text.filter(pc.match_substring_regex(text, doubtful))):
        example = both_ways[0].as_py()
        raise column.error(
            f"in '{example}' the {'comma' if ',' in example else 'point'} could mark decimals or "
            "thousands. Set 'Decimal mark' (DECIMAL_MARK) under the advanced parameters."
        )
    return "."
