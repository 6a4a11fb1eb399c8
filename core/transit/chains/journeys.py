"""Which stages follow each other by a transfer, and the journeys that they make."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from ...arrays import Array, Floats, Integers, Mask
from ...networks.transit.network import TransitNetwork
from ...ranges import group_starts, take_or_fill
from ...within import Within
from ..periods import Periods

_BUS_BUS, _SUBURB, _TO_RAIL, _RAIL_BUS = range(4)


@dataclass(frozen=True)
class TransferLimits:
    """How far and how long a transfer may be. The defaults are those of the Jimo study.

    Each kind has the most metres between the two stops, and the most minutes from alighting to
    boarding again, in and off the peaks. The kinds are bus to bus, the same in the suburbs, bus or
    rail to rail, and rail to bus.

    Args:
        walk_speed: In metres a second. It parts a transfer into walk and wait.
    """

    bus_bus_distance: float = 500
    bus_bus_peak: float = 16.9
    bus_bus_off_peak: float = 21.9
    suburb_distance: float = 700
    suburb_peak: float = 24.7
    suburb_off_peak: float = 34.7
    bus_rail_distance: float = 770
    bus_rail_peak: float = 18.1
    bus_rail_off_peak: float = 21.2
    rail_bus_distance: float = 770
    rail_bus_peak: float = 20.7
    rail_bus_off_peak: float = 25.7
    walk_speed: Annotated[float, Within(positive=True)] = 1.2

    def by_kind(self) -> Floats:
        return np.array(
            [
                (self.bus_bus_distance, self.bus_bus_peak, self.bus_bus_off_peak),
                (self.suburb_distance, self.suburb_peak, self.suburb_off_peak),
                (self.bus_rail_distance, self.bus_rail_peak, self.bus_rail_off_peak),
                (self.rail_bus_distance, self.rail_bus_peak, self.rail_bus_off_peak),
            ]
        )


def link_stages(
    rides: pd.DataFrame,
    network: TransitNetwork,
    limits: TransferLimits,
    suburban_stops: Mask,
    periods: Periods,
    resolution: float,
) -> pd.DataFrame:
    """Adds `journey` (0 for none), and the `walk` and `wait` before each stage."""
    on, off = (rides[name].to_numpy() for name in ("board_stop", "alight_stop"))

    def before(values: Array | pd.Series) -> Array:
        return np.roll(np.asarray(values), 1, axis=0)

    def between(first: Integers, second: Integers) -> Floats:
        return np.hypot(*(take_or_fill(network.xy, first) - take_or_fill(network.xy, second)).T)

    walk, gap = between(on, before(off)), rides.seconds.to_numpy() - before(rides.alight_seconds)
    kind = np.select(
        [rides.rail, before(rides.rail), suburban_stops[on]],
        np.array([_TO_RAIL, _RAIL_BUS, _SUBURB]),
        _BUS_BUS,
    )
    metres, peak, off_peak = limits.by_kind()[kind].T
    in_peak = periods.is_peak(np.nan_to_num(rides.local.to_numpy() - gap))
    transfer = ~group_starts(rides.card.to_numpy(), rides.day.to_numpy()) & (walk <= metres)
    transfer &= gap <= 60 * np.where(in_peak, peak, off_peak) + resolution / 2 + 1e-6
    # Riding back, on the same line or to where the last stage began, is a new journey.
    transfer &= group_starts(rides.line.to_numpy()) | (
        rides.direction.to_numpy() == before(rides.direction)
    )
    transfer &= ~(between(off, before(on)) < np.minimum(metres, before(between(on, off)) / 2))

    first_wait = rides.headway.to_numpy() / 2
    wait = np.where(transfer, np.maximum(gap - walk / limits.walk_speed, 0) / 60, first_wait)
    ride = (rides.alight_seconds - rides.seconds).to_numpy() / 60
    # A rail tap is made at the gate, so the wait on the platform lies between entry and exit.
    platform = np.where(rides.rail & (rides.timing == 0), np.minimum(first_wait, ride / 2), 0)
    platform = np.nan_to_num(platform)
    return rides.assign(
        journey=np.where(on >= 0, np.cumsum(~transfer & (on >= 0)), 0),
        walk=np.where(transfer, walk, 0),
        wait=np.where(transfer, wait + platform, wait),
        ride_minutes=ride - platform,
    )


def journeys_of(rides: pd.DataFrame) -> pd.DataFrame:
    """A row for each journey. A sum is unknown if any of its stages is."""
    rows = np.flatnonzero(rides.journey > 0)
    first = np.flatnonzero(group_starts(rides.journey.to_numpy()[rows]))
    count = np.diff(first, append=len(rows))

    def total(values: pd.Series) -> Floats:
        return np.add.reduceat(values.to_numpy(float)[rows], first)

    start, end = rows[first], rows[first + count - 1]
    loaded = rides.metres.where(rides.load.notna(), 0)
    columns = {
        **{
            n: rides[n].to_numpy()[start]
            for n in ("journey", "card", "day", "board_stop", "seconds")
        },
        **{name: rides[name].to_numpy()[end] for name in ("alight_stop", "alight_seconds")},
        **{name: total(rides[name]) for name in ("ride_minutes", "metres", "walk", "wait")},
        "usual_wait": total(rides.headway) / 2,
        "stages": count,
        "rail_stages": total(rides.rail).astype(int),
        "load": pd.Series(total((rides.load * loaded).fillna(0))) / total(loaded),
        "confidence": np.minimum.reduceat(rides.confidence.to_numpy()[rows], first),
        "weight": total(rides.weight) / count,
    }
    return pd.DataFrame(columns, copy=False)
