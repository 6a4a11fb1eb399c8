"""Models of a station cell, each fitted to one draw of the cells that have none."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, Integers
from ...learning.combined import Blend
from ...learning.examples import Examples
from ...learning.learners import fit
from ...learning.linear import log_loss, minimise
from ...learning.links import Predictor
from ...learning.smooth import Encoding, Perceptron
from ...learning.trees import TreeEnsemble
from ...progress import Progress
from .features import COUNT_FIELD, is_class_field

_TREES = 300
"""Over all draws."""
_FOREST_SHARE = 0.3
_SETTINGS: dict[str, dict[str, Any]] = {
    "forest": {"min_leaf": 2, "column_share": 1 / 3, "cuts": 32, "penalty": 5.0},
    "tree": {"min_leaf": 2, "depth": 6, "penalty": 0.0},
    "xgboost": {"rounds": 30, "learning_rate": 0.2, "depth": 3, "min_leaf": 2, "penalty": 1.0},
}
# The logit starts from this weight on the POI count, and lets each weight stray by about this much.
_COUNT_WEIGHT, _FREEDOM, _FREEDOM_WITHOUT_COUNT = 1.5, 0.3, 0.6
_MOST_OTHERS_FOR_LOGIT = 2000


@dataclass(frozen=True)
class Recipe:
    learner: str = "blend"
    """A key of `LEARNERS`."""
    draws: int = 20
    others_per_station: float = 1.0
    seed: int = 1
    folds: int = 5


@dataclass(frozen=True)
class StationLearner:
    examples: Examples
    names: list[str]
    progress: Progress

    def fit(self, rows: Integers, recipe: Recipe, rng: np.random.Generator) -> Predictor:
        """On the station cells among `rows`, and a draw of the others."""
        has_station = self.examples.y[rows] == 1
        stations, others = rows[has_station], rng.permutation(rows[~has_station])
        drawn = np.append(
            stations, others[: max(1, round(recipe.others_per_station * len(stations)))]
        )
        learner = "forest" if recipe.learner == "blend" else recipe.learner
        settings = {"rounds": max(5, _TREES // recipe.draws)} | _SETTINGS[learner]
        seed = int(rng.integers(2**31))
        trees = fit(learner, self.examples.take(drawn), self.progress, seed=seed, **settings)
        if recipe.learner != "blend":
            return trees
        logit = self._logit(stations, others[:_MOST_OTHERS_FOR_LOGIT], recipe.others_per_station)
        return Blend([logit, trees], [1 - _FOREST_SHARE, _FOREST_SHARE])

    def _logit(self, stations: Integers, others: Integers, others_per_station: float) -> Perceptron:
        """A few stations say little, so it leaves the plain count only as far as they insist."""
        rows = np.append(stations, others)
        weights = np.repeat(
            [1, others_per_station * len(stations) / len(others)], [len(stations), len(others)]
        )
        inputs, (start, freedom) = self._inputs[rows], self._prior
        loss = log_loss(Examples(inputs, self.examples.y[rows], 2, weights))
        offset = (inputs @ start)[:, None]
        scale = len(rows) ** -0.5
        moved, bias = minimise(
            inputs * scale,
            lambda raw: loss(raw + offset),
            scale**2 / (freedom**2 * weights.mean()),
            np.zeros(1),
            self.progress,
        )
        return Perceptron(self._encoding, [start[:, None] + scale * moved], [bias], "logistic")

    @cached_property
    def _encoding(self) -> Encoding:
        """Ranks among all the cells. It reads no label, so folds can share it."""
        return Encoding.of(self.examples, by_rank=True)

    @cached_property
    def _inputs(self) -> Floats:
        return np.ascontiguousarray(self._encoding.apply(self.examples.x))

    @cached_property
    def _prior(self) -> tuple[Floats, Floats]:
        """Each input's starting weight and freedom. All the POI classes share one field's."""
        owners = np.repeat(self.names, np.maximum(self.examples.categories, 1)).tolist()
        owners += [self.names[variable] + "?" for variable in self._encoding.flagged]
        is_count = np.array(owners) == COUNT_FIELD
        of_class = np.array([is_class_field(name) for name in owners])
        freedom = _FREEDOM if is_count.any() else _FREEDOM_WITHOUT_COUNT
        return _COUNT_WEIGHT * is_count, freedom / np.where(of_class, of_class.sum(), 1) ** 0.5


def averaged(models: list[Any]) -> Predictor:
    """The models of several draws as one."""
    first = models[0]
    if isinstance(first, TreeEnsemble):
        return TreeEnsemble.mean_of(models)
    if isinstance(first, Blend):
        members = zip(*(model.members for model in models), strict=True)
        return Blend([averaged(list(alike)) for alike in members], first.weights)
    weights = np.mean([model.weights[0] for model in models], axis=0)
    bias = np.mean([model.biases[0] for model in models], axis=0)
    return Perceptron(first.encoding, [weights], [bias], first.link)
