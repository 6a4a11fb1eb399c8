from ..inputs import POLYGONS, TABLE, Field, Fields, Layer
from ..outputs import ReportOutput, VectorOutput
from ..parameters import Text, optional
from ..studies import JINAN
from ..tool import Tool
from ..trip_layer import TripLayer
from .cleaning_settings import CleaningSettings


class TravelProfile(CleaningSettings, Tool):
    """Describes a travel survey: mode shares, distances, times, departures and purposes.

        share of a mode = Σ weights of its trips / Σ weights of all trips

    Duplicates, trips with no mode or weight, and trips with an end outside the study area are
    left out and counted by cause. A trip that lacks another value still counts in every figure
    that does not need it. Negative distances and times count as unknown, and so does a code
    such as 999 or 9999 that is over twice any other value.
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
        from ...core.zones.travel_profile import mode_table
        from ...layers.styles import Plain
        from ...reports.zones.travel import travel_report
        from ._survey import read_survey

        fields = [self.MODE_FIELD, self.DISTANCE_FIELD, self.DURATION_FIELD, self.TIME_FIELD]
        fields += [self.PURPOSE_FIELD, self.WEIGHT_FIELD, *self.FIELDS]
        fields += [row[0] for row in self.NAMES + self.BANDS]
        table = self.INPUT.read(*fields, whole=True)
        survey, bands = read_survey(self, table)
        modes = mode_table(survey, self.progress.part(0.7, 0.8))

        self.OUTPUT.write(modes.rename_axis("mode").reset_index())
        self.CLEANED.extend(table, bands, Plain(), rows=survey.rows.nonzero()[0])
        if self.REPORT.wanted:
            shown = survey.without_rare_answers(table.likely_people())
            if shown.mode is not survey.mode:
                modes = mode_table(shown, self.progress.part(0.8, 0.9))
            self.REPORT.write(travel_report, shown, modes)
