from ...core import mobility
from ...framework.inputs import LINES, POLYGONS, TABLE, Field, Layer
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import Number, advanced, optional
from ...framework.studies import BEIJING, JIMO
from ...framework.tool import Tool
from ...framework.trip_layer import TripLayer


class AggregateFlows(Tool):
    """Sums links or journeys from zone to zone, as flow lines and as a matrix.

    A line counts from the zone of its first point to that of its last. Flow lines bend to their
    right, so that both directions show, and trips within a zone are a loop. No field of the input
    comes through, so the result carries no user ids.
    """

    title = "Aggregate flows to zones"
    studies = (BEIJING, JIMO)
    keywords = "od matrix, origin, destination, desire lines, flow map, districts"

    INPUT = TripLayer("Links or journeys", "Lines, or a table with the coordinates of both ends.")
    ZONES = Layer("Zones", "Features that share an id are one zone.", POLYGONS)
    ZONE_FIELD = Field("Zone id field", "The name or number of each zone.", "ZONES")
    COUNT_FIELD = optional(
        Field("Count field", "Left empty, count if there is such a field, else 1 for each row.")
    )
    MIN_COUNT = Number(
        "Smallest flow to keep", "Smaller ones are dropped after summing. 5 suits publishing."
    )
    ORIGIN_FIELD = advanced(optional(Field("Origin zone field", "Ids, in place of geometry.")))
    DESTINATION_FIELD = advanced(
        optional(Field("Destination zone field", "Ids, in place of geometry."))
    )
    PERSON_FIELD = advanced(
        optional(
            Field(
                "Traveller field",
                "Tells the report which flows five people share. Left empty, card, or the "
                "number of people on each link.",
            )
        )
    )

    OUTPUT = VectorOutput(
        "Flows between zones",
        "A line per pair of zones and direction.",
        LINES,
        {"origin": "Origin zone", "destination": "Destination zone", "count": "Flow"},
    )
    MATRIX = VectorOutput(
        "Flow matrix",
        "A row per origin and a column per destination. Dropped flows are NULL.",
        TABLE,
        {"origin": "Origin zone", "to_<zone>": "To <zone>"},
        "on request",
    )
    REPORT = ReportOutput("The totals, and the largest flows that five people or more share.")

    def execute(self) -> None:
        from ...layers.styles import flow_style
        from ...reports.mobility.zone_flows import zone_flows_report

        zones, layer = self.ZONES.read(self.ZONE_FIELD), self.INPUT.layer
        fields = [*self.named_fields("INPUT"), *map(layer.find, ("count", "card", "people"))]
        if self.ORIGIN_FIELD or self.DESTINATION_FIELD:
            trips, crs = layer.read(*fields, geometry=False), None
            self.project(zones)
        else:
            trips = self.INPUT.read(*fields)
            self.project(zones, *trips.both_trip_ends())
            crs = trips.both_trip_ends()[0].crs
        result = mobility.aggregate_flows(trips, zones, progress=self.progress, **self.settings)

        self.OUTPUT.write(result.flows, flow_style(result.flows["count"]), crs=crs)
        if self.MATRIX.wanted:
            self.MATRIX.write(result.matrix)
        self.REPORT.write(zone_flows_report, result)
