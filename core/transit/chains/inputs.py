"""Matches the ids and positions of taps to a network and its observed runs."""

import numpy as np
import pandas as pd

from ...arrays import Integers
from ...errors import InputError
from ...networks.transit.network import TransitNetwork, with_gates, with_same_named_routes_joined
from ...networks.transit.stop_lists import network_of_taps, without_strays
from ...ranges import take_or_fill
from ...tables.column import Column
from ...tables.table import Table
from ...tables.times.readings import TimeRules, Times
from ...tables.times.record_times import record_times
from ..ids import NO_NETWORK, find_ids, find_lines
from ..periods import on_clock
from ..tap_types import TapType
from ..taps import Taps
from .id_map import ID_MAP_ADVICE, IdMapTable
from .observed_runs import ObservedRuns


def match_taps(
    taps: Taps,
    network: TransitNetwork | None,
    runs: ObservedRuns | None,
    id_map: IdMapTable | None,
    stop_distance: float,
) -> tuple[pd.DataFrame, TransitNetwork]:
    """A row for each tap, with indices for its `line`, `vehicle` and `stop`, and the network.

    Without a network, the runs give one, or else the positions of the taps do.
    """
    table, count = taps.table, len(taps.table)
    xy = np.full((count, 2), np.nan)
    if table.has_geometry:
        xy = without_strays(table.xy(), "tap(s)", table.progress)
    lines = table.ids("line", known=network.line_names if network else ())
    vehicle = np.full(count, -1)
    if network is None and runs is not None:
        network = runs.network()
    if network is None:
        _require_positions(table)
        boarding = taps.types[:count] == TapType.BOARDING
        network, stop = network_of_taps(table.name, lines, xy, boarding)
        line, xy = lines.codes, take_or_fill(network.xy, stop)
    else:
        line, network = _match_lines(table.column("line"), lines, network, runs, id_map)
        if table.has("vehicle") and runs is not None:
            vehicle = _match_vehicles(table, lines, network, runs, id_map)
        stop = _match_stops(table, "stop", network) if table.has("stop") else np.full(count, -1)
        xy = np.where(stop[:, None] >= 0, take_or_fill(network.xy, stop), xy)

    unnamed_exits = (taps.types[:count] == TapType.EXIT) & (stop < 0) & np.isfinite(xy[:, 0])
    stop[unnamed_exits] = network.nearest_stops(xy[unnamed_exits], stop_distance)
    rows = pd.DataFrame({"line": line, "vehicle": vehicle, "stop": stop})
    rows = rows.assign(
        x=xy[:, 0],
        y=xy[:, 1],
        names_vehicle=table.has("vehicle"),
        sequence=table.numbers("sequence") if table.has("sequence") else np.nan,
        exit_seconds=np.nan,
        exit_stop=-1,
    )
    return rows, network


def with_rail_taps(
    rows: pd.DataFrame, rail: Table, clock: Times, network: TransitNetwork, rules: TimeRules
) -> tuple[pd.DataFrame, TransitNetwork]:
    """The same, with the rides through gates after the other taps, on a line of their own."""
    names = network.station_names()
    entry = _match_stops(rail, "entry_station", network, names)
    leaving = _match_stops(rail, "exit_station", network, names)
    if (entry < 0).all():
        raise rail.error("every value is empty (NULL). Name another field.", "entry_station")
    exit_seconds = np.full(len(rail), np.nan)
    if (leaving >= 0).any():
        exit_seconds = on_clock(record_times(rail, "exit_time", rules, network.time_zone), clock)
    network = with_gates(network, entry[entry >= 0])
    x, y = take_or_fill(network.xy, entry).T
    rides = pd.DataFrame({"stop": entry, "x": x, "y": y}).assign(
        exit_seconds=exit_seconds,
        exit_stop=leaving,
        line=len(network.lines) - 1,
        vehicle=-1,
        names_vehicle=False,
        sequence=np.nan,
    )
    return pd.concat([rows, rides], ignore_index=True), network


def _require_positions(taps: Table) -> None:
    if not taps.has_geometry:
        raise taps.error(f"it has no positions (X_FIELD, Y_FIELD, CRS). {NO_NETWORK}")
    if taps.has("stop"):
        raise InputError(f"The taps name their stops (TAP_STOP_FIELD). {NO_NETWORK}")


def _match_lines(
    column: Column,
    ids: pd.Categorical,
    network: TransitNetwork,
    runs: ObservedRuns | None,
    id_map: IdMapTable | None,
) -> tuple[Integers, TransitNetwork]:
    """Also gives the network, as its lines depend on how the tables name them."""
    pairs = id_map.of("line") if id_map else None
    used = ids, pairs[1] if pairs else None, runs.lines if runs else None
    names = [each.categories for each in used if each is not None]
    network = with_same_named_routes_joined(network, names, column.progress)
    line = find_lines(ids, column, network, pairs, ID_MAP_ADVICE)
    if runs is None and (problem := network.order_problem(pd.unique(line))):
        column.progress.warn(problem)
    return line, network


def _match_vehicles(
    taps: Table,
    lines: pd.Categorical,
    network: TransitNetwork,
    runs: ObservedRuns,
    id_map: IdMapTable | None,
) -> Integers:
    ids, known, pairs = taps.ids("vehicle"), runs.vehicles.categories, None
    if id_map:
        id_map.require_kinds((lines.categories, network), (ids.categories, known))
        pairs = id_map.of("vehicle")
    where = f"the vehicles of '{runs.table.name}'"
    return find_ids(ids, taps.column("vehicle"), known, where, id_map=pairs, advice=ID_MAP_ADVICE)


def _match_stops(
    taps: Table, field: str, network: TransitNetwork, names: pd.Series | None = None
) -> Integers:
    ids = taps.ids(field, allow_empty=True, known=network.stops.index)
    if ids.categories.empty:
        return np.full(len(taps), -1)
    where = f"the stops of '{network.name}'"
    if names is not None:
        where += " (or name several)"
    return find_ids(ids, taps.column(field), network.stops.index, where, names=names)
