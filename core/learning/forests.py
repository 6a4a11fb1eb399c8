"""Learners that fit each tree to the target itself: one tree, a random forest and AdaBoost."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..progress import Progress
from ..threads import slices
from .binned import Binned, empty_nodes, empty_stats, new_scratch
from .examples import LearnerSettings
from .linear import fit_temperature
from .tree_growth import grow
from .tree_layout import COUNT, DEPTH, LEFT, START, STOP, SUMS, WEIGHT, Nodes
from .trees import TreeEnsemble

_ROWS_PER_BATCH = 20_000
_NO_ROWS = np.empty(0, np.uint32)


def fit_tree(binned: Binned, settings: LearnerSettings, progress: Progress) -> TreeEnsemble:
    return _Grower(binned, settings).shrunk_trees([binned.examples.relative_weights])


def fit_forest(binned: Binned, settings: LearnerSettings, progress: Progress) -> TreeEnsemble:
    grower, weights = _Grower(binned, settings), binned.examples.relative_weights
    size = max(2, round(settings.row_share * len(weights)))

    def draws(count: int) -> Iterator[Floats]:
        for _ in range(count):
            progress.check()
            drawn = grower.random.integers(len(weights), size=size)
            yield weights * np.bincount(drawn, None, len(weights))

    # Small trees are finished many at a time: NumPy's overhead exceeds the cost of growing one.
    batches = slices(settings.rounds, max(1, _ROWS_PER_BATCH // len(weights)))
    parts = [grower.shrunk_trees(draws(batch.stop - batch.start)) for batch in batches]
    return TreeEnsemble.sum_of(parts, 1 / settings.rounds)


def fit_adaboost(binned: Binned, settings: LearnerSettings, progress: Progress) -> TreeEnsemble:
    """SAMME. The trees' weighted votes are then scaled into probabilities."""
    examples, grower = binned.examples, _Grower(binned, settings)
    y, classes = examples.y.astype(int), examples.class_count
    weights, votes, trees = examples.relative_weights, np.zeros((len(y), classes)), []
    for _ in range(settings.rounds):
        progress.check()
        rows = np.flatnonzero(weights > 0).astype(np.uint32)
        nodes = grower.grow(weights, rows)
        shares = nodes.value + examples.mean
        picks = shares.argmax(axis=1) if classes > 2 else (shares[:, 0] > 0.5).astype(int)
        leaves = np.flatnonzero(nodes.links[:, LEFT] < 0)
        leaves = leaves[np.argsort(nodes.links[leaves, START])]
        chosen = y.copy()
        chosen[rows] = np.repeat(
            picks[leaves], np.diff(nodes.links[leaves, START : STOP + 1])[:, 0]
        )
        error = np.clip(weights @ (chosen != y) / weights.sum(), 1e-10, 1 - 1e-10)
        say = max(0, settings.learning_rate * np.log((1 - error) / error * (classes - 1)))
        vote = say * np.eye(classes)[picks]
        vote = vote if classes > 2 else np.diff(vote)
        trees.append(grower.ensemble(nodes._replace(value=vote), examples.link, 0 * examples.mean))
        votes[np.arange(len(y)), chosen] += say
        weights = weights * np.where(chosen != y, np.exp(say), 1)
        weights /= weights.mean()
    scale, bias = fit_temperature(votes, examples)
    return replace(TreeEnsemble.sum_of(trees, scale), base=bias if classes > 2 else np.diff(bias))


class _Grower:
    def __init__(self, binned: Binned, settings: LearnerSettings) -> None:
        self.binned, self.settings = binned, settings
        self.random = np.random.default_rng(settings.seed)
        self._rules = binned.rules(settings, penalty=0)
        self._nodes = empty_nodes(self._rules)
        examples, scores = binned.examples, self._rules.scores
        self._scratch = new_scratch(self._rules, len(examples), settings.seed)
        self._stats = empty_stats(self._rules, len(examples))
        self._unweighted = np.zeros_like(self._stats)
        self._unweighted[:, WEIGHT] = 1
        self._unweighted[:, SUMS : SUMS + scores] = examples.targets - examples.mean

    def grow(self, weights: Floats, rows: Floats) -> Nodes:
        stats = np.multiply(self._unweighted, weights.astype(np.float32)[:, None], self._stats)
        stats[:, COUNT] = 1
        end = grow(
            self.binned.bins, stats, rows, _NO_ROWS, self._rules, self._nodes, 0, self._scratch
        )
        return Nodes(*(array[:end] for array in self._nodes))

    def ensemble(self, nodes: Nodes, link: str, base: Floats) -> TreeEnsemble:
        return self.binned.ensemble(nodes, np.array([0, len(nodes.value)]), link, base, WEIGHT)

    def shrunk_trees(self, weightings: Iterable[Floats]) -> TreeEnsemble:
        """The sum of a tree for each weighting.

        Each step down counts less the fewer rows it rests on, so no class gets a share of 0.
        """
        examples, grown, starts = self.binned.examples, [], [0]
        for weights in weightings:
            tree = self.grow(weights, np.flatnonzero(weights > 0).astype(np.uint32))
            grown.append(Nodes(*(array.copy() for array in tree)))
            grown[-1].links[tree.links[:, LEFT] >= 0, LEFT] += starts[-1]
            starts.append(starts[-1] + len(tree.value))
        nodes = Nodes(*map(np.concatenate, zip(*grown, strict=True)))
        if self.settings.penalty:
            means, counts = nodes.value.copy(), nodes.totals[:, COUNT, None]
            trust = counts / (counts + self.settings.penalty)
            nodes.value[starts[:-1]] *= trust[starts[:-1]]
            splits = np.flatnonzero(nodes.links[:, LEFT] >= 0)
            depths = nodes.links[splits, DEPTH]
            for depth in range(depths.max(initial=-1) + 1):
                parents = splits[depths == depth]
                children = nodes.links[parents, LEFT] + [[0], [1]]
                step = trust[parents] * (means[children] - means[parents])
                nodes.value[children] = nodes.value[parents] + step
        link = "share" if examples.class_count == 2 else "identity"
        base = len(grown) * examples.mean
        return self.binned.ensemble(nodes, np.array(starts), link, base, WEIGHT)
