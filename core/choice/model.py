"""An estimated logit model, as it is saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Integers
from ..model_file import Saved, stored
from .terms import SIGNS, Term

_ROLES = {"observation", "alternative", "choice", "person", "available", "weight"}


@dataclass(frozen=True)
class Mixing:
    """Coefficients, of which those at the indices `random` vary between people."""

    means: Floats
    """For a lognormal coefficient, the mean of its logarithm."""
    random: Integers
    deviations: Floats
    signs: Floats
    """0 for a normal coefficient; a lognormal one is sign * exp(mean + deviation * draw)."""

    @classmethod
    def of(cls, terms: Sequence[Term], parameters: Floats) -> "Mixing":
        random = np.flatnonzero([term.distribution != "fixed" for term in terms])
        signs = np.array([SIGNS[term.distribution] for term in terms])[random]
        return cls(parameters[: len(terms)], random, parameters[len(terms) :][: len(random)], signs)

    @property
    def fixed(self) -> Floats:
        """The coefficients that do not vary, and 0 for the others."""
        fixed = self.means.copy()
        fixed[self.random] = 0
        return fixed

    @property
    def medians(self) -> Floats:
        medians = self.means.copy()
        medians[self.random] = self.drawn(np.zeros((len(self.random), 1)))[:, 0]
        return medians

    def drawn(self, draws: Floats) -> Floats:
        """The random coefficients at standard normal draws, a row for each."""
        drawn = self.means[self.random, None] + self.deviations[:, None] * draws
        lognormal = self.signs != 0
        drawn[lognormal] = self.signs[lognormal, None] * np.exp(drawn[lognormal])
        return drawn


@stored("logit model")
@dataclass(frozen=True)
class LogitModel(Saved):
    """An estimated logit model. `save(path)` writes it, and `LogitModel.load(path)` reads it."""

    fields: dict[str, str]
    """The fields that named the observation, the alternative and so on."""
    alternatives: list[str]
    terms: list[Term]
    nests: list[list[str]]
    parameters: Floats
    """In the data's units: one per term, then each random term's deviation or each nest's scale."""
    draws: Floats
    """Standard normal, a row per random term. Saved, so that predictions never drift."""
    classes: dict[str, list[str]]
    """The classes that each field of words had."""

    def __post_init__(self) -> None:
        random = sum(term.distribution != "fixed" for term in self.terms)
        groups = [self.alternatives, self.fields.values(), *self.nests, *self.classes.values()]
        sound = (
            self.terms
            and not (random and self.nests)
            and {"observation", "alternative"} <= self.fields.keys() <= _ROLES
            and all(isinstance(name, str) for group in groups for name in group)
            and self.parameters.shape == (len(self.terms) + random + len(self.nests),)
            and self.draws.ndim == 2
            and len(self.draws) == random
            and self.draws.shape[1] > 0
            and all(
                a.dtype == float and np.isfinite(a).all() for a in (self.parameters, self.draws)
            )
            and (self.nest_scales > 0).all()
        )
        if not sound:
            raise ValueError("its parameters do not fit its terms")

    @cached_property
    def mixing(self) -> Mixing:
        return Mixing.of(self.terms, self.parameters)

    @property
    def nest_scales(self) -> Floats:
        return self.parameters[len(self.parameters) - len(self.nests) :]

    @property
    def kind(self) -> str:
        return "Nested" if self.nests else "Mixed" if len(self.draws) else "Multinomial"
