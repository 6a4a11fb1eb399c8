"""Reads the streets, the bus positions and the trips that cars are routed by."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from ...core.arrays import Integers
from ...core.errors import InputError
from ...core.progress import Progress
from ...core.tables.categories import match_labels, to_labels
from ...core.tables.times import Times
from ...core.transit.car_routes import Router
from ...core.transit.road_speeds import ALL_DAY, BusMoves, road_speeds
from ...core.transit.roads import NO_CARS, Roads, one_way_signs, one_way_tags
from ...layers.space import Space
from ...layers.table import Table
from ...layers.vector_reader import VectorInput
from ._taps import read_pings, read_times
from .road_settings import RoadSettings

_TAGS = "other_tags"


class RoadTables:
    def __init__(self, tool: RoadSettings) -> None:
        self.tool = tool
        self.oneway = tool.ONEWAY_FIELD or usual_field(
            tool.ROADS, ["oneway", _TAGS], "one-way streets"
        )
        self.kind = tool.ROADS.find("highway", "fclass", "class")
        self.streets = tool.ROADS.read(self.oneway, self.kind, tool.SPEED_FIELD)
        self.gps = None
        if tool.GPS is not None:
            vehicles, times = ["vehicle", "vehicle_id", "bus", "bus_id"], ["time", "timestamp"]
            self.vehicle = tool.GPS_VEHICLE_FIELD or _needed(tool.GPS, vehicles, "VEHICLE")
            self.time = tool.GPS_TIME_FIELD or _needed(tool.GPS, times, "TIME")
            self.gps = read_pings(tool.GPS, self.time, None, self.vehicle)

    def router(self, space: Space, departures: Times, progress: Progress) -> Router:
        """Positions in UTC are put on the clock of the departures."""
        zone = str(departures.zone or "")
        tool, streets = self.tool, self.streets
        roads = self._roads(space, progress.part(0, 0.4))
        own = np.full(len(streets), np.nan)
        if tool.SPEED_FIELD:
            own = streets.numbers(tool.SPEED_FIELD)
        moves = None if self.gps is None else self._moves(self.gps, space, zone)
        speeds = road_speeds(
            roads.graph, moves, own[roads.graph.line], tool.SPEED, progress.part(0.5, 1)
        )
        if self.gps and not speeds.measured.any():
            raise self.gps.error(
                f"no street of '{streets.name}' has five buses that move along it. Check that "
                "the two cover the same area, and the vehicle and time fields."
            )
        return Router(roads, speeds, tool.PATHS, tool.STREET_DISTANCE)

    def periods_of(self, times: Times) -> Integers:
        local = times.local_seconds()
        return np.where(np.isnan(local), ALL_DAY, self.tool.periods.period(np.nan_to_num(local)))

    def _roads(self, space: Space, progress: Progress) -> Roads:
        streets = self.streets
        lines, signs = streets.geometries(space), np.zeros(len(streets), int)
        unusable = shapely.get_dimensions(lines) != 1
        progress.left_out(unusable.sum(), f"features of '{streets.name}' with no line")
        if self.kind:
            closed = match_labels(streets.labels(self.kind, allow_empty=True), NO_CARS) >= 0
            progress.left_out(closed.sum(), f"ways of '{streets.name}' that are not for cars")
            unusable |= closed
        if self.oneway:
            column = streets.column(self.oneway)
            labels = one_way_tags(column) if self.oneway == _TAGS else to_labels(column)
            signs = one_way_signs(labels, column.where)
        else:
            progress.note(
                f"Layer '{streets.name}' has no one-way field, so all streets run both ways."
            )
        return Roads.of(np.where(unusable, np.array(None), lines), signs, progress)

    def _moves(self, gps: Table, space: Space, zone: str) -> BusMoves:
        vehicle, xy = gps.ids(self.vehicle).codes, gps.xy(space)
        times = read_times(gps, self.time, self.tool.time_rules, zone)
        unusable = (vehicle < 0) | np.isnan(times.seconds + xy[:, 0])
        gps.progress.left_out(unusable.sum(), "bus positions with no vehicle, time or place")
        moves = BusMoves.of(vehicle, times.seconds, xy, self.periods_of(times))
        return replace(moves, speed=moves.speed * self.tool.SPEED_FACTOR)


def usual_field(source: VectorInput, names: Sequence[str], purpose: str) -> str | None:
    found = source.find(*names)
    if found:
        source.progress.note(f"Layer '{source.name}': the field '{found}' gives {purpose}.")
    return found


def _needed(gps: VectorInput, names: Sequence[str], role: str) -> str:
    found = usual_field(gps, names, f"the {role.lower()}")
    if found is None:
        raise InputError(f"Layer '{gps.name}' has no field '{names[0]}'. Choose GPS_{role}_FIELD.")
    return found
