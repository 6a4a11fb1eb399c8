from ...core import choice
from ...framework.inputs import TABLE, Field, PointLayer
from ...framework.outputs import VectorOutput
from ...framework.parameters import Choice, Matrix, Text
from ...framework.studies import JIMO
from ...framework.tool import Tool


class WideToLong(Tool):
    """Turns a survey with a row per choice into a row per alternative, for a logit model.

    Columns named after an alternative and a variable, such as car_time, time.car or TimeCar, are
    paired by themselves where two alternatives or more have that variable. A variable named av,
    avail or available says which alternatives could be chosen. Without one, an alternative whose
    columns are all empty is unavailable. Every other field, and the geometry, is repeated on each
    row.
    """

    title = "Choices from wide to long"
    studies = (JIMO,)
    keywords = "reshape, pivot, melt, survey, mode choice, logit"

    INPUT = PointLayer("Choices", "A row per choice, with columns for each alternative.")
    CHOICE_FIELD = Field("Choice field", "The name or code of the chosen alternative.")
    ALTERNATIVES = Text(
        "Alternatives",
        "Names for coded choices, as in '1 = train, 2 = sm, 3 = car'. Rows with another choice are "
        "left out. If empty, each value of the choice field is an alternative.",
    )
    COLUMNS = Matrix(
        "Further columns",
        "For columns that are named otherwise. In place of a column give a number, or a formula "
        "such as TRAIN_CO * (GA = 0) / 100 or, for the variable 'available', CarAvail <> 3.",
        ("Variable", "Alternatives", "Column or formula"),
    )
    ABSENT = Choice(
        "A variable with no column for an alternative is",
        "Zero suits a variable that does not apply, such as the wait for a car.",
        {"unknown": "Unknown (NULL)", "zero": "Zero"},
    )

    OUTPUT = VectorOutput(
        "Long choices",
        "A row per choice and alternative.",
        TABLE,
        {
            "observation": "Row of the wide table",
            "alternative": "Alternative",
            "chosen": "Chosen (1 or 0)",
            "available": "Available (1 or 0)",
            "<variable>": "<variable> of the alternative",
        },
    )

    def execute(self) -> None:
        from ...layers.styles import Plain

        survey = self.INPUT.read(self.CHOICE_FIELD, whole=True)
        result = choice.wide_to_long(survey, progress=self.progress, **self.settings)
        repeated = survey.select(result.repeated.field_names)
        self.OUTPUT.extend(repeated, result.new_columns, Plain(), rows=result.wide_rows)
