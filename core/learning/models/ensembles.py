"""Predictors made of other predictors: blends, votes and stacks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats
from ...model_file import stored
from .links import Predictor, apply_link, require
from .networks import Network
from .trees import TreeEnsemble

_LEAST_PROBABILITY = 1e-4


@stored("blend")
@dataclass(frozen=True, eq=False)
class Blend:
    """The weighted mean of the members' predictions."""

    members: list[Predictor]
    weights: list[float]
    hard: bool = False
    """Each member votes for one class, and the winner gets 1. The surer member settles a tie."""

    def __post_init__(self) -> None:
        require(len(self.members) == len(self.weights) and sum(self.weights) > 0, "members")

    def predict(self, x: Floats) -> Floats:
        return self.combine([member.predict(x) for member in self.members])

    def combine(self, predictions: Sequence[Floats]) -> Floats:
        if not self.hard:
            return np.average(predictions, axis=0, weights=self.weights)
        one_class = np.eye(predictions[0].shape[1])
        votes = [one_class[p.argmax(axis=1)] * (1 + 1e-6 * p) for p in predictions]
        return one_class[np.average(votes, axis=0, weights=self.weights).argmax(axis=1)]


@stored("stack")
@dataclass(frozen=True, eq=False)
class Stack:
    """A weighted sum of the members' numbers, or of their log probabilities, plus a bias."""

    members: list[Predictor]
    weights: Floats
    bias: Floats

    def __post_init__(self) -> None:
        require(self.weights.shape == (len(self.members),) and self.bias.ndim == 1, "members")

    def predict(self, x: Floats) -> Floats:
        return self.combine([member.predict(x) for member in self.members])

    def combine(self, predictions: Sequence[Floats]) -> Floats:
        raw = np.tensordot(self.weights, meta_features(predictions), 1) + self.bias
        return apply_link("softmax" if len(self.bias) > 1 else "identity", raw)


@stored("exponentiated")
@dataclass(frozen=True, eq=False)
class Exponentiated:
    """A model of a logarithm, which predicts in the target's own units."""

    of_logarithm: Predictor

    def predict(self, x: Floats) -> Floats:
        return np.exp(self.of_logarithm.predict(x))


def averaged(alike: Sequence[Any]) -> Predictor:
    """Tree ensembles, linear models on one encoding, or blends of those, as one of their form.

    What is averaged is the raw score: a forest's probability, or boosted trees' log odds.
    """
    first = alike[0]
    if isinstance(first, TreeEnsemble):
        return TreeEnsemble.sum_of(alike, 1 / len(alike))
    if isinstance(first, Blend):
        members = zip(*(blend.members for blend in alike), strict=True)
        return Blend([averaged(each) for each in members], first.weights)
    (weights,) = np.mean([linear.weights for linear in alike], axis=0)
    (bias,) = np.mean([linear.biases for linear in alike], axis=0)
    return Network(first.encoding, [weights], [bias], first.link)


def meta_features(predictions: Sequence[Floats]) -> Floats:
    stacked = np.stack(predictions)
    return np.log(stacked + _LEAST_PROBABILITY) if stacked.shape[2] > 1 else stacked
