"""How far each fare box's clock is ahead of the GPS clock."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from ...arrays import Floats, Integers
from ...errors import InputError
from ...progress import Progress
from ...ranges import expand_ranges, group_starts, in_time_order
from ..periods import HOUR

_MOST_TAPS = 400
_USUAL_STAY = 40.0
_SMOOTHING_SECONDS = 6
_CLEAR_PEAK = 4.0
"""In standard deviations."""
_VEHICLES_TRIED = 10
_ZONE_HOURS = [hours for hours in (*range(-14, 15), -3.5, 3.5, 4.5, 5.5, 9.5) if hours]


@dataclass(frozen=True)
class _Vehicle:
    """Some of its taps, and its stays at the stops where it could be boarded, in order."""

    taps: Floats
    arrival: Floats
    departure: Floats

    def taps_at_stops(self, reach: int, centre: float = 0) -> Floats:
        """For each clock error within `reach` seconds of `centre`."""
        taps, arrival, departure = self.taps - centre, self.arrival, self.departure
        # Any shift puts many taps in a long layover, so each of those is weaker evidence.
        evidence = np.minimum(1, np.sqrt(_USUAL_STAY / np.maximum(departure - arrival, 1)))
        first = np.searchsorted(np.maximum.accumulate(departure), taps - reach)
        tap, visit = expand_ranges(first, (np.searchsorted(arrival, taps + reach) - first).clip(0))
        size = 2 * reach + 1
        shifts = (taps[tap] - edge[visit] + reach for edge in (departure, arrival - 1))
        opens, closes = (
            np.bincount(shift.astype(int).clip(0, size), evidence[visit], size + 1)
            for shift in shifts
        )
        return gaussian_filter1d(np.cumsum(opens - closes, dtype=float)[:size], _SMOOTHING_SECONDS)


def clock_errors(
    vehicle: Integers, seconds: Floats, visits: pd.DataFrame, most: float, progress: Progress
) -> pd.Series:
    """Seconds, by vehicle: the shift that puts the most taps at times when it stood at a stop.

    A vehicle with too few taps to tell takes the shift that suits the whole fleet, if any does.
    """
    visits = visits.loc[np.diff(visits.run, append=-1) == 0, ["vehicle", "arrival", "departure"]]
    own, stays = visits.groupby("vehicle").indices, visits[["arrival", "departure"]].to_numpy()
    rows = in_time_order(vehicle, seconds, np.isfinite(seconds))
    vehicles = {
        number: _Vehicle(seconds[taps[:: len(taps) // _MOST_TAPS + 1]], *stays[own[number]].T)
        for taps in np.split(rows, np.flatnonzero(group_starts(vehicle[rows])))[1:]
        if (number := vehicle[taps[0]]) in own
    }
    if not vehicles:
        return pd.Series(dtype=float)
    _require_one_zone(list(vehicles.values()), int(most))
    curves = {}
    for number, each in vehicles.items():
        progress.check()
        curves[number] = each.taps_at_stops(int(most)), len(each.taps)
    all_curves, all_taps = zip(*curves.values(), strict=True)
    fleet = _best_shift(np.sum(all_curves, axis=0), sum(all_taps), 0)
    return pd.Series({n: _best_shift(*curve, fleet) for n, curve in curves.items()}, dtype=float)


def _peak_z_score(curve: Floats, usual: float, taps: int) -> float:
    """By chance alone, the count varies by about half the root of the number of taps."""
    return float(curve.max() - usual) / (taps**0.5 / 2)


def _best_shift(curve: Floats, taps: int, otherwise: int) -> int:
    reach = len(curve) // 2
    stands_out = _peak_z_score(curve, float(np.median(curve)), taps) > _CLEAR_PEAK
    better = _peak_z_score(curve, curve[reach + otherwise], taps) > 1
    return int(curve.argmax()) - reach if stands_out and better else otherwise


def _require_one_zone(vehicles: list[_Vehicle], reach: int) -> None:
    """A bus is near some stop at every hour, so taps in another zone would match, all wrongly."""
    busiest = sorted(vehicles, key=lambda each: -len(each.taps))[:_VEHICLES_TRIED]

    def z_score(hours: float) -> float:
        curves = ((each.taps_at_stops(reach, hours * HOUR), len(each.taps)) for each in busiest)
        return float(
            np.mean([_peak_z_score(c, float(np.quantile(c, 0.75)), taps) for c, taps in curves])
        )

    as_given = z_score(0)
    if as_given > _CLEAR_PEAK:
        return
    best, hours = max((z_score(hours), -abs(hours), hours) for hours in _ZONE_HOURS)[::2]
    if best > max(_CLEAR_PEAK, 2 * as_given):
        raise InputError(
            f"The taps fit the stop arrivals only if their clock is {abs(hours):g} hour(s) "
            f"{'ahead' if hours > 0 else 'behind'}, so the two are in different time zones. Set "
            "TIME_ZONE and UNMARKED_TIMES, here or where the arrivals were made."
        )
