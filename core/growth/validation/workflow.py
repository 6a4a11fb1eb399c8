"""Scores a simulated land cover, over the whole map and by district."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ...arguments import checked
from ...grid import NO_CLASS, CellSizes
from ...progress import Progress
from ...rasters import ArrayRaster, Raster
from ...tables.frames import TableLike, as_optional_table
from ...tool_result import ToolResult
from ..class_text import urban_values
from ..cover import Scheme
from ..polygons import cells_of_each
from ..study_area import StudyArea
from .comparison import GrowthValidation


@dataclass(frozen=True, repr=False)
class GrowthScores(ToolResult):
    scores: dict[str, float]
    """`fom` and its parts, `kappa`, `quantity` and `allocation` disagreement, and `nearest_fom`."""
    outcomes: ArrayRaster
    """0 unchanged, 1 miss, 2 false alarm, 3 hit, 4 wrong class, 5 urban at the start."""
    zones: pd.DataFrame | None
    """The scores of each district."""
    zone_names: list[object]
    scheme: Scheme
    validation: GrowthValidation
    sizes: CellSizes


@checked
def validate_growth(
    start: Raster,
    observed: Raster,
    simulated: Raster,
    baseline: Raster | None = None,
    zones: TableLike | None = None,
    restricted: TableLike | Raster | None = None,
    *,
    urban_classes: str | Sequence[int] = "",
    name_field: str | None = None,
    seed: int = 1,
    progress: Progress | None = None,
) -> GrowthScores:
    """Score a simulated land cover against the observed one, above all where land changed.

        figure of merit = hits / (hits + misses + false alarms + wrong hits)

    `nearest_fom` is the score of the same amount of change, put nearest to the gaining class.

    Args:
        start: The map that the simulation grew from.
        observed: What really stood at the end.
        simulated: From `simulate_growth`, or any other model.
        baseline: Another simulation, to measure the gain over.
        zones: Districts. Each is scored on the cells centred in it.
        restricted: The simulation's restricted areas, for nearest first to keep.
        urban_classes: With these, only urban gain counts.
        name_field: The districts' names.

    Example:
        >>> grid = Grid(0, 30, 30, 30, rows=1, columns=5)
        >>> rows = [2, 1, 1, 1, 1], [2, 2, 2, 1, 1], [2, 2, 1, 1, 2]
        >>> maps = (ArrayRaster(np.array([row]), grid) for row in rows)
        >>> round(validate_growth(*maps, urban_classes=[2]).scores["fom"], 3)
        0.333
    """
    progress, urban = progress or Progress.in_python(), urban_values(urban_classes)
    zones = as_optional_table(zones, "districts", progress)
    later = [observed, simulated, *filter(None, [baseline])]
    area = StudyArea.of(start, [*later, restricted], progress)
    shapes = None if zones is None else area.geometries(zones, polygons=True)
    scheme, maps = area.states(urban, start, *later)
    validation = GrowthValidation.of(
        scheme, maps, area.marked(restricted), area.sizes, seed, progress.part(0.2, 0.8)
    )
    outcomes = ArrayRaster(validation.simulated.outcomes, area.grid, "outcomes", NO_CLASS)
    area.count_unknown(maps[0], outcomes.cells != NO_CLASS, "that are nodata on a later map")
    scores = validation.simulated.scores() | {"nearest_fom": validation.nearest.merit()["fom"]}

    by_zone, names = None, list[object]()
    if zones is not None and shapes is not None:
        by_zone = zones.per_row(validation.by_zone(cells_of_each(shapes, area.grid), progress))
        names = list(zones.ids(name_field) if name_field else range(1, len(zones) + 1))
    return GrowthScores(scores, outcomes, by_zone, names, scheme, validation, area.sizes)
