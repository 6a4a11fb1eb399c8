"""Rasters and extents that a tool can declare."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterExtent,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterRasterLayer,
    QgsRasterLayer,
)

from ..core.errors import InputError
from .declarations import Declaration
from .inputs import MISSING_VALUES, layer_list, missing_values
from .parameters import ListParameter, Parameter

if TYPE_CHECKING:
    from ..core.grid import Bounds
    from ..layers.reading.raster_reader import RasterInput
    from .job import Job


class RasterLayer(Parameter["RasterInput"]):
    is_setting = False

    def companions(self) -> list[Declaration[Any]]:
        return [MISSING_VALUES]

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterRasterLayer(self.name, self.label)

    def read(self, job: Job) -> RasterInput:
        layer = job.tool.parameterAsRasterLayer(job.parameters, self.name, job.context)
        if layer is None:
            raise InputError(job.tool.invalidRasterError(job.parameters, self.name))
        return _open_raster(layer, job)

    def shown(self, value: RasterInput) -> str:
        return value.name


class RasterLayers(ListParameter["RasterInput"]):
    is_setting = False

    def companions(self) -> list[Declaration[Any]]:
        return [MISSING_VALUES]

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterMultipleLayers(
            self.name, self.label, Qgis.ProcessingSourceType.Raster
        )

    def read(self, job: Job) -> list[RasterInput]:
        return [_open_raster(layer, job) for layer in layer_list(self, job, QgsRasterLayer)]

    def shown(self, value: list[RasterInput]) -> str:
        return ", ".join(raster.name for raster in value)


def _open_raster(layer: QgsRasterLayer, job: Job) -> RasterInput:
    from ..layers.reading.raster_reader import RasterInput

    job.protect(layer)
    return RasterInput(layer, job.quiet_progress, missing_values(job).of(layer.name()))


class Extent(Parameter["tuple[Bounds, str]"]):
    """The bounds, and their CRS as WKT (empty if the user gave none)."""

    is_setting = False

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterExtent(self.name, self.label)

    def read(self, job: Job) -> tuple[Bounds, str]:
        from ..layers.crs import wkt_of

        crs = job.tool.parameterAsExtentCrs(job.parameters, self.name, job.context)
        box = job.tool.parameterAsExtent(job.parameters, self.name, job.context, crs)
        if box.isEmpty():
            raise InputError(
                f"'{self.label}' ({self.name}) has no area. Draw it again, or clear it."
            )
        return (box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()), wkt_of(crs)

    def shown(self, value: tuple[Bounds, str]) -> str:
        return ", ".join(f"{edge:.8g}" for edge in value[0])
