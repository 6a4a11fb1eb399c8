"""Land-cover change: drivers, potential, simulation and validation."""

from typing import TYPE_CHECKING

from ..exports import lazy_exports

if TYPE_CHECKING:
    from ..grid import Grid
    from ..rasters import ArrayRaster, BandStack
    from .drivers import growth_drivers
    from .potential.model import GrowthModel
    from .potential.workflow import GrowthPotential, growth_potential
    from .simulation.workflow import GrowthSimulation, simulate_growth
    from .validation.workflow import GrowthScores, validate_growth
else:
    __all__, __getattr__, __dir__ = lazy_exports(__name__)
