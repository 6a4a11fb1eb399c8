from ...core import learning
from ...core.learning.names import JINAN_LEARNERS, learner_title
from ...framework.inputs import TABLE
from ...framework.outputs import ModelOutput, ReportOutput, VectorOutput
from ...framework.parameters import Choices
from ...framework.studies import JINAN
from ...framework.tool import Tool
from .shared.parameters import TrainingInputs


class CompareModels(Tool):
    """Scores up to eleven learners on the same folds, and saves the best.

    The best has the highest GMPCA or, in a regression, the highest R². Tuning, early stopping and
    stacking never see the fold that scores them.

        GMPCA = exp(mean of ln p), where p is the probability given to the observed class

    The votes join the support vector machine and XGBoost. Stacking weighs the seven single
    learners other than the logit. Hard voting gives no probabilities, so scores that need them
    are NULL for it. Precision, recall, F1 and AUC are means over the classes.
    """

    title = "Compare models"
    studies = (JINAN,)
    keywords = "mode choice, stacking, voting, adaboost, cart, svm, logit, roc, confusion"

    examples = TrainingInputs()
    LEARNERS = Choices("Learners", "AdaBoost and hard voting only predict classes.", JINAN_LEARNERS)

    OUTPUT = VectorOutput(
        "Scores",
        "A row for each learner, the best first. Scores that are shares run from 0 to 1.",
        TABLE,
        {
            "learner": "Learner",
            "accuracy": "Share predicted right",
            "gmpca": "Geometric mean probability of the observed class",
            "log_loss": "Log loss",
            "auc": "Area under the ROC curve",
            "precision": "Mean precision",
            "recall": "Mean recall",
            "f1": "Mean F1",
            "mcc": "Matthews correlation",
            "kappa": "Cohen's kappa",
            "share_error": "Share put in the wrong class in total",
            "r2": "R²",
            "rmse": "Root mean squared error",
            "mae": "Mean absolute error",
            "sd_<score>": "Standard deviation of <score> over folds",
            "seconds": "Processor time (s)",
        },
    )
    MODEL = ModelOutput("The best learner, fitted on all rows.")
    REPORT = ReportOutput("Scores and their spread, shares, confusion matrices and ROC curves.")

    def execute(self) -> None:
        from ...reports.learning.comparison import comparison_report

        table = self.examples.INPUT.read(*self.named_fields("INPUT"), whole=True)
        result = learning.compare_models(table, progress=self.progress, **self.settings)

        classifies = bool(result.problem.classes)
        scores = result.scores.rename(lambda name: learner_title(name, classifies))
        self.OUTPUT.write(scores.reset_index(names="learner"))
        self.REPORT.write(comparison_report, result)
        if self.MODEL.wanted:
            self.MODEL.write(result.model)
