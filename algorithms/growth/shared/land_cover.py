"""Declarations that the growth tools share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsProcessingFeatureSource,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterMapLayer,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ....core.errors import InputError
from ....framework.inputs import POLYGONS
from ....framework.parameters import (
    Parameter,
    Text,
)

if TYPE_CHECKING:
    from ....core.progress import Progress
    from ....framework.job import Job
    from ....layers.layer_table import LayerTable
    from ....layers.reading.raster_reader import RasterInput


def urban_class_list() -> Text:
    return Text(
        "Urban classes",
        "The raster values that are urban, separated by commas; new urban land gets the first. "
        "Leave it empty to let every class turn into every other.",
    )


class RasterOrPolygons(Parameter["RasterInput | LayerTable"]):
    is_setting = False

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        kinds = [Qgis.ProcessingSourceType.Raster, POLYGONS]
        return QgsProcessingParameterMapLayer(self.name, self.label, types=kinds)

    def read(self, job: Job) -> RasterInput | LayerTable:
        from ....layers.reading.raster_reader import RasterInput
        from ....layers.reading.vector_reader import VectorInput

        layer = job.tool.parameterAsLayer(job.parameters, self.name, job.context)
        if isinstance(layer, QgsRasterLayer):
            job.protect(layer)
            return RasterInput(layer, job.progress)
        if isinstance(layer, QgsVectorLayer):
            job.protect(layer)
            source = QgsProcessingFeatureSource(layer, job.context)
            return VectorInput(source, layer, job.progress).read()
        raise InputError(f"'{self.label}' ({self.name}) cannot be opened. Check its path.")

    def shown(self, value: RasterInput | LayerTable) -> str:
        return value.name


def put_on_grid(
    template: RasterInput, others: Sequence[LayerTable | RasterInput | None], progress: Progress
) -> None:
    """Have the tables give their geometry in the template's coordinates."""
    from ....layers.layer_table import LayerTable
    from ....layers.space import Space, share_crs

    given = [layer for layer in others if layer is not None]
    share_crs([template, *given], progress)
    for layer in given:
        if isinstance(layer, LayerTable):
            layer.space = Space(template.crs)
