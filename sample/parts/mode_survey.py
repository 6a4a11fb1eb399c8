"""A survey whose modes follow a logit of time, cost, walk and wait, with a known value of time."""

import numpy as np
import pandas as pd
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ...core.arrays import Floats, Integers
from ...core.ranges import sums_by
from ..city import City
from ..datasets import Dataset, SampleLayer
from ..transit import riders
from ..transit.buses import HOUR, bus_lines, has_peak_service

CONSTANTS = {"walk": 0.6, "bicycle": -0.9, "transit": 1.9, "car": 0.0}
VALUE_OF_TIME = 60 * riders.TASTES["time"] / riders.TASTES["cost"]
"""In money an hour."""
_KM_PER_HOUR = {"walk": 4.8, "bicycle": 15, "car": 30}
_TRIPS_AT_SIZE_ONE = 8000
_STOPS_IN_MIND = 8
_LONGEST_WALK = 2000


def datasets(city: City) -> dict[str, Dataset]:
    return {"mode_survey.gpkg": trips(city)}


def trips(city: City) -> SampleLayer:
    """People reckon distances along the grid of the streets, and transit from its headways."""
    rng, blocks = city.random("mode survey"), city.blocks
    count = max(200, round(_TRIPS_AT_SIZE_ONE * city.size * min(city.size, 1)))
    home, away = (city.scatter(blocks[w], count, rng).round() for w in ("residents", "jobs"))
    minute = rng.choice([7 * 60 + 10, 11 * 60, 14 * 60], count) + rng.integers(0, 30, count)
    km = np.abs(away - home).sum(axis=1) / 1000
    offers = {mode: {"time": 60 * km / speed} for mode, speed in _KM_PER_HOUR.items()}
    offers["car"]["cost"] = riders.FUEL_PER_KM * km
    offers["transit"] = _by_transit(city, home, away, minute * HOUR / 60)
    utility = [
        constant + sum(riders.TASTES[name] * value for name, value in offers[mode].items())
        for mode, constant in CONSTANTS.items()
    ]
    noisy = np.nan_to_num(np.column_stack(utility), nan=-99) + rng.gumbel(
        size=(count, len(utility))
    )
    columns = {
        "trip_id": np.arange(1, count + 1),
        "departure": [f"{each // 60:02}:{each % 60:02}:00" for each in minute],
        "mode": np.array(list(CONSTANTS))[noisy.argmax(axis=1)],
    }
    return SampleLayer(
        f"Trips whose modes follow a known rule, with time valued at {VALUE_OF_TIME:g} an hour.",
        pd.DataFrame(columns),
        shapely.linestrings(np.stack([home, away], axis=1)),
    )


def _by_transit(city: City, home: Floats, away: Floats, clock: Floats) -> dict[str, Floats]:
    """Between whichever of the stops near both ends is the least effort."""
    xy, links = riders.places(city), riders.links_between(city, bus_lines(city))
    served = np.unique(links.board[links.line != riders.WALK])
    effort = dijkstra(csr_matrix((links.effort, (links.board, links.alight)), (len(xy),) * 2))
    np.fill_diagonal(effort, np.inf)

    def near(ends: Floats) -> tuple[Integers, Floats]:
        metres, stop = KDTree(xy[served]).query(ends, min(_STOPS_IN_MIND, len(served)), p=1)
        return served[stop], np.where(metres <= _LONGEST_WALK, metres, np.inf)

    (first, access), (last, egress) = near(home), near(away)
    walks = access[:, :, None] + egress[:, None]
    total = effort[first[:, :, None], last[:, None]] + walks / riders.WALK_SPEED
    trip = np.flatnonzero(np.isfinite(total).any(axis=(1, 2)))
    on, off = np.divmod(total[trip].reshape(len(trip), -1).argmin(axis=1), last.shape[1])
    legs = riders.best_legs(links, first[trip, on], last[trip, off], len(xy))
    peak, riding = has_peak_service(clock[trip])[legs.trip], legs.line != riders.WALK

    def summed(values: Floats) -> Floats:
        sums = np.full(len(home), np.nan)
        sums[trip] = sums_by(legs.trip, values, len(trip))
        return sums

    walk = summed(~riding * legs.seconds * riders.WALK_SPEED)
    walk[trip] += walks[trip, on, off]
    walk[summed(riding) == 0] = np.nan  # from a station to a stop beside it is no trip by transit
    return {
        "time": summed(riding * np.where(peak, legs.peak_seconds, legs.seconds)) / 60,
        "cost": summed(
            riding * np.where(legs.line == riders.RAIL, riders.RAIL_FARE, riders.BUS_FARE)
        ),
        "walk": walk,
        "wait": summed(np.where(peak, legs.peak_headway, legs.headway)) / 120,
    }
