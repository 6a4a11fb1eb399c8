"""How each band of a driver stack is made, so that one band at a time is in memory."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from ...core.arrays import Floats, Geometries
from ...core.errors import InputError
from ...core.growth.distance import distance_to_cells, distance_to_features
from ...core.growth.terrain import light_threshold, slope
from ...core.progress import Progress
from ...layers.crs import reference
from ...layers.layer_table import LayerTable
from ...layers.raster_reader import RasterInput
from ._study_area import StudyArea, named_bands

Driver = tuple[str, Callable[[Progress], Floats]]

_FOOT = 0.3048
_FAR_METRES = 200_000


def drivers_of(
    area: StudyArea,
    tables: Sequence[LayerTable],
    dem: RasterInput | None,
    lights: RasterInput | None,
    threshold: float | None,
    rasters: Sequence[RasterInput],
) -> list[Driver]:
    def as_it_is(raster: RasterInput, band: int, progress: Progress) -> Floats:
        return area.band(raster, band)

    drivers: list[Driver] = [
        (f"distance_{table.name}", partial(_distance_to, area, table, area.geometries(table)))
        for table in tables
    ]
    if dem is not None:
        heights = lru_cache(partial(_heights, area, dem))
        drivers.append(("elevation", lambda progress: heights()))
        drivers.append(("slope", lambda progress: slope(heights(), area.sizes, progress)))
    if lights is not None:
        drivers.append(("distance_lights", partial(_distance_to_lights, area, lights, threshold)))
    bands = named_bands(rasters).items()
    return drivers + [(name, partial(as_it_is, *band)) for name, band in bands]


def _distance_to(
    area: StudyArea, table: LayerTable, shapes: Geometries, progress: Progress
) -> Floats:
    try:
        distance = distance_to_features(shapes, area.grid, area.sizes, progress)
    except InputError as error:
        raise table.error(str(error)) from None
    if (nearest := distance[::16].min()) > _FAR_METRES:
        progress.warn(
            f"Layer '{table.name}' lies {nearest / 1000:,.0f} km from '{area.template.name}'. "
            "Check its CRS."
        )
    return distance


def _heights(area: StudyArea, dem: RasterInput) -> Floats:
    heights, crs = area.band(dem), reference(dem.crs)
    if re.search("ft|foot|feet", dem.unit, re.IGNORECASE):
        area.progress.note(f"The heights of '{dem.name}' are converted from feet.")
        heights *= _FOOT
    elif not dem.unit and crs.IsProjected() and crs.GetLinearUnits() != 1:
        area.progress.warn(
            f"The heights of '{dem.name}' are taken as metres, though its CRS is not in metres. "
            f"If they are feet, multiply them by {_FOOT} in the raster calculator first."
        )
    return heights


def _distance_to_lights(
    area: StudyArea, lights: RasterInput, threshold: float | None, progress: Progress
) -> Floats:
    radiance = area.band(lights)
    threshold = light_threshold(radiance) if threshold is None else threshold
    lit = radiance >= threshold
    if not lit.any():
        raise lights.error(
            f"no area counts as lit: its values run from {np.nanmin(radiance):g} to "
            f"{np.nanmax(radiance):g}. Set a lower LIGHT_THRESHOLD."
        )
    progress.note(f"Lit from a radiance of {threshold:.3g}: {lit.mean():.1%} of the cells.")
    if unknown := np.count_nonzero(np.isnan(radiance)):
        progress.warn(f"'{lights.name}' is nodata in {unknown:,} cells, which count as dark.")
    return distance_to_cells(lit, area.sizes, progress)
