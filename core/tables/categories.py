"""Class labels and identifiers, the same whether they were stored as text, integers or reals."""

import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Integers
from .column import BLANKS, NO_VALUE, Column
from .names import folded
from .numbers import UsualMark

_SPELT_NUMBER = r"^(\d+|[1-9]\d{0,2}([,. ']\d{3})+|\d([.,]\d+)?e\+\d\d?)$"
_SHORTENED_FROM = 10**11


def to_ids(column: Column, mark: UsualMark = "") -> pd.Categorical:
    """Identifiers as sorted text. 12 and 12.0 are one id; 007 and 7, or a and A, are two."""
    distinct, codes = column.distinct()
    if pa.types.is_integer(distinct.type):
        order = pc.sort_indices(distinct).to_numpy()
        return _categorical(codes, np.argsort(order), distinct.take(order).cast(pa.string()))
    text = _as_text(distinct)
    if not _all_digits(text):
        text = _respelt_ids(text, mark, column)
    ids = pc.unique(text).drop_null()
    if _all_digits(ids):  # 2 before 10, as if stored as integers
        keys = pa.table({"length": pc.binary_length(ids), "id": ids})
        ids = ids.take(pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")]))
    else:
        ids = ids.sort()
    return _categorical(codes, pc.index_in(text, ids).fill_null(-1).to_numpy(), ids)


def to_labels(column: Column) -> pd.Categorical:
    """Class labels in natural order. Spellings that differ in case or spacing are one class."""
    distinct, codes = column.distinct()
    spellings = _as_text(distinct).fill_null("").to_pylist()
    counts = np.bincount(codes + 1, minlength=len(spellings) + 1)[1:]
    keys = [_label_key(spelling) for spelling in spellings]
    commonest: dict[str, str] = {}
    for _, spelling, key in sorted(zip(-counts, spellings, keys, strict=True)):
        if key not in NO_VALUE:
            commonest.setdefault(key, spelling)
    place = {key: index for index, key in enumerate(sorted(commonest, key=_natural_order))}
    labels = pa.array([commonest[key] for key in place], pa.string())
    return _categorical(codes, np.array([place.get(key, -1) for key in keys], int), labels)


def match_labels(labels: pd.Categorical, known: Sequence[str]) -> Integers:
    """Each row's place among the known labels, or -1."""
    place = {_label_key(label): index for index, label in enumerate(known)}
    found = [place.get(_label_key(label), -1) for label in labels.categories]
    return np.array([*found, -1])[labels.codes]


def match_ids(ids: pd.Categorical, known: Sequence[str] | pd.Index) -> Integers:
    """Each row's place among the known, distinct ids, or -1.

    Where one side has lost all its leading zeros, as a numeric field does, they are ignored.
    """
    ours, theirs = pd.Index(ids.categories, dtype=str), pd.Index(known, dtype=str)
    bare_ours, bare_theirs = (
        side.str.replace(r"^0+(\d+)$", r"\1", regex=True) for side in (ours, theirs)
    )
    one_side_bare = ours.equals(bare_ours) or theirs.equals(bare_theirs)
    if one_side_bare and bare_ours.is_unique and bare_theirs.is_unique:
        ours, theirs = bare_ours, bare_theirs
    places: Integers = np.append(theirs.get_indexer(ours), -1)[ids.codes]
    return places


def _all_digits(text: pa.Array) -> bool:
    return bool(pc.all(pc.ascii_is_decimal(text)).as_py())


def _respelt_ids(text: pa.Array, mark: UsualMark, column: Column) -> pa.Array:
    """Undo what a spreadsheet does to numbered ids: 1,234 and 1.234E+03 are both 1234."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.utf8_normalize(text, "NFKC")
    lower = pc.ascii_lower(text)
    blank = pc.is_in(lower, pa.array(sorted(BLANKS), text.type))
    words = pc.and_not(pc.invert(pc.match_substring_regex(lower, _SPELT_NUMBER)), blank)
    if pc.any(words).as_py():
        return pc.if_else(pc.is_in(lower, pa.array(sorted(NO_VALUE), text.type)), None, text)
    text = pc.if_else(blank, None, lower)
    # A lone point may be part of a code, such as tract 101.010.
    grouped = mark == "," or pc.any(pc.match_substring_regex(text, r"\.\d+\.")).as_py()
    text = pc.replace_substring_regex(text, rf"[, '{'.' * bool(grouped)}](\d{{3}})\b", r"\1")
    scientific = pc.match_substring(text, "e+").fill_null(False)
    whole = [_in_full(number, column) for number in text.filter(scientific).to_pylist()]
    return pc.replace_with_mask(text, scientific, pa.array(whole, text.type))


def _in_full(scientific: str, column: Column) -> str:
    number = Decimal(scientific.replace(",", "."))
    if number >= _SHORTENED_FROM and len(number.as_tuple().digits) <= number.adjusted():
        raise column.error(
            f"ids such as '{scientific.upper()}' have lost digits, as they do in a spreadsheet, "
            "so different ones look alike. Export the table again with the ids as text."
        )
    return f"{number.normalize():f}"


def _label_key(label: str) -> str:
    return folded(label).removesuffix(".")


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):  # Arrow would write 53033000100 as 5.30330001e+10
        numbers = values.to_numpy()
        whole = np.isfinite(numbers) & (numbers == np.round(numbers)) & (np.abs(numbers) < 2**63)
        as_integer = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
        as_real = pa.array(numbers, from_pandas=True).cast(pa.string())
        return pc.if_else(pa.array(whole), as_integer, as_real)
    text = pc.utf8_trim_whitespace(values.cast(pa.string()))
    if pc.any(pc.ends_with(text, "0")).as_py():
        text = pc.replace_substring_regex(text, r"^(-?\d+)[.,]0{1,2}$", r"\1")
    return pc.if_else(pc.equal(text, ""), None, text)


def _categorical(codes: Integers, places: Integers, names: pa.Array) -> pd.Categorical:
    recoded = np.append(places, -1).astype(np.int32)[codes]
    return pd.Categorical.from_codes(recoded, pd.Index(names.to_pandas()), validate=False)


def _natural_order(label: str) -> list[tuple[float, str]]:
    if re.fullmatch(r"-?\d+(\.\d+)?", label):
        return [(float(label), label)]
    parts = re.findall(r"\d+|\D+", label)
    return [(float(part) if part.isdecimal() else np.inf, part) for part in parts]
