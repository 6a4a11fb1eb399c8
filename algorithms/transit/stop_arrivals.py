from __future__ import annotations

from typing import TYPE_CHECKING

from ...core import transit
from ...core.errors import InputError
from ...framework.inputs import LINES, POINTS, Field, PointLayer
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import Number, advanced, optional
from ...framework.studies import JIMO
from ...framework.time_parameters import TimeParameters
from ...framework.tool import Tool
from .shared.network import NetworkInputs
from .shared.periods import PeriodParameters

if TYPE_CHECKING:
    from ...layers.layer_table import LayerTable
    from ...layers.space import Located


class StopArrivals(Tool):
    """Turns vehicle GPS into runs, with the arrival and departure at each stop.

    It needs no trip id or direction. The pings of each vehicle are matched to the ways that its
    line runs, so both directions, loops, short turns and detours are told apart. Times between
    pings are interpolated along the way, and a stop that is passed without halting is listed
    too. A layover belongs to the first stop of the next run.
    """

    title = "Stop arrivals from vehicle GPS"
    studies = (JIMO,)
    keywords = "avl, bus, gtfs, headway, speed, map matching, runs"

    INPUT = PointLayer("Vehicle positions", "GPS pings, up to a few minutes apart, in any order.")
    VEHICLE_FIELD = Field("Vehicle field", "The bus or tram that sent each ping.")
    TIME_FIELD = Field("Time field", "The date and time of each ping.")
    LINE_FIELD = Field("Line field", "The line's id in the network, or its GTFS short name.")
    DATE_FIELD = advanced(optional(Field("Date field", "Where the time field holds no date.")))
    network = NetworkInputs()
    periods = PeriodParameters()
    time_rules = TimeParameters()
    STOP_RADIUS = advanced(
        Number("Stop radius (m)", "A vehicle is at a stop this far before and after it.")
    )
    REACH = advanced(Number("Distance from the route (m)", "Pings further off are ignored."))
    LONGEST_GAP = advanced(Number("Longest gap (minutes)", "A longer silence ends a run."))

    OUTPUT = VectorOutput(
        "Stop arrivals",
        "A point for each stop of each run.",
        POINTS,
        {
            "vehicle": "Vehicle",
            "line": "Line",
            "direction": "Direction",
            "run": "Run",
            "stop": "Stop",
            "arrival": "Arrival",
            "departure": "Departure",
            "metres": "Distance along the line (m)",
            "headway": "Headway (minutes)",
        },
    )
    SEGMENTS = VectorOutput(
        "Headways and speeds",
        "Medians from each stop to the next, over the day and for the morning and evening peaks, "
        "midday and night. Speeds include the time at stops.",
        LINES,
        {
            "line": "Line",
            "direction": "Direction",
            "from_stop": "From stop",
            "to_stop": "To stop",
            "metres": "Length (m)",
            "runs": "Runs",
            "speed": "Speed (km/h)",
            "headway": "Headway (minutes)",
            "speed_<period>": "Speed, <period> (km/h)",
            "headway_<period>": "Headway, <period> (minutes)",
        },
        "unless skipped",
    )
    REPORT = ReportOutput("Runs, headways and speeds by line, and a time-distance chart.")

    def execute(self) -> None:
        from ...core.transit.ids import NO_NETWORK
        from ...layers.styles import Categories, Graduated
        from ...reports.transit.arrivals import arrivals_report

        source = self.network.open()
        if source is None:
            raise InputError(NO_NETWORK)
        # The pings get no name here, so that the method can free them once they are matched.
        result = transit.stop_arrivals(
            self._pings(source), self.network.build(source), progress=self.progress, **self.settings
        )

        self.OUTPUT.write(result.arrivals, Categories("line"))
        if self.SEGMENTS.wanted:
            self.SEGMENTS.write(result.segments, Graduated("speed"))
        self.REPORT.write(arrivals_report, result)

    def _pings(self, network: Located) -> LayerTable:
        pings = self.INPUT.read_records(
            vehicle=self.VEHICLE_FIELD,
            time=self.TIME_FIELD,
            date=self.DATE_FIELD,
            line=self.LINE_FIELD,
        )
        self.project(pings, network)
        return pings
