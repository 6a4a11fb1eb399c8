from dataclasses import replace

from ...core import accessibility
from ...framework.inputs import TABLE, Field, Layer
from ...framework.networks import FareParameters
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import Choices, Matrix, Number, advanced, optional
from ...framework.time_parameters import TimeParameters
from ...framework.tool import Tool
from ...framework.trip_layer import TripLayer
from .shared.routing import NetworkInputs, RoutingParameters

_MODES = {"walk": "Walk", "bicycle": "Bicycle", "transit": "Transit", "car": "Car"}
_FIELDS = {
    "observation": "Trip",
    "alternative": "Mode",
    "chosen": "Chosen (1 or 0)",
    "available": "Has a route (1 or 0)",
    "time": "Time in the vehicle, or on foot (minutes)",
    "distance": "Distance (m)",
    "cost": "Cost of the trip",
    "walk": "Walk to, between and from vehicles (m)",
    "wait": "Wait (minutes)",
    "total_time": "Door to door (minutes)",
}


class TripAttributes(Tool):
    """Gives a survey's trips the time, cost, walk and wait of every mode, for a logit model.

    The result has a row for each trip and mode, as 'Estimate logit model' takes it. The chosen mode
    is measured as the others are. Transit is the usual journey of a window from each trip's own
    time of day, and has at least one ride. A mode with no route is marked as not available.

    The default fares are in yuan, so give your own.
    """

    title = "Trip attributes by mode"
    keywords = "travel survey, level of service, unchosen alternatives, mode choice, logit, skim"

    INPUT = TripLayer(
        "Survey trips", "Lines, or a table with the coordinates or zones of both ends."
    )
    MODE_FIELD = Field("Mode field", "The mode that was taken.")
    MODE_MAP = Matrix(
        "Meaning of the survey's modes",
        "For codes and unusual words: walk, bicycle, transit, car or taxi, or 'other' to leave "
        "those trips out. On the command line, write the rows in turn: 1,walk,2,car.",
        ("In the survey", "Mode"),
    )
    MODES = Choices("Modes to measure", "A taxi joins them if the survey has trips by one.", _MODES)
    TIME_FIELD = optional(Field("Departure field", "If empty, all leave at the departure below."))
    networks = NetworkInputs()
    routing = RoutingParameters()
    TRANSFER_PENALTY = advanced(
        Number("Transfer penalty (minutes)", "What a further ride must save for people to take it.")
    )
    fares = FareParameters()
    ZONES = advanced(
        optional(Layer("Zones", "For trips that name zones: they count from the centre."))
    )
    ZONE_FIELD = advanced(optional(Field("Zone id field", "As the trips name it.", "ZONES")))
    ORIGIN_FIELD = advanced(optional(Field("Origin zone field", "The id of the origin's zone.")))
    DESTINATION_FIELD = advanced(
        optional(Field("Destination zone field", "The id of the destination's zone."))
    )
    time_rules = TimeParameters()

    OUTPUT = VectorOutput(
        "Choice sets",
        "A row for each trip and mode, with the survey's fields. One that has the name of a new "
        "field gets survey_ in front.",
        TABLE,
        _FIELDS,
    )
    REPORT = ReportOutput("Each mode's share, availability and mean attributes.")

    def execute(self) -> None:
        from ...layers.styles import Plain
        from ...layers.writing.features import renamed
        from ...reports.accessibility.survey import survey_report

        trips = self.INPUT.read(*self.named_fields("INPUT"), whole=True)
        zones = self.ZONES.read(self.ZONE_FIELD) if self.ZONES else None
        streets = self.networks.read(*trips.trip_ends, zones, with_feed=False)["streets"]
        feed = self.networks.GTFS if "transit" in self.MODES else None
        result = accessibility.trip_attributes(
            trips,
            streets=streets,
            network=self.networks.timetable(feed, with_shapes=True),
            zones=zones,
            progress=self.progress,
            **self.settings,
        )

        # A model must find the measured time under that name, and not the reported one.
        clashes = {name: f"survey_{name}" for name in trips.field_names if name.lower() in _FIELDS}
        columns = renamed(trips.columns, [clashes.get(name, name) for name in trips.field_names])
        aliases = trips.aliases | {new: f"{old}, as surveyed" for old, new in clashes.items()}
        survey = replace(trips, columns=columns, aliases=aliases)
        self.OUTPUT.extend(survey, result.choices, Plain(size=0.5), rows=result.trip)
        self.REPORT.write(survey_report, result)
