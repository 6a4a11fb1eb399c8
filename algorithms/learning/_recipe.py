"""Turns the dialog's settings into a recipe for the learners."""

import re
from collections.abc import Sequence

import pandas as pd

from ...core.errors import InputError, listed
from ...core.learning.defaults import CANDIDATES, TREE_LEARNERS, Changes
from ...core.learning.names import CLASSIFIERS_ONLY, LEARNERS
from ...core.learning.problem import Problem
from ...core.learning.validation import TrainingPlan
from ...core.progress import Progress
from ...core.tables.names import find_name
from .learning_settings import LearningSettings

MOST_SPLITS = 1000


def applicable(learners: Sequence[str], problem: Problem, progress: Progress) -> list[str]:
    kept = [name for name in learners if problem.classes or name not in CLASSIFIERS_ONLY]
    others = " and ".join(LEARNERS[name] for name in learners if name not in kept)
    if not kept:
        raise InputError(
            f"{others} can only predict classes, and '{problem.target}' is a quantity. Choose "
            "another learner, or set the task to classification."
        )
    if others:
        progress.note(f"Passed over, as they only predict classes: {others}.")
    return kept


def recipe(
    tool: LearningSettings, learner: str = "", depths: str = "", **given: object
) -> TrainingPlan:
    """`given` holds settings from the dialog, None where they were left empty."""
    changes: Changes = {name: value for name, value in given.items() if value is not None}
    if (changes or depths) and learner not in TREE_LEARNERS:
        raise InputError(
            f"'{LEARNERS[learner]}' takes no tree settings. Clear them, or choose a tree learner."
        )
    candidates = {
        name: [{}, *(tried for tried in others if not tried.keys() & changes.keys())]
        for name, others in CANDIDATES.items()
        if tool.TUNE
    }
    if depths:
        # As in R's gbm, whose "depth" this is, every variable is tried at every split.
        tree = {"depth": 0} if learner == "forest" else {"depth": 0, "column_share": 1.0}
        candidates = {learner: [tree | {"leaves": n + 1} for n in parse_depths(depths)]}
    return TrainingPlan(changes | {"seed": tool.SEED}, candidates)


def parse_depths(text: str) -> list[int]:
    depths: set[int] = set()
    for item in re.split(r"[,;\s]+", re.sub(r"\s*(-|\u2013|to)\s*", "-", text).strip(",; ")):
        match = re.fullmatch(r"([0-9]{1,4})(?:-([0-9]{1,4}))?", item)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= MOST_SPLITS:
            raise InputError(
                f"The splits per tree (DEPTHS) hold '{item[:60]}'. Give whole numbers from 1 to "
                f"{MOST_SPLITS}, such as 1-49 or 2, 4, 8."
            )
        depths.update(range(first, last + 1))
    return sorted(depths)


def variable_groups(rows: Sequence[Sequence[str]], names: Sequence[str]) -> pd.Series | None:
    """The group of each variable, where the user gave any."""
    groups = {find_name(name, names): group for name, group in rows}
    if None in groups:
        unknown = (name for name, _ in rows if find_name(name, names) is None)
        raise InputError(
            f"The groups of fields (VARIABLE_GROUPS) name {listed(unknown)}, which is not among "
            "the explanatory fields. Correct or remove that row."
        )
    return pd.Series({name: groups.get(name) or "Other" for name in names}) if rows else None
