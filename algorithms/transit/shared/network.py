"""The transit network, from GTFS or from a layer of stops."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....core import networks
from ....core.errors import InputError
from ....framework.declarations import ParameterSet
from ....framework.inputs import Field, PointLayer
from ....framework.networks import gtfs_file, on_plane
from ....framework.parameters import optional

if TYPE_CHECKING:
    from ....core.networks.transit.gtfs import Feed
    from ....layers.layer_table import LayerTable


class NetworkInputs(ParameterSet):
    GTFS = optional(gtfs_file("Network: GTFS feed", "Give this or a layer of stops."))
    STOPS = optional(
        PointLayer("Network: stops", "A feature for each stop of each line.", prefix="STOP_")
    )
    STOP_FIELD = optional(Field("Stops: id field", "The stop's id.", "STOPS"))
    STOP_LINE_FIELD = optional(Field("Stops: line field", "The line that calls there.", "STOPS"))
    STOP_DIRECTION_FIELD = optional(
        Field("Stops: direction field", "Without it, each line runs both ways.", "STOPS")
    )
    STOP_ORDER_FIELD = optional(
        Field("Stops: order field", "Without it, the order of the features counts.", "STOPS")
    )

    def open(self) -> Feed | LayerTable | None:
        """Far enough to know where it lies, which helps to choose the tool's plane."""
        from ....core.networks.transit.gtfs import Feed

        if self.GTFS and self.STOPS:
            raise InputError("Give the network as a feed (GTFS) or as stops (STOPS), not as both.")
        if self.GTFS:
            return Feed(self.GTFS, self.job.progress)
        if self.STOPS is None:
            return None
        if not (self.STOP_FIELD and self.STOP_LINE_FIELD):
            raise InputError(
                f"Layer '{self.STOPS.name}': choose its id field (STOP_FIELD) and its line field "
                "(STOP_LINE_FIELD)."
            )
        return self.STOPS.read(
            stop=self.STOP_FIELD,
            line=self.STOP_LINE_FIELD,
            direction=self.STOP_DIRECTION_FIELD,
            order=self.STOP_ORDER_FIELD,
        )

    def build(self, source: Feed | LayerTable) -> networks.TransitNetwork:
        """On the tool's plane."""
        from ....core.networks.transit.gtfs import Feed

        if isinstance(source, Feed):
            return on_plane(source, self.job.space)
        return networks.network_from_stops(source, progress=self.job.progress)
