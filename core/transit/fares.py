"""What a trip costs by transit, by car and by taxi."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..tables.periods import Period

_NUMBER = r"(\d{1,9}(?:[.,]\d{1,9})?)"
_RATE = re.compile(rf"{_NUMBER} ?[=:] ?{_NUMBER}(?: ?[;,] ?| |$)")
_MOST_RATES = 50


@dataclass(frozen=True)
class Fares:
    bus: float
    rail: float
    transfer_discount: float
    fuel_per_km: float
    flag_fall: float
    taxi_rates: Sequence[tuple[float, float]]
    """The kilometre from which each rate holds, and the rate per kilometre, in order."""
    night_surcharge: float
    night: Period

    def transit(self, stages: Floats, rail_stages: Floats) -> Floats:
        """The dearest ride is paid in full. The discount on each other is at most its fare."""
        rides, fares = (
            np.column_stack([stages - rail_stages, rail_stages]),
            np.array([self.bus, self.rail]),
        )
        discounts = np.minimum(self.transfer_discount, fares)
        first = np.clip(rides[:, fares.argmax()], 0, 1)  # means of journeys lie between 0 and 1
        return rides @ (fares - discounts) + discounts.min() + first * np.ptp(discounts)

    def car(self, metres: Floats) -> Floats:
        return self.fuel_per_km * metres / 1000

    def taxi(self, metres: Floats, local: Floats) -> Floats:
        begins, rates = np.array(self.taxi_rates).T
        km = np.clip(metres[:, None] / 1000 - begins, 0, np.diff(begins, append=np.inf))
        surcharge = self.night.holds(local) * self.night_surcharge
        return self.flag_fall + km @ rates + surcharge * km.sum(axis=1)


def read_taxi_rates(text: str) -> list[tuple[float, float]]:
    tidy = " ".join(text.split())
    rates = sorted(
        (float(km.replace(",", ".")), float(rate.replace(",", ".")))
        for km, rate in _RATE.findall(tidy)
    )
    if not 0 < len(rates) <= _MOST_RATES or _RATE.sub("", tidy) or len(dict(rates)) < len(rates):
        raise InputError(
            f"'{text[:80]}' (TAXI_RATES) is not a list of up to {_MOST_RATES} rates. Write the "
            "kilometre from which each holds, and the rate, as in '3 = 1.4; 10 = 2.1'."
        )
    return rates
