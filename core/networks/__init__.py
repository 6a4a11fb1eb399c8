"""Streets and timetables as networks, and routes through them."""

from typing import TYPE_CHECKING

from ..exports import lazy_exports

if TYPE_CHECKING:
    from .fares import Fares
    from .routing.settings import Routing
    from .transit.gtfs import read_gtfs
    from .transit.network import TransitNetwork
    from .transit.stop_lists import network_from_stops
else:
    __all__, __getattr__, __dir__ = lazy_exports(__name__)
