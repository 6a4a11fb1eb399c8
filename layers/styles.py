"""How outputs look. A tool names a style; its classes follow from the values that were written."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from dataclasses import field as default
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from qgis.core import (
    Qgis,
    QgsBasicNumericFormat,
    QgsCategorizedSymbolRenderer,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsExpression,
    QgsFeatureRenderer,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsGraduatedSymbolRenderer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalettedRasterRenderer,
    QgsRasterLayer,
    QgsRasterRenderer,
    QgsRasterShader,
    QgsRendererCategory,
    QgsRendererRange,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
)
from qgis.PyQt.QtGui import QColor

from ..core.arrays import Array
from ..core.class_breaks import class_edges
from ..core.palette import BLUE, NO_DATA, RAMPS, class_colours
from ..core.tables.numbers import as_figure

_MOST_CATEGORIES = 32
_UNKNOWN = -1e300
_FLOW_CLASSES = 6


@dataclass(frozen=True)
class Plain:
    colour: str = BLUE
    size: float = 1.0
    field: None = None

    def renderer(
        self, kind: Qgis.GeometryType, name: str, values: pa.ChunkedArray
    ) -> QgsFeatureRenderer:
        return QgsSingleSymbolRenderer(_symbol(kind, QColor(self.colour), self.size))


@dataclass(frozen=True)
class Graduated:
    """Rounded quantiles unless `breaks` are given. The "diverging" ramp centres on zero."""

    field: str
    ramp: str = "blue"
    breaks: Sequence[float] | None = None
    sized: bool = False
    """Let points and lines grow with the value."""
    reverse: bool = False
    """Turn the ramp round, so that a diverging one has red for losses."""
    outlined: bool = False
    """Set neighbouring polygons of one colour apart."""

    def renderer(
        self, kind: Qgis.GeometryType, name: str, values: pa.ChunkedArray
    ) -> QgsFeatureRenderer:
        known = values.drop_null().to_numpy().astype(float)
        edges = self.breaks or class_edges(known, centred=self.ramp == "diverging")
        ramp, ranges = _gradient(self.ramp), []
        if self.reverse:
            ramp.invert()
        palest = 0.0 if kind == Qgis.GeometryType.Polygon or self.ramp == "diverging" else 0.3
        for index, (low, high) in enumerate(pairwise(edges)):
            level = index / (len(edges) - 2) if len(edges) > 2 else 0.5
            size = 0.6 + 2.2 * level**2 if self.sized else 1.0
            symbol = _symbol(kind, ramp.color(palest + (1 - palest) * level), size)
            if self.outlined:
                symbol.symbolLayer(0).setStrokeColor(QColor("white"))
                symbol.symbolLayer(0).setStrokeWidth(0.4)
            label = as_figure(low) if low == high else f"{as_figure(low)} to {as_figure(high)}"
            ranges.append(QgsRendererRange(float(low), float(high), symbol, label))
        column = QgsExpression.quotedColumnRef(name)
        if values.null_count:
            ranges.append(
                QgsRendererRange(
                    2 * _UNKNOWN, _UNKNOWN / 2, _symbol(kind, QColor(NO_DATA)), "No data"
                )
            )
        renderer = QgsGraduatedSymbolRenderer(
            f"coalesce({column}, {_UNKNOWN})" if values.null_count else name, ranges
        )
        renderer.setSourceColorRamp(ramp)
        if kind != Qgis.GeometryType.Polygon:  # the largest values are drawn last
            order = QgsFeatureRequest.OrderByClause(column, True, True)
            renderer.setOrderBy(QgsFeatureRequest.OrderBy([order]))
            renderer.setOrderByEnabled(True)
        return renderer


@dataclass(frozen=True)
class Categories:
    field: str
    legend: Mapping[Any, str] = default(default_factory=dict)
    colours: Mapping[Any, str] = default(default_factory=dict)
    unknown: str = "No data"
    whole_legend: bool = False
    """Show every class of the legend, also those that the first rows lack."""

    def renderer(
        self, kind: Qgis.GeometryType, name: str, values: pa.ChunkedArray
    ) -> QgsFeatureRenderer:
        if self.whole_legend:
            values = pa.chunked_array([list(self.legend)])
        counts = pc.value_counts(values.drop_null()).to_pylist()
        counts.sort(key=lambda entry: (-entry["counts"], entry["values"]))
        shown = sorted(entry["values"] for entry in counts[:_MOST_CATEGORIES])
        defaults = class_colours(shown)
        categories = [
            QgsRendererCategory(
                value,
                _symbol(kind, QColor(self.colours.get(value, defaults[str(value)]))),
                self.legend.get(value, str(value)),
            )
            for value in shown
        ]
        if values.null_count or len(counts) > len(shown):
            rest = "Other" if len(counts) > len(shown) else self.unknown
            categories.append(QgsRendererCategory(None, _symbol(kind, QColor(NO_DATA)), rest))
        return QgsCategorizedSymbolRenderer(name, categories)


@dataclass(frozen=True)
class Surface:
    """A continuous raster, stretched over nearly all of its values unless `limits` are given."""

    ramp: str = "blue"
    limits: tuple[float, float] | None = None

    def renderer(self, layer: QgsRasterLayer, sample: Array) -> QgsRasterRenderer:
        low, high = map(
            float, self.limits or (np.quantile(sample, (0.002, 0.998)) if len(sample) else (0, 1))
        )
        high = high if high > low else low + 1
        colours = QgsColorRampShader(low, high, _gradient(self.ramp))
        stops = zip(np.linspace(low, high, len(RAMPS[self.ramp])), RAMPS[self.ramp], strict=True)
        colours.setColorRampItemList(
            [
                QgsColorRampShader.ColorRampItem(value, QColor(colour), as_figure(value))
                for value, colour in stops
            ]
        )
        figures = QgsBasicNumericFormat()
        figures.setRoundingType(QgsBasicNumericFormat.RoundingType.SignificantFigures)
        figures.setNumberDecimalPlaces(3)
        legend = QgsColorRampLegendNodeSettings()
        legend.setNumericFormat(figures)
        colours.setLegendSettings(legend)
        shader = QgsRasterShader(low, high)
        shader.setRasterShaderFunction(colours)
        renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
        renderer.setClassificationMin(low)
        renderer.setClassificationMax(high)
        return renderer


@dataclass(frozen=True)
class Classes:
    """A raster of classes: the legend entry of each value, and colours where they matter."""

    legend: Mapping[int, str]
    colours: Mapping[int, str] = default(default_factory=dict)

    def renderer(self, layer: QgsRasterLayer, sample: Array) -> QgsRasterRenderer:
        defaults = class_colours(self.legend)
        classes = [
            QgsPalettedRasterRenderer.Class(
                int(value), QColor(self.colours.get(value, defaults[str(value)])), label
            )
            for value, label in self.legend.items()
        ]
        return QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes)


VectorStyle = Plain | Graduated | Categories
RasterStyle = Surface | Classes


def _symbol(kind: Qgis.GeometryType, colour: QColor, size: float = 1.0) -> Any:
    if kind == Qgis.GeometryType.Point:
        outline = {"outline_color": "255,255,255,160", "outline_width": "0.15"}
        return QgsMarkerSymbol.createSimple(
            {"color": colour.name(), "size": f"{1.8 * size:g}", **outline}
        )
    if kind == Qgis.GeometryType.Line:
        return QgsLineSymbol.createSimple(
            {"color": colour.name(), "width": f"{0.35 * size**1.5:g}", "capstyle": "round"}
        )
    outline = {"outline_color": colour.darker(125).name(), "outline_width": "0.08"}
    return QgsFillSymbol.createSimple({"color": colour.name(), **outline})


def ramp_colours(count: int, ramp: str = "blue") -> list[str]:
    """From light to dark, for classes that have an order."""
    return [_gradient(ramp).color(level).name() for level in np.linspace(0.25, 0.85, count)]


def _gradient(name: str) -> QgsGradientColorRamp:
    first, *middle, last = map(QColor, RAMPS[name])
    stops = [
        QgsGradientStop((n + 1) / (len(middle) + 1), colour) for n, colour in enumerate(middle)
    ]
    return QgsGradientColorRamp(first, last, False, stops)


def flow_style(values: "pd.Series", ramp: str = "blue") -> Graduated:
    """Most flows are small, so classes step down from the largest instead of by quantile."""
    least, most = (values.min(), values.max()) if values.any() else (1, 1)
    decade = math.ceil(math.log10(most))
    steps = [float(f"{n}e{power}") for power in range(decade - 4, decade + 1) for n in (1, 2, 5)]
    top = next(index for index, step in enumerate(steps) if step >= most)
    breaks = [step for step in steps[top - _FLOW_CLASSES + 1 : top + 1] if step >= least]
    return Graduated(str(values.name), ramp, [0, *breaks], sized=True)
