"""Refuses a training that would not fit in memory, before it starts."""

from collections.abc import Sequence

import numpy as np

from ...errors import InputError
from ...progress import Progress
from ..data.examples import Examples
from ..data.problem import Problem
from .plan import TrainingPlan
from .settings import TREE_LEARNERS, LearnerSettings
from .trainer import members_of

MOST_BYTES = 8e9
MOST_INPUTS = 4000
MOST_INPUT_VALUES = 250_000_000
_BYTES_PER_NODE = 41
_ROUNDS_AT_A_RATE_OF_ONE = 20  # about where held-out rows stop boosting
_DRAWN_SHARE = 0.63  # of the rows, that a forest's tree meets


def check_size(problem: Problem, learners: Sequence[str], plan: TrainingPlan) -> None:
    """Each fold keeps its own rows and models, as does the saved model."""
    examples = problem.examples
    copies = (problem.folds.count + 1) * (2 if problem.segments else 1)
    singles = {name for each in learners for name in members_of(each, bool(problem.classes))}
    _within_memory(
        copies * examples.x.nbytes,
        f"{len(examples):,} rows of {len(problem.variables):,} fields",
        "Use fewer rows, fields or folds (FOLDS).",
    )
    if singles - set(TREE_LEARNERS) and not has_few_inputs(examples):
        raise InputError(
            f"The {len(examples):,} rows have {_inputs(examples):,} inputs, one for each number "
            f"and each category. Learners other than trees take {MOST_INPUTS:,} inputs, and "
            f"{MOST_INPUT_VALUES:,} values in all. Leave out fields with many categories, or "
            "choose tree learners."
        )
    trainer = plan.trainer(examples, Progress())
    largest = (
        max(_tree_bytes(name, each, examples) for each in trainer.to_try(name))
        for name in singles & set(TREE_LEARNERS)
    )
    _within_memory(
        copies * sum(largest),
        "The trees",
        "Ask for fewer trees (TREES) or folds (FOLDS), or for more rows in a leaf (MIN_LEAF).",
    )


def has_few_inputs(examples: Examples) -> bool:
    """Whether the learners that need a column for each category can take these examples."""
    inputs = _inputs(examples)
    return inputs <= MOST_INPUTS and inputs * len(examples) <= MOST_INPUT_VALUES


def _inputs(examples: Examples) -> int:
    return int(np.maximum(examples.categories, 1).sum())


def _tree_bytes(learner: str, settings: LearnerSettings, examples: Examples) -> float:
    leaves = settings.most_leaves(
        round(len(examples) * (_DRAWN_SHARE if learner == "forest" else 1))
    )
    trees = settings.rounds or _ROUNDS_AT_A_RATE_OF_ONE / settings.learning_rate
    node = _BYTES_PER_NODE + 8 * max(1, examples.class_count)
    return (1 if learner == "tree" else trees) * 2 * leaves * node


def _within_memory(size: float, what: str, advice: str) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{what} would take about {size / 1e9:,.0f} GB over all folds; the limit is "
            f"{MOST_BYTES / 1e9:.0f} GB. {advice}"
        )
