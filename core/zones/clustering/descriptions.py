"""A description of each cluster in words, which holds for most of its rows."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers, Mask

_NOTABLE, _EXTREME = 0.4, 1.5  # in standard deviations
_MOST_ROWS = 0.75
_ROUNDING = 1e-9
_USUAL_TRAITS, _MOST_TRAITS = 2, 4
_DISTANCE = r"(?:distance|dist|km)"
_LANDMARK = r"(?:city )?(?:centre|center|cbd)|(?:rail |metro |bus )?(?:station|stop)"
_DISTANCE_TO_LANDMARK = re.compile(
    rf"(?i){_DISTANCE} (?:to |from )?(?:the |a )?(?:nearest )?({_LANDMARK})"
    rf"|({_LANDMARK}) {_DISTANCE}"
)


class Members(NamedTuple):
    """The rows that have a value in some field."""

    cluster: Integers
    """Of each row, from 0."""
    counts: Integers
    """By cluster."""

    def means(self, values: Floats | Mask) -> Floats:
        sums = np.bincount(self.cluster, values, len(self.counts))
        return sums / np.where(self.counts > 0, self.counts, np.nan)

    def notable(self, scores: Floats) -> Integers:
        """Judged against the other clusters, as a large one is never far from the mean of all."""
        others = 1 - self.counts / self.counts.sum()
        return np.flatnonzero((others > 0) & (scores >= _NOTABLE * others))


class Trait(NamedTuple):
    cluster: int
    score: float
    words: str
    is_typical: bool = True
    """Otherwise only the mean stands out, and many of the rows do not."""


def number_traits(
    title: str, standardised: Floats, scores: Floats, members: Members, all_zero: Mask
) -> Iterator[Trait]:
    """`scores` are the clusters' means of the `standardised` values."""
    field, notable = _in_words(title), members.notable(np.abs(scores))
    if not len(notable):
        return

    def mostly_beyond(limits: Floats) -> Mask:
        # Where all the other rows have 0, rounding must not put this cluster's zeros above them.
        margins = np.sign(scores) * _ROUNDING
        above = members.means(standardised > (limits + margins)[members.cluster])
        return np.where(scores > 0, above, 1 - above) >= _MOST_ROWS

    rest = np.maximum(members.counts.sum() - members.counts, 1)
    typical = mostly_beyond(-scores * members.counts / rest)  # the mean of the other rows
    extreme = np.abs(scores) >= _EXTREME
    if extreme.any():
        extreme &= mostly_beyond(np.sign(scores) * _EXTREME / 2)
    for n in notable:
        words = _level(field, high=scores[n] > 0, very=extreme[n], zero=all_zero[n])
        yield Trait(n, abs(scores[n]), words if typical[n] else f"mixed {field}", typical[n])


def category_traits(title: str, shares: pd.DataFrame, members: Members) -> Iterator[Trait]:
    table = shares.fillna(0).to_numpy()
    commonest, share = table.argmax(axis=1), table.max(axis=1)
    usual = np.average(table, axis=0, weights=members.counts)[commonest]
    scores = (share - usual) / (np.sqrt(usual * (1 - usual)) + 1e-12)
    for n in members.notable(np.where(share > 0.5, scores, 0)):
        yield Trait(n, scores[n], f"{_in_words(title)} mostly {shares.columns[commonest[n]]}")


def descriptions(traits: Sequence[Trait], count: int) -> dict[int, str]:
    """For each cluster, from 1, the fewest of its traits that tell it from the others."""
    ranked = sorted(traits, key=lambda trait: (-round(trait.score, 9), trait.words))
    words = []
    for cluster in range(count):
        own = [trait for trait in ranked if trait.cluster == cluster]
        typical = [trait for trait in own if trait.is_typical]
        words.append([trait.words for trait in typical or own])
    return {n + 1: _description(own, words[:n] + words[n + 1 :]) for n, own in enumerate(words)}


def _description(own: list[str], others: list[list[str]]) -> str:
    length = _USUAL_TRAITS
    while length < _MOST_TRAITS and any({*own[:length]} == {*each[:length]} for each in others):
        length += 1
    return ", ".join(own[:length]) or "close to the average"


def _level(field: str, *, high: bool, very: bool, zero: bool) -> str:
    degree = "very " if very else ""
    if match := _DISTANCE_TO_LANDMARK.fullmatch(field):
        landmark = match[1] or match[2]
        article = "a" if landmark.lower().endswith(("station", "stop")) else "the"
        return f"{degree}{'far from' if high else 'near'} {article} {landmark}"
    return f"no {field}" if zero else f"{degree}{'high' if high else 'low'} {field}"


def _in_words(title: str) -> str:
    """Both road_density and "Road density (km per km²)" become "road density"."""
    words = re.sub(r"\s+\(.*\)$", "", title).replace("_", " ").strip()
    return words[:1].lower() + words[1:] if words[1:2].islower() else words
