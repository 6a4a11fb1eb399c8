"""Surfaces of inflow and outflow."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..arguments import checked
from ..grid import Bounds
from ..progress import Progress
from ..rasters import Raster
from ..tables.frames import TableLike
from ..tables.table import Table
from ..tables.times.readings import TimeRules
from ..tool_result import ToolResult
from .flows.workflow import FlowNetwork, Linking, flow_network
from .surfaces.fit import Interpolation
from .surfaces.workflow import Surface, SurfaceArea, surface_of, usable_samples

_ENOUGH_LINKS = 1000
_ASIDE = 1e-4
"""In metres. Kriging spikes on a sample, and cells are often centred on the places of a grid."""


@dataclass(frozen=True, repr=False)
class FlowSurfaces(ToolResult):
    network: FlowNetwork
    _area: SurfaceArea
    _interpolation: Interpolation
    _progress: Progress

    @cached_property
    def inflow(self) -> Surface:
        """The gravity-weighted flow that arrives."""
        return self._surface("inflow", self._progress.part(0, 0.5))

    @cached_property
    def outflow(self) -> Surface:
        """That which leaves."""
        return self._surface("outflow", self._progress.part(0.5, 1))

    def _surface(self, name: str, progress: Progress) -> Surface:
        network, source = self.network.network, f"The places' {name}"
        xy, flows = network.places.xy + _ASIDE, network.flows[name].to_numpy()
        samples = usable_samples(xy, flows, self._area, source, progress)
        return surface_of(samples, self._area, self._interpolation, source, progress, floor=0)


@checked
def gravity_flow_kriging(
    stays: TableLike | Iterator[Table] | None = None,
    trips: TableLike | None = None,
    *,
    extent: Bounds | None = None,
    template: Raster | None = None,
    mask: TableLike | None = None,
    linking: Linking = Linking(),
    interpolation: Interpolation = Interpolation(),
    time_rules: TimeRules = TimeRules(),
    progress: Progress | None = None,
) -> FlowSurfaces:
    """Turn stays or trips into surfaces of inflow and outflow, such as drive a growth model.

    It runs `flow_network`, and then `kriging` on each place's flows, clipped at zero.

    Args:
        stays: As for `flow_network`.
        trips: In place of stays.
        extent: As for `kriging`.
        template: The same.
        mask: The same.

    Example:
        >>> stays = pd.DataFrame({"user": "ann", "x": [0, 2000, 0, 3000], "y": [0, 0, 2000, 3000]})
        >>> stays["arrival"] = pd.date_range("2024-03-04 08:00", periods=4, freq="3h")
        >>> result = gravity_flow_kriging(stays, interpolation=Interpolation(cell_size=500))
        >>> result.inflow.values.shape, bool(result.inflow.values.min() >= 0)
        ((7, 7), True)
    """
    progress = progress or Progress.in_python()
    area = SurfaceArea.of(extent, template, mask, progress)
    step = progress.part(0, 0.65)
    network = flow_network(stays, trips, linking=linking, time_rules=time_rules, progress=step)
    if (count := len(network.network.links)) < _ENOUGH_LINKS:
        progress.warn(
            f"{count:,} linked pairs of places are too few for a useful surface: "
            "it shows a few people's habits, not a city's flows."
        )
    return FlowSurfaces(network, area, interpolation, progress.part(0.4, 1))
