from ...core import transit
from ...framework.inputs import LINES, TABLE, Field
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import optional
from ...framework.studies import JIMO
from ...framework.time_parameters import TimeParameters
from ...framework.tool import Tool
from ...framework.trip_layer import TripLayer
from .shared.periods import PeriodParameters
from .shared.streets import DrivingParameters, StreetInputs

_FIELDS = {
    "car_minutes": "Time by car (minutes)",
    "car_distance": "Distance by car (m)",
    "bus_timed": "Share of the route timed by buses",
}


class CarRoutes(Tool):
    """Finds how long and how far each trip would be by car, at the speeds of the buses.

    A street's speed is the median of the buses that move along it, for each direction and for the
    morning peak, midday, the evening peak and the night. A trip runs between the points of the
    streets nearest to its ends, and takes the fastest of its three shortest paths. One-way streets
    are honoured; turns cost nothing.
    """

    title = "Car routes and times"
    studies = (JIMO,)
    keywords = "k shortest paths, routing, driving, travel time, network, skim, origin destination"

    INPUT = TripLayer(
        "Trips", "Lines such as journeys, or a table with the coordinates of both ends."
    )
    TIME_FIELD = optional(
        Field(
            "Departure field",
            "Decides which period's speeds hold. If empty, a field named 'departure', or else "
            "the speeds of the whole day.",
        )
    )
    streets = StreetInputs()
    driving = DrivingParameters()
    periods = PeriodParameters()
    time_rules = TimeParameters()

    OUTPUT = VectorOutput(
        "Trips by car", "The trips; NULL where there is no route.", TABLE, _FIELDS
    )
    ROUTES = VectorOutput("Routes", "The same, along the streets.", LINES, _FIELDS, "on request")
    SPEEDS = VectorOutput(
        "Street speeds",
        "A line for each direction of a street that buses timed.",
        LINES,
        {"speed": "Speed (km/h)", "speed_<period>": "Speed, <period> (km/h)"},
        "on request",
    )
    REPORT = ReportOutput("Times, distances and speeds by period.")

    def execute(self) -> None:
        from ...layers.styles import Graduated
        from ...reports.transit.car_routes import routes_report

        departure = self.TIME_FIELD or self.INPUT.layer.usual_field(["departure"], "the departure")
        trips = self.INPUT.read(departure=departure, whole=True)
        streets, pings = self.streets.read_streets(), self.streets.read_pings()
        self.project(*trips.both_trip_ends(), streets, pings)
        result = transit.car_routes(
            trips,
            streets,
            pings,
            with_lines=self.ROUTES.wanted,
            progress=self.progress,
            **self.settings,
        )

        style = Graduated("car_minutes", "red")
        self.OUTPUT.extend(trips, result.trips[list(_FIELDS)], style)
        self.ROUTES.extend(trips, result.trips, style)
        if self.SPEEDS.wanted and pings:
            self.SPEEDS.write(result.speeds, Graduated("speed"), crs=streets.crs)
        self.REPORT.write(routes_report, result)
