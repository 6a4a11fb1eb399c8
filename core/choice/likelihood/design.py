"""The one layout that every likelihood and every prediction works on."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...arrays import Floats, Integers
from ...ranges import expand_ranges
from ..data.sets import ChoiceSituations


@dataclass(frozen=True)
class Design:
    x: Floats
    """Each row's terms less those of its observation's reference row: only differences count."""
    alternative: Integers
    starts: Integers
    reference: Integers
    """For estimation the chosen row, and for prediction the likeliest."""
    weights: Floats
    person_starts: Integers
    is_panel: bool = True
    """Whether a person's choices share their random coefficients."""
    first_row: int = 0
    first_draw: int = 0
    """The index of a block's first person or, outside a panel, of its first observation."""

    @classmethod
    def of(cls, matrix: Floats, sets: ChoiceSituations, reference: Integers) -> "Design":
        x = np.empty(matrix.shape)
        against = reference[sets.observation_of]
        for index, column in enumerate(matrix.T):
            x[:, index] = column - column[against]
        weights = sets.weights / sets.weights.mean()
        return cls(
            x, sets.alternative, sets.starts, reference, weights, sets.person_starts, sets.is_panel
        )

    @cached_property
    def observation_of(self) -> Integers:
        return np.repeat(np.arange(len(self.reference)), np.diff(self.starts))

    @cached_property
    def pairs(self) -> tuple[Integers, Integers]:
        """Every ordered pair of rows of one observation."""
        return expand_ranges(
            self.starts[self.observation_of], np.diff(self.starts)[self.observation_of]
        )

    @property
    def rows(self) -> slice:
        """Where a block lies in the whole."""
        return slice(self.first_row, self.first_row + len(self.x))

    def blocks(self, rows: int) -> list["Design"]:
        """Runs of whole people with about this many rows, whatever the number of threads."""
        person_rows = self.starts[self.person_starts]
        cuts = np.searchsorted(person_rows, np.arange(0, len(self.x), rows))
        cuts = np.unique(np.append(cuts, len(person_rows) - 1))
        return [self._people(first, last) for first, last in pairwise(cuts.tolist())]

    def _people(self, first: int, last: int) -> "Design":
        begin, end = self.person_starts[[first, last]]
        top, bottom = self.starts[[begin, end]]
        return Design(
            self.x[top:bottom],
            self.alternative[top:bottom],
            self.starts[begin : end + 1] - top,
            self.reference[begin:end] - top,
            self.weights[begin:end],
            self.person_starts[first : last + 1] - begin,
            self.is_panel,
            int(top),
            first if self.is_panel else int(begin),
        )


@dataclass(frozen=True)
class Evaluation:
    """A log-likelihood with its derivatives. Those of blocks add up."""

    log_likelihood: float
    gradient: Floats
    hessian: Floats
    score_products: Floats
    """The outer products of each person's scores, for robust errors."""

    @classmethod
    def of(cls, log_likelihood: float, person_scores: Floats, hessian: Floats) -> "Evaluation":
        products = person_scores.T @ person_scores
        return cls(float(log_likelihood), np.einsum("ij->j", person_scores), hessian, products)

    def __add__(self, other: "Evaluation") -> "Evaluation":
        return Evaluation(
            self.log_likelihood + other.log_likelihood,
            self.gradient + other.gradient,
            self.hessian + other.hessian,
            self.score_products + other.score_products,
        )
