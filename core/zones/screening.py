"""Screening variables before a model: tests against a target, and collinearity."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError, listed
from ..progress import Progress
from ..threads import in_parallel
from .association import MOST_CATEGORIES, association, check_width, distinct_count, is_categorical
from .collinearity import design_correlations, drop_in_turn

_MOST_CODES = 12


@dataclass(frozen=True)
class Screening:
    table: pd.DataFrame
    """By variable: `r`, `p`, `test`, `vif`, `vif_kept`, `keep` and `reason`."""
    variables: pd.DataFrame
    """Those that could be screened."""
    target: str | None
    most_vif: float
    complete_rows: int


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
    return Screening(table, usable, name, most_vif, len(complete))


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
    links = in_parallel(lambda name: association(variables[name], target), names, progress)
    if sparse := [name for name, link in zip(names, links, strict=True) if link.sparse]:
        progress.warn(f"The χ² test is rough for {listed(sparse)}, as some categories are rare.")
    rows = [(link.strength, link.p, link.test or None) for link in links]
    return pd.DataFrame(rows, names, ["r", "p", "test"])


def _looks_coded(values: Floats) -> bool:
    return (values == values.round()).all() and 2 < len(pd.unique(values)) <= _MOST_CODES
