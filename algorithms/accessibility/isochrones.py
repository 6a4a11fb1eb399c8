from ...core import accessibility
from ...framework.inputs import POLYGONS, PointLayer
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import Text
from ...framework.tool import Tool
from .shared.routing import NetworkInputs, RoutingParameters, mode_choice


class Isochrones(Tool):
    """Draws the land that is reached from each point within some minutes.

    It is the land near the streets reached, with the blocks between them filled in, so it stops at
    a river or a railway. Times are found as 'Travel times' finds them. Each polygon takes in those
    of the shorter limits.
    """

    title = "Isochrones"
    keywords = "service area, catchment, walkshed, drive time, reach, 15-minute city"

    INPUT = PointLayer("Points", "Where trips start. A zone counts from its centre.")
    LIMITS = Text("Limits (minutes)", "Separated by commas.", required=True)
    MODE = mode_choice()
    networks = NetworkInputs()
    routing = RoutingParameters()

    OUTPUT = VectorOutput(
        "Isochrones",
        "A polygon for each point and limit, with the point's fields.",
        POLYGONS,
        {"minutes": "Within (minutes)", "area_km2": "Area (km²)"},
    )
    REPORT = ReportOutput("The area that is reached within each limit.")

    def execute(self) -> None:
        from ...layers.styles import Categories, ramp_colours
        from ...reports.accessibility.isochrones import isochrones_report

        points = self.INPUT.read(whole=True)
        result = accessibility.isochrones(
            points,
            **self.networks.read(points, with_feed=self.MODE == "transit"),
            progress=self.progress,
            **self.settings,
        )

        limits = result.areas.minutes.unique().tolist()
        legend = {limit: f"Within {limit:g} minutes" for limit in limits}
        style = Categories(
            "minutes", legend, dict(zip(limits, ramp_colours(len(limits)), strict=True))
        )
        self.OUTPUT.extend(points, result.areas, style, rows=result.point)
        self.REPORT.write(isochrones_report, result)
