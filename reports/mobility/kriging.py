"""The report of a surface: its variogram, and how well it estimates samples left out."""

import numpy as np
import pandas as pd

from ...core.mobility.surfaces.fit import SurfaceFit
from ...core.palette import BLUE, GREY, ORANGE
from ..page import Report, cell
from ..plots import short

_MOST_DOTS = 5000


def kriging_report(report: Report, fit: SurfaceFit, name: str, unit: str) -> None:
    used = fit.interpolator.variogram
    report.headline(
        {
            "Samples": len(fit.left_out),
            "Variogram" if used else "Method": used.model.capitalize()
            if used
            else "Inverse distance",
            "Leave-one-out RMSE": fit.rmse,
            "RMSE of the plain mean": fit.rmse_of_mean,
        }
    )
    cautions(report, fit, name)
    report.section("Variogram")
    variogram_plot(report, fit, name, unit)
    report.section("Accuracy")
    accuracy_table(report, fit, name, unit)
    leave_one_out_plot(report, fit, name)


def cautions(report: Report, fit: SurfaceFit, name: str) -> None:
    for doubt in fit.doubts:
        report.caution(f"Surface of {name}: {doubt}")


def variogram_plot(report: Report, fit: SurfaceFit, name: str, unit: str = "m") -> None:
    lags, used = fit.lags(), fit.interpolator.variogram
    caption = f"Variogram of {name}: half the mean squared difference of pairs, by distance"
    axes = report.figure(caption).subplots()
    sizes = 12 + 50 * lags.pairs / lags.pairs.max()
    axes.scatter(lags.distance, lags.semivariance, sizes, "#333333", zorder=3, label="Measured")
    distances = np.linspace(0, 1.05 * lags.distance[-1], 300)[1:]
    for variogram, _ in fit.trials:
        if variogram is not None:
            line = {"linewidth": 2.2} if variogram is used else {"linewidth": 1, "linestyle": "--"}
            label = variogram.model.capitalize() + (" (used)" if variogram is used else "")
            axes.plot(distances, variogram(distances), label=label, **line)
    axes.set(xlabel=f"Distance ({unit})", ylabel="Semivariance", xlim=0, ylim=0)
    axes.legend(loc="lower right")


def accuracy_table(report: Report, fit: SurfaceFit, name: str, unit: str = "m") -> None:
    method, count = fit.interpolator, len(fit.left_out)
    rows = [
        (f"Kriging, {v.model}", v.nugget, v.partial_sill, v.range, rmse, v is method.variogram)
        if v
        else (
            f"Inverse distance, power {method.power:g}",
            *[np.nan] * 3,
            rmse,
            not method.variogram,
        )
        for v, rmse in fit.trials
    ]
    headers = ["Method", "Nugget", "Partial sill", f"Range ({unit})", "RMSE", "Used"]
    scope = f", on {fit.compared:,} of the locations" if fit.compared < count else ""
    report.table(pd.DataFrame(rows, columns=headers), f"Leave-one-out error of {name}{scope}")
    others = "all the others" if method.neighbours == count else f"its {method.neighbours} nearest"
    bias = cell(fit.residuals.mean())
    text = f"Each location is estimated from {others}, with a mean error of {bias}."
    if method.variogram:
        covered = np.mean(np.abs(fit.residuals) <= 1.96 * fit.standard_errors)
        text += (
            f" Of the values, {covered:.0%} lie within 1.96 standard errors of their estimate; "
            "95% would if those were right. The variogram is fitted once, to all locations."
        )
    report.text(text)


def leave_one_out_plot(report: Report, fit: SurfaceFit, name: str) -> None:
    shown = slice(None, None, -(-len(fit.left_out) // _MOST_DOTS))
    observed, estimated = fit.interpolator.samples.values[shown], fit.left_out[shown]
    caption = f"Each location's {name} against its estimate from the others, and the errors"
    scatter, spread = report.figure(caption).subplots(1, 2)
    size = 14 if len(observed) < 500 else 4
    scatter.scatter(observed, estimated, size, BLUE, alpha=0.6, linewidths=0, rasterized=True)
    scatter.axline((observed.mean(),) * 2, slope=1, color=GREY, linewidth=1)
    scatter.set(xlabel=f"Observed {short(name)}", ylabel="Estimated")
    spread.stairs(*np.histogram(fit.residuals, 30), fill=True, color=BLUE)
    spread.axvline(0, color=ORANGE, linewidth=1)
    spread.set(xlabel="Estimated minus observed", ylabel="Locations")
