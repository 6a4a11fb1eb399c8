from typing import Any

from ...core import built_environment
from ...core.built_environment.names import INDICATORS
from ...framework.inputs import ANY_GEOMETRY, LINES, POLYGONS, Field, Layer, PointLayer
from ...framework.networks import street_fields
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import Choice, Number, Switch, Text, advanced, optional
from ...framework.studies import HONG_KONG, NANJING
from ...framework.tool import Tool
from .shared.buildings import usual_floors_field

_CATCHMENTS = {"": "The zone itself", "straight": "Straight", "streets": "Along the streets"}
_LAYERS = ("ROADS", "BUILDINGS", "BUILDING_POINTS", "LANDUSE", "BUS_STOPS", "STATIONS", "CENTRE")
_LIST = "Separated by commas. If empty, the classes whose names say "


class BuiltEnvironment(Tool):
    """Measures the streets, buildings, transit and land use of each zone, or around each point.

        far = Σ footprint inside the zone × floors / zone area

    Each indicator comes only where its layer is given. An intersection is where three or more
    street ends meet. Lines meet where a vertex of one lies on the other, so a bridge is no
    intersection. Streets and buildings that are drawn twice count once. Distances are straight,
    from the zone's centre. A catchment takes the zone's place in every density and share.

    Unknown floors are estimated from buildings nearby with a like footprint. Buildings that are
    points give the number per km² and, where enough areas are known, the floor area ratio too.
    """

    title = "Built-environment indicators"
    studies = (NANJING, HONG_KONG)
    keywords = "density, floor area ratio, far, intersections, catchment, walkability, 5d"

    ZONES = Layer("Zones", "Polygons or, with a catchment, points.", ANY_GEOMETRY)
    ROADS = optional(Layer("Streets", "Centre lines, split at junctions or not.", LINES))
    BUILDINGS = optional(Layer("Buildings", "Footprints, or points.", ANY_GEOMETRY))
    FLOORS_FIELD = optional(Field("Floors field", "If empty, one named like floors.", "BUILDINGS"))
    HEIGHT_FIELD = optional(Field("Height field (m)", "Where floors are missing.", "BUILDINGS"))
    AREA_FIELD = optional(Field("Footprint field (m²)", "For buildings as points.", "BUILDINGS"))
    BUILDING_POINTS = advanced(
        optional(
            PointLayer(
                "Building points",
                "For where footprints are missing. A point in a footprint is the same building.",
                "POINT_",
            )
        )
    )
    POINT_FLOORS_FIELD = advanced(
        optional(Field("Building points: floors field", "As for footprints.", "BUILDING_POINTS"))
    )
    POINT_AREA_FIELD = advanced(
        optional(
            Field(
                "Building points: footprint field (m²)",
                "Without it, a point is as large as the buildings nearby.",
                "BUILDING_POINTS",
            )
        )
    )
    BUS_STOPS = optional(PointLayer("Bus stops", "Each point counts.", "BUS_STOP_"))
    STATIONS = optional(PointLayer("Stations", "Each point counts.", "STATION_"))
    CENTRE = optional(Layer("City centre", "Of several, the nearest counts.", ANY_GEOMETRY))
    LANDUSE = optional(Layer("Land use", "Polygons, each with a class.", POLYGONS))
    CLASS_FIELD = optional(Field("Land-use class field", "The class of each polygon.", "LANDUSE"))
    HOUSING_CLASSES = Text("Housing classes", _LIST + "residential or housing.")
    JOB_CLASSES = Text(
        "Job classes",
        _LIST + "commercial, retail, office, industry, warehouses, public or institutional.",
    )
    CATCHMENT = Choice("Catchment", "Widens each zone or point by the distance.", _CATCHMENTS)
    CATCHMENT_DISTANCE = Number("Catchment distance (m)", "From the zone's edge.")
    DEFAULT_FLOORS = advanced(
        optional(
            Number(
                "Default floors",
                "For buildings with neither floors nor height. If empty, they take those of "
                "similar buildings nearby.",
            )
        )
    )
    FLOOR_HEIGHT = advanced(Number("Floor height (m)", "Height per floor."))
    JUNCTION_TOLERANCE = advanced(
        Number("Merge junctions within (m)", "Those of a dual carriageway are one.")
    )
    JOIN_CROSSINGS = advanced(
        Switch("Lines meet wherever they cross", "For streets with no vertex at their junctions.")
    )

    OUTPUT = VectorOutput(
        "Built environment", "The zones, with their indicators.", ANY_GEOMETRY, INDICATORS
    )
    CATCHMENTS = VectorOutput(
        "Catchments", "The same rows, as the areas measured.", POLYGONS, INDICATORS, "on request"
    )
    REPORT = ReportOutput("The spread of each indicator over the zones.")

    def execute(self) -> None:
        from ...layers.styles import Graduated
        from ...reports.built_environment.indicators import indicator_report

        zones = self.ZONES.read(whole=True)
        settings, fields = self.settings, {name: self.named_fields(name) for name in _LAYERS}
        if not (self.FLOORS_FIELD or self.HEIGHT_FIELD or self.DEFAULT_FLOORS):
            settings["floors_field"] = usual_floors_field(self.BUILDINGS)
            fields["BUILDINGS"].append(settings["floors_field"])
        layers: dict[str, Any] = {
            name.lower(): source.read_even_if_empty(
                *(street_fields(source) if name == "ROADS" else fields[name])
            )
            for name in _LAYERS
            if (source := getattr(self, name))
        }
        self.project(zones, *(table for table in layers.values() if len(table)))
        result = built_environment.built_environment(
            zones, **layers, progress=self.progress, **settings
        )

        style = Graduated("far" if "far" in result.zones else result.zones.columns[0])
        self.OUTPUT.extend(zones, result.zones, style)
        self.CATCHMENTS.extend(zones, result.catchments, style)
        self.REPORT.write(indicator_report, result)
