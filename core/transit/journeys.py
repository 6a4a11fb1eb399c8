"""Which stages follow each other by a transfer, and the journeys that they make."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask
from ..ranges import starts, taken
from .network import TransitNetwork
from .periods import Periods

_BUS_BUS, _SUBURB, _TO_RAIL, _RAIL_BUS = range(4)


@dataclass(frozen=True)
class TransferRules:
    limits: Sequence[tuple[float, float, float]]
    """Metres, peak minutes and off-peak minutes: from bus to bus, the same in the suburbs, to rail,
    and from rail to bus."""
    walk_speed: float
    suburban: Mask
    """For each stop."""


def link_stages(
    rides: pd.DataFrame,
    network: TransitNetwork,
    rules: TransferRules,
    periods: Periods,
    resolution: float,
) -> pd.DataFrame:
    """Adds `journey` (0 for none), and the `walk` and `wait` before each stage."""
    on, off = (rides[name].to_numpy() for name in ("board_stop", "alight_stop"))

    def before(values: Floats | pd.Series) -> Floats:
        return np.roll(np.asarray(values), 1, axis=0)

    def between(first: Floats, second: Floats) -> Floats:
        return np.hypot(*(taken(network.xy, first) - taken(network.xy, second)).T)

    walk, gap = between(on, before(off)), rides.seconds.to_numpy() - before(rides.alight_seconds)
    kind = np.select(
        [rides.rail, before(rides.rail), rules.suburban[on]],
        [_TO_RAIL, _RAIL_BUS, _SUBURB],
        _BUS_BUS,
    )
    metres, peak, off_peak = np.array(rules.limits)[kind].T
    in_peak = periods.is_peak(np.nan_to_num(rides.local.to_numpy() - gap))
    transfer = ~starts(rides.card.to_numpy(), rides.day.to_numpy()) & (walk <= metres)
    transfer &= gap <= 60 * np.where(in_peak, peak, off_peak) + resolution / 2 + 1e-6
    # Riding back, on the same line or to where the last stage began, is a new journey.
    transfer &= starts(rides.line.to_numpy()) | (rides.way.to_numpy() == before(rides.way))
    transfer &= ~(between(off, before(on)) < np.minimum(metres, before(between(on, off)) / 2))

    first_wait = rides.headway.to_numpy() / 2
    wait = np.where(transfer, np.maximum(gap - walk / rules.walk_speed, 0) / 60, first_wait)
    ride = (rides.alight_seconds - rides.seconds).to_numpy() / 60
    # A rail tap is made at the gate, so the wait on the platform lies between entry and exit.
    platform = np.where(rides.rail & (rides.timing == 0), np.minimum(first_wait, ride / 2), 0)
    platform = np.nan_to_num(platform)
    return rides.assign(
        journey=np.cumsum(~transfer & (on >= 0)) * (on >= 0),
        walk=np.where(transfer, walk, 0),
        wait=wait + platform * transfer,
        ride_minutes=ride - platform,
    )


def journeys_of(rides: pd.DataFrame) -> pd.DataFrame:
    """A row for each journey. A sum is unknown if any of its stages is."""
    rows = np.flatnonzero(rides.journey > 0)
    first = np.flatnonzero(starts(rides.journey.to_numpy()[rows]))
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
