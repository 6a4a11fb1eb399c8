"""What the reports on zones and surveys share."""

import numpy as np
import pandas as pd

from ...core.palette import RAMPS
from ..page import Report
from ..plots import short

_MOST_LABELLED_COLUMNS = 20


def colour_table(
    report: Report, table: pd.DataFrame, caption: str, *, reach: float, spec: str
) -> None:
    """Cells from blue at minus `reach` to red at plus `reach`. NaN stays blank."""
    from matplotlib.colors import LinearSegmentedColormap

    columns, values = [short(name) for name in table.columns], table.to_numpy(float)
    longest = max(map(len, columns))
    slanted = longest * len(columns) > 70
    height = 0.6 + 0.28 * min(len(table), 25) + slanted * 0.05 * longest
    axes = report.figure(caption, height).subplots()
    ramp = LinearSegmentedColormap.from_list("", RAMPS["diverging"])
    positions = np.arange(len(columns)), np.arange(len(table))
    labelled = len(columns) <= _MOST_LABELLED_COLUMNS
    mesh = axes.pcolormesh(
        *(np.append(centres, len(centres)) - 0.5 for centres in positions),
        np.ma.masked_invalid(values),
        cmap=ramp,
        clim=(-reach, reach),
        edgecolor="white",
        linewidth=0.5,
    )
    for row, column in np.argwhere(np.isfinite(values) & labelled):
        value = values[row, column]
        colour = "white" if abs(value) > 0.75 * reach else "black"
        text = format(value, spec)
        text = text if float(text) else text.lstrip("+-")
        axes.text(column, row, text, ha="center", va="center", c=colour, size=8, in_layout=False)
    if not labelled:
        axes.figure.colorbar(mesh, shrink=0.5)
    size = min(9, 300 / len(table))
    axes.set_xticks(positions[0], columns, size=size)
    if slanted:
        for label in axes.get_xticklabels():
            label.set(rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(positions[1], [short(name) for name in table.index], size=size)
    axes.set(xlabel=table.columns.name, ylim=(len(table) - 0.5, -0.5), frame_on=False)
    axes.tick_params(length=0)
    axes.grid(visible=False)
