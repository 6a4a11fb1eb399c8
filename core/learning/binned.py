"""Variables cut into bins for the tree kernels, and the kernels' nodes as a `TreeEnsemble`."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats, Integers
from ..progress import Progress
from ..threads import in_parallel
from . import tree_layout as layout
from .examples import DEEPEST, Examples, LearnerSettings
from .tree_layout import MOST_BINS, UNKNOWN, Nodes, Scratch, TreeRules
from .trees import LEAF, TreeEnsemble, aligned_zeros

_ROWS_FOR_EDGES = 50_000
_WIDEST_SHIFT = 5


@dataclass(frozen=True)
class Binned:
    examples: Examples
    bins: Array
    edges: Floats
    """For each variable, the upper end of each bin. The last ends at infinity."""

    @classmethod
    def of(cls, examples: Examples, progress: Progress) -> "Binned":
        edges = np.full((examples.x.shape[1], MOST_BINS), np.inf)

        def cut(variable: int) -> Array:
            values, categories = (
                examples.x[:, variable].astype(float),
                examples.categories[variable],
            )
            inner = np.arange(categories - 1) + 0.5 if categories else _edges(values)
            edges[variable, : len(inner)] = inner
            bins = np.where(np.isnan(values), UNKNOWN, np.searchsorted(inner, values))
            return bins.astype(np.uint8)

        columns = in_parallel(cut, range(len(edges)), progress.part(0, 0))
        return cls(examples, np.column_stack(columns), edges)

    def take(self, rows: Array | slice) -> "Binned":
        return Binned(self.examples.take(rows), self.bins[rows], self.edges)

    def rules(self, settings: LearnerSettings, penalty: float) -> TreeRules:
        length, width = self.bins.shape
        counts, categorical = np.isfinite(self.edges).sum(axis=1) + 1, self.examples.categories > 0
        shifts = np.clip(np.ceil(np.log2(counts / settings.cuts)), 0, _WIDEST_SHIFT)
        return TreeRules(
            np.array([counts, categorical, shifts * ~categorical], np.int64),
            self.examples.targets.shape[1],
            settings.most_leaves(length),
            int(settings.depth or DEEPEST),
            int(settings.min_leaf),
            int(np.clip(round(settings.column_share * width), 1, width)),
            float(penalty),
        )

    def ensemble(
        self, nodes: Nodes, starts: Integers, link: str, base: Floats, cover_lane: int
    ) -> TreeEnsemble:
        links, gain, goes_left, totals, value = (array[: starts[-1]] for array in nodes)
        variable, left = links[:, layout.VARIABLE].copy(), links[:, layout.LEFT].copy()
        split = variable != LEAF
        on_categories = split & (self.examples.categories[variable] > 0)
        on_numbers = split & ~on_categories
        threshold = np.zeros(len(variable))
        threshold[on_numbers] = self.edges[variable[on_numbers], links[on_numbers, layout.CUT] - 1]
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
            gain.copy(),
            np.where(split[:, None], 0, value),
            goes_left[on_categories, : self.examples.categories.max()],
        )


def empty_nodes(rules: TreeRules, trees: int = 1) -> Nodes:
    count = trees * (2 * rules.leaves - 1)
    return Nodes(
        np.zeros((count, layout.OTHERS_STOP + 1), np.int64),
        np.zeros(count),
        np.zeros((count, UNKNOWN + 1), np.uint8),
        np.zeros((count, _lanes(rules))),
        np.zeros((count, rules.scores)),
    )


def empty_stats(rules: TreeRules, length: int) -> Floats:
    stats = aligned_zeros((length, _lanes(rules)), np.float32)
    stats[:, layout.COUNT] = 1
    return stats


def new_scratch(rules: TreeRules, length: int, seed: int) -> Scratch:
    return Scratch(
        aligned_zeros((rules.tried, layout.HISTOGRAM_LENGTH, _lanes(rules)), np.float32),
        np.tile(np.arange(rules.by_variable.shape[1], dtype=np.uint32), (3, 1)),
        np.empty(max(length, UNKNOWN), np.uint32),
        np.empty(max(2 * rules.leaves, layout.BLOCK, _lanes(rules))),
        np.random.SeedSequence(seed).generate_state(1, np.uint64),
    )


def _lanes(rules: TreeRules) -> int:
    return math.ceil((layout.SUMS + rules.scores) / layout.LANES) * layout.LANES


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
