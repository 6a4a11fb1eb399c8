"""Variables as ordered bins, for scikit-learn's trees, which take no categories and few gaps."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Integers
from ..data.examples import Examples
from ..models.trees import TreeEnsemble
from .tree_conversion import with_new_gaps_on_larger_side

_ROWS_FOR_EDGES = 50_000
_CATEGORY_PRIOR = 10.0  # rows; keeps a rare category from the ends of the order


@dataclass(frozen=True)
class OrdinalEncoding:
    """A number becomes its quantile bin, with -1 for unknown. A category, unknown among them,
    becomes the rank of its mean target."""

    training: Examples
    edges: dict[int, Floats]
    ranks: dict[int, Integers]
    """By variable and code, with that of unknown last."""

    @classmethod
    def of(cls, training: Examples, max_bins: int) -> "OrdinalEncoding":
        edges, ranks = {}, {}
        for variable, count in enumerate(training.categories):
            values = training.x[:, variable].astype(float)
            if count:
                ranks[variable] = _ranks(
                    np.nan_to_num(values, nan=count).astype(int), count, training
                )
            else:
                edges[variable] = _edges(values, max_bins)
        return cls(training, edges, ranks)

    def encoded(self) -> Floats:
        x = self.training.x
        bins = np.empty(x.shape, np.float32, order="F")
        for variable, edges in self.edges.items():
            values = x[:, variable]
            bins[:, variable] = np.where(np.isnan(values), -1, np.searchsorted(edges, values))
        for variable, ranks in self.ranks.items():
            bins[:, variable] = ranks[np.nan_to_num(x[:, variable], nan=-1).astype(int)]
        return bins

    def decoded(self, trees: TreeEnsemble) -> TreeEnsemble:
        """Trees that were fitted to the bins, as trees on the variables themselves."""
        last_left = np.floor(trees.threshold).astype(int)
        threshold, unknown_left = np.zeros(len(last_left)), np.ones(len(last_left), bool)
        for variable, edges in self.edges.items():
            own = trees.variable == variable
            threshold[own] = np.append(edges, -np.inf)[last_left[own]]
        on_categories = np.isin(trees.variable, list(self.ranks))
        category_set = np.where(on_categories, on_categories.cumsum() - 1, -1)
        sets = np.zeros((on_categories.sum(), self.training.categories.max()), bool)
        for variable, ranks in self.ranks.items():
            own = trees.variable == variable
            goes_left = ranks <= last_left[own, None]
            sets[category_set[own], : len(ranks) - 1] = goes_left[:, :-1]
            unknown_left[own] = goes_left[:, -1]
        trees = replace(
            trees,
            threshold=threshold,
            unknown_left=unknown_left,
            category_set=category_set,
            sets=sets,
        )
        return with_new_gaps_on_larger_side(trees, self.training.x)


def _edges(values: Floats, max_bins: int) -> Floats:
    """Halfway between distinct values: all of them if they are few, else at even shares."""
    sample = values[:: -(-len(values) // _ROWS_FOR_EDGES)]
    distinct, counts = np.unique(sample[np.isfinite(sample)], return_counts=True)
    below = np.arange(len(distinct) - 1)
    if len(distinct) > max_bins:
        # Capped, so that a value which most rows share does not use up the bins.
        reached = np.cumsum(np.minimum(counts, counts.sum() / max_bins))
        shares = np.arange(1, max_bins) / max_bins * reached[-1]
        below = np.unique(np.minimum(np.searchsorted(reached, shares), len(distinct) - 2))
    return distinct[below] / 2 + distinct[below + 1] / 2


def _ranks(codes: Integers, count: int, training: Examples) -> Integers:
    """With more than two classes, by the one in which the categories differ most."""
    weights = training.relative_weights
    residuals = weights[:, None] * (training.targets - training.mean)
    sums = np.array([np.bincount(codes, column, count + 1) for column in residuals.T])
    means = sums / (np.bincount(codes, weights, count + 1) + _CATEGORY_PRIOR)
    return np.argsort(np.argsort(means[(sums * means).sum(axis=1).argmax()], kind="stable"))
