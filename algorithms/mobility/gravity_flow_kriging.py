from ...core import mobility
from ...framework.outputs import RasterOutput, ReportOutput
from ...framework.studies import BEIJING
from ...framework.time_parameters import TimeParameters
from ...framework.tool import Tool
from .shared.flows import FlowInputs, LinkingParameters, places_output
from .shared.surfaces import AreaInputs, InterpolationParameters


class GravityFlowKriging(Tool):
    """Turns stays or trips into surfaces of inflow and outflow, such as drive a growth model.

    It runs Flow network, and then Kriging on each place's inflow and outflow. The surfaces are
    clipped at zero. The tool warns if there are too few places or links for a useful surface, or
    if it does no better than the mean.
    """

    title = "Gravity-flow kriging"
    studies = (BEIJING,)
    keywords = "flow surface, inflow, outflow, mobility, gravity, interpolation"

    flows = FlowInputs()
    linking = LinkingParameters()
    time_rules = TimeParameters()
    area = AreaInputs()
    interpolation = InterpolationParameters()

    INFLOW = RasterOutput("Inflow", "The gravity-weighted flow that arrives.")
    OUTFLOW = RasterOutput("Outflow", "The gravity-weighted flow that leaves.", "unless skipped")
    PLACES = places_output("unless skipped")
    REPORT = ReportOutput("The network that five people or more share, and each surface's fit.")

    def execute(self) -> None:
        from ...layers.styles import flow_style
        from ...reports.mobility.flows import flow_surfaces_report

        area = self.area
        mask = area.MASK.read() if area.MASK else None
        stays, trips = self.flows.read(area.TEMPLATE, mask)
        result = mobility.gravity_flow_kriging(
            stays,
            trips,
            extent=area.extent,
            template=area.TEMPLATE,
            mask=mask,
            progress=self.progress,
            **self.settings,
        )

        fits = {}
        for name, output in (("inflow", self.INFLOW), ("outflow", self.OUTFLOW)):
            if output.wanted:
                surface = getattr(result, name)
                area.write(surface, {output: "red"})
                fits[name] = surface.fit
        places = result.network.places
        self.PLACES.write(places, flow_style(places.inflow, "red"))
        self.REPORT.write(flow_surfaces_report, result.network.network, fits)
