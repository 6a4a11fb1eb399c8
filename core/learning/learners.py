"""Fits any learner to one set of examples, choosing its settings on parts of that set alone."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats, Integers, Mask
from ..libraries import load_problem
from ..privacy import FEWEST_PEOPLE
from ..progress import Progress
from ..threads import in_parallel
from .combined import Blend, Stack, fit_stack
from .defaults import Changes, default_settings
from .examples import Examples, LearnerSettings
from .folds import deal, runs
from .linear import fit_linear
from .links import Predictor
from .names import CLASSIFIERS_ONLY
from .scores import row_losses
from .stepwise import LightGbm, NeuralNetwork, Stepwise, XgBoost
from .svm import fit_svm

if TYPE_CHECKING:
    from .binned import Binned

_MEMBERS = {
    "hard vote": ("svm", "xgboost"),
    "soft vote": ("svm", "xgboost"),
    "stack": ("adaboost", "tree", "boosted", "forest", "lightgbm", "xgboost", "svm"),
}
_FROM_LIBRARIES: dict[str, Callable[[Examples, Mask, LearnerSettings], Stepwise]] = {
    "lightgbm": LightGbm,
    "xgboost": XgBoost,
    "network": NeuralNetwork,
}
_MODULES = {"lightgbm": "lightgbm", "xgboost": "xgboost", "network": "sklearn"}
STEPWISE = ("boosted", *_FROM_LIBRARIES)
_ON_BINS = ("boosted", "forest", "tree", "adaboost")
_INNER_FOLDS = 5
_ENOUGH_HELD_OUT = 3000  # rows; once this many are held out, further inner folds are skipped
_MOST_STEPS = 100
_PATIENCE = 3  # steps
_LEAST_GAIN = 2e-4  # of the loss


def fit(
    learner: str, examples: Examples, progress: Progress | None = None, **settings: Any
) -> Predictor:
    """The keywords are fields of `LearnerSettings`."""
    return Trainer(examples, progress or Progress(), settings).predictor(learner)


def fit_without(
    learner: str, examples: Examples, held: Sequence[Mask], progress: Progress, **settings: Any
) -> list[Predictor]:
    """A predictor from the rows outside each mask, side by side. Bins read no target, so trees
    share them."""
    binned = Trainer(examples, progress).binned if learner in _ON_BINS else None

    def one(mask: Mask) -> Predictor:
        if binned is None:
            return fit(learner, examples.take(~mask), progress, **settings)
        part = binned.take(~mask)
        trainer = Trainer(part.examples, progress, settings)
        trainer.binned = part
        return trainer.predictor(learner)

    return in_parallel(one, held, progress)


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

    def predictor(self, learner: str) -> Predictor:
        if learner not in self._fitted and learner in _MEMBERS:
            self._fitted[learner] = self._combination(learner)
        elif learner not in self._fitted:
            settings, none_held = self.settings(learner), np.zeros(len(self.examples), bool)
            with self._timed(learner):
                self._fitted[learner] = self._fit(learner, settings, none_held)
        return self._fitted[learner]

    def settings(self, learner: str) -> LearnerSettings:
        if self.must_choose(learner):
            return self._choose(learner).settings
        return self.to_try(learner)[0]

    def must_choose(self, learner: str) -> bool:
        return learner in self.candidates or (
            learner in STEPWISE and not self.changes.get("rounds")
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
        return [self.trial(learner, place) for place in range(len(self.to_try(learner)))]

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

    def _fit(self, learner: str, settings: LearnerSettings, held: Mask) -> Predictor:
        if learner in STEPWISE:
            return self._run(learner, settings, held).predictor()
        rows = ~held if held.any() else slice(None)
        if learner not in _ON_BINS:
            solve = fit_linear if learner == "linear" else fit_svm
            return solve(self.examples.take(rows), settings, self.progress)
        from .forests import fit_adaboost, fit_forest, fit_tree

        grow = {"tree": fit_tree, "forest": fit_forest, "adaboost": fit_adaboost}[learner]
        return grow(self.binned.take(rows), settings, self.progress)

    def _run(self, learner: str, settings: LearnerSettings, held: Mask) -> Stepwise:
        run = self._start(learner, held, settings)
        for done in range(0, settings.rounds, run.step):
            self.progress.check()
            run.advance(min(run.step, settings.rounds - done))
        return run

    def _start(self, learner: str, held: Mask, settings: LearnerSettings) -> Stepwise:
        if learner == "boosted":
            from .boosting import BoostedTrees

            return BoostedTrees(self.binned, held, settings)
        return _FROM_LIBRARIES[learner](self.examples, held, settings)

    def _choose(self, learner: str) -> Trial:
        return min(self.trials(learner), key=lambda trial: trial.loss)

    def _try(self, learner: str, settings: LearnerSettings) -> Trial:
        if learner not in STEPWISE or settings.rounds:
            parts = [self._predict_held(learner, settings, held) for held in self._inner_folds]
            predicted = np.concatenate(parts)
            return Trial(settings, self._loss(predicted), np.empty((0, 2)), predicted)

        side_by_side = [self._start(learner, held, settings) for held in self._inner_folds]
        # A slow learner needs more rounds between looks to show whether it still gains.
        looks_every = 1 if learner == "network" else max(1, round(0.05 / settings.learning_rate))
        step, best = side_by_side[0].step * looks_every, 0
        curve: list[tuple[int, float]] = []
        while len(curve) < _MOST_STEPS and len(curve) - best <= _PATIENCE:
            for run in side_by_side * looks_every:
                self.progress.check()
                run.advance(run.step)
            latest = np.concatenate([run.held_out() for run in side_by_side])
            curve.append((step * (len(curve) + 1), self._loss(latest)))
            if len(curve) == 1 or curve[-1][1] < (1 - _LEAST_GAIN) * curve[best][1]:
                best, predicted = len(curve) - 1, latest
        rounds, loss = curve[best]
        return Trial(replace(settings, rounds=rounds), loss, np.array(curve), predicted)

    def _predict_held(self, learner: str, settings: LearnerSettings, held: Mask) -> Floats:
        if learner in STEPWISE:
            return self._run(learner, settings, held).held_out()
        return self._fit(learner, settings, held).predict(self.examples.x[held])

    def _loss(self, predicted: Floats) -> float:
        rows, examples = self._held_rows, self.examples
        losses = row_losses(examples.y[rows], predicted)
        return float(np.average(losses, weights=examples.relative_weights[rows]))

    @cached_property
    def binned(self) -> "Binned":
        from .binned import Binned

        return Binned.of(self.examples, self.progress)

    @cached_property
    def _inner_folds(self) -> list[Mask]:
        examples, units = self.examples, self.examples.units
        if units is None or units.min() == units.max():
            units = runs(len(examples))
        classes = examples.y if examples.class_count else None
        folds = deal(units, _INNER_FOLDS, self.changes.get("seed", 1), classes)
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
