from ...core import zones
from ...framework.inputs import POLYGONS, TABLE, Field, Fields, Layer
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import Choice, Matrix, Number, Switch, Text, advanced, optional
from ...framework.studies import JINAN
from ...framework.time_parameters import TimeParameters
from ...framework.tool import Tool
from ...framework.trip_layer import TripLayer

_TIME_UNITS = {
    "": "From the values",
    "hours": "Hours (8.25)",
    "hhmm": "Hours and minutes (815)",
    "minutes": "Minutes (495)",
    "seconds": "Seconds (29700)",
}
_DUPLICATES = {"": "Drop where ids show the same trip", "drop": "Drop", "keep": "Keep"}


class TravelProfile(Tool):
    """Describes a travel survey: mode shares, distances, times, departures and purposes.

        share of a mode = Σ weights of its trips / Σ weights of all trips

    Duplicates, trips with no mode or weight, and trips with an end outside the study area are
    left out and counted by cause. A trip that lacks another value still counts in every figure
    that does not need it. Negative distances and times count as unknown.
    """

    title = "Travel profile"
    studies = (JINAN,)
    keywords = "survey, mode share, modal split, trip length, peak hour, cleaning, binning"

    INPUT = TripLayer("Trips", "A row for each trip.")
    MODE_FIELD = Field("Mode field", "Names or codes.")
    DISTANCE_FIELD = optional(Field("Distance field", "In any unit, which the results keep."))
    DISTANCE_UNIT = Text("Unit of the distances", "For the report's labels, such as km.")
    DURATION_FIELD = optional(Field("Travel time field (minutes)", "How long the trip took."))
    TIME_FIELD = optional(Field("Departure time field", "A time of day, with or without a date."))
    PURPOSE_FIELD = optional(Field("Purpose field", "Names or codes."))
    WEIGHT_FIELD = optional(Field("Weight field", "How many trips each row stands for."))
    FIELDS = Fields("Other fields to break modes down by", "Such as age or cars.", required=False)
    BOUNDARY = optional(Layer("Study area", "Needs the trips' geometry or coordinates.", POLYGONS))
    NAMES = advanced(
        Matrix("Names for codes", "Codes with the same name are merged.", ("Field", "Code", "Name"))
    )
    BANDS = advanced(
        Matrix("Bands", "Such as 18, 24, 40, 60, 70 for age.", ("Field", "Upper limits"))
    )
    DUPLICATES = advanced(
        Choice(
            "Rows equal in every field",
            "Two trips can be alike, so by default they are dropped only if the table has a field "
            "such as trip_id, or one such as person_id and a departure time is given.",
            _DUPLICATES,
        )
    )
    COMPLETE_ONLY = advanced(
        Switch("Drop trips that lack any value", "In any of the fields chosen here.")
    )
    TIME_UNIT = advanced(Choice("Departure times in numbers are", "Shown for 08:15.", _TIME_UNITS))
    DAY_START = advanced(Number("Such numbers count from (hour)", "3 for minutes since 03:00."))
    time_rules = TimeParameters()

    OUTPUT = VectorOutput(
        "Mode shares",
        "A row for each mode. Shares, means and medians are weighted.",
        TABLE,
        {
            "mode": "Mode",
            "trips": "Trips surveyed",
            "weighted": "Weighted trips",
            "share": "Share (0 to 1)",
            "mean_distance": "Mean distance (the input's unit)",
            "median_distance": "Median distance (the input's unit)",
            "mean_minutes": "Mean travel time (minutes)",
            "median_minutes": "Median travel time (minutes)",
            "peak_hour": "Hour with most departures",
        },
    )
    CLEANED = VectorOutput(
        "Cleaned trips",
        "The trips that were used, with their bands numbered from 1.",
        TABLE,
        {"band_<field>": "Band of <field>"},
        "on request",
    )
    REPORT = ReportOutput("Tables and plots by mode, and the cleaning by cause.")

    def execute(self) -> None:
        from ...layers.styles import Plain
        from ...reports.zones.travel import travel_report

        in_rows = (row[0] for row in self.NAMES + self.BANDS)
        trips = self.INPUT.read(*self.named_fields("INPUT"), *in_rows, whole=True)
        boundary = self.BOUNDARY.read() if self.BOUNDARY else None
        if boundary is not None:
            self.project(boundary, *trips.trip_ends)
        result = zones.travel_profile(trips, boundary, progress=self.progress, **self.settings)

        self.OUTPUT.write(result.modes.rename_axis("mode").reset_index())
        if self.CLEANED.wanted:
            self.CLEANED.extend(
                trips, result.cleaned, Plain(), rows=result.cleaned.index.to_numpy()
            )
        self.REPORT.write(travel_report, result)
