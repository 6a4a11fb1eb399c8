"""The declarations that both stay-point tools share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...framework.inputs import POINTS
from ...framework.outputs import ReportOutput, VectorOutput
from ...framework.parameters import Choice, Number, advanced, optional

if TYPE_CHECKING:
    from ...core.mobility.stay_types import StayRules

_TOWER_PING_PONG_MINUTES = 5.0


class StaySettings:
    DISTANCE = Number(
        "Distance (metres)",
        "How far a person may stray from a stay's first fix. 500 suits towers, 100 to 200 GPS.",
        500,
        positive=True,
    )
    DURATION = Number("Duration (minutes)", "The shortest stay.", 30, positive=True)
    END_RULE = Choice(
        "A stay ends",
        "The second is for devices that sleep when still, whose stays show as silences.",
        {"inside": "At its last fix", "outside": "At the first fix outside"},
    )
    MAX_GAP = advanced(
        Number("Longest silence (minutes)", "A longer one ends a stay.", 1440, positive=True)
    )
    MAX_SPEED = advanced(
        Number(
            "Impossible speed (km/h)",
            "Fixes that leap out of range and back faster than this are left out. 0 keeps them.",
            300,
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

    def stay_rules(self, *, with_places: bool) -> StayRules:
        from ...core.mobility.stay_types import StayRules

        usual = _TOWER_PING_PONG_MINUTES if with_places else 0.0
        return StayRules(
            self.DISTANCE,
            self.DURATION,
            self.MAX_GAP,
            self.END_RULE == "outside",
            self.MAX_SPEED,
            usual if self.PING_PONG is None else self.PING_PONG,
        )
