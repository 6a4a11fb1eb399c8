"""What a trained growth model rests on: drivers' importance, response curves, the plain rule."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..learning.evaluation.importance import permutation_losses
from ..learning.evaluation.scores import auc
from ..learning.explanation.dependence import grid_of, partial_dependence
from ..progress import Progress
from .cover import NEIGHBOURHOOD
from .distance import distance_to_cells
from .features import OF_DRIVER, Feature
from .model import Gain
from .training import GrowthTraining, Lesson

_ROWS_FOR_IMPORTANCE = 10_000
_ROWS_FOR_CURVES = 400
_CURVE_POINTS = 24


def nearness(training: GrowthTraining, lesson: Lesson, progress: Progress) -> Floats:
    """The plain rule's score for each sampled cell: the nearer the gaining class, the higher."""
    inside = training.landscape.states == lesson.target
    return -distance_to_cells(inside, training.sizes, progress).ravel()[lesson.cells]


def importance(training: GrowthTraining, lesson: Lesson, progress: Progress) -> pd.Series:
    """The fall in held-out AUC when all the features of one driver or class are shuffled."""
    rows = np.random.default_rng(0).permutation(len(lesson.examples))[:_ROWS_FOR_IMPORTANCE]

    def loss(x: Floats) -> float:
        progress.check()
        return -auc(lesson.examples.y[rows], lesson.gain.held_out(x, lesson.folds[rows]))

    sources = [_source(training, feature) for feature in lesson.gain.features]
    return permutation_losses(loss, lesson.examples.x[rows], sources)


def response_curves(
    training: GrowthTraining, lesson: Lesson, progress: Progress
) -> dict[str, pd.Series]:
    """The mean chance of change by each driver's value, and by the class's share nearby."""
    gain, features = lesson.gain, lesson.gain.features
    # Drawn so as to stand for the map, not for the sample, in which change is common.
    weights = np.where(lesson.examples.y, gain.odds_factor, 1)
    rows = np.random.default_rng(0).choice(
        len(weights), _ROWS_FOR_CURVES, p=weights / weights.sum()
    )
    leaders = [Feature("mean", n, 1) for n in range(len(training.model.drivers))]
    curves = {}
    for leader in (*leaders, Feature("share", gain.value, NEIGHBOURHOOD)):
        lead = features.index(leader)
        follows = np.array(
            [
                (f.kind, f.subject) == (leader.kind, leader.subject) and f != leader and f.size > 1
                for f in features
            ]
        )
        x, grid = lesson.examples.x[rows], grid_of(lesson.examples.x[:, lead], _CURVE_POINTS)
        together = _MovingTogether(gain, lead, follows)
        means = partial_dependence(together, x - follows * x[:, [lead]], [lead], [grid], progress)
        curves[_source(training, leader)] = pd.Series(means[:, 0], grid)
    return curves


@dataclass(frozen=True)
class _MovingTogether:
    """Takes window means as differences from the leading feature, so that they move with it."""

    gain: Gain
    lead: int
    follows: Floats

    def predict(self, x: Floats) -> Floats:
        x = x + self.follows * x[:, [self.lead]]
        return self.gain.chance(self.gain.predictor, x)[:, None]


def _source(training: GrowthTraining, feature: Feature) -> str:
    if feature.kind in OF_DRIVER:
        return training.model.drivers[feature.subject]
    scheme = training.model.scheme
    name = scheme.names[scheme.state(feature.subject)]
    return "The cell's own class" if feature.size == 1 else f"{name} nearby"
