"""Zone clustering, variable screening and travel surveys."""

from typing import TYPE_CHECKING

from ..exports import lazy_exports

if TYPE_CHECKING:
    from .clustering.workflow import ZoneClusters, two_step_cluster
    from .screening import Screening, screen_variables
    from .survey.workflow import TravelProfile, travel_profile
    from .trip_zones import TripZones, attach_zones
else:
    __all__, __getattr__, __dir__ = lazy_exports(__name__)
