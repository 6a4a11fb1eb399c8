"""An estimated model with its errors and its fit statistics."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from ...arrays import Floats
from ..data.sets import ChoiceSituations
from ..model import LogitModel
from ..terms import SIGNS, Term

Z_95 = 1.959964


def parameter_names(terms: Sequence[Term], nests: Iterable[str]) -> list[str]:
    log = {term.name: "log " if SIGNS[term.distribution] else "" for term in terms}
    return [
        *(f"log mean of {term.name}" if log[term.name] else term.name for term in terms),
        *(f"{log[term.name]}sd of {term.name}" for term in terms if term.distribution != "fixed"),
        *(f"nest: {name}" for name in nests),
    ]


@dataclass(frozen=True)
class LogitFit:
    model: LogitModel
    sets: ChoiceSituations
    names: list[str]
    covariance: Floats
    robust_covariance: Floats
    """The sandwich estimate, clustered by person."""
    ranges: Floats
    """Of each term in the data."""
    steps: Floats
    """A round, typical difference in each term between two alternatives; 1 for a flag."""
    log_likelihood: float
    multinomial_log_likelihood: float
    search: pd.DataFrame | None

    @property
    def null_log_likelihood(self) -> float:
        """With equal probabilities for all available alternatives."""
        weights = self.sets.weights / self.sets.weights.mean()
        return -float((weights * np.log(np.diff(self.sets.starts))).sum())

    @property
    def rho2(self) -> float:
        return 1 - self.log_likelihood / self.null_log_likelihood

    @property
    def adjusted_rho2(self) -> float:
        return 1 - (self.log_likelihood - len(self.names)) / self.null_log_likelihood

    @property
    def aic(self) -> float:
        return 2 * len(self.names) - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return len(self.names) * math.log(len(self.sets)) - 2 * self.log_likelihood

    @property
    def median_covariance(self) -> Floats:
        """The robust covariance of the terms' median coefficients."""
        terms = self.model.terms
        jacobian = np.where([SIGNS[t.distribution] for t in terms], self.model.mixing.medians, 1)
        return self.robust_covariance[: len(terms), : len(terms)] * np.outer(jacobian, jacobian)

    def likelihood_ratio(self) -> tuple[float, int, float]:
        """Against the multinomial model: the statistic, its degrees of freedom and p."""
        statistic = max(0.0, 2 * (self.log_likelihood - self.multinomial_log_likelihood))
        freedom = len(self.names) - len(self.model.terms)
        return statistic, freedom, float(chdtrc(freedom, statistic))

    def coefficients(self, min_max_units: bool = False) -> pd.DataFrame:
        """A nest's scale is tested against 1, where it changes nothing; the rest against 0."""
        model, estimate = self.model, self.model.parameters.copy()
        factors, neutral = np.ones(len(estimate)), np.zeros(len(estimate))
        neutral[len(neutral) - len(model.nests) :] = 1
        if min_max_units:
            lognormal = np.flatnonzero([SIGNS[term.distribution] for term in model.terms])
            estimate[lognormal] += np.log(self.ranges[lognormal])
            per_term = self.ranges.copy()
            per_term[lognormal] = 1
            factors[: len(factors) - len(model.nests)] = [*per_term, *per_term[model.mixing.random]]
        estimate *= factors
        error, robust_error = (
            factors * np.sqrt(np.diag(matrix).clip(0))
            for matrix in (self.covariance, self.robust_covariance)
        )
        z, robust_z = (estimate - neutral) / error, (estimate - neutral) / robust_error
        return pd.DataFrame(
            {
                "term": self.names,
                "estimate": estimate,
                "std_error": error,
                "robust_error": robust_error,
                "z": z,
                "p": 2 * ndtr(-np.abs(z)),
                "robust_z": robust_z,
                "robust_p": 2 * ndtr(-np.abs(robust_z)),
            }
        )

    def distributions(self) -> pd.DataFrame:
        """How each random coefficient is spread over people."""
        mixing, rows = self.model.mixing, []
        for index, sigma, sign in zip(mixing.random, mixing.deviations, mixing.signs, strict=True):
            term, median = self.model.terms[index], mixing.medians[index]
            mean = median * np.exp(sigma**2 / 2) if sign else median
            deviation = abs(mean) * np.sqrt(np.expm1(sigma**2)) if sign else sigma
            negative = float(sign < 0) if sign else ndtr(-median / max(sigma, 1e-300))
            rows.append((term.name, term.distribution, mean, median, deviation, negative))
        return pd.DataFrame(
            rows, columns=["term", "distribution", "mean", "median", "sd", "negative"]
        )
