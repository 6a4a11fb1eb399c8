"""The rows and fields that can be clustered, with skewed numbers as logarithms."""

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...errors import InputError, listed
from ...progress import Progress
from ...threads import in_parallel
from ..association import MOST_CATEGORIES, check_width, distinct_count, is_categorical

_MOST_SKEWNESS = 2
_SMALL_VALUE_QUANTILE = 0.1
_MOST_MISSING = 0.5
"""Of a field's rows, and of a row's fields."""


def usable(
    variables: pd.DataFrame, progress: Progress, *, complete_only: bool, euclidean: bool
) -> tuple[pd.DataFrame, Integers]:
    """The fields that vary, and the rows that have enough of them."""
    missing = variables.isna()
    if not complete_only and (sparse := _sparse_fields(missing)):
        progress.warn(f"Not used, because most of their values are missing: {listed(sparse, 30)}.")
        variables, missing = variables.drop(columns=sparse), missing.drop(columns=sparse)
    rows = _rows_with_values(missing, complete_only)
    distinct = {name: distinct_count(values.iloc[rows]) for name, values in variables.items()}
    constant = [name for name, count in distinct.items() if count <= 1]
    if len(constant) == len(distinct):
        raise InputError(f"every feature has the same {listed(constant)}. Choose fields that vary.")
    if constant:
        progress.warn(f"Not used, because they never vary: {listed(constant, 30)}.")
        variables = variables.drop(columns=constant)
        if not complete_only:  # a value that all rows share says nothing about one
            return usable(variables, progress, complete_only=False, euclidean=euclidean)
    progress.left_out(len(variables) - len(rows), f"features with missing values ({gaps(missing)})")
    for name, values in variables.items():
        if distinct[name] > MOST_CATEGORIES:
            raise InputError(
                f"field '{name}' has {distinct[name]:,} categories, and the limit is "
                f"{MOST_CATEGORIES}. Leave it out, or group its values."
            )
        if euclidean and is_categorical(values):
            raise InputError(
                f"field '{name}' holds categories, which have no Euclidean distance. "
                "Use the log-likelihood distance, or leave the field out."
            )
    check_width(variables)
    return variables, rows


def gaps(missing: pd.DataFrame) -> str:
    """The missing values of each field, for a message."""
    counts = zip(missing, missing.to_numpy().sum(axis=0), strict=True)
    return ", ".join(f"{name}: {count:,}" for name, count in counts if count)


def _sparse_fields(missing: pd.DataFrame) -> list[str]:
    """Empty rows do not count, and some field has to stay."""
    values = missing.to_numpy()
    if not values.any():
        return []
    is_sparse = values[~values.all(axis=1)].mean(axis=0) > _MOST_MISSING
    return [] if is_sparse.all() else list(missing.columns[is_sparse])


def _rows_with_values(missing: pd.DataFrame, complete_only: bool) -> Integers:
    most_missing = 0 if complete_only else _MOST_MISSING * missing.shape[1]
    rows = np.flatnonzero(missing.to_numpy().sum(axis=1, dtype=np.int32) <= most_missing)
    if len(rows) < 3:
        needed = "every field" if complete_only else "half of the fields"
        raise InputError(
            f"only {len(rows)} features have a value in {needed}, and clustering needs 3."
            + (f" Leave out the fields with most NULLs ({gaps(missing)})." if gaps(missing) else "")
        )
    return rows


def logarithms(variables: pd.DataFrame, rows: Integers, progress: Progress) -> dict[str, Floats]:
    """ln(1 + x / a small x) of each field whose few large values would decide every cluster.

    For most counts the small x is 1. Dividing by it makes the field's unit no matter.
    """

    def logarithm(name: str) -> Floats | None:
        column = variables[name].to_numpy(float)
        if np.nanmin(column) < 0:
            return None
        values = column[rows]
        values = values[~np.isnan(values)]
        centred = values - values.mean()
        squares = centred * centred
        if (squares * centred).mean() <= _MOST_SKEWNESS * squares.mean() ** 1.5:
            return None
        if ((values == values.min()) | (values == values.max())).all():  # yes or no
            return None
        small = np.quantile(values[values > 0], _SMALL_VALUE_QUANTILE, method="lower")
        return np.log1p(column / small)

    names = [name for name, column in variables.items() if not is_categorical(column)]
    results = zip(names, in_parallel(logarithm, names, progress), strict=True)
    found = {name: values for name, values in results if values is not None}
    if found:
        progress.note(
            f"Clustered by their logarithms, as they are very skewed: {listed(found, 30)}. To use "
            "them as they are, turn LOG_SKEWED off."
        )
    return found
