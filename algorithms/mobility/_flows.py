"""From layers to a flow network and back, for tools with `FlowSettings`."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import shapely

from ...core.arrays import Floats
from ...core.errors import InputError
from ...core.mobility.gravity import GravityNetwork, gravity_network
from ...core.mobility.links import LinkCounts, SingleLinks, link_trips
from ...core.mobility.places import Places, grid_places, merge_sightings, named_places
from ...core.progress import Progress
from ...core.tables.periods import Period, parse_periods
from ...core.threads import slices
from ...framework.layer_results import VectorResult
from ...layers.layer_table import LayerTable
from ...layers.space import Space
from ...layers.styles import Graduated
from ...layers.vector_reader import TripInput, VectorInput
from ...layers.wkb import Shapes
from .flow_settings import FlowSettings

_LINKS_PER_PART = 200_000
_CLASSES = 6


@dataclass(frozen=True)
class MappedNetwork:
    network: GravityNetwork
    space: Space
    crs: str

    def write_places(self, output: VectorResult, more: Mapping[str, Floats] | None = None) -> None:
        places = self.network.places
        columns = {"place": places.ids, **self.network.flows, **(more or {})}
        shapes = self.space.shapes(places.xy, self.crs)
        output.write_shapes(columns, shapes, flow_style(self.network.flows["inflow"], "red"))

    def write_links(self, output: VectorResult) -> None:
        output.write_parts(self._link_parts(), flow_style(self.network.links["strength"]))

    def _link_parts(self) -> Iterator[tuple[dict[str, Floats], Shapes]]:
        network = self.network
        ids, xy = network.places.ids, self.space.to_crs(network.places.xy, self.crs)
        for rows in slices(len(network.links), _LINKS_PER_PART):
            ends = np.column_stack([network.origins[rows], network.destinations[rows]])
            columns = {"origin": ids[ends[:, 0]], "destination": ids[ends[:, 1]]}
            shapes = Shapes.of(shapely.linestrings(xy[ends]), self.crs)
            yield columns | dict(network.links[rows]), shapes


def flow_style(values: pd.Series, ramp: str = "blue") -> Graduated:
    """Most flows are small, so classes step down from the largest instead of by quantile."""
    least, most = (values.min(), values.max()) if values.any() else (1, 1)
    decade = math.ceil(math.log10(most))
    steps = [float(f"{n}e{power}") for power in range(decade - 4, decade + 1) for n in (1, 2, 5)]
    top = next(place for place, step in enumerate(steps) if step >= most)
    breaks = [step for step in steps[top - _CLASSES + 1 : top + 1] if step >= least]
    return Graduated(str(values.name), ramp, [0, *breaks], sized=True)


def read_network(
    tool: FlowSettings, space_of: Callable[[LayerTable], Space], progress: Progress
) -> MappedNetwork:
    """`space_of` is called once, with the stays or trips."""
    periods, reading = parse_periods(tool.PERIODS), progress.part(0, 0.9)
    if tool.INPUT is not None and tool.TRIPS is None:
        read = _link_stays(tool, tool.INPUT, space_of, periods, reading)
    elif tool.TRIPS is not None and tool.INPUT is None:
        read = _link_trips(tool, tool.TRIPS, space_of, periods, reading)
    else:
        raise InputError("Give either stays (INPUT) or trips (TRIPS).")
    counted, places, space, crs = read
    network = gravity_network(
        counted, places, periods, tool.DECAY_FUNCTION, tool.DECAY, progress.part(0.9, 1)
    )
    return MappedNetwork(network, space, crs)


def _link_stays(
    tool: FlowSettings,
    stays: VectorInput,
    space_of: Callable[[LayerTable], Space],
    periods: Sequence[Period],
    progress: Progress,
) -> tuple[LinkCounts, Places, Space, str]:
    from ...core.mobility.day_links import add_up, link_visits  # trips need no numba
    from ...core.mobility.visits import VisitLog

    user, start, place = tool.USER_FIELD or "user", tool.TIME_FIELD or "arrival", tool.PLACE_FIELD
    end = tool.END_FIELD or stays.find("departure")
    if end and not tool.END_FIELD:
        progress.note(f"Stays end at their field '{end}'.")
    parts = stays.read_parts(user, start, end, place)
    first = next(parts)
    space, log = space_of(first), VisitLog()
    for table in chain([first], parts):
        table.crs = first.crs
        log.add(
            table.people(user),
            table.times(start, tool.time_rules),
            table.times(end, tool.time_rules) if end else None,
            named_places(table.ids(place), table.xy())
            if place
            else grid_places(table.xy(), tool.PLACE_SIZE),
        )
        progress.advance(0.7 * len(log) / max(len(log), stays.source.featureCount()))
    visits, places = log.close(progress.part(0.7, 0.75))
    consecutive = tool.LINK_RULE == "consecutive"
    sums = link_visits(visits, places, periods, consecutive, progress.part(0.75, 0.95))
    del visits  # makes room for the last and largest sums
    return add_up(sums, progress), places, space, first.crs


def _link_trips(
    tool: FlowSettings,
    trips: TripInput,
    space_of: Callable[[LayerTable], Space],
    periods: Sequence[Period],
    progress: Progress,
) -> tuple[LinkCounts, Places, Space, str]:
    time, person = tool.TRIP_TIME_FIELD, tool.PERSON_FIELD
    if periods and not time:
        raise InputError("PERIODS needs the time of each trip. Set TRIP_TIME_FIELD.")
    table, arrivals = trips.read(tool.COUNT_FIELD, time, person).both_trip_ends()
    space = space_of(table)
    arrivals.crs = arrivals.crs or table.crs
    sightings, cells = grid_places(np.vstack([table.xy(), arrivals.xy()]), tool.PLACE_SIZE)
    places, (numbers,) = merge_sightings([sightings])
    origins, destinations = np.split(np.append(numbers, -1)[cells], 2)
    links = SingleLinks(
        origins,
        destinations,
        table.weights(tool.COUNT_FIELD),
        table.people(person).codes if person else np.full(len(table), -1),
        table.times(time, tool.time_rules).local_seconds() if time else np.zeros(len(table)),
    )
    return link_trips(links, places, periods, progress), places, space, table.crs
