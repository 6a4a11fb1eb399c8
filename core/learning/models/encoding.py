"""Variables as the scaled inputs that linear, neural and kernel models need."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from ...arrays import Floats, Integers
from ...model_file import stored
from ...privacy import blurred
from ...threads import slices
from ..data.examples import Examples
from .links import require

_ROWS_PER_BLOCK = 4096
_KNOTS = 33
_ROWS_FOR_KNOTS = 50_000


@stored("encoding")
@dataclass(frozen=True, eq=False)
class Encoding:
    """Turns variables into inputs: a scaled number each, or a 0/1 column for each category.

    An unknown number takes the mean, and an unknown category the shares of all of them.
    """

    knots: list[Floats]
    """For each variable, rising values. None for categories; one, the mean, for a straight line."""
    levels: list[Floats]
    """The input at each knot, or the line's slope, or each category's share."""
    flagged: list[int]
    """Variables that were at times unknown in training. Each gets a last input that says so."""

    def __post_init__(self) -> None:
        pairs = zip(self.knots, self.levels, strict=True)
        require(all(k.shape in ((0,), v.shape) and v.ndim == 1 for k, v in pairs), "scales")
        require(all(variable in range(len(self.knots)) for variable in self.flagged), "scales")

    @classmethod
    def of(cls, examples: Examples, *, by_rank: bool) -> "Encoding":
        """`by_rank` also evens out skewed variables, whose long tails would swamp a distance."""
        knots, levels = list[Floats](), list[Floats]()
        points: Floats
        inputs: Floats
        for values, categories in zip(examples.x.T, examples.categories, strict=True):
            known = values[~np.isnan(values)].astype(float)
            if categories:
                shares = np.bincount(known.astype(int), minlength=categories) / max(1, len(known))
                points, inputs = np.empty(0), shares
            elif not len(known) or known.min() == known.max():
                points, inputs = np.zeros(1), np.zeros(1)
            elif by_rank:
                people = None if examples.people is None else examples.people[~np.isnan(values)]
                points, inputs = _rank_scale(known, people)
            else:
                points, inputs = np.array([known.mean()]), np.array([1 / known.std()])
            knots.append(points)
            levels.append(inputs)
        return cls(knots, levels, np.flatnonzero(np.isnan(examples.x).any(axis=0)).tolist())

    @property
    def owners(self) -> Integers:
        """The variable that each input stands for, up to the flags, which come last."""
        pairs = zip(self.knots, self.levels, strict=True)
        widths = [1 if len(knots) else len(levels) for knots, levels in pairs]
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def width(self) -> int:
        return len(self.owners) + len(self.flagged)

    def apply(self, x: Floats) -> Floats:
        inputs, at = np.empty((self.width, len(x))), 0
        for values, knots, levels in zip(x.T, self.knots, self.levels, strict=True):
            unknown = np.isnan(values)
            if len(knots):
                straight = len(knots) == 1
                inputs[at] = (
                    (values - knots) * levels if straight else np.interp(values, knots, levels)
                )
                inputs[at, unknown] = 0
                at += 1
            else:
                ones = values == np.arange(len(levels))[:, None]
                inputs[at : at + len(levels)] = np.where(unknown, levels[:, None], ones)
                at += len(levels)
        inputs[at:] = np.isnan(x[:, self.flagged]).T
        return inputs.T

    def through(self, work: Callable[[Floats], Floats], x: Floats) -> Floats:
        """`work` on the inputs, block by block. It runs even with no rows, to check a model."""
        blocks = slices(len(x), _ROWS_PER_BLOCK) or [slice(0)]
        return np.concatenate([work(self.apply(x[rows])) for rows in blocks])


def _rank_scale(known: Floats, people: Integers | None) -> tuple[Floats, Floats]:
    """Knots and levels that bring the values near a bell curve. A 0/1 variable keeps its step."""

    rows = np.arange(0, len(known), -(-len(known) // _ROWS_FOR_KNOTS))
    rows = np.union1d(rows, [known.argmin(), known.argmax()])
    rows = rows[np.argsort(known[rows])]
    sample, indices = known[rows], np.linspace(0, len(rows) - 1, _KNOTS).astype(int)
    knots = np.unique(sample[indices] if people is None else blurred(sample, indices, people[rows]))
    if len(knots) == 1:  # all but a few share one value
        return knots, np.zeros(1)
    if len(knots) == 2:
        levels = np.array([0.0, 1.0])
    else:
        ranks = np.searchsorted(sample, knots, "left") + np.searchsorted(sample, knots, "right")
        levels = ndtri(np.clip(ranks / (2 * len(sample)), 0.002, 0.998))
    return knots, levels - np.interp(sample, knots, levels).mean()
