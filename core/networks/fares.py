"""What a trip costs by transit, by car and by taxi."""

import re
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..tables.times.periods import one_period

_NUMBER = r"(\d{1,9}(?:[.,]\d{1,9})?)"
_RATE = re.compile(rf"{_NUMBER} ?[=:] ?{_NUMBER}(?: ?[;,] ?| |$)")
_MOST_RATES = 50


@dataclass(frozen=True)
class Fares:
    """What trips cost, in one currency. Those for cars and taxis are the Jimo study's, in yuan.

    Args:
        bus_fare: For each ride.
        rail_fare: For each ride.
        transfer_discount: Off each ride but the dearest.
        fuel_price: For a litre. A car costs its fuel alone.
        fuel_use: In litres per km.
        flag_fall: A taxi's starting fare, which covers the way up to the first rate.
        taxi_rates: The kilometre from which each rate per km holds, and the rate.
        night_surcharge: Added to each rate during `taxi_night`.
    """

    bus_fare: float = 2
    rail_fare: float = 3
    transfer_discount: float = 0
    fuel_price: float = 7.025
    fuel_use: float = 0.0685
    flag_fall: float = 9
    taxi_rates: str = "3 = 1.4; 10 = 2.1; 35 = 2.8"
    night_surcharge: float = 0.4
    taxi_night: str = "22:00-05:00"

    def __post_init__(self) -> None:
        """A mistyped text is refused before the long work."""
        read_taxi_rates(self.taxi_rates)
        one_period(self.taxi_night, "TAXI_NIGHT")

    def transit(self, stages: Floats, rail_stages: Floats) -> Floats:
        """The dearest ride is paid in full. The discount on each other is at most its fare."""
        rides, fares = (
            np.column_stack([stages - rail_stages, rail_stages]),
            np.array([self.bus_fare, self.rail_fare]),
        )
        discounts = np.minimum(self.transfer_discount, fares)
        first = np.clip(rides[:, fares.argmax()], 0, 1)  # means of journeys lie between 0 and 1
        return rides @ (fares - discounts) + discounts.min() + first * np.ptp(discounts)

    def car(self, metres: Floats) -> Floats:
        return self.fuel_use * self.fuel_price * metres / 1000

    def taxi(self, metres: Floats, local: Floats) -> Floats:
        begins, rates = np.array(read_taxi_rates(self.taxi_rates)).T
        km = np.clip(metres[:, None] / 1000 - begins, 0, np.diff(begins, append=np.inf))
        surcharge = np.where(
            one_period(self.taxi_night, "TAXI_NIGHT").holds(local), self.night_surcharge, 0
        )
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
