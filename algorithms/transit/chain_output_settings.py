"""The outputs of `tripchains`."""

from ..inputs import LINES, POINTS
from ..outputs import NumberOutput, ReportOutput, VectorOutput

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


class ChainOutputSettings:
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
