"""Several learners on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ..progress import Progress
from ..threads import one_blas_thread
from .limits import check_size
from .model import Model
from .plan import TrainingPlan
from .problem import Problem
from .validation import CrossValidation, fit_all, fold_trainers, guess, validate


@dataclass(frozen=True)
class LearnerComparison:
    problem: Problem
    validations: dict[str, CrossValidation]
    seconds: dict[str, float]
    """Processor time to fit all folds; for a vote or stack, its members' too."""
    guess: CrossValidation

    @cached_property
    def by_fold(self) -> dict[str, pd.DataFrame]:
        return {name: each.scores_by_fold() for name, each in self.validations.items()}

    @cached_property
    def scores(self) -> pd.DataFrame:
        """By learner, best first: the highest GMPCA, which rewards sound probabilities, or R²."""
        table = pd.DataFrame({name: each.scores() for name, each in self.validations.items()}).T
        spread = pd.DataFrame({name: folds.std() for name, folds in self.by_fold.items()}).T
        table = table.join(spread.add_prefix("sd_")).assign(seconds=self.seconds)
        return table.sort_values(self.ranked_by, ascending=False, kind="stable")

    @property
    def ranked_by(self) -> str:
        return "gmpca" if self.problem.classes else "r2"

    @property
    def best(self) -> str:
        return str(self.scores.index[0])


@one_blas_thread()
def compare(
    problem: Problem, learners: Sequence[str], plan: TrainingPlan, progress: Progress
) -> LearnerComparison:
    check_size(problem, learners, plan)
    examples, folds = problem.examples, problem.folds
    trainers = fold_trainers(examples, folds, plan, progress)
    fit_all(trainers, learners, progress.part(0, 0.95))
    validations = validate(examples, folds, learners, trainers, progress.part(0.95, 1))
    seconds = {name: sum(trainer.seconds(name) for trainer in trainers) for name in learners}
    return LearnerComparison(problem, validations, seconds, guess(examples, folds))


@one_blas_thread()
def fit_on_all_rows(
    problem: Problem, learner: str, plan: TrainingPlan, progress: Progress
) -> Model:
    trainer = plan.trainer(problem.examples, progress)
    fit_all([trainer], [learner], progress)
    return problem.model(learner, trainer.predictor(learner))
