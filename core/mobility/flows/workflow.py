"""The flow network of stays or trips."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import shapely

from ...arguments import checked
from ...arrays import Floats
from ...errors import InputError
from ...progress import Progress
from ...tables.frames import TableLike, as_table
from ...tables.table import Table
from ...tables.times.periods import Period, parse_periods
from ...tables.times.readings import TimeRules
from ...threads import slices
from ...tool_result import ToolResult
from ...within import Within
from . import graph
from .day_links import add_up, link_visits
from .gravity import Decay, GravityNetwork, gravity_network
from .links import LinkCounts, SingleLinks, link_trips
from .places import Places, grid_places, merge_places, named_places
from .visits import VisitLog

_LINKS_PER_PART = 200_000


@dataclass(frozen=True)
class Linking:
    """How links between places are made and weighed.

    Args:
        place_size: The metres of the grid cells that serve as places where the data name none.
        decay: α, for distances in kilometres. 0 fits it, as 1 / the mean length of the links.
        link_rule: Whether all "pairs" of a person's stays in a day are linked, or "consecutive".
        decay_function: "exponential", "power" or "Gaussian".
        periods: Such as "07:00-10:00, 16:30-19:00". Each gets columns of its own.
    """

    place_size: Annotated[float, Within(least=1)] = 500
    decay: Annotated[float, Within(most=100)] = 0
    link_rule: Literal["pairs", "consecutive"] = "pairs"
    decay_function: Decay = "exponential"
    periods: str = ""


@dataclass(frozen=True, repr=False)
class FlowNetwork(ToolResult):
    network: GravityNetwork
    _centralities: Mapping[str, Floats]
    _progress: Progress

    @cached_property
    def places(self) -> pd.DataFrame:
        """A point for each `place`, with its `degree`, `inflow` and `outflow`."""
        places, flows = self.network.places, self.network.flows
        x, y = places.xy.T
        return pd.DataFrame({"place": places.ids, **flows, **self._centralities, "x": x, "y": y})

    @cached_property
    def links(self) -> pd.DataFrame:
        """A line for each `origin` and `destination`: `count`, `strength`, `distance`, `people`."""
        return pd.concat(self.link_parts())

    def link_parts(self) -> Iterator[pd.DataFrame]:
        """The same in parts, for more lines than memory holds."""
        network, places = self.network, self.network.places
        for rows in slices(len(network.links), _LINKS_PER_PART):
            ends = np.column_stack([network.origins[rows], network.destinations[rows]])
            names = {"origin": places.ids[ends[:, 0]], "destination": places.ids[ends[:, 1]]}
            lines = shapely.linestrings(places.xy[ends])
            yield pd.DataFrame({**names, **network.links[rows], "geometry": lines}, copy=False)

    def save_graphml(self, path: str | Path) -> None:
        """For Gephi or NetworkX."""
        graph.save_graphml(self.network, self._centralities, Path(path), self._progress)


@checked
def flow_network(
    stays: TableLike | Iterator[Table] | None = None,
    trips: TableLike | None = None,
    *,
    centralities: bool = False,
    linking: Linking = Linking(),
    time_rules: TimeRules = TimeRules(),
    seed: int = 1,
    progress: Progress | None = None,
) -> FlowNetwork:
    """Link the places that people visit in a day, and weigh each place's inflow and outflow.

        strength w = minmax(kᵢ kⱼ) × exp(-α d)
        inflow = Σ w a over the links that arrive

    Here a counts the links from one place to another, k is a place's degree and d the distance.

    Args:
        stays: `user`, `arrival` and a position; perhaps `departure` and `place`.
        trips: In place of stays: lines, or `origin_x` and so on; perhaps `count`, `time`, `person`.
        centralities: Whether to add PageRank and betweenness, from NetworkX.

    Example:
        >>> stays = pd.DataFrame({"user": "ann", "place": list("ABA"), "x": [0, 2000, 0], "y": 0})
        >>> stays["arrival"] = pd.date_range("2024-03-04 08:00", periods=3, freq="4h")
        >>> flow_network(stays).links[["origin", "destination", "count", "distance"]]
          origin destination  count  distance
        0      A           B      1    2000.0
        1      B           A      1    2000.0
    """
    progress = progress or Progress.in_python()
    periods, reading = parse_periods(linking.periods), progress.part(0, 0.55)
    if stays is not None and trips is None:
        parts = stays if isinstance(stays, Iterator) else [as_table(stays, "stays", progress)]
        counts, places = _link_stays(parts, periods, linking, time_rules, reading)
    elif trips is not None and stays is None:
        table = as_table(trips, "trips", progress)
        counts, places = _link_trips(table, periods, linking, time_rules, reading)
    else:
        raise InputError("Give either stays (INPUT) or trips (TRIPS).")
    network = gravity_network(
        counts, places, periods, linking.decay_function, linking.decay, progress.part(0.55, 0.6)
    )
    rest = progress.part(0.6, 0.9)
    return FlowNetwork(
        network, graph.centralities(network, seed, rest) if centralities else {}, rest
    )


def _link_stays(
    parts: Iterable[Table],
    periods: Sequence[Period],
    linking: Linking,
    rules: TimeRules,
    progress: Progress,
) -> tuple[LinkCounts, Places]:
    log = VisitLog()
    for done, table in enumerate(parts, 1):
        log.add(
            table.people("user"),
            table.times("arrival", rules),
            table.times("departure", rules) if table.has("departure") else None,
            named_places(table.ids("place"), table.xy())
            if table.has("place")
            else grid_places(table.xy(), linking.place_size),
        )
        progress.advance(0.7 * done / (done + 10))  # how many parts there are is not known
    visits, places = log.close(progress.part(0.7, 0.75))
    consecutive = linking.link_rule == "consecutive"
    sums = link_visits(visits, places, periods, consecutive, progress.part(0.75, 0.95))
    del visits  # makes room for the last and largest sums
    return add_up(sums, progress), places


def _link_trips(
    trips: Table, periods: Sequence[Period], linking: Linking, rules: TimeRules, progress: Progress
) -> tuple[LinkCounts, Places]:
    if periods and not trips.has("time"):
        raise InputError("PERIODS needs the time of each trip. Set TRIP_TIME_FIELD.")
    starts, ends = trips.both_trip_ends()
    place_sums, cells = grid_places(np.vstack([starts.xy(), ends.xy()]), linking.place_size)
    places, (numbers,) = merge_places([place_sums])
    origins, destinations = np.split(np.append(numbers, -1)[cells], 2)
    links = SingleLinks(
        origins,
        destinations,
        trips.weights("count" if trips.has("count") else None),
        trips.people("person").codes if trips.has("person") else np.full(len(trips), -1),
        starts.times("time", rules).local_seconds() if trips.has("time") else np.zeros(len(trips)),
    )
    return link_trips(links, places, periods, progress), places
