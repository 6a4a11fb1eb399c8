from ...core import choice
from ...framework.inputs import TABLE, Field, Fields, Layer
from ...framework.outputs import ModelOutput, NumberOutput, ReportOutput, VectorOutput
from ...framework.parameters import Choice, Integer, Matrix, Switch, Text, advanced, optional, seed
from ...framework.studies import JIMO
from ...framework.tool import Tool


class EstimateLogit(Tool):
    """Estimates a multinomial, nested or random-parameter (mixed) logit model of choices.

        V = constant + Σ β x
        P = exp(V) / Σ exp(V) over the available alternatives

    With nests, the utilities within a nest are multiplied by its scale μ, which is 1 or more if
    they are close substitutes. With random coefficients, P is the mean over Halton draws of
    β + σ z, or of ±exp(β + σ z). Nests and random coefficients do not combine.
    """

    title = "Estimate a logit model"
    studies = (JIMO,)
    keywords = "mode choice, discrete choice, mnl, mixed, rpl, value of time, elasticity"

    INPUT = Layer("Long choices", "A row per observation and alternative.")
    OBSERVATION_FIELD = Field("Observation field", "The same on the rows of one choice.")
    ALTERNATIVE_FIELD = Field("Alternative field", "The mode or other option of the row.")
    CHOICE_FIELD = Field(
        "Choice field",
        "1, yes or true on the chosen row; or the chosen alternative's name.",
    )
    PERSON_FIELD = optional(
        Field(
            "Person field",
            "For people who chose several times. Robust errors then allow for that, and a person "
            "keeps the same random coefficients (a panel). If empty, one that is found from the "
            "values serves for the errors alone.",
        )
    )
    VARIABLES = Fields(
        "Variables with one coefficient",
        "Attributes such as time and cost. A field of words gets a term per class but the first.",
        required=False,
    )
    SPECIFIC_VARIABLES = Fields(
        "Variables with a coefficient per alternative",
        "An alternative for which the field is always 0 or empty gets none.",
        required=False,
    )
    PERSON_VARIABLES = Fields(
        "Variables of the person or trip",
        "Such as income or purpose: a coefficient for each alternative but the base.",
        required=False,
    )
    TERMS = Matrix(
        "Further terms",
        "A coefficient per row, shared by the alternatives listed (none: all). 'income' and 'air' "
        "put income in the utility of air only. A formula has + - * / ^, ln, sqrt, exp and "
        """conditions, as in cost / "household income" or time * (purpose = 'work').""",
        ("Field or formula", "Alternatives"),
    )
    CONSTANTS = Switch("Constants", "One for each alternative but the base.")
    BASE = Text("Base alternative", "If empty, the first in alphabetical order.")
    NESTS = Text("Nests", "For a nested logit, as in 'rail: train, metro; road: bus, car'.")
    RANDOM = Fields(
        "Normal random coefficients",
        "The variables whose coefficients vary between people.",
        required=False,
    )
    LOGNORMAL = Fields(
        "Lognormal random coefficients",
        "These keep, for everybody, the sign that the multinomial model gives them.",
        required=False,
    )
    AVAILABLE_FIELD = advanced(
        optional(
            Field(
                "Availability field",
                "0 where the alternative could not be chosen. If empty, a field named 'available'.",
            )
        )
    )
    WEIGHT_FIELD = advanced(optional(Field("Weight field", "A survey weight per observation.")))
    SEARCH_RANDOM = Switch(
        "Search for random coefficients",
        "Tries every set of those marked random (or of all variables with one coefficient), and "
        "keeps the lowest BIC among the sets whose deviations are all significant.",
    )
    COST_FIELD = advanced(
        optional(Field("Cost field", "If empty, the variable named cost, fare or price."))
    )
    UNITS = advanced(
        Choice(
            "Coefficients are given per",
            "The study scales each variable from its least to its greatest value.",
            {"own": "Unit of the data", "min-max": "Range of the variable (min-max)"},
        )
    )
    DRAWS = advanced(Integer("Halton draws", "For each person."))
    MAX_ITERATIONS = advanced(Integer("Most iterations", "Twenty usually do."))
    SEED = seed()

    OUTPUT = VectorOutput(
        "Coefficients",
        "A nest's scale is tested against 1, and all else against 0.",
        TABLE,
        {
            "term": "Term",
            "estimate": "Estimate",
            "std_error": "Classical error",
            "robust_error": "Robust error",
            "z": "Classical z",
            "p": "Classical p",
            "robust_z": "Robust z",
            "robust_p": "Robust p",
        },
    )
    EFFECTS = VectorOutput(
        "Effects",
        "Direct and cross effects on the predicted shares. The marginal effects of one change sum "
        "to zero.",
        TABLE,
        {
            "variable": "Variable",
            "changed": "Alternative whose variable changes",
            "alternative": "Alternative that responds",
            "marginal_effect": "Change in share per unit",
            "elasticity": "Elasticity",
            "share_change": "The same as the marginal effect",
            "weighted_effect": "Marginal effect, weighted by probability as in the study",
        },
        "unless skipped",
    )
    VALUES = VectorOutput(
        "Values of time",
        "What people would pay, in the units of the cost, for one unit more of what they want or "
        "one less of what they do not.",
        TABLE,
        {
            "term": "Term",
            "cost_term": "Cost terms",
            "value": "Willingness to pay",
            "low": "95% interval from",
            "high": "95% interval to",
            "direction": "For one unit more or less",
        },
        "on request",
    )
    MODEL = ModelOutput("For 'Apply a logit model'.")
    REPORT = ReportOutput("The fit, coefficients, values of time and elasticities, with plots.")
    LOG_LIKELIHOOD = NumberOutput("Log-likelihood", "At the estimates.")
    RHO2 = NumberOutput("Rho squared", "The fit to these same choices, against equal shares.")

    def execute(self) -> None:
        from ...reports.choice.estimates import logit_report

        choices = self.INPUT.read(*self._needed_fields(), geometry=False)
        result = choice.estimate_logit(choices, progress=self.progress, **self.settings)

        self.OUTPUT.write(result.coefficients)
        if self.EFFECTS.wanted or self.REPORT.wanted:
            self.EFFECTS.write(result.effects)
        if self.VALUES.wanted or self.REPORT.wanted:
            self.VALUES.write(result.values_of_time)
        self.REPORT.write(logit_report, result, self.UNITS == "min-max")
        self.MODEL.write(result.model)
        self.LOG_LIKELIHOOD.set(result.fit.log_likelihood)
        self.RHO2.set(result.fit.rho2)

    def _needed_fields(self) -> list[str | None]:
        """All, if formulas may name any of them or if the people are to be found among them."""
        named = self.named_fields("INPUT")
        if self.TERMS or not self.PERSON_FIELD:
            return [*named, *self.INPUT.field_names]
        return [*named, self.INPUT.find("available")]
