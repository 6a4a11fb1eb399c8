from ...core import built_environment
from ...core.palette import GREY, RED
from ...framework.inputs import ANY_GEOMETRY, Field, Fields, PointLayer
from ...framework.outputs import ModelOutput, NumberOutput, ReportOutput, VectorOutput
from ...framework.parameters import advanced, optional, seed
from ...framework.tool import Tool


class ForecastRidership(Tool):
    """Learns from the stations that have a count of riders, and forecasts the others.

        ln riders = a + Σ b ln x + a smooth function of the same x

    Each forecast has an interval that holds four stations in five. A station that has a count is
    predicted by a model that did not see it. The report sets the model beside a plain rule that
    knows only the residents and jobs nearby.

    A new station's riders include those who would come over from its neighbours.
    """

    title = "Forecast ridership"
    keywords = "direct demand model, boardings, patronage, passengers, new station, regression"

    INPUT = PointLayer("Stations", "The result of 'Station areas', or your own table.")
    RIDERS_FIELD = Field("Riders field", "Over any period. A station with none, or 0, is forecast.")
    FEATURES = Fields(
        "Explanatory fields",
        "If empty, those of 'Station areas' on people, service and streets.",
        required=False,
    )
    NAME_FIELD = advanced(optional(Field("Name field", "If empty, one such as 'name'.")))
    SEED = seed()

    OUTPUT = VectorOutput(
        "Ridership",
        "The stations, with their riders over the period of the counts.",
        ANY_GEOMETRY,
        {
            "predicted": "Predicted riders",
            "low": "Lower end of the 80% interval",
            "high": "Upper end of the 80% interval",
            "residual": "Counted less predicted",
            "is_forecast": "Has no count",
            "unusual": "Fields unknown, or beyond the counted stations'",
        },
    )
    MODEL = ModelOutput("For predict and explainmodel.")
    REPORT = ReportOutput("The forecasts with a map, and the accuracy beside the plain rule's.")
    R2 = NumberOutput("R²", "Of log riders, over stations held out at random.")
    REGION_R2 = NumberOutput("R² by region", "The same, over whole regions held out.")
    BASELINE_R2 = NumberOutput("Baseline R²", "Of the plain rule, on the random folds.")

    def execute(self) -> None:
        from ...layers.styles import Categories, Graduated
        from ...reports.built_environment.ridership import ridership_report

        stations = self.INPUT.read(*self.named_fields("INPUT"), whole=True)
        if stations.has_geometry:
            self.project(stations)
        result = built_environment.forecast_ridership(
            stations, progress=self.progress, **self.settings
        )

        scores = result.scores.reindex(["random", "regions"])
        self.R2.set(scores.r2["random"])
        self.REGION_R2.set(scores.r2["regions"])
        self.BASELINE_R2.set(scores.plain_r2["random"])
        by_kind = Categories("is_forecast", {0: "Counted", 1: "Forecast"}, {0: GREY, 1: RED})
        has_forecasts = result.stations.is_forecast.any()
        style = by_kind if has_forecasts else Graduated("predicted", sized=True)
        self.OUTPUT.extend(stations, result.stations, style)
        if self.MODEL.wanted:
            self.MODEL.write(result.model)
        self.REPORT.write(ridership_report, result)
