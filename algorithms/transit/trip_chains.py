from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ...core import transit
from ...core.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY
from ...framework.declarations import Settings
from ...framework.inputs import LINES, POINTS, POLYGONS, Field, Layer, PointLayer
from ...framework.outputs import NumberOutput, ReportOutput, VectorOutput
from ...framework.parameters import Choice, Number, Parameter, Text, advanced, optional
from ...framework.studies import JIMO
from ...framework.time_parameters import TimeParameters
from ...framework.tool import Tool
from .shared.network import NetworkInputs
from .shared.periods import PeriodParameters
from .shared.taps import RailTaps, TapFields, rail_field

if TYPE_CHECKING:
    import pandas as pd

    from ...core.transit.chains.alighting import LastResort
    from ...layers.layer_table import LayerTable
    from ...layers.styles import Graduated

_LAST_RESORTS: dict[LastResort, str] = {
    "similar": "Similar rides, then Poisson",
    "poisson": "Poisson on stops travelled",
    "none": "Leave the ride unplaced",
}
_STAGE = {
    "status": "Placed, or why not",
    "board_stop": "Boarding stop",
    "alight_stop": "Alighting stop",
    "board_time": "Boarding time, with the clock put right",
    "alight_time": "Alighting time",
    "rule": "Alighting rule",
    "confidence": "Confidence in the alighting stop (0 to 1)",
    "timing": "Source of the alighting time",
    "run": "Run or GTFS trip",
    "metres": "Distance ridden (m)",
    "load": "Mean riders on board",
    "journey": "Journey",
    "weight": "Taps that this ride stands for",
    "tied": "Order among taps of the same time is unsure",
}


def _metres(change: str) -> Parameter[float]:
    return advanced(Number(f"{change}: furthest (m)", "Between the two stops."))


def _minutes(change: str, period: str) -> Parameter[float]:
    help = "From alighting to boarding again."
    return advanced(Number(f"{change}: longest, {period} (minutes)", help))


class TransferParameters(Settings):
    dataclass = "transit.TransferLimits"

    BUS_BUS_DISTANCE = _metres("Bus to bus")
    BUS_BUS_PEAK = _minutes("Bus to bus", "peak")
    BUS_BUS_OFF_PEAK = _minutes("Bus to bus", "off-peak")
    SUBURB_DISTANCE = _metres("Bus to bus in the suburbs")
    SUBURB_PEAK = _minutes("Bus to bus in the suburbs", "peak")
    SUBURB_OFF_PEAK = _minutes("Bus to bus in the suburbs", "off-peak")
    BUS_RAIL_DISTANCE = _metres("Bus or rail to rail")
    BUS_RAIL_PEAK = _minutes("Bus or rail to rail", "peak")
    BUS_RAIL_OFF_PEAK = _minutes("Bus or rail to rail", "off-peak")
    RAIL_BUS_DISTANCE = _metres("Rail to bus")
    RAIL_BUS_PEAK = _minutes("Rail to bus", "peak")
    RAIL_BUS_OFF_PEAK = _minutes("Rail to bus", "off-peak")
    WALK_SPEED = advanced(Number("Walking speed (m/s)", "Parts a transfer into walk and wait."))


class TripChains(Tool):
    """Finds where each smart-card ride began and ended, and joins the rides into journeys.

    The boarding stop is where the tap's vehicle stood, once the fare box's clock is put right, or
    else the line's stop nearest to the tap. With no network, a line's stops are where it is
    boarded.

    The alighting stop comes from the first rule that applies: a tap-out; the stop ahead that is
    nearest to the card's next boarding or, for the day's last ride, to its first; the card's most
    used stop ahead; where similar rides ended; a Poisson law on the stops travelled.

    A ride that begins soon after the last one ended, and near there, is a transfer. Riding back
    is a new journey.
    """

    title = "Trip chains from card taps"
    studies = (JIMO,)
    keywords = "smart card, afc, origin destination, alighting, transfers, journeys, load, gtfs"

    INPUT = PointLayer("Taps", "A row for each tap of a card. Positions are optional.")
    tap_fields = TapFields()
    LINE_FIELD = Field("Line field", "The line that was boarded.")
    VEHICLE_FIELD = optional(
        Field("Vehicle field", "The bus or fare box, to find in the arrivals.")
    )
    SEQUENCE_FIELD = optional(Field("Sequence field", "Orders a card's taps that share a time."))
    TAP_STOP_FIELD = advanced(optional(Field("Stop field", "Where taps give their stop's id.")))
    ARRIVALS = optional(Layer("Stop arrivals", "From 'Stop arrivals from vehicle GPS'."))
    ID_MAP = optional(
        Layer(
            "Id map",
            "Two fields: a line or fare box as the taps have it, then its id in the GPS. Where "
            "the two are numbered alike, a field 'kind' says line or vehicle.",
        )
    )
    network = NetworkInputs()
    rail = RailTaps()
    RAIL_ENTRY_FIELD = rail_field("entry", "A stop id or name in the network.", "entry_station")
    RAIL_EXIT_TIME_FIELD = rail_field("exit time", "A date and time.", "exit_time")
    RAIL_EXIT_FIELD = rail_field("exit", "Empty where no exit was recorded.", "exit_station")
    periods = PeriodParameters()
    time_rules = TimeParameters()
    SUBURBS = advanced(
        optional(Layer("Suburbs", "Where the suburban limits on transfers hold.", POLYGONS))
    )
    transfers = TransferParameters()
    WALK_DISTANCE = advanced(
        Number("Longest walk (m)", "From an alighting stop to the next or first boarding.")
    )
    LAST_RESORT = advanced(
        Choice("Where the card gives no clue", "How the alighting stop is chosen.", _LAST_RESORTS)
    )
    WINDOW = advanced(Number("Tap to vehicle (minutes)", "The most between a tap and a call."))
    STOP_DISTANCE = advanced(Number("Tap to stop (m)", "The most between the two."))
    CLOCK_ERROR = advanced(
        Number("Largest clock error (minutes)", "Of a fare box. 0 trusts the clocks.")
    )
    SPEED = advanced(
        Number("Bus speed (km/h)", "Times rides that nothing else does. Rail has twice this.")
    )
    RAIL_LINES = advanced(Text("Rail lines", "With commas between. A GTFS feed names its own."))

    OUTPUT = VectorOutput(
        "Stages", "Each tap, as a line from boarding to alighting.", LINES, _STAGE
    )
    RAIL_STAGES = VectorOutput(
        "Rail stages", "The same for rail taps.", LINES, _STAGE, "on request"
    )
    JOURNEYS = VectorOutput(
        "Journeys",
        "A line from the first stop to the last. The first wait is half the usual headway.",
        LINES,
        {
            "journey": "Journey",
            "card": "Card",
            "day": "Service day",
            "first_stop": "First stop",
            "last_stop": "Last stop",
            "departure": "First boarding",
            "arrival": "Last alighting",
            "minutes": "First boarding to last alighting (minutes)",
            "ride_minutes": "In vehicles (minutes)",
            "metres": "Distance ridden (m)",
            "walk": "Walk at transfers (m)",
            "wait": "Wait, first and at transfers (minutes)",
            "usual_wait": "Wait, as half the headway of each ride (minutes)",
            "transfers": "Transfers",
            "rail_stages": "Stages by rail",
            "load": "Mean riders on board",
            "confidence": "Least confidence of its stages",
            "weight": "Journeys that this one stands for",
        },
        "unless skipped",
    )
    STOP_COUNTS = VectorOutput(
        "Stop counts",
        "Weighted totals over all days, and for the morning and evening peaks, midday and night.",
        POINTS,
        {
            "stop": "Stop",
            "name": "Stop name",
            "boardings": "Boardings",
            "alightings": "Alightings",
            "boardings_<period>": "Boardings, <period>",
            "alightings_<period>": "Alightings, <period>",
        },
        "unless skipped",
    )
    LOADS = VectorOutput(
        "Loads",
        "Each boarded run, from stop to stop. It needs stop arrivals or a timetable.",
        LINES,
        {
            "run": "Run or GTFS trip",
            "vehicle": "Vehicle",
            "line": "Line",
            "direction": "Direction",
            "stop": "Stop",
            "departure": "Departure",
            "boardings": "Boardings",
            "alightings": "Alightings",
            "load": "Riders on leaving",
        },
        "on request",
    )
    REPORT = ReportOutput("What became of each tap, the rules used, and checks on them.")
    PLACED_SHARE = NumberOutput("Share placed", "Of the boardings, those with both stops.")
    BALANCE = NumberOutput("Balance", "Pearson's r between boardings and alightings by stop.")
    EXIT_ACCURACY = NumberOutput(
        "Accuracy with exits hidden", "The share of tap-outs that the rules place within 500 m."
    )

    def execute(self) -> None:
        source = self.network.open()
        taps, rail_taps = self._taps(), self._rail_taps()
        arrivals = self._arrivals(with_geometry=source is None)
        suburbs = self.SUBURBS.read() if self.SUBURBS else None
        self.project(taps if taps.has_geometry else None, source or arrivals, suburbs)
        result = transit.trip_chains(
            taps,
            self.network.build(source) if source else None,
            arrivals=arrivals,
            id_map=self.ID_MAP.read(geometry=False) if self.ID_MAP else None,
            rail_taps=rail_taps,
            suburbs=suburbs,
            progress=self.progress,
            **self.settings,
        )
        del arrivals
        self._write(result, taps, rail_taps)

    def _taps(self) -> LayerTable:
        return self.INPUT.read(
            **self.tap_fields.roles,
            line=self.LINE_FIELD,
            vehicle=self.VEHICLE_FIELD,
            sequence=self.SEQUENCE_FIELD,
            stop=self.TAP_STOP_FIELD,
            whole=True,
        )

    def _rail_taps(self) -> LayerTable | None:
        if self.rail.RAIL_TAPS is None:
            return None
        return self.rail.RAIL_TAPS.read(
            **self.rail.roles,
            entry_station=self.RAIL_ENTRY_FIELD,
            exit_time=self.RAIL_EXIT_TIME_FIELD,
            exit_station=self.RAIL_EXIT_FIELD,
            whole=True,
        )

    def _arrivals(self, with_geometry: bool) -> LayerTable | None:
        if self.ARRIVALS is None:
            return None
        needed = "vehicle", "line", "run", "stop", "arrival", "departure"
        extras = map(self.ARRIVALS.find, ("direction", "metres"))
        return self.ARRIVALS.read(*needed, *extras, geometry=with_geometry)

    def _write(
        self, result: transit.TripChains, taps: LayerTable, rail_taps: LayerTable | None
    ) -> None:
        from ...core.transit.chains.alighting import RULES
        from ...layers.styles import Categories, Graduated
        from ...reports.transit.chains import chains_report

        colours = dict(zip(RULES, (GREEN, BLUE, SKY, ORANGE, PURPLE, GREY), strict=True))
        by_rule = Categories("rule", colours=colours, unknown="Not placed")
        self.OUTPUT.extend(taps, result.stages, by_rule)
        if rail_taps is not None and self.RAIL_STAGES.wanted:
            self.RAIL_STAGES.extend(rail_taps, result.rail_stages, by_rule)
        self.progress.advance(0.85)
        if self.JOURNEYS.wanted:
            self.JOURNEYS.write(result.journeys, Graduated("metres"))
        if self.LOADS.wanted and len(result.loads):
            self.LOADS.write(result.loads, _by_size(result.loads.load, "red"))
        elif self.LOADS.wanted:
            self.progress.warn(
                "There are no loads: no tap was matched to a run or a timetabled trip."
            )
        self.STOP_COUNTS.write(result.stop_counts, _by_size(result.stop_counts.boardings, "blue"))
        self.PLACED_SHARE.set(result.placed_share)
        self.BALANCE.set(result.balance.r)
        self.EXIT_ACCURACY.set(result.exit_accuracy)
        self.REPORT.write(chains_report, result)


def _by_size(counts: pd.Series, ramp: str) -> Graduated:
    """Most counts are small, so quantiles would not set the busy stops apart."""
    from ...layers.styles import Graduated

    most = counts.max()
    edges = {math.ceil(float(f"{most * share:.1g}")) for share in (0.04, 0.12, 0.3, 0.6)}
    breaks = sorted(map(float, {0, *edges, max(math.ceil(most), 1)}))
    return Graduated(str(counts.name), ramp, breaks, sized=True)
