"""Screening variables before a model: tests against a target, and collinearity."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd

from ..arguments import checked
from ..arrays import Floats
from ..errors import InputError, listed
from ..progress import Progress
from ..tables.frames import TableLike, as_table
from ..threads import in_parallel, one_blas_thread
from ..tool_result import ToolResult
from ..within import Within
from .association import (
    MOST_CATEGORIES,
    association,
    check_width,
    correlations,
    distinct_count,
    is_categorical,
)
from .collinearity import design_correlations, drop_in_turn

_MOST_CODES = 12


@dataclass(frozen=True, repr=False)
class Screening(ToolResult):
    table: pd.DataFrame
    """By variable: `r`, `p`, `test`, `vif`, `vif_kept`, `keep` and `reason`."""
    variables: pd.DataFrame
    """Those that could be screened."""
    target: str | None
    most_vif: float
    complete_rows: int
    _progress: Progress

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """The association of each pair, over the rows that have both."""
        return correlations(self.variables, self._progress)


@one_blas_thread()
@checked
def screen_variables(
    table: TableLike,
    *,
    features: Sequence[str],
    target: str | None = None,
    categorical: Sequence[str] = (),
    max_vif: Annotated[float, Within(least=1)] = 5,
    progress: Progress | None = None,
) -> Screening:
    """Test each column against a target, and find the columns that repeat one another.

        VIF = 1 / (1 - R²)

    R² is that of the column's regression on all the others. The column with the worst VIF is
    dropped in turn. Pairs are tested by Pearson's r, the correlation ratio or Cramér's V.

    Args:
        table: A row for each zone, trip or person.
        features: The candidates. Those of words are categories.
        target: What a model is to explain.
        categorical: Columns whose numbers are categories.
        max_vif: The largest VIF to keep.

    Example:
        These two have r = 0.8, so each has a VIF of 1 / (1 - 0.64).

        >>> zones = pd.DataFrame({"jobs": [1, 2, 3, 4, 5], "shops": [1, 3, 2, 5, 4]})
        >>> screen_variables(zones, features=["jobs", "shops"]).table.vif.round(3).to_dict()
        {'jobs': 2.778, 'shops': 2.778}
    """
    progress = progress or Progress.in_python()
    table = as_table(table, "table", progress)
    names = [name for name in dict.fromkeys([*features, *categorical]) if name != target]
    if not names:
        raise table.error("it is the only field in FEATURES. Choose others to test.", target)
    if target in features:
        progress.note(f"'{target}' is the target, so it is not screened as a variable.")
    variables = table.variables([*names, target] if target else names, categorical)
    with table.naming_errors():
        values = variables[target] if target else None
        return screen(variables[names], values, max_vif, progress.part(0, 0.6))


def screen(
    variables: pd.DataFrame, target: pd.Series | None, most_vif: float, progress: Progress
) -> Screening:
    reasons = {name: why for name, values in variables.items() if (why := _unusable(values))}
    usable = pd.DataFrame(
        {n: v for n, v in variables.items() if n not in reasons}, variables.index, copy=False
    )
    check_width(usable)
    table = _tests(usable, target, progress.part(0, 0.3)).reindex(variables.columns)

    missing = {
        name: gaps for name, values in usable.items() if (gaps := pd.isna(values.array)).any()
    }
    gappy = listed(sorted(missing, key=lambda name: -missing[name].sum()))
    complete = usable.dropna() if missing else usable
    progress.left_out(
        len(usable) - len(complete), f"rows with NULL in {gappy}, from the VIFs and nothing else"
    )
    flat = [name for name, values in complete.items() if missing and distinct_count(values) < 2]
    varying = complete.drop(columns=flat) if flat else complete
    matrix, owners = design_correlations(varying, progress.part(0.3, 0.7))
    if usable.shape[1] and len(complete) <= max(len(owners), 1):
        raise InputError(
            f"{len(complete):,} features have a value in every field, too few for the VIFs of "
            f"{usable.shape[1]} fields. Choose fewer"
            + (f", or leave out {gappy}." if gappy else ".")
        )
    reasons |= dict.fromkeys(flat, "constant in the rows that have every field")

    p = table.p.astype(float).fillna(1).to_dict()
    first, last, dropped = drop_in_turn(matrix, owners, p, most_vif, progress.part(0.7, 1))
    for name, why in (reasons | dropped).items():
        tell = progress.note if np.isfinite(first.get(name, np.nan)) else progress.warn
        tell(f"Drop '{name}': {why}.")
    table = table.assign(
        vif=pd.Series(first, dtype=float),
        vif_kept=pd.Series(last, dtype=float),
        keep=table.index.isin(last),
        reason=pd.Series(reasons | dropped, dtype=object),
    )
    name = None if target is None else str(target.name)
    return Screening(table, usable, name, most_vif, len(complete), progress.part(1, 1))


def _unusable(values: pd.Series) -> str:
    count = distinct_count(values)
    if count > MOST_CATEGORIES:
        return f"{count:,} categories, more than {MOST_CATEGORIES}"
    return "" if count > 1 else "constant" if count else "empty"


def _tests(variables: pd.DataFrame, target: pd.Series | None, progress: Progress) -> pd.DataFrame:
    if target is None:
        return pd.DataFrame({"r": np.nan, "p": np.nan, "test": None}, variables.columns)
    if why := _unusable(target):
        raise InputError(f"the target '{target.name}' cannot be tested ({why}). Choose another.")
    if not is_categorical(target) and _looks_coded(target.dropna().to_numpy()):
        progress.warn(
            f"The target '{target.name}' is taken as an amount. If its few whole numbers are "
            "codes, list it in CATEGORICAL."
        )
    progress.left_out(int(target.isna().sum()), f"rows with no '{target.name}', from its tests")
    names = list(variables)
    associations = in_parallel(lambda name: association(variables[name], target), names, progress)
    if sparse := [name for name, found in zip(names, associations, strict=True) if found.sparse]:
        progress.warn(f"The χ² test is rough for {listed(sparse)}, as some categories are rare.")
    rows = [(found.strength, found.p, found.test or None) for found in associations]
    return pd.DataFrame(rows, names, ["r", "p", "test"])


def _looks_coded(values: Floats) -> bool:
    return (values == values.round()).all() and 2 < len(pd.unique(values)) <= _MOST_CODES
