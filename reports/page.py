"""The page that a tool's report function fills: figures, text, tables and plots."""

import base64
import datetime as dt
import io
import numbers
import re
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..core.palette import CLASSES
from ..core.progress import Progress

if TYPE_CHECKING:
    import jinja2
    from matplotlib.figure import Figure

MOST_TABLE_ROWS = 200
_TEMPLATE = Path(__file__).parents[1] / "resources" / "report.html"
_PLOT_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#888888",
    "axes.grid": True,
    "axes.prop_cycle": f"cycler('color', {list(CLASSES)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.family": "sans-serif",
    "font.size": 9,
    "grid.color": "#e9e9e9",
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser's fonts cover every script
    "svg.hashsalt": "urbimetry",
    "text.parse_math": False,  # a $ in a class name stays a $
}
_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")
_plotting = threading.Lock()  # Matplotlib's settings are shared by all threads


@dataclass
class Report:
    blocks: list[dict[str, Any]] = field(default_factory=list)

    def headline(self, figures: Mapping[str, object]) -> None:
        """The few figures that a reader looks for first."""
        self._add("headline", figures={label: cell(value) for label, value in figures.items()})

    def section(self, title: str) -> None:
        self._add("section", text=title)

    def text(self, text: str) -> None:
        self._add("text", text=text)

    def caution(self, text: str) -> None:
        self._add("caution", text=text)

    def table(
        self, frame: pd.DataFrame, caption: str, formats: Mapping[str, str] | None = None
    ) -> None:
        """`formats` are by column, as in `{"Share": ".1%"}`. A named index is shown as a column."""
        if frame.index.name is not None:
            frame = frame.reset_index(allow_duplicates=True)
        shown = frame.head(MOST_TABLE_ROWS)
        columns = [
            [cell(value, (formats or {}).get(name) or _column_format(values)) for value in values]
            for name, values in shown.items()
        ]
        self._add(
            "table",
            text=caption
            + (f" (first {len(shown)} of {len(frame):,} rows)" if len(frame) > len(shown) else ""),
            headers=[str(name) for name in shown.columns],
            numeric=[pd.api.types.is_numeric_dtype(kind) for kind in shown.dtypes],
            rows=list(zip(*columns, strict=True)),
        )

    def figure(self, caption: str, height: float = 3.2) -> "Figure":
        """A page-wide figure; the height is in inches. Draw many points with `rasterized=True`."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(8, height), layout="constrained")
        self._add("figure", text=caption, figure=figure)
        return figure

    def _add(self, kind: str, **content: Any) -> None:
        self.blocks.append({"kind": kind, **content})


def cell(value: Any, spec: str | None = None) -> str:
    """A value as a report shows it."""
    if value is None or pd.isna(value):
        return "\u2013"
    if isinstance(value, bool | np.bool_):
        return "Yes" if value else "No"
    if not isinstance(value, numbers.Real):
        return str(value)
    whole = isinstance(value, numbers.Integral) or abs(float(value)) >= 1000
    text = format(value, spec or (",.0f" if whole else "#.3g")).removesuffix(".")
    if re.search(r"e[-+]0\d$", text):  # 9,890 and 0.0000125 are read more easily than powers of ten
        text = format(Decimal(text), ",f")
    return re.sub(r"^-(?=[0.]+%?$)", "", text).replace("inf", "∞")


def p_text(p: pd.Series) -> pd.Series:
    return p.map(lambda value: "<\u00a00.001" if value < 0.001 else cell(value, ".3f"))


def render(
    title: str,
    fill: Callable[[Report], None],
    settings: Mapping[str, str],
    studies: Sequence[str],
    progress: Progress,
) -> str:
    import matplotlib

    report = Report()
    with _plotting, matplotlib.rc_context(_PLOT_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        fill(report)
        for block in report.blocks:
            progress.check()
            if "figure" in block:
                block["image"] = _as_svg(block.pop("figure"))
    return _template().render(
        title=title,
        date=dt.date.today().isoformat(),
        blocks=report.blocks,
        notes=progress.notes,
        settings=settings,
        studies=studies,
    )


def _column_format(values: pd.Series) -> str | None:
    """One number of decimals for a column, unless its values differ too much in size."""
    if values.dtype.kind != "f":
        return None
    sizes = values.abs()[lambda size: np.isfinite(size) & (size > 0)]
    if (sizes % 1 == 0).all():
        return ",.0f"
    if sizes.max() > 1e4 * sizes.median() or sizes.median() < 1e-4:
        return None
    return f",.{max(0, 2 - int(np.floor(np.log10(sizes.median()))))}f"


def _as_svg(figure: "Figure") -> str:
    if engine := figure.get_layout_engine():  # left to savefig, this costs a whole further draw
        engine.execute(figure)
        figure.set_layout_engine(None)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", dpi=130, metadata={"Date": None, "Creator": None})
    return base64.b64encode(_NOT_IN_XML.sub(b"", svg.getvalue())).decode()


@cache
def _template() -> "jinja2.Template":
    import jinja2

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(_TEMPLATE.read_text(encoding="utf-8"))
