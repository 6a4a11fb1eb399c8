"""Where and how a surface is drawn from points."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING

from ....core import mobility
from ....framework.declarations import ParameterSet, Settings
from ....framework.inputs import POLYGONS, Layer
from ....framework.parameters import Choice, Integer, Number, advanced, optional, seed
from ....framework.raster_inputs import Extent, RasterLayer

if TYPE_CHECKING:
    from ....core.grid import Bounds
    from ....framework.raster_results import RasterResult


class AreaInputs(ParameterSet):
    EXTENT = optional(Extent("Extent", "Left empty, that of the mask, else of the points."))
    TEMPLATE = optional(
        RasterLayer(
            "Template raster", "Its grid and CRS are used, in place of cell size and extent."
        )
    )
    MASK = optional(Layer("Mask", "Cells whose centres lie outside it are left empty.", POLYGONS))

    @property
    def extent(self) -> Bounds | None:
        """On the tool's plane."""
        if self.EXTENT is None or self.TEMPLATE is not None:
            return None
        (bounds, crs), space = self.EXTENT, self.job.space
        return space.bounds_from_crs(bounds, crs if crs and space.crs else self.job.crs)

    def write(
        self, surface: mobility.Surface, ramps: Mapping[RasterResult, str], dtype: str = "float32"
    ) -> None:
        """To the output of the values and perhaps to that of their errors, each with its ramp."""
        from ....layers.styles import Surface

        grid = surface.grid if self.TEMPLATE else self.job.space.own_grid(surface.grid)
        with ExitStack() as stack:
            writers = [
                stack.enter_context(output.open(grid, Surface(ramp), dtype=dtype))
                for output, ramp in ramps.items()
            ]
            for rows, estimates in surface.strips(with_errors=len(writers) > 1):
                for writer, cells in zip(writers, estimates, strict=False):
                    writer.put(cells, rows.start)


class InterpolationParameters(Settings):
    dataclass = "mobility.Interpolation"

    CELL_SIZE = optional(
        Number(
            "Cell size (metres)", "Left empty, a round size that gives 400 to 1,000 cells across."
        )
    )
    METHOD = Choice(
        "Method",
        "Inverse distance is cruder and gives no standard error.",
        {"kriging": "Ordinary kriging", "inverse distance": "Inverse distance"},
    )
    VARIOGRAM = advanced(
        Choice(
            "Variogram model",
            "Choose takes the model with the least leave-one-out error.",
            {
                "": "Choose",
                "spherical": "Spherical",
                "exponential": "Exponential",
                "Gaussian": "Gaussian",
            },
        )
    )
    NUGGET = advanced(
        optional(Number("Nugget", "The semivariance at the least distance. Fitted if left empty."))
    )
    PARTIAL_SILL = advanced(
        optional(Number("Partial sill", "How far the semivariance rises. Fitted if left empty."))
    )
    RANGE = advanced(
        optional(
            Number(
                "Range (metres)",
                "Where the rise ends or, in the exponential and Gaussian models, reaches 95%. "
                "Fitted if left empty.",
            )
        )
    )
    NEIGHBOURS = advanced(
        optional(
            Integer(
                "Nearest points for each cell (0 = all)",
                "Left empty, all of up to 250 points, else the 32 nearest. Give at most 256, or "
                "0 for all of up to 5,000.",
            )
        )
    )
    POWER = advanced(Number("Power of inverse distance", "Weights are 1 / distance to this power."))
    SEED = seed()
