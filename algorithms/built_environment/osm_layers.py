from pathlib import Path

from qgis.core import QgsProcessingUtils

from ...core import built_environment
from ...core.palette import BLUE, GREY, INDIGO
from ...framework.inputs import LINES, POINTS, POLYGONS, Layer
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import File, advanced, optional
from ...framework.studies import HONG_KONG
from ...framework.tool import Tool

_KIND = {"class": "Class", "type": "OpenStreetMap tag"}
_NAMED = _KIND | {"name": "Name"}
_TAGGED = _NAMED | {"oneway": "One-way tag", "maxspeed": "Speed limit tag", "<key>": "Tag <key>"}


class OsmLayers(Tool):
    """Turns an OpenStreetMap extract into the layers that the built-environment tools take.

    Points of interest (POIs) and land use come in nine classes: commercial, institutional (with
    open space), residential, industrial, transport, other_urban, agriculture, green and water.
    POIs are destinations, whether drawn as points or as areas. Benches, bins and the like are
    not, and nor are stations and their entrances, which would give a station's position away to a
    model that should find it.

    Roads leave out footways, cycleways and service roads, which the streets and paths include. A
    station counts once, however many platforms and entrances it has. The data are © OpenStreetMap
    contributors, under the ODbL.
    """

    title = "Layers from OpenStreetMap"
    studies = (HONG_KONG,)
    keywords = "osm, pbf, import, extract, pois, streets, buildings"

    INPUT = File("OpenStreetMap file", "An extract of the city.", "OpenStreetMap (*.pbf *.osm)")
    TAG_TABLE = advanced(
        optional(
            Layer(
                "Tag table",
                "Your own copy of the plugin's resources/osm_tags.csv. Each row has a layer, a "
                "key, its values (separated by spaces, or * for any) and a class. A value such as "
                "bus=yes is a further tag that the feature must have. The first row "
                "that fits a feature decides, and an empty class keeps it out of that layer.",
            )
        )
    )
    POIS = VectorOutput("POIs", "Destinations.", POINTS, _NAMED)
    ROADS = VectorOutput("Roads", "For densities.", LINES, _TAGGED, "unless skipped")
    STREETS = VectorOutput(
        "Streets and paths", "For travel times and catchments.", LINES, _TAGGED, "unless skipped"
    )
    BUILDINGS = VectorOutput(
        "Buildings",
        "Footprints.",
        POLYGONS,
        _KIND | {"floors": "Floors", "height": "Height (m)"},
        "unless skipped",
    )
    LANDUSE = VectorOutput("Land use", "Areas by use.", POLYGONS, _NAMED, "unless skipped")
    STATIONS = VectorOutput(
        "Stations",
        "Rail and metro stations.",
        POINTS,
        _NAMED | {"station": "Kind of station"},
        "unless skipped",
    )
    BUS_STOPS = VectorOutput("Bus stops", "One for each stop.", POINTS, _NAMED, "unless skipped")
    REPORT = ReportOutput("What the file holds, and how complete its buildings are.")

    def execute(self) -> None:
        from ...core.built_environment.osm.tags import COLUMNS
        from ...layers.crs import LONLAT, reference
        from ...layers.space import Space
        from ...layers.styles import Categories, Graduated, Plain
        from ...layers.writing.drafts import DraftFolder
        from ...reports.built_environment.osm import osm_report

        tags = self.TAG_TABLE.read(*COLUMNS, geometry=False) if self.TAG_TABLE else None
        with DraftFolder(Path(QgsProcessingUtils.tempFolder()), private=True) as folder:
            layers = built_environment.osm_layers(
                self.INPUT, tags, work_folder=folder, progress=self.progress.part(0, 0.9)
            )

        degrees = reference(LONLAT).ExportToWkt()
        self.use_plane(Space(degrees), degrees)
        self.POIS.write(layers.pois, Categories("class"))
        self.ROADS.write(layers.roads, Plain(GREY))
        self.STREETS.write(layers.streets, Plain(GREY, 0.7))
        self.BUILDINGS.write(layers.buildings, Graduated("floors", "purple"))
        self.LANDUSE.write(layers.landuse, Categories("class"))
        self.STATIONS.write(layers.stations, Plain(INDIGO, 1.8))
        self.BUS_STOPS.write(layers.bus_stops, Plain(BLUE, 0.8))
        self.REPORT.write(osm_report, layers)
