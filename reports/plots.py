"""Plots that several reports share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..core.arrays import Floats
from ..core.palette import BLUE
from .page import Report, cell

MOST_BARS = 25
_LONGEST_LABEL = 40


def short(label: object) -> str:
    text = str(label)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "\u2026"


def bars(
    report: Report,
    values: pd.Series,
    caption: str,
    axis_label: str,
    *,
    colours: Sequence[str] | None = None,
    spec: str | None = None,
) -> None:
    """A labelled bar per index entry, the first on top."""
    if len(values) > MOST_BARS:
        caption += f" (first {MOST_BARS} of {len(values):,})"
    values = values.head(MOST_BARS)
    axes = report.figure(caption, height=0.7 + 0.25 * len(values)).subplots()
    positions = np.arange(len(values))
    drawn = axes.barh(positions, values.to_numpy(), color=colours[:MOST_BARS] if colours else BLUE)
    axes.bar_label(drawn, [cell(value, spec) for value in values], padding=3)
    axes.set_yticks(positions, [short(label) for label in values.index])
    axes.set(xlabel=axis_label, ylim=(len(values) - 0.4, -0.6))
    axes.margins(x=0.1)
    axes.grid(axis="y", visible=False)


def histogram(
    report: Report,
    values: Floats,
    caption: str,
    axis_label: str,
    count_label: str,
    *,
    span: tuple[float, float] | None = None,
) -> None:
    known = values[np.isfinite(values)]
    counts, edges = np.histogram(known, int(np.clip(2 * len(known) ** 0.4, 10, 40)), span)
    axes = report.figure(caption, height=2.6).subplots()
    axes.bar(
        edges[:-1],
        counts,
        np.diff(edges),
        align="edge",
        color=BLUE,
        edgecolor="white",
        linewidth=0.6,
    )
    axes.set(xlabel=axis_label, ylabel=count_label)
    axes.locator_params(axis="y", integer=True)
