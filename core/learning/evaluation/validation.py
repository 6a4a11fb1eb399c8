"""Cross-validation: each fold is predicted by models that were fitted and tuned without it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ...arrays import Array, Floats, Integers, Mask
from ...progress import Progress
from ...threads import in_parallel
from ..data.examples import Examples
from ..data.folds import Folds
from ..learners.plan import TrainingPlan
from ..learners.trainer import Trainer, members_of
from .scores import class_scores, regression_scores

_NEED_PROBABILITIES = ("gmpca", "log_loss", "auc")


@dataclass(frozen=True)
class CrossValidation:
    """One learner's predictions for rows that it did not see; NaN for rows never held out."""

    learner: str
    examples: Examples
    folds: Folds
    predicted: Floats

    @property
    def has_probabilities(self) -> bool:
        return self.examples.class_count > 0 and self.learner != "hard vote"

    def scored(self, rows: Mask | bool = True) -> tuple[Array, Floats, Floats, Integers]:
        """The targets, predictions, weights and folds of those of these rows that were held out.

        Of a long table they are those of each choice, with the alternatives as the classes.
        """
        held = np.flatnonzero((self.folds.of_row >= 0) & rows)
        y, predicted = self.examples.y[held], self.predicted[held]
        choices = self.examples.choices.take(held) if self.examples.choices and len(y) else None
        if choices and (found := choices.by_choice(y == 1, predicted[:, 1])):
            chosen, predicted = found
            y, held = choices.alternative[chosen], held[chosen]
        return y, predicted, self.examples.relative_weights[held], self.folds.of_row[held]

    def scores(self, rows: Mask | bool = True) -> dict[str, float]:
        y, predicted, weights, folds = self.scored(rows)
        if not len(y):  # as when a segment lies wholly in the 70% that is never held out
            return defaultdict(lambda: np.nan)
        if not self.examples.class_count:
            return regression_scores(y, predicted[:, 0], weights)
        unknown = () if self.has_probabilities else _NEED_PROBABILITIES
        return class_scores(y, predicted, weights, folds) | dict.fromkeys(unknown, np.nan)

    def scores_by_fold(self) -> pd.DataFrame:
        folds = range(self.folds.count)
        return pd.DataFrame([self.scores(self.folds.of_row == fold) for fold in folds])


def baseline(examples: Examples, folds: Folds) -> CrossValidation:
    """What knowing no variable gives: the mean, or the classes' shares, of the other folds."""
    predicted = np.full((len(examples), max(1, examples.class_count)), np.nan)
    bare = examples.without_variables()
    for fold in range(folds.count):
        if examples.choices:
            held = folds.of_row == fold
            predicted[held] = _shares_by_alternative(examples, examples.choices.alternative, held)
            continue
        mean = bare.take(folds.of_row != fold).mean
        predicted[folds.of_row == fold] = [1 - mean[0], *mean] if bare.class_count == 2 else mean
    return CrossValidation("baseline", examples, folds, predicted)


def _shares_by_alternative(examples: Examples, alternative: Integers, held: Mask) -> Floats:
    """For each held row, how often its alternative is passed over and chosen elsewhere."""
    weights = np.where(held, 0, examples.relative_weights)
    chosen, offered = (np.bincount(alternative, w) for w in (weights * examples.y, weights))
    share = ((chosen + 0.5) / (offered + 1))[alternative[held]]
    return np.column_stack([1 - share, share])


def fold_trainers(
    examples: Examples, folds: Folds, plan: TrainingPlan, progress: Progress
) -> list[Trainer]:
    plan = plan.thinned()
    return [
        plan.trainer(examples.take(folds.of_row != fold), progress) for fold in range(folds.count)
    ]


def fit_all(trainers: Sequence[Trainer], learners: Sequence[str], progress: Progress) -> None:
    """Fit side by side, a single learner on a thread, and then whatever combines them."""
    classifies = trainers[0].examples.class_count > 0
    singles = dict.fromkeys(name for each in learners for name in members_of(each, classifies))
    stacked = members_of("stack", classifies) if "stack" in learners else []

    trials = [
        partial(trainer.trial, name, candidate)
        for trainer in trainers
        for name in singles
        if trainer.must_choose(name) or name in stacked
        for candidate in range(len(trainer.to_try(name)))
    ]
    fits = [partial(trainer.predictor, name) for trainer in trainers for name in singles]
    stacks = [partial(trainer.predictor, "stack") for trainer in trainers if stacked]
    share = len(trials) / (len(trials) + len(fits))
    in_parallel(lambda task: task(), trials, progress.part(0, share))
    in_parallel(lambda task: task(), fits, progress.part(share, 1))
    in_parallel(lambda task: task(), stacks, progress.part(1, 1))


def validate(
    examples: Examples,
    folds: Folds,
    learners: Sequence[str],
    trainers: Sequence[Trainer],
    progress: Progress,
) -> dict[str, CrossValidation]:
    """For each fold there is a trainer that has seen none of it."""
    shape = (len(examples), max(1, examples.class_count))
    predicted = {learner: np.full(shape, np.nan) for learner in learners}

    def predict_fold(fold: int) -> None:
        held = folds.of_row == fold
        for learner, values in trainers[fold].predictions(learners, examples.x[held]).items():
            predicted[learner][held] = values

    in_parallel(predict_fold, range(folds.count), progress)
    return {
        name: CrossValidation(name, examples, folds, values) for name, values in predicted.items()
    }
