"""Reads the output of `stoparrivals`, or an operator's own table with the same fields."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...core.tables.times import TimeRules, Times
from ...core.transit.ids import find_ids, find_lines
from ...core.transit.network import TransitNetwork
from ...core.transit.periods import Periods, on_clock
from ...core.transit.service import in_running_order, usual_headways
from ...core.transit.stop_lists import network_of_stops
from ...layers.space import Space
from ...layers.vector_reader import VectorInput
from ._taps import read_times


class VisitTable:
    def __init__(self, layer: VectorInput, *, located: bool) -> None:
        self._extras = [n for n in ("direction", "metres") if layer.find(n)]
        needed = ("vehicle", "line", "run", "stop", "arrival", "departure")
        self.table = layer.read(*needed, *self._extras, geometry=located)
        self.vehicles, self.lines, self.runs, self._stops = map(self.table.ids, needed[:4])

    def network(self, space: Space) -> TransitNetwork:
        """Its own stops, where no other network is given."""
        table = self.table
        x, y = table.xy(space).T
        rows = pd.DataFrame({"stop": self._stops, "line": self.lines, "x": x, "y": y})
        rows = rows.drop_duplicates(["stop", "line"]).assign(order=0)
        return network_of_stops(table.name, rows, table.progress)

    def visits(
        self,
        network: TransitNetwork,
        clock: Times,
        rules: TimeRules,
        periods: Periods,
        feed_zone: str,
    ) -> pd.DataFrame:
        table = self.table
        advice, stops = "Give both tools the same network.", f"the stops of '{network.name}'"
        ids = {
            "vehicle": self.vehicles.codes,
            "trip": self.runs.codes,
            "line": find_lines(self.lines, table.column("line"), network, advice=advice),
            "stop": find_ids(
                self._stops, table.column("stop"), network.stops.index, stops, advice=advice
            ),
        }
        rules = replace(rules, unmarked="local")  # such times were written on the local clock
        arrival, departure = (
            on_clock(read_times(table, name, rules, feed_zone), clock)
            for name in ("arrival", "departure")
        )
        times = {"arrival": np.fmin(arrival, departure), "departure": np.fmax(arrival, departure)}
        usable = (np.min(list(ids.values()), axis=0) >= 0) & np.isfinite(times["arrival"])
        lacking = "no vehicle, run, line, stop or time"
        if not usable.any():
            raise table.error(f"every arrival has {lacking}. Check its fields.")
        table.progress.left_out((~usable).sum(), f"arrivals with {lacking}")

        directions = pd.Categorical.from_codes(np.full(len(table), -1), pd.Index([], dtype=str))
        if "direction" in self._extras:
            directions = table.ids("direction", allow_empty=True)
        extras = {
            "direction": directions.add_categories("").fillna(""),
            "metres": table.numbers("metres") if "metres" in self._extras else np.nan,
        }
        visits = in_running_order(pd.DataFrame(ids | times | extras, copy=False), usable, network)
        period = periods.period(clock.at(visits.departure).local_seconds())
        return visits.assign(headway=usual_headways(visits, period))
