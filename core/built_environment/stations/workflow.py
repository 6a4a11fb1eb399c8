"""A ranked row for each station, from whichever layers are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
import shapely

from ...arguments import checked
from ...arrays import Geometries
from ...errors import InputError
from ...networks.routing.settings import Routing
from ...networks.streets.network import StreetNetwork
from ...networks.transit.network import TransitNetwork
from ...progress import Progress
from ...tables.frames import TableLike, as_optional_table, as_table
from ...tables.table import Table
from ...tool_result import ToolResult
from ...within import Within
from ..names import INDICATORS
from .built_form import BuiltForm, street_indicators
from .catchments import Catchments
from .locations import Stations, read_stations
from .names import MEASURES
from .node_place import NODE_INDICATORS, PLACE_INDICATORS, node_place
from .people import people_in, pois_in, read_people
from .service import service_of

_WINDOW_MINUTES, _TRANSFER_METRES = 15, 500


@dataclass(frozen=True, repr=False)
class StationAreas(ToolResult):
    stations: pd.DataFrame
    """For each station and then each new one: its measures, `node`, `place`, `kind`, `gap` and
    `rank`."""
    catchments: pd.DataFrame
    """The same, with the catchment as `geometry`."""
    locations: Stations
    node_fields: list[str]
    place_fields: list[str]
    """The indicators in each score."""


@checked
def station_areas(
    stations: TableLike,
    new_stations: TableLike | None = None,
    *,
    people: TableLike | None = None,
    pois: TableLike | None = None,
    roads: TableLike | None = None,
    buildings: TableLike | None = None,
    bus_stops: TableLike | None = None,
    centre: TableLike | None = None,
    landuse: TableLike | None = None,
    network: TransitNetwork | None = None,
    scenario: TransitNetwork | None = None,
    name_field: str | None = None,
    residents_field: str | None = None,
    jobs_field: str | None = None,
    poi_class_field: str | None = None,
    floors_field: str | None = None,
    height_field: str | None = None,
    class_field: str | None = None,
    service_fields: Sequence[str] = (),
    distance: Annotated[float, Within(least=50, most=10_000)] = 800,
    date: str = "",
    reach_minutes: Annotated[float, Within(least=1, most=180)] = 30,
    stop_distance: Annotated[float, Within(least=1, most=2000)] = 300,
    progress: Progress | None = None,
) -> StationAreas:
    """Measure each station's catchment and service, and rank the stations by how under-built
    their areas are.

        a station's share of a person = w / Σ w, where w halves with each quarter of the distance
        node, place = the mean of the station's percentiles in service, and in development
        gap = (the density that goes with its node score - that with its place score) × its area

    Args:
        stations: Today's, as points.
        new_stations: Planned ones. They take no people from the rows of today's.
        people: Polygons or points with counts.
        pois: Points of interest.
        roads: Centre lines. Without them catchments are circles.
        buildings: Footprints or points, for `far` and `coverage`.
        bus_stops: Points, for `bus_stop_density`.
        landuse: Polygons with a class, for `mix`, `housing_share` and `job_share`.
        centre: Of the city. If None, where jobs, POIs or stations are densest.
        network: From `read_gtfs`.
        scenario: The whole network with the new stations' lines, for their service.
        name_field: The stations' names. If None, a column such as `name`.
        residents_field: In `people`.
        jobs_field: The same.
        poi_class_field: For the `mix` of POIs, where there is no land use.
        floors_field: Of the buildings.
        height_field: In metres, for those with no floors.
        class_field: Of the land use.
        service_fields: The stations' own measures of service, in which more is better.
        distance: The longest walk, in metres.
        date: As in "2024-03-26". If empty, an ordinary weekday of the feed.
        reach_minutes: `reach` counts the feed's stations within so long, from 08:00.
        stop_distance: A stop belongs to the nearest station within so many metres.

    Example:
        >>> stations = pd.DataFrame({"x": [1000, 1600], "y": 1000, "trains": [300, 100]})
        >>> homes = pd.DataFrame({"x": [1300, 2000], "y": 1000, "people": [400, 900]})
        >>> fields = {"residents_field": "people", "service_fields": ["trains"]}
        >>> found = station_areas(stations, people=homes, **fields)
        >>> found.stations[["residents", "node", "place", "kind", "gap", "rank"]].round(2)
           residents  node  place              kind    gap  rank
        0      200.0  0.75   0.25   unbalanced node  900.0     1
        1     1100.0  0.25   0.75  unbalanced place -900.0     2
    """
    progress = progress or Progress.in_python()
    stations, part = as_table(stations, "stations", progress), progress.part
    new_stations = as_optional_table(new_stations, "new stations", progress)
    people = as_optional_table(people, "people", progress)
    pois = as_optional_table(pois, "POIs", progress)
    centre = as_optional_table(centre, "centre", progress)
    roads = as_optional_table(roads, "roads", progress)
    form = BuiltForm.of(
        {"buildings": buildings, "bus_stops": bus_stops, "landuse": landuse},
        {"floors_field": floors_field, "height_field": height_field, "class_field": class_field},
        progress,
    )
    if not any((people, pois, roads, form.layers, network, service_fields)):
        raise InputError("Give at least one of PEOPLE, POIS, GTFS, ROADS, BUILDINGS and LANDUSE.")
    if scenario and not (network and new_stations):
        raise InputError("SCENARIO_GTFS serves NEW_STATIONS, beside today's GTFS. Give both.")
    locations = read_stations(stations, new_stations, name_field)
    placed = locations.placed()
    source = read_people(people, residents_field, jobs_field) if people else None
    own_service = _own_service(stations, new_stations, service_fields).take(placed.rows)

    service = pd.DataFrame()
    if network:
        routing = Routing(
            date, window=_WINDOW_MINUTES, max_walk=_TRANSFER_METRES, max_minutes=reach_minutes
        )
        networks = network, scenario or network
        service = service_of(placed, networks, stop_distance, routing, part(0, 0.2))
    streets = StreetNetwork.read(roads, "walk", part(0.2, 0.3)) if roads else None
    catchments = Catchments.of(placed.xy, placed.is_new, streets, distance, part(0.3, 0.5))
    parts = [pd.DataFrame({"area_km2": shapely.area(catchments.areas) / 1e6}), service]
    if people and source:
        parts.append(people_in(catchments, source, people, part(0.5, 0.7)))
    if pois:
        parts.append(pois_in(catchments, pois, poi_class_field, part(0.7, 0.75)))
    if streets:
        parts.append(street_indicators(catchments, streets, part(0.75, 0.85)))
    parts.append(form.indicators(catchments.areas, part(0.85, 1)))
    measures = {
        name: values for each in parts for name, values in each.items()
    }  # the last mix wins
    measures["spacing"] = placed.spacings()
    measures["centre_distance"] = placed.centre_distances(centre, pd.DataFrame(measures), progress)
    found = pd.DataFrame(measures).filter(list(MEASURES | INDICATORS)).set_axis(placed.rows)

    node = pd.concat([found.filter(NODE_INDICATORS), own_service], axis=1)
    place = found.filter(PLACE_INDICATORS)
    found = found.join(node_place(node, place, found.area_km2, progress))
    found = _for_every_row(found, catchments.areas, locations)
    found = found if new_stations else stations.per_row(found)
    return StationAreas(found.drop(columns="geometry"), found, locations, list(node), list(place))


def _for_every_row(found: pd.DataFrame, areas: Geometries, stations: Stations) -> pd.DataFrame:
    """Also for the stations that could not be placed. New ones have no fields but these."""
    geometry = np.full(len(stations.rows), None)
    geometry[found.index] = areas
    found = found.reindex(stations.rows).assign(geometry=geometry)
    if stations.is_new.any():
        found.insert(0, "is_new", stations.is_new.astype(int))
        found.insert(0, "label", stations.names)
    return found


def _own_service(today: Table, new: Table | None, fields: Sequence[str]) -> pd.DataFrame:
    def of(table: Table) -> pd.DataFrame:
        columns = {
            name: table.numbers(name) for name in fields if table is today or table.has(name)
        }
        return pd.DataFrame(columns, range(len(table)))

    return pd.concat(map(of, filter(None, (today, new))), ignore_index=True)
