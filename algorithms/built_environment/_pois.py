"""The cells and the POIs of a study area."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely

from ...core.arrays import Floats, Geometries
from ...core.built_environment.cells import cells_over, extent_of
from ...core.errors import InputError
from ...core.geometry.duplicates import repeated
from ...core.geometry.overlay import Overlay, zone_sums
from ...core.geometry.strays import strays
from ...core.progress import Progress
from ...core.tables.names import folded
from ...layers.layer_table import LayerTable
from ...layers.space import Space
from ._zones import NO_OVERLAP, amounts_in_zones, leave_out, zone_shapes

if TYPE_CHECKING:
    from .poi_tfidf import PoiTfIdf

_STRAY_CELLS = 4


def count_pois(
    tool: "PoiTfIdf", pois: LayerTable, classes: pd.Categorical, zones: LayerTable | None
) -> tuple[Space, Geometries, Floats]:
    """The cells or zones, and a row of counts for each; NaN for a zone that takes no part."""
    limit, part = tool.BOUNDARY.read() if tool.BOUNDARY else None, tool.progress.part
    space = tool.project(zones, pois, limit)
    xy, boundary = pois.xy(), limit.geometries() if limit else None
    causes = {"with no geometry": np.isnan(xy[:, 0]), "with no class": classes.isna()}
    if boundary is not None:
        causes["outside the boundary"] = zone_sums(boundary, xy, Overlay.by_zone, part(0, 0.2))[1]
        if causes["outside the boundary"].all():
            raise pois.error(NO_OVERLAP.format("boundary"))
    if zones:
        cells = _within(zone_shapes(zones, space), boundary, part(0.2, 0.4))
    else:
        area = boundary
        if area is None:
            # Along each axis, as it is the bounding box that they would stretch.
            gap = _STRAY_CELLS * tool.CELL_SIZE
            far = strays(xy * (1, 0), gap) | strays(xy * (0, 1), gap)
            causes["far from all the rest (a BOUNDARY can take them in)"] = far
            area = extent_of(xy[~far] if far.any() else xy)
        cells = cells_over(area, tool.CELL_SIZE, tool.CELL_SHAPE == "hexagon", part(0.2, 0.4))
    if tool.NAME_FIELD:
        ids = pois.ids(tool.NAME_FIELD, allow_empty=True)  # labels would sort them, slowly
        names = np.append(pd.factorize(ids.categories.map(folded))[0], -1)[ids.codes]
        causes["that repeat another"] = repeated(xy, names, classes.codes, tool.SAME_PLACE)
    rows = leave_out(pois, causes)
    return (
        space,
        cells,
        amounts_in_zones(cells, pois, xy[rows], classes[rows], None, part(0.4, 0.9)),
    )


def _within(zones: Geometries, boundary: Geometries | None, progress: Progress) -> Geometries:
    """None in place of each zone that lies outside."""
    if boundary is None:
        return zones
    outside = zone_sums(zones, boundary, Overlay.by_zone, progress)[0] == 0
    if outside.all():
        raise InputError("No zone lies inside the BOUNDARY. Check both layers' extent and CRS.")
    progress.left_out((outside & ~shapely.is_missing(zones)).sum(), "zones outside the boundary")
    return np.where(outside, np.array(None), zones)
