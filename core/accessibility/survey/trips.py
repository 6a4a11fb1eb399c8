"""Where and when a survey's trips were made."""

import numpy as np

from ...arrays import Floats, Integers
from ...errors import InputError
from ...geometry.zone_lookup import dissolved, zone_of_id
from ...networks.routing.settings import Routing
from ...networks.transit.network import TransitNetwork
from ...ranges import take_or_fill
from ...tables.table import Table
from ...tables.times.readings import TimeRules
from ...tables.times.record_times import times_of_day
from ..places import inner_points


def read_ends(
    trips: Table,
    zones: Table | None,
    zone_field: str | None,
    id_fields: tuple[str | None, str | None],
) -> tuple[Floats, Floats]:
    """By their coordinates or, with none, at the centres of their zones."""
    if not any(id_fields):
        origins, destinations = trips.both_trip_ends()
        return origins.xy(), destinations.xy()
    if zones is None or not zone_field:
        raise InputError("The trips name their zones. Give ZONES and ZONE_FIELD.")
    ids, points, found = zones.ids(zone_field), trips.trip_ends, []
    centres = inner_points(dissolved(zones.geometries(), ids.codes))
    if points[1] is None and not trips.has("origin_x"):
        points = None, None  # a lone point could be anywhere on the trip
    for field, own in zip(id_fields, points, strict=True):
        xy = np.full((len(trips), 2), np.nan) if own is None else own.xy()
        if field:
            zone = zone_of_id(trips.ids(field), ids.categories, trips.column(field), zones.name)
            xy = np.where(np.isnan(xy), take_or_fill(centres, zone), xy)
        found.append(xy)
    return found[0], found[1]


def read_departures(
    trips: Table,
    field: str | None,
    rows: Integers,
    routing: Routing,
    rules: TimeRules,
    network: TransitNetwork | None,
) -> Integers:
    """In seconds of the day."""
    if not field:
        return np.full(len(rows), routing.departure_seconds)
    seconds = times_of_day(trips, field, rules, network.time_zone if network else "")[rows]
    if unknown := np.isnan(seconds).sum():
        trips.progress.note(f"{unknown:,} trips have no time, and leave at {routing.departure}.")
    return np.nan_to_num(seconds, nan=routing.departure_seconds).round().astype(np.int64)
