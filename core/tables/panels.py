"""Finds the field that tells which rows are one person's or household's, as in a panel survey."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats, Integers
from .names import folded

_ID_NAME = re.compile(
    r"(household|hh|person|respondent|individual|user|card)([ _.]?(id|no|nr|num|number))?|id"
)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]m)?")
_FEWEST_GROUPS = 20
_LARGEST_GROUP = 0.2  # of the rows
_MOST_ROWS_EACH = 30  # on average, unless the groups are many
_MANY_GROUPS = 200
_MOST_ROWS_OF_A_VARIABLE = 15  # beyond that, one of a model's variables is a zone or a station
_LARGEST_HOUSEHOLD = 3  # on average
_ROWS_SAMPLED, _PAIRS_SAMPLED, _FEWEST_PAIRS = 4000, 500, 20
_MOST_FIELDS = 300
_CONSTANT, _VARIED = 0.97, 0.9  # shares of the pairs of rows that agree


@dataclass(frozen=True)
class _Candidate:
    name: str
    shared: frozenset[str]
    """The other fields that its groups' rows have in common."""
    evidence: int


def could_be_people(ids: Integers) -> bool:
    """A few values that many rows share, such as a person's number in the household, are not."""
    sizes = np.bincount(ids[ids >= 0])
    sizes = sizes[sizes > 0]
    if len(sizes) <= _FEWEST_GROUPS or sizes.max() > _LARGEST_GROUP * len(ids):
        return False
    return bool(len(sizes) >= _MANY_GROUPS or sizes.mean() <= _MOST_ROWS_EACH)


def group_field(table: pa.Table, variables: Sequence[str]) -> str | None:
    """By the best evidence that there is:

    1. Its rows share at least two other fields, as a person's share age and sex. Where persons
       make up households, it is the household's.
    2. Its groups are nearly all of one size, as in a survey that asks everybody eight choices.
       Slots of the day may be as evenly filled, and do not count.
    3. It is named like an id.
    """
    names = [n for n in table.column_names if not pa.types.is_nested(table[n].type)]
    names = sorted(names, key=lambda name: (name in variables, not _is_named_as_id(name)))
    if not names:
        return None
    sample = _sample(table.select(names[:_MOST_FIELDS]))
    names = sample.column_names
    codes = np.column_stack([_ranks(column) for column in sample.columns])
    # A fraction is no id, but one that a model uses, such as a home's x, can stand in for it.
    possible = [name for name in names if name in variables or not _holds_fractions(sample[name])]
    candidates = [c for name in possible if (c := _candidate(codes, names, name)) is not None]

    @cache
    def ids(name: str) -> Integers:
        return codes_of(table[name])

    def rows_each(name: str) -> float:
        return float(len(table) / (ids(name).max() + 1))

    def fits(name: str) -> bool:
        too_coarse = name in variables and rows_each(name) > _MOST_ROWS_OF_A_VARIABLE
        return could_be_people(ids(name)) and not too_coarse

    proven = sorted((c for c in candidates if c.evidence >= 2), key=lambda c: -c.evidence)
    if best := next((c for c in proven if fits(c.name)), None):
        households = (
            c.name
            for c in candidates
            if c.name in best.shared
            and (c.evidence >= 2 or _is_named_as_id(c.name))
            and c.name not in variables
            and 1 < rows_each(c.name) / rows_each(best.name) <= _LARGEST_HOUSEHOLD
        )
        return next((name for name in households if fits(name)), best.name)
    unused = (c.name for c in candidates if c.name not in variables)
    balanced = (n for n in unused if _is_balanced(ids(n)) and not _holds_times_of_day(sample[n]))
    named = (c.name for c in candidates if _is_named_as_id(c.name, variables))
    return next((name for each in (balanced, named) for name in each if fits(name)), None)


def group_field_of_choices(
    table: pa.Table, choices: Integers, variables: Sequence[str]
) -> str | None:
    """The same in a long table, which has a row for each alternative of each choice."""
    rows = np.flatnonzero(choices >= 0)
    first, last = np.full((2, choices.max() + 1), -1)
    first[choices[rows[::-1]]], last[choices[rows]] = rows[::-1], rows
    first, last = first[first >= 0], last[last >= 0]
    ends = [table.take(each[:_PAIRS_SAMPLED]) for each in (first, last)]
    own = [name for name in table.column_names if ends[0][name].equals(ends[1][name])]
    return group_field(table.select(own).take(first), variables)


def codes_of(values: pa.ChunkedArray) -> Integers:
    """From 0, in the order in which the values come; -1 for NULL."""
    codes: Integers = values.dictionary_encode().combine_chunks().indices.fill_null(-1).to_numpy()
    return codes


def _sample(table: pa.Table) -> pa.Table:
    """In random order, and large enough to hold some pairs from groups of two."""
    size = min(len(table), max(_ROWS_SAMPLED, int(20 * len(table) ** 0.5)))
    rng = np.random.default_rng(0)
    rows = np.sort(rng.choice(len(table), size, replace=False))
    return table.take(rows).take(rng.permutation(size))


def _ranks(values: pa.ChunkedArray) -> Integers:
    encoded = values.dictionary_encode().combine_chunks()
    ranks = np.argsort(pc.sort_indices(_as_numbers(encoded.dictionary)).to_numpy())
    return np.append(ranks, -1)[encoded.indices.fill_null(-1).to_numpy()]


def _holds_fractions(values: pa.ChunkedArray) -> bool:
    some = _as_numbers(values[:_PAIRS_SAMPLED].drop_null())
    return bool(
        pa.types.is_floating(some.type) and pc.any(pc.not_equal(pc.floor(some), some)).as_py()
    )


def _holds_times_of_day(values: pa.ChunkedArray) -> bool:
    some = values.drop_null()[:_PAIRS_SAMPLED].to_pylist()
    return sum(bool(_TIME_OF_DAY.fullmatch(folded(str(each)))) for each in some) > len(some) / 2


def _as_numbers(values: pa.Array) -> pa.Array:
    """If they are text that spells numbers."""
    with suppress(pa.ArrowInvalid):
        return values.cast(pa.float64()) if pa.types.is_string(values.type) else values
    return values


def _candidate(codes: Integers, names: list[str], name: str) -> _Candidate | None:
    """`codes` has a column for each of the names."""
    own = codes[:, names.index(name)]
    if own.max() < _FEWEST_GROUPS:
        return None
    order = np.argsort(own, kind="stable")[np.count_nonzero(own < 0) :]
    same = np.diff(own[order]) == 0
    if same.sum() < _FEWEST_PAIRS:
        return None

    def agreement(pairs: Integers) -> Floats:
        pairs = pairs[:: 1 + len(pairs) // _PAIRS_SAMPLED]
        return (codes[order[pairs]] == codes[order[pairs + 1]]).mean(axis=0)

    shared = (agreement(np.flatnonzero(same)) >= _CONSTANT) & (np.array(names) != name)
    # What follows from a quantity, as an age group does, is also shared with the next value.
    telling = shared & (agreement(np.flatnonzero(~same)) <= _VARIED)
    has_label = own.max() in codes[:, telling].max(axis=0)  # one name for each id proves nothing
    return _Candidate(name, frozenset(compress(names, shared)), telling.sum() - has_label)


def _is_balanced(ids: Integers) -> bool:
    sizes = np.bincount(ids[ids >= 0])
    usual = np.bincount(sizes).argmax()
    return bool(1 < usual <= len(sizes) / 2 and (sizes == usual).mean() >= 0.8)


def _is_named_as_id(name: str, variables: Sequence[str] = ()) -> bool:
    """One such as `hh_num` that is among a model's variables is a count."""
    word = folded(name)
    return bool(_ID_NAME.fullmatch(word)) and (name not in variables or word.endswith("id"))
