from ..inputs import POLYGONS, TABLE, Field, Layer, PointLayer
from ..outputs import ReportOutput, VectorOutput
from ..parameters import MODEL_FILES, File, Text, advanced, optional
from ..studies import JIMO
from ..tool import Tool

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
    ZONE_FIELD = optional(Field("Id field of the zones", "To match by id, not place.", "ZONES"))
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

    @property
    def origin_field(self) -> str | None:
        return (self.ORIGIN_FIELD or self.ZONE_FIELD) if self.ZONES else None

    def execute(self) -> None:
        from ...core.choice.forecast import forecast
        from ...core.choice.model import LogitModel
        from ...core.choice.scenario import parse_scenario
        from ...core.model_file import load_model
        from ...layers.styles import Graduated
        from ...reports.choice.shares import shares_report
        from ._choice_tables import read_rows
        from ._choice_zones import zones_of

        model = load_model(self.MODEL, LogitModel)
        changes = parse_scenario(self.SCENARIO, model)
        roles = {
            "observation": self.OBSERVATION_FIELD,
            "alternative": self.ALTERNATIVE_FIELD,
            "available": self.AVAILABLE_FIELD,
            "weight": self.WEIGHT_FIELD,
        }
        table, sets, values = read_rows(self.INPUT, roles, model, changes, self.origin_field)
        if self.ZONES is not None:
            zones = self.ZONES.read(self.ZONE_FIELD or self.origin_field, whole=True)
            zone, shown = zones_of(self, table, sets, zones)
        result = forecast(model, sets, values, changes, self.OBSERVED_SHARES, self.progress)

        self.OUTPUT.extend(table, result.row_columns(), Graduated("probability"))
        self.SHARES.write(result.shares())
        if self.ZONES is not None:
            columns, mapped = result.zone_columns(zone, shown), result.mapped_field
            ramp = "diverging" if (columns[mapped] < 0).any() else "blue"
            self.OUTPUT_ZONES.extend(zones, columns, Graduated(mapped, ramp))
        self.REPORT.write(shares_report, result)
