"""Several learners on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import pandas as pd

from ..arguments import checked
from ..progress import Progress
from ..tables.frames import TableLike, as_table
from ..threads import one_blas_thread
from ..tool_result import ToolResult
from ..within import Within
from .data.folds import Scheme
from .data.problem import Problem
from .data.reading import FoldPlan, TrainingFields, read_problem
from .data.target import Task
from .evaluation.validation import CrossValidation, baseline, fit_all, fold_trainers, validate
from .learners.limits import check_size
from .learners.plan import TrainingPlan, applicable
from .models.model import Model
from .names import JINAN_LEARNERS, Learner, learner_title

_JINAN = tuple(JINAN_LEARNERS)


@dataclass(frozen=True, repr=False)
class LearnerComparison(ToolResult):
    problem: Problem
    validations: dict[str, CrossValidation]
    seconds: dict[str, float]
    """Processor time to fit all folds; for a vote or stack, its members' too."""
    baseline: CrossValidation
    _plan: TrainingPlan
    _progress: Progress

    @cached_property
    def model(self) -> Model:
        """The best learner, fitted on all rows."""
        trainer = self._plan.trainer(self.problem.examples, self._progress)
        with one_blas_thread():
            fit_all([trainer], [self.best], self._progress)
        return self.problem.model(self.best, trainer.predictor(self.best))

    @cached_property
    def by_fold(self) -> dict[str, pd.DataFrame]:
        return {name: each.scores_by_fold() for name, each in self.validations.items()}

    @cached_property
    def scores(self) -> pd.DataFrame:
        """By learner, best first: the highest GMPCA, which rewards sound probabilities, or R²."""
        table = pd.DataFrame({name: each.scores() for name, each in self.validations.items()}).T
        deviation = pd.DataFrame({name: folds.std() for name, folds in self.by_fold.items()}).T
        table = table.join(deviation.add_prefix("sd_")).assign(seconds=self.seconds)
        return table.sort_values(self.ranked_by, ascending=False, kind="stable")

    @property
    def ranked_by(self) -> str:
        return "gmpca" if self.problem.classes else "r2"

    @property
    def best(self) -> str:
        """The key of the best learner."""
        return str(self.scores.index[0])


@one_blas_thread()
@checked
def compare_models(
    table: TableLike,
    *,
    target: str,
    features: Sequence[str],
    categorical: Sequence[str] = (),
    task: Task = "decide",
    group_field: str | None = None,
    weight_field: str | None = None,
    learners: Sequence[Learner] = _JINAN,
    tune: bool = False,
    folds: Annotated[int, Within(least=2, most=50)] = 5,
    folds_by: Scheme = "decide",
    seed: int = 1,
    progress: Progress | None = None,
) -> LearnerComparison:
    """Score several learners on the same folds.

    Tuning, early stopping and stacking never see the fold that scores them.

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
        learners: As for `train_model`. By default all but the network.
        tune: Whether to try several settings inside every fold.
        folds: Each is predicted by a model fitted on the rest.
        folds_by: "blocks", "runs", "random" or one 70/30 "split". By default by group, else by
            spatial block, else by runs of rows.

    Example:
        >>> zones = pd.DataFrame({"density": np.random.default_rng(0).uniform(0, 100, 300)})
        >>> zones["walking"] = np.where(zones.density > 40, 30.5, 10.5)
        >>> fields = {"target": "walking", "features": ["density"]}
        >>> compare_models(zones, learners=["linear", "forest"], **fields).best
        'forest'
    """
    progress = progress or Progress.in_python()
    table, plan = as_table(table, "table", progress), TrainingPlan.of(seed, tune)
    fields = TrainingFields(target, features, categorical, task, weight_field)
    problem = read_problem(table, fields, FoldPlan(folds, folds_by, group_field, seed))
    usable = applicable(learners, problem, progress)
    check_size(problem, usable, plan)

    examples, split = problem.examples, problem.folds
    trainers = fold_trainers(examples, split, plan, progress)
    fit_all(trainers, usable, progress.part(0, 0.75))
    validations = validate(examples, split, usable, trainers, progress.part(0.75, 0.8))
    seconds = {name: sum(trainer.seconds(name) for trainer in trainers) for name in usable}
    result = LearnerComparison(
        problem, validations, seconds, baseline(examples, split), plan, progress.part(0.8, 1)
    )
    progress.note(f"The best learner is {learner_title(result.best, bool(problem.classes))}.")
    return result
