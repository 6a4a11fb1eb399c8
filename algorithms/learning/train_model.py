from ...core import learning
from ...core.learning.names import LEARNERS
from ...framework.inputs import TABLE, Field
from ...framework.outputs import ModelOutput, NumberOutput, ReportOutput, VectorOutput
from ...framework.parameters import Choice, Integer, Matrix, Number, Text, advanced, optional
from ...framework.studies import HONG_KONG, JINAN, NANJING
from ...framework.tool import Tool
from .shared.parameters import PREDICTED_FIELDS, TrainingInputs


class TrainModel(Tool):
    """Learns to predict a number or a class from other fields, and says honestly how well.

    Every score, and every prediction in the output, comes from a model that saw neither the row
    nor its group or spatial block. The saved model is then fitted on all rows.

        GMPCA = exp(mean of ln p), where p is the probability given to the observed class

    Boosted trees are fitted by LightGBM, XGBoost by itself, and the others by scikit-learn. For
    trees, a field's importance is the gain of the splits on it. For the other learners it is
    permutation importance: the rise in loss when the field is shuffled. It sums to 100.
    """

    title = "Train a model"
    studies = (NANJING, JINAN, HONG_KONG)
    keywords = "gbrt, gbdt, boosting, forest, lightgbm, xgboost, svm, regression, classification"

    examples = TrainingInputs()
    LEARNER = Choice("Learner", "Boosted trees suit most tables.", LEARNERS)
    SEGMENT_FIELD = optional(
        Field("Segment field", "Such as the cluster. Each segment gets a model of its own.")
    )
    VARIABLE_GROUPS = advanced(
        Matrix("Groups of fields", "Importance is also summed by these.", ["Field", "Group"])
    )
    DEPTHS = advanced(
        Text("Splits per tree", "One number, or several to try inside each fold, such as 1-49.")
    )
    TREES = advanced(optional(Integer("Trees", "If empty, the learner decides.")))
    LEARNING_RATE = advanced(
        optional(Number("Learning rate", "How much of each boosted tree counts."))
    )
    MIN_LEAF = advanced(optional(Integer("Fewest rows in a leaf", "More gives a smoother model.")))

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
    REPORT = ReportOutput(
        "Scores beside those of a baseline and a linear model, errors, importance and tuning."
    )
    R2 = NumberOutput("R²", "Of a regression, out of fold.")
    RMSE = NumberOutput("RMSE", "The root mean squared error of a regression, out of fold.")
    ACCURACY = NumberOutput("Accuracy", "The share of classes predicted right, from 0 to 1.")
    GMPCA = NumberOutput("GMPCA", "The geometric mean probability of the observed class.")
    AUC = NumberOutput("AUC", "The area under the ROC curve, averaged over folds and classes.")

    def execute(self) -> None:
        from ...layers.styles import Categories, Graduated
        from ...reports.learning.training import training_report

        table = self.examples.INPUT.read(*self.named_fields("INPUT"), whole=True)
        result = learning.train_model(
            table, with_linear=self.REPORT.wanted, progress=self.progress, **self.settings
        )

        style = (
            Categories("predicted") if result.model.classes else Graduated("residual", "diverging")
        )
        self.OUTPUT.extend(table, result.predictions, style)
        self.IMPORTANCE.write(result.importance.reset_index())
        self.MODEL.write(result.model)
        self.REPORT.write(training_report, result)
        for name in ("R2", "RMSE", "ACCURACY", "GMPCA", "AUC"):
            getattr(self, name).set(result.scores.get(name.lower()))
