"""The weighted linear or logistic regression against which bends are tested."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtr, stdtrit

from ...arrays import Array, Floats, Integers
from ...ranges import sums_by

_MOST_ITERATIONS = 15
_SETTLED = 0.01  # log odds
_LINEAR_PENALTY = 1e-9  # for each row; it settles collinear inputs
_LOGISTIC_PENALTY = 0.01  # keeps the odds finite where an input separates the classes
_MOST_LOG_ODDS = 10
_MOST_LEVERAGE = 0.9
_TESTED_Z = 4  # about how many standard errors a bend needs
_FITTED_TO_CLUSTERS = 8  # about how many coefficients


@dataclass(frozen=True)
class Sample:
    """Rows with a known outcome."""

    outcome: Floats
    is_binary: bool
    weights: Floats
    """With a mean of 1."""
    people: Integers
    blocks: Integers | None = None

    def __len__(self) -> int:
        return len(self.outcome)


@dataclass(frozen=True)
class Regression:
    sample: Sample
    inputs: Floats
    coefficients: Floats
    information: Floats
    """Each row's weight in the last least-squares step."""
    residuals: Floats
    """Times the rows' weights."""
    inverse: Floats
    """Of the information matrix."""

    @classmethod
    def fit(cls, inputs: Floats, sample: Sample) -> "Regression":
        """By iteratively reweighted least squares. `inputs` are scaled, and hold the constant."""
        y, weights, identity = sample.outcome, sample.weights, np.eye(inputs.shape[1])

        def step(information: Floats, target: Floats, penalty: float) -> tuple[Floats, Floats]:
            weighted = inputs.T * information
            inverse = np.linalg.inv(weighted @ inputs + penalty * identity)
            return inverse @ (weighted @ target), inverse

        if not sample.is_binary:
            y = y - np.average(y, weights=weights)
            found, inverse = step(weights, y, _LINEAR_PENALTY * len(y))
            return cls(sample, inputs, found, weights, weights * (y - inputs @ found), inverse)
        log_odds = logit((y + 0.5) / 2)
        for _ in range(_MOST_ITERATIONS):
            p = expit(log_odds.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS))
            variance, before = p * (1 - p), log_odds
            information = weights * variance
            found, inverse = step(information, log_odds + (y - p) / variance, _LOGISTIC_PENALTY)
            log_odds = inputs @ found
            if np.average(np.abs(log_odds - before), weights=information) < _SETTLED:
                break
        return cls(sample, inputs, found, information, weights * (y - expit(log_odds)), inverse)

    def sum_of_squares_along(self, column: Floats) -> float:
        """Of the fitted straight line in one of the inputs, with the others held constant."""
        weighted = column * self.information
        slope = self.coefficients @ (self.inverse @ (self.inputs.T @ weighted))
        return float(slope**2 * (weighted @ column - weighted.sum() ** 2 / self.information.sum()))

    def error_variance(self, residuals: Floats | None = None) -> float:
        """Of one row; 1 in a logistic regression, whose `information` holds it."""
        if self.sample.is_binary:
            return 1.0
        residuals = self.residuals if residuals is None else residuals
        freedom = max(1, len(residuals) - self.inputs.shape[1])
        return float(np.sum(residuals**2 / self.sample.weights) / freedom)

    def dispersion(self, added: Floats, clusterings: Sequence[Integers]) -> float:
        """The gain that chance alone would give one of these further inputs, on average.

        It is the largest of several estimates. One takes the rows as independent. For each
        clustering, one is jackknifed (CR3), and one gives clusters a random effect (Moulton's),
        which is steadier where few of them bear on a bend.
        """
        added = added - self.inputs @ (
            self.inverse @ (self.inputs.T @ (added.T * self.information).T)
        )
        weighted = added * self.information[:, None]
        found = np.linalg.lstsq(weighted.T @ added, added.T @ self.residuals, rcond=None)[0]
        residuals = self.residuals - weighted @ found
        error = self.error_variance(residuals)
        shared = [self._cluster_variance(residuals, clusters) for clusters in clusterings]
        estimates = []
        for column, information in zip(added.T, (weighted * added).T, strict=True):
            total = information.sum()
            independent = error * information @ self.sample.weights / total
            estimates.append(independent)
            for clusters, variance in zip(clusterings, shared, strict=True):
                leverage = np.minimum(sums_by(clusters, information) / total, _MOST_LEVERAGE)
                scores = sums_by(clusters, column * residuals) / (1 - leverage)
                estimates.append(scores @ scores / total)
                pairs = _products_within(clusters, column * self.information)
                estimates.append(independent + variance * pairs / total)
        return float(max(estimates))

    def _cluster_variance(self, residuals: Floats, clusters: Integers) -> float:
        """The covariance of rows of one cluster, raised by Student's t for how few clusters are."""
        count = np.count_nonzero(np.bincount(clusters))
        if count == len(clusters):
            return 0
        pairs = _products_within(clusters, self.information)
        t = stdtrit(max(count - _FITTED_TO_CLUSTERS, 4), ndtr(_TESTED_Z))
        return max(0, _products_within(clusters, residuals) / pairs) * float(t / _TESTED_Z) ** 2


def _products_within(clusters: Integers, values: Floats) -> float:
    """Summed over all pairs of different rows in one cluster."""
    sums = sums_by(clusters, values)
    return float(sums @ sums - values @ values)


def straight_inputs(x: Floats, is_categorical: Sequence[bool], most_categories: int = 20) -> Floats:
    """A constant, each number scaled, and 0 or 1 for each common category and for being unknown."""
    columns: list[Array] = [np.ones(len(x))]
    for values, categorical in zip(x.T, is_categorical, strict=True):
        known = ~np.isnan(values)
        if not known.any():
            continue
        if categorical:
            codes, counts = np.unique(values[known], return_counts=True)
            commonest = codes[np.argsort(-counts, kind="stable")][: most_categories + 1]
            columns += [values == code for code in commonest[len(codes) == len(commonest) :]]
        else:
            columns.append(scaled(values))
        if not known.all():
            columns.append(~known)
    return np.column_stack(columns)


def scaled(values: Floats) -> Floats:
    """To a mean of 0, which is also what an unknown value takes, and a standard deviation of 1."""
    return np.nan_to_num((values - np.nanmean(values)) / (np.nanstd(values) or 1))
