"""The rows that a learner is trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Array, Floats, Integers
from .choices import Choices
from .folds import runs

MOST_CATEGORIES = 200


@dataclass(frozen=True)
class Examples:
    x: Floats
    """A column per variable. Categories are codes from 0; unknown is NaN."""
    y: Array
    """Numbers, or classes as codes from 0."""
    class_count: int = 0
    """0 for a regression."""
    weights: Floats | None = None
    units: Integers | None = None
    """Rows of one unit (a household, a block) are held out together. By default, runs of rows."""
    category_counts: Sequence[int] = ()
    """For each column, its number of categories; 0 where it holds numbers."""
    people: Integers | None = None
    """Each row's person, where the rows may be people's, so that a model must give none away."""
    choices: Choices | None = None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Array | slice) -> "Examples":
        return replace(
            self,
            x=self.x[rows],
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows],
            units=None if self.units is None else self.units[rows],
            people=None if self.people is None else self.people[rows],
            choices=self.choices and self.choices.take(rows),
        )

    def at_most(self, rows: int, seed: int) -> "Examples":
        """A random sample, if there are more."""
        if len(self) <= rows:
            return self
        return self.take(np.random.default_rng(seed).choice(len(self), rows, replace=False))

    def without_variables(self) -> "Examples":
        return replace(self, x=self.x[:, :0], category_counts=())

    @cached_property
    def relative_weights(self) -> Floats:
        """With a mean of 1, so that penalties mean the same whatever a survey was scaled to."""
        return np.ones(len(self)) if self.weights is None else self.weights / self.weights.mean()

    @property
    def units_or_runs(self) -> Integers:
        """At least two units."""
        if self.units is None or self.units.min() == self.units.max():
            return runs(len(self))
        return self.units

    @cached_property
    def categories(self) -> Integers:
        counts = self.category_counts
        return np.array(counts if len(counts) else [0] * self.x.shape[1], np.int64)

    @property
    def link(self) -> str:
        return {0: "identity", 2: "logistic"}.get(self.class_count, "softmax")

    @cached_property
    def targets(self) -> Floats:
        """A column per raw score: the number, the second of two classes, or each of more."""
        if self.class_count > 2:
            return np.eye(self.class_count)[self.y.astype(int)]
        return self.y.astype(float)[:, None]

    @cached_property
    def mean(self) -> Floats:
        """Of the targets. Half a row is added to each class, so that none is impossible."""
        totals = self.relative_weights @ self.targets
        if not self.class_count:
            return totals / len(self)
        return (totals + 0.5) / (len(self) + 0.5 * self.class_count)

    @cached_property
    def scale(self) -> float:
        """Of a regression's target; 1 for classes."""
        return 1.0 if self.class_count else float(self.y.std()) or 1.0

    @property
    def centre(self) -> float:
        """Of a regression's target; 0 for classes."""
        return 0.0 if self.class_count else float(self.mean[0])

    def standardised(self, y: Array) -> Array:
        """For libraries, which hold a target in 32 bits and ignore gains under a millionth."""
        return y if self.class_count else (y - self.centre) / self.scale

    @property
    def base(self) -> Floats:
        """The raw score that predicts the mean."""
        if self.class_count == 2:
            return np.log(self.mean / (1 - self.mean))
        return np.log(self.mean) if self.class_count else self.mean
