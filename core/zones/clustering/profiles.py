"""What sets clusters apart: their centroids, and a description in words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...privacy import FEWEST_PEOPLE, people_by_class, with_rare_pooled
from ..association import cross_table, is_categorical
from .two_step import Clustering

_NOTABLE, _EXTREME = 0.4, 1.5  # in standard deviations
_USUAL_TRAITS, _MOST_TRAITS = 2, 4
_DISTANCE = r"(?:distance|dist|km)"
_LANDMARK = r"(?:city )?(?:centre|center|cbd)|(?:rail |metro |bus )?(?:station|stop)"
_DISTANCE_TO_LANDMARK = re.compile(
    rf"(?i){_DISTANCE} (?:to |from )?(?:the |a )?(?:nearest )?({_LANDMARK})"
    rf"|({_LANDMARK}) {_DISTANCE}"
)


@dataclass(frozen=True)
class Profiles:
    """Each table has a row per cluster."""

    sizes: pd.Series
    shares: dict[str, pd.DataFrame]
    """For each categorical field, a column per category."""
    descriptions: dict[int, str]
    titles: dict[str, str]
    """Each field's name for readers."""
    means: pd.DataFrame
    deviations: pd.DataFrame
    scores: pd.DataFrame
    """The means, in standard deviations from the mean of all."""


def profiles(clustering: Clustering, aliases: Mapping[str, str]) -> Profiles:
    variables, clustered = clustering.variables, clustering.cluster > 0
    group = clustering.cluster[clustered] - 1
    counts = np.bincount(group)
    sizes = pd.Series(counts, range(1, len(counts) + 1))
    means, deviations, scores, shares = {}, {}, {}, {}
    for name, column in variables.items():
        if is_categorical(column):
            table = cross_table(group, column.cat.codes.to_numpy()[clustered]) / counts[:, None]
            found = np.flatnonzero(table.any(axis=0))
            shares[name] = pd.DataFrame(table[:, found], sizes.index, column.cat.categories[found])
        else:
            values = column.to_numpy()[clustered]
            means[name] = np.bincount(group, values) / counts
            squares = np.bincount(group, (values - means[name][group]) ** 2)
            deviations[name] = np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan))
            scores[name] = (means[name] - values.mean()) / (values.std(ddof=1) or 1)

    titles = {name: aliases.get(name, name) for name in variables}
    traits = {number: _traits(number, scores, shares, sizes, titles) for number in sizes.index}
    descriptions = {number: _description(number, traits) for number in traits}
    tables = (pd.DataFrame(columns, sizes.index) for columns in (means, deviations, scores))
    return Profiles(sizes, shares, descriptions, titles, *tables)


def public_profiles(
    clustering: Clustering, aliases: Mapping[str, str], people: Integers
) -> Profiles:
    """For a report on people: without rare classes, and blank for clusters of under five."""
    words = clustering.variables.select_dtypes("category")
    pooled = {name: with_rare_pooled(column.array, people) for name, column in words.items()}
    found = profiles(replace(clustering, variables=clustering.variables.assign(**pooled)), aliases)
    counts = people_by_class(clustering.cluster - 1, len(found.sizes), people)
    small = found.sizes.index[counts < FEWEST_PEOPLE]
    for table in (found.means, found.deviations, found.scores, *found.shares.values()):
        table.loc[small] = np.nan
    found.descriptions.update(dict.fromkeys(small, f"withheld: under {FEWEST_PEOPLE} people"))
    return found


def _traits(
    number: int,
    scores: Mapping[str, Floats],
    shares: Mapping[str, pd.DataFrame],
    sizes: pd.Series,
    titles: Mapping[str, str],
) -> list[str]:
    """What is notable about a cluster, the most notable first."""
    found = [
        (abs(score[number - 1]), _level(_in_words(titles[name]), score[number - 1]))
        for name, score in scores.items()
    ]
    for name, table in shares.items():
        category = table.loc[number].idxmax()
        share, usual = table[category][number], np.average(table[category], weights=sizes)
        if share > 0.5 and usual < 1:
            score = (share - usual) / np.sqrt(usual * (1 - usual))
            found.append((score, f"{_in_words(titles[name])} mostly {category}"))
    found.sort(key=lambda trait: (-round(trait[0], 9), trait[1]))
    # Judged against the other clusters, since a large one can never be far from the mean of all.
    others = 1 - sizes[number] / sizes.sum()
    return [words for score, words in found if others and score / others >= _NOTABLE]


def _description(number: int, traits: Mapping[int, list[str]]) -> str:
    """The fewest traits that tell a cluster from the others."""
    own, length = traits[number], _USUAL_TRAITS
    others = [each for other, each in traits.items() if other != number]
    while length < _MOST_TRAITS and any({*own[:length]} == {*each[:length]} for each in others):
        length += 1
    return ", ".join(own[:length]) or "close to the average"


def _level(field: str, score: float) -> str:
    very = "very " if abs(score) >= _EXTREME else ""
    if match := _DISTANCE_TO_LANDMARK.fullmatch(field):
        landmark = match[1] or match[2]
        article = "a" if landmark.lower().endswith(("station", "stop")) else "the"
        return f"{very}{'far from' if score > 0 else 'near'} {article} {landmark}"
    return f"{very}{'high' if score > 0 else 'low'} {field}"


def _in_words(title: str) -> str:
    """Both road_density and "Road density (km per km²)" become "road density"."""
    words = re.sub(r"\s+\(.*\)$", "", title).replace("_", " ").strip()
    return words[:1].lower() + words[1:] if words[1:2].islower() else words
