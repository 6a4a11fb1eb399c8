from typing import TYPE_CHECKING

from ...core import built_environment
from ...core.errors import InputError
from ...framework.inputs import POLYGONS, Field, Layer, PointLayer
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import Choice, advanced, optional
from ...framework.raster_inputs import RasterLayer
from ...framework.studies import HONG_KONG, NANJING
from ...framework.tool import Tool
from .shared.classes import class_map, group_osm_types, read_class_map

if TYPE_CHECKING:
    from ...layers.layer_table import LayerTable
    from ...layers.reading.raster_reader import RasterInput


class LandUseMix(Tool):
    """Measures how evenly the land in each zone is shared among uses, from 0 to 1.

        mix = -Σ p ln p / ln n

    Here p is a class's share of the zone's land use, and n the number of classes. One class
    gives 0, and a zone with no land use gives NULL. Polygons and rasters weigh by their area inside
    the zone, lines by length and points by count. Overlapping polygons of one class count once.
    """

    title = "Land-use mix"
    studies = (NANJING, HONG_KONG)
    keywords = "entropy, diversity, shannon, zoning"

    ZONES = Layer("Zones", "The areas to describe.", POLYGONS)
    INPUT = optional(PointLayer("Land use", "Polygons, lines or points, each with a class."))
    CLASS_FIELD = optional(Field("Class field", "The land-use class of each feature."))
    RASTER = optional(
        RasterLayer("Land-use raster", "Classes as whole numbers, in place of a layer.")
    )
    CLASS_MAP = class_map()
    GROUP_OSM_TYPES = group_osm_types()
    NORMALISE = Choice(
        "Normalise by",
        "What n counts. Only the first makes zones with different classes comparable.",
        {"all": "All classes", "zone": "Classes in the zone"},
    )
    WEIGHT_FIELD = advanced(
        optional(
            Field(
                "Weight field",
                "A total for each feature, such as floor area or jobs, to weigh by instead. A "
                "feature that crosses a border shares it out by area or length.",
            )
        )
    )

    OUTPUT = VectorOutput(
        "Land-use mix",
        "The zones, with their mix.",
        POLYGONS,
        {
            "mix": "Land-use mix (0 to 1)",
            "n_classes": "Classes present",
            "dominant": "Largest class",
            "share_<class>": "Share of <class>",
        },
    )
    REPORT = ReportOutput("The spread of mix over the zones, and each class's share.")

    def execute(self) -> None:
        from ...layers.styles import Graduated
        from ...reports.built_environment.mix import mix_report

        zones, land_use = self.ZONES.read(whole=True), self._read_land_use()
        self.project(zones, land_use)
        result = built_environment.land_use_mix(
            zones, land_use, read_class_map(self.CLASS_MAP), progress=self.progress, **self.settings
        )
        self.OUTPUT.extend(zones, result.zones, Graduated("mix"))
        self.REPORT.write(mix_report, result)

    def _read_land_use(self) -> "LayerTable | RasterInput":
        if self.RASTER and not self.INPUT:
            return self.RASTER
        if self.INPUT and self.CLASS_FIELD and not self.RASTER:
            return self.INPUT.read(self.CLASS_FIELD, self.WEIGHT_FIELD)
        raise InputError("Give either a land-use layer (INPUT) with its CLASS_FIELD, or a RASTER.")
