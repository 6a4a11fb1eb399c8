"""What trips cost. The defaults for cars and taxis are those of the Jimo study, in yuan."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters import Number, Text, advanced

if TYPE_CHECKING:
    from ...core.transit.fares import Fares


class FareSettings:
    BUS_FARE = Number("Bus fare", "For each ride. Give all money in one currency.", 2)
    RAIL_FARE = Number("Rail fare", "For each ride.", 3)
    TRANSFER_DISCOUNT = advanced(
        Number("Discount at a transfer", "Off each ride but the dearest.", 0)
    )
    FUEL_PRICE = Number("Fuel price (per litre)", "The study's is in yuan.", 7.025)
    FUEL_USE = advanced(Number("Fuel use (litres per km)", "A car costs its fuel alone.", 0.0685))
    FLAG_FALL = Number("Taxi: starting fare", "It covers the way up to the first rate.", 9)
    TAXI_RATES = Text(
        "Taxi: rates per km",
        "The kilometre from which each rate holds, and the rate.",
        "3 = 1.4; 10 = 2.1; 35 = 2.8",
        required=True,
    )
    NIGHT_SURCHARGE = advanced(Number("Taxi: added per km at night", "To each rate.", 0.4))
    TAXI_NIGHT = advanced(Text("Taxi: night", "In local time.", "22:00-05:00", required=True))

    @property
    def fares(self) -> Fares:
        from ...core.transit.fares import Fares, read_taxi_rates
        from ...core.transit.periods import one_period

        return Fares(
            self.BUS_FARE,
            self.RAIL_FARE,
            self.TRANSFER_DISCOUNT,
            self.FUEL_USE * self.FUEL_PRICE,
            self.FLAG_FALL,
            read_taxi_rates(self.TAXI_RATES),
            self.NIGHT_SURCHARGE,
            one_period(self.TAXI_NIGHT, "TAXI_NIGHT"),
        )
