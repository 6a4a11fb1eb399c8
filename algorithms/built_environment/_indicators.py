"""Each built-environment indicator, from the layers that are given."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import shapely

from ...core.arrays import Floats, Geometries
from ...core.built_environment.classes import named_like, typed_classes
from ...core.built_environment.floors import floor_counts
from ...core.built_environment.indicators import density, floor_space, land_share, nearest_distance
from ...core.errors import InputError, listed
from ...core.geometry.catchments import straight_catchments, street_catchments
from ...core.geometry.duplicates import copies
from ...core.networks.street_graph import StreetGraph, street_graph
from ...core.progress import Progress
from ...core.threads import cancellable
from ...layers.layer_table import LayerTable
from ...layers.vector_reader import VectorInput
from ._classes import field_types
from ._zones import NO_OVERLAP, leave_out, zone_shapes

if TYPE_CHECKING:
    from .built_environment import BuiltEnvironment


class Indicators:
    def __init__(self, tool: "BuiltEnvironment") -> None:
        if tool.LANDUSE and not tool.CLASS_FIELD:
            raise InputError("Give the CLASS_FIELD of the land-use layer.")
        self.tool, self.progress = tool, tool.progress
        self.zones = tool.ZONES.read(whole=True)
        self.roads = _read(tool.ROADS)
        self.buildings = _read(tool.BUILDINGS, tool.FLOORS_FIELD, tool.HEIGHT_FIELD)
        self.land = _read(tool.LANDUSE, tool.CLASS_FIELD)
        self.stops, self.stations = _read(tool.BUS_STOPS), _read(tool.STATIONS)
        self.centres = _read(tool.CENTRE)
        given = self.roads, self.buildings, self.land, self.stops, self.stations, self.centres
        if not any(given):
            raise InputError(
                "Give at least one of ROADS, BUILDINGS, BUS_STOPS, STATIONS, CENTRE and LANDUSE."
            )
        self.space = tool.project(self.zones, *given)

    def measure(self) -> dict[str, Floats]:
        """In the order of the tool's help."""
        found: dict[str, Floats] = {}
        part = self.progress.part
        uses = self._uses(self.land) if self.land else {}  # first, as the lists may be mistyped
        if self.roads:
            found |= self._streets(self.roads, part(0.3, 0.5))
        if self.buildings:
            found |= self._buildings(self.buildings, part(0.5, 0.75))
        if self.stops:
            found["bus_stop_density"] = density(self.areas, self._xy(self.stops), part(0.75, 0.8))
            if not np.nansum(found["bus_stop_density"]):
                self.progress.warn(f"Layer '{self.stops.name}': {NO_OVERLAP.format('zones')}")
        if self.stations:
            xy = self._xy(self.stations)
            found["station_density"] = density(self.areas, xy, part(0.8, 0.8))
            found["station_distance"] = nearest_distance(self.zones.xy(), xy)
        if self.centres:
            xy = self._xy(self.centres)
            found["centre_distance"] = nearest_distance(self.zones.xy(), xy)
        for start, (use, parcels) in zip((0.8, 0.88), uses.items(), strict=False):
            found[f"{use}_share"] = land_share(self.areas, parcels, part(start, start + 0.08))
        return found

    @cached_property
    def areas(self) -> Geometries:
        """The zones or their catchments."""
        tool, shapes = self.tool, zone_shapes(self.zones, self.space)
        step = self.progress.part(0.1, 0.3)
        if tool.CATCHMENT == "straight":
            return straight_catchments(shapes, tool.CATCHMENT_DISTANCE, step)
        if tool.CATCHMENT == "streets":
            areas = street_catchments(shapes, self._graph, tool.CATCHMENT_DISTANCE, step)
            cut_off = shapely.is_missing(areas) & ~shapely.is_missing(shapes)
            self.progress.left_out(cut_off.sum(), "points with no street within reach")
            if shapely.is_missing(areas).all():
                raise self.zones.error(NO_OVERLAP.format("streets"))
            return areas
        if not (shapely.area(shapes) > 0).any():
            raise self.zones.error("it holds no polygons. For points or lines, choose a CATCHMENT.")
        self.progress.left_out((shapely.area(shapes) == 0).sum(), "zones that are no polygons")
        return np.where(shapely.area(shapes) > 0, shapes, np.array(None))

    @cached_property
    def _graph(self) -> StreetGraph:
        if not self.roads:
            raise InputError(
                "A catchment along the streets needs ROADS. Give them, or go straight."
            )
        lines = self.roads.geometries()
        lines = lines[leave_out(self.roads, {"with no line": shapely.get_dimensions(lines) != 1})]
        join, step = self.tool.JOIN_CROSSINGS, self.progress.part(0.05, 0.1)
        graph = cancellable(lambda: street_graph(lines, step, join_crossings=join), step)
        if not len(graph.start):
            raise self.roads.error("its lines are only centimetres long. Check its CRS.")
        if graph.doubled_metres >= 1:
            self.progress.note(
                f"{graph.doubled_metres:,.0f} m of street are drawn twice and count once."
            )
        return graph

    def _streets(self, roads: LayerTable, progress: Progress) -> dict[str, Floats]:
        metres = density(self.areas, self._graph.segments, progress)
        if not np.nansum(metres):
            raise roads.error(NO_OVERLAP.format("zones"))
        junctions = self._graph.intersections(self.tool.JUNCTION_TOLERANCE)
        if not len(junctions) and not self.tool.JOIN_CROSSINGS:
            progress.warn("No streets meet. If they cross without a vertex, set JOIN_CROSSINGS.")
        return {
            "road_density": metres / 1000,
            "intersection_density": density(self.areas, junctions, progress),
        }

    def _buildings(self, table: LayerTable, progress: Progress) -> dict[str, Floats]:
        tool, footprints = self.tool, table.geometries()
        stated, heights = (
            table.numbers(name, allow_empty=True) if name else np.full(len(table), np.nan)
            for name in (tool.FLOORS_FIELD, tool.HEIGHT_FIELD)
        )
        floors = floor_counts(stated, heights, tool.FLOOR_HEIGHT, tool.DEFAULT_FLOORS, progress)
        causes = {
            "with no polygon": shapely.get_dimensions(footprints) != 2,
            "that repeat another's footprint": copies(footprints, heights=floors),
        }
        rows = leave_out(table, causes)
        far, coverage = floor_space(self.areas, footprints[rows], floors[rows], progress)
        if not np.nansum(coverage):
            raise table.error(NO_OVERLAP.format("zones"))
        return {"far": far, "coverage": coverage}

    def _uses(self, land: LayerTable) -> dict[str, Geometries]:
        """The parcels of housing, and those of jobs."""
        classes = field_types(land, self.tool.CLASS_FIELD or "")
        lists = {"housing": self.tool.HOUSING_CLASSES, "job": self.tool.JOB_CLASSES}
        chosen = {use: _of_use(land, list(classes.categories), use, lists[use]) for use in lists}
        parcels = land.geometries()
        causes = {
            "with no polygon": shapely.get_dimensions(parcels) != 2,
            "with no class": classes.isna(),
        }
        usable = leave_out(land, causes)
        if not len(shapely.STRtree(self.areas).query(shapely.box(*shapely.total_bounds(parcels)))):
            raise land.error(NO_OVERLAP.format("zones"))
        return {use: parcels[usable & classes.isin(names)] for use, names in chosen.items()}

    def _xy(self, table: LayerTable) -> Floats:
        xy = table.xy()
        return xy[leave_out(table, {"with no geometry": np.isnan(xy[:, 0])})]


def _read(source: VectorInput | None, *fields: str | None) -> LayerTable | None:
    """An empty layer, such as the stations of a town with none, does not stop a model."""
    if source and source.is_empty:
        source.progress.warn(f"Layer '{source.name}' has no features, so it gives no indicator.")
        return None
    return source.read(*fields) if source else None


def _of_use(land: LayerTable, classes: list[str], use: str, typed: str) -> list[str]:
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
