"""Plots of SHAP values and partial dependence."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...core.arrays import Array, Floats, Integers
from ...core.learning.explanation.effects import ALL_ROWS, Dependence
from ...core.learning.models.model import Variable
from ...core.palette import BLUE, CLASSES, GREY, ORANGE, RAMPS, class_colours
from ..page import Report, cell
from ..plots import short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap

FEW_ROWS = 30
_MOST_DOTS = 1500
_MOST_CATEGORIES = 10
_INK = "#222222"


def beeswarm(
    report: Report, variables: Sequence[Variable], x: Floats, effects: Floats, unit: str
) -> None:
    """A band of dots per column of `x` and `effects`, the first on top."""
    x, effects = _thinned(x), _thinned(effects)
    caption = "Each dot is a row: how far the variable moves its prediction, coloured by its value"
    figure = report.figure(caption, height=0.9 + 0.33 * len(variables))
    axes, rng = figure.subplots(), np.random.default_rng(0)
    bins = np.digitize(effects, np.histogram_bin_edges(effects, 100))
    crowding = np.column_stack([np.bincount(column)[column] for column in bins.T])
    offsets = 0.4 * np.sqrt(crowding / crowding.max(axis=0)) * rng.uniform(-1, 1, x.shape)
    levels = np.array(pd.DataFrame(x).rank(method="dense"))
    levels = (levels - 1) / np.fmax(np.fmax.reduce(levels) - 1, 1)
    levels[:, [bool(variable.categories) for variable in variables]] = np.nan
    dots = axes.scatter(
        effects,
        np.arange(len(variables)) + offsets,
        5,
        levels,
        cmap=_ramp((BLUE, "#b9a6c9", ORANGE)).with_extremes(bad=GREY),
        vmin=0,
        vmax=1,
        linewidths=0,
        plotnonfinite=True,
        rasterized=True,
    )
    bar = figure.colorbar(dots, aspect=40, label="Value (grey: a category, or unknown)")
    bar.set_ticks([0, 1], labels=["Low", "High"])
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(range(len(variables)), [short(variable.name) for variable in variables])
    axes.set(xlabel=f"SHAP value ({unit})", ylim=(len(variables) - 0.4, -0.6))


def shap_dependence(
    report: Report,
    variables: Sequence[Variable],
    x: Floats,
    effects: Floats,
    unit: str,
    thresholds: pd.DataFrame,
    segments: dict[str, Integers],
) -> None:
    """A panel per column. `thresholds` has `variable`, `segment`, `value`, `low` and `high`."""
    caption = "SHAP value by each variable's value, on scales of their own, with the thresholds"
    colours, member = _segment_colours(segments), np.full(len(x), -1)
    for index, rows in enumerate(segments.values()):
        member[rows] = index
    x, effects, member = _thinned(x), _thinned(effects), _thinned(member)
    paints = np.array([*(colours[name] for name in segments), GREY if segments else BLUE])[member]
    panels = _panels(report, caption, len(variables), f"SHAP value ({unit})")
    for axes, variable, values, effect in zip(panels, variables, x.T, effects.T, strict=True):
        if variable.categories:
            shown = _show_categories(axes, variable, pd.Series(values).value_counts())
            jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(values))
            values = pd.Series(values).map(shown).to_numpy(float) + jitter
        elif np.isfinite(values).any():  # a few far values would squeeze the rest
            low, high = np.nanquantile(values, (0.005, 0.995), method="nearest")
            values = np.where((values >= low) & (values <= high), values, np.nan)
        axes.scatter(values, effect, 5, paints, alpha=0.6, linewidths=0, rasterized=True)
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.set_xlabel(short(variable.name))
        for turn in thresholds[thresholds["variable"] == variable.name].itertuples():
            colour = _INK if pd.isna(turn.segment) else colours[turn.segment]
            axes.axvspan(turn.low, turn.high, color=colour, alpha=0.12, linewidth=0)
            axes.axvline(turn.value, color=colour, linewidth=1, linestyle="--")
    _legend(panels[0], {name: colours[name] for name in segments})


def dependence_curves(
    report: Report, variables: Sequence[Variable], curves: Sequence[Dependence], label: str
) -> None:
    """A panel per variable, with a line per segment, all on one vertical scale."""
    indices = list(dict.fromkeys(curve.variables[0] for curve in curves))
    segments = list(dict.fromkeys(c.segment for c in curves if c.segment is not ALL_ROWS))
    colours, overall = _segment_colours(segments), _INK if segments else BLUE
    caption = "Partial dependence: the mean prediction if every row had this value"
    has_counts = any(np.isfinite(curve.supports[0].effective).any() for curve in curves)
    height = 2.7 if has_counts else 2
    panels = _panels(report, caption, len(indices), label, one_scale=True, row_height=height)
    for axes, index in zip(panels, indices, strict=True):
        variable, own = variables[index], [c for c in curves if c.variables[0] == index]
        counts = pd.Series(own[0].supports[0].rows, own[0].grids[0])
        shown = None
        if variable.categories:
            shown = _show_categories(axes, variable, counts, with_counts=True)
        elif np.isfinite(own[0].supports[0].effective).all():
            labels = [f"{value:,g} ({count:,})" for value, count in counts.items()]
            shown = dict(zip(counts.index, counts.index, strict=True))
            axes.set_xticks(counts.index, labels, rotation=90 * (len(labels) > 3), fontsize=8)
        spacing = np.diff(sorted(shown.values())).min() if shown and len(shown) > 1 else 1
        for place, curve in enumerate(own):
            colour = overall if curve.segment is ALL_ROWS else colours[curve.segment]
            values = curve.grids[0]
            if shown:  # side by side, so that no bar hides another
                shift = 0.6 * spacing * ((place + 0.5) / len(own) - 0.5)
                values = pd.Series(values).map(shown).to_numpy(float) + shift
                _draw_levels(axes, values, curve, colour)
            if not variable.categories:
                axes.plot(values, curve.effect, color=colour, linewidth=1.5)
        axes.set_xlabel(short(variable.name))
    if segments:
        _legend(panels[0], {"All rows": overall} | colours)


def _draw_levels(axes: "Axes", places: Floats, curve: Dependence, colour: str) -> None:
    drawn = ~np.isnan(places)
    faces = np.where(curve.supports[0].rows[drawn] < FEW_ROWS, "white", colour).tolist()
    axes.vlines(places[drawn], curve.low[drawn], curve.high[drawn], colour, linewidth=1, alpha=0.7)
    axes.scatter(places[drawn], curve.effect[drawn], 18, faces, edgecolors=colour, zorder=3)


def dependence_surfaces(
    report: Report, variables: Sequence[Variable], surfaces: Sequence[Dependence], label: str
) -> None:
    """Each axis has even shares of the rows, not even steps of value."""
    low = min(float(surface.effect.min()) for surface in surfaces)
    high = max(float(surface.effect.max()) for surface in surfaces)
    caption = "Two variables at once. Each axis steps through even shares of the rows"
    panels = _panels(report, caption, len(surfaces))
    for axes, surface in zip(panels, surfaces, strict=True):
        mesh = axes.pcolormesh(
            surface.effect.T, cmap=_ramp(RAMPS["blue"]), vmin=low, vmax=high, rasterized=True
        )
        for axis, index, grid in zip(
            (axes.xaxis, axes.yaxis), surface.variables, surface.grids, strict=True
        ):
            names = variables[index].categories
            steps = np.unique(np.linspace(0, len(grid) - 1, len(grid) if names else 4).round())
            labels = [
                names[int(value)][:12]
                if names
                else cell(value, ".3g" if abs(value) < 1000 else None)
                for value in grid[steps.astype(int)]
            ]
            upright = bool(names) and axis is axes.xaxis
            axis.set_ticks(steps + 0.5, labels, rotation=90 * upright)
            axis.set_label_text(short(variables[index].name))
        axes.grid(visible=False)
    panels[0].figure.colorbar(mesh, ax=panels, label=label, aspect=25)


def _panels(
    report: Report,
    caption: str,
    count: int,
    label: str = "",
    one_scale: bool = False,
    row_height: float = 2,
) -> list["Axes"]:
    columns = min(count, 2 if count == 4 else 3)
    rows = -(-count // columns)
    figure = report.figure(caption, height=0.5 + row_height * rows)
    grid = figure.subplots(rows, columns, sharey=one_scale, squeeze=False).ravel()
    for axes in grid[count:]:
        axes.remove()
    for axes in grid[:count]:
        axes.locator_params(nbins=4)
    if label:
        figure.supylabel(label, fontsize=9)
    return list(grid[:count])


def _show_categories(
    axes: "Axes", variable: Variable, counts: pd.Series, *, with_counts: bool = False
) -> dict[float, int]:
    """Label the axis with the commonest codes, and return the position of each."""
    shown = sorted(counts.nlargest(_MOST_CATEGORIES).index)
    names = [variable.categories[int(code)][:14] for code in shown]
    if with_counts:
        names = [f"{name} ({counts[code]:,})" for name, code in zip(names, shown, strict=True)]
    slant, end = (45, "right") if sum(map(len, names)) > 24 else (0, "center")
    axes.set_xticks(range(len(shown)), names, rotation=slant, ha=end)
    axes.set_xlim(-0.6, len(shown) - 0.4)
    return {code: index for index, code in enumerate(shown)}


def _segment_colours(segments: Collection[str]) -> dict[str, str]:
    """Numbered clusters keep the colours of their map; others get the most distinct ones."""
    if all(name.isdecimal() for name in segments):
        return class_colours(segments)
    return dict(zip(segments, CLASSES, strict=False))


def _legend(axes: "Axes", colours: dict[str, str]) -> None:
    if colours:
        marks = [axes.plot([], [], "s", color=colour)[0] for colour in colours.values()]
        axes.figure.legend(marks, map(short, colours), loc="outside upper center", ncols=5)


def _ramp(colours: Sequence[str]) -> "Colormap":
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("", colours)


def _thinned(rows: Array) -> Array:
    return rows[np.random.default_rng(0).permutation(len(rows))[:_MOST_DOTS]]
