"""Travel times, what they bring within reach, and what a new line would change."""

from typing import TYPE_CHECKING

from ..exports import lazy_exports

if TYPE_CHECKING:
    from .matrix import TravelTimes, travel_times
    from .reach import Isochrones, isochrones
    from .scenario.workflow import TransitScenario, transit_scenario
    from .survey.workflow import TripAttributes, trip_attributes
    from .zone_access import Accessibility, accessibility
else:
    __all__, __getattr__, __dir__ = lazy_exports(__name__)
