"""How many rows stand behind each point of a curve, and so how sure it is."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers, Mask
from ...privacy import FEWEST_PEOPLE, people_by_class
from ...ranges import sums_by

_MOST_LEVELS = 12
_Z = 1.96


@dataclass(frozen=True)
class Support:
    """For each point of a grid."""

    rows: Integers
    """Those with this value or, of a number, nearer to it than to any other point."""
    effective: Floats
    """Kish's effective sample size, with a person's rows as one. NaN along a continuous curve."""
    public: Mask
    """Whether a report may show it."""

    @classmethod
    def of(
        cls,
        grid: Floats,
        values: Floats,
        weights: Floats,
        people: Integers,
        *,
        categorical: bool,
        private: bool,
    ) -> "Support":
        known = np.isin(values, grid) if categorical else ~np.isnan(values)
        values, weights, people = values[known], weights[known], people[known]
        point, count = np.searchsorted((grid[1:] + grid[:-1]) / 2, values), len(grid)
        rows = np.bincount(point, minlength=count)
        if categorical or (count <= _MOST_LEVELS and (grid[point] == values).all()):
            pairs, index = np.unique(people.astype(np.int64) * count + point, return_inverse=True)
            squares = sums_by(pairs % count, sums_by(index, weights) ** 2, count)
            effective = sums_by(point, weights, count) ** 2 / squares
            public = people_by_class(point, count, people) >= FEWEST_PEOPLE
        else:
            effective, public = np.full(count, np.nan), _within_reach(grid, values, people)
        return cls(rows, effective, public | (not private))

    def take(self, points: Mask) -> "Support":
        return Support(self.rows[points], self.effective[points], self.public[points])

    def interval_of_mean(self, mean: Floats, deviation: float) -> tuple[Floats, Floats]:
        """At 95%, where one row has this standard deviation."""
        margin = _Z * deviation / np.sqrt(self.effective)
        return mean - margin, mean + margin

    def interval_of_share(self, share: Floats) -> tuple[Floats, Floats]:
        """Wilson's, at 95%."""
        prior = _Z**2 / self.effective
        margin = np.sqrt(prior * np.abs(share * (1 - share)) + prior**2 / 4)
        centre = share + prior / 2
        return (centre - margin) / (1 + prior), (centre + margin) / (1 + prior)


def _within_reach(grid: Floats, values: Floats, people: Integers) -> Mask:
    """The points with five people at or beyond them, on both sides."""
    by_person = pd.Series(values).groupby(people, sort=False)
    lowest, highest = (np.sort(each) for each in (by_person.min(), by_person.max()))
    if len(lowest) < FEWEST_PEOPLE:
        return np.zeros(len(grid), bool)
    return (grid >= lowest[FEWEST_PEOPLE - 1]) & (grid <= highest[-FEWEST_PEOPLE])
