"""Stay points, flow networks and kriging."""

from typing import TYPE_CHECKING

from ..exports import lazy_exports

if TYPE_CHECKING:
    from .files.file_stays import open_records
    from .flow_surfaces import FlowSurfaces, gravity_flow_kriging
    from .flows.workflow import FlowNetwork, Linking, flow_network
    from .flows.zone_flows import ZoneFlows, aggregate_flows
    from .stays.types import Stays
    from .stays.workflow import FileStays, stay_points, stay_points_files
    from .surfaces.fit import Interpolation
    from .surfaces.workflow import Surface, kriging
else:
    __all__, __getattr__, __dir__ = lazy_exports(__name__)
