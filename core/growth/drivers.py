"""The drivers of growth: distances, terrain and other rasters, on the land cover's grid."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial

import numpy as np

from ..arguments import checked
from ..arrays import Floats, Geometries
from ..errors import InputError
from ..progress import Progress
from ..rasters import BandStack, Raster
from ..tables.frames import TableLike, as_table
from ..tables.names import unique_names
from ..tables.table import Table
from .distance import distance_to_cells, distance_to_features
from .study_area import Band, StudyArea, named_bands
from .terrain import otsu_threshold, slope

_FOOT = 0.3048
_FAR_METRES = 200_000


@checked
def growth_drivers(
    template: Raster,
    distance_to: Mapping[str, TableLike] | Sequence[Table] = (),
    dem: Raster | None = None,
    night_lights: Raster | None = None,
    rasters: Sequence[Raster] = (),
    *,
    light_threshold: float | None = None,
    progress: Progress | None = None,
) -> BandStack:
    """Build a stack of named drivers on the land cover's grid.

    Args:
        template: The land cover.
        distance_to: Tables by name. Each gives `distance_<name>`, in metres from a cell's centre.
        dem: Heights in metres, for `elevation` and `slope` (degrees).
        night_lights: Radiance, for `distance_lights`, in metres to the nearest lit cell.
        rasters: Other numbers. Each band keeps its name.
        light_threshold: The least radiance of a lit cell. By default Otsu's split.

    Example:
        >>> cover = ArrayRaster(np.ones((2, 3)), Grid(0, 60, 30, 30, rows=2, columns=3))
        >>> centre = pd.DataFrame({"x": [15], "y": [45]})
        >>> growth_drivers(cover, {"centre": centre})["distance_centre"].round()
        array([[ 0., 30., 60.],
               [30., 42., 67.]], dtype=float32)
    """
    progress = progress or Progress.in_python()
    if isinstance(distance_to, Mapping):
        distance_to = [as_table(data, name, progress) for name, data in distance_to.items()]
    area = StudyArea.of(template, [dem, night_lights, *rasters], progress)

    drivers: list[tuple[str, Callable[[Progress], Floats]]] = [
        (f"distance_{table.name}", partial(_distance_to, area, table, area.geometries(table)))
        for table in distance_to
    ]
    if dem is not None:
        heights = lru_cache(partial(_heights, area, dem))
        drivers.append(("elevation", lambda step: heights()))
        drivers.append(("slope", lambda step: slope(heights(), area.sizes, step)))
    if night_lights is not None:
        to_lights = partial(_distance_to_lights, area, night_lights, light_threshold)
        drivers.append(("distance_lights", to_lights))
    drivers += [(name, partial(_band, area, band)) for name, band in named_bands(rasters).items()]
    if not drivers:
        raise InputError("Give at least one of DISTANCE_TO, DEM, NIGHT_LIGHTS and RASTERS.")
    names = unique_names(name for name, _ in drivers)
    progress.note(f"Bands: {', '.join(names)}.")
    makers = {name: make for name, (_, make) in zip(names, drivers, strict=True)}
    return BandStack("drivers", template, makers, progress)


def _band(area: StudyArea, band: Band, progress: Progress) -> Floats:
    return area.band(*band)


def _distance_to(area: StudyArea, table: Table, shapes: Geometries, progress: Progress) -> Floats:
    with table.naming_errors():
        distance = distance_to_features(shapes, area.grid, area.sizes, progress)
    if (nearest := distance[::16].min()) > _FAR_METRES:
        progress.warn(
            f"Layer '{table.name}' lies {nearest / 1000:,.0f} km from '{area.template.name}'. "
            "Check its CRS."
        )
    return distance


def _heights(area: StudyArea, dem: Raster) -> Floats:
    heights = area.band(dem)
    if re.search("ft|foot|feet", dem.unit, re.IGNORECASE):
        area.progress.note(f"The heights of '{dem.name}' are converted from feet.")
        heights *= _FOOT
    elif not dem.unit and dem.has_crs_in_feet:
        area.progress.warn(
            f"The heights of '{dem.name}' are taken as metres, though its CRS is not in metres. "
            f"If they are feet, multiply them by {_FOOT} in the raster calculator first."
        )
    return heights


def _distance_to_lights(
    area: StudyArea, lights: Raster, threshold: float | None, progress: Progress
) -> Floats:
    radiance = area.band(lights)
    threshold = otsu_threshold(radiance) if threshold is None else threshold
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
