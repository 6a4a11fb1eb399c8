"""The declarations of every tool that builds a flow network."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...framework.inputs import POINTS, Field, PointLayer
from ...framework.outputs import Made, VectorOutput
from ...framework.parameters import Choice, Number, Text, advanced, optional
from ...framework.time_parameters import TimeParameters
from ...framework.trip_layer import TripLayer

if TYPE_CHECKING:
    from ...core.mobility.gravity import Decay

_DECAYS: dict[Decay, str] = {
    "exponential": "Exponential: exp(-α d)",
    "power": "Power law: d to the power -α",
    "Gaussian": "Gaussian: exp(-α d²)",
}


class FlowSettings:
    """`_flows.py` does the work."""

    time_rules = TimeParameters()

    INPUT = optional(PointLayer("Stays", "From Stay points, or other visits. Or give trips."))
    USER_FIELD = optional(Field("User field", "Left empty, user.", default="user"))
    TIME_FIELD = optional(Field("Arrival field", "Left empty, arrival.", default="arrival"))
    END_FIELD = optional(
        Field(
            "Departure field",
            "Lets a night's stay count on both days. Left empty, departure if there is one.",
        )
    )
    PLACE_FIELD = optional(Field("Place field", "Such as the tower. Left empty, a grid is used."))
    PLACE_SIZE = Number(
        "Grid size for places (metres)", "Where there is no place field.", 500, least=1
    )
    DECAY = Number("Distance decay α (0 = fit)", "For distances in kilometres.", 0, most=100)
    TRIPS = optional(TripLayer("Trips", "Lines from origin to destination, in place of stays."))
    COUNT_FIELD = optional(Field("Trip count field", "Left empty, each counts once.", "TRIPS"))
    TRIP_TIME_FIELD = advanced(optional(Field("Trip time field", "For periods.", "TRIPS")))
    PERSON_FIELD = advanced(
        optional(
            Field("Traveller field", "Without it, the report shows no link or place.", "TRIPS")
        )
    )
    LINK_RULE = advanced(
        Choice(
            "Link",
            "Which of one person's stays in a day are linked.",
            {"pairs": "Every pair of stays", "consecutive": "Consecutive stays only"},
        )
    )
    DECAY_FUNCTION = advanced(Choice("Decay function", "How strength falls off.", _DECAYS))
    PERIODS = advanced(
        Text(
            "Periods of the day",
            "Such as 07:00-10:00, 16:30-19:00. Each gets fields of its own. A link between "
            "stays is timed by the arrival at its destination.",
        )
    )


def places_output(made: Made, more: dict[str, str] | None = None) -> VectorOutput:
    fields = {
        "place": "Place",
        "degree": "Links in and out",
        "inflow": "Inflow",
        "outflow": "Outflow",
        "inflow_<period>": "Inflow, <period>",
        "outflow_<period>": "Outflow, <period>",
        **(more or {}),
    }
    return VectorOutput("Places", "A point per place, with no user ids.", POINTS, fields, made)
