"""The report of the ridership forecast."""

import numpy as np
import pandas as pd

from ...core.built_environment.names import INDICATORS
from ...core.built_environment.ridership.validation import RANDOM_FOLDS, REGIONS
from ...core.built_environment.ridership.workflow import RidershipForecast
from ...core.built_environment.stations.names import MEASURES
from ...core.palette import BLUE, GREY, RED
from ..maps import add_legend, label_points, map_axes
from ..page import Report, cell
from ..plots import bars

_LABELLED, _LISTED, _MISSES_LISTED = 12, 30, 10
_WEAK_R2 = 0.3
_TITLES = MEASURES | INDICATORS
_SCHEMES = {
    "random": f"At random, in {RANDOM_FOLDS} folds",
    "regions": f"By region, in {REGIONS} folds",
}
_SCORES = {
    "r2": "R²",
    "plain_r2": "R² of the plain rule",
    "error": "Median error",
    "plain_error": "Median error of the plain rule",
    "coverage": "Inside the 80% interval",
}
_COLUMNS = {"name": "Station", "predicted": "Predicted", "low": "Low", "high": "High"}


def ridership_report(report: Report, result: RidershipForecast) -> None:
    table = result.stations.reset_index(drop=True)
    table = table.assign(
        name=result.names, riders=result.riders, x=result.xy[:, 0], y=result.xy[:, 1]
    )
    table = table.dropna(subset="predicted").sort_values("predicted", ascending=False)
    forecast, counted = table[table.is_forecast == 1], table[table.is_forecast == 0]
    scores = result.scores.loc["random"]
    figures = {
        "Stations forecast": len(forecast),
        "Stations with counts": len(counted),
        "R² of log riders": f"{scores.r2:.2f}",
    }
    if result.plain_fields:
        figures["R² of the plain rule"] = f"{scores.plain_r2:.2f}"
    if "regions" in result.scores.index:
        figures["R² in a region with no counts"] = f"{result.scores.r2['regions']:.2f}"
    report.headline(figures)
    report.text(_finding(forecast, result.model.target, scores.error))
    if scores.r2 < _WEAK_R2:
        report.caution("These fields explain little of the riders, so a forecast says little too.")
    for scheme in result.scores.index[result.scores.r2 <= result.scores.plain_r2]:
        report.caution(
            f"Held out {_SCHEMES[scheme].lower()}, it does no better than the plain rule."
        )
    if table.x.notna().all():
        _map(report, forecast, counted)
    if len(forecast):
        first = forecast.head(_LISTED)
        shown = _rounded(first).assign(Unusual=first.unusual).dropna(axis=1, how="all")
        shown.index = pd.RangeIndex(1, len(shown) + 1, name="No.")
        report.table(shown, f"The {len(shown)} busiest forecast stations, with 80% intervals")
        report.text(
            "A forecast holds only for a station of the counted ones' kind. A model of a metro "
            "says nothing of a tram stop or a suburban railway."
        )
    _accuracy(report, result, counted)
    if len(result.elasticities):
        _elasticities(report, result.elasticities)


def _finding(forecast: pd.DataFrame, target: str, error: float) -> str:
    accuracy = f"Half of the counted stations are predicted to within {error:.0%} when held out."
    if forecast.empty:
        return f"Every station has a count, so none is forecast. {accuracy}"
    name, predicted, low, high = map(cell, _rounded(forecast).iloc[0])
    return (
        f"The busiest forecast station is {name}, with about {predicted} riders (80%: "
        f"{low} to {high}) over the period of '{target}'. {accuracy}"
    )


def _rounded(rows: pd.DataFrame) -> pd.DataFrame:
    """Two digits are all that a forecast can bear."""
    numbers = rows[["predicted", "low", "high"]].apply(
        lambda c: c.map("{:.2g}".format).astype(float)
    )
    return pd.concat([rows.name, numbers], axis=1).rename(columns=_COLUMNS)


def _map(report: Report, forecast: pd.DataFrame, counted: pd.DataFrame) -> None:
    both = pd.concat([counted, forecast])
    axes = map_axes(
        report,
        "Stations, with a circle's area for its riders and numbers as in the table",
        both[["x", "y"]].to_numpy(),
    )
    scale = np.clip(7000 / len(both), 2, 60) / both.predicted.mean()
    scale = min(scale, 400 / counted.riders.max())
    axes.scatter(
        counted.x,
        counted.y,
        (scale * counted.riders).clip(2),
        BLUE,
        alpha=0.45,
        linewidths=0,
        label="Counted",
    )
    if len(forecast):
        axes.scatter(
            forecast.x,
            forecast.y,
            (scale * forecast.predicted).clip(8),
            RED,
            linewidths=0,
            label="Forecast",
        )
        first = forecast.head(_LABELLED)
        label_points(axes, first[["x", "y"]].to_numpy(), range(1, len(first) + 1))
    add_legend(axes, "Riders")


def _accuracy(report: Report, result: RidershipForecast, counted: pd.DataFrame) -> None:
    report.section("How well it predicts stations that it has not seen")
    plain = " and ".join(result.plain_fields)
    report.text(
        "Random folds stand for a new station among counted ones, and regions for a line in a new "
        "part of the city." + (f" The plain rule is a regression on {plain}." if plain else "")
    )
    scores = result.scores.dropna(axis=1).rename(index=_SCHEMES, columns=_SCORES)
    formats = {title: ".2f" if "r2" in name else ".0%" for name, title in _SCORES.items()}
    report.table(scores.rename_axis("Held out"), "Accuracy. R² is that of log riders", formats)

    share = counted.predicted.sum() / counted.riders.sum()
    report.text(
        "A prediction is a median, and riders are skewed upwards, so a sum of many tends to be "
        f"low. Those of the counted stations add up to {share:.0%} of their riders."
    )

    axes = report.figure("Counted against predicted riders", 4).subplots()
    ends = counted.riders.min(), counted.riders.max()
    axes.plot(ends, ends, color=GREY, linewidth=0.8)
    axes.scatter(
        counted.predicted, counted.riders, 10, BLUE, alpha=0.6, linewidths=0, rasterized=True
    )
    axes.set(
        xscale="log", yscale="log", xlabel="Predicted, held out", ylabel="Counted", aspect="equal"
    )
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(lambda value, _: cell(value, ",.0f" if value >= 1 else "g"))
        axis.set_minor_formatter("")

    misses = counted.loc[
        np.log(counted.riders / counted.predicted).abs().nlargest(_MISSES_LISTED).index
    ]
    report.table(
        _rounded(misses).assign(Counted=misses.riders),
        "The largest misses. Check their counts and positions",
    )


def _elasticities(report: Report, elasticities: pd.Series) -> None:
    report.section("What goes with more riders")
    by_size = elasticities.sort_values(key=abs, ascending=False).rename(index=_TITLES)
    bars(report, by_size, "Mean elasticities", "% more riders with 1% more", spec="+.2f")
    report.text(
        "These are associations, with the other fields held still. Related fields split an effect "
        "between them, and service follows demand as well as causing it."
    )
