"""Finds the zones at both ends of each trip, by id or by place, and sums the trips."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa
from qgis.core import Qgis

from ...core.errors import InputError
from ...core.geometry.zone_lookup import zone_of_id
from ...core.mobility.zone_flows import NamedAreas, ZoneFlows, sum_flows
from ...core.threads import in_parallel, slices
from ...layers.wkb import Shapes

if TYPE_CHECKING:
    from .aggregate_flows import AggregateFlows

_LINES_PER_TASK = 20_000


def read_zone_flows(tool: AggregateFlows) -> tuple[ZoneFlows, Shapes]:
    trips, progress = tool.INPUT, tool.progress
    count = tool.COUNT_FIELD or trips.layer.find("count")
    person = tool.PERSON_FIELD or trips.layer.find("card")
    people = None if person else trips.layer.find("people")
    ids = list(filter(None, (tool.ORIGIN_FIELD, tool.DESTINATION_FIELD)))
    if len(ids) == 1:
        raise InputError("Give both ORIGIN_FIELD and DESTINATION_FIELD, or neither.")
    if count and not tool.COUNT_FIELD:
        progress.note(f"Each row counts as much as its field '{count}' says.")

    areas = tool.ZONES.read(tool.ZONE_FIELD)
    points = [] if ids else list(trips.read(count, person, people).both_trip_ends())
    table = points[0] if points else trips.layer.read(count, person, people, *ids, geometry=False)
    space = tool.project(areas, *points)
    zones = NamedAreas(areas.ids(tool.ZONE_FIELD), areas.geometries())
    progress.left_out(int(zones.ids.isna().sum()), "zones with no id")
    origins, destinations = [
        zone_of_id(table.ids(name), zones.ids.categories, table.column(name), areas.name)
        for name in ids
    ] or [
        zones.at(end.xy(), progress.part(0.2 + 0.3 * n, 0.5 + 0.3 * n))
        for n, end in enumerate(points)
    ]
    travellers = table.people(person, allow_empty=True) if person else None
    flows = sum_flows(
        zones.ids.categories,
        (origins, destinations),
        table.weights(count),
        table.numbers(people, allow_empty=True) if people else travellers,
        tool.MIN_COUNT,
        progress,
    )
    crs, ends = (
        table.crs if points else areas.crs,
        flows.cells[["origin", "destination"]].to_numpy(),
    )
    lines = in_parallel(
        lambda rows: space.shapes(zones.lines(*ends[rows].T), crs).wkb,
        slices(len(ends), _LINES_PER_TASK) or [slice(0)],
        progress.part(0.8, 0.9),
    )
    return flows, Shapes(pa.concat_arrays(lines), crs, Qgis.WkbType.LineString)
