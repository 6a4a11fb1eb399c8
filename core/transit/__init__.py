"""Smart-card taps and vehicle positions: runs, trip chains, commuters and their choices."""

from typing import TYPE_CHECKING

from ..exports import lazy_exports

if TYPE_CHECKING:
    from .arrivals.workflow import StopArrivals, stop_arrivals
    from .chains.journeys import TransferLimits
    from .chains.results import TripChains
    from .chains.workflow import trip_chains
    from .commuters import Commuters, find_commuters
    from .driving import CarRoutes, Driving, car_routes
    from .mode_choice.workflow import ChoiceSets, choice_sets
    from .periods import Periods
else:
    __all__, __getattr__, __dir__ = lazy_exports(__name__)
