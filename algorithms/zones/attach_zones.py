from ...core import zones
from ...framework.inputs import LINES, TABLE, Field, Fields, Layer
from ...framework.outputs import VectorOutput
from ...framework.parameters import Number, advanced, optional
from ...framework.studies import NANJING
from ...framework.tool import Tool
from ...framework.trip_layer import TripLayer

_FIELDS = {
    "o_<field>": "Origin: <field>",
    "d_<field>": "Destination: <field>",
    "distance": "Straight-line distance (m)",
    "intrazonal": "Distance is the zone's typical one",
}


class AttachZones(Tool):
    """Gives each trip or person the fields of the zones at both ends, and the distance between.

    An end is found by its zone id, whether that is stored as text or as a number. With no id it
    is found by its coordinates: the ends of a line, a point, or the X and Y fields among the
    advanced parameters. One end alone, such as the home, will do.

    The distance is a straight line between the trip's coordinates, or else between the zones'
    centroids. A trip inside one zone that cannot be measured gets

        distance = 0.51 √(area of the zone)

    which is the mean distance between two points in a circle of that area.
    """

    title = "Attach zones to trips"
    studies = (NANJING,)
    keywords = "join, origin, destination, home, work, taz, survey, intrazonal, desire lines"

    INPUT = TripLayer("Trips or persons", "A table, lines from origin to destination, or points.")
    ZONES = Layer("Zones", "Polygons. To match by id, centroids or a table will do.")
    FIELDS = Fields("Zone fields to attach", "Such as indicators and the cluster.", "ZONES")
    ZONE_FIELD = optional(Field("Zone id field", "Needed to match by id.", "ZONES"))
    ORIGIN_FIELD = optional(Field("Origin zone field", "The id of the origin or home zone."))
    DESTINATION_FIELD = optional(
        Field("Destination zone field", "The id of the destination or work zone.")
    )
    INTRAZONAL_FACTOR = advanced(
        Number(
            "Intrazonal factor",
            "Times the root of the zone's area or, for centroids, the distance to the nearest.",
        )
    )

    OUTPUT = VectorOutput(
        "Trips with zones", "Every row, with NULL where an end has no zone.", TABLE, _FIELDS
    )
    DESIRE_LINES = VectorOutput(
        "Desire lines", "The same rows as straight lines.", LINES, _FIELDS, "on request"
    )

    def execute(self) -> None:
        from ...layers.styles import Graduated, Plain

        trips = self.INPUT.read(*self.named_fields("INPUT"), whole=True)
        areas = self.ZONES.read(*self.named_fields("ZONES"))
        if areas.has_geometry:
            self.project(areas, *trips.trip_ends)
        result = zones.attach_zones(trips, areas, progress=self.progress, **self.settings)

        style = Graduated("distance") if "distance" in result.trips else Plain()
        self.OUTPUT.extend(trips, result.trips, style)
        if self.DESIRE_LINES.wanted:
            crs = trips.crs or areas.crs
            self.DESIRE_LINES.extend(trips, result.desire_lines, Plain(size=0.35), crs=crs)
