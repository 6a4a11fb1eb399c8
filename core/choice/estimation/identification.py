"""Whether the data can settle every coefficient and, if not, which term is at fault."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats
from ...errors import InputError, listed
from ..likelihood.design import Design
from ..terms import CONSTANT, Term
from .newton import scaled_eigensystem

_LEAST_OWN_VARIANCE = 1e-11
_LEAST_CURVATURE = 1e-12


def check_terms(design: Design, terms: Sequence[Term], sizes: Floats, source: str) -> Floats:
    """Each term's typical difference between alternatives. `sizes` are those of the raw values."""
    x = design.x if design.weights.all() else design.x[design.weights[design.observation_of] > 0]
    products = x.T @ x
    lengths = np.sqrt(np.diag(products))
    typical = lengths / np.sqrt(len(x))
    for term, difference, size in zip(terms, typical, sizes, strict=True):
        if difference <= 1e-12 * size:
            raise InputError(
                f"{source}: '{term.name}' does not vary between the alternatives of any "
                "observation, so it cannot explain a choice. Leave it out or, if it describes "
                "the person or the trip, put it under PERSON_VARIABLES."
            )

    correlation = products / np.outer(lengths, lengths)
    for index in range(1, len(terms)):
        earlier = correlation[:index, index]
        combination = np.linalg.solve(correlation[:index, :index], earlier)
        if 1 - earlier @ combination < _LEAST_OWN_VARIANCE:
            names = [
                term.name
                for term, part in zip(terms, combination, strict=False)
                if abs(part) > 1e-4
            ]
            raise InputError(
                f"{source}: {listed(names, 12)} and '{terms[index].name}' are not separately "
                "identifiable, because the last follows exactly from the rest (they are "
                "collinear). Leave one of them out."
            )

    above, below = (np.einsum("ij->j", side) for side in (x > 0, x < 0))
    for term, is_above, is_below in zip(terms, above, below, strict=True):
        if not (is_above and is_below):
            how = "never" if is_above else "always"
            is_constant = term.formula == CONSTANT and len(term.alternatives) == 1
            cause = f" ('{term.alternatives[0]}' is {how} chosen)" if is_constant else ""
            raise separation_error([term.name], source, cause)
    return typical


def separation_error(names: Sequence[str], source: str, cause: str = "") -> InputError:
    return InputError(
        f"{source}: the choices are perfectly separated by {listed(names, 12)}{cause}, so no "
        "finite coefficient fits best. Leave the term out, merge rare classes or alternatives, "
        "or add observations."
    )


def check_maximum(hessian: Floats, names: Sequence[str], source: str) -> None:
    """Errors mean something only where the likelihood falls away in every direction."""
    values, vectors, _ = scaled_eigensystem(hessian)
    if values[0] < _LEAST_CURVATURE:
        raise InputError(
            f"{source}: the likelihood is flat in {listed(leading(vectors[:, 0], names), 12)}, "
            "so the data do not identify the model. Simplify the nests or the random terms."
        )


def leading(direction: Floats, names: Sequence[str]) -> list[str]:
    """The parameters that move most in a direction, the most first."""
    size = np.abs(direction)
    return [names[index] for index in np.argsort(-size) if size[index] > 0.1 * size.max()]
