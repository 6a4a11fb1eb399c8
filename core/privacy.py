"""Reports and model files hold nothing that belongs to fewer than five people.

`people` gives each row's person as a code from 0, or -1. With None, every row is a person.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .arrays import Floats, Integers, Mask
from .ranges import sums_by

FEWEST_PEOPLE = 5
RARE = "Rare answers"
_MOST_OF_A_SUMMARY = 12


@dataclass(frozen=True)
class Tally:
    """By class: an amount, and the people behind it. Tallies of different people add up."""

    amounts: Floats
    people: Integers

    @classmethod
    def of(
        cls, classes: Integers, count: int, people: Integers, weights: Floats | None = None
    ) -> "Tally":
        """Unknown people (-1) add to the amounts alone."""
        pairs = np.sort((people.astype(np.int64) * count + classes)[people >= 0])
        distinct = pairs[np.diff(pairs, prepend=-1) != 0]
        return cls(sums_by(classes, weights, count), np.bincount(distinct % count, minlength=count))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.amounts + other.amounts, self.people + other.people)

    @property
    def public(self) -> Mask:
        """The classes that may be shown. The others have five people between them, or none, so
        that the total gives nobody away."""
        public: Mask = self.people >= FEWEST_PEOPLE
        # The same few may stand behind all the hidden classes.
        if public.any() and self.amounts[~public].any():
            public[np.flatnonzero(public)[self.amounts[public].argmin()]] = False
        return public


def people_by_class(codes: Integers, count: int, people: Integers | None) -> Integers:
    """A row whose person is unknown counts as one of its own."""
    known = codes >= 0
    if people is None:
        return np.bincount(codes[known], minlength=count)
    named = Tally.of(codes[known], count, people[known]).people
    return named + np.bincount(codes[known & (people < 0)], minlength=count)


def rare_classes(labels: pd.Categorical, people: Integers | None) -> pd.Index:
    counts = people_by_class(labels.codes, len(labels.categories), people)
    return labels.categories[(counts > 0) & (counts < FEWEST_PEOPLE)]


def with_rare_pooled(labels: pd.Categorical, people: Integers | None) -> pd.Categorical:
    """The classes of fewer than five people become one, which comes last.

    A few classes that are all so small stay: they are those of a summary, whose rows are no people.
    """
    rare = rare_classes(labels, people)
    if rare.empty or len(rare) == len(pd.unique(labels.dropna())) <= _MOST_OF_A_SUMMARY:
        return labels
    return with_pooled(labels, rare)


def with_pooled(labels: pd.Categorical, rare: pd.Index) -> pd.Categorical:
    """These classes become one, which comes last."""
    names = labels.categories
    kept = pd.Index([*names.drop([*rare, RARE], errors="ignore"), RARE])
    indices = kept.get_indexer(names) % len(kept)
    return pd.Categorical.from_codes(np.append(indices, -1)[labels.codes], kept)


def blurred(ordered: Floats, indices: Integers, people: Integers | None) -> Floats:
    """The values at these indices of a rising array. One that fewer than five people share gives
    way to the mean of the five distinct values around it."""
    values = ordered[indices]
    starts, ends = (np.searchsorted(ordered, values, side) for side in ("left", "right"))
    sharing = ends - starts
    if people is not None:
        sharing = np.array([_head_count(people[a:b]) for a, b in zip(starts, ends, strict=True)])
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    width = min(FEWEST_PEOPLE, len(distinct))
    first = np.clip(np.searchsorted(distinct, values) - width // 2, 0, len(distinct) - width)
    means = distinct[first[:, None] + np.arange(width)].mean(axis=1)
    return np.sort(np.where(sharing < FEWEST_PEOPLE, means, values))


def _head_count(people: Integers) -> int:
    """Exact where it is small."""
    some = people[:: 1 + len(people) // 1000]
    return len(np.unique(some[some >= 0])) + int(np.count_nonzero(some < 0))
