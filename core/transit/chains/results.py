"""The tables that `trip_chains` gives, with real ids and times. Each is made when first used."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from ...arrays import Array, Geometries, Integers
from ...networks.transit.network import TransitNetwork
from ...ranges import take_or_fill
from ...tables.table import Table
from ...tool_result import ToolResult
from ..taps import Taps
from .alighting import RULES
from .boarding import PLANNED
from .counts import Balance, balance, stop_counts
from .journeys import journeys_of
from .rides import TIMINGS
from .stages import Status

_NO_BOARDING = (
    Status.EXIT_OF_A_RIDE,
    Status.EXIT_WITH_NO_ENTRY,
    Status.REPEATED_TAP,
    Status.NOT_A_RIDE,
)


@dataclass(frozen=True)
class CodedChains:
    """The results with indices for ids, and seconds for times."""

    status: Integers
    """For each tap."""
    stages: pd.DataFrame
    """By the row of the tap, in order of card and time."""
    calls: pd.DataFrame
    loads: pd.DataFrame
    vehicle_ids: pd.Index
    run_ids: pd.Index

    @cached_property
    def journeys(self) -> pd.DataFrame:
        return journeys_of(self.stages)


@dataclass(frozen=True, repr=False)
class TripChains(ToolResult):
    taps: Taps
    network: TransitNetwork
    coded: CodedChains
    clock_errors: pd.Series
    hidden_exits: pd.DataFrame
    """The `rule`, `confidence` and `right` of each ride with a tap-out, had that been unknown."""

    @cached_property
    def stages(self) -> pd.DataFrame:
        """A row for each tap: its `status` and, where known, its stops, times, `rule`,
        `confidence`, `run`, `metres`, `load`, `journey`, `weight` and line from stop to stop."""
        return self._stages(self.taps.table, 0)

    @cached_property
    def rail_stages(self) -> pd.DataFrame | None:
        """The same for the rail taps."""
        rail = self.taps.rail
        return None if rail is None else self._stages(rail, len(self.taps.table))

    @cached_property
    def journeys(self) -> pd.DataFrame:
        """A line for each journey, with its card, stops, times, distance, transfers and weight."""
        journeys, clock = self.coded.journeys, self.taps.times
        on, off = journeys.board_stop.to_numpy(), journeys.alight_stop.to_numpy()
        days = pa.array(journeys.day.to_numpy(np.int32), pa.date32())
        columns = {
            "journey": journeys.journey,
            "card": pd.Categorical.from_codes(journeys.card, self.taps.cards.categories),
            "day": pd.arrays.ArrowExtensionArray(days),
            "first_stop": self.network.stop_ids(on),
            "last_stop": self.network.stop_ids(off),
            "departure": clock.at(journeys.seconds).stamps(),
            "arrival": clock.at(journeys.alight_seconds).stamps(),
            "minutes": ((journeys.alight_seconds - journeys.seconds) / 60).round(2),
            **journeys[["ride_minutes", "metres", "walk", "wait", "usual_wait"]].round(2),
            "transfers": journeys.stages - 1,
            **journeys[["rail_stages", "load", "confidence"]].round(3),
            "weight": journeys.weight,
            "geometry": self._stop_to_stop(on, off),
        }
        return pd.DataFrame(columns, copy=False)

    @cached_property
    def stop_counts(self) -> pd.DataFrame:
        """A point for each stop, with weighted `boardings` and `alightings`, also by period."""
        stops = self.network.stops.rename_axis("stop").reset_index()
        return pd.concat(
            [stops[["stop", "name"]], self._counts.round(2), stops[["x", "y"]]], axis=1
        )

    @cached_property
    def loads(self) -> pd.DataFrame:
        """A line from each stop of each boarded run to the next, with the `load` on leaving."""
        loads = self.coded.loads.join(self.coded.calls).reset_index(drop=True)
        stop, vehicle = loads.stop.to_numpy(), loads.vehicle.fillna(-1).astype(int)
        following = np.where(loads.end > loads.onward, np.roll(stop, -1), -1)
        columns = {
            "run": self._run_ids(loads, np.arange(len(loads))),
            "vehicle": pd.Categorical.from_codes(vehicle, self.coded.vehicle_ids),
            "line": self.network.line_ids(loads.line),
            "direction": loads.direction,
            "stop": self.network.stop_ids(stop),
            "departure": self.taps.times.at(loads.departure).stamps(),
            **loads[["boardings", "alightings", "load"]].round(2),
            "geometry": self._stop_to_stop(stop, following),
        }
        return pd.DataFrame(columns, copy=False)

    @property
    def placed_share(self) -> float:
        """Of the boardings, those with both stops."""
        status = self.coded.status
        return float((status == Status.PLACED).sum() / (~np.isin(status, _NO_BOARDING)).sum())

    @property
    def exit_accuracy(self) -> float:
        """The share of tap-outs that the rules place within 500 m when they are hidden."""
        return float(self.hidden_exits.right.mean())

    @cached_property
    def balance(self) -> Balance:
        """The regression of boardings on alightings by stop area: `slope`, `intercept` and `r`."""
        return balance(self._counts, self.network.stop_areas)

    @cached_property
    def _counts(self) -> pd.DataFrame:
        return stop_counts(self.coded.stages, len(self.network.stops))

    def _stages(self, table: Table, first_row: int) -> pd.DataFrame:
        coded, rows = self.coded, pd.RangeIndex(first_row, first_row + len(table))
        stage, clock = coded.stages.index.get_indexer(rows), self.taps.times

        def of(name: str, missing: float = np.nan) -> Array:
            return take_or_fill(coded.stages[name].to_numpy(), stage, missing)

        on, off, journey = of("board_stop", -1), of("alight_stop", -1), of("journey", 0)
        columns = {
            "status": pd.Categorical.from_codes(coded.status[rows], [s.text for s in Status]),
            "board_stop": self.network.stop_ids(on),
            "alight_stop": self.network.stop_ids(off),
            "board_time": clock.at(of("seconds")).stamps(),
            "alight_time": clock.at(of("alight_seconds")).stamps(),
            "rule": pd.Categorical.from_codes(of("rule", -1), RULES),
            "confidence": of("confidence").round(3),
            "timing": pd.Categorical.from_codes(of("timing", -1), TIMINGS),
            "run": self._run_ids(coded.calls, of("board", -1)),
            "metres": of("metres").round(1),
            "load": of("load").round(2),
            "journey": pd.arrays.IntegerArray(journey.astype(np.int64), journey == 0),
            "weight": of("weight"),
            "tied": of("tied", False),
            "geometry": self._stop_to_stop(on, off),
        }
        return table.per_row(columns)

    def _run_ids(self, calls: pd.DataFrame, rows: Integers) -> pd.Categorical:
        """Those of observed runs, and the trip ids of planned ones."""
        observed, timetable = self.coded.run_ids, self.network.timetable
        codes, ids = pd.factorize(np.append(observed, timetable.trips.id if timetable else []))
        trip = take_or_fill(calls.trip.to_numpy(float), rows)
        trip[take_or_fill(calls.source.to_numpy(float), rows) == PLANNED] += len(observed)
        trip = np.nan_to_num(trip, nan=-1).astype(int)
        return pd.Categorical.from_codes(take_or_fill(codes, trip, -1), ids.astype(str))

    def _stop_to_stop(self, first: Integers, last: Integers) -> Geometries:
        """Each pair of stops is drawn once, however many rode it."""
        xy = self.network.xy
        key = np.where((first >= 0) & (last >= 0), first.astype(np.int64) * len(xy) + last, -1)
        pair, pairs = pd.factorize(key)
        lines = shapely.linestrings(xy[np.column_stack(np.divmod(pairs, len(xy)))])
        lines[pairs < 0] = None
        return lines[pair]
