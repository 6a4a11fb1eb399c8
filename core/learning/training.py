"""Trains one learner: its honest scores, its importance, and a model for each segment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask
from ..progress import Progress
from ..threads import one_blas_thread
from .examples import LearnerSettings
from .importance import as_percent, shuffle_losses
from .learners import Trainer, Trial
from .limits import check_size, has_few_inputs
from .links import Predictor
from .model import Model
from .plan import TrainingPlan
from .problem import Problem
from .trees import TreeEnsemble
from .validation import CrossValidation, fit_all, fold_trainers, guess, validate

FEWEST_IN_SEGMENT = 50
_FEWEST_TO_FIT = 20


@dataclass(frozen=True)
class FittedLearner:
    """A learner on one set of rows: all of them, or a segment."""

    predictor: Predictor
    validation: CrossValidation
    linear: CrossValidation | None
    importance: Floats
    settings: LearnerSettings
    trials: list[Trial]


@dataclass(frozen=True)
class Trained:
    problem: Problem
    model: Model
    validation: CrossValidation
    """Of the model as saved: with segments, each row is predicted by its segment's."""
    pooled: FittedLearner
    segments: dict[str, FittedLearner]
    guess: CrossValidation

    @property
    def by_splits(self) -> bool:
        """Whether importance comes from the trees' splits, not from shuffling."""
        return isinstance(self.pooled.predictor, TreeEnsemble)

    def importance(self, groups: pd.Series | None = None) -> pd.DataFrame:
        """By variable, greatest first: the pooled model's, each segment's, and its group's."""
        columns = {f"importance_{name}": fit.importance for name, fit in self.segments.items()}
        names = pd.Index(self.problem.names, name="variable")
        table = pd.DataFrame({"importance": self.pooled.importance, **columns}, names)
        if groups is not None:
            table["group"] = groups
            table["group_importance"] = table.groupby("group")["importance"].transform("sum")
        return table.sort_values("importance", ascending=False, kind="stable")


@one_blas_thread()
def train(
    problem: Problem, learner: str, plan: TrainingPlan, progress: Progress, *, with_linear: bool
) -> Trained:
    """`with_linear` also scores a linear model on the same folds, as a yardstick."""
    check_size(problem, [learner], plan)
    if with_linear and not has_few_inputs(problem.examples):
        progress.note("The fields have too many categories to compare a linear model.")
        with_linear = False
    everything = np.ones(len(problem.examples), bool)
    masks = [problem.segment_of_row == code for code in range(len(problem.segments))]
    ends = np.cumsum([0, *(mask.sum() for mask in (everything, *masks))])
    steps = (progress.part(start, end) for start, end in pairwise(ends / ends[-1]))
    learners = list(dict.fromkeys([learner, "linear"] if with_linear else [learner]))

    pooled, stand_ins = _fit(problem, everything, learners, plan, (), next(steps))
    predicted, segments = pooled.validation.predicted.copy(), {}
    for name, mask in zip(problem.segments, masks, strict=True):
        segments[name] = _fit(problem, mask, learners, plan, stand_ins, next(steps))[0]
        predicted[mask] = segments[name].validation.predicted
    model = problem.model(learner, pooled.predictor, [fit.predictor for fit in segments.values()])
    validation = replace(pooled.validation, predicted=predicted)
    return Trained(
        problem, model, validation, pooled, segments, guess(problem.examples, problem.folds)
    )


def _fit(
    problem: Problem,
    rows: Mask,
    learners: Sequence[str],
    plan: TrainingPlan,
    stand_ins: Sequence[Trainer],
    progress: Progress,
) -> tuple[FittedLearner, list[Trainer]]:
    """A stand-in predicts a fold that holds nearly all of a segment."""
    learner = learners[0]
    examples, folds = problem.examples.take(rows), problem.folds.take(rows)
    trainers = fold_trainers(examples, folds, plan, progress)
    for fold, trainer in enumerate(trainers):
        if stand_ins and len(trainer.examples) < _FEWEST_TO_FIT:
            trainers[fold] = stand_ins[fold]
    final = plan.trainer(examples, progress)
    fit_all([final, *trainers], learners, progress.part(0, 0.9))
    found = validate(examples, folds, learners, trainers, progress.part(0.9, 0.95))

    predictor, settings = final.predictor(learner), final.settings(learner)
    if isinstance(predictor, TreeEnsemble):
        amounts = predictor.gains()
    else:
        tests = [
            (trainer.predictor(learner), examples.take(folds.of_row == fold))
            for fold, trainer in enumerate(trainers)
        ]
        amounts = shuffle_losses(tests, settings.seed, progress.part(0.95, 1))
    trials = final.trials(learner) if final.must_choose(learner) else []
    fit = FittedLearner(
        predictor, found[learner], found.get("linear"), as_percent(amounts), settings, trials
    )
    return fit, trainers
