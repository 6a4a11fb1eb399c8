"""Fits any learner to one set of examples, choosing its settings on parts of that set alone."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...arrays import Floats, Integers, Mask
from ...libraries import load_problem
from ...privacy import FEWEST_PEOPLE
from ...progress import Progress
from ...threads import in_parallel
from ..data.examples import Examples
from ..data.folds import assign_folds
from ..evaluation.scores import row_losses
from ..models.ensembles import Blend, Stack
from ..models.links import Predictor
from ..names import CLASSIFIERS_ONLY
from .boosting import LightGbm, SklearnBoosting, XgBoost, lightgbm_bins
from .early_stopping import IterativeLearner, add_rounds, stop_early
from .linear import fit_linear
from .neural_network import NeuralNetwork
from .settings import Changes, LearnerSettings, default_settings
from .sklearn_trees import fit_adaboost, fit_forest, fit_tree
from .stacking import fit_stack
from .svm import fit_svm

if TYPE_CHECKING:
    pass

_MEMBERS = {
    "hard vote": ("svm", "xgboost"),
    "soft vote": ("svm", "xgboost"),
    "stack": ("adaboost", "tree", "boosted", "forest", "lightgbm", "xgboost", "svm"),
}
_MODULES = {"lightgbm": "lightgbm", "xgboost": "xgboost"}
ITERATIVE = ("boosted", "lightgbm", "xgboost", "network")
_IN_ONE_GO: dict[str, Callable[[Examples, LearnerSettings], Predictor]] = {
    "tree": fit_tree,
    "forest": fit_forest,
    "adaboost": fit_adaboost,
    "linear": fit_linear,
    "svm": fit_svm,
}
_INNER_FOLDS = 5
_ENOUGH_HELD_OUT = 3000  # rows; once this many are held out, further inner folds are skipped


def fit(
    learner: str, examples: Examples, progress: Progress | None = None, **settings: Any
) -> Predictor:
    """The keywords are fields of `LearnerSettings`."""
    return Trainer(examples, progress or Progress(), settings).predictor(learner)


def fit_without(
    learner: str, examples: Examples, held: Sequence[Mask], progress: Progress, **settings: Any
) -> list[Predictor]:
    """A predictor from the rows outside each mask, side by side. The settings are fixed, so an
    iterative learner needs its `rounds`."""
    trainer = Trainer(examples, progress, settings)
    fixed = trainer.to_try(learner)[0]
    return in_parallel(lambda mask: trainer.fit_without(learner, fixed, mask), held, progress)


def members_of(learner: str, classifies: bool) -> list[str]:
    """The single learners that this one needs. A stack does without those that cannot load."""
    members = _MEMBERS.get(learner, (learner,))
    usable = (name for name in members if learner != "stack" or not library_problem(name))
    return [member for member in usable if classifies or member not in CLASSIFIERS_ONLY]


def library_problem(single_learner: str) -> str | None:
    """Why the library that fits it cannot be used, if it cannot."""
    return load_problem(_MODULES[single_learner]) if single_learner in _MODULES else None


def library_problems(learner: str) -> dict[str, str]:
    """That of each single learner that this one is, or is made of."""
    members = _MEMBERS.get(learner, (learner,))
    return {name: problem for name in members if (problem := library_problem(name))}


@dataclass(frozen=True)
class Trial:
    """Settings, and how they did on the inner folds."""

    settings: LearnerSettings
    loss: float
    """Mean squared error, or log loss."""
    curve: Floats
    """Rows of rounds and loss, where the rounds were being chosen."""
    predicted: Floats


@dataclass
class Trainer:
    """Keeps what it fits, so that votes and stacks reuse their members."""

    examples: Examples
    progress: Progress
    changes: Changes = field(default_factory=dict)
    candidates: Mapping[str, Sequence[Changes]] = field(default_factory=dict)
    """For each learner to tune, the settings to try."""
    _spent: list[tuple[str, float]] = field(default_factory=list)
    _tried: dict[tuple[str, int], Trial] = field(default_factory=dict)
    _fitted: dict[str, Predictor] = field(default_factory=dict)
    _bins: dict[int, Any] = field(default_factory=dict)
    _binning: threading.Lock = field(default_factory=threading.Lock)

    def predictor(self, learner: str) -> Predictor:
        if learner not in self._fitted and learner in _MEMBERS:
            self._fitted[learner] = self._combination(learner)
        elif learner not in self._fitted:
            settings, none_held = self.settings(learner), np.zeros(len(self.examples), bool)
            with self._timed(learner):
                self._fitted[learner] = self.fit_without(learner, settings, none_held)
        return self._fitted[learner]

    def settings(self, learner: str) -> LearnerSettings:
        if self.must_choose(learner):
            return self._choose(learner).settings
        return self.to_try(learner)[0]

    def must_choose(self, learner: str) -> bool:
        return learner in self.candidates or (
            learner in ITERATIVE and not self.changes.get("rounds")
        )

    def to_try(self, learner: str) -> list[LearnerSettings]:
        given = default_settings(learner, self.examples) | self.changes
        tried = [LearnerSettings(**given | each) for each in self.candidates.get(learner, [{}])]
        if self.examples.people is None or "min_leaf" in self.changes:
            return tried
        # A leaf gives away where its rows lie, and their mean answer.
        fewest = min(FEWEST_PEOPLE, len(self.examples) // 10)
        return [replace(each, min_leaf=max(each.min_leaf, fewest)) for each in tried]

    def trial(self, learner: str, candidate: int) -> Trial:
        if (learner, candidate) not in self._tried:
            # A learner with nothing to choose is tried for the stack's sake alone.
            with self._timed(learner if self.must_choose(learner) else "stack"):
                settings = self.to_try(learner)[candidate]
                self._tried[learner, candidate] = self._try(learner, settings)
        return self._tried[learner, candidate]

    def trials(self, learner: str) -> list[Trial]:
        return [self.trial(learner, index) for index in range(len(self.to_try(learner)))]

    def predictions(self, learners: Sequence[str], x: Floats) -> dict[str, Floats]:
        """Each member predicts once, however many votes and stacks it is in."""

        @cache
        def predict(learner: str) -> Floats:
            self.progress.check()
            predictor = self.predictor(learner)
            if not isinstance(predictor, Blend | Stack):
                return predictor.predict(x)
            members = members_of(learner, self.examples.class_count > 0)
            return predictor.combine([predict(member) for member in members])

        return {learner: predict(learner) for learner in learners}

    def seconds(self, learner: str) -> float:
        """The processor time spent on it and on its members."""
        names = {learner, *members_of(learner, self.examples.class_count > 0)}
        return sum(seconds for name, seconds in self._spent if name in names)

    def _combination(self, learner: str) -> Predictor:
        names = members_of(learner, self.examples.class_count > 0)
        members = [self.predictor(name) for name in names]
        if learner != "stack":
            return Blend(members, [1.0] * len(members), hard=learner == "hard vote")
        held_out = [self._choose(name).predicted for name in names]
        return fit_stack(members, held_out, self.examples.take(self._held_rows))

    def fit_without(self, learner: str, settings: LearnerSettings, held: Mask) -> Predictor:
        if learner in ITERATIVE:
            return self._run(learner, settings, held).predictor()
        self.progress.check()
        return _IN_ONE_GO[learner](self.examples.take(~held), settings)

    def _run(self, learner: str, settings: LearnerSettings, held: Mask) -> IterativeLearner:
        run = self._start(learner, held, settings)
        add_rounds(run, settings.rounds, self.progress)
        return run

    def _start(self, learner: str, held: Mask, settings: LearnerSettings) -> IterativeLearner:
        if learner == "network":
            return NeuralNetwork(self.examples, held, settings)
        if learner == "xgboost":
            return XgBoost(self.examples, held, settings)
        if learner == "boosted" and (problem := load_problem("lightgbm")):
            self.progress.warn(
                f"Boosted trees are fitted by scikit-learn, which is slower. {problem}"
            )
            return SklearnBoosting(self.examples, held, settings)
        with self._binning:
            if settings.max_bins not in self._bins:
                self._bins[settings.max_bins] = lightgbm_bins(self.examples, settings.max_bins)
        bins = self._bins[settings.max_bins]
        return LightGbm(self.examples, held, settings, bins, by_node=learner == "boosted")

    def _choose(self, learner: str) -> Trial:
        return min(self.trials(learner), key=lambda trial: trial.loss)

    def _try(self, learner: str, settings: LearnerSettings) -> Trial:
        if learner not in ITERATIVE or settings.rounds:
            parts = [self._predict_held(learner, settings, held) for held in self._inner_folds]
            predicted = np.concatenate(parts)
            return Trial(settings, self._loss(predicted), np.empty((0, 2)), predicted)

        folds = [self._start(learner, held, settings) for held in self._inner_folds]
        rounds_per_check = folds[0].rounds_per_check
        if learner != "network":  # a slow learner needs more rounds to show whether it still gains
            rounds_per_check *= max(1, round(0.05 / settings.learning_rate))
        best = stop_early(folds, rounds_per_check, self._loss, self.progress)
        return Trial(replace(settings, rounds=best.rounds), best.loss, best.curve, best.predicted)

    def _predict_held(self, learner: str, settings: LearnerSettings, held: Mask) -> Floats:
        if learner in ITERATIVE:
            return self._run(learner, settings, held).validation_predictions()
        return self.fit_without(learner, settings, held).predict(self.examples.x[held])

    def _loss(self, predicted: Floats) -> float:
        rows, examples = self._held_rows, self.examples
        losses = row_losses(examples.y[rows], predicted)
        return float(np.average(losses, weights=examples.relative_weights[rows]))

    @cached_property
    def _inner_folds(self) -> list[Mask]:
        examples, units = self.examples, self.examples.units_or_runs
        classes = examples.y if examples.class_count else None
        folds = assign_folds(units, _INNER_FOLDS, self.changes.get("seed", 1), classes)
        masks = [folds == fold for fold in np.unique(folds)]
        held = np.cumsum([mask.sum() for mask in masks])
        return masks[: np.searchsorted(held, _ENOUGH_HELD_OUT) + 1]

    @cached_property
    def _held_rows(self) -> Integers:
        return np.concatenate([np.flatnonzero(held) for held in self._inner_folds])

    @contextmanager
    def _timed(self, learner: str) -> Iterator[None]:
        start = time.thread_time()
        yield
        self._spent.append((learner, time.thread_time() - start))
