"""The POIs of a study area, counted and weighed by cell or zone."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import shapely

from ..arguments import checked
from ..arrays import Floats, Geometries, Mask
from ..errors import InputError
from ..geometry.duplicates import repeated
from ..geometry.overlay import Overlay, zone_sums
from ..geometry.strays import strays
from ..progress import Progress
from ..tables.frames import TableLike, as_optional_table, as_table
from ..tables.names import folded
from ..tool_result import ToolResult
from ..within import Within
from .cells import cells_over, extent_of
from .class_fields import poi_classes
from .tfidf import TfIdf, tfidf
from .zone_amounts import NO_OVERLAP, amounts_in_zones, leave_out, zone_shapes

_STRAY_CELLS = 4


@dataclass(frozen=True, repr=False)
class PoiWeights(ToolResult):
    cells: pd.DataFrame
    """For each zone, or each cell with its `geometry`: `poi_count`, `dominant`, `tfidf_<class>`."""
    classes: pd.DataFrame
    """For each class: `pois`, `cells` that hold it, `idf`, `mean_tfidf` and `cells_led`."""


@checked
def poi_tfidf(
    pois: TableLike,
    zones: TableLike | None = None,
    boundary: TableLike | None = None,
    class_map: TableLike | None = None,
    *,
    class_field: str,
    name_field: str | None = None,
    group_osm_types: bool = True,
    cell_size: Annotated[float, Within(most=100_000, positive=True)] = 600,
    cell_shape: Literal["square", "hexagon"] = "square",
    same_place: Annotated[float, Within(most=1000)] = 5,
    progress: Progress | None = None,
) -> PoiWeights:
    """Weigh the classes of points of interest (POIs) in each cell, so that rare ones stand out.

        tfidf = class's share of the cell's POIs × log2(N / cells that hold the class)

    N counts every cell of the study area, empty ones too.

    Args:
        pois: Points. A line or polygon stands at its centroid.
        zones: Polygons, in place of a grid.
        boundary: Polygons. Cells, zones and POIs wholly outside them take no part.
        class_map: Columns `type` and `class`, to group many types into few classes.
        class_field: The class or type of each POI.
        name_field: POIs with the same name and class count once if they lie together.
        group_osm_types: With no class map, raw OpenStreetMap types go into nine classes, and
            benches, toilets and the like are left out.
        cell_size: The side of a square cell, in metres.
        cell_shape: A hexagon has the area of the square.
        same_place: The metres within which duplicates lie.

    Example:
        >>> pois = pd.DataFrame({"kind": ["shop", "school", "shop"], "x": [50, 90, 650], "y": 300})
        >>> poi_tfidf(pois, class_field="kind").cells.drop(columns="geometry")
           poi_count dominant  tfidf_school  tfidf_shop
        0          2   school           0.5         0.0
        1          1     shop           0.0         0.0
    """
    progress = progress or Progress.in_python()
    pois, zones = as_table(pois, "POIs", progress), as_optional_table(zones, "zones", progress)
    boundary = as_optional_table(boundary, "boundary", progress)
    class_map = as_optional_table(class_map, "class map", progress)
    classes = poi_classes(pois, class_field, class_map, group_osm_types=group_osm_types)
    xy, area = pois.xy(), boundary.geometries() if boundary else None

    causes = {"with no geometry": np.isnan(xy[:, 0]), "with no class": classes.isna()}
    if area is not None:
        _, outside = zone_sums(area, xy, Overlay.by_zone, progress.part(0, 0.2))
        if outside.all():
            raise pois.error(NO_OVERLAP.format("boundary"))
        causes["outside the boundary"] = outside
    if zones:
        cells = _within(zone_shapes(zones), area, progress.part(0.2, 0.4))
    else:
        if area is None:
            far = _strays_along_axes(xy, _STRAY_CELLS * cell_size)
            causes["far from all the rest (a BOUNDARY can take them in)"] = far
            area = extent_of(xy[~far])
        cells = cells_over(area, cell_size, cell_shape == "hexagon", progress.part(0.2, 0.4))
    if name_field:
        ids = pois.ids(name_field, allow_empty=True)  # labels would sort them, slowly
        names = np.append(pd.factorize(ids.categories.map(folded))[0], -1)[ids.codes]
        causes["that repeat another"] = repeated(xy, names, classes.codes, same_place)
    rows = leave_out(pois, causes)
    counts = amounts_in_zones(cells, pois, xy[rows], classes[rows], None, progress.part(0.4, 0.9))

    found = tfidf(counts, list(classes.categories))
    columns = {"poi_count": found.totals, "dominant": found.dominant}
    columns |= {f"tfidf_{name}": found.tfidf[:, n] for n, name in enumerate(found.classes)}
    table = zones.per_row(columns) if zones else pd.DataFrame(columns | {"geometry": cells})
    return PoiWeights(table, _by_class(found))


def _strays_along_axes(xy: Floats, gap: float) -> Mask:
    """The points that would stretch the bounding box."""
    return strays(xy * (1, 0), gap) | strays(xy * (0, 1), gap)


def _within(zones: Geometries, boundary: Geometries | None, progress: Progress) -> Geometries:
    """None in place of each zone that lies outside."""
    if boundary is None:
        return zones
    outside = zone_sums(zones, boundary, Overlay.by_zone, progress)[0] == 0
    if outside.all():
        raise InputError("No zone lies inside the BOUNDARY. Check both layers' extent and CRS.")
    progress.left_out((outside & ~shapely.is_missing(zones)).sum(), "zones outside the boundary")
    return np.where(outside, np.array(None), zones)


def _by_class(found: TfIdf) -> pd.DataFrame:
    columns = {
        "pois": np.nansum(found.counts, axis=0).astype(np.int64),
        "cells": (found.counts > 0).sum(axis=0),
        "idf": found.idf,
        "mean_tfidf": np.nanmean(found.tfidf, axis=0),
        "cells_led": found.dominant.value_counts().to_numpy(),
    }
    return pd.DataFrame(columns, pd.Index(found.classes, name="class"))
