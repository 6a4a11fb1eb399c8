"""The report of two-step clustering."""

import numpy as np
import pandas as pd

from ...core.palette import BLUE, RED
from ...core.zones.clustering.profiles import Profiles
from ...core.zones.clustering.two_step import OUTLIER, WEAK_SILHOUETTE, Clustering
from ...core.zones.clustering.workflow import ZoneClusters
from ..page import Report, cell, p_text
from ..plots import MOST_BARS, bars
from .figures import colour_table

_CLEAR_SILHOUETTE = 0.5
_TOTALS = {
    "area_km2": ("Area (km²)", "Share of area"),
    "population": ("Population", "Share of people"),
}


def clusters_report(report: Report, clusters: ZoneClusters) -> None:
    result, profiles = clusters.clustering, clusters.public_profiles()
    differences = clusters.differences
    figures = {
        "Clusters": result.count,
        "Features clustered": int(profiles.sizes.sum()),
        "Mean silhouette": cell(result.mean_silhouette, ".2f"),
        "With no cluster": int((result.cluster == 0).sum()),
    }
    outliers = {"Outliers": int((result.cluster == OUTLIER).sum())}
    report.headline(figures | outliers if result.rules.outliers else figures)
    _clusters(report, result, profiles, clusters.public_summary())
    report.section("Profiles")
    _centroids(report, profiles, differences.index)
    if result.logarithms:
        skewed = ", ".join(profiles.titles[name] for name in result.logarithms)
        report.text(
            f"Clustered by their logarithms: {skewed}. The coloured table shows these on that "
            "scale, and the centroids in their own units."
        )
    if result.count > 1:
        report.section("What separates the clusters")
        _differences(report, differences.rename(index=profiles.titles))
    report.section("Number of clusters")
    _criteria(report, result)


def _clusters(report: Report, result: Clustering, profiles: Profiles, totals: pd.DataFrame) -> None:
    columns = {
        "Description": pd.Series(profiles.descriptions),
        "Features": profiles.sizes,
        "Share": profiles.sizes / profiles.sizes.sum(),
    }
    formats = {"Share": ".1%", "Population": ",.0f", "Silhouette": ".2f"}
    for name, values in totals.items():
        title, share = _TOTALS[name]
        columns |= {title: values, share: values / values.sum()}
        formats[share] = ".1%"
    columns["Silhouette"] = pd.Series(result.silhouette).groupby(result.cluster).mean()
    table = pd.DataFrame(columns, profiles.sizes.index.rename("Cluster"))
    report.table(table, "The clusters", formats)
    report.text(
        '"High" means that at least three quarters of the features lie above the mean of the other '
        'clusters, and "low" that as many lie below it. "Mixed" means that only the mean differs.'
    )
    report.text(
        "A silhouette is 1 at a cluster's centroid and 0 halfway to the next. A mean below "
        f"{WEAK_SILHOUETTE} shows heavy overlap, and one above {_CLEAR_SILHOUETTE} compact "
        "clusters. The method also divides data that have no natural groups, so a fair "
        "silhouette does not prove that there are any."
    )


def _centroids(report: Report, profiles: Profiles, by_importance: pd.Index) -> None:
    names = [f"Cluster {number}" for number in profiles.sizes.index]
    fields = [name for name in by_importance if name in profiles.means]
    if fields:
        scores = profiles.scores[fields[:MOST_BARS]].rename(columns=profiles.titles).T
        caption = "Cluster means, in standard deviations from the mean of all"
        colour_table(report, scores.rename_axis(columns="Cluster"), caption, reach=2, spec="+.1f")
        rows = [_mean_cells(profiles.means[name], profiles.deviations[name]) for name in fields]
        index = pd.Index([profiles.titles[name] for name in fields], name="Field")
        report.table(pd.DataFrame(rows, index, names), "Centroids: mean (standard deviation)")
    for name, shares in profiles.shares.items():
        table = shares.set_axis(names).T.rename_axis("Category")
        report.table(table, f"Shares of {profiles.titles[name]}", dict.fromkeys(names, ".1%"))


def _mean_cells(means: pd.Series, deviations: pd.Series) -> list[str]:
    size = np.fmax(means.abs().mean(), 1e-9)
    spec = f",.{max(0, 2 - int(np.floor(np.log10(size))))}f"
    return [
        f"{cell(mean, spec)} ({cell(deviation, spec)})" if pd.notna(mean) else ""
        for mean, deviation in zip(means, deviations, strict=True)
    ]


def _differences(report: Report, differences: pd.DataFrame) -> None:
    bars(report, differences.importance, "Predictor importance", "Share of the largest", spec=".2f")
    table = pd.DataFrame(
        {"Test": differences.test, "Statistic": differences.statistic, "p": p_text(differences.p)}
    )
    report.table(table.rename_axis("Field"), "Tests between the clusters", {"Statistic": ",.1f"})
    report.text(
        "The clusters were made to differ in these very fields, so the tests describe the "
        "differences and are no evidence that the clusters are real."
    )


def _criteria(report: Report, result: Clustering) -> None:
    criteria, key = result.criteria, result.rules.criterion
    name = key.upper()
    report.text(
        f"The number was set to {result.rules.clusters}."
        if result.rules.clusters
        else f"The number was chosen from the changes in {name} and the ratios of distances. A "
        "high ratio marks a solution whose clusters are far apart, compared with the next one's."
    )
    caption = f"{name} and ratio of distances, with the solution highlighted"
    panels = report.figure(caption, height=2.6).subplots(1, 2)
    colours = np.where(criteria.clusters == result.count, RED, BLUE)
    panels[0].plot(criteria.clusters, criteria[key], color=BLUE, linewidth=1)
    panels[0].scatter(criteria.clusters, criteria[key], 18, colours, zorder=2)
    panels[1].bar(criteria.clusters, criteria.distance_ratio, color=colours)
    for axes, label in zip(panels, (name, "Ratio of distances"), strict=True):
        axes.set(xlabel="Clusters", ylabel=label)
        axes.locator_params(axis="x", integer=True)
    columns = {
        "clusters": "Clusters",
        key: name,
        f"{key}_change": "Change",
        f"{key}_ratio": "Ratio of changes",
        "distance_ratio": "Ratio of distances",
    }
    report.table(
        criteria[list(columns)].rename(columns=columns),
        f"Auto-clustering, from {result.subclusters:,} subclusters",
        {name: ",.1f", "Change": ",.1f", "Ratio of changes": ".3f", "Ratio of distances": ".3f"},
    )
