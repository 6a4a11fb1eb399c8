"""Where an outcome departs from a straight line in a variable, beyond chance.

A bend is a step, 1[x > c], or a hinge, max(x - c, 0). It is judged by its gain: how far it lowers
the weighted squared error of a regression on all the variables. Trees cannot be asked, as they draw
a straight line as stairs with flat ends.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from ...arrays import Floats, Integers
from ...privacy import FEWEST_PEOPLE, people_by_class
from ...progress import Progress
from .regression import Regression, Sample, scaled

LEAST_SHARE = 0.01
"""Of the variance of a variable's curve, what a bend must account for."""
_MOST_CUTS = 128
_SWEEPS = 4
_SHORTEST_STRETCH, _FEWEST_IN_STRETCH = 0.05, 10  # a share of the rows, and rows
_FEWEST_VALUES, _FEWEST_VALUES_FOR_TWO = 4, 8
_FEWEST_CLUSTERS = 20
# In units of the dispersion. The best of many cuts is no χ² variable, so simulation set these.
_FIRST_BEND, _SECOND_BEND = 17, 15
_WITHIN_INTERVAL = 7.35  # -2 ln(1 - √0.95), for the likelihood ratio of a change point
_COLLINEAR = 1e-6


@dataclass(frozen=True)
class Bend:
    value: float
    low: float
    high: float
    is_step: bool
    upward: bool
    """The level, or at a hinge the slope, is higher after it."""

    def shape(self, values: Floats) -> Floats:
        return _shape(values, self.value, self.is_step)


Entered = frozenset[tuple[int, Bend]]
"""Bends in a regression, each with its variable."""


def find_bends(
    numbers: Mapping[int, Floats], straight: Floats, sample: Sample, progress: Progress
) -> tuple[dict[int, tuple[Bend, ...]], Regression]:
    """Up to two bends in each of the `numbers`, and the regression that has them all.

    `straight` holds the inputs of the regression with no bend. The strongest bends enter first, and
    each variable is then searched given the others' bends, so that none borrows a neighbour's.
    """
    searches = {key: _Search(values, sample) for key, values in numbers.items()}

    def regression(entered: Entered) -> Regression:
        ordered = sorted(entered, key=lambda each: (each[0], each[1].value))
        shapes = [scaled(bend.shape(numbers[key])) for key, bend in ordered]
        return Regression.fit(np.column_stack([straight, *shapes]), sample)

    fitted = lru_cache(2)(regression)

    @cache
    def search(key: int, others: Entered) -> tuple[float, tuple[Bend, ...]]:
        progress.check()
        return searches[key].best(fitted(others))

    entered: Entered = frozenset()
    order = sorted(numbers, key=lambda key: -search(key, entered)[0])
    found: dict[int, tuple[Bend, ...]] = {}
    for key in order * _SWEEPS:  # once nothing moves, the searches come from the cache
        others = frozenset(each for each in entered if each[0] != key)
        found[key] = search(key, others)[1]
        entered = others | {(key, bend) for bend in found[key]}
    return found, fitted(entered)


class _Search:
    """The candidates of one variable: a step at each cut, and then a hinge at each."""

    def __init__(self, values: Floats, sample: Sample) -> None:
        known = np.flatnonzero(~np.isnan(values))
        self._values, self._rows = values, known[np.argsort(values[known], kind="stable")]
        distinct, starts, index = np.unique(
            values[self._rows], return_index=True, return_inverse=True
        )
        cuts = np.arange(1, len(distinct))  # each lies below that distinct value
        if len(cuts) > _MOST_CUTS:
            even = np.linspace(0, len(known), _MOST_CUTS + 1)[1:-1]
            cuts = np.unique(np.searchsorted(starts, even).clip(1, len(distinct) - 1))
        self._starts = starts[cuts]
        self._middle = (distinct[cuts - 1] + distinct[cuts]) / 2
        # A value that few people share is not quoted.
        shared = people_by_class(index, len(distinct), sample.people[self._rows]) >= FEWEST_PEOPLE
        self._lower = np.where(shared[cuts - 1], distinct[cuts - 1], self._middle)
        self._upper = np.where(shared[cuts], distinct[cuts], self._middle)

        self._shortest = max(_SHORTEST_STRETCH * len(known), _FEWEST_IN_STRETCH)
        inside = np.minimum(self._starts, len(known) - self._starts) >= self._shortest
        allowed = np.flatnonzero(inside & (len(distinct) >= _FEWEST_VALUES))
        self._cut = np.tile(allowed, 2)
        self._is_step = np.arange(len(self._cut)) < len(allowed)
        self._at = np.where(self._is_step, self._middle[self._cut], self._lower[self._cut])
        self._may_pair = len(distinct) >= _FEWEST_VALUES_FOR_TWO

        self._clusterings = [each for each in (sample.people, sample.blocks) if each is not None]
        if _FEWEST_CLUSTERS <= len(distinct) < len(known):
            # The rows of one zone share its value, and whatever else is peculiar to it.
            by_value = np.full(len(values), len(distinct))
            by_value[self._rows] = index
            self._clusterings.append(by_value)

    def best(self, fit: Regression) -> tuple[float, tuple[Bend, ...]]:
        """Its gain, and no bend, one or two."""
        if not len(self._cut):
            return 0, ()
        scores, gram = self._moments(fit)
        own = np.diag(gram)
        single = scores**2 / own
        # Of a step and a hinge that fit alike, the step claims less.
        first = int(np.argmax(single * np.where(self._is_step, 1 + _COLLINEAR, 1)))
        least = LEAST_SHARE * (fit.sum_of_squares_along(scaled(self._values)) + single[first])
        if not single[first] > 0:
            return 0, ()

        pairs = self._pair_gains(scores, gram)
        chosen = list(divmod(int(pairs.argmax()), len(pairs)))
        profiles, gain = [pairs.max(axis=1), pairs.max(axis=0)], pairs.max()
        dispersion = self._dispersion(fit, chosen) if gain - single[first] > least else np.inf
        needed = _FIRST_BEND + _SECOND_BEND / 2
        if gain - single[first] <= _SECOND_BEND * dispersion or gain <= needed * dispersion:
            chosen, profiles, gain = [first], [single], single[first]
            dispersion = self._dispersion(fit, chosen)
            if gain <= max(least, _FIRST_BEND * dispersion):
                return 0, ()
        sizes = np.linalg.solve(gram[np.ix_(chosen, chosen)], scores[chosen])
        floor = gain - _WITHIN_INTERVAL * dispersion
        return float(gain), tuple(
            self._bend(candidate, np.flatnonzero(profile >= floor), size > 0)
            for candidate, profile, size in zip(chosen, profiles, sizes, strict=True)
        )

    def _moments(self, fit: Regression) -> tuple[Floats, Floats]:
        """The candidates' scores and information matrix, net of the fitted inputs.

        Above its cut a candidate is a + b x, so that sums over the rows above each cut are enough.
        """
        rows = self._rows
        values, information = self._values[rows], fit.information[rows]
        centre, spread = np.average(values, weights=information), values.std()
        x = (values - centre) / spread
        a, b = np.where(self._is_step, 1, (centre - self._at) / spread), 1.0 * ~self._is_step

        def above(terms: Floats) -> Floats:
            by_bin = np.add.reduceat(terms, self._starts)
            return by_bin[::-1].cumsum(axis=0)[::-1][self._cut]

        def times_candidates(terms: Floats) -> Floats:
            return a[:, None] * above(terms) + b[:, None] * above(terms * x[:, None])

        with_inputs = times_candidates(fit.inputs[rows] * information[:, None])
        projection = with_inputs @ fit.inverse
        scores = times_candidates(fit.residuals[rows, None])[:, 0]
        scores -= projection @ (fit.inputs.T @ fit.residuals)
        # Of two candidates, both count above the later cut.
        sums = times_candidates(np.column_stack([information, information * x]))
        by_later = sums @ np.array([a, b])
        gram = np.where(self._cut[:, None] >= self._cut, by_later, by_later.T)
        gross = np.diag(gram).copy()
        gram -= projection @ with_inputs.T
        # A candidate that the inputs hold already gains nothing.
        repeated = np.flatnonzero(np.diag(gram) <= _COLLINEAR * gross)
        scores[repeated] = gram[repeated] = gram[:, repeated] = 0
        gram[repeated, repeated] = 1
        return scores, gram

    def _pair_gains(self, scores: Floats, gram: Floats) -> Floats:
        """Of a row's candidate together with a later one, the column's."""
        own, starts = np.diag(gram), self._starts[self._cut]
        remaining = own - gram**2 / own[:, None]
        allowed = (starts - starts[:, None] >= self._shortest) & (remaining > _COLLINEAR * own)
        allowed &= self._may_pair
        further = (scores - gram * (scores / own)[:, None]) ** 2 / np.where(allowed, remaining, 1)
        return np.where(allowed, (scores**2 / own)[:, None] + further, 0)

    def _dispersion(self, fit: Regression, chosen: list[int]) -> float:
        shapes = [scaled(_shape(self._values, self._at[c], self._is_step[c])) for c in chosen]
        return fit.dispersion(np.column_stack(shapes), self._clusterings)

    def _bend(self, candidate: int, plausible: Integers, upward: bool) -> Bend:
        """The interval reaches as far as the nearest cuts that were tried and refused."""
        cuts, is_step = self._cut[plausible], self._is_step[plausible]
        before, after = np.maximum(cuts - 1, 0), np.minimum(cuts + 1, len(self._starts) - 1)
        low = np.minimum(
            np.where(is_step, self._upper[before], self._lower[before]), self._lower[cuts]
        )
        high = np.maximum(self._lower[after], self._upper[cuts])
        value, step = float(self._at[candidate]), bool(self._is_step[candidate])
        return Bend(value, float(low.min()), float(high.max()), step, bool(upward))


def _shape(values: Floats, at: float, is_step: bool) -> Floats:
    """NaN where the value is unknown."""
    return np.heaviside(values - at, 0) if is_step else np.maximum(values - at, 0)
