from ...core import mobility
from ...framework.inputs import Field, PointLayer
from ...framework.outputs import NumberOutput, RasterOutput, ReportOutput
from ...framework.studies import BEIJING
from ...framework.tool import Tool
from .shared.surfaces import AreaInputs, InterpolationParameters


class Kriging(Tool):
    """Makes a raster surface from values at points, and says how far it can be trusted.

        estimate = Σ λ z, with Σ λ = 1

    Ordinary kriging picks the weights λ of the nearest values z so that the expected error is
    least. It takes them from a variogram, which tells how unlike values become with distance and
    is fitted to the samples unless you give it. Samples at one location are averaged.

    Each sample is also estimated from the others. The tool warns if that does no better than the
    mean, or if there are under 100 samples. A layer with no CRS is measured in its own units.
    """

    title = "Kriging"
    studies = (BEIJING,)
    keywords = "interpolation, surface, variogram, idw, inverse distance, geostatistics"

    INPUT = PointLayer("Samples", "Points with a value. Lines and polygons count as their centres.")
    FIELD = Field("Value field", "The number to estimate between the samples.")
    area = AreaInputs()
    interpolation = InterpolationParameters()

    OUTPUT = RasterOutput("Surface", "The estimate at the centre of each cell.")
    OUTPUT_ERROR = RasterOutput(
        "Standard error", "Kriging's standard error, in the units of the values.", "on request"
    )
    REPORT = ReportOutput("The variogram, the methods compared, and the leave-one-out errors.")
    RMSE = NumberOutput("Leave-one-out RMSE", "The error of estimating each sample from the rest.")

    def execute(self) -> None:
        from ...reports.mobility.kriging import kriging_report

        samples, area = self.INPUT.read(self.FIELD), self.area
        mask = area.MASK.read() if area.MASK else None
        space = self.project(samples, area.TEMPLATE, mask, allow_no_crs=True)
        surface = mobility.kriging(
            samples,
            extent=area.extent,
            template=area.TEMPLATE,
            mask=mask,
            progress=self.progress,
            **self.settings,
        )

        ramps = {self.OUTPUT: "blue"}
        if self.OUTPUT_ERROR.wanted and self.interpolation.method == "kriging":
            ramps[self.OUTPUT_ERROR] = "purple"
        elif self.OUTPUT_ERROR.wanted:
            self.progress.warn("Inverse distance gives no standard error, so none is written.")
        area.write(surface, ramps, "float64")
        self.RMSE.set(surface.fit.rmse)
        self.REPORT.write(
            kriging_report, surface.fit, self.FIELD, "m" if space.crs else "map units"
        )
