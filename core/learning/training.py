"""Trains one learner: its honest scores, its importance, and a model for each segment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Annotated

import numpy as np
import pandas as pd

from ..arguments import checked
from ..arrays import Floats, Mask
from ..progress import Progress
from ..tables.frames import TableLike, as_table
from ..threads import one_blas_thread
from ..tool_result import ToolResult
from ..within import Within
from .data.folds import Scheme
from .data.problem import Problem
from .data.reading import FoldPlan, TrainingFields, read_problem
from .data.target import Task
from .evaluation.importance import as_percent, groups_of_variables, permutation_importance
from .evaluation.validation import CrossValidation, baseline, fit_all, fold_trainers, validate
from .learners.limits import check_size, has_few_inputs
from .learners.plan import TrainingPlan, applicable, plan_for
from .learners.settings import LearnerSettings
from .learners.trainer import Trainer, Trial
from .models.links import Predictor
from .models.model import Model
from .models.trees import TreeEnsemble
from .names import Learner
from .prediction import prediction_columns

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


@dataclass(frozen=True, repr=False)
class Trained(ToolResult):
    model: Model
    """Fitted on all rows, for `predict` and `explain_model`."""
    predictions: pd.DataFrame
    """Each row's `predicted` value or `p_<class>`, `residual` and `fold`, from a model that had not
    seen it."""
    importance: pd.DataFrame
    """By variable, greatest first, in %: the pooled model's, each segment's, and its group's."""
    problem: Problem
    validation: CrossValidation
    pooled: FittedLearner
    segments: dict[str, FittedLearner]
    baseline: CrossValidation
    """Of the mean or the classes' shares. `baseline.scores()` is what the model must beat."""

    @cached_property
    def scores(self) -> dict[str, float]:
        """Out of fold: `r2`, `rmse` and `mae`; or `accuracy`, `gmpca`, `auc` and others."""
        return self.validation.scores()

    @property
    def by_splits(self) -> bool:
        """Whether importance is the gain of the trees' splits, not permutation importance."""
        return isinstance(self.pooled.predictor, TreeEnsemble)


@one_blas_thread()
@checked
def train_model(
    table: TableLike,
    *,
    target: str,
    features: Sequence[str],
    categorical: Sequence[str] = (),
    task: Task = "decide",
    group_field: str | None = None,
    weight_field: str | None = None,
    learner: Learner = "boosted",
    segment_field: str | None = None,
    variable_groups: Sequence[Sequence[str]] = (),
    depths: str = "",
    trees: Annotated[int | None, Within(least=1, most=100_000)] = None,
    learning_rate: Annotated[float | None, Within(least=0.0001, most=1)] = None,
    min_leaf: Annotated[int | None, Within(least=1)] = None,
    with_linear: bool = False,
    tune: bool = False,
    folds: Annotated[int, Within(least=2, most=50)] = 5,
    folds_by: Scheme = "decide",
    seed: int = 1,
    progress: Progress | None = None,
) -> Trained:
    """Learn to predict a number or a class from other columns, and say honestly how well.

    Every score comes from a model that saw neither the row nor its group or spatial block.

        GMPCA = exp(mean of ln p), where p is the probability given to the observed class

    Args:
        table: A row for each zone, person or trip.
        target: The column to predict: numbers, or classes.
        features: The explanatory columns, of numbers or words. They may have gaps.
        categorical: Those whose numbers are codes.
        task: "regression" or "classification". By default words, and up to ten different whole
            numbers, are classes.
        group_field: Such as the household, whose rows are held out together. By default it is
            found from the values.
        weight_field: Survey weights, for fitting and for scores.
        learner: "boosted", "forest", "lightgbm", "xgboost", "tree", "adaboost", "linear", "svm",
            "hard vote", "soft vote", "stack" or "network".
        segment_field: Each segment gets a model of its own.
        variable_groups: Pairs of a column and a group, by which importance is also summed.
        depths: Splits per tree: one number, or several to try inside each fold, as in "1-49".
        trees: By default, early stopping or the learner decides.
        learning_rate: How much of each boosted tree counts.
        min_leaf: The fewest rows in a leaf.
        with_linear: Whether also to score a linear model on the same folds, as `pooled.linear`.
        tune: Whether to try several settings inside every fold.
        folds: Each is predicted by a model fitted on the rest.
        folds_by: "blocks", "runs", "random" or one 70/30 "split". By default by group, else by
            spatial block, else by runs of rows.

    Example:
        >>> random = np.random.default_rng(0)
        >>> zones = pd.DataFrame(random.uniform(0, 100, (500, 2)), columns=["density", "noise"])
        >>> zones["walking"] = 10 + 20 * (zones.density > 40) + random.normal(0, 1, 500)
        >>> result = train_model(zones, target="walking", features=["density", "noise"])
        >>> bool(result.scores["r2"] > 0.95), result.importance.index[0]
        (True, 'density')
    """
    progress = progress or Progress.in_python()
    fixed = {"rounds": trees, "learning_rate": learning_rate, "min_leaf": min_leaf}
    plan = plan_for(learner, seed, tune, depths, progress, **fixed)
    table = as_table(table, "table", progress)
    fields = TrainingFields(target, features, categorical, task, weight_field)
    problem = read_problem(
        table, fields, FoldPlan(folds, folds_by, group_field, seed), segment_field
    )
    applicable([learner], problem, progress)
    groups = groups_of_variables(variable_groups, problem.names)
    check_size(problem, [learner], plan)
    if with_linear and not has_few_inputs(problem.examples):
        progress.note("The fields have too many categories to compare a linear model.")
        with_linear = False
    everything = np.ones(len(problem.examples), bool)
    masks = [problem.segment_of_row == code for code in range(len(problem.segments))]
    ends = np.cumsum([0, *(mask.sum() for mask in (everything, *masks))])
    steps = (progress.part(start, end) for start, end in pairwise(ends / ends[-1]))
    learners = list(dict.fromkeys([learner, "linear"] if with_linear else [learner]))

    pooled, fallbacks = _fit(problem, everything, learners, plan, (), next(steps))
    predicted, segments = pooled.validation.predicted.copy(), {}
    for name, mask in zip(problem.segments, masks, strict=True):
        segments[name] = _fit(problem, mask, learners, plan, fallbacks, next(steps))[0]
        predicted[mask] = segments[name].validation.predicted
    model = problem.model(learner, pooled.predictor, [fit.predictor for fit in segments.values()])
    validation = replace(pooled.validation, predicted=predicted)
    return Trained(
        model=model,
        predictions=table.per_row(_held_out_columns(problem, model, predicted, len(table))),
        importance=_importance(problem, pooled, segments, groups),
        problem=problem,
        validation=validation,
        pooled=pooled,
        segments=segments,
        baseline=baseline(problem.examples, problem.folds),
    )


def _held_out_columns(
    problem: Problem, model: Model, predicted: Floats, length: int
) -> pd.DataFrame:
    """For a table of this length, with NULL in the rows that were left out."""
    columns, fold = prediction_columns(model, predicted), problem.folds.of_row
    if not problem.classes:
        columns["residual"] = problem.examples.y - columns["predicted"]
    columns["fold"] = pd.arrays.IntegerArray(fold + 1, fold < 0)
    return pd.DataFrame(columns, problem.rows).reindex(range(length))


def _importance(
    problem: Problem,
    pooled: FittedLearner,
    segments: Mapping[str, FittedLearner],
    groups: pd.Series | None,
) -> pd.DataFrame:
    columns = {f"importance_{name}": fit.importance for name, fit in segments.items()}
    names = pd.Index(problem.names, name="variable")
    table = pd.DataFrame({"importance": pooled.importance, **columns}, names)
    if groups is not None:
        table["group"] = groups
        table["group_importance"] = table.groupby("group")["importance"].transform("sum")
    return table.sort_values("importance", ascending=False, kind="stable")


def _fit(
    problem: Problem,
    rows: Mask,
    learners: Sequence[str],
    plan: TrainingPlan,
    fallbacks: Sequence[Trainer],
    progress: Progress,
) -> tuple[FittedLearner, list[Trainer]]:
    """A fallback predicts a fold that holds nearly all of a segment."""
    learner = learners[0]
    examples, folds = problem.examples.take(rows), problem.folds.take(rows)
    trainers = fold_trainers(examples, folds, plan, progress)
    for fold, trainer in enumerate(trainers):
        if fallbacks and len(trainer.examples) < _FEWEST_TO_FIT:
            trainers[fold] = fallbacks[fold]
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
        amounts = permutation_importance(tests, settings.seed, progress.part(0.95, 1))
    trials = final.trials(learner) if final.must_choose(learner) else []
    fit = FittedLearner(
        predictor, found[learner], found.get("linear"), as_percent(amounts), settings, trials
    )
    return fit, trainers
