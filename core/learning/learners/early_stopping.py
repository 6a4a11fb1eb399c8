"""Early stopping, by the loss over all validation folds together."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ...arrays import Floats
from ...progress import Progress
from ..models.links import Predictor

_MOST_CHECKS = 100
_PATIENCE = 3  # checks
_LEAST_GAIN = 2e-4  # of the loss


class IterativeLearner(Protocol):
    """Made from examples, a mask of those to validate on, and settings."""

    rounds_per_check: int

    def add_rounds(self, rounds: int) -> None: ...
    def validation_predictions(self) -> Floats: ...
    def predictor(self) -> Predictor: ...


class Stopped(NamedTuple):
    rounds: int
    loss: float
    curve: Floats
    """Rows of rounds and loss."""
    predicted: Floats


def add_rounds(learner: IterativeLearner, rounds: int, progress: Progress) -> None:
    for done in range(0, rounds, learner.rounds_per_check):
        progress.check()
        learner.add_rounds(min(learner.rounds_per_check, rounds - done))


def stop_early(
    folds: Sequence[IterativeLearner],
    rounds_per_check: int,
    loss: Callable[[Floats], float],
    progress: Progress,
) -> Stopped:
    """The best number of rounds, with the folds' predictions at it, one fold after another."""
    curve: list[tuple[int, float]] = []
    best = 0
    while len(curve) < _MOST_CHECKS and len(curve) - best <= _PATIENCE:
        for fold in folds:
            add_rounds(fold, rounds_per_check, progress)
        latest = np.concatenate([fold.validation_predictions() for fold in folds])
        curve.append((rounds_per_check * (len(curve) + 1), loss(latest)))
        if len(curve) == 1 or curve[-1][1] < (1 - _LEAST_GAIN) * curve[best][1]:
            best, predicted = len(curve) - 1, latest
    return Stopped(*curve[best], np.array(curve), predicted)
