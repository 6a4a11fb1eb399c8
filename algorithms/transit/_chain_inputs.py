"""Reads the inputs of `tripchains` into one table of taps, a network and its observed runs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...core.arrays import Floats, Integers
from ...core.errors import InputError
from ...core.progress import Progress
from ...core.ranges import taken
from ...core.tables.names import split_list
from ...core.transit.alighting import AlightingRules
from ...core.transit.chains import ChainRules, Chains, trip_chains
from ...core.transit.ids import find_ids, find_lines
from ...core.transit.journeys import TransferRules
from ...core.transit.network import TransitNetwork, with_gates, with_rail
from ...core.transit.periods import on_clock
from ...core.transit.stop_lists import network_of_taps, without_strays
from ...core.transit.tap_types import TapType
from ...layers.table import Table
from ._id_map import ADVICE, IdMapTable
from ._network import NO_NETWORK, NetworkSource
from ._taps import TapTables, read_times
from ._visits import VisitTable

if TYPE_CHECKING:
    from .trip_chains import TripChains


class ChainInputs:
    """`chains` runs the method, once. The fields serve the outputs."""

    def __init__(self, tool: TripChains) -> None:
        self._tool, periods = tool, tool.periods
        source = NetworkSource.open(tool, tool.progress)
        self._zone = source.zone if source else ""
        self.tables = tables = self._read_taps()
        table = tables.table
        arrivals = VisitTable(tool.ARRIVALS, located=source is None) if tool.ARRIVALS else None
        backdrop = source.located if source else arrivals.table if arrivals else None
        suburbs = tool.SUBURBS.read() if tool.SUBURBS else None
        main = table if table.has_geometry else backdrop
        if main is None:
            raise table.error(f"it has no positions (X_FIELD, Y_FIELD, CRS). {NO_NETWORK}")
        self.network: TransitNetwork
        self.space = tool.space(main, backdrop, suburbs)
        self.crs = main.crs
        xy = np.full((len(table), 2), np.nan)
        if table.has_geometry:
            xy = without_strays(table.xy(self.space), "tap(s)", table.progress)

        lines, vehicle = table.ids(tool.LINE_FIELD), np.full(len(table), -1)
        if described := source or arrivals:
            id_map = IdMapTable(tool.ID_MAP) if tool.ID_MAP else None
            line = self._lines(lines, described, arrivals, id_map)
            if tool.VEHICLE_FIELD and arrivals:
                vehicle = self._vehicles(tool.VEHICLE_FIELD, lines, arrivals, id_map)
            stop = self._stops(table, tool.TAP_STOP_FIELD)
            xy = np.where(stop[:, None] >= 0, taken(self.network.xy, stop), xy)
        elif tool.TAP_STOP_FIELD:
            raise InputError(f"The taps name their stops (TAP_STOP_FIELD). {NO_NETWORK}")
        else:
            boarding = tables.types[: len(table)] == TapType.BOARDING
            self.network, stop = network_of_taps(table.name, lines, xy, boarding)
            line, xy = lines.codes, taken(self.network.xy, stop)
        self.network = with_rail(self.network, split_list(tool.RAIL_LINES))
        tool.progress.advance(0.1)

        visits, self.vehicles = None, pd.Index([], dtype=str)
        self.runs = self.vehicles
        if arrivals is not None:
            visits = arrivals.visits(
                self.network, tables.times, tool.time_rules, periods, self._zone
            )
            self.vehicles, self.runs = arrivals.vehicles.categories, arrivals.runs.categories
        self._large = [self._all_taps(line, vehicle, stop, xy), visits]
        areas = suburbs.geometries(self.space) if suburbs else np.empty(0, object)
        self._rules = ChainRules(
            periods,
            AlightingRules(tool.WALK_DISTANCE, tool.LAST_RESORT, tool.STOP_DISTANCE),
            TransferRules(tool.transfer_limits, tool.WALK_SPEED, self.network.stops_within(areas)),
            60 * tool.WINDOW,
            60 * tool.CLOCK_ERROR,
            tool.SPEED / 3.6,
            tables.resolution,
        )

    def chains(self, progress: Progress) -> Chains:
        # The tables are handed over, so that the method can free them.
        return trip_chains(
            self._large.pop(0), self.network, self._large.pop(), self._rules, progress
        )

    def _read_taps(self) -> TapTables:
        tool, rail = self._tool, None
        table = tool.INPUT.read(
            *(tool.CARD_FIELD, tool.TIME_FIELD, tool.DATE_FIELD, tool.TYPE_FIELD, tool.LINE_FIELD),
            *(tool.VEHICLE_FIELD, tool.SEQUENCE_FIELD, tool.TAP_STOP_FIELD),
            whole=True,
        )
        if tool.RAIL_TAPS is not None:
            rail = tool.RAIL_TAPS.read(
                *(tool.RAIL_CARD_FIELD, tool.RAIL_ENTRY_TIME_FIELD, tool.RAIL_ENTRY_FIELD),
                *(tool.RAIL_EXIT_TIME_FIELD, tool.RAIL_EXIT_FIELD),
                whole=True,
            )
        tables = TapTables.read(tool, table, rail, self._zone)
        if tables.resolution:
            order = f"'{tool.SEQUENCE_FIELD}'" if tool.SEQUENCE_FIELD else "their rows, and flagged"
            tool.progress.warn(
                f"{table.column(tool.TIME_FIELD).where}: times are cut to "
                f"{tables.resolution / 60:g} minutes, so rides get no alighting times and "
                f"transfers are less sure. A card's taps of one time are ordered by {order}."
            )
        return tables

    def _stops(self, table: Table, field: str | None, names: pd.Series | None = None) -> Integers:
        ids = table.ids(field, allow_empty=True) if field else None
        if field is None or ids is None or ids.categories.empty:
            return np.full(len(table), -1)
        known, where = self.network.stops.index, f"the stops of '{self.network.name}'"
        where += " (or name several)" * (names is not None)
        return find_ids(ids, table.column(field), known, where, names=names)

    def _lines(
        self,
        ids: pd.Categorical,
        source: NetworkSource | VisitTable,
        arrivals: VisitTable | None,
        id_map: IdMapTable | None,
    ) -> Integers:
        """Also builds the network, as its lines depend on how the tables name them."""
        pairs = id_map.of("line") if id_map else None
        if isinstance(source, VisitTable):
            self.network = source.network(self.space)
        else:
            used = ids, pairs[1] if pairs else None, arrivals.lines if arrivals else None
            names = [each.categories for each in used if each is not None]
            self.network = source.network(self.space, names)
        column = self.tables.table.column(self._tool.LINE_FIELD)
        line = find_lines(ids, column, self.network, pairs, ADVICE)
        if not arrivals and (problem := self.network.disorder(pd.unique(line))):
            column.progress.warn(problem)
        return line

    def _vehicles(
        self, field: str, lines: pd.Categorical, arrivals: VisitTable, id_map: IdMapTable | None
    ) -> Integers:
        table = self.tables.table
        ids, known = table.ids(field), arrivals.vehicles.categories
        if id_map:
            id_map.require_kinds((lines.categories, self.network), (ids.categories, known))
        where, pairs = (
            f"the vehicles of '{arrivals.table.name}'",
            id_map.of("vehicle") if id_map else None,
        )
        return find_ids(ids, table.column(field), known, where, id_map=pairs, advice=ADVICE)

    def _all_taps(
        self, line: Integers, vehicle: Integers, stop: Integers, xy: Floats
    ) -> pd.DataFrame:
        tool, tables = self._tool, self.tables
        table = tables.table
        unnamed = (tables.types[: len(table)] == TapType.EXIT) & (stop < 0) & np.isfinite(xy[:, 0])
        stop = stop.copy()
        stop[unnamed] = self.network.nearest_stops(xy[unnamed], tool.STOP_DISTANCE)
        taps = pd.DataFrame(
            {
                **{"line": line, "vehicle": vehicle, "stop": stop, "x": xy[:, 0], "y": xy[:, 1]},
                "names_vehicle": bool(tool.VEHICLE_FIELD),
                "sequence": table.numbers(tool.SEQUENCE_FIELD) if tool.SEQUENCE_FIELD else np.nan,
                "exit_seconds": np.nan,
                "exit_stop": -1,
            }
        )
        if tables.rail is not None:
            taps = pd.concat([taps, self._rail_taps(tables.rail)], ignore_index=True)
        exit_x, exit_y = taken(self.network.xy, taps.exit_stop.to_numpy()).T
        return taps.assign(
            exit_x=exit_x,
            exit_y=exit_y,
            card=tables.cards.codes,
            seconds=tables.times.seconds,
            local=tables.times.local_seconds(),
            is_exit=tables.types == TapType.EXIT,
            is_ride=tables.types != TapType.NO_RIDE,
        )

    def _rail_taps(self, rail: Table) -> pd.DataFrame:
        tool = self._tool
        if not (tool.GTFS or tool.STOPS):
            raise InputError(f"Rail taps (RAIL_TAPS) name stations. {NO_NETWORK}")
        fields, names = (tool.RAIL_ENTRY_FIELD, tool.RAIL_EXIT_FIELD), self.network.station_names()
        entry, leaving = (self._stops(rail, field, names) for field in fields)
        if (entry < 0).all():
            raise rail.error("every value is empty (NULL). Name another field.", fields[0])
        left = np.full(len(rail), np.nan)
        if (leaving >= 0).any():
            left = on_clock(
                read_times(rail, tool.RAIL_EXIT_TIME_FIELD, tool.time_rules, self._zone),
                self.tables.times,
            )
        self.network = with_gates(self.network, entry[entry >= 0])
        x, y = taken(self.network.xy, entry).T
        columns = {"stop": entry, "x": x, "y": y, "exit_seconds": left, "exit_stop": leaving}
        return pd.DataFrame(columns).assign(
            line=len(self.network.lines) - 1, vehicle=-1, names_vehicle=False, sequence=np.nan
        )
