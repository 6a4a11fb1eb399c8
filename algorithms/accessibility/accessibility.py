from __future__ import annotations

from typing import TYPE_CHECKING

from ...core import accessibility
from ...core.errors import InputError
from ...framework.inputs import ANY_GEOMETRY, Field, Fields, Layer, PointLayer
from ...framework.networks import gtfs_file
from ...framework.outputs import NumberOutput, ReportOutput, VectorOutput
from ...framework.parameters import Choice, Number, optional
from ...framework.tool import Tool
from .shared.routing import NetworkInputs, RoutingParameters, mode_choice, scheduler_address

if TYPE_CHECKING:
    from ...layers.layer_table import LayerTable
    from ...layers.reading.vector_reader import VectorInput

_MEASURES = {
    "cumulative": "Cumulative: all within the cutoff",
    "exponential": "Exponential: the nearer, the more it counts",
    "catchment": "Floating catchment: shared among those who compete",
    "nearest": "Nearest: minutes to the first",
}


class Accessibility(Tool):
    """Measures how many jobs, schools or other opportunities each zone reaches, and for whom.

    With t the minutes to a destination, O its opportunities and P a zone's people:

        cumulative = Σ O, where t ≤ cutoff
        exponential = Σ O exp(-decay t)
        floating catchment = Σ O / (Σ P within the cutoff of it), where t ≤ cutoff
        nearest = the least t to any O above 0

    Times are found as 'Travel times' finds them, or come from a matrix. With a scenario's feed, the
    same run gives before, after and the change.
    """

    title = "Accessibility"
    keywords = "jobs, opportunities, equity, gini, palma, 2sfca, gravity, 15-minute city, scenario"

    ZONES = PointLayer("Zones", "Polygons, which count from their centres, or points.")
    ZONE_FIELD = optional(Field("Zone id field", "Needed with a matrix.", "ZONES"))
    OPPORTUNITIES = Fields("Opportunities", "Counts, such as jobs.", "ZONES", required=False)
    DESTINATIONS = optional(
        PointLayer(
            "Destinations", "Where the opportunities lie, if not in the zones.", "DESTINATION_"
        )
    )
    DESTINATION_OPPORTUNITIES = Fields(
        "Destinations: opportunities",
        "If empty, those named above, or else each destination counts as one.",
        "DESTINATIONS",
        required=False,
    )
    DESTINATION_FIELD = optional(
        Field("Destinations: id field", "Needed with a matrix.", "DESTINATIONS")
    )
    MEASURE = Choice("Measure", "A floating catchment needs the population.", _MEASURES)
    CUTOFF = Number("Cutoff (minutes)", "A trip of just this time is within it.")
    DECAY = optional(
        Number("Decay (per minute)", "If empty, what halves the weight at the cutoff.")
    )
    POPULATION_FIELD = optional(
        Field("Population field", "Without it, every zone weighs the same in the report.", "ZONES")
    )
    GROUP_FIELD = optional(
        Field("Group field", "A class, or a number such as income, to compare by.", "ZONES")
    )
    MODE = mode_choice()
    networks = NetworkInputs()
    SCENARIO_GTFS = optional(
        gtfs_file("Scenario: GTFS feed", "The whole changed network, as 'Transit scenario' makes.")
    )
    MATRIX = optional(
        Layer(
            "Matrix, in place of routing",
            "With the fields origin, destination and minutes, or from_id, to_id and travel_time.",
        )
    )
    routing = RoutingParameters()
    SCHEDULER = scheduler_address()

    OUTPUT = VectorOutput(
        "Accessibility",
        "The zones; NULL for one that cannot be routed, or reaches no nearest.",
        ANY_GEOMETRY,
        {
            "access_<field>": "Access to <field>",
            "scenario_<field>": "Access to <field> in the scenario",
            "change_<field>": "Change in access to <field>",
        },
    )
    REPORT = ReportOutput("Accessibility by population and group, its inequality, and who gains.")
    MEAN = NumberOutput("Mean accessibility", "Of the first opportunity, over the population.")
    GINI = NumberOutput("Gini index", "Of the same: 0 where all have as much as each other.")

    def execute(self) -> None:
        from ...core.accessibility.zone_access import SCENARIO_NEEDS_ROUTING
        from ...layers.styles import Graduated
        from ...reports.accessibility.zone_access import accessibility_report

        names = self.OPPORTUNITIES
        own = self.ZONE_FIELD, self.POPULATION_FIELD, self.GROUP_FIELD
        zones = self.ZONES.read(*own, *([] if self.DESTINATIONS else names), whole=True)
        destinations = None
        if self.DESTINATIONS:
            names = self.DESTINATION_OPPORTUNITIES or names
            destinations = self.DESTINATIONS.read(self.DESTINATION_FIELD, *names)
        if self.MATRIX is None:
            times = self.networks.read(zones, destinations, with_feed=self.MODE == "transit")
        elif self.SCENARIO_GTFS:
            raise InputError(SCENARIO_NEEDS_ROUTING)
        else:
            times = {"matrix": _read_matrix(self.MATRIX)}
            if self.networks.GTFS or self.networks.ROADS:
                self.progress.warn("The times come from MATRIX, so ROADS and GTFS are not used.")
        settings = self.settings
        settings["opportunities"] = names
        result = accessibility.accessibility(
            zones,
            destinations,
            **times,
            scenario=self.networks.timetable(self.SCENARIO_GTFS),
            progress=self.progress,
            **settings,
        )

        first, is_time = result.fields[0], self.MEASURE == "nearest"
        style = Graduated(f"access_{first}", "red" if is_time else "blue")
        if self.SCENARIO_GTFS:
            style = Graduated(f"change_{first}", "diverging", reverse=not is_time)
        self.OUTPUT.extend(zones, result.zones, style)
        self.MEAN.set(result.summary["mean"].iloc[0])
        self.GINI.set(result.summary.gini.iloc[0])
        self.REPORT.write(accessibility_report, result, self.MEASURE, bool(self.POPULATION_FIELD))


def _read_matrix(matrix: VectorInput) -> LayerTable:
    from ...core.accessibility.given_matrix import USUAL_FIELDS

    fields = [matrix.find(*names) or names[0] for names in USUAL_FIELDS.values()]
    return matrix.read(*fields, geometry=False)
