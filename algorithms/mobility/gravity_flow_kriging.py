from ...framework.outputs import RasterOutput, ReportOutput
from ...framework.studies import BEIJING
from ...framework.tool import Tool
from .flow_settings import FlowSettings, places_output
from .surface_settings import SurfaceSettings

_ENOUGH_LINKS = 1000
# In metres. Kriging spikes on a sample, and cells are often centred on the places of a grid.
_ASIDE = 1e-4


class GravityFlowKriging(Tool, FlowSettings, SurfaceSettings):
    """Turns stays or trips into surfaces of inflow and outflow, such as drive a growth model.

    It runs Flow network, and then Kriging on each place's inflow and outflow. The surfaces are
    clipped at zero. The tool warns if there are too few places or links for a useful surface, or
    if it does no better than the mean.
    """

    title = "Gravity-flow kriging"
    studies = (BEIJING,)
    keywords = "flow surface, inflow, outflow, mobility, gravity, interpolation"

    INFLOW = RasterOutput("Inflow", "The gravity-weighted flow that arrives.")
    OUTFLOW = RasterOutput("Outflow", "The gravity-weighted flow that leaves.", "unless skipped")
    PLACES = places_output("unless skipped")
    REPORT = ReportOutput("The network that five people or more share, and each surface's fit.")

    def execute(self) -> None:
        from ...layers.layer_table import LayerTable
        from ...layers.space import Space
        from ...reports.mobility.flows import flow_surfaces_report
        from ._flows import read_network
        from ._surfaces import SurfaceFrame

        frames = []

        def space_of(points: LayerTable) -> Space:
            frames.append(SurfaceFrame.of(self, points))
            return frames[0].space

        mapped = read_network(self, space_of, self.progress.part(0, 0.4))
        network, fits = mapped.network, {}
        if len(network.links) < _ENOUGH_LINKS:
            self.progress.warn(
                f"{len(network.links):,} linked pairs of places are too few for a useful surface: "
                "it shows a few people's habits, not a city's flows."
            )
        for name, output, start in (("inflow", self.INFLOW, 0.4), ("outflow", self.OUTFLOW, 0.7)):
            if output.wanted:
                fits[name] = frames[0].draw(
                    network.places.xy + _ASIDE,
                    network.flows[name].to_numpy(),
                    f"The places' {name}",
                    output,
                    self.progress.part(start, start + 0.3),
                    at_least_zero=True,
                    ramp="red",
                )
        mapped.write_places(self.PLACES)
        self.REPORT.write(flow_surfaces_report, network, fits)
