"""The result of `stop_arrivals`, or an operator's own table with the same fields."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import Mask
from ...geometry.coordinates import cumulative_length
from ...networks.transit.network import TransitNetwork
from ...networks.transit.stop_lists import network_of_stop_rows
from ...ranges import group_bounds, group_starts
from ...tables.table import Table
from ...tables.times.readings import TimeRules, Times
from ...tables.times.record_times import record_times
from ..headways import LONGEST_HEADWAY, usual_headways
from ..ids import find_ids, find_lines
from ..periods import Periods, on_clock


class ObservedRuns:
    def __init__(self, table: Table) -> None:
        self.table = table
        ids = map(table.ids, ("vehicle", "line", "run", "stop"))
        self.vehicles, self.lines, self.runs, self._stops = ids

    def distinct_ids(self) -> tuple[pd.Index, pd.Index]:
        """Of the vehicles and of the runs."""
        return self.vehicles.categories, self.runs.categories

    def network(self) -> TransitNetwork:
        """Its own stops, where no other network is given."""
        table = self.table
        x, y = table.xy().T
        rows = pd.DataFrame({"stop": self._stops, "line": self.lines, "x": x, "y": y})
        rows = rows.drop_duplicates(["stop", "line"]).assign(order=0)
        return network_of_stop_rows(table.name, rows, table.progress)

    def visits(
        self,
        network: TransitNetwork,
        clock: Times,
        rules: TimeRules,
        periods: Periods,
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
        rules = replace(rules, unmarked_times="local")  # such times were written on the local clock
        arrival, departure = (
            on_clock(record_times(table, name, rules, network.time_zone), clock)
            for name in ("arrival", "departure")
        )
        times = {"arrival": np.fmin(arrival, departure), "departure": np.fmax(arrival, departure)}
        usable = (np.min(list(ids.values()), axis=0) >= 0) & np.isfinite(times["arrival"])
        lacking = "no vehicle, run, line, stop or time"
        if not usable.any():
            raise table.error(f"every arrival has {lacking}. Check its fields.")
        table.progress.left_out((~usable).sum(), f"arrivals with {lacking}")

        directions = pd.Categorical.from_codes(np.full(len(table), -1), pd.Index([], dtype=str))
        if table.has("direction"):
            directions = table.ids("direction", allow_empty=True)
        extras = {
            "direction": directions.add_categories("").fillna(""),
            "metres": table.numbers("metres") if table.has("metres") else np.nan,
        }
        visits = _in_running_order(pd.DataFrame(ids | times | extras, copy=False), usable, network)
        period = periods.period(clock.at(visits.departure).local_seconds())
        return visits.assign(headway=usual_headways(visits, period))


def _in_running_order(visits: pd.DataFrame, usable: Mask, network: TransitNetwork) -> pd.DataFrame:
    """The usable ones by vehicle and time, with each `trip` of a vehicle numbered as a `run`.

    Distances that are not given are measured straight from stop to stop.
    """
    keys = [visits[name].to_numpy() for name in ("metres", "arrival", "trip", "vehicle")]
    rows = np.lexsort(keys)
    rows = rows[usable[rows]]
    arrival, trip, vehicle = (key[rows] for key in keys[1:])
    new = group_starts(vehicle, trip)
    new[1:] |= np.diff(arrival) > LONGEST_HEADWAY  # timetables use a trip's id every day
    order = np.lexsort((arrival[group_bounds(new)[0]], vehicle))
    visits = visits.take(rows[order]).reset_index(drop=True).assign(run=np.cumsum(new[order]))
    if visits.metres.isna().any():
        visits["metres"] = cumulative_length(network.xy[visits.stop])
    return visits
