"""Log riders as a linear function of log inputs, plus a smooth correction: a Gaussian process."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import BayesianRidge

from ...arrays import Array, Floats
from ...learning.data.examples import Examples
from ...learning.models.encoding import Encoding
from ...learning.models.ensembles import Exponentiated, Stack
from ...learning.models.networks import KernelMachine, Network

_MOST_CENTRES = 200
"""Of the Nyström approximation, which keeps the time linear in the stations."""
_KERNEL_WEIGHT = 0.7
"""The prior size of the correction, where that of the linear part is 1."""
_LEVELS = np.linspace(-4, 4, 161)
"""Standard deviations. An input further out has no further effect."""
_LOG_OFFSET = 0.1
"""Of a field's median. Below that its logarithm turns straight, so that 0 is a value too."""


@dataclass(frozen=True)
class Terms:
    """A row for each station."""

    values: Floats
    variances: Floats
    """Of the first values, which are guesses where their input is unknown."""

    def __getitem__(self, rows: Array) -> "Terms":
        return Terms(self.values[rows], self.variances[rows])


@dataclass(frozen=True)
class Basis:
    """The terms of the regression. They rest on no count, so all folds can share them."""

    encoding: Encoding
    kernel: Nystroem

    @classmethod
    def of(cls, examples: Examples) -> Self:
        encoding = _log_encoding(examples)
        centres = min(len(examples), _MOST_CENTRES)
        kernel = Nystroem(gamma=0.5 / encoding.width, n_components=centres, random_state=1)
        return cls(encoding, kernel.fit(encoding.apply(examples.x)))

    def terms(self, x: Floats) -> Terms:
        inputs, width = self.encoding.apply(x), self.encoding.width
        smooth = _KERNEL_WEIGHT * self.kernel.transform(inputs)
        unknown = np.isnan(x)[:, self.encoding.owners]
        return Terms(np.hstack([inputs / width**0.5, smooth]), unknown / width)

    def predictor(self, fitted: BayesianRidge) -> Exponentiated:
        """In the plain form that a model file holds."""
        width, kernel = self.encoding.width, self.kernel
        slopes, weights = np.split(fitted.coef_[:, None], [width])
        linear = Network(self.encoding, [slopes / width**0.5], [np.zeros(1)], "identity")
        weights = _KERNEL_WEIGHT * kernel.normalization_.T @ weights
        smooth = KernelMachine(
            self.encoding, kernel.components_, kernel.gamma, weights, np.zeros(1), "identity"
        )
        return Exponentiated(Stack([linear, smooth], np.ones(2), np.array([fitted.intercept_])))


def fit(terms: Terms, log_riders: Floats) -> BayesianRidge:
    return BayesianRidge().fit(terms.values, log_riders)


def predict(fitted: BayesianRidge, terms: Terms) -> tuple[Floats, Floats]:
    """Log riders and their standard deviation, which unusual or unknown inputs raise."""
    centred, slopes = terms.values - fitted.X_offset_, fitted.coef_[: terms.variances.shape[1]]
    variance = (centred @ fitted.sigma_ * centred).sum(axis=1) + 1 / fitted.alpha_
    return fitted.predict(terms.values), np.sqrt(variance + terms.variances @ slopes**2)


def _log_encoding(examples: Examples) -> Encoding:
    plain = Encoding.of(examples, by_rank=False)
    knots, levels = list(plain.knots), list(plain.levels)
    for column in np.flatnonzero(examples.categories == 0):
        values = examples.x[:, column][np.isfinite(examples.x[:, column])]
        offset = _LOG_OFFSET * np.median(np.abs(values[values != 0]))
        logs = np.arcsinh(values / offset)
        knots[column] = offset * np.sinh(logs.mean() + logs.std() * _LEVELS)
        levels[column] = _LEVELS
    # Fields that are unknown together, as all those of a feed are, share one flag.
    repeats = pd.DataFrame(np.isnan(examples.x[:, plain.flagged]).T).duplicated()
    return Encoding(knots, levels, np.array(plain.flagged, int)[~repeats].tolist())
