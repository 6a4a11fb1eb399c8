from ...core.learning.names import LEARNERS
from ...framework.inputs import TABLE, Field
from ...framework.outputs import ModelOutput, NumberOutput, ReportOutput, VectorOutput
from ...framework.parameters import Choice, Integer, Number, Rows, Text, advanced, optional
from ...framework.studies import HONG_KONG, JINAN, NANJING
from ...framework.tool import Tool
from .learning_settings import PREDICTED_FIELDS, LearningSettings


class TrainModel(LearningSettings, Tool):
    """Learns to predict a number or a class from other fields, and says honestly how well.

    Every score, and every prediction in the output, comes from a model that saw neither the row
    nor its group or spatial block. The saved model is then fitted on all rows.

        GMPCA = exp(mean of ln p), where p is the probability given to the observed class

    For trees, a field's importance is the fall in loss from the splits on it. For the other
    learners, it is the rise in loss when the field is shuffled. It sums to 100.
    """

    title = "Train a model"
    studies = (NANJING, JINAN, HONG_KONG)
    keywords = "gbrt, gbdt, boosting, forest, lightgbm, xgboost, svm, regression, classification"

    LEARNER = Choice("Learner", "Boosted trees suit most tables.", LEARNERS)
    SEGMENT_FIELD = optional(
        Field("Segment field", "Such as the cluster. Each segment gets a model of its own.")
    )
    VARIABLE_GROUPS = advanced(
        Rows("Groups of fields", "Importance is also summed by these.", ["Field", "Group"])
    )
    DEPTHS = advanced(
        Text("Splits per tree", "One number, or several to try inside each fold, such as 1-49.")
    )
    TREES = advanced(
        optional(Integer("Trees", "If empty, the learner decides.", least=1, most=100_000))
    )
    LEARNING_RATE = advanced(
        optional(
            Number("Learning rate", "How much of each boosted tree counts.", least=0.0001, most=1)
        )
    )
    MIN_LEAF = advanced(
        optional(Integer("Fewest rows in a leaf", "More gives a smoother model.", least=1))
    )

    OUTPUT = VectorOutput(
        "Predictions",
        "The examples, each with what a model that had not seen it predicted.",
        TABLE,
        PREDICTED_FIELDS | {"residual": "Observed minus predicted", "fold": "Held out in fold"},
    )
    IMPORTANCE = VectorOutput(
        "Importance",
        "A row for each explanatory field.",
        TABLE,
        {
            "variable": "Field",
            "importance": "Importance (%)",
            "importance_<segment>": "Importance in <segment> (%)",
            "group": "Group of fields",
            "group_importance": "Importance of the group (%)",
        },
        "unless skipped",
    )
    MODEL = ModelOutput("The model, for 'Predict' and 'Explain a model'.")
    REPORT = ReportOutput("Scores beside those of plainer models, errors, importance and tuning.")
    R2 = NumberOutput("R²", "Of a regression, out of fold.")
    RMSE = NumberOutput("RMSE", "The root mean squared error of a regression, out of fold.")
    ACCURACY = NumberOutput("Accuracy", "The share of classes predicted right, from 0 to 1.")
    GMPCA = NumberOutput("GMPCA", "The geometric mean probability of the observed class.")
    AUC = NumberOutput("AUC", "The area under the ROC curve, averaged over folds and classes.")

    def execute(self) -> None:
        from ...core.learning.importance import variable_groups
        from ...core.learning.plan import applicable, plan_for
        from ...core.learning.training import train
        from ...reports.learning.training import training_report
        from ._predictions import held_out_columns
        from ._problem import read_problem

        fixed = {
            "rounds": self.TREES,
            "learning_rate": self.LEARNING_RATE,
            "min_leaf": self.MIN_LEAF,
        }
        plan = plan_for(self.LEARNER, self.SEED, self.TUNE, self.DEPTHS, self.progress, **fixed)
        table, problem = read_problem(self, self.SEGMENT_FIELD)
        (learner,) = applicable([self.LEARNER], problem, self.progress)
        groups = variable_groups(self.VARIABLE_GROUPS, problem.names)
        trained = train(problem, learner, plan, self.progress, with_linear=self.REPORT.wanted)

        self.OUTPUT.extend(table, *held_out_columns(trained, len(table)))
        self.IMPORTANCE.write(trained.importance(groups).reset_index())
        self.MODEL.write(trained.model)
        self.REPORT.write(training_report, trained, groups)
        scores = trained.validation.scores()
        for name in ("R2", "RMSE", "ACCURACY", "GMPCA", "AUC"):
            getattr(self, name).set(scores.get(name.lower()))
