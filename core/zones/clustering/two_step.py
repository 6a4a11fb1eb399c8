"""TwoStep clustering of rows with continuous and categorical fields."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import Array, Floats, Integers, Mask
from ...errors import InputError
from ...progress import Progress
from ...ranges import sums_by
from ...threads import cancellable, in_parallel, slices
from ..association import cross_table, is_categorical
from .cf_tree import Metric, distances, subclusters
from .hierarchy import auto_clustering, best_count, merge
from .imputation import imputed
from .preparation import logarithms, usable

OUTLIER = -1
WEAK_SILHOUETTE = 0.25
_MOST_WITHHELD = 0.02
_NUMBERS_PER_TASK = 200_000


@dataclass(frozen=True)
class ClusterRules:
    clusters: int
    most_clusters: int
    criterion: str
    euclidean: bool
    outliers: bool
    tree_above: int
    seed: int
    log_skewed: bool
    complete_only: bool


@dataclass(frozen=True)
class Clustering:
    variables: pd.DataFrame
    """The fields that took part, with their missing values."""
    logarithms: dict[str, Floats]
    """Of those that were clustered so."""
    cluster: Integers
    """From 1 for the largest; 0 where too many values are missing, or `OUTLIER`."""
    silhouette: Floats
    criteria: pd.DataFrame
    subclusters: int
    rules: ClusterRules

    @property
    def scaled(self) -> pd.DataFrame:
        """The variables on the scale on which they were clustered."""
        return _with_columns(self.variables, self.logarithms)

    @property
    def count(self) -> int:
        return int(self.cluster.max())

    @property
    def mean_silhouette(self) -> float:
        # Sorted, so that not even the last digit depends on the order of the rows.
        return float(np.sort(self.silhouette[self.cluster > 0]).mean())


@dataclass(frozen=True)
class _Cases:
    values: Floats
    """By field and row."""
    codes: Integers
    levels: Integers
    """The number of categories of each categorical field."""

    def __len__(self) -> int:
        return self.values.shape[1]

    @property
    def width(self) -> int:
        return int(1 + 2 * len(self.values) + self.levels.sum())

    def take(self, rows: Mask) -> "_Cases":
        return replace(self, values=self.values[:, rows], codes=self.codes[:, rows])

    def standardise(self, by: Mask | slice) -> None:
        for field in self.values:
            field -= field[by].mean()
            field /= field[by].std(ddof=1) or 1

    def parts(self) -> list[slice]:
        return slices(len(self), _NUMBERS_PER_TASK // self.width)

    def features(self, part: slice) -> Floats:
        """Each row as a cluster of its own."""
        values = self.values[:, part]
        dummies = (
            np.arange(n)[:, None] == c[part] for n, c in zip(self.levels, self.codes, strict=True)
        )
        return np.vstack([np.ones(values.shape[1]), values, values**2, *dummies])

    def noise_distance(self) -> float:
        """Past this distance, a row is likelier to come from an even spread over all the ranges."""
        ranges = np.ptp(self.values, axis=1)
        return float(np.log(ranges[ranges > 0]).sum() + np.log(self.levels).sum())


def two_step(variables: pd.DataFrame, rules: ClusterRules, progress: Progress) -> Clustering:
    start = progress.part(0, 0)
    variables, used = usable(
        variables, start, complete_only=rules.complete_only, euclidean=rules.euclidean
    )
    logs = logarithms(variables, used, start) if rules.log_skewed else {}
    filled = imputed(_with_columns(variables, logs), used, progress.part(0, 0.05))
    rows, order = cancellable(lambda: _ordered(filled, used, rules), start)
    counts = np.arange(2.0 * len(rows) + 1 if len(rows.levels) else 0)
    metric = Metric(
        len(rows.values), len(rows.levels), rules.euclidean, counts * np.log(counts.clip(1))
    )
    rows.standardise(slice(None))
    typical = _without_outliers(rows, metric, progress.part(0, 0.1)) if rules.outliers else rows

    leaves = _subclusters(typical, metric, rules.tree_above, progress.part(0.1, 0.7))
    most = max(rules.most_clusters, rules.clusters)
    solutions = cancellable(lambda: merge(leaves, most + 1, metric), progress.part(0.7, 0.75))
    criteria = auto_clustering(solutions, metric)
    count = rules.clusters or best_count(criteria, rules.criterion, most)
    if count > len(solutions):
        raise InputError(
            f"the rows fall into only {len(solutions)} distinct groups, so they cannot make "
            f"{count} clusters. Lower CLUSTERS, or add fields."
        )

    limit = typical.noise_distance() if rules.outliers else None
    nearest = _nearest(
        rows, solutions[count - 1].clusters, metric, limit, progress.part(0.75, 0.85)
    )
    cluster, silhouette = np.zeros(len(variables), int), np.full(len(variables), np.nan)
    cluster[order] = numbers = _numbered_by_size(nearest)
    silhouette[order] = _silhouettes(rows, numbers, progress.part(0.85, 1))
    result = Clustering(
        variables, logs, cluster, silhouette, criteria.head(most), leaves.shape[1], rules
    )
    _warn_of_weak_results(result, count, progress)
    return result


def _with_columns(variables: pd.DataFrame, columns: dict[str, Floats]) -> pd.DataFrame:
    """As `assign`, which before pandas 3 would copy all the rest."""
    return pd.DataFrame(dict(variables.items()) | columns, variables.index, copy=False)


def _ordered(
    variables: pd.DataFrame, used: Integers, rules: ClusterRules
) -> tuple[_Cases, Integers]:
    """The rows in an order that follows from their values alone, and that order.

    The order settles ties, and shapes the tree, which suffers if the rows come sorted.
    """
    categorical = [name for name in sorted(variables) if is_categorical(variables[name])]
    continuous = [name for name in sorted(variables) if name not in categorical]
    values = np.empty((len(continuous), len(used)))
    codes = np.empty((len(categorical), len(used)), int)
    for field, name in zip(values, continuous, strict=True):
        variables[name].to_numpy(float).take(used, out=field, mode="clip")
    for field, name in zip(codes, categorical, strict=True):
        field[:] = np.unique(variables[name].cat.codes.to_numpy()[used], return_inverse=True)[1]

    rng, key = np.random.default_rng(0), np.zeros(len(used))
    for field in (*values, *codes):
        key += (field - field.min()) * (rng.uniform(1, 2) / np.ptp(field))
    order = key.argsort()
    if len(order) > rules.tree_above:
        np.random.default_rng(rules.seed).shuffle(order)
    for field in (*values, *codes):
        field[:] = field[order]
    return _Cases(values, codes, codes.max(axis=1) + 1), used[order]


def _without_outliers(rows: _Cases, metric: Metric, progress: Progress) -> _Cases:
    """The rows that fit the data as a whole. All rows are standardised anew by these."""
    whole = np.sum([rows.features(part).sum(axis=1) for part in rows.parts()], axis=0)
    likelihood = metric._replace(euclidean=False)
    distance = np.concatenate(
        in_parallel(
            lambda part: distances(rows.features(part), whole[:, None], likelihood)[0],
            rows.parts(),
            progress,
        )
    )
    # A remote group that is larger than the share keeps enough rows to become a cluster.
    usual = np.quantile(distance, 1 - _MOST_WITHHELD, method="lower")
    fits = distance <= max(rows.noise_distance(), usual)
    rows.standardise(fits)
    return rows.take(fits)


def _subclusters(rows: _Cases, metric: Metric, tree_above: int, progress: Progress) -> Floats:
    if len(rows) <= tree_above:
        return rows.features(slice(None))

    def batch(part: slice) -> Floats:
        progress.advance(part.start / len(rows))
        return rows.features(part)

    return subclusters(map(batch, rows.parts()), rows.width, metric)


def _nearest(
    rows: _Cases, clusters: Floats, metric: Metric, limit: float | None, progress: Progress
) -> Integers:
    def assign(part: slice) -> Integers:
        features = rows.features(part)
        nearest = distances(features, clusters, metric).argmin(axis=0)
        if limit is not None:
            distance = distances(features, clusters, metric._replace(euclidean=False))
            nearest[distance.min(axis=0) > limit] = OUTLIER
        return nearest

    return np.concatenate(in_parallel(assign, rows.parts(), progress))


def _numbered_by_size(nearest: Integers) -> Integers:
    sizes = np.bincount(nearest[nearest != OUTLIER])
    numbers = np.argsort(np.argsort(-sizes, kind="stable")) + 1
    return np.append(numbers, OUTLIER)[nearest]


def _silhouettes(rows: _Cases, cluster: Integers, progress: Progress) -> Floats:
    """By the distance to centroids, in standard deviations and category shares."""
    groups, count, fields = cluster.clip(0), cluster.max(), len(rows.values)
    if count == 1:
        return np.full(len(rows), np.nan)
    sums: list[Array] = [sums_by(groups, field)[:, None] for field in rows.values]
    sums += [cross_table(groups, field) for field in rows.codes]
    centroids = np.hstack(sums)[1:] / np.bincount(groups)[1:, None]

    def compare(part: slice) -> Floats:
        points = np.delete(rows.features(part), np.r_[0, 1 + fields : 1 + 2 * fields], axis=0)
        apart = np.array([((points - centre[:, None]) ** 2).sum(axis=0) for centre in centroids])
        own = groups[part] - 1, np.arange(points.shape[1])
        inside = np.sqrt(apart[own])
        apart[own] = np.inf
        outside = np.sqrt(apart.min(axis=0))
        return (outside - inside) / np.maximum(inside, outside)

    return np.where(groups, np.concatenate(in_parallel(compare, rows.parts(), progress)), np.nan)


def _warn_of_weak_results(result: Clustering, intended: int, progress: Progress) -> None:
    progress.left_out(int((result.cluster == OUTLIER).sum()), f"outliers (cluster {OUTLIER})")
    if result.count < intended:
        progress.warn(
            f"{intended - result.count} of the {intended} clusters lost all their features to "
            "nearer clusters in the last pass."
        )
    if result.count == 1 and not result.rules.clusters:
        progress.warn("No split improves on one cluster. Set CLUSTERS to divide the rows anyway.")
    if result.mean_silhouette < WEAK_SILHOUETTE:
        progress.warn(
            f"The clusters overlap heavily: their mean silhouette is {result.mean_silhouette:.2f}."
        )
