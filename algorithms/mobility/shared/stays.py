"""What both stay-point tools ask and write."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ....core.palette import BLUE, GREY, ORANGE
from ....framework.declarations import ParameterSet
from ....framework.inputs import POINTS
from ....framework.outputs import ReportOutput, VectorOutput
from ....framework.parameters import Choice, Number, advanced, optional

if TYPE_CHECKING:
    import pandas as pd


class StayParameters(ParameterSet):
    DISTANCE = Number(
        "Distance (metres)",
        "How far a person may stray from a stay's first fix. 500 suits towers, 100 to 200 GPS.",
    )
    DURATION = Number("Duration (minutes)", "The shortest stay.")
    END_RULE = Choice(
        "A stay ends",
        "The second is for devices that sleep when still, whose stays show as silences.",
        {"inside": "At its last fix", "outside": "At the first fix outside"},
    )
    MAX_GAP = advanced(Number("Longest silence (minutes)", "A longer one ends a stay."))
    MAX_SPEED = advanced(
        Number(
            "Impossible speed (km/h)",
            "Fixes that leap out of range and back faster than this are left out. 0 keeps them.",
        )
    )
    PING_PONG = advanced(
        optional(
            Number(
                "Tower ping-pong (minutes)",
                "Fixes that leap out of range and are back this soon are left out. Left empty, "
                "it is 5 with a place field and otherwise 0, which keeps them.",
            )
        )
    )

    OUTPUT = VectorOutput(
        "Stay points",
        "A point per stay. They can identify people, so keep them as safe as the records.",
        POINTS,
        {
            "user": "User",
            "arrival": "Arrival",
            "departure": "Departure",
            "minutes": "Duration (minutes)",
            "fixes": "Number of fixes",
            "place": "Place stayed longest at",
            "activity": "Home, work or other",
        },
    )
    REPORT = ReportOutput("Stays by activity, length and hour, in classes of five people or more.")

    def write(self, parts: "Iterable[pd.DataFrame]") -> None:
        from ....layers.styles import Categories

        legend = {"home": "Home", "work": "Work", "other": "Other"}
        colours = {"home": ORANGE, "work": BLUE, "other": GREY}
        self.OUTPUT.write_parts(parts, Categories("activity", legend, colours, whole_legend=True))
