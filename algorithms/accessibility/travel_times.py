from ...core import accessibility
from ...framework.inputs import TABLE, Field, PointLayer
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import optional
from ...framework.tool import Tool
from .shared.routing import NetworkInputs, RoutingParameters, mode_choice, scheduler_address


class TravelTimes(Tool):
    """Finds the time from door to door between every origin and every destination.

    By transit, a trip starts in each minute of the window and the median counts. It includes the
    walks, the first wait, and a minute to board each vehicle. Walking all the way counts where it
    is quicker, but like every walk of such a trip only up to the longest walk. Cars drive at the
    speed limit, or the usual speed of the road's class, and lose no time in traffic or to parking.

    A pair that is out of reach has no row.
    """

    title = "Travel times"
    keywords = "matrix, skim, origin destination, od, routing, gtfs, raptor, r5, walk, cycle, drive"

    ORIGINS = PointLayer("Origins", "Points, or zones, which count from their centres.")
    ORIGIN_FIELD = optional(Field("Origin id field", "If empty, the feature's number.", "ORIGINS"))
    DESTINATIONS = optional(PointLayer("Destinations", "If empty, the origins.", "DESTINATION_"))
    DESTINATION_FIELD = optional(
        Field("Destination id field", "If empty, the feature's number.", "DESTINATIONS")
    )
    MODE = mode_choice()
    networks = NetworkInputs()
    routing = RoutingParameters()
    SCHEDULER = scheduler_address()

    OUTPUT = VectorOutput(
        "Travel times",
        "A row for each pair within reach. Transit has the parts of the time, and the other modes "
        "the distance.",
        TABLE,
        {
            "origin": "Origin id",
            "destination": "Destination id",
            "minutes": "Door to door (minutes)",
            "walk_minutes": "Walking (minutes)",
            "wait_minutes": "Waiting (minutes)",
            "ride_minutes": "In vehicles (minutes)",
            "rides": "Vehicles boarded",
            "distance": "Distance (m)",
        },
    )
    REPORT = ReportOutput("How many pairs are within reach, and how long they take.")

    def execute(self) -> None:
        from ...core.accessibility.matrix import FEWER_PAIRS
        from ...reports.accessibility.travel_times import travel_times_report

        origins = self.ORIGINS.read(self.ORIGIN_FIELD)
        destinations = self.DESTINATIONS.read(self.DESTINATION_FIELD) if self.DESTINATIONS else None
        self.OUTPUT.require_room(len(origins) * len(destinations or origins), FEWER_PAIRS)
        result = accessibility.travel_times(
            origins,
            destinations,
            **self.networks.read(origins, destinations, with_feed=self.MODE == "transit"),
            progress=self.progress.part(0, 0.8),
            **self.settings,
        )

        self.OUTPUT.write_parts(result.parts())
        self.REPORT.write(travel_times_report, result)
