"""Reads the output of `stoparrivals`, or an operator's own table with the same fields."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...core.tables.names import find_name
from ...core.tables.times import TimeRules, Times
from ...core.transit.ids import find_ids
from ...core.transit.network import TransitNetwork, network_of_stops
from ...core.transit.periods import Periods
from ...core.transit.service import in_running_order, usual_headways
from ...layers.space import Space
from ...layers.vector_reader import VectorInput
from ._taps import on_clock, read_times


class VisitTable:
    def __init__(self, layer: VectorInput, *, located: bool) -> None:
        self._extras = [n for n in ("direction", "metres") if find_name(n, layer.field_names)]
        needed = ("vehicle", "line", "run", "stop", "arrival", "departure")
        self.table = layer.read(*needed, *self._extras, geometry=located)
        self.vehicles, self.runs = self.table.ids("vehicle"), self.table.ids("run")

    def network(self, space: Space) -> TransitNetwork:
        """Its own stops, where no other network is given."""
        table = self.table
        x, y = table.xy(space).T
        rows = pd.DataFrame({"stop": table.ids("stop"), "line": table.ids("line"), "x": x, "y": y})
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
        visits = pd.DataFrame({"vehicle": self.vehicles.codes, "trip": self.runs.codes})
        for name, known in (("line", network.lines), ("stop", network.stops)):
            where, advice = f"the {name}s of '{network.name}'", "Give both tools the same network."
            visits[name] = find_ids(
                table.ids(name), table.column(name), known.index, where, advice=advice
            )
        for name in ("arrival", "departure"):
            # Times with no offset were written on the local clock.
            times = read_times(table, name, replace(rules, unmarked_is_utc=False), feed_zone)
            visits[name] = on_clock(times, clock)
        visits = visits.fillna({"arrival": visits.departure, "departure": visits.arrival})
        usable = (visits[["vehicle", "trip", "line", "stop"]] >= 0).all(axis=1)
        usable &= visits.arrival.notna()
        table.progress.left_out(
            (~usable).sum(), "arrivals with no vehicle, run, line, stop or time"
        )

        directions = pd.Categorical.from_codes(np.full(len(table), -1), pd.Index([], dtype=str))
        if "direction" in self._extras:
            directions = table.ids("direction", allow_empty=True)
        visits["direction"] = directions.add_categories("").fillna("")
        visits["metres"] = table.numbers("metres") if "metres" in self._extras else np.nan
        visits = in_running_order(visits[usable], network)
        period = periods.period(clock.at(visits.departure).local_seconds())
        return visits.assign(headway=usual_headways(visits, period))
