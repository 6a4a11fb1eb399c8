"""The second step of TwoStep: merging subclusters, and choosing where to stop."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Floats
from .cf_tree import ROUNDING, Metric, costs, merge_closest

_SMALL_CHANGE = 0.04
_CLEAR_LEAD = 1.15


@dataclass(frozen=True)
class Solution:
    clusters: Floats
    merge_distance: float
    """The distance between its two closest clusters."""


def merge(subclusters: Floats, most: int, metric: Metric) -> list[Solution]:
    """The solutions with 1, 2, ... clusters, up to `most` or as many as differ."""
    pairs, distances = merge_closest(subclusters, metric)
    features, solutions = subclusters.copy(), []
    rounding = ROUNDING * features[0].sum()
    for last, (kept, gone), merge_distance in zip(
        range(len(distances), 0, -1), pairs.tolist(), distances, strict=True
    ):
        if last < most and merge_distance > rounding:
            solutions.append(Solution(features[:, : last + 1].copy(), merge_distance))
        features[:, kept] += features[:, gone]
        features[:, gone] = features[:, last]
    return [Solution(features[:, :1], np.nan), *reversed(solutions)]


def auto_clustering(solutions: list[Solution], metric: Metric) -> pd.DataFrame:
    """BIC and AIC of each solution, their changes as shares of the first, and distance ratios."""
    whole = solutions[0].clusters[:, 0]
    counts = np.arange(1, len(solutions) + 1)
    parameters = counts * (len(whole) - 1 - metric.categorical)
    likelihood = metric._replace(euclidean=False)
    deviance = np.array([2 * costs(each.clusters, likelihood).sum() for each in solutions])
    table = {"clusters": counts}
    for name, penalty in (("bic", np.log(whole[0])), ("aic", 2)):
        table[name] = deviance + penalty * parameters
        table[f"{name}_change"] = change = np.diff(table[name], prepend=np.nan)
        table[f"{name}_ratio"] = change / change[min(1, len(change) - 1)]
    distances = np.array([*(each.merge_distance for each in solutions), np.nan])
    return pd.DataFrame(table | {"distance_ratio": distances[:-1] / distances[1:]})


def best_count(table: pd.DataFrame, criterion: str, most: int) -> int:
    """A first estimate from the criterion, then the clearest jump in distance up to there."""
    if len(table) == 1 or table[f"{criterion}_change"][1] >= 0:
        return 1
    next_gain = np.append(table[f"{criterion}_ratio"].to_numpy()[1:], 0)
    estimate = min(most, 1 + int(np.argmin(next_gain >= _SMALL_CHANGE)))
    # A solution with nothing left to split has an unbounded ratio.
    ratios = np.nan_to_num(table.distance_ratio.to_numpy()[1:estimate], nan=np.inf)
    best = np.argsort(-ratios, kind="stable")[:2]
    return 2 + int(best[0] if ratios[best[0]] > _CLEAR_LEAD * ratios[best[-1]] else best.max())
