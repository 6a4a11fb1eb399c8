"""Variables cut into bins for the tree kernels, and the kernels' nodes as a `TreeEnsemble`."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats, Integers
from . import tree_growth as growth
from .examples import Examples, LearnerSettings
from .tree_growth import MOST_BINS, UNKNOWN, Nodes, TreeRules
from .trees import LEAF, TreeEnsemble

_ROWS_FOR_EDGES = 50_000
_WIDEST_SHIFT = 5


@dataclass(frozen=True)
class Binned:
    examples: Examples
    bins: Array
    edges: Floats
    """For each variable, the upper end of each bin. The last ends at infinity."""

    @classmethod
    def of(cls, examples: Examples) -> "Binned":
        x = examples.x
        bins, edges = np.empty(x.shape, np.uint8), np.full((x.shape[1], MOST_BINS), np.inf)
        for variable, categories in enumerate(examples.categories):
            values = x[:, variable].astype(float)
            inner = np.arange(categories - 1) + 0.5 if categories else _edges(values)
            edges[variable, : len(inner)] = inner
            bins[:, variable] = np.where(np.isnan(values), UNKNOWN, np.searchsorted(inner, values))
        return cls(examples, bins, edges)

    def rules(self, settings: LearnerSettings, penalty: float) -> TreeRules:
        length, width = self.bins.shape
        counts, categorical = np.isfinite(self.edges).sum(axis=1) + 1, self.examples.categories > 0
        scores = self.examples.targets.shape[1]
        if any(settings.monotone) and scores > 1:
            raise ValueError("Monotone trees need a regression or two classes.")
        shifts = np.clip(np.ceil(np.log2(counts / settings.cuts)), 0, _WIDEST_SHIFT)
        depth = settings.depth or 60
        return TreeRules(
            counts,
            categorical,
            np.array(settings.monotone if len(settings.monotone) else [0] * width, np.int64),
            np.where(categorical, 0, shifts).astype(np.int64),
            scores,
            int(min(settings.leaves or length, 2**depth, length // settings.min_leaf + 1)),
            int(depth),
            int(settings.min_leaf),
            int(np.clip(round(settings.column_share * width), 1, width)),
            float(penalty),
        )

    def ensemble(
        self, nodes: Nodes, starts: Integers, link: str, base: Floats, cover_lane: int
    ) -> TreeEnsemble:
        links, figures, goes_left, totals, value = (array[: starts[-1]] for array in nodes)
        variable, left = links[:, growth.VARIABLE].copy(), links[:, growth.LEFT].copy()
        split = variable != LEAF
        on_categories = split & (self.examples.categories[variable] > 0)
        on_numbers = split & ~on_categories
        threshold = np.zeros(len(variable))
        threshold[on_numbers] = self.edges[variable[on_numbers], links[on_numbers, growth.CUT] - 1]
        return TreeEnsemble(
            self.bins.shape[1],
            link,
            base,
            starts,
            np.zeros(len(starts) - 1),
            variable,
            threshold,
            split & (goes_left[:, UNKNOWN] > 0),
            np.where(on_categories, np.cumsum(on_categories) - 1, -1),
            left,
            np.where(split, left + 1, -1),
            totals[:, cover_lane].copy(),
            figures[:, growth.GAIN].copy(),
            np.where(split[:, None], 0, value),
            goes_left[on_categories, : self.examples.categories.max()],
        )


def empty_nodes(rules: TreeRules, trees: int = 1) -> Nodes:
    count = trees * (2 * rules.leaves - 1)
    return Nodes(
        np.zeros((count, growth.OTHERS_STOP + 1), np.int64),
        np.zeros((count, growth.MIDDLE + 1)),
        np.zeros((count, UNKNOWN + 1), np.uint8),
        np.zeros((count, growth.SUMS + rules.scores)),
        np.zeros((count, rules.scores)),
    )


def _edges(values: Floats) -> Floats:
    """Halfway between distinct values: all of them if they are few, else at even shares."""
    sample = values[:: -(-len(values) // _ROWS_FOR_EDGES)]
    distinct, counts = np.unique(sample[np.isfinite(sample)], return_counts=True)
    below = np.arange(len(distinct) - 1)
    if len(distinct) > MOST_BINS:
        # Capped, so that a value which most rows share does not use up the bins.
        reached = np.cumsum(np.minimum(counts, counts.sum() / MOST_BINS))
        shares = np.arange(1, MOST_BINS) / MOST_BINS * reached[-1]
        below = np.unique(np.minimum(np.searchsorted(reached, shares), len(distinct) - 2))
    return distinct[below] / 2 + distinct[below + 1] / 2
