"""What the dialog asks of the learners: which apply, their settings, and what tuning tries."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...errors import InputError, listed
from ...progress import Progress
from ...threads import cancellable
from ..data.examples import Examples
from ..data.problem import Problem
from ..names import CLASSIFIERS_ONLY, LEARNERS
from .settings import CANDIDATES, TREE_LEARNERS, Changes
from .trainer import Trainer, library_problems

MOST_SPLITS = 1000
MOST_DEPTHS = 100
_MOST_TRIED_IN_A_FOLD = 7
_WITHOUT_USE = {"tree": ("rounds", "learning_rate"), "forest": ("learning_rate",)}
_PARAMETERS = {"rounds": "TREES", "learning_rate": "LEARNING_RATE"}


@dataclass(frozen=True)
class TrainingPlan:
    changes: Changes = field(default_factory=dict)
    """To every learner's default settings."""
    candidates: Mapping[str, Sequence[Changes]] = field(default_factory=dict)
    """For each learner to tune, the settings to try."""

    @classmethod
    def of(cls, seed: int, tune: bool, **fixed: object) -> "TrainingPlan":
        candidates = {
            name: [{}, *(tried for tried in others if not tried.keys() & fixed.keys())]
            for name, others in CANDIDATES.items()
        }
        return cls(fixed | {"seed": seed}, candidates if tune else {})

    def trainer(self, examples: Examples, progress: Progress) -> Trainer:
        return Trainer(examples, progress, self.changes, self.candidates)

    def thinned(self) -> "TrainingPlan":
        """A long sweep cut to a few values, closest at its start, where they differ most."""
        candidates = dict(self.candidates)
        for learner, tried in candidates.items():
            if len(tried) > _MOST_TRIED_IN_A_FOLD:
                indices = np.geomspace(1, len(tried), _MOST_TRIED_IN_A_FOLD).round().astype(int)
                candidates[learner] = [tried[index - 1] for index in np.unique(indices)]
        return replace(self, candidates=candidates)


def plan_for(
    learner: str, seed: int, tune: bool, depths: str, progress: Progress, **given: object
) -> TrainingPlan:
    """`given` holds tree settings from the dialog, None where they were left empty."""
    _require_known([learner])
    fixed = {name: value for name, value in given.items() if value is not None}
    if (fixed or depths) and learner not in TREE_LEARNERS:
        raise InputError(
            f"'{LEARNERS[learner]}' takes no tree settings. Clear them, or choose a tree learner."
        )
    for name in _WITHOUT_USE.get(learner, ()):
        if fixed.pop(name, None):
            progress.warn(f"'{LEARNERS[learner]}' has no use for {_PARAMETERS[name]}.")
    plan = TrainingPlan.of(seed, tune, **fixed)
    if not depths:
        return plan
    if tune:
        progress.warn("Only the splits per tree (DEPTHS) are tuned. Clear them to tune the rest.")
    # As in R's gbm, whose "depth" this is, every variable is tried at every split.
    tree = {"depth": 0} if learner == "forest" else {"depth": 0, "feature_fraction": 1.0}
    sweep = [tree | {"leaves": splits + 1} for splits in parse_depths(depths)]
    return replace(plan, candidates={learner: sweep})


def parse_depths(text: str) -> list[int]:
    depths: set[int] = set()
    ranged = re.sub(r" ?(-|\u2013|to) ?", "-", " ".join(text.split()))
    for item in re.split("[,; ]+", ranged.strip(",; ")):
        match = re.fullmatch(r"([0-9]{1,4})(?:-([0-9]{1,4}))?", item)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        depths.update(range(first, last + 1))
        if not 1 <= first <= last <= MOST_SPLITS or len(depths) > MOST_DEPTHS:
            raise InputError(
                f"The splits per tree (DEPTHS) hold '{item[:60]}'. Give up to {MOST_DEPTHS} whole "
                f"numbers from 1 to {MOST_SPLITS}, such as 1-49 or 2, 4, 8."
            )
    return sorted(depths)


def applicable(learners: Sequence[str], problem: Problem, progress: Progress) -> list[str]:
    _require_known(learners)
    kept = [name for name in learners if problem.classes or name not in CLASSIFIERS_ONLY]
    others = " and ".join(LEARNERS[name] for name in learners if name not in kept)
    if not kept:
        raise InputError(
            f"{others} can only predict classes, and '{problem.target}' is a quantity. Choose "
            "another learner, or set the task to classification."
        )
    if others:
        progress.note(f"Passed over, as they only predict classes: {others}.")
    return _loadable(kept, progress)


def _loadable(learners: list[str], progress: Progress) -> list[str]:
    """Without those whose library is missing or broken, unless that leaves none."""
    problems = cancellable(
        lambda: {name: library_problems(name) for name in learners}, progress.part(0, 0)
    )
    kept = [name for name in learners if name == "stack" or not problems[name]]
    causes = {member: cause for each in problems.values() for member, cause in each.items()}
    if not kept:
        raise InputError("\n".join(dict.fromkeys(causes.values())))
    for member, cause in causes.items():
        users = [name for name in learners if member in problems[name]]
        left_out = [
            f"{LEARNERS[member]} as a part of stacking" if name in kept else LEARNERS[name]
            for name in users
        ]
        progress.warn(f"Left out: {', '.join(left_out)}. {cause}")
    return kept


def _require_known(learners: Sequence[str]) -> None:
    if unknown := [name for name in learners if name not in LEARNERS]:
        raise InputError(f"{listed(unknown)} is no learner. Choose from {listed(LEARNERS, 20)}.")
