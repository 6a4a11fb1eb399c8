"""The report of an estimated logit model."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...core.choice.estimation.fit import Z_95, LogitFit
from ...core.choice.estimation.workflow import LogitEstimates
from ...core.palette import BLUE, GREY, RED
from ..page import Report, p_text
from ..plots import MOST_BARS, short

_MOST_COLUMNS = 8
_MOST_PANELS = 9


def logit_report(report: Report, result: LogitEstimates, min_max: bool) -> None:
    fit, money, effects = result.fit, result.values_of_time, result.effects
    report.headline(
        {
            "Model": fit.model.kind,
            "Observations": len(fit.sets),
            "Log-likelihood": f"{fit.log_likelihood:,.2f}",
            "Rho² (fit)": fit.rho2,
        }
    )
    _coefficients(report, fit, min_max)
    if len(fit.model.draws):
        _distributions(report, fit)
    if len(money):
        _values(report, fit, money)
    if len(effects):
        _effects(report, effects, fit.model.alternatives)
    _statistics(report, fit)


def _coefficients(report: Report, fit: LogitFit, min_max: bool) -> None:
    report.section("Coefficients")
    report.text(
        "Classical errors suppose that the model is exactly right and, unless it is a panel, that "
        "all choices are independent. Robust errors allow for weights and for repeated choices by "
        "one person. Where the two differ, rely on the robust ones."
    )
    table = fit.coefficients(min_max)
    table.columns = ["Term", "Estimate", "Error", "Robust error", "z", "p", "Robust z", "Robust p"]
    formats = dict.fromkeys(table.columns[1:4], "#.4g")
    formats |= {"z": ".2f", "Robust z": ".2f"}
    table["p"], table["Robust p"] = p_text(table.p), p_text(table["Robust p"])
    units = "per range of each variable (min-max)" if min_max else "in the data's own units"
    nests = ". A nest's scale is tested against 1" if fit.model.nests else ""
    report.table(table, f"Estimates, {units}{nests}", formats)

    # Coefficients in different units cannot share an axis, but their effects on utility can.
    count = min(len(fit.model.terms), MOST_BARS)
    medians, errors = fit.model.mixing.medians, np.sqrt(np.diag(fit.median_covariance).clip(0))
    sizes, margins = (medians * fit.steps)[:count], (Z_95 * errors * fit.steps)[:count]
    labels = [
        short(term.name) + ("" if step == 1 else f" (+{step:,g})")
        for term, step in zip(fit.model.terms[:count], fit.steps, strict=False)
    ]
    axes = report.figure(
        "What a typical step in each term does to utility, with robust 95% intervals. "
        "Grey ones include zero.",
        height=0.8 + 0.27 * count,
    ).subplots()
    colours = np.where(np.abs(sizes) < margins, GREY, np.where(sizes < 0, RED, BLUE)).tolist()
    indices = np.arange(count)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.hlines(indices, sizes - margins, sizes + margins, colours, linewidth=1.8)
    axes.scatter(sizes, indices, color=colours, zorder=3)
    axes.set_yticks(indices, labels)
    axes.set(xlabel="Change in utility", ylim=(count - 0.4, -0.6))


def _distributions(report: Report, fit: LogitFit) -> None:
    report.section("How tastes differ")
    table = fit.distributions()
    table.columns = ["Term", "Distribution", "Mean", "Median", "SD", "People below zero"]
    formats = dict.fromkeys(table.columns[2:5], "#.4g") | {"People below zero": ".1%"}
    report.table(table, "Random coefficients, in the data's own units", formats)

    mixing, count = fit.model.mixing, min(len(table), _MOST_PANELS)
    quantiles = np.linspace(0.001, 0.999, 999)
    drawn = mixing.drawn(np.tile(ndtri(quantiles), (len(table), 1)))
    across, down = min(count, 3), -(-count // 3)
    figure = report.figure("The coefficients over people; red is below zero", 0.4 + 1.7 * down)
    for index in range(count):
        values = drawn[index, : 970 if mixing.signs[index] else None]  # less a long, thin tail
        density = 1 / np.maximum(np.abs(np.gradient(values)), 1e-300)
        axes = figure.add_subplot(down, across, index + 1)
        for side, colour in ((values < 0, RED), (values >= 0, BLUE)):
            axes.fill_between(values, density / density.max(), where=side, color=colour, lw=0)
        axes.set(title=short(table.Term[index]), yticks=[], ylim=(0, 1.05))
        axes.spines["left"].set_visible(False)
        axes.locator_params(axis="x", nbins=5)
    if fit.search is not None:
        search = fit.search.set_axis(["Random", "Log-likelihood", "BIC", "All significant"], axis=1)
        report.table(
            search.head(20),
            f"The best of {len(search)} sets of random terms, compared with few draws",
            {"Log-likelihood": ",.1f", "BIC": ",.1f"},
        )


def _values(report: Report, fit: LogitFit, money: pd.DataFrame) -> None:
    report.section("Willingness to pay")
    report.text(
        "What people would pay, in the units of the cost, for one unit more of what they want or "
        "one less of what they do not. With minutes, multiply by 60 for the value of an hour. Cost "
        "counts through all the terms shown, at its mean effect on utility. An interval is missing "
        "where that effect could be zero, and a value where it is not negative."
        + (" Random coefficients enter at their medians." if len(fit.model.draws) else "")
    )
    figures = {"Would pay": money.value, "95% from": money.low, "to": money.high}
    labels = {"Term": money.term, "For": "one " + money.direction, "Cost terms": money.cost_term}
    report.table(
        pd.DataFrame(labels | figures),
        "With robust intervals. Where one starts below zero, the direction itself is in doubt",
        dict.fromkeys(figures, "#.3g"),
    )


def _effects(report: Report, effects: pd.DataFrame, alternatives: list[str]) -> None:
    report.section("Effects")
    report.text(
        "Each row changes one variable of one alternative for everybody, and each column shows the "
        "response of an alternative's predicted share. What one alternative loses the others gain, "
        "so the marginal effects in a row sum to zero."
    )
    whose = (" of " + effects.changed).mask(effects.changed == "all", "")
    effects = effects.assign(Change=effects.variable + whose, points=100 * effects.marginal_effect)
    responding = [name for name in alternatives if name in set(effects.alternative)]
    shown, others = responding[:_MOST_COLUMNS], responding[_MOST_COLUMNS:]
    elasticities, points = (
        effects.pivot_table(name, "Change", "alternative", sort=False, dropna=False)
        for name in ("elasticity", "points")
    )
    report.table(
        elasticities[shown],
        "Elasticities: the % change in a share when the variable rises 1%",
        dict.fromkeys(shown, ".3f"),
    )
    table = points[shown].copy()
    if others:
        table[f"The other {len(others)}"] = points[others].sum(axis=1, skipna=False)
    report.table(
        table,
        "Marginal effects: the change in a share, in percentage points, per unit of the variable",
        dict.fromkeys(table.columns, "#.3g"),
    )


def _statistics(report: Report, fit: LogitFit) -> None:
    report.section("Fit")
    report.text(
        "These statistics describe the fit to the choices that the model was estimated on. They "
        "are no test of how well it predicts others."
    )
    figures = {
        "People": f"{fit.sets.people:,}" if fit.sets.table.person is not None else None,
        "Parameters": f"{len(fit.names):,}",
        "Null log-likelihood (equal shares)": f"{fit.null_log_likelihood:,.3f}",
        "Final log-likelihood": f"{fit.log_likelihood:,.3f}",
        "Rho²": f"{fit.rho2:.4f}",
        "Adjusted rho²": f"{fit.adjusted_rho2:.4f}",
        "AIC": f"{fit.aic:,.1f}",
        "BIC": f"{fit.bic:,.1f}",
    }
    if len(fit.names) > len(fit.model.terms):
        statistic, freedom, p = fit.likelihood_ratio()
        figures["Multinomial log-likelihood"] = f"{fit.multinomial_log_likelihood:,.3f}"
        figures["Likelihood ratio against it"] = (
            f"{statistic:,.2f} on {freedom} degree(s) of freedom, "
            + ("p < 0.001" if p < 0.001 else f"p = {p:.3f}")
        )
    table = pd.Series(figures, name="Value").dropna().rename_axis("Statistic")
    report.table(table.to_frame(), "Fit statistics")
    sets = fit.sets
    counts = {
        "Alternative": sets.alternatives,
        "Available": np.bincount(sets.alternative, minlength=len(sets.alternatives)),
        "Chosen": np.bincount(sets.alternative[sets.choices], minlength=len(sets.alternatives)),
        "Weighted share": sets.observed_shares(),
    }
    report.table(pd.DataFrame(counts), "The observed choices", {"Weighted share": ".1%"})
