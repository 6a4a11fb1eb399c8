"""The variables that screening and clustering read, and the clusters as fields and a legend."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa

from ...core.errors import InputError
from ...core.palette import GREY
from ...core.zones.cluster_profile import Profiles
from ...core.zones.two_step import OUTLIER, Clustering
from ...layers.styles import Categories
from ...layers.table import Table


@contextmanager
def naming_layer(table: Table) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise table.error(str(error)) from None


def cluster_columns(result: Clustering, profiles: Profiles) -> dict[str, Any]:
    words = pa.array(["outlier", None, *profiles.descriptions.values()])
    return {
        "cluster": pd.arrays.IntegerArray(result.cluster, result.cluster == 0),
        "silhouette": result.silhouette,
        "profile": pd.arrays.ArrowExtensionArray(words.take(result.cluster - OUTLIER)),
    }


def cluster_style(profiles: Profiles) -> Categories:
    legend = {number: f"{number}: {words}" for number, words in profiles.descriptions.items()}
    return Categories("cluster", legend | {OUTLIER: "Outliers"}, {OUTLIER: GREY}, "Missing values")


def screening_inputs(
    table: Table, features: list[str], target: str | None, categorical: list[str]
) -> tuple[pd.DataFrame, pd.Series | None]:
    names = [name for name in dict.fromkeys(features + categorical) if name != target]
    if not names:
        raise table.error("it is the only field in FEATURES. Choose others to test.", target)
    if target in features:
        table.progress.note(f"'{target}' is the target, so it is not screened as a variable.")
    variables = table.variables([*names, target] if target else names, categorical)
    return variables[names], variables[target] if target else None
