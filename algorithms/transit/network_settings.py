"""The transit network. Read with `NetworkSource`, in `_network.py`."""

from ..inputs import Field, PointLayer
from ..parameters import File, optional


class NetworkSettings:
    GTFS = optional(
        File(
            "Network: GTFS feed",
            "A ZIP file, or the stops.txt in a folder. Give this or a layer of stops.",
            "GTFS feeds (*.zip stops.txt)",
        )
    )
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
