from ...core import choice
from ...framework.inputs import POLYGONS, TABLE, Field, Layer, PointLayer
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import MODEL_FILES, File, Text, advanced, optional
from ...framework.studies import JIMO
from ...framework.tool import Tool

_AS_ESTIMATED = "If empty, the field that the model was estimated with."


class ApplyLogit(Tool):
    """Predicts choice probabilities and shares from a logit model, and what a scenario changes.

    A share is the weighted mean of the probabilities. Observed shares, if given, first shift the
    constants so that the model gives them without the scenario. An observation belongs to the
    zone that its id names or else to the one that holds its point, or the start of its line.
    """

    title = "Apply a logit model"
    studies = (JIMO,)
    keywords = "mode share, scenario, fare, forecast, calibrate, what if"

    INPUT = PointLayer("Long choices", "A row per observation and alternative.")
    MODEL = File("Model file", "From 'Estimate a logit model'.", MODEL_FILES)
    SCENARIO = Text(
        "Scenario",
        "A change per line, with x, /, +, - or =: 'cost of transit x 0.8', 'time of car, taxi "
        "+ 10%' or 'cost of car + 5 where centre_km < 2'.",
        lines=True,
    )
    OBSERVED_SHARES = Text(
        "Calibrate to observed shares", "Of every alternative, as in 'car = 60, transit = 40'."
    )
    ZONES = optional(Layer("Zones", "To map the shares by.", POLYGONS))
    ZONE_FIELD = optional(Field("Id field of the zones", "To match by id, not position.", "ZONES"))
    ORIGIN_FIELD = optional(Field("Zone field of the choices", "If empty, the same name."))
    OBSERVATION_FIELD = advanced(optional(Field("Observation field", _AS_ESTIMATED)))
    ALTERNATIVE_FIELD = advanced(optional(Field("Alternative field", _AS_ESTIMATED)))
    AVAILABLE_FIELD = advanced(optional(Field("Availability field", _AS_ESTIMATED)))
    WEIGHT_FIELD = advanced(optional(Field("Weight field", _AS_ESTIMATED)))

    OUTPUT = VectorOutput(
        "Probabilities",
        "The input, with each row's probability; under the scenario, if there is one.",
        TABLE,
        {
            "probability": "Probability",
            "base_probability": "Probability without the scenario",
            "change": "Change in probability",
        },
    )
    SHARES = VectorOutput(
        "Shares",
        "A row per alternative.",
        TABLE,
        {
            "alternative": "Alternative",
            "share": "Share",
            "choices": "Expected choices (weighted)",
            "base_share": "Share without the scenario",
            "change": "Change in share",
            "calibration": "Added to the constant",
        },
        "unless skipped",
    )
    OUTPUT_ZONES = VectorOutput(
        "Shares by zone",
        "Made if zones are given.",
        POLYGONS,
        {
            "observations": "Observations",
            "share_<alternative>": "Share of <alternative>",
            "change_<alternative>": "Change in the share of <alternative>",
        },
        "unless skipped",
    )
    REPORT = ReportOutput("The shares before and after.")

    def execute(self) -> None:
        from ...layers.styles import Graduated
        from ...reports.choice.shares import shares_report

        model = choice.LogitModel.load(self.MODEL)
        choices = self.INPUT.read(whole=True)
        zones = self.ZONES.read(self.ZONE_FIELD, whole=True) if self.ZONES else None
        if zones is not None and not (self.ZONE_FIELD or self.ORIGIN_FIELD):
            self.project(zones, choices)
        result = choice.apply_logit(choices, model, zones, progress=self.progress, **self.settings)

        self.OUTPUT.extend(choices, result.probabilities, Graduated("probability"))
        self.SHARES.write(result.shares)
        if zones is not None and result.zones is not None:
            ramp = "diverging" if (result.zones[result.mapped_field] < 0).any() else "blue"
            self.OUTPUT_ZONES.extend(zones, result.zones, Graduated(result.mapped_field, ramp))
        self.REPORT.write(shares_report, result)
