"""The stays or trips of every tool that builds a flow network."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from ....core.errors import InputError
from ....framework.declarations import ParameterSet, Settings
from ....framework.inputs import POINTS, Field, PointLayer
from ....framework.outputs import VectorOutput
from ....framework.parameters import Choice, Number, Text, advanced, optional
from ....framework.trip_layer import TripLayer

if TYPE_CHECKING:
    from ....core.mobility.flows.gravity import Decay
    from ....framework.outputs import Made
    from ....layers.layer_table import LayerTable
    from ....layers.reading.vector_reader import VectorInput
    from ....layers.space import Located

_DECAYS: dict[Decay, str] = {
    "exponential": "Exponential: exp(-α d)",
    "power": "Power law: d to the power -α",
    "Gaussian": "Gaussian: exp(-α d²)",
}


class FlowInputs(ParameterSet):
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
    TRIPS = optional(TripLayer("Trips", "Lines from origin to destination, in place of stays."))
    COUNT_FIELD = optional(Field("Trip count field", "Left empty, each counts once.", "TRIPS"))
    TRIP_TIME_FIELD = advanced(optional(Field("Trip time field", "For periods.", "TRIPS")))
    PERSON_FIELD = advanced(
        optional(
            Field("Traveller field", "Without it, the report shows no link or place.", "TRIPS")
        )
    )

    def read(
        self, *others: Located | None
    ) -> tuple[Iterator[LayerTable] | None, LayerTable | None]:
        """The stays in parts, and the trips, on one plane with the tool's other inputs."""
        if self.INPUT is not None and self.TRIPS is None:
            return self._stays(self.INPUT, others), None
        if self.INPUT is not None or self.TRIPS is None:
            raise InputError("Give either stays (INPUT) or trips (TRIPS).")
        trips = self.TRIPS.read(
            count=self.COUNT_FIELD, time=self.TRIP_TIME_FIELD, person=self.PERSON_FIELD
        )
        self.job.project([*trips.both_trip_ends(), *others])
        return None, trips

    def _stays(self, layer: VectorInput, others: Sequence[Located | None]) -> Iterator[LayerTable]:
        departure = self.END_FIELD or layer.find("departure")
        if departure and not self.END_FIELD:
            layer.progress.note(f"Stays end at their field '{departure}'.")
        roles = {
            "user": self.USER_FIELD or "user",
            "arrival": self.TIME_FIELD or "arrival",
            "departure": departure,
            "place": self.PLACE_FIELD,
        }
        parts = layer.read_parts(*roles.values())
        first = next(parts)
        space, crs = self.job.project([first, *others]), first.crs

        def on_plane(part: LayerTable) -> LayerTable:
            part.roles, part.crs, part.space = roles, crs, space
            return part

        return map(on_plane, chain([first], parts))


class LinkingParameters(Settings):
    dataclass = "mobility.Linking"

    PLACE_SIZE = Number("Grid size for places (metres)", "Where there is no place field.")
    DECAY = Number("Distance decay α (0 = fit)", "For distances in kilometres.")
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
