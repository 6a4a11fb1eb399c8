"""What a trained growth model rests on: drivers' importance, response curves, the baseline."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Floats, Mask
from ...learning.evaluation.importance import permutation_losses
from ...learning.evaluation.scores import auc
from ...learning.explanation.dependence import grid_of, partial_dependence
from ...progress import Progress
from ..cover import NEIGHBOURHOOD
from ..distance import distance_to_cells
from .features import OF_DRIVER, Feature
from .model import Gain
from .training import GainFit, GrowthTraining

_ROWS_FOR_IMPORTANCE = 10_000
_ROWS_FOR_CURVES = 400
_CURVE_POINTS = 24


def proximity_score(training: GrowthTraining, fit: GainFit, progress: Progress) -> Floats:
    """The baseline's score for each sampled cell: the nearer the gaining class, the higher."""
    inside = training.landscape.states == fit.target
    return -distance_to_cells(inside, training.sizes, progress).ravel()[fit.cells]


def importance(training: GrowthTraining, fit: GainFit, progress: Progress) -> pd.Series:
    """The fall in held-out AUC when all the features of one driver or class are shuffled."""
    rows = np.random.default_rng(0).permutation(len(fit.examples))[:_ROWS_FOR_IMPORTANCE]

    def loss(x: Floats) -> float:
        progress.check()
        return -auc(fit.examples.y[rows], fit.gain.held_out(x, fit.folds[rows]))

    sources = [_source(training, feature) for feature in fit.gain.features]
    return permutation_losses(loss, fit.examples.x[rows], sources)


def response_curves(
    training: GrowthTraining, fit: GainFit, progress: Progress
) -> dict[str, pd.Series]:
    """The mean probability of change by each driver's value, and by the class's share nearby."""
    gain, features = fit.gain, fit.gain.features
    # Drawn so as to stand for the map, not for the sample, in which change is common.
    weights = np.where(fit.examples.y, gain.odds_factor, 1)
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
        x, grid = fit.examples.x[rows], grid_of(fit.examples.x[:, lead], _CURVE_POINTS)
        together = _MovingTogether(gain, lead, follows)
        means = partial_dependence(
            together, x - np.where(follows, x[:, [lead]], 0), [lead], [grid], progress
        )
        curves[_source(training, leader)] = pd.Series(means[:, 0], grid)
    return curves


@dataclass(frozen=True)
class _MovingTogether:
    """Takes window means as differences from the leading feature, so that they move with it."""

    gain: Gain
    lead: int
    follows: Mask

    def predict(self, x: Floats) -> Floats:
        x = x + np.where(self.follows, x[:, [self.lead]], 0)
        return self.gain.probability(self.gain.predictor, x)[:, None]


def _source(training: GrowthTraining, feature: Feature) -> str:
    if feature.kind in OF_DRIVER:
        return training.model.drivers[feature.subject]
    scheme = training.model.scheme
    name = scheme.names[scheme.state(feature.subject)]
    return "The cell's own class" if feature.size == 1 else f"{name} nearby"
