from ...framework.inputs import Field, PointLayer
from ...framework.outputs import NumberOutput, RasterOutput, ReportOutput
from ...framework.studies import BEIJING
from ...framework.tool import Tool
from .surface_settings import SurfaceSettings


class SampleSettings:
    """Apart from the tool, so that the dialog lists these first."""

    INPUT = PointLayer("Samples", "Points with a value. Lines and polygons count as their centres.")
    FIELD = Field("Value field", "The number to estimate between the samples.")


class Kriging(Tool, SampleSettings, SurfaceSettings):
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

    OUTPUT = RasterOutput("Surface", "The estimate at the centre of each cell.")
    OUTPUT_ERROR = RasterOutput(
        "Standard error", "Kriging's standard error, in the units of the values.", "on request"
    )
    REPORT = ReportOutput("The variogram, the methods compared, and the leave-one-out errors.")
    RMSE = NumberOutput("Leave-one-out RMSE", "The error of estimating each sample from the rest.")

    def execute(self) -> None:
        from ...reports.mobility.kriging import kriging_report
        from ._surfaces import SurfaceFrame

        samples = self.INPUT.read(self.FIELD)
        values = samples.numbers(self.FIELD)
        frame = SurfaceFrame.of(self, samples, allow_no_crs=True)
        fit = frame.draw(
            samples.xy(),
            values,
            f"Layer '{samples.name}', field '{self.FIELD}'",
            self.OUTPUT,
            self.progress,
            error_output=self.OUTPUT_ERROR,
            dtype="float64",
        )
        self.RMSE.set(fit.rmse)
        self.REPORT.write(kriging_report, fit, self.FIELD, "m" if frame.space.crs else "map units")
