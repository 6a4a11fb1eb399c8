"""Tests of how much each field differs between clusters."""

import numpy as np
import pandas as pd
from scipy import stats

from ...progress import Progress
from ...threads import in_parallel
from ..association import Association, association, is_categorical
from .two_step import Clustering


def differences(clustering: Clustering, progress: Progress) -> pd.DataFrame:
    """By field: `importance` from 0 to 1, and a `test` with its `statistic` and `p`."""
    clustered = clustering.cluster > 0
    cluster = pd.Series(clustering.cluster[clustered]).astype("category")
    variables = clustering.scaled

    def compare(name: str) -> tuple[float, str, float, float]:
        values = variables[name][clustered].reset_index(drop=True)
        found = association(values, cluster)
        if is_categorical(values) or not found.test:
            return minus_log_p(found), "χ²", found.statistic, found.p
        known = values.dropna().groupby(cluster, observed=True)
        samples = [group.to_numpy() for _, group in known]
        if len(samples) > 2:
            h, p = stats.kruskal(*samples)
            return minus_log_p(found), "Kruskal-Wallis H", h, p
        u, p = stats.mannwhitneyu(*samples)
        return (
            minus_log_p(found),
            "Mann-Whitney U",
            min(u, len(samples[0]) * len(samples[1]) - u),
            p,
        )

    names = list(clustering.variables)
    table = pd.DataFrame(
        in_parallel(compare, names, progress), names, ["importance", "test", "statistic", "p"]
    )
    table["importance"] = (table.importance / table.importance.max()).fillna(0)
    return table.sort_values("importance", ascending=False, kind="stable")


def minus_log_p(found: Association) -> float:
    """-ln p, also where p is too small for a float."""
    if not found.p < 1e-300:
        return float(-np.log(found.p))
    # So far out, the tail is the density divided by its rate of decay.
    distribution, step = stats.f if len(found.freedom) == 2 else stats.chi2, 1e-6 * found.statistic
    here, beyond = distribution.logpdf(found.statistic + np.array([0, step]), *found.freedom)
    return float(np.log((here - beyond) / step) - here)
