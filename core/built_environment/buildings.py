"""Buildings as footprints and as points, and the floor space that they give each zone."""

from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Floats, Geometries
from ..geometry.duplicates import copies
from ..geometry.overlay import Overlay, overlay_points, zone_sums
from ..progress import Progress
from ..tables.table import Table
from ..tables.units import metres
from .floors import completed_floors, stated_floors
from .indicators import density
from .neighbours import from_neighbours
from .zone_amounts import NO_OVERLAP, leave_out

_LEAST_COVERED = 0.75
_MOST_ESTIMATED = 0.5
"""The share of a zone's buildings whose footprint may be an estimate."""


@dataclass(frozen=True)
class Buildings:
    shapes: Geometries
    """Footprints and points."""
    floors: Floats
    areas: Floats
    """On the ground, in m². Both are NaN where unknown."""

    def __add__(self, other: "Buildings") -> "Buildings":
        return Buildings(
            np.append(self.shapes, other.shapes),
            np.append(self.floors, other.floors),
            np.append(self.areas, other.areas),
        )


def read_buildings(
    table: Table | None,
    floors_field: str | None,
    height_field: str | None,
    area_field: str | None,
    floor_height: float,
) -> Buildings:
    if table is None:
        return Buildings(np.empty(0, object), np.empty(0), np.empty(0))
    floors = heights = np.full(len(table), np.nan)
    if floors_field:
        floors = table.numbers(floors_field, allow_empty=True)
    if height_field:
        heights = table.quantities(height_field, metres)
    floors = stated_floors(floors, heights, floor_height, table.progress)
    shapes = table.geometries()
    dimensions, areas = shapely.get_dimensions(shapes), shapely.area(shapes)
    if area_field:
        areas = np.where(dimensions == 0, table.numbers(area_field, allow_empty=True), areas)
    causes = {
        "with no polygon or point": (dimensions != 2) & (dimensions != 0),
        "that repeat another's footprint": copies(shapes, heights=floors),
    }
    rows = leave_out(table, causes)
    return Buildings(shapes[rows], floors[rows], np.where(areas > 0, areas, np.nan)[rows])


def building_indicators(
    zones: Geometries,
    buildings: Buildings,
    source: Table,
    default_floors: float | None,
    progress: Progress,
) -> dict[str, Floats]:
    """`far` and `coverage` if any area is known, and `building_density` if there are points."""
    found = {}
    if has_points := (shapely.get_dimensions(buildings.shapes) == 0).any():
        buildings = _without_points_in_footprints(buildings, progress.part(0, 0.1))
    xy = _centres(buildings.shapes)
    if has_points:
        found["building_density"] = density(zones, xy, progress.part(0.1, 0.15))
    if np.isnan(buildings.areas).all():
        progress.warn(
            f"Layer '{source.name}' holds points with no area, so it gives no floor area ratio or "
            "coverage. Give footprints, or a field of their areas."
        )
    else:
        far, coverage = _floor_space(zones, buildings, xy, default_floors, progress.part(0.15, 1))
        found = {"far": far, "coverage": coverage} | found
    if not any(np.nansum(values) for name, values in found.items() if name != "far"):
        raise source.error(NO_OVERLAP.format("zones"))
    _warn_of_zones_beyond(zones, buildings, source)
    return found


def _warn_of_zones_beyond(zones: Geometries, buildings: Buildings, source: Table) -> None:
    """Going by bounding boxes, as an extract is cut along one."""
    bounds, extent = shapely.bounds(zones), shapely.total_bounds(buildings.shapes).reshape(2, 2)
    sides = bounds[:, 2:] - bounds[:, :2]
    covered = bounds[:, 2:].clip(*extent) - bounds[:, :2].clip(*extent)
    if beyond := (covered.prod(axis=1) < _LEAST_COVERED * sides.prod(axis=1)).sum():
        source.progress.warn(
            f"{beyond:,} zones reach well beyond the extent of '{source.name}'. If buildings stand "
            "there too, their figures are too low."
        )


def _centres(shapes: Geometries) -> Floats:
    """Of the bounding boxes, which are far quicker to find than centroids."""
    bounds = shapely.bounds(shapes)
    return (bounds[:, :2] + bounds[:, 2:]) / 2


def _without_points_in_footprints(buildings: Buildings, progress: Progress) -> Buildings:
    """Such a point is the same building. It gives its floors to a footprint that has none."""
    is_point = shapely.get_dimensions(buildings.shapes) == 0
    if is_point.all():
        return buildings
    points, footprints = np.flatnonzero(is_point), np.flatnonzero(~is_point)
    inside = overlay_points(
        buildings.shapes[footprints], _centres(buildings.shapes[points]), progress
    )
    point, footprint = points[inside.feature], footprints[inside.zone]
    tallest, kept = np.full(len(is_point), np.nan), np.ones(len(is_point), bool)
    np.fmax.at(tallest, footprint, buildings.floors[point])
    kept[point] = False
    if not kept.all():
        progress.note(f"{(~kept).sum():,} building points lie in a footprint, and count as it.")
    floors = np.where(np.isnan(buildings.floors), tallest, buildings.floors)
    return Buildings(buildings.shapes[kept], floors[kept], buildings.areas[kept])


def _floor_space(
    zones: Geometries,
    buildings: Buildings,
    xy: Floats,
    default_floors: float | None,
    progress: Progress,
) -> tuple[Floats, Floats]:
    """The floor area ratio, and the share of the ground that is covered."""
    areas = _completed_areas(buildings.areas, xy, progress.part(0, 0.1))
    floors, sized = np.zeros(len(areas)), ~np.isnan(areas)
    floors[sized] = completed_floors(
        buildings.floors[sized], xy[sized], areas[sized], default_floors, progress.part(0.1, 0.2)
    )

    def sums(features: Geometries | Floats, weights: Floats, stretch: Progress) -> Floats:
        def each(inside: Overlay) -> Floats:
            return np.array([inside.weighted(row).by_zone() for row in weights])

        return zone_sums(zones, features, each, stretch)[0]

    is_point = shapely.get_dimensions(buildings.shapes) == 0
    weights, totals = np.array([floors, np.ones(len(floors))]), np.zeros((2, len(zones)))
    if not is_point.all():
        totals += sums(buildings.shapes[~is_point], weights[:, ~is_point], progress.part(0.2, 0.9))
    if is_point.any():
        by_area = np.nan_to_num(weights * areas)[:, is_point]
        totals += sums(xy[is_point], by_area, progress.part(0.9, 0.95))
    if (unstated := np.isnan(buildings.areas)).any():
        kinds = np.array([np.ones(len(xy)), unstated, ~sized])
        count, estimated, unknown = sums(xy, kinds, progress.part(0.95, 1))
        doubtful = (estimated > _MOST_ESTIMATED * count) | (unknown > 0)
        totals[:, doubtful] = np.nan
        if doubtful.any():
            progress.warn(
                f"{doubtful.sum():,} zones get no floor area ratio or coverage, as too few of "
                "their buildings have a known area."
            )
    ratio, coverage = totals / shapely.area(zones)
    return ratio, np.minimum(coverage, 1)


def _completed_areas(areas: Floats, xy: Floats, progress: Progress) -> Floats:
    """By the geometric mean, so that a house beside a shopping centre stays a house."""
    unknown = np.isnan(areas)
    if not unknown.any():
        return areas
    areas = np.where(unknown, np.exp(from_neighbours(xy, np.log(areas), progress)), areas)
    if len(estimates := areas[unknown & ~np.isnan(areas)]):
        progress.warn(
            f"{len(estimates):,} building points have no area and take that of buildings nearby, "
            f"{estimates.mean():,.0f} m² on average."
        )
    return areas
