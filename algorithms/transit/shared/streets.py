"""The streets, bus positions and speeds of the tools that route cars."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ....core.errors import InputError
from ....framework.declarations import ParameterSet, Settings
from ....framework.inputs import LINES, Field, Layer, PointLayer
from ....framework.networks import one_way_field, read_streets, speed_field
from ....framework.parameters import Integer, Number, advanced, optional

if TYPE_CHECKING:
    from ....layers.layer_table import LayerTable
    from ....layers.reading.vector_reader import VectorInput


class StreetInputs(ParameterSet):
    ROADS = Layer("Streets", "Centre lines. They join where a vertex of one is on another.", LINES)
    ONEWAY_FIELD = one_way_field()
    GPS = optional(
        PointLayer("Bus positions", "Pings up to three minutes apart, to time streets by.", "GPS_")
    )
    GPS_VEHICLE_FIELD = optional(
        Field("Bus positions: vehicle field", "If empty, 'vehicle' or 'bus'.", "GPS")
    )
    GPS_TIME_FIELD = optional(
        Field("Bus positions: time field", "If empty, 'time' or 'timestamp'.", "GPS")
    )
    SPEED_FIELD = speed_field("Used where no bus runs.")

    def read_streets(self) -> LayerTable:
        return read_streets(self.ROADS, self.ONEWAY_FIELD, self.SPEED_FIELD)

    def read_pings(self) -> LayerTable | None:
        if self.GPS is None:
            return None
        vehicles, times = ["vehicle", "vehicle_id", "bus", "bus_id"], ["time", "timestamp"]
        return self.GPS.read_records(
            vehicle=self.GPS_VEHICLE_FIELD or _needed_field(self.GPS, vehicles, "VEHICLE"),
            time=self.GPS_TIME_FIELD or _needed_field(self.GPS, times, "TIME"),
        )


class DrivingParameters(Settings):
    dataclass = "transit.Driving"

    SPEED = optional(
        Number(
            "Speed where no bus runs (km/h)",
            "If empty, the median of the bus streets in that period. Without bus positions, each "
            "street's speed limit or that of its class, or else 30.",
        )
    )
    SPEED_FACTOR = advanced(Number("Car speed over bus speed", "Above 1 allows for bus stops."))
    PATHS = advanced(
        Integer(
            "Shortest paths to compare",
            "The fastest of them is driven. 0 finds the fastest route of all.",
        )
    )
    STREET_DISTANCE = advanced(
        Number("Furthest from a street (m)", "A trip with an end further off has no route.")
    )


def _needed_field(gps: VectorInput, names: Sequence[str], role: str) -> str:
    found = gps.usual_field(names, f"the {role.lower()}")
    if found is None:
        raise InputError(f"Layer '{gps.name}' has no field '{names[0]}'. Choose GPS_{role}_FIELD.")
    return found
