"""Estimating a logit model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import pandas as pd

from ...arguments import checked
from ...progress import Progress
from ...tables.frames import TableLike, as_table
from ...tables.names import find_name
from ...threads import one_blas_thread
from ...tool_result import ToolResult
from ...within import Within
from ..data.long_table import read_for_estimation
from ..formula import Values, field_or_formula
from ..model import LogitModel
from ..prediction import LogitPredictor
from ..terms import CONSTANT, Specification
from .fit import LogitFit
from .maximum_likelihood import FitRules, estimate
from .money import find_cost_field, values_in_money


@dataclass(frozen=True, repr=False)
class LogitEstimates(ToolResult):
    model: LogitModel
    """For `apply_logit`."""
    coefficients: pd.DataFrame
    """Each `term`'s `estimate`, with its classical and robust error, z and p."""
    fit: LogitFit
    """Has `log_likelihood`, `rho2`, `aic`, `bic` and the covariances."""
    _values: Values
    _cost_field: str | None
    _progress: Progress

    @cached_property
    def effects(self) -> pd.DataFrame:
        """The direct and cross `marginal_effect` and `elasticity` of each variable, on shares."""
        with one_blas_thread():
            return LogitPredictor(self.model, self.fit.sets).effects(self._values, self._progress)

    @cached_property
    def values_of_time(self) -> pd.DataFrame:
        """The `value` in money of one unit more or less (`direction`) of each term, with a 95%
        interval."""
        return values_in_money(self.fit, self._cost_field, self._values, self._progress)


@one_blas_thread()
@checked
def estimate_logit(
    choices: TableLike,
    *,
    observation_field: str = "observation",
    alternative_field: str = "alternative",
    choice_field: str = "chosen",
    person_field: str | None = None,
    available_field: str | None = None,
    weight_field: str | None = None,
    variables: Sequence[str] = (),
    specific_variables: Sequence[str] = (),
    person_variables: Sequence[str] = (),
    terms: Sequence[Sequence[str]] = (),
    constants: bool = True,
    base: str = "",
    nests: str = "",
    random: Sequence[str] = (),
    lognormal: Sequence[str] = (),
    search_random: bool = False,
    cost_field: str | None = None,
    units: Literal["own", "min-max"] = "own",
    draws: Annotated[int, Within(least=10, most=20_000)] = 1000,
    max_iterations: Annotated[int, Within(least=1)] = 200,
    seed: int = 1,
    progress: Progress | None = None,
) -> LogitEstimates:
    """Estimate a multinomial, nested or mixed logit model, by maximum likelihood.

        V = constant + Σ β x
        P = exp(V) / Σ exp(V) over the available alternatives

    With nests, the utilities within a nest are multiplied by its scale μ. With random
    coefficients, P is the mean over Halton draws of β + σ z, or of ±exp(β + σ z).

    Args:
        choices: A row per observation and alternative.
        observation_field: The same on the rows of one choice.
        alternative_field: The mode or other option of the row.
        choice_field: 1, yes or true on the chosen row; or the chosen alternative's name.
        person_field: For a panel. Robust errors are clustered by it.
        available_field: 0 where the alternative could not be chosen. By default `available`.
        weight_field: A survey weight per observation.
        variables: Those with one coefficient for all alternatives.
        specific_variables: Those with a coefficient per alternative.
        person_variables: Those with a coefficient for each alternative but the base.
        terms: Further terms: rows of a field or formula, and the alternatives that it enters.
        constants: Whether each alternative but the base has one.
        base: By default the first alternative in alphabetical order.
        nests: As in "rail: train, metro; road: bus, car".
        random: The variables with normal random coefficients.
        lognormal: Those with lognormal ones.
        search_random: Whether to try every set of random terms, and keep that of the lowest BIC.
        cost_field: By default the variable named cost, fare or price.
        units: Whether coefficients are per unit of the data, or per range of each variable.
        draws: Halton draws for each person.
        max_iterations: Of Newton's method.

    Example:
        Three in four take the bus, so the car's constant is ln(1/3).

        >>> choices = pd.DataFrame({"observation": np.repeat([1, 2, 3, 4], 2)})
        >>> choices["alternative"] = ["bus", "car"] * 4
        >>> choices["chosen"] = [1, 0, 1, 0, 1, 0, 0, 1]
        >>> estimate_logit(choices).coefficients[["term", "estimate"]].round(4)
                    term  estimate
        0  constant: car   -1.0986
    """
    progress = progress or Progress.in_python()
    table = as_table(choices, "choices", progress)
    specification = Specification(
        variables=variables,
        specific_variables=specific_variables,
        person_variables=person_variables,
        further_terms=_further_terms(terms, table.field_names),
        constants=constants,
        base=base,
        normal=random,
        lognormal=lognormal,
        nests=nests,
    )
    roles = {
        "observation": observation_field,
        "alternative": alternative_field,
        "choice": choice_field,
        "person": person_field,
        "available": available_field,
        "weight": weight_field,
    }
    sets, values = read_for_estimation(table, roles, specification)
    cost_field = find_cost_field(cost_field, values)
    rules = FitRules(draws, seed, max_iterations, search_random)
    fit = estimate(sets, values, specification, rules, progress.part(0.1, 0.9))
    coefficients = fit.coefficients(units == "min-max")
    return LogitEstimates(fit.model, coefficients, fit, values, cost_field, progress.part(0.9, 1))


def _further_terms(
    rows: Iterable[Sequence[str]], fields: Sequence[str]
) -> list[tuple[str, str, str]]:
    """Each row as a name, a formula and alternatives."""
    terms = []
    for text, alternatives in rows:
        is_constant = text.lower() in ("", CONSTANT, "constant") and not find_name(text, fields)
        name, formula = ("constant", CONSTANT) if is_constant else (text, text)
        terms.append((name, field_or_formula(formula, fields), alternatives))
    return terms
