"""Stop arrivals from vehicle GPS."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arguments import checked
from ...networks.transit.network import TransitNetwork, with_same_named_routes_joined
from ...progress import Progress
from ...tables.frames import TableLike, as_table
from ...tables.times.readings import TimeRules, Times
from ...tables.times.record_times import record_times
from ...tool_result import ToolResult
from ...within import Within
from ..headways import headways
from ..ids import find_lines
from ..periods import Periods
from .segments import segment_lines, segment_medians
from .visits import MatchingRules, Pings, stop_visits


@dataclass(frozen=True, repr=False)
class StopArrivals(ToolResult):
    visits: pd.DataFrame
    """The arrivals with indices for ids and seconds for times, as the report takes them."""
    network: TransitNetwork
    clock: Times
    periods: Periods

    @cached_property
    def arrivals(self) -> pd.DataFrame:
        """A row for each stop of each run: `vehicle`, `line`, `direction`, `run`, `stop`,
        `arrival`, `departure`, `metres` along the line, `headway` in minutes, `x` and `y`."""
        visits, network = self.visits, self.network
        x, y = network.xy[visits.stop].T
        columns = {
            "vehicle": visits.vehicle,
            "line": network.line_ids(visits.line),
            "direction": visits.direction,
            "run": visits.run,
            "stop": network.stop_ids(visits.stop),
            "arrival": self.clock.at(visits.arrival).stamps(),
            "departure": self.clock.at(visits.departure).stamps(),
            "metres": visits.metres.round(1),
            "headway": visits.headway.round(2),
        }
        return pd.DataFrame(columns | {"x": x, "y": y}, copy=False)

    @cached_property
    def segments(self) -> pd.DataFrame:
        """A line from each stop to the next, with the median `speed` (km/h) and `headway`, in all
        and by period."""
        network = self.network
        table = segment_medians(self.visits, self.periods.period(self.visits.local.to_numpy()))
        lines = segment_lines(network, table.pop("pattern"), table.pop("call"))
        table["line"] = network.line_ids(table.line)
        for end in ("from_stop", "to_stop"):
            table[end] = network.stop_ids(table[end])
        return table.round(2).assign(geometry=lines)


@checked
def stop_arrivals(
    pings: TableLike,
    network: TransitNetwork,
    *,
    stop_radius: float = 30,
    reach: Annotated[float, Within(most=1000, positive=True)] = 100,
    longest_gap: Annotated[float, Within(positive=True)] = 10,
    periods: Periods = Periods(),
    time_rules: TimeRules = TimeRules(),
    progress: Progress | None = None,
) -> StopArrivals:
    """Turn vehicle GPS into runs, with the arrival and departure at each stop.

    Each vehicle's pings are map-matched to the trip patterns of its line, so no trip id or
    direction is needed. Times between pings are interpolated along the route.

    Args:
        pings: `vehicle`, `line`, `time` and a position; perhaps `date`, for times of day.
        network: From `read_gtfs` or `network_from_stops`.
        stop_radius: A vehicle is at a stop for these metres before and after it.
        reach: Pings more metres than this from the route are ignored.
        longest_gap: A silence of more minutes than this ends a run.

    Example:
        >>> from urbimetry.core.networks import network_from_stops
        >>> stops = pd.DataFrame({"stop": list("ABC"), "line": 7, "x": [0, 600, 1200], "y": 0})
        >>> pings = pd.DataFrame({"vehicle": "bus", "line": 7, "x": range(0, 1300, 100), "y": 0})
        >>> pings["time"] = pd.date_range("2024-03-04 08:00", periods=13, freq="10s")
        >>> arrivals = stop_arrivals(pings, network_from_stops(stops)).arrivals
        >>> arrivals.arrival.dt.strftime("%H:%M:%S").tolist()
        ['08:00:00', '08:00:57', '08:01:57']
    """
    progress = progress or Progress.in_python()
    pings = as_table(pings, "pings", progress)
    vehicles, line_ids = pings.ids("vehicle"), pings.ids("line", known=network.line_names)
    network = with_same_named_routes_joined(network, [line_ids.categories], progress)
    lines = find_lines(line_ids, pings.column("line"), network)
    times = record_times(pings, "time", time_rules, network.time_zone)
    pings = pings.without_fields()  # as text they are most of the memory
    pa.default_memory_pool().release_unused()
    xy = pings.xy()
    del pings

    rules = MatchingRules(stop_radius, reach, 60 * longest_gap)
    located = Pings(vehicles.codes, lines, times.seconds, xy)
    visits = stop_visits(located, network, rules, progress.part(0.2, 0.6))
    clock = Times(np.zeros(0), times.zone)
    del located, times, xy

    directions = pd.Categorical([pattern.direction for pattern in network.patterns])
    visits["vehicle"] = pd.Categorical.from_codes(visits.vehicle, vehicles.categories)
    visits["direction"] = directions[visits.pattern.to_numpy()]
    visits["headway"] = headways(visits)
    visits["local"] = clock.at(visits.departure).local_seconds()
    progress.advance(0.65)
    return StopArrivals(visits, network, clock, periods)
