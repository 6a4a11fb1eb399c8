from ...core import zones
from ...framework.inputs import TABLE, Field, Fields, Layer
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import Number, optional
from ...framework.studies import JINAN, NANJING
from ...framework.tool import Tool


class ScreenVariables(Tool):
    """Tests each field against a target and finds the fields that repeat one another.

        VIF = 1 / (1 - R²)

    Here R² is that of the field's regression on all the others. The field with the worst VIF is
    dropped in turn, and what is left is the suggested set. The target only settles ties.

    Two numbers are compared by Pearson's r, a number and a categorical field by the correlation
    ratio η with an F test, and two categorical fields by Cramér's V with a χ² test. Each pair
    uses the rows that have both values; the VIFs use the rows that have all.
    """

    title = "Screen variables"
    studies = (NANJING, JINAN)
    keywords = "correlation, pearson, vif, collinearity, multicollinearity, feature selection"

    INPUT = Layer("Zones or table", "A row for each zone, trip or person.")
    FEATURES = Fields("Fields", "The candidates. Fields of words are taken as categories.")
    TARGET = optional(Field("Target field", "What a model is to explain."))
    CATEGORICAL = Fields(
        "Fields whose numbers are categories",
        "Such as a code for the mode. Each is screened too, unless it is the target.",
        required=False,
    )
    MAX_VIF = Number("Largest VIF to keep", "5 and 10 are common limits.")

    OUTPUT = VectorOutput(
        "Screened variables",
        "A row for each field. The VIF of a constant or perfectly collinear one is NULL.",
        TABLE,
        {
            "variable": "Variable",
            "r": "Association with the target",
            "p": "p-value",
            "test": "Measure and test",
            "vif": "VIF among all",
            "vif_kept": "VIF in the suggested set",
            "keep": "In the suggested set",
            "reason": "Reason to drop it",
        },
    )
    REPORT = ReportOutput("The correlation matrix, the tests and the suggested set.")

    def execute(self) -> None:
        from ...reports.zones.screening import screening_report

        table = self.INPUT.read(*self.named_fields("INPUT"), geometry=False)
        result = zones.screen_variables(table, progress=self.progress, **self.settings)
        self.OUTPUT.write(result.table.rename_axis("variable").reset_index())
        self.REPORT.write(screening_report, result, table.aliases)
