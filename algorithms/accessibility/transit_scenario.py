from __future__ import annotations

from typing import TYPE_CHECKING

from ...core import accessibility
from ...core.errors import InputError
from ...core.palette import RED
from ...framework.inputs import LINES, POINTS, Layer, PointLayer
from ...framework.networks import gtfs_file
from ...framework.outputs import FileOutput, ReportOutput, VectorOutput
from ...framework.parameters import Choice, Number, Text, advanced, optional
from ...framework.tool import Tool

if TYPE_CHECKING:
    from ...layers.layer_table import LayerTable
    from ...layers.reading.vector_reader import VectorInput

_VEHICLES = {"metro": "Metro", "tram": "Tram", "bus": "Bus", "rail": "Train"}


class TransitScenario(Tool):
    """Adds drawn lines to a GTFS feed, and closes or thins out its own.

    The result is a whole feed, for the scenario of 'Accessibility' or for any other tool. A new
    line runs both ways on every day of the feed. It has a headway and no fixed times, so riders
    wait half of that.

    Changes name a line by its number or id, one on each row:

        close 12, 14
        25: headway x 2
        33: headway 20
    """

    title = "Transit scenario"
    keywords = "gtfs, new line, metro, tram, brt, what if, service cuts, edit feed, headway"

    GTFS = optional(gtfs_file("GTFS feed", "If empty, the new lines are the whole feed."))
    LINES = optional(
        Layer(
            "New lines",
            "A feature for each. Fields named 'name', 'headway' and 'speed' give it its own.",
            LINES,
        )
    )
    STATIONS = optional(
        PointLayer(
            "New stations",
            "Each line calls at those within 200 m of it. A field 'name' names them.",
            "STATION_",
        )
    )
    SPACING = Number("Stop spacing (m)", "Without stations: evenly, with a stop at each end.")
    HEADWAY = Number("Headway (minutes)", "The time between vehicles.")
    SPEED = Number("Speed (km/h)", "From end to end, with the time at stops included.")
    CHANGES = Text(
        "Changes to existing lines", "Such as 'close 12' or '25: headway x 2'.", lines=True
    )
    HOURS = advanced(Text("Hours of service", "In which the new trips start.", required=True))
    VEHICLE = advanced(
        Choice("Kind of vehicle", "Metros and trains take the rail fare.", _VEHICLES)
    )

    OUTPUT = FileOutput("Scenario feed", "A whole GTFS feed.", "GTFS feeds (*.zip)", "always")
    STOPS = VectorOutput(
        "New stops",
        "Those of the new lines.",
        POINTS,
        {
            "stop": "Stop id",
            "name": "Stop name",
            "line": "Line name",
            "metres": "Along the line (m)",
        },
        "unless skipped",
    )
    REPORT = ReportOutput("The new lines, and the trips that the others lose.")

    def execute(self) -> None:
        import numpy as np

        from ...layers.crs import LONLAT, reference
        from ...layers.space import Space
        from ...layers.styles import Plain
        from ...reports.accessibility.scenario import scenario_report

        if (
            self.GTFS
            and self.OUTPUT.destination
            and self.OUTPUT.destination.path.parent == self.GTFS
        ):
            raise InputError("OUTPUT would count as one more feed in GTFS. Save it elsewhere.")
        lines = _read(self.LINES, "name", "headway", "speed")
        stations = _read(self.STATIONS, "name") if lines else None
        space = self.project(lines, stations)
        if lines is None:
            degrees = reference(LONLAT).ExportToWkt()
            self.use_plane(Space(degrees), degrees)
        result = accessibility.transit_scenario(
            self.GTFS,
            lines,
            stations,
            to_degrees=lambda x, y: tuple(space.to_crs(np.column_stack([x, y]), LONLAT).T),
            progress=self.progress.part(0, 0.6),
            **self.settings,
        )

        self.OUTPUT.write_with(lambda path: result.save(path, self.progress.part(0.6, 0.6)))
        self.STOPS.write(result.stops, Plain(RED, 1.4))
        self.REPORT.write(scenario_report, result)


def _read(source: VectorInput | None, *names: str) -> LayerTable | None:
    if source is None:
        return None
    return source.read(*(source.usual_field([name], f"the {name}") for name in names))
