from ...core import learning
from ...framework.inputs import TABLE, Field, Fields, Layer
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import (
    MODEL_FILES,
    File,
    Integer,
    Text,
    advanced,
    optional,
    seed,
)
from ...framework.studies import HONG_KONG, JINAN, NANJING
from ...framework.tool import Tool
from .shared.parameters import field_map

_VARIABLE = {"variable": "Field", "segment": "Segment (empty for all rows)"}
_POINT = _VARIABLE | {"value": "Field's value", "category": "Field's category"}
_EFFECT = {"effect": "Mean prediction"}
_INTERVAL = {"low": "Interval from", "high": "Interval to"}


class ExplainModel(Tool):
    """Shows what drives a saved model's predictions, where, and past what threshold.

        prediction = shap_base + Σ shap_<field>

    A SHAP value is how far one field moves one feature's prediction. It is exact for trees, and
    sampled by the shap library for the other learners. Its unit is the target's or, for a class,
    its probability; boosted trees work in log odds, or with more than two classes in the score
    before the softmax. Partial dependence is the mean prediction if every feature had one value of
    a field.

    A threshold is where a field's curve bends: a step, an onset, a plateau, a knee, a peak or a
    trough. The SHAP values must show it, and so must the observed target, beyond chance. A straight
    line has none.

    All of these describe the model. They show no cause, and are only as good as its scores.
    """

    title = "Explain a model"
    studies = (NANJING, JINAN, HONG_KONG)
    keywords = "shap, partial dependence, pdp, threshold, importance, nonlinear, interpret"

    INPUT = Layer(
        "Features",
        "With the model's fields and, for thresholds, its target: as a rule, its training layer.",
    )
    MODEL = File("Model file", "As saved by a tool that trains one.", MODEL_FILES)
    CLASS = Text("Class to explain", "If empty, the second of two, or the likeliest of more.")
    SEGMENT_FIELD = optional(
        Field("Segment field", "Its segments are compared. If empty, the model's own, if any.")
    )
    WEIGHT_FIELD = optional(
        Field("Weight field", "Survey weights. If empty, those that trained the model, if any.")
    )
    FIELD_MAP = field_map()
    PAIR_FIELDS = advanced(
        Fields(
            "Fields to vary in pairs",
            "Two to five. If empty, the three most important.",
            required=False,
        )
    )
    DRAWS = advanced(Integer("Draws", "Background rows, for learners other than trees."))
    SEED = seed()

    OUTPUT = VectorOutput(
        "Drivers",
        "The features, with each field's part in their prediction.",
        TABLE,
        {
            "shap_base": "Base value",
            "shap_<field>": "Effect of <field>",
            "top_driver": "Field with the largest effect",
        },
    )
    DEPENDENCE = VectorOutput(
        "Partial dependence",
        "A curve per field. Categories, and fields of few values, have 95% intervals.",
        TABLE,
        _POINT | _EFFECT | {"rows": "Rows at this value", **_INTERVAL},
        "unless skipped",
    )
    THRESHOLDS = VectorOutput(
        "Thresholds",
        "Where a curve bends, with a 95% confidence interval.",
        TABLE,
        _VARIABLE
        | {"value": "Threshold", **_INTERVAL}
        | {"below": "Mean effect below", "above": "Mean effect above", "abrupt": "Is a step"}
        | {"kind": "Kind of bend", "jump": "Height of the step"}
        | {"slope_below": "Slope below", "slope_above": "Slope above"},
        "unless skipped",
    )
    IMPORTANCE = VectorOutput(
        "Importance",
        "How far each field moves a prediction, on average.",
        TABLE,
        _VARIABLE | {"mean_shap": "Mean size of SHAP value", "importance": "Importance (%)"},
        "on request",
    )
    PAIRS = VectorOutput(
        "Two-way partial dependence",
        "A grid per pair of fields.",
        TABLE,
        _POINT
        | {"variable2": "Second field", "value2": "Second's value"}
        | {"category2": "Second's category", **_EFFECT},
        "on request",
    )
    REPORT = ReportOutput("Importance, beeswarm and dependence plots, and the thresholds.")

    def execute(self) -> None:
        from ...core.learning.data.model_inputs import names_here
        from ...layers.styles import Categories
        from ...reports.learning.explanation import explanation_report

        model = learning.Model.load(self.MODEL)
        fields = names_here(model, self.FIELD_MAP).values()
        table = self.INPUT.read(*fields, self.SEGMENT_FIELD, self.WEIGHT_FIELD, whole=True)
        result = learning.explain_model(
            table, model, explained_class=self.CLASS, progress=self.progress, **self.settings
        )

        self.OUTPUT.extend(table, result.drivers, Categories("top_driver"))
        self.IMPORTANCE.write(result.importance)
        if self.DEPENDENCE.wanted:
            self.DEPENDENCE.write(result.dependence)
        if self.PAIRS.wanted:
            self.PAIRS.write(result.pairs)
        if self.THRESHOLDS.wanted:
            self.THRESHOLDS.write(result.thresholds)
        self.REPORT.write(explanation_report, result)
