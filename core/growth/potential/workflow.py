"""From two land-cover maps to the potential of each cell to change."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from ...arguments import checked
from ...grid import NO_CLASS
from ...progress import Progress
from ...rasters import BandStack, Raster
from ...tool_result import ToolResult
from ...within import Within
from ..class_text import urban_values
from ..study_area import StudyArea, as_list, named_bands
from .features import Landscape, rich_features, study_features
from .model import GrowthModel
from .training import GrowthTraining, TrainingSettings, train


@dataclass(frozen=True, repr=False)
class GrowthPotential(ToolResult):
    potential: BandStack
    """Each cell's probability of change, as in `potential["Urban"]`, or a band for each class."""
    model: GrowthModel
    auc: float
    """On blocks left out. Of several classes, the mean by land gained."""
    training: GrowthTraining


@checked
def growth_potential(
    start: Raster,
    end: Raster,
    drivers: Raster | Sequence[Raster] = (),
    *,
    urban_classes: str | Sequence[int] = "",
    learner: Literal["boosted", "network", "linear", "forest"] = "boosted",
    years: Annotated[float | None, Within(positive=True)] = None,
    neighbourhoods: Literal["rich", "study"] = "rich",
    stays_per_gain: Annotated[float, Within(least=0.1)] = 5,
    seed: int = 1,
    progress: Progress | None = None,
) -> GrowthPotential:
    """Learn from two land-cover maps where land turns urban, or where each class gains land.

    Each cell's potential comes from a model that left its block of the map out.

    Args:
        start: The earlier land cover.
        end: The later one, with the same class values.
        drivers: Numbers as they stood at the earlier date. Each band is a driver.
        urban_classes: New urban land gets the first. With none, every class may change.
        learner: Boosted trees, a neural network, a logit or a random forest.
        years: Between the maps, so that a simulation can project to a year.
        neighbourhoods: "rich" is every class and driver at several sizes of window; "study" is
            urban land in 5 x 5 cells.
        stays_per_gain: The unchanged cells in the sample, for each that changed.

    Example:
        >>> radius, grid = np.hypot(*np.mgrid[-40:40, -40:40]), Grid(0, 2400, 30, 30, 80, 80)
        >>> before, after = (ArrayRaster(np.where(radius < r, 2, 1), grid) for r in (15, 20))
        >>> growth_potential(before, after, urban_classes=[2]).auc > 0.99
        True
    """
    progress, urban = progress or Progress.in_python(), urban_values(urban_classes)
    bands = named_bands(as_list(drivers))
    area = StudyArea.of(start, [end, *as_list(drivers)], progress)
    scheme, (before, after) = area.states(urban, start, end)
    landscape = Landscape(scheme, before, [area.band(*band) for band in bands.values()])
    area.count_unknown(before, landscape.measured, "where a driver is nodata")
    area.count_unknown(before, after != NO_CLASS, f"where '{end.name}' is nodata")

    features = rich_features if neighbourhoods == "rich" else study_features
    settings = TrainingSettings(learner, features, stays_per_gain, seed)
    training = train(
        landscape, after, list(bands), area.sizes, years or 0, settings, progress.part(0.05, 0.55)
    )
    makers = {
        scheme.names[target]: partial(training.model.potential, landscape, target, held_out=True)
        for target in scheme.targets
    }
    potential = BandStack("potential", start, makers, progress.part(0.55, 1))
    return GrowthPotential(potential, training.model, training.auc, training)
