from ..inputs import TABLE
from ..outputs import ModelOutput, NumberOutput, ReportOutput, VectorOutput
from ..studies import JIMO
from ..tool import Tool
from .logit_settings import LogitSettings


class EstimateLogit(LogitSettings, Tool):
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
        "Direct and cross effects, as means weighted by the probability that responds.",
        TABLE,
        {
            "variable": "Variable",
            "changed": "Alternative whose variable changes",
            "alternative": "Alternative that responds",
            "marginal_effect": "Change in probability per unit",
            "elasticity": "Elasticity",
            "share_change": "Change in overall share per unit",
        },
        "unless skipped",
    )
    VALUES = VectorOutput(
        "Values of time",
        "What one unit less of each attribute is worth, in the units of the cost.",
        TABLE,
        {
            "term": "Term",
            "cost_term": "Cost terms",
            "value": "Value",
            "low": "95% interval from",
            "high": "95% interval to",
        },
        "on request",
    )
    MODEL = ModelOutput("For 'Apply a logit model'.")
    REPORT = ReportOutput("The fit, coefficients, values of time and elasticities, with plots.")
    LOG_LIKELIHOOD = NumberOutput("Log-likelihood", "At the estimates.")
    RHO2 = NumberOutput("Rho squared", "The fit to these same choices, against equal chances.")

    def execute(self) -> None:
        from ...core.choice.estimation import FitRules, estimate
        from ...core.choice.money import find_cost_field, values_in_money
        from ...core.choice.prediction import LogitPredictor
        from ...reports.choice.estimates import logit_report
        from ._choice_tables import read_choices

        sets, values, specification = read_choices(self)
        cost_field = find_cost_field(self.COST_FIELD, values)
        rules = FitRules(self.DRAWS, self.SEED, self.MAX_ITERATIONS, self.SEARCH_RANDOM)
        fit = estimate(sets, values, specification, rules, self.progress.part(0.1, 0.9))
        min_max = self.UNITS == "min-max"
        self.OUTPUT.write(fit.coefficients(min_max))
        if self.EFFECTS.wanted or self.REPORT.wanted:
            effects = LogitPredictor(fit.model, sets).effects(values, self.progress.part(0.9, 1))
            self.EFFECTS.write(effects)
        if self.VALUES.wanted or self.REPORT.wanted:
            money = values_in_money(fit, cost_field, values, self.progress)
            self.VALUES.write(money)
        if self.REPORT.wanted:
            self.REPORT.write(logit_report, fit, min_max, money, effects)
        self.MODEL.write(fit.model)
        self.LOG_LIKELIHOOD.set(fit.log_likelihood)
        self.RHO2.set(fit.rho2)
