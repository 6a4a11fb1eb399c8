"""Willingness to pay: what attributes are worth in money, such as the value of time."""

import math
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...errors import InputError, listed
from ...progress import Progress
from ...tables.names import find_name
from ..formula import Values
from .fit import Z_95, LogitFit

_COST_NAME = re.compile(r"cost|(?<!wel)fare|price", re.IGNORECASE)
_COLUMNS = {
    "term": "string",
    "cost_term": "string",
    "value": float,
    "low": float,
    "high": float,
    "direction": "string",
}


def find_cost_field(given: str | None, values: Values) -> str | None:
    """The one given, or else the only field whose name says that it is money."""
    fields = [name for name, column in values.items() if not isinstance(column, pd.Categorical)]
    if given is None:
        likely = [name for name in fields if _COST_NAME.search(name)]
        return likely[0] if len(likely) == 1 else None
    if (name := find_name(given, fields)) is None:
        raise InputError(
            f"The cost field '{given}' is no numeric variable of the model. Add it to those."
        )
    return name


def values_in_money(
    fit: LogitFit, cost_field: str | None, values: Values, progress: Progress
) -> pd.DataFrame:
    """What people would pay for one unit of each attribute's term, at the median coefficients.

    The `direction` is "more" for a term that raises utility, and "less" for one that lowers it.
    The divisor is what one more unit of cost does to utility, through every term that uses it.
    """
    rows = []
    if cost_field is None:
        progress.note("There are no values of time, as no one variable is the cost (COST_FIELD).")
    else:
        rows = list(_values(fit, cost_field, values, progress))
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def _values(
    fit: LogitFit, cost_field: str, values: Values, progress: Progress
) -> Iterator[tuple[str, str, float, float, float, str | None]]:
    terms, sets = fit.model.terms, fit.sets
    medians, covariance = fit.model.mixing.medians, fit.median_covariance
    attributes = {name for name, column in values.items() if sets.varies_within(column)}
    marginal = {
        index: term.derivative(cost_field, sets, values)
        for index, term in enumerate(terms)
        if cost_field in term.fields
    }
    # Rows in which the same cost terms apply, such as those of one mode or purpose, are a segment.
    segment = np.zeros(len(sets.rows), np.int64)
    for derivative in marginal.values():
        segment = pd.factorize(2 * segment + (derivative != 0), sort=True)[0]
    weights = np.where(np.isnan(sum(marginal.values())), 0, sets.weights[sets.observation_of])

    for index, term in enumerate(terms):
        if index in marginal or not attributes & set(term.fields):
            continue
        is_wanted = medians[index] > 0
        own = np.where(term.column(sets, values) != 0, weights, 0)
        totals = np.bincount(segment, own)
        sums = [
            np.bincount(segment, own * np.nan_to_num(derivative))
            for derivative in marginal.values()
        ]
        for number in np.flatnonzero(np.any(sums, axis=0))[::-1]:
            contrast = np.zeros((2, len(terms)))
            contrast[0, index] = -1 if is_wanted else 1
            contrast[1, list(marginal)] = [each[number] / totals[number] for each in sums]
            costs = [terms[cost].name for cost in np.flatnonzero(contrast[1])]
            if contrast[1] @ medians < 0:
                value = _ratio(contrast @ medians, contrast @ covariance @ contrast.T)
                yield term.name, " + ".join(costs), *value, "more" if is_wanted else "less"
            else:
                progress.warn(f"Utility does not fall with {listed(costs)}, so it gives no values.")
                yield term.name, " + ".join(costs), np.nan, np.nan, np.nan, None


def _ratio(pair: Floats, covariance: Floats) -> tuple[float, float, float]:
    """With Fieller's 95% interval, which has no ends where the divisor could be zero."""
    (numerator, cross), (_, denominator) = np.outer(pair, pair) - Z_95**2 * covariance
    if denominator <= 0:
        return pair[0] / pair[1], np.nan, np.nan
    half = math.sqrt(max(0.0, cross**2 - numerator * denominator))
    return pair[0] / pair[1], (cross - half) / denominator, (cross + half) / denominator
