"""The maps and tables that the growth reports share."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...core.arrays import Integers
from ...core.grid import CellSizes
from ...core.growth.cover import Scheme, area_changes
from ..page import Report

_MOST_PIXELS_ACROSS = 900


def class_map(
    report: Report,
    codes: Integers,
    legend: Mapping[int, tuple[str, str]],
    sizes: CellSizes,
    caption: str,
) -> None:
    """`legend` gives the name and colour of each code."""
    from matplotlib.colors import to_rgb
    from matplotlib.patches import Patch

    stride = -(-max(codes.shape) // _MOST_PIXELS_ACROSS)
    shown = codes[::stride, ::stride]
    palette = np.ones((256, 3))
    palette[list(legend)] = [to_rgb(colour) for _, colour in legend.values()]
    figure = report.figure(caption, height=5)
    axes, aspect = figure.subplots(), float(np.mean(sizes.heights / sizes.widths))
    axes.imshow((255 * palette).astype(np.uint8)[shown], aspect=aspect, interpolation="none")
    axes.set_axis_off()
    present = np.bincount(shown.ravel(), minlength=256) > 0
    patches = [
        Patch(color=colour, label=n) for code, (n, colour) in legend.items() if present[code]
    ]
    axes.legend(handles=patches, loc="center left", bbox_to_anchor=(1, 0.5))


def change_tables(
    report: Report,
    scheme: Scheme,
    start: Integers,
    end: Integers,
    transitions: Integers,
    sizes: CellSizes,
) -> None:
    areas = area_changes(scheme, start, end, sizes)
    net = areas.gained - areas.lost
    columns = {
        "Before": areas.before,
        "Gained": areas.gained,
        "Lost": areas.lost,
        "After": areas.before + net,
    }
    table = pd.DataFrame(columns | {"Change": net / areas.before.where(areas.before > 0)})
    formats = dict.fromkeys(columns, ",.1f") | {"Change": "+.1%"}
    report.table(table.rename_axis("Class"), "Areas in hectares", formats)
    matrix = pd.DataFrame(transitions, scheme.names, scheme.names).rename_axis("From")
    report.table(matrix, "Transitions in cells, from each row's class to each column's")
