"""The networks and the settings of the tools that route from door to door."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ....framework.declarations import ParameterSet, Settings
from ....framework.inputs import LINES, Layer
from ....framework.networks import gtfs_file, one_way_field, read_network, read_streets, speed_field
from ....framework.parameters import Choice, Integer, Number, Parameter, Text, advanced, optional

if TYPE_CHECKING:
    from pathlib import Path

    from ....core.networks.transit.network import TransitNetwork
    from ....layers.layer_table import LayerTable


def mode_choice() -> Choice[str]:
    modes = {"transit": "Transit", "walk": "Walk", "bicycle": "Bicycle", "car": "Car"}
    return Choice("Mode", "Transit includes walking, and needs a GTFS feed.", modes)


def scheduler_address() -> Parameter[str]:
    explanation = (
        "The address of a cluster that you trust, such as tcp://host:8786. QGIS needs Dask, from "
        "Install libraries, and the workers need the urbimetry package."
    )
    return advanced(Text("Dask scheduler", explanation))


class NetworkInputs(ParameterSet):
    ROADS = optional(
        Layer(
            "Streets",
            "Centre lines, such as the streets and paths of 'Layers from OpenStreetMap'. Without "
            "them, ways are straight lines with a detour factor.",
            LINES,
        )
    )
    GTFS = optional(gtfs_file("GTFS feed"))
    ONEWAY_FIELD = advanced(one_way_field())
    SPEED_FIELD = speed_field("For cars, in place of the speed limit or that of the road's class.")

    def read(self, *places: LayerTable | None, with_feed: bool) -> dict[str, Any]:
        """`streets` and `network`, on one plane with the places."""
        streets = None
        if self.ROADS:
            streets = read_streets(self.ROADS, self.ONEWAY_FIELD, self.SPEED_FIELD)
        self.job.project([*places, streets])
        return {"streets": streets, "network": self.timetable(self.GTFS if with_feed else None)}

    def timetable(self, path: Path | None, *, with_shapes: bool = False) -> TransitNetwork | None:
        """Once `read` has chosen the plane."""
        return read_network(path, self.job.space, self.job.quiet_progress, with_shapes=with_shapes)


class RoutingParameters(Settings):
    dataclass = "networks.Routing"

    DATE = Text("Date", "As in 2024-03-26. If empty, an ordinary weekday of the feed.")
    DEPARTURE = Text("Departure", "The time of day at which the window opens.", required=True)
    WINDOW = Integer(
        "Window (minutes)", "A trip starts in each minute, and the median counts. 0 is one trip."
    )
    MAX_MINUTES = Number("Longest trip (minutes)", "What takes longer is out of reach.")
    WALK_SPEED = advanced(Number("Walking speed (km/h)", "R5 and r5py assume 3.6."))
    MAX_WALK = advanced(
        Number("Longest walk (m)", "For each walk of a trip by transit. 0 is no limit.")
    )
    MAX_RIDES = advanced(Integer("Most rides", "Vehicles boarded on one trip."))
    BICYCLE_SPEED = advanced(Number("Cycling speed (km/h)", "On footways, people push."))
    DETOUR = advanced(
        Number("Detour factor", "Times the straight line, where there are no streets.")
    )
    STREET_DISTANCE = advanced(
        Number("Furthest from a street (m)", "A place further off has no route.")
    )
