"""Plots that hide whatever fewer than five people stand behind."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...core.palette import BLUE, GREY
from ...core.privacy import FEWEST_PEOPLE, Tally
from ..page import Report

PROMISE = (
    "These records can identify people, so this report names nobody and leaves out whatever "
    f"fewer than {FEWEST_PEOPLE} people share."
)


def class_names(edges: Sequence[float]) -> list[str]:
    between = [f"{low:g} to {high:g}" for low, high in pairwise(edges)]
    return [f"Under {edges[0]:g}", *between, f"{edges[-1]:g} or more"]


def columns(
    report: Report, tally: Tally, names: Sequence[str], caption: str, axis_label: str, what: str
) -> None:
    if not tally.public.any():
        return
    if not tally.public.all():
        caption += f". Grey: withheld, so that no count of fewer than {FEWEST_PEOPLE} people shows"
    axes = report.figure(caption, height=2.5).subplots()
    axes.bar(names, np.where(tally.public, tally.amounts, 0), color=BLUE)
    for position in np.flatnonzero(~tally.public):
        axes.axvspan(position - 0.4, position + 0.4, ymax=0.03, color=GREY, alpha=0.4, linewidth=0)
    axes.set(xlabel=axis_label, ylabel=what)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.locator_params(axis="y", integer=True)
    axes.grid(axis="x", visible=False)
