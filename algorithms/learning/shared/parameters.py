"""The examples that a tool learns from, and the names of a saved model's fields."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....framework.declarations import ParameterSet
from ....framework.inputs import Field, Fields, Layer
from ....framework.parameters import (
    Choice,
    Integer,
    Matrix,
    Parameter,
    Switch,
    advanced,
    optional,
    seed,
)

if TYPE_CHECKING:
    from ....core.learning.data.folds import Scheme

_SCHEMES: dict[Scheme, str] = {
    "decide": "By group, else spatial blocks, else runs of rows",
    "blocks": "Spatial blocks",
    "runs": "Runs of consecutive rows",
    "random": "Random",
    "split": "One random 70/30 split",
}
PREDICTED_FIELDS = {"predicted": "Predicted", "p_<class>": "Probability of <class>"}


class TrainingInputs(ParameterSet):
    INPUT = Layer("Examples", "A layer or table with a row for each zone, person or trip.")
    TARGET = Field("Field to predict", "Numbers, or classes such as the mode of travel.")
    FEATURES = Fields("Explanatory fields", "Numbers or words. They may have gaps (NULL).")
    CATEGORICAL = Fields(
        "Fields whose numbers are codes",
        "Those of the explanatory fields to treat as categories, as words always are.",
        required=False,
    )
    TASK = Choice(
        "Task",
        "Deciding takes words, and up to ten different whole numbers, as classes.",
        {"decide": "Decide", "regression": "Regression", "classification": "Classification"},
    )
    GROUP_FIELD = optional(
        Field(
            "Group field",
            "Such as the household. A group's rows are held out together, so that no model is "
            "scored on people whom it has met. If empty, it is found from the values.",
        )
    )
    WEIGHT_FIELD = optional(Field("Weight field", "Survey weights, for fitting and for scores."))
    TUNE = Switch(
        "Tune",
        "Tries several settings of each learner inside every fold, and takes several times as "
        "long. Early stopping chooses the number of boosted trees even without it.",
    )
    FOLDS = advanced(Integer("Folds", "Each is predicted by a model fitted on the rest."))
    FOLDS_BY = advanced(
        Choice(
            "Make folds",
            "All keep each group whole. Without a group field, the last two put one household or "
            "neighbourhood on both sides, which flatters a model.",
            _SCHEMES,
        )
    )
    SEED = seed()


def field_map() -> Parameter[list[list[str]]]:
    return advanced(
        Matrix(
            "Fields under other names",
            "For each of the model's fields that has another name here, that name.",
            ["Name in the model", "Name here"],
        )
    )
