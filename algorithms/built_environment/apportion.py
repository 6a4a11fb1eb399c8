from typing import TYPE_CHECKING

from ...core import built_environment
from ...core.errors import InputError
from ...framework.inputs import ANY_GEOMETRY, POLYGONS, Field, Fields, Layer, PointLayer
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import Choice, advanced, optional
from ...framework.raster_inputs import RasterLayer
from ...framework.tool import Tool

if TYPE_CHECKING:
    from ...layers.layer_table import LayerTable
    from ...layers.reading.raster_reader import RasterInput

_UNITS = {"cell": "People per cell", "km2": "People per km²", "hectare": "People per hectare"}


class Apportion(Tool):
    """Shares census counts out among your own zones, and averages rates over them.

        count = Σ source's count × its weight inside the zone / its whole weight

    The weight is area or, with a mask, the area or floor space of the buildings. Totals are kept,
    and the report says how much lies outside the zones. A rate, such as income, is the mean by the
    same weights. A zone that the source does not cover gets NULL.
    """

    title = "Apportion counts to zones"
    keywords = "areal interpolation, dasymetric, census, population, jobs, density, zonal sum"

    ZONES = Layer("Zones", "Cells, districts or catchments. They may overlap.", POLYGONS)
    INPUT = optional(PointLayer("Source", "Polygons or points, such as census tracts."))
    FIELDS = Fields("Count fields", "To share out, such as residents and jobs.", required=False)
    RATES = Fields("Rate fields", "To average, such as income or a percentage.", required=False)
    RATE_WEIGHT_FIELD = optional(
        Field(
            "Weigh rates by",
            "The count that the rates describe, such as residents. If empty, by area, which lets "
            "empty land count.",
        )
    )
    RASTER = optional(
        RasterLayer("Population raster", "In place of a layer. Nodata is empty land.")
    )
    MASK = optional(
        Layer("Mask", "Buildings or built-up land, on which the counts lie.", ANY_GEOMETRY)
    )
    MASK_WEIGHT_FIELD = optional(
        Field("Mask: weight field", "Such as floors. It multiplies a polygon's area.", "MASK")
    )
    RASTER_UNIT = advanced(
        Choice("The raster holds", "WorldPop and GHS-POP count by cell.", _UNITS)
    )

    OUTPUT = VectorOutput(
        "Apportioned zones",
        "The zones, with each count and rate under its own name. A raster's is 'population'.",
        POLYGONS,
        {
            "population": "Population",
            "<field>_density": "<field> per km²",
            "area_km2": "Area (km²)",
        },
    )
    REPORT = ReportOutput("A map, and each total inside and outside the zones.")

    def execute(self) -> None:
        from ...layers.styles import Graduated
        from ...reports.built_environment.apportioning import apportion_report

        zones, source = self.ZONES.read(whole=True), self._read_source()
        mask = self.MASK.read(self.MASK_WEIGHT_FIELD) if self.MASK else None
        self.project(zones, source, mask)
        result = built_environment.apportion(
            zones, source, mask, progress=self.progress, **self.settings
        )
        self.OUTPUT.extend(zones, result.zones, Graduated(result.mapped_field))
        self.REPORT.write(apportion_report, result)

    def _read_source(self) -> "LayerTable | RasterInput":
        if self.RASTER and not self.INPUT:
            return self.RASTER
        if self.INPUT and not self.RASTER:
            return self.INPUT.read(*self.FIELDS, *self.RATES, self.RATE_WEIGHT_FIELD)
        raise InputError("Give either a layer (INPUT) with its FIELDS or RATES, or a RASTER.")
