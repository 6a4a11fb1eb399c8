"""Codes for "missing", such as -9 and 999, among numbers and among classes."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers, Mask
from ..errors import InputError
from .categories import match_labels
from .column import Column
from .names import folded, split_list

_SMALL_CODES = (-1, -7, -8, -9)
_BESIDE_SMALL_CODES = (-2, -3, -4, -5, -6)
"""Surveys that use these use one of the others too."""
_NEGATIVE_CODE = re.compile(r"-(9+[5-9](\.9+)?|77+|88+|(\d)\3{5,}|3276[78])")
_POSITIVE_CODE = re.compile(r"9+[5-9](\.9+)?|77+|88+")
_CLASS_FOR_OTHER = re.compile(r"9+[67]")
_FEWEST_VALUES = 10
_FEWEST_ON_A_CLIFF = 5
_MOST_CLASSES = 12
_OUTERMOST = 10  # distinct values, whose spacing is what a gap is held against
_MOST_CODES = 12


@dataclass(frozen=True)
class MissingValues:
    """The codes that the user names. They overrule those that the values suggest."""

    by_field: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By folded name. The empty name stands for every other field."""

    @classmethod
    def parse(cls, text: str) -> "MissingValues":
        """As in "-9, 999", "none", or "age: 99; floor: none"."""
        by_field: dict[str, list[str]] = {}
        for entry in split_list(text, ";\n"):
            name, _, codes = entry.rpartition(":")
            listing = split_list(codes, ",")
            if all(map(_are_numbers, listing)):  # spaces separate numbers, but not words
                listing = [code for each in listing for code in each.split()]
            if not listing:
                raise InputError(
                    f"MISSING_VALUES: '{entry}' names no code. Write it as in "
                    "'age: -9, 99; floor: none'."
                )
            named = by_field.setdefault(folded(name), [])
            named += [code for code in listing if folded(code) != "none"]
        return cls(by_field)

    def of(self, name: str) -> Sequence[str] | None:
        """None where the values decide."""
        return self.by_field.get(folded(name), self.by_field.get(""))


def without_codes(
    values: Floats, named: Sequence[str] | None, column: Column, known: tuple[float, float] | None
) -> Floats:
    """With NaN for the codes. Values in the `known` range, that of a model's training, are real."""
    codes = likely_codes(values, known) if named is None else numbers_among(named)
    if not codes or not (coded := np.isin(values, codes)).any():
        return values
    _tell(column, [f"{code:.12g}" for code in np.unique(values[coded])], int(coded.sum()), named)
    return np.where(coded, np.nan, values)


def without_coded_classes(
    labels: pd.Categorical, named: Sequence[str] | None, column: Column, known: Sequence[str] = ()
) -> pd.Categorical:
    """Without the classes that are codes. The `known` ones, those of a model, are real."""
    each = pd.Categorical.from_codes(np.arange(len(labels.categories)), labels.categories)
    if named is None:
        coded = _likely_classes(labels) & (match_labels(each, known) < 0)
    else:
        numbers = pd.to_numeric(labels.categories.astype(object), errors="coerce")
        coded = (match_labels(each, named) >= 0) | np.isin(numbers, numbers_among(named))
    if not coded.any():
        return labels
    kept = labels.remove_categories(labels.categories[coded])
    _tell(column, labels.categories[coded], kept.isna().sum() - labels.isna().sum(), named)
    return kept


def likely_codes(values: Floats, known: tuple[float, float] | None = None) -> list[float]:
    """The conventional codes that stand apart from the other values."""
    lowest, highest = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    if not (_is_low_code(lowest) or _is_high_code(highest)):
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if known is not None:
        outside = (code for code in distinct[:_MOST_CODES] if code < 0 <= known[0])
        certain = [
            code for code in outside if _is_low_code(code) and code not in _BESIDE_SMALL_CODES
        ]
        found = certain + _codes(distinct, counts)
        return [code for code in found if not known[0] <= code <= known[1]]
    return _codes(distinct, counts)


def _codes(distinct: Floats, counts: Integers) -> list[float]:
    low = _leading(distinct, _is_low_code)
    high = _leading(distinct[::-1], _is_high_code)
    if counts[low : len(distinct) - high].sum() < _FEWEST_VALUES:  # only long codes are sure then
        low = _leading(distinct[:low], lambda code: code < -100, spare=0)
        high = _leading(distinct[::-1][:high], lambda code: code > 100, spare=0)
    if len(distinct) - low - high < 1 + (counts.sum() < _FEWEST_VALUES):
        return []
    first = _low_codes(distinct[: len(distinct) - high], counts, low)
    last = _high_codes(distinct[first:], counts[first:], high)
    return [*distinct[:first], *distinct[len(distinct) - last :]]


def _low_codes(distinct: Floats, counts: Integers, candidates: int) -> int:
    """How many of the lowest values are codes."""
    if candidates and distinct[candidates] >= 0:
        small = distinct[:candidates][distinct[:candidates] >= min(_SMALL_CODES)]
        if not _are_real_negatives(small, distinct[candidates:], counts[candidates - 1 :]):
            return candidates
        return candidates - len(small)
    apart = (n for n in range(candidates, 0, -1) if _stands_apart(-distinct, counts, n, 0.5))
    return next((n for n in apart if distinct[n - 1] <= -7), 0)


def _are_real_negatives(small: Floats, others: Floats, counts: Integers) -> bool:
    """Whole numbers from -9 to -1 below others that are not negative. `counts` start at theirs."""
    if not np.isin(small, _SMALL_CODES).any():
        return bool(not len(small) or others[0] < -2 * small[0])  # or they are far below the rest
    if small[0] == -others[-1] or (small[0] == -1 and others[-1] == 0):  # a scale around zero
        return True
    runs_on = small[-1] == -1 and others[0] == 0 and not (others % 1).any()
    if not runs_on or (np.diff(small) != 1).any():
        return False
    if len(small) == 1 and counts[0] >= _FEWEST_ON_A_CLIFF:  # a wide spread would go on to -2
        return False
    # A quantity thins out below zero, whereas a code is a heap or follows a few classes.
    return bool((len(others) > _MOST_CLASSES or len(small) > 2) and counts[0] <= 2 * counts[1])


def _high_codes(distinct: Floats, counts: Integers, candidates: int) -> int:
    others = distinct[: len(distinct) - candidates]
    if not candidates or (others % 10 == 9).mean() > 0.5:  # as prices do
        return 0
    if others[-1] > _MOST_CLASSES:  # 77 and 88 are codes only beside a short scale
        candidates = int(np.count_nonzero(distinct[len(others) :] > 88))
    sizes = range(candidates, 0, -1)
    return next((n for n in sizes if _stands_apart(distinct[::-1], counts[::-1], n, 1)), 0)


def _stands_apart(falling: Floats, counts: Integers, size: int, tails: float) -> bool:
    """Whether the first values lie so many tails beyond the rest, or are a heap past a gap."""
    rest, gap = falling[size:], falling[size - 1] - falling[size]
    cumulative = np.cumsum(counts[size : len(falling)])
    median = rest[np.searchsorted(cumulative, cumulative[-1] / 2)]
    spacing = np.median(-np.diff(rest[:_OUTERMOST])) if len(rest) > 1 else 1
    is_heap = counts[:size].sum() >= 3 * np.median(counts[size : size + _OUTERMOST])
    return bool(
        gap > max(tails * (rest[0] - median), 3 * spacing) or (is_heap and gap > 10 * spacing)
    )


def _likely_classes(labels: pd.Categorical) -> Mask:
    numbers = pd.to_numeric(labels.categories.astype(object), errors="coerce").to_numpy(float)
    if np.isnan(numbers).any():  # among words, a code needs no further evidence
        in_words = np.isnan(numbers).mean() >= 0.5
        return np.array([in_words and n < 0 and _is_low_code(n) for n in numbers], bool)
    if not (_is_low_code(numbers.min(initial=0)) or _is_high_code(numbers.max(initial=0))):
        return np.zeros(len(numbers), bool)
    codes = likely_codes(np.append(numbers, np.nan)[labels.codes])
    return np.isin(numbers, [code for code in codes if not _CLASS_FOR_OTHER.fullmatch(f"{code:g}")])


def _leading(values: Floats, is_code: Callable[[float], bool], spare: int = 1) -> int:
    return sum(1 for _ in takewhile(is_code, values[: min(_MOST_CODES, len(values) - spare)]))


def _is_low_code(value: float) -> bool:
    small = value in _SMALL_CODES or value in _BESIDE_SMALL_CODES
    return small or bool(_NEGATIVE_CODE.fullmatch(_spelt(value)))


def _is_high_code(value: float) -> bool:
    return bool(_POSITIVE_CODE.fullmatch(_spelt(value)))


def _spelt(value: float) -> str:
    """With the digits that a 32-bit float holds, unless it is whole."""
    return f"{value:.0f}" if value % 1 == 0 else f"{value:.7g}"


def _are_numbers(text: str) -> bool:
    return len(numbers_among(text.split())) == len(text.split())


def numbers_among(codes: Iterable[str]) -> list[float]:
    numbers = pd.to_numeric(
        pd.Series([c.replace("\u2212", "-") for c in codes], dtype=object), "coerce"
    )
    return list(numbers.dropna().astype(float))


def _tell(column: Column, codes: Iterable[str], count: int, named: Sequence[str] | None) -> None:
    text = f"{column.where}: {count:,} value(s) are {', '.join(codes)}, and count as unknown."
    if named is None:
        column.progress.warn(
            f"{text} If they are real, write '{column.name}: none' in MISSING_VALUES."
        )
    else:
        column.progress.note(text)
