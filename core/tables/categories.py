"""Class labels and identifiers, the same whether they were stored as text, integers or reals."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import partial, reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Integers
from .column import BLANKS, NO_VALUE, Column
from .names import folded
from .numbers import UsualMark
from .templates import Templates
from .text import as_text, empty_as_null, normalised

_SPELT_NUMBER = re.compile(r"\d+|[1-9]\d{0,2}([,. ']\d{3})+|\d([.,]\d+)?e\+\d\d?")
_IN_SPELT_NUMBERS = "0123456789,. 'e+"
_WITH_DECIMALS = re.compile(r"(?P<whole>-?\d+)[.,]\d+", re.ASCII)
_ZERO_DECIMALS = (".0", ".00", ",0", ",00")
_SHORTENED_FROM = 10**11
_UNDECODED = "\N{REPLACEMENT CHARACTER}"


def to_ids(column: Column, mark: UsualMark = "", known: Iterable[str] = ()) -> pd.Categorical:
    """Identifiers as sorted text. 12 and 12.0 are one id; 007 and 7, or a and A, are two.

    The `known` ids are real, even one such as NA that among numbers stands for no value.
    """
    if pa.types.is_integer(column.values.type):
        distinct, codes = column.distinct()
        order = pc.sort_indices(distinct).to_numpy()
        return _categorical(codes, np.argsort(order), distinct.take(order).cast(pa.string()))
    text, codes = spelt_ids(column, mark)
    if odd := [each for each in known if each.lower() in BLANKS - {""}]:
        written = _spellings(column.distinct()[0])
        text = pc.if_else(pc.is_in(written, pa.array(odd, written.type)), written, text)
    ids = pc.unique(text).drop_null()
    if _all_digits(ids):  # 2 before 10, as if stored as integers
        keys = pa.table({"length": pc.binary_length(ids), "id": ids})
        ids = ids.take(pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")]))
    else:
        ids = ids.sort()
    return _categorical(codes, pc.index_in(text, ids).fill_null(-1).to_numpy(), ids)


def spelt_ids(column: Column, mark: UsualMark) -> tuple[pa.Array, Integers]:
    """The id that each distinct value stands for, and each row's index among the values."""
    distinct, codes = column.distinct()
    _require_exact(distinct, column)
    text = _spellings(distinct)
    return text if _all_digits(text) else _respelt_ids(text, mark, column), codes


def to_labels(column: Column) -> pd.Categorical:
    """Class labels in natural order. Spellings that differ in case or spacing are one class."""
    distinct, codes = column.distinct()
    spellings = _spellings(distinct).fill_null("").to_pylist()
    if any(2 * spelling.count(_UNDECODED) > len(spelling) for spelling in spellings):
        raise column.error(
            "its text is garbled, so different classes look alike. Choose its encoding in the "
            "layer's properties, under Source, or export it again as UTF-8."
        )
    counts = np.bincount(codes + 1, minlength=len(spellings) + 1)[1:]
    keys = [_label_key(spelling) for spelling in spellings]
    commonest: dict[str, str] = {}
    for _, spelling, key in sorted(zip(-counts, spellings, keys, strict=True)):
        if key not in NO_VALUE:
            commonest.setdefault(key, spelling)
    index_of = {key: index for index, key in enumerate(sorted(commonest, key=_natural_order))}
    labels = pa.array([commonest[key] for key in index_of], pa.string())
    return _categorical(codes, np.array([index_of.get(key, -1) for key in keys], int), labels)


def match_labels(labels: pd.Categorical, known: Sequence[str]) -> Integers:
    """Each row's index among the known labels, or -1."""
    index_of = {_label_key(label): index for index, label in enumerate(known)}
    found = [index_of.get(_label_key(label), -1) for label in labels.categories]
    return np.array([*found, -1])[labels.codes]


def match_ids(ids: pd.Categorical, known: Sequence[str] | pd.Index) -> Integers:
    """Each row's index among the known, distinct ids, or -1.

    Where one side has lost all its leading zeros, as a numeric field does, they are ignored.
    """
    ours, theirs = pd.Index(ids.categories, dtype=str), pd.Index(known, dtype=str)
    bare_ours, bare_theirs = _without_leading_zeros(ours), _without_leading_zeros(theirs)
    one_side_bare = ours.equals(bare_ours) or theirs.equals(bare_theirs)
    if one_side_bare and bare_ours.is_unique and bare_theirs.is_unique:
        ours, theirs = bare_ours, bare_theirs
    indices: Integers = np.append(theirs.get_indexer(ours), -1)[ids.codes]
    return indices


def _all_digits(text: pa.Array) -> bool:
    return bool(pc.all(pc.ascii_is_decimal(text)).as_py())


def _without_leading_zeros(ids: pd.Index) -> pd.Index:
    text = pa.array(ids, pa.large_string())
    padded = pc.and_(pc.starts_with(text, "0"), pc.ascii_is_decimal(text))
    if not pc.any(padded).as_py():
        return ids
    bare = pc.ascii_lpad(pc.ascii_ltrim(text, "0"), 1, "0")
    return pd.Index(pc.if_else(padded, bare, text).to_pandas(), dtype=str)


def _respelt_ids(text: pa.Array, mark: UsualMark, column: Column) -> pa.Array:
    """Undo what a spreadsheet does to numbered ids: 1,234 and 1.234E+03 are both 1234."""
    text = normalised(text)
    lower = pc.ascii_lower(text)
    blank = pc.is_in(lower, pa.array(sorted(BLANKS), text.type))
    numbers = _spelt_numbers(pc.if_else(blank, None, lower))
    if numbers is None:
        return pc.if_else(pc.is_in(lower, pa.array(sorted(NO_VALUE), text.type)), None, text)
    # A lone point may be part of a code, such as tract 101.010.
    points_too = mark == "," or any(template.count(".") > 1 for template in numbers.distinct)
    between_thousands = re.compile(r"[, '.](?=\d{3}\b)" if points_too else r"[, '](?=\d{3}\b)")
    text = empty_as_null(numbers.respelt(partial(between_thousands.sub, "")).text)
    scientific = pc.match_substring(text, "e+").fill_null(False)
    whole = [_in_full(number, column) for number in text.filter(scientific).to_pylist()]
    return pc.replace_with_mask(text, scientific, pa.array(whole, text.type))


def _spelt_numbers(text: pa.Array) -> Templates | None:
    """None unless every value is a whole number, however it is written."""
    # Hashed ids would each have a template of their own.
    if pc.any(pc.not_equal(pc.ascii_trim(text, _IN_SPELT_NUMBERS), "")).as_py():
        return None
    templates = Templates.of(text)
    filled = filter(None, templates.distinct)
    return templates if all(map(_SPELT_NUMBER.fullmatch, filled)) else None


def _in_full(scientific: str, column: Column) -> str:
    number = Decimal(scientific.replace(",", "."))
    if number >= _SHORTENED_FROM and len(number.as_tuple().digits) <= number.adjusted():
        raise column.error(
            f"ids such as '{scientific.upper()}' have lost digits, as they do in a spreadsheet, "
            "so different ones look alike. Export the table again with the ids as text."
        )
    return f"{number.normalize():f}"


def _require_exact(ids: pa.Array, column: Column) -> None:
    if not pa.types.is_floating(ids.type):
        return
    numbers = np.abs(ids.to_numpy())
    if numbers[np.isfinite(numbers)].max(initial=0) > 2 ** (np.finfo(numbers.dtype).nmant + 1):
        raise column.error(
            "its ids are stored as reals, which cannot hold all their digits, so different ones "
            "may look alike. Export the table again with the ids as text."
        )


def _label_key(label: str) -> str:
    return folded(label).removesuffix(".")


def _spellings(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):  # Arrow would write 53033000100 as 5.30330001e+10
        numbers = values.to_numpy()
        whole = np.isfinite(numbers) & (numbers == np.round(numbers)) & (np.abs(numbers) < 2**63)
        as_integer = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
        as_real = pa.array(numbers, from_pandas=True).cast(pa.string())
        return pc.if_else(pa.array(whole), as_integer, as_real)
    return empty_as_null(_without_zero_decimals(pc.utf8_trim_whitespace(as_text(values))))


def _without_zero_decimals(text: pa.Array) -> pa.Array:
    """12.0 and 12,00 become 12."""
    ends_so = reduce(pc.or_, (pc.ends_with(text, end) for end in _ZERO_DECIMALS)).fill_null(False)
    if not pc.any(ends_so).as_py():
        return text
    values = text.filter(ends_so)
    whole = Templates.of(values).groups(_WITH_DECIMALS)["whole"]
    return pc.replace_with_mask(text, ends_so, pc.coalesce(empty_as_null(whole), values))


def _categorical(codes: Integers, indices: Integers, names: pa.Array) -> pd.Categorical:
    recoded = np.append(indices, -1).astype(np.int32)[codes]
    return pd.Categorical.from_codes(recoded, pd.Index(names.to_pandas()), validate=False)


def _natural_order(label: str) -> list[tuple[float, str]]:
    if re.fullmatch(r"-?\d+(\.\d+)?", label):
        return [(float(label), label)]
    parts = re.findall(r"\d+|\D+", label)
    return [(float(part) if part.isdecimal() else np.inf, part) for part in parts]
