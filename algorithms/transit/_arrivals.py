"""The work of `stoparrivals`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa

from ...core.errors import InputError
from ...core.tables.times import Times
from ...core.transit.arrivals import Pings, TrackingRules, stop_visits
from ...core.transit.ids import find_lines
from ...core.transit.network import TransitNetwork
from ...core.transit.service import headways, segment_lines, segments
from ...layers.space import Space
from ...layers.styles import Categories, Graduated
from ...reports.transit.arrivals import arrivals_report
from ._network import NO_NETWORK, NetworkSource
from ._taps import read_pings, read_times

if TYPE_CHECKING:
    from .stop_arrivals import StopArrivals


def find_arrivals(tool: StopArrivals) -> None:
    periods = tool.periods
    visits, network, clock, space, crs = _visits(tool)
    ways = pd.Categorical([pattern.direction for pattern in network.patterns])
    visits["direction"] = ways[visits.pattern.to_numpy()]
    visits["headway"] = headways(visits)
    tool.progress.advance(0.65)
    tool.OUTPUT.write(
        {
            "vehicle": visits.vehicle,
            "line": network.line_ids(visits.line),
            "direction": visits.direction,
            "run": visits.run,
            "stop": network.stop_ids(visits.stop),
            "arrival": clock.at(visits.arrival).stamps(),
            "departure": clock.at(visits.departure).stamps(),
            "metres": visits.metres.round(1),
            "headway": visits.headway.round(2),
        },
        space.shapes(network.xy, crs).take(visits.stop.to_numpy()),
        Categories("line"),
    )
    visits["local"] = clock.at(visits.departure).local_seconds()
    if tool.SEGMENTS.wanted:
        table = segments(visits, periods.period(visits.local.to_numpy()))
        lines = segment_lines(network, table.pop("pattern"), table.pop("call"))
        table["line"] = network.line_ids(table.line)
        for end in ("from_stop", "to_stop"):
            table[end] = network.stop_ids(table[end])
        tool.SEGMENTS.write(table.round(2), space.shapes(lines, crs), Graduated("speed"))
    tool.REPORT.write(arrivals_report, visits, network, periods)


def _visits(tool: StopArrivals) -> tuple[pd.DataFrame, TransitNetwork, Times, Space, str]:
    """A function of its own, so that the pings are freed before the outputs are written."""
    source = NetworkSource.open(tool, tool.progress)
    if source is None:
        raise InputError(NO_NETWORK)
    gps = read_pings(
        tool.INPUT, tool.TIME_FIELD, tool.DATE_FIELD, tool.VEHICLE_FIELD, tool.LINE_FIELD
    )
    space = tool.space(gps, source.located)
    vehicles, line_ids = gps.ids(tool.VEHICLE_FIELD), gps.ids(tool.LINE_FIELD)
    network = source.network(space, [line_ids.categories])
    lines = find_lines(line_ids, gps.column(tool.LINE_FIELD), network)
    times = read_times(gps, tool.TIME_FIELD, tool.time_rules, source.zone, tool.DATE_FIELD)
    gps.columns = gps.columns.select([])  # as text they are most of the memory
    pa.default_memory_pool().release_unused()
    pings, crs = Pings(vehicles.codes, lines, times.seconds, gps.xy(space)), gps.crs
    del gps
    rules = TrackingRules(tool.STOP_RADIUS, tool.REACH, 60 * tool.LONGEST_GAP)
    visits = stop_visits(pings, network, rules, tool.progress.part(0.2, 0.6))
    visits["vehicle"] = pd.Categorical.from_codes(visits.vehicle, vehicles.categories)
    return visits, network, times.at(times.seconds[:0].copy()), space, crs
