"""How far and how long a transfer may be. The defaults are those of the Jimo study."""

from ..inputs import POLYGONS, Layer
from ..parameters import Number, Parameter, advanced, optional


def _metres(change: str, default: float) -> Parameter[float]:
    return advanced(Number(f"{change}: furthest (m)", "Between the two stops.", default))


def _minutes(change: str, period: str, default: float) -> Parameter[float]:
    help = "From alighting to boarding again."
    return advanced(Number(f"{change}: longest, {period} (minutes)", help, default))


class TransferSettings:
    SUBURBS = advanced(
        optional(Layer("Suburbs", "Where the suburban limits on transfers hold.", POLYGONS))
    )
    BUS_BUS_DISTANCE = _metres("Bus to bus", 500)
    BUS_BUS_PEAK = _minutes("Bus to bus", "peak", 16.9)
    BUS_BUS_OFF_PEAK = _minutes("Bus to bus", "off-peak", 21.9)
    SUBURB_DISTANCE = _metres("Bus to bus in the suburbs", 700)
    SUBURB_PEAK = _minutes("Bus to bus in the suburbs", "peak", 24.7)
    SUBURB_OFF_PEAK = _minutes("Bus to bus in the suburbs", "off-peak", 34.7)
    BUS_RAIL_DISTANCE = _metres("Bus or rail to rail", 770)
    BUS_RAIL_PEAK = _minutes("Bus or rail to rail", "peak", 18.1)
    BUS_RAIL_OFF_PEAK = _minutes("Bus or rail to rail", "off-peak", 21.2)
    RAIL_BUS_DISTANCE = _metres("Rail to bus", 770)
    RAIL_BUS_PEAK = _minutes("Rail to bus", "peak", 20.7)
    RAIL_BUS_OFF_PEAK = _minutes("Rail to bus", "off-peak", 25.7)
    WALK_SPEED = advanced(
        Number("Walking speed (m/s)", "Parts a transfer into walk and wait.", 1.2, positive=True)
    )

    @property
    def transfer_limits(self) -> list[tuple[float, float, float]]:
        return [
            (self.BUS_BUS_DISTANCE, self.BUS_BUS_PEAK, self.BUS_BUS_OFF_PEAK),
            (self.SUBURB_DISTANCE, self.SUBURB_PEAK, self.SUBURB_OFF_PEAK),
            (self.BUS_RAIL_DISTANCE, self.BUS_RAIL_PEAK, self.BUS_RAIL_OFF_PEAK),
            (self.RAIL_BUS_DISTANCE, self.RAIL_BUS_PEAK, self.RAIL_BUS_OFF_PEAK),
        ]
