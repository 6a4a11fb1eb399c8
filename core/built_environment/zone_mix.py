"""The land-use mix of zones, from a layer or a raster."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ..arguments import checked
from ..arrays import Floats
from ..class_maps import read_class_maps
from ..progress import Progress
from ..rasters import Raster
from ..tables.frames import TableLike, as_optional_table, as_table
from ..tables.table import Table
from ..tool_result import ToolResult
from . import mix
from .class_fields import grouped, land_classes, poi_classes
from .limits import check_values
from .raster_overlay import in_cell_coordinates, raster_amounts
from .zone_amounts import NO_OVERLAP, amounts_in_zones, features_of, leave_out, zone_shapes


@dataclass(frozen=True, repr=False)
class ZoneMix(ToolResult):
    zones: pd.DataFrame
    """For each zone: `mix`, `n_classes`, `dominant` and a `share_<class>` for each class."""
    amounts: pd.DataFrame
    """Each zone's area (m²), length (m), count or weight of each class."""


@checked
def land_use_mix(
    zones: TableLike,
    land_use: TableLike | Raster,
    class_map: TableLike | None = None,
    *,
    class_field: str | None = None,
    weight_field: str | None = None,
    group_osm_types: bool = True,
    normalise: Literal["all", "zone"] = "all",
    progress: Progress | None = None,
) -> ZoneMix:
    """Measure how evenly the land in each zone is shared among uses, from 0 to 1.

        mix = -Σ p ln p / ln n

    Here p is a class's share of the zone's land use, and n the number of classes.

    Args:
        zones: Polygons.
        land_use: Polygons, lines or points, each with a class; or a raster of classes.
        class_map: Columns `type` and `class`, to group many types into few classes.
        class_field: The class of each feature. A raster needs none.
        weight_field: A total for each feature, to weigh by in place of area, length or count.
        group_osm_types: With no class map, raw OpenStreetMap types go into nine classes, and
            benches, toilets and the like are left out.
        normalise: Whether n counts "all" the classes, or those in the "zone".

    Example:
        >>> zones = pd.DataFrame({"geometry": [shapely.box(0, 0, 400, 400)]})
        >>> parcels = [shapely.box(0, 0, 300, 400), shapely.box(300, 0, 900, 400)]
        >>> land = pd.DataFrame({"use": ["homes", "shops"], "geometry": parcels})
        >>> land_use_mix(zones, land, class_field="use").zones.round(3)
             mix  n_classes dominant  share_homes  share_shops
        0  0.811          2    homes         0.75         0.25
    """
    progress = progress or Progress.in_python()
    zones = as_table(zones, "zones", progress)
    class_map = as_optional_table(class_map, "class map", progress)
    work = progress.part(0.2, 0.9)
    if isinstance(land_use, Raster):
        amounts, classes = _raster_amounts(zones, land_use, class_map, work)
    else:
        land = as_table(land_use, "land use", progress)
        if not class_field:
            raise land.error("give its CLASS_FIELD.")
        amounts, classes = _feature_amounts(
            zones, land, class_field, class_map, group_osm_types, weight_field, work
        )
    names = list(classes.categories)
    found = mix.land_use_mix(amounts, names, by_classes_in_zone=normalise == "zone")
    columns = {"mix": found.mix, "n_classes": found.class_count, "dominant": found.dominant}
    columns |= {f"share_{name}": found.shares[:, n] for n, name in enumerate(names)}
    return ZoneMix(zones.per_row(columns), zones.per_row(pd.DataFrame(amounts, columns=names)))


def _feature_amounts(
    zones: Table,
    land: Table,
    class_field: str,
    class_map: Table | None,
    group_osm_types: bool,
    weight_field: str | None,
    progress: Progress,
) -> tuple[Floats, pd.Categorical]:
    weights = land.weights(weight_field)
    shapes, (features, dimensions) = zone_shapes(zones), features_of(land)
    classes_of = land_classes if dimensions.max() > 0 else poi_classes
    classes = classes_of(land, class_field, class_map, group_osm_types=group_osm_types)
    causes = {
        "with no geometry": dimensions < 0,
        "with another kind of geometry": dimensions < dimensions.max(),
        "with no class": classes.isna(),
        "with no weight": np.isnan(weights),
    }
    rows = leave_out(land, causes)
    given = weights[rows] if weight_field else None
    amounts = amounts_in_zones(shapes, land, features[rows], classes[rows], given, progress)
    if not np.nansum(amounts):
        raise land.error("every weight inside the zones is 0. Choose another.", weight_field)
    return amounts, classes


def _raster_amounts(
    zones: Table, raster: Raster, class_map: Table | None, progress: Progress
) -> tuple[Floats, pd.Categorical]:
    (cells,) = read_class_maps([raster])
    if not cells.values:
        raise raster.error("every cell is nodata. Choose another raster.")
    types = pd.Categorical([str(value) for value in cells.values], map(str, cells.values))
    classes = grouped(types, "value", class_map)
    check_values(len(zones), len(types))
    outlines = in_cell_coordinates(zone_shapes(zones), raster)
    by_type = raster_amounts(outlines, cells, 1e4 * raster.cell_sizes().hectares, progress)
    amounts = by_type @ (classes.codes[:, None] == np.arange(len(classes.categories)))
    if not np.nansum(amounts):
        raise raster.error(NO_OVERLAP.format("zones"))
    return amounts, classes
