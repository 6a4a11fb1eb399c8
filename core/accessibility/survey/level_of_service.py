"""What each mode offers for each trip."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...networks.fares import Fares
from ...networks.routing.paths import street_paces, usual_pace
from ...networks.routing.planner import Planner
from ...networks.routing.service_days import day_text
from ...networks.routing.settings import Mode, Routing
from ...networks.routing.usual_journey import FIELDS
from ...networks.streets.routes import Router, Speeds
from ...networks.transit.network import TransitNetwork
from ...progress import Progress
from ...tables.table import Table
from ...threads import in_parallel, slices

ATTRIBUTES = ("time", "distance", "cost", "walk", "wait", "total_time")
_TRIPS_PER_TASK = 50


@dataclass(frozen=True)
class Survey:
    table: Table
    ends: tuple[Floats, Floats]
    departures: Integers
    """In seconds of the day."""
    fares: Fares
    transfer_penalty: float
    """In minutes."""

    def offers(
        self,
        modes: list[str],
        streets: Table | None,
        network: TransitNetwork | None,
        routing: Routing,
        progress: Progress,
    ) -> tuple[dict[str, pd.DataFrame], str]:
        """Each mode's `ATTRIBUTES`, NaN where it has no route; and a description of transit."""
        wanted = {"car" if mode == "taxi" else mode for mode in modes}
        routed = [mode for mode in get_args(Mode) if mode in wanted]
        found, description = dict[str, pd.DataFrame](), ""
        planner: Planner | None = None
        for mode, step in zip(routed, progress.steps(len(routed)), strict=True):
            if planner and planner.street_mode == mode:  # transit has read the streets for walking
                planner = replace(planner, mode=mode)
            else:
                planner = Planner.of(mode, streets, network, routing, step.part(0, 0.1))
            if not found:  # stops if the streets are another city's
                planner.places(self.ends[0], self.table, "origins", Progress())
            measure = self._by_transit if mode == "transit" else self._by_street
            found[mode] = measure(planner, step.part(0.1, 1))
            if mode == "transit":
                description = (
                    f"Transit is that of {day_text(planner.day)}: the mean of the middle half of "
                    f"{routing.departures} departures, a minute apart."
                )
        if (car := found.get("car")) is not None:
            driven = (car.distance - car.walk).to_numpy()
            found["taxi"] = car.assign(cost=self.fares.taxi(driven, self.departures.astype(float)))
            found["car"] = car.assign(cost=self.fares.car(driven))
        return {mode: found[mode] for mode in modes}, description

    def _by_street(self, planner: Planner, progress: Progress) -> pd.DataFrame:
        routing, streets, ends = planner.routing, planner.streets, self.ends
        if streets is None:
            metres = routing.detour * np.hypot(*(ends[1] - ends[0]).T)
            minutes, gaps = metres * usual_pace(planner.street_mode, routing) / 60, 0 * metres
        else:
            speeds = np.tile(1 / street_paces(streets, routing), (1, 2))
            timing = Speeds(speeds, np.zeros(speeds.shape, bool), np.ones(1))
            router = Router(streets, timing, 0, routing.street_distance)
            routes = router.route(*ends, np.zeros(len(ends[0]), int), progress, quiet=True)
            minutes, metres, gaps = routes.minutes, routes.metres, routes.gaps
        total = minutes + gaps * routing.walk_pace / 60
        on_foot = planner.mode == "walk"  # its walk is its time, and must not count twice
        columns = {"time": total if on_foot else minutes, "distance": metres + gaps, "cost": 0.0}
        return pd.DataFrame(
            columns | {"walk": 0.0 if on_foot else gaps, "wait": 0.0, "total_time": total}
        )

    def _by_transit(self, planner: Planner, progress: Progress) -> pd.DataFrame:
        origins, destinations = (planner.snapped(xy, progress.part(0, 0.05)) for xy in self.ends)
        usable = origins.is_usable & destinations.is_usable
        found = np.full((len(usable), len(FIELDS)), np.nan)
        if usable.any():
            span = int(self.departures[usable].min()), int(self.departures[usable].max())
            places = origins.take(usable), destinations.take(usable)
            router = planner.transit_router(*places, span, progress.part(0.05, 0.1), in_pairs=True)
            starts, tasks = (
                self.departures[usable] - span[0],
                slices(int(usable.sum()), _TRIPS_PER_TASK),
            )
            penalty = round(60 * self.transfer_penalty)
            parts = in_parallel(
                lambda part: router.rides(part, starts[part], penalty), tasks, progress.part(0.1, 1)
            )
            found[usable] = np.vstack(parts)
        journeys = pd.DataFrame(np.where(np.isfinite(found[:, :1]), found, np.nan), columns=FIELDS)
        walk = journeys.walk_seconds / planner.routing.walk_pace
        columns = {
            "time": journeys.ride_seconds / 60,
            "distance": journeys.ride_metres + walk,
            # Trains are paid for from gate to gate, with any changes between them.
            "cost": self.fares.transit(journeys.bus_rides + journeys.by_rail, journeys.by_rail),
            "walk": walk,
            "wait": (journeys.seconds - journeys.walk_seconds - journeys.ride_seconds) / 60,
            "total_time": journeys.seconds / 60,
        }
        return pd.DataFrame(columns)
