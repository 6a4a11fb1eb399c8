"""Models of a station cell, each fitted to one draw of the cells that have none."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from ...arrays import Floats, Integers, Mask
from ...learning.data.examples import Examples
from ...learning.learners.trainer import fit
from ...learning.models.encoding import Encoding
from ...learning.models.ensembles import Blend
from ...learning.models.links import Predictor
from ...learning.models.model import Variable, as_matrix, category_counts, describe
from ...learning.models.networks import Network
from ...progress import Progress
from .features import COUNT_FIELD, is_class_field

_TREES = 300
"""Over all draws."""
_FOREST_SHARE = 0.3
_LEARNER_OPTIONS: dict[str, dict[str, Any]] = {
    "forest": {},
    "tree": {"min_leaf": 2, "depth": 6, "penalty": 0.0},
    "xgboost": {"rounds": 30, "learning_rate": 0.2, "depth": 3, "min_leaf": 2, "penalty": 1.0},
}
# The normal prior of the logit: its mean for the POI count, and the standard deviation of a weight.
_COUNT_PRIOR_MEAN, _PRIOR_SD, _PRIOR_SD_WITHOUT_COUNT = 1.5, 0.3, 0.6
_MOST_OTHERS_FOR_LOGIT = 2000
_TOLERANCE = 1e-5  # of the loss; the draws differ by far more


@dataclass(frozen=True)
class TodSettings:
    learner: str
    """A key of `LEARNERS`."""
    draws: int
    others_per_station: float
    seed: int
    folds: int = 5


@dataclass(frozen=True)
class StationLearner:
    examples: Examples
    variables: list[Variable]

    @classmethod
    def of(cls, features: pd.DataFrame, has_station: Mask) -> "StationLearner":
        variables = describe(features)
        # Single precision, so that a number which has been text is the same number.
        x, y = as_matrix(variables, features).astype(np.float32), has_station.astype(int)
        return cls(Examples(x, y, 2, category_counts=category_counts(variables)), variables)

    def fit(
        self, rows: Integers, settings: TodSettings, rng: np.random.Generator, progress: Progress
    ) -> Predictor:
        """On the station cells among `rows`, and a draw of the others."""
        has_station = self.examples.y[rows] == 1
        stations, others = rows[has_station], rows[~has_station]
        count = max(1, round(settings.others_per_station * len(stations)))
        others = rng.choice(others, min(len(others), max(count, _MOST_OTHERS_FOR_LOGIT)), False)
        drawn = np.append(stations, others[:count])
        learner = "forest" if settings.learner == "blend" else settings.learner
        options = {"rounds": max(5, _TREES // settings.draws)} | _LEARNER_OPTIONS[learner]
        seed = int(rng.integers(2**31))
        trees = fit(learner, self.examples.take(drawn), progress, seed=seed, **options)
        if settings.learner != "blend":
            return trees
        logit = self._logit(stations, others[:_MOST_OTHERS_FOR_LOGIT], settings)
        return Blend([logit, trees], [1 - _FOREST_SHARE, _FOREST_SHARE])

    def _logit(self, stations: Integers, others: Integers, settings: TodSettings) -> Network:
        """The posterior mode. With few stations it stays near the prior, which is the POI count."""
        counts = len(stations), len(others)
        weights = np.repeat([1, settings.others_per_station * counts[0] / counts[1]], counts)
        inputs, (prior_mean, prior_sd) = self.inputs[np.append(stations, others)], self._prior
        sign, offset = np.repeat([1, -1], counts), inputs @ prior_mean
        # scikit-learn's logit takes no prior mean. Scaled so, the Hessian is near the identity.
        scale = np.append(weights.sum() / 6 + prior_sd**-2, weights.sum() / 4) ** -0.5
        design = np.column_stack([inputs, np.ones(len(inputs))]) * scale
        penalties = np.append(prior_sd**-2, 0) * scale**2

        def loss_and_gradient(change: Floats) -> tuple[float, Floats]:
            margins = sign * (design @ change + offset)
            loss = weights @ np.logaddexp(0, -margins) + penalties @ change**2 / 2
            return loss, penalties * change - (sign * weights * expit(-margins)) @ design

        options = {"ftol": _TOLERANCE}
        found = minimize(
            loss_and_gradient, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options=options
        )
        slopes, bias = prior_mean + (scale * found.x)[:-1], (scale * found.x)[-1:]
        return Network(self._encoding, [slopes[:, None]], [bias], "logistic")

    @cached_property
    def _encoding(self) -> Encoding:
        """Ranks among all the cells. It reads no label, so folds can share it."""
        return Encoding.of(self.examples, by_rank=True)

    @cached_property
    def inputs(self) -> Floats:
        """Those of the logit, for every cell."""
        return np.ascontiguousarray(self._encoding.apply(self.examples.x))

    @cached_property
    def _prior(self) -> tuple[Floats, Floats]:
        """Each weight's mean and standard deviation. The POI classes share one field's variance."""
        names = [self.variables[owner].name.lower() for owner in self._encoding.owners]
        flagged = [self.variables[owner].name for owner in self._encoding.flagged]
        is_count = np.array([name == COUNT_FIELD for name in names] + [False] * len(flagged))
        of_class = np.array([is_class_field(name) for name in names + flagged])
        prior_sd = _PRIOR_SD if is_count.any() else _PRIOR_SD_WITHOUT_COUNT
        sharing = np.where(of_class, of_class.sum(), 1)
        return np.where(is_count, _COUNT_PRIOR_MEAN, 0), prior_sd / np.sqrt(sharing)
