from ..inputs import LINES, TABLE, Field
from ..outputs import ReportOutput, VectorOutput
from ..parameters import optional
from ..studies import JIMO
from ..tool import Tool
from ..trip_layer import TripLayer
from .road_settings import RoadSettings

_FIELDS = {
    "car_minutes": "Time by car (minutes)",
    "car_distance": "Distance by car (m)",
    "bus_timed": "Share of the route timed by buses",
}


class _Trips:
    INPUT = TripLayer("Trips", "Lines such as journeys, or a table with the place of both ends.")
    TIME_FIELD = optional(
        Field(
            "Departure field",
            "Decides which period's speeds hold. If empty, a field named 'departure', or else "
            "the speeds of the whole day.",
        )
    )


class CarRoutes(Tool, _Trips, RoadSettings):
    """Finds how long and how far each trip would be by car, at the speeds of the buses.

    A street's speed is the median of the buses that move along it, for each direction and for the
    morning peak, midday, the evening peak and the night. A trip runs between the points of the
    streets nearest to its ends, and takes the fastest of its three shortest paths. One-way streets
    are honoured; turns cost nothing.
    """

    title = "Car routes and times"
    studies = (JIMO,)
    keywords = "k shortest paths, routing, driving, travel time, network, skim, origin destination"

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
        import numpy as np

        from ...core.tables.times import Times
        from ...core.transit.road_speeds import measured_lanes
        from ...layers.styles import Graduated
        from ...reports.transit.car_routes import routes_report
        from ._roads import RoadTables, usual_field
        from ._taps import read_times

        field = self.TIME_FIELD or usual_field(self.INPUT.layer, ["departure"], "the departure")
        trips, roads = self.INPUT.read(field, whole=True), RoadTables(self)
        times = Times(np.full(len(trips), np.nan), None)
        if field:
            times = read_times(trips, field, self.time_rules, "")
        ends = self.INPUT.both_ends(trips)
        space, period = self.space(*ends, roads.streets, roads.gps), roads.periods_of(times)
        origin, destination = (end.xy(space) for end in ends)
        self.progress.left_out(np.isnan(origin + destination)[:, 0].sum(), "trips with no line")
        router = roads.router(space, times, self.progress.part(0.05, 0.3))
        step = self.progress.part(0.3, 0.95)
        routes = router.route(origin, destination, period, step, with_lines=self.ROUTES.wanted)
        if np.isnan(routes.metres).all():
            raise trips.error(
                f"no trip has a route on '{roads.streets.name}'. Check that the two cover the "
                "same area, and that the streets join."
            )

        values = routes.minutes, routes.metres, routes.measured_share
        columns, style = dict(zip(_FIELDS, values, strict=True)), Graduated("car_minutes", "red")
        self.OUTPUT.extend(trips, columns, style)
        if self.ROUTES.wanted:
            lines_driven = space.shapes(routes.lines, ends[0].crs)
            self.ROUTES.extend(trips, columns, style, shapes=lines_driven)
        if self.SPEEDS.wanted and roads.gps:
            speeds, lines = measured_lanes(router.roads.graph, router.speeds)
            self.SPEEDS.write(speeds, space.shapes(lines, roads.streets.crs), Graduated("speed"))
        self.REPORT.write(routes_report, routes, period, router.speeds)
