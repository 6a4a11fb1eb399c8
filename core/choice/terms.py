"""What enters the utilities: from the dialog's lists to one term per coefficient."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError, listed
from ..model_file import stored
from ..progress import Progress
from .data.alternatives import find_alternatives
from .data.sets import ChoiceSituations
from .formula import Values, classes_of, parse_formula, quoted

MOST_TERMS = 300
MOST_CELLS = 250_000_000
CONSTANT = "1"
SIGNS = {"fixed": 0.0, "normal": 0.0, "lognormal": 1.0, "negative lognormal": -1.0}
"""By distribution, the sign that a lognormal coefficient keeps."""
_IMAGINARY_STEP = 1e-100


@stored("logit term")
@dataclass(frozen=True)
class Term:
    name: str
    formula: str
    alternatives: list[str]
    """Whose utilities it enters. Empty: all."""
    distribution: str = "fixed"

    def __post_init__(self) -> None:
        texts = [self.name, self.formula, *self.alternatives]
        if self.distribution not in SIGNS or not all(isinstance(text, str) for text in texts):
            raise ValueError("a term is malformed")

    @property
    def fields(self) -> list[str]:
        return parse_formula(self.formula).fields

    def column(self, sets: ChoiceSituations, values: Values) -> Floats:
        column = parse_formula(self.formula)(values, len(sets.rows))
        return np.where(sets.among(self.alternatives), column, 0) if self.alternatives else column

    def derivative(self, field: str, sets: ChoiceSituations, values: Values) -> Floats:
        """Its derivative in a field, by the complex-step method, which is exact."""
        stepped = {**values, field: values[field] + _IMAGINARY_STEP * 1j}
        derivative = np.imag(self.column(sets, stepped)) / _IMAGINARY_STEP
        return np.where(np.abs(derivative) > 1e20, np.nan, derivative)  # as for the root of 0


@dataclass(frozen=True)
class Specification:
    variables: Sequence[str] = ()
    specific_variables: Sequence[str] = ()
    person_variables: Sequence[str] = ()
    further_terms: Sequence[tuple[str, str, str]] = ()
    """A name, a formula, and the alternatives that it enters, with commas between them."""
    constants: bool = True
    base: str = ""
    normal: Sequence[str] = ()
    lognormal: Sequence[str] = ()
    nests: str = ""

    @property
    def named_fields(self) -> list[str]:
        """All but those in formulas."""
        plain = [*self.variables, *self.specific_variables, *self.person_variables]
        return list(dict.fromkeys([*plain, *self.normal, *self.lognormal]))

    def terms(self, sets: ChoiceSituations, values: Values, progress: Progress) -> list[Term]:
        offered = sets.offered
        base, *more = find_alternatives(self.base, offered, "BASE") or offered[:1]
        if more:
            raise InputError(f"BASE: '{self.base}' names several alternatives. Give one.")
        others = [name for name in offered if name != base]
        if self.constants or self.person_variables:
            progress.note(f"The base alternative is '{base}'.")
        with_constant = others if self.constants else []
        _check_count(len(with_constant) + len(offered) * len(self.specific_variables))
        terms = [Term(f"constant: {name}", CONSTANT, [name]) for name in with_constant]
        terms += [Term(*part, []) for name in self.variables for part in _parts(name, values)]
        for name in self.specific_variables:
            terms += _specific_terms(name, offered, sets, values, progress)
        for name in self.person_variables:
            parts = _parts(name, values)
            terms += [Term(f"{n}: {a}", formula, [a]) for n, formula in parts for a in others]
        for name, formula, where in self.further_terms:
            entered = find_alternatives(where, offered, f"The term '{name}'")
            if (parsed := parse_formula(formula)).words:
                parsed.check_classes(classes_of(values), f"The term '{name}'")
            label = f"{name}: {', '.join(entered)}" if entered else name
            terms.append(Term(label, formula, entered))
        terms = self._with_distributions(terms, values)
        if not terms:
            raise InputError("The model has no terms. Choose variables, or keep the constants.")
        _check_count(len(terms))
        return terms

    def _with_distributions(self, terms: list[Term], values: Values) -> list[Term]:
        distributions = dict.fromkeys(self.normal, "normal")
        distributions |= dict.fromkeys(self.lognormal, "lognormal")
        for name, distribution in distributions.items():
            if not any(name in term.fields for term in terms):
                terms = [*terms, *(Term(*part, []) for part in _parts(name, values))]
            terms = [
                replace(term, distribution=distribution) if name in term.fields else term
                for term in terms
            ]
        return terms


def design_matrix(terms: Sequence[Term], sets: ChoiceSituations, values: Values) -> Floats:
    """A row per available alternative and a column per term, with nothing unknown."""
    if len(sets.rows) * len(terms) > MOST_CELLS:
        raise InputError(
            f"Layer '{sets.table.name}': {len(sets.rows):,} rows times {len(terms)} terms are over "
            f"the limit of {MOST_CELLS:,}. Take fewer terms, or a sample of the observations."
        )
    matrix = np.empty((len(sets.rows), len(terms)), order="F")
    for index, term in enumerate(terms):
        matrix[:, index] = term.column(sets, values)
        undefined = ~np.isfinite(matrix[:, index])
        if not undefined.any():
            continue
        for name in term.fields:
            sets.refuse(
                undefined & pd.isna(values[name]),
                "has no value (NULL) for {alternative}, which is available. Fill it in (0 where "
                "it does not apply), mark the alternative unavailable, or enter the variable "
                "for the other alternatives alone, under TERMS.",
                name,
            )
        sets.refuse(undefined, f"makes '{term.name}' infinite or undefined for {{alternative}}.")
    return matrix


def _parts(name: str, values: Values) -> list[tuple[str, str]]:
    """The name and formula of a variable or, if it holds words, of each class but the first."""
    column = values[name]
    if not isinstance(column, pd.Categorical):
        return [(name, quoted(name))]
    classes = column.remove_unused_categories().categories
    _check_count(len(classes))
    return [
        (f"{name} = {label}", quoted(name) + " = " + quoted(label, "'"))
        for label in (classes[1:] if len(classes) > 1 else classes)
    ]


def _specific_terms(
    name: str, offered: Sequence[str], sets: ChoiceSituations, values: Values, progress: Progress
) -> list[Term]:
    terms, parts = [], _parts(name, values)
    _check_count(len(parts) * len(offered))
    for label, formula in parts:
        candidates = [Term(f"{label}: {a}", formula, [a]) for a in offered]
        used = [term for term in candidates if np.nan_to_num(term.column(sets, values)).any()]
        if unused := [term.alternatives[0] for term in candidates if term not in used]:
            progress.note(f"'{label}' is 0 or empty for {listed(unused)}, so it has no term there.")
        terms += used
    return terms


def _check_count(count: int) -> None:
    if count > MOST_TERMS:
        raise InputError(
            f"The model would have over {MOST_TERMS} coefficients. Check the alternative field "
            "and any variable of words; with many alternatives, turn CONSTANTS off."
        )
