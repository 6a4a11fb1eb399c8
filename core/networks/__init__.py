"""Streets and timetables as networks, and routes through them."""

from typing import TYPE_CHECKING

from ..exports import lazy_exports

if TYPE_CHECKING:
    from .gtfs import read_gtfs
    from .stop_lists import network_from_stops
    from .transit_network import TransitNetwork
else:
    __all__, __getattr__, __dir__ = lazy_exports(__name__)
