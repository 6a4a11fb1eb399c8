"""A ranked row for each station, from whichever layers are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
import shapely

from ...arguments import checked
from ...arrays import Floats
from ...errors import InputError
from ...networks.routing.settings import Routing
from ...networks.transit.network import TransitNetwork
from ...progress import Progress
from ...tables.frames import TableLike, as_optional_table, as_table
from ...tables.table import Table
from ...tool_result import ToolResult
from ...within import Within
from ..indicators import nearest_distance
from ..names import INDICATORS
from ..zone_amounts import points_of
from .built_form import BuiltForm
from .catchments import Catchments
from .locations import Stations, likely_centre, read_stations, spacings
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
        buildings: As for `built_environment`, and so are `bus_stops` and `landuse`.
        centre: Of the city. If None, where jobs, POIs or stations are densest.
        network: From `read_gtfs`.
        scenario: The whole network with the new stations' lines, for their service.
        name_field: The stations' names. If None, a column such as `name`.
        residents_field: In `people`, as is `jobs_field`.
        poi_class_field: For the `mix` of POIs, where there is no land use.
        floors_field: Of the buildings, as is `height_field`.
        class_field: Of the land use.
        service_fields: The stations' own measures of service, in which more is better.
        distance: The longest walk, in metres.
        date: As in "2024-03-26". If empty, an ordinary weekday of the feed.
        reach_minutes: `reach` counts the feed's stations within so long, from 08:00.
        stop_distance: A stop belongs to the nearest station within so many metres.

    Example:
        >>> stations = pd.DataFrame({"x": [1000, 1600], "y": 1000, "trains": [300, 100]})
        >>> homes = pd.DataFrame({"x": [1300, 2000], "y": 1000, "people": [400, 900]})
        >>> found = station_areas(
        ...     stations, people=homes, residents_field="people", service_fields=["trains"]
        ... )
        >>> found.stations[["residents", "node", "place", "kind", "gap", "rank"]].round(2)
           residents  node  place              kind    gap  rank
        0      200.0  0.75   0.25   unbalanced node  900.0     1
        1     1100.0  0.25   0.75  unbalanced place -900.0     2
    """
    progress = progress or Progress.in_python()
    stations, part = as_table(stations, "stations", progress), progress.part
    new_stations = as_optional_table(new_stations, "new stations", progress)
    people, pois = (
        as_optional_table(people, "people", progress),
        as_optional_table(pois, "POIs", progress),
    )
    form = BuiltForm.of(
        {"roads": roads, "buildings": buildings, "bus_stops": bus_stops, "landuse": landuse},
        {"floors_field": floors_field, "height_field": height_field, "class_field": class_field},
        progress,
    )
    if not any((people, pois, form.layers, network, service_fields)):
        raise InputError("Give at least one of PEOPLE, POIS, GTFS, ROADS, BUILDINGS and LANDUSE.")
    if scenario and not (network and new_stations):
        raise InputError("SCENARIO_GTFS serves NEW_STATIONS, beside today's GTFS. Give both.")
    locations = read_stations(stations, new_stations, name_field)
    rows = locations.placed
    xy, is_new = locations.xy[rows], locations.is_new[rows]
    source = read_people(people, residents_field, jobs_field) if people else None
    own_service = _own_service(stations, new_stations, service_fields).take(rows)

    service = pd.DataFrame()
    if network:
        routing = Routing(
            date, window=_WINDOW_MINUTES, max_walk=_TRANSFER_METRES, max_minutes=reach_minutes
        )
        networks = network, scenario or network
        service = service_of(locations, networks, stop_distance, routing, part(0, 0.2))
    catchments = Catchments.of(xy, is_new, form.layers.get("roads"), distance, part(0.2, 0.5))
    parts = [pd.DataFrame({"area_km2": shapely.area(catchments.areas) / 1e6}), service]
    if people and source:
        parts.append(people_in(catchments, source, people, part(0.5, 0.7)))
    if pois:
        parts.append(pois_in(catchments, pois, poi_class_field, part(0.7, 0.75)))
    parts.append(form.indicators(catchments, part(0.75, 1)))
    found = pd.concat(parts, axis=1)
    found = found.loc[:, ~found.columns.duplicated(keep="last")]  # land use has the better mix
    found["spacing"] = spacings(xy, is_new)
    found["centre_distance"] = _centre_distances(locations, found, centre, progress)
    found = found[[name for name in MEASURES | INDICATORS if name in found]]

    node = pd.concat([found.filter(NODE_INDICATORS), own_service.set_axis(found.index)], axis=1)
    place = found.filter(PLACE_INDICATORS)
    if node.columns.empty:
        progress.warn(
            "Nothing tells of the stations' service, so there is no node score, kind or gap, and "
            "the least developed areas rank first. Give GTFS or SERVICE_FIELDS."
        )
    found = found.join(node_place(node, place, found.area_km2)).assign(geometry=catchments.areas)
    found = found.set_axis(rows).reindex(range(len(locations.xy)))
    found["geometry"] = found.geometry.where(found.geometry.notna(), None)
    if new_stations:
        found.insert(0, "is_new", locations.is_new.astype(int))
        found.insert(0, "label", locations.names)
    else:
        found = stations.per_row(found)
    return StationAreas(found.drop(columns="geometry"), found, locations, list(node), list(place))


def _own_service(today: Table, new: Table | None, fields: Sequence[str]) -> pd.DataFrame:
    def of(table: Table) -> pd.DataFrame:
        columns = {
            name: table.numbers(name) for name in fields if table is today or table.has(name)
        }
        return pd.DataFrame(columns, range(len(table)))

    return pd.concat(map(of, filter(None, (today, new))), ignore_index=True)


def _centre_distances(
    locations: Stations, found: pd.DataFrame, centre: TableLike | None, progress: Progress
) -> Floats:
    xy, is_old = locations.xy[locations.placed], ~locations.is_new[locations.placed]
    if centre is not None:
        return nearest_distance(xy, points_of(as_table(centre, "centre", progress)))
    sign = next(
        (name for name in ("jobs", "pois") if found.filter([name])[is_old].any(axis=None)), ""
    )
    weights = found[sign].fillna(0).to_numpy() if sign else np.ones(len(xy))
    point = likely_centre(xy[is_old], weights[is_old])
    metres = np.hypot(*(xy - point).T)
    progress.note(
        f"With no CENTRE, it is taken to be where the {sign or 'stations'} are densest, near "
        f"'{locations.names[locations.placed[metres.argmin()]]}'."
    )
    return metres
