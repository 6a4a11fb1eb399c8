"""How unlike values become with distance: measured from pairs of samples, and modelled."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from pykrige import variogram_models
from scipy.optimize import minimize_scalar, nnls
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from ...arrays import Floats, Integers
from .kernels import EXPONENTIAL, GAUSSIAN, SPHERICAL, Rule

MODELS = {"spherical": SPHERICAL, "exponential": EXPONENTIAL, "Gaussian": GAUSSIAN}
_LAG_COUNT = 15
_MOST_PAIRED = 1000
_CLOSE_PARTNERS = 32
_LEAST_PAIRS = 30
_CROWDED_PAIRS = 400
_LEAST_GAUSSIAN_NUGGET = 1e-8


@dataclass(frozen=True)
class Variogram:
    """One of PyKrige's models. The kernels evaluate the same, by its `rule`."""

    model: str
    nugget: float
    partial_sill: float
    range: float
    """Where the model reaches its sill or, if it never does, 95% of it."""

    @property
    def sill(self) -> float:
        return self.nugget + self.partial_sill

    @property
    def rule(self) -> Rule:
        share = self.partial_sill / self.sill if self.sill else 0.0
        if self.model == "Gaussian":  # with no nugget at all, its equations are singular
            share = min(share, 1 - _LEAST_GAUSSIAN_NUGGET)
        return MODELS[self.model], float(share), float(self.range)

    def __call__(self, distances: Floats) -> Floats:
        semivariance = getattr(variogram_models, f"{self.model.lower()}_variogram_model")
        return semivariance(
            [self.partial_sill, self.range, self.nugget], np.asarray(distances, float)
        )


@dataclass(frozen=True)
class Lags:
    """Classes of pairs of samples, by distance."""

    distance: Floats
    semivariance: Floats
    pairs: Integers


def measure_lags(tree: KDTree, values: Floats, shuffled: Integers) -> Lags:
    """gstat's classes, 15 up to a third of the diagonal, with the first halved while crowded.

    Of many samples, only the first of the `shuffled` rows are paired.
    """
    subset = np.sort(shuffled[:_MOST_PAIRED])
    distance = pdist(tree.data[subset])
    squares = pdist(values[subset, None], "sqeuclidean")
    if len(subset) < tree.n:  # a subset has few close pairs, which matter most
        apart, partners = tree.query(tree.data[subset], range(2, _CLOSE_PARTNERS + 2))
        distance = np.append(distance, apart)
        squares = np.append(squares, (values[subset, None] - values[partners]) ** 2)

    cutoff = np.hypot(*(tree.maxes - tree.mins)) / 3
    if (distance <= cutoff).sum() < _LEAST_PAIRS:
        cutoff = distance.max()
    edges = list(np.linspace(0, cutoff, _LAG_COUNT + 1)[1:])
    close = distance[distance <= edges[0]]
    while len(close) > _CROWDED_PAIRS:
        edges.insert(0, edges[0] / 2)
        close = close[close <= edges[0]]
    classes = np.searchsorted(edges, distance)
    pairs, distances, sums = (
        np.bincount(classes, weights, len(edges))[: len(edges)]
        for weights in (None, distance, squares)
    )
    some = pairs > 0
    return Lags(distances[some] / pairs[some], sums[some] / pairs[some] / 2, pairs[some])


def fit_variogram(
    measure: Callable[[], Lags],
    model: str,
    nugget: float | None,
    partial_sill: float | None,
    range_: float | None,
) -> Variogram:
    """Fit the parts that are None by least squares, weighted by pairs / distance² as in gstat."""
    if nugget is not None and partial_sill is not None and range_ is not None:
        return Variogram(model, nugget, partial_sill, range_)
    lags = measure()
    root_weights = np.sqrt(lags.pairs) / lags.distance
    given = np.array([nugget, partial_sill], float)
    free = np.isnan(given)

    def fitted(range_: float) -> tuple[float, Variogram]:
        """Once the range is fixed, the rest is linear."""
        rise = Variogram(model, 0, 1, range_)(lags.distance)
        terms = root_weights[:, None] * np.column_stack([np.ones(len(rise)), rise])
        parts, target = np.nan_to_num(given), root_weights * lags.semivariance
        if free.any():
            parts[free] = nnls(terms[:, free], target - terms @ parts)[0]
        squared_error = float(np.sum((terms @ parts - target) ** 2))
        return squared_error, Variogram(model, float(parts[0]), float(parts[1]), float(range_))

    if range_ is None:
        # The error can have several minima, so a scan comes before the fine search.
        scan = np.geomspace(lags.distance[0], 10 * lags.distance[-1], 40)
        best = int(np.argmin([fitted(each)[0] for each in scan]))
        bounds = scan[max(best - 1, 0)], scan[min(best + 1, len(scan) - 1)]
        range_ = minimize_scalar(
            lambda each: fitted(each)[0], bounds=bounds, options={"xatol": 1e-7 * bounds[0]}
        ).x
    return fitted(range_)[1]
