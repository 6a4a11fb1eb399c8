"""Missing values, filled in from the rows that are most alike in the other fields."""

import math

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...progress import Progress
from ...threads import in_parallel, one_blas_thread, slices
from ..association import is_categorical
from .preparation import gaps

_MOST_NEIGHBOURS = 15
_MOST_DONORS = 1000
_ROWS_PER_TASK = 1000


def imputed(variables: pd.DataFrame, rows: Integers, progress: Progress) -> pd.DataFrame:
    """In these rows, a gap takes the neighbours' mean or their commonest category."""
    missing = variables.isna()
    has_gap = missing.to_numpy().any(axis=1)
    if not has_gap[rows].any():
        return variables
    from sklearn.impute import KNNImputer

    progress.warn(
        f"{has_gap[rows].sum():,} features lack some values ({gaps(missing.iloc[rows])}), and are "
        "clustered with those of the features most like them. COMPLETE_ONLY leaves them out."
    )
    # An order that follows from the values alone settles ties, and picks the donors.
    table = variables[sorted(variables)].iloc[rows]
    order = pd.util.hash_pandas_object(table, index=False).to_numpy().argsort()
    table, rows = table.iloc[order], rows[order]
    donors, takers = table.iloc[:: 1 + len(table) // _MOST_DONORS], table[has_gap[rows]]
    numbers = table.select_dtypes("number")
    means, deviations = numbers.mean(), numbers.std()

    def encoded(part: pd.DataFrame) -> Floats:
        """Standardised numbers, and a column for each category."""
        return np.hstack(
            [
                _dummies(column)
                if is_categorical(column)
                else (column.to_numpy()[:, None] - means[name]) / deviations[name]
                for name, column in part.items()
            ]
        )

    neighbours = min(_MOST_NEIGHBOURS, math.isqrt(len(donors)))
    imputer = KNNImputer(n_neighbors=neighbours, keep_empty_features=True).fit(encoded(donors))

    def fill(part: slice) -> pd.DataFrame:
        values, start, found = imputer.transform(encoded(takers.iloc[part])), 0, {}
        for name, column in table.items():
            if is_categorical(column):
                stop = start + len(column.cat.categories)
                codes = values[:, start:stop].argmax(axis=1)
                found[name] = pd.Categorical.from_codes(codes, dtype=column.dtype)
            else:
                stop = start + 1
                found[name] = values[:, start] * deviations[name] + means[name]
            start = stop
        return pd.DataFrame(found, takers.index[part])

    with one_blas_thread():
        estimates = pd.concat(in_parallel(fill, slices(len(takers), _ROWS_PER_TASK), progress))
    return variables.fillna(estimates)


def _dummies(column: pd.Series) -> Floats:
    codes = column.cat.codes.to_numpy()[:, None]
    return np.where(codes < 0, np.nan, codes == np.arange(len(column.cat.categories)))
