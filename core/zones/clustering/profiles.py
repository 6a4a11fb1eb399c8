"""What sets clusters apart: their centroids, and a description in words."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import Integers, Mask
from ...privacy import FEWEST_PEOPLE, people_by_class, with_rare_pooled
from ..association import cross_table, is_categorical
from .descriptions import Members, Trait, category_traits, descriptions, number_traits
from .two_step import Clustering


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
    """The means, in standard deviations from the mean of all, on the scale that was clustered."""


def profiles(clustering: Clustering, aliases: Mapping[str, str]) -> Profiles:
    """Of the values that are known, not of those that were filled in."""
    variables, clustered = clustering.variables, clustering.cluster > 0
    everyone = _members(clustering, clustered)
    sizes = pd.Series(everyone.counts, range(1, clustering.count + 1))
    titles = {name: aliases.get(name, name) for name in variables}
    means, deviations, scores, shares = {}, {}, {}, {}
    traits: list[Trait] = []
    for name, column in variables.items():
        rows = clustered & column.notna().to_numpy()
        members = _members(clustering, rows) if column.hasnans else everyone
        if is_categorical(column):
            shares[name] = _shares(column[rows], members).set_axis(sizes.index)
            found = category_traits(titles[name], shares[name], members)
        else:
            values, counts = column.to_numpy()[rows], members.counts
            means[name] = members.means(values)
            variances = members.means((values - means[name][members.cluster]) ** 2)
            deviations[name] = np.sqrt(
                variances * counts / np.where(counts > 1, counts - 1, np.nan)
            )
            if name in clustering.logarithms:
                values = clustering.logarithms[name][rows]
            standardised = (values - values.mean()) / (values.std(ddof=1) or 1)
            scores[name] = members.means(standardised)
            all_zero = (means[name] == 0) & (variances == 0)
            found = number_traits(titles[name], standardised, scores[name], members, all_zero)
        mostly_known = 2 * members.counts >= everyone.counts
        traits += [trait for trait in found if mostly_known[trait.cluster]]

    tables = (pd.DataFrame(columns, sizes.index) for columns in (means, deviations, scores))
    return Profiles(sizes, shares, descriptions(traits, len(sizes)), titles, *tables)


def public_profiles(
    clustering: Clustering, aliases: Mapping[str, str], people: Integers
) -> Profiles:
    """For a report on people: without rare classes, and blank for clusters of under five."""
    words = clustering.variables.select_dtypes("category")
    pooled = {name: with_rare_pooled(column.array, people) for name, column in words.items()}
    found = profiles(replace(clustering, variables=clustering.variables.assign(**pooled)), aliases)
    small = of_few_people(clustering, people, clustering.cluster > 0)
    for name, column in clustering.variables.items():
        known = column.notna().to_numpy()
        few = small if known.all() else of_few_people(clustering, people, known)
        if name in found.shares:
            found.shares[name].loc[few] = np.nan
        else:
            for table in (found.means, found.deviations, found.scores):
                table.loc[few, name] = np.nan
    found.descriptions.update(dict.fromkeys(small, f"withheld: under {FEWEST_PEOPLE} people"))
    return found


def of_few_people(clustering: Clustering, people: Integers, rows: Mask) -> list[int]:
    """The clusters that have fewer than five people among these rows."""
    counts = people_by_class(np.where(rows, clustering.cluster - 1, -1), clustering.count, people)
    return [int(n) + 1 for n in np.flatnonzero(counts < FEWEST_PEOPLE)]


def _members(clustering: Clustering, rows: Mask) -> Members:
    cluster = clustering.cluster[rows] - 1
    return Members(cluster, np.bincount(cluster, minlength=clustering.count))


def _shares(column: pd.Series, members: Members) -> pd.DataFrame:
    """A row per cluster, and a column for each category that occurs."""
    counts = np.zeros((len(members.counts), len(column.cat.categories)))
    found = cross_table(members.cluster, column.cat.codes.to_numpy())
    counts[: len(found), : found.shape[1]] = found
    table = pd.DataFrame(counts, columns=column.cat.categories).loc[:, counts.any(axis=0)]
    return table.div(members.counts, axis=0)
