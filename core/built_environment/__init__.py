"""Land use, points of interest, streets, buildings and transit-oriented development."""

from typing import TYPE_CHECKING

from ..exports import lazy_exports

if TYPE_CHECKING:
    from .apportioning.workflow import Apportioned, apportion
    from .osm.workflow import OsmLayers, osm_layers
    from .poi_weights import PoiWeights, poi_tfidf
    from .ridership.workflow import RidershipForecast, forecast_ridership
    from .sites.workflow import StationSites, station_sites
    from .stations.workflow import StationAreas, station_areas
    from .tod.workflow import TodPotential, tod_potential
    from .zone_indicators import ZoneIndicators, built_environment
    from .zone_mix import ZoneMix, land_use_mix
else:
    __all__, __getattr__, __dir__ = lazy_exports(__name__)
