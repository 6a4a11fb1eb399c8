from ...core import built_environment
from ...framework.inputs import POLYGONS, Field, Layer, PointLayer
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import Choice, Number, advanced, optional
from ...framework.studies import HONG_KONG
from ...framework.tool import Tool
from .shared.classes import class_map, group_osm_types, read_class_map


class PoiTfIdf(Tool):
    """Weighs the classes of points of interest (POIs) in each cell, so that rare ones stand out.

        tfidf = class's share of the cell's POIs × log2(N / cells that hold the class)

    N counts every cell of the study area, empty ones too, and an empty cell has the weight 0. The
    study area is the boundary, or else the zones, or else the rectangle around the POIs. A POI on
    a shared edge belongs to one cell only.
    """

    title = "POI weights (TF-IDF)"
    studies = (HONG_KONG,)
    keywords = "points of interest, amenities, grid, hexagon, urban function, count"

    INPUT = PointLayer("POIs", "Points; a line or polygon stands at its centre.")
    CLASS_FIELD = Field("Class field", "The class or type of each POI.")
    CELL_SIZE = Number("Cell size (m)", "The side of a square cell.")
    ZONES = optional(Layer("Zones", "Your own areas, in place of a grid.", POLYGONS))
    BOUNDARY = optional(
        Layer("Study boundary", "Cells, zones and POIs wholly outside it take no part.", POLYGONS)
    )
    CLASS_MAP = class_map()
    GROUP_OSM_TYPES = group_osm_types()
    NAME_FIELD = optional(
        Field("Name field", "POIs with the same name and class count once if they lie together.")
    )
    CELL_SHAPE = advanced(
        Choice(
            "Cell shape",
            "A hexagon has the area of the square.",
            {"square": "Square", "hexagon": "Hexagon"},
        )
    )
    SAME_PLACE = advanced(Number("Duplicates lie within (m)", "With a name field."))

    OUTPUT = VectorOutput(
        "POI weights",
        "The cells or zones, with their weights.",
        POLYGONS,
        {
            "poi_count": "POIs",
            "dominant": "Class with the highest weight",
            "tfidf_<class>": "TF-IDF of <class>",
        },
    )
    REPORT = ReportOutput("Each class's count, spread and weight.")

    def execute(self) -> None:
        from ...layers.styles import Categories
        from ...reports.built_environment.tfidf import tfidf_report

        pois = self.INPUT.read(self.CLASS_FIELD, self.NAME_FIELD)
        zones = self.ZONES.read(whole=True) if self.ZONES else None
        boundary = self.BOUNDARY.read() if self.BOUNDARY else None
        class_map = read_class_map(self.CLASS_MAP)
        self.project(zones, pois, boundary)
        result = built_environment.poi_tfidf(
            pois, zones, boundary, class_map, progress=self.progress, **self.settings
        )

        style = Categories("dominant", unknown="No POIs")
        if zones:
            self.OUTPUT.extend(zones, result.cells, style)
        else:
            self.OUTPUT.write(result.cells, style)
        self.REPORT.write(tfidf_report, result)
