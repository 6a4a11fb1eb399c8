"""How strongly two variables go together, by the test that fits their kinds."""

import itertools
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from ..arrays import Floats, Integers
from ..errors import InputError
from ..progress import Progress
from ..threads import slices, stream

MOST_CATEGORIES = 100
"""More than this, and a field is names or ids rather than classes."""
MOST_COLUMNS = 1000
_NEARLY_ALL = 1 - 1e-15
_ROUNDING = 1e-10
_NUMBERS_PER_TASK = 500_000


@dataclass(frozen=True)
class Association:
    test: str
    strength: float = np.nan
    """Pearson's r, the correlation ratio η or Cramér's V. Only r has a sign."""
    statistic: float = np.nan
    freedom: tuple[int, ...] = ()
    """Two for an F test, and one for χ²."""
    sparse: bool = False
    """Too few rows are expected in the cells of the table for its p to be trusted."""

    @property
    def p(self) -> float:
        tail = fdtrc if len(self.freedom) == 2 else chdtrc
        return float(tail(*self.freedom, self.statistic) if self.freedom else np.nan)


def is_categorical(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)


def distinct_count(values: pd.Series) -> int:
    """The categories that occur. For numbers, 2 stands for any more than one."""
    if is_categorical(values):
        return int(np.count_nonzero(np.bincount(values.cat.codes.to_numpy(int) + 1)[1:]))
    numbers = values.to_numpy()
    if len(numbers) and abs(numbers[0] - numbers[-1]) > 0:  # as a rule, and with no search
        return 2
    low, high = (end.reduce(numbers, initial=np.nan) for end in (np.fmin, np.fmax))
    return int(low <= high) + int(low < high)


def check_width(variables: pd.DataFrame) -> None:
    width = sum(distinct_count(v) if is_categorical(v) else 1 for _, v in variables.items())
    if width > MOST_COLUMNS:
        raise InputError(
            f"the fields and their categories make {width:,} columns, and the limit is "
            f"{MOST_COLUMNS:,}. Choose fewer fields."
        )


def association(first: pd.Series, second: pd.Series) -> Association:
    """Over the rows where both are known."""
    first, second = sorted((first, second), key=is_categorical)
    one, other = ((x.cat.codes if is_categorical(x) else x).to_numpy() for x in (first, second))
    if (unknown := pd.isna(first.array) | pd.isna(second.array)).any():
        one, other = one[~unknown], other[~unknown]
    if len(one) < 3 or (one == one[0]).all() or (other == other[0]).all():
        return Association("")
    if is_categorical(first):
        return _chi_square(one, other)
    return _anova(one, other) if is_categorical(second) else _pearson(one, other)


def correlations(variables: pd.DataFrame, progress: Progress) -> pd.DataFrame:
    """Each pair over the rows that have both."""
    names = list(variables)
    numeric = [index for index, name in enumerate(names) if not is_categorical(variables[name])]
    matrix = np.eye(len(names))
    if numeric:
        values = variables.iloc[:, numeric]
        matrix[np.ix_(numeric, numeric)] = _pearson_matrix(values, progress.part(0, 0.5))
    pairs = [p for p in itertools.combinations(range(len(names)), 2) if not {*p} <= {*numeric}]
    columns = [variables[name] for name in names]
    associations = stream(
        lambda p: association(columns[p[0]], columns[p[1]]), pairs, progress.part(0.5, 1)
    )
    for pair, found in zip(pairs, associations, strict=True):
        matrix[pair] = matrix[pair[::-1]] = found.strength
    return pd.DataFrame(matrix, names, names)


def _pearson_matrix(numbers: pd.DataFrame, progress: Progress) -> Floats:
    """As `DataFrame.corr`, in matrix products, which are many times quicker."""
    centre = numbers.mean().to_numpy()

    def moments(part: slice) -> Floats:
        values = numbers.iloc[part].to_numpy() - centre
        known, values = np.isfinite(values).astype(float), np.nan_to_num(values, copy=False)
        return np.array(
            [known.T @ known, values.T @ known, (values**2).T @ known, values.T @ values]
        )

    parts = slices(len(numbers), _NUMBERS_PER_TASK // len(centre))
    count, sums, squares, products = reduce(np.add, stream(moments, parts, progress))
    with np.errstate(invalid="ignore", divide="ignore"):
        variation = squares - sums**2 / count
        variation[variation <= _ROUNDING * squares] = np.nan
        return np.clip((products - sums * sums.T / count) / np.sqrt(variation * variation.T), -1, 1)


def cross_table(rows: Integers, columns: Integers) -> Integers:
    width = int(columns.max()) + 1
    cells = rows.astype(np.int64) * width + columns
    return np.bincount(cells, minlength=(int(rows.max()) + 1) * width).reshape(-1, width)


def _pearson(one: Floats, other: Floats) -> Association:
    one, other = one - one.mean(), other - other.mean()
    product = partial(np.einsum, "i,i")  # `@` would wake BLAS's threads, for little
    r = product(one, other) / np.sqrt(product(one, one) * product(other, other))
    return _f_test("Pearson's r", float(r.clip(-1, 1)), 1, len(one) - 2)


def _anova(values: Floats, groups: Integers) -> Association:
    centred, counts = values - values.mean(), np.bincount(groups)
    sums, counts = np.bincount(groups, centred)[counts > 0], counts[counts > 0]
    eta = float(np.sqrt((sums**2 / counts).sum() / (centred**2).sum()))
    return _f_test("Correlation ratio, F test", eta, len(counts) - 1, len(values) - len(counts))


def _f_test(name: str, strength: float, between: int, within: int) -> Association:
    explained = min(strength**2, _NEARLY_ALL)
    statistic = explained / between / (1 - explained) * within
    return Association(name, strength, statistic, (between, within))


def _chi_square(one: Integers, other: Integers) -> Association:
    table = cross_table(one, other)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(one)
    statistic = ((table - expected) ** 2 / expected).sum()
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    strength = float(np.sqrt(statistic / len(one) / (min(table.shape) - 1)))
    sparse = bool((expected < 5).mean() > 0.2)  # Cochran's rule
    return Association("Cramér's V, χ² test", strength, statistic, (freedom,), sparse)
