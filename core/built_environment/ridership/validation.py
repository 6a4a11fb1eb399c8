"""Forecasts of stations whose counts were held out, and the intervals that their errors give."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans, vq
from sklearn.linear_model import LinearRegression

from ...arrays import Floats, Integers
from ...geometry.coordinates import distinct_points
from ...learning.data.folds import assign_folds
from ...progress import Progress
from ...threads import in_parallel
from .regression import Terms, fit, predict

COVERAGE = 0.8
RANDOM_FOLDS, REGIONS = 10, 5


@dataclass(frozen=True)
class HeldOut:
    """For each counted station, from models of the other folds. All are of log riders."""

    observed: Floats
    predicted: Floats
    deviation: Floats
    plain: Floats
    """By the plain rule. NaN where it has no fields."""
    folds: Integers

    @classmethod
    def of(
        cls, terms: Terms, plain: Floats, observed: Floats, folds: Integers, progress: Progress
    ) -> "HeldOut":
        found = np.full((3, len(observed)), np.nan)

        def hold_out(fold: int) -> None:
            held = folds == fold
            found[:2, held] = predict(fit(terms[~held], observed[~held]), terms[held])
            if plain.size:
                rule = LinearRegression().fit(plain[~held], observed[~held])
                found[2, held] = rule.predict(plain[held])

        in_parallel(hold_out, np.unique(folds).tolist(), progress)
        return cls(observed, found[0], found[1], found[2], folds)

    @property
    def errors(self) -> Floats:
        """In standard deviations."""
        return (self.observed - self.predicted) / self.deviation

    def limits(self, rows: Integers | slice = slice(None)) -> Floats:
        """The errors between which a further station's lies, going by these rows."""
        tail = (1 - COVERAGE) / 2
        # Weibull's positions allow for the sample being small.
        return np.quantile(self.errors[rows], (tail, 1 - tail), method="weibull")

    def own_limits(self) -> Floats:
        """A row for each station, from the errors in the other folds."""
        folds, fold = np.unique(self.folds, return_inverse=True)
        return np.array([self.limits(np.flatnonzero(self.folds != each)) for each in folds])[fold]

    def scores(self, limits: Floats) -> dict[str, float]:
        low, high = limits.T
        misses = [self.observed - each for each in (self.predicted, self.plain)]
        r2, plain_r2 = (1 - np.mean(miss**2) / self.observed.var() for miss in misses)
        error, plain_error = (np.median(np.abs(np.expm1(-miss))) for miss in misses)
        coverage = np.mean((low <= self.errors) & (self.errors <= high))
        return {
            "r2": r2,
            "plain_r2": plain_r2,
            "error": error,
            "plain_error": plain_error,
            "coverage": coverage,
        }


def widest(limits: Floats, others: Floats) -> Floats:
    """Both are a lower and an upper limit, or rows of them."""
    return np.where([True, False], np.minimum(limits, others), np.maximum(limits, others))


def random_folds(xy: Floats, seed: int) -> Integers:
    """Rows at one point, as for the lines of an interchange, are held out together."""
    place = distinct_points(xy)[0]
    if place.max() < RANDOM_FOLDS:
        place[:] = -1
    units = np.where(place >= 0, place, len(xy) + np.arange(len(xy)))
    return assign_folds(units, RANDOM_FOLDS, seed)


def regions(xy: Floats) -> Integers | None:
    """By k-means. None unless every station has a position."""
    if np.isnan(xy).any() or len(distinct_points(xy)[1]) < 2 * REGIONS:
        return None
    # scikit-learn's would start threads, which for so few points take longer than the work.
    return vq(xy, kmeans(xy, REGIONS, seed=1)[0])[0]
