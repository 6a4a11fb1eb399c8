"""The declarations of every tool that makes a surface from points."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...framework.inputs import POLYGONS, Layer
from ...framework.parameters import Choice, Integer, Number, advanced, optional, seed
from ...framework.raster_inputs import Extent, Raster

if TYPE_CHECKING:
    from ...core.mobility.surface_fit import SurfaceRecipe


class SurfaceSettings:
    """`_surfaces.py` does the work."""

    CELL_SIZE = optional(
        Number(
            "Cell size (metres)",
            "Left empty, a round size that gives 400 to 1,000 cells across.",
            least=1e-6,
        )
    )
    EXTENT = optional(Extent("Extent", "Left empty, that of the mask, else of the points."))
    TEMPLATE = optional(
        Raster("Template raster", "Its grid and CRS are used, in place of cell size and extent.")
    )
    MASK = optional(Layer("Mask", "Cells whose centres lie outside it are left empty.", POLYGONS))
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
                positive=True,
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
    POWER = advanced(
        Number("Power of inverse distance", "Weights are 1 / distance to this power.", 2, most=10)
    )
    SEED = seed()

    def surface_recipe(self, floor: float) -> SurfaceRecipe:
        from ...core.mobility.surface_fit import SurfaceRecipe

        variogram = self.VARIOGRAM or None, self.NUGGET, self.PARTIAL_SILL, self.RANGE
        kriging = self.METHOD == "kriging"
        return SurfaceRecipe(kriging, *variogram, self.NEIGHBOURS, self.POWER, self.SEED, floor)
