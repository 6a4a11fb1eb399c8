"""The built-environment indicators of zones or their catchments, from the layers that are given."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import shapely

from ..arguments import checked
from ..arrays import Floats, Geometries
from ..errors import InputError, listed
from ..networks.streets.catchments import straight_catchments, street_catchments
from ..networks.streets.graph import StreetGraph, street_graph
from ..networks.streets.network import StreetNetwork
from ..networks.streets.road_classes import road_classes
from ..networks.streets.rules import levels
from ..networks.streets.tags import StreetTags
from ..progress import Progress
from ..tables.frames import TableLike, as_optional_table, as_table
from ..tables.table import Table
from ..threads import cancellable
from ..tool_result import ToolResult
from ..within import Within
from .buildings import building_indicators, read_buildings
from .class_fields import field_types
from .classes import named_like, typed_classes
from .indicators import density, land_share, nearest_distance
from .zone_amounts import NO_OVERLAP, leave_out, points_of, zone_shapes


@dataclass(frozen=True, repr=False)
class ZoneIndicators(ToolResult):
    zones: pd.DataFrame
    """For each zone, the indicators whose layers were given."""
    catchments: pd.DataFrame
    """The same, with the area that was measured as `geometry`."""


@checked
def built_environment(
    zones: TableLike,
    *,
    roads: TableLike | None = None,
    buildings: TableLike | None = None,
    building_points: TableLike | None = None,
    bus_stops: TableLike | None = None,
    stations: TableLike | None = None,
    centre: TableLike | None = None,
    landuse: TableLike | None = None,
    floors_field: str | None = None,
    height_field: str | None = None,
    area_field: str | None = None,
    point_floors_field: str | None = None,
    point_area_field: str | None = None,
    class_field: str | None = None,
    housing_classes: str = "",
    job_classes: str = "",
    catchment: Literal["", "straight", "streets"] = "",
    catchment_distance: Annotated[float, Within(most=50_000, positive=True)] = 800,
    default_floors: float | None = None,
    floor_height: Annotated[float, Within(positive=True)] = 3,
    junction_tolerance: Annotated[float, Within(most=200)] = 20,
    join_crossings: bool = False,
    progress: Progress | None = None,
) -> ZoneIndicators:
    """Measure the streets, buildings, transit and land use of each zone, or around each point.

        far = Σ footprint inside the zone × floors / zone area

    Args:
        zones: Polygons or, with a catchment, points.
        roads: Centre lines, for `road_density` (km per km²) and `intersection_density` (per km²).
        buildings: Footprints, points or both, for `far` (floor area ratio) and `coverage`.
            Points add `building_density` (per km²), which is all they give if no area is known.
        building_points: Further buildings, for where footprints are missing.
        bus_stops: Points, for `bus_stop_density` (per km²).
        stations: Points, for `station_density` (per km²) and `station_distance` (m).
        centre: For `centre_distance` (m). Of several, the nearest counts.
        landuse: Polygons with a class, for `housing_share` and `job_share`.
        floors_field: The buildings' floors.
        height_field: Their height in metres, or with its unit, for those with no floors.
        area_field: The footprint in m² of those that are points.
        point_floors_field: The floors of `building_points`.
        point_area_field: Their footprint in m².
        class_field: The class of each polygon of land use.
        housing_classes: Separated by commas. If empty, the classes whose names say housing.
        job_classes: The same for jobs.
        catchment: Measure within a distance of each zone, "straight" or along the "streets".
        catchment_distance: In metres, from the zone's edge.
        default_floors: For a building with neither floors nor a height. By default it takes
            those of similar buildings nearby.
        floor_height: Metres per floor.
        junction_tolerance: Junctions within so many metres are one intersection.
        join_crossings: Lines meet wherever they cross, not only at a vertex.

    Example:
        >>> zones = pd.DataFrame({"geometry": [shapely.box(0, 0, 1000, 1000)]})
        >>> blocks = pd.DataFrame({"floors": [5], "geometry": [shapely.box(0, 0, 500, 200)]})
        >>> built_environment(zones, buildings=blocks, floors_field="floors").zones
           far  coverage
        0  0.5       0.1
    """
    progress = progress or Progress.in_python()
    part, zones = progress.part, as_table(zones, "zones", progress)
    roads, buildings = _given(roads, "roads", progress), _given(buildings, "buildings", progress)
    stops, stations = _given(bus_stops, "stops", progress), _given(stations, "stations", progress)
    centre, land = _given(centre, "centre", progress), _given(landuse, "land use", progress)
    points = _given(building_points, "building points", progress)
    if not any((roads, buildings, points, stops, stations, centre, land)):
        raise InputError(
            "Give at least one of ROADS, BUILDINGS, BUS_STOPS, STATIONS, CENTRE and LANDUSE."
        )
    # Before any long work, as the lists may be mistyped.
    typed = {"housing": housing_classes, "job": job_classes}
    uses, extent = _parcels_by_use(land, class_field, typed) if land else ({}, None)
    graph = _street_graph(roads, join_crossings, part(0.05, 0.1)) if roads else None
    walkable = None
    if roads and catchment == "streets":
        walkable = StreetNetwork.read(roads, "walk", part(0.1, 0.1), join_crossings=join_crossings)
    areas = _areas(zones, catchment, catchment_distance, walkable, part(0.1, 0.3))
    if land and not len(shapely.STRtree(areas).query(extent)):
        raise land.error(NO_OVERLAP.format("zones"))

    found: dict[str, Floats] = {}
    if roads and graph:
        found["road_density"] = density(areas, graph.segments, part(0.3, 0.45)) / 1000
        if not np.nansum(found["road_density"]):
            raise roads.error(NO_OVERLAP.format("zones"))
        junctions = graph.intersections(junction_tolerance)
        if not len(junctions) and not join_crossings:
            progress.warn("No streets meet. If they cross without a vertex, set JOIN_CROSSINGS.")
        found["intersection_density"] = density(areas, junctions, part(0.45, 0.5))
    if source := buildings or points:
        built = read_buildings(buildings, floors_field, height_field, area_field, floor_height)
        built += read_buildings(points, point_floors_field, None, point_area_field, floor_height)
        found |= building_indicators(areas, built, source, default_floors, part(0.5, 0.75))
    if stops:
        found["bus_stop_density"] = density(areas, points_of(stops), part(0.75, 0.8))
        if not np.nansum(found["bus_stop_density"]):
            progress.warn(f"Layer '{stops.name}': {NO_OVERLAP.format('zones')}")
    if stations:
        xy = points_of(stations)
        found["station_density"] = density(areas, xy, part(0.8, 0.8))
        found["station_distance"] = nearest_distance(zones.xy(), xy)
    if centre:
        found["centre_distance"] = nearest_distance(zones.xy(), points_of(centre))
    for start, (use, parcels) in zip((0.8, 0.88), uses.items(), strict=False):
        found[f"{use}_share"] = land_share(areas, parcels, part(start, start + 0.08))
    return ZoneIndicators(zones.per_row(found), zones.per_row(found | {"geometry": areas}))


def _given(data: TableLike | None, name: str, progress: Progress) -> Table | None:
    """An empty layer, such as the stations of a town with none, does not stop a model."""
    if data is not None and not len(data):
        name = data.name if isinstance(data, Table) else name
        progress.warn(f"Layer '{name}' has no features, so it gives no indicator.")
        return None
    return as_optional_table(data, name, progress)


def _areas(
    zones: Table, catchment: str, distance: float, streets: StreetNetwork | None, progress: Progress
) -> Geometries:
    """The zones or their catchments."""
    shapes = zone_shapes(zones)
    if catchment == "straight":
        return straight_catchments(shapes, distance, progress)
    if catchment == "streets":
        if streets is None:
            raise InputError(
                "A catchment along the streets needs ROADS. Give them, or go straight."
            )
        areas = street_catchments(shapes, streets, distance, progress)
        cut_off = shapely.is_missing(areas) & ~shapely.is_missing(shapes)
        progress.left_out(cut_off.sum(), "points with no street within reach")
        if shapely.is_missing(areas).all():
            raise zones.error(NO_OVERLAP.format("streets"))
        return areas
    sizes = shapely.area(shapes)
    if not (sizes > 0).any():
        raise zones.error("it holds no polygons. For points or lines, choose a CATCHMENT.")
    progress.left_out((sizes == 0).sum(), "zones that are no polygons")
    return np.where(sizes > 0, shapes, np.array(None))


def _street_graph(roads: Table, join_crossings: bool, progress: Progress) -> StreetGraph:
    lines, tags = roads.geometries(), StreetTags(roads)
    classes = road_classes(tags)
    causes = {
        "with no line": shapely.get_dimensions(lines) != 1,
        "that are no streets, such as railways": ~classes.lines.is_street.to_numpy(),
    }
    rows = leave_out(roads, causes)
    lines, level = lines[rows], levels(tags, classes)[rows]
    graph = cancellable(
        lambda: street_graph(lines, progress, levels=level, join_crossings=join_crossings), progress
    )
    if not len(graph.start):
        raise roads.error("its lines are only centimetres long. Check its CRS.")
    if graph.doubled_metres >= 1:
        progress.note(f"{graph.doubled_metres:,.0f} m of street are drawn twice and count once.")
    return graph


def _parcels_by_use(
    land: Table, class_field: str | None, typed: dict[str, str]
) -> tuple[dict[str, Geometries], shapely.Polygon]:
    """And the bounding box of all the parcels."""
    if not class_field:
        raise InputError("Give the CLASS_FIELD of the land-use layer.")
    classes = field_types(land, class_field)
    chosen = {
        use: _classes_of_use(land, list(classes.categories), use, typed[use]) for use in typed
    }
    parcels = land.geometries()
    causes = {
        "with no polygon": shapely.get_dimensions(parcels) != 2,
        "with no class": classes.isna(),
    }
    usable = leave_out(land, causes)
    by_use = {use: parcels[usable & classes.isin(names)] for use, names in chosen.items()}
    return by_use, shapely.box(*shapely.total_bounds(parcels))


def _classes_of_use(land: Table, classes: list[str], use: str, typed: str) -> list[str]:
    """The classes that the user typed, or else those named like the use."""
    parameter = f"{use.upper()}_CLASSES"
    chosen, absent = typed_classes(typed, classes) if typed else (named_like(use, classes), [])
    if absent:
        problem = f"{parameter} names {listed(absent)}, but its classes are {listed(classes, 20)}."
        if not chosen:
            raise land.error(problem)
        land.progress.warn(f"Layer '{land.name}': {problem}")
    if chosen:
        land.progress.note(f"Taken as {use} classes: {listed(chosen, 20)}.")
    else:
        land.progress.warn(f"No class is named like {use} land. List them in {parameter}.")
    return chosen
