"""The amount of each land use in each zone, from a layer or a raster."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely

from ...core.arrays import Floats, Geometries, Integers
from ...core.built_environment.limits import check_values
from ...core.built_environment.raster_overlay import raster_amounts
from ...core.class_maps import read_class_maps
from ...core.errors import InputError
from ...layers.cell_sizes import ground_cell_sizes
from ...layers.layer_table import LayerTable
from ...layers.raster_reader import RasterInput
from ...layers.space import Space
from ._classes import field_classes, grouped
from ._zones import NO_OVERLAP, amounts_in_zones, leave_out, zone_shapes

if TYPE_CHECKING:
    from .land_use_mix import LandUseMix

_STEP_METRES = 500  # a straight edge bends in another CRS


def land_amounts(tool: "LandUseMix", zones: LayerTable) -> tuple[Floats, list[str]]:
    """A row per zone and a column per class, and the classes."""
    if tool.RASTER and not tool.INPUT:
        return _from_raster(tool, zones, tool.RASTER)
    if tool.RASTER or not (tool.INPUT and tool.CLASS_FIELD):
        raise InputError("Give either a land-use layer (INPUT) with its CLASS_FIELD, or a RASTER.")
    land = tool.INPUT.read(tool.CLASS_FIELD, tool.WEIGHT_FIELD)
    classes = field_classes(land, tool.CLASS_FIELD, tool.CLASS_MAP)
    weights, space = land.weights(tool.WEIGHT_FIELD), tool.project(zones, land)
    shapes, (features, dimensions) = zone_shapes(zones, space), _features(land, space)
    causes = {
        "with no geometry": dimensions < 0,
        "with another kind of geometry": dimensions < dimensions.max(),
        "with no class": classes.isna(),
        "with no weight": np.isnan(weights),
    }
    rows, work = leave_out(land, causes), tool.progress.part(0.2, 0.9)
    given = weights[rows] if tool.WEIGHT_FIELD else None
    amounts = amounts_in_zones(shapes, land, features[rows], classes[rows], given, work)
    if not np.nansum(amounts):
        raise land.error("every weight inside the zones is 0. Choose another.", tool.WEIGHT_FIELD)
    return amounts, list(classes.categories)


def _features(land: LayerTable, space: Space) -> tuple[Geometries | Floats, Integers]:
    """Rows of x and y if all are points, else geometries; and each one's dimension, or -1."""
    stored = land.stored_shapes
    if land.coordinates is None and not (stored and stored.point_coordinates() is not None):
        geometries = land.geometries()
        dimensions = shapely.get_dimensions(geometries)
        if dimensions.max() > 0:
            return geometries, dimensions
    xy = land.xy()
    return xy, -np.isnan(xy[:, 0]).astype(int)


def _from_raster(
    tool: "LandUseMix", zones: LayerTable, raster: RasterInput
) -> tuple[Floats, list[str]]:
    space, grid, (cells,) = tool.project(zones, raster), raster.grid, read_class_maps([raster])
    if not cells.values:
        raise raster.error("every cell is nodata. Choose another raster.")
    types = pd.Categorical([str(value) for value in cells.values], map(str, cells.values))
    classes = grouped(types, "value", tool.CLASS_MAP)
    check_values(len(zones), len(types))

    def to_cells(xy: Floats) -> Floats:
        corner, cell = (grid.west, grid.north), (grid.cell_width, -grid.cell_height)
        return np.nan_to_num((space.to_crs(xy, raster.crs) - corner) / cell)

    outlines = shapely.segmentize(zone_shapes(zones, space), _STEP_METRES)
    areas, work = 1e4 * ground_cell_sizes(grid).hectares, tool.progress.part(0.2, 0.9)
    amounts = raster_amounts(shapely.transform(outlines, to_cells), cells, areas, work)
    amounts = amounts @ (classes.codes[:, None] == np.arange(len(classes.categories)))
    if not np.nansum(amounts):
        raise raster.error(NO_OVERLAP.format("zones"))
    return amounts, list(classes.categories)
