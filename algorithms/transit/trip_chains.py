from typing import TYPE_CHECKING

from ..inputs import Field, Layer, PointLayer
from ..parameters import Choice, Number, Text, advanced, optional
from ..studies import JIMO
from ..tool import Tool
from .chain_output_settings import ChainOutputSettings
from .network_settings import NetworkSettings
from .period_settings import PeriodSettings
from .tap_settings import RailRideSettings, TapSettings
from .transfer_settings import TransferSettings

if TYPE_CHECKING:
    from ...core.transit.alighting import LastResort

_LAST_RESORTS: "dict[LastResort, str]" = {
    "similar": "Similar rides, then Poisson",
    "poisson": "Poisson on stops travelled",
    "none": "Leave the ride unplaced",
}


class _Taps:
    INPUT = PointLayer("Taps", "A row for each tap of a card. Positions are optional.")


class _Rides:
    LINE_FIELD = Field("Line field", "The line that was boarded.")
    VEHICLE_FIELD = optional(
        Field("Vehicle field", "The bus or fare box, to find in the arrivals.")
    )
    SEQUENCE_FIELD = optional(Field("Sequence field", "Orders a card's taps that share a time."))
    TAP_STOP_FIELD = advanced(optional(Field("Stop field", "Where taps give their stop's id.")))
    ARRIVALS = optional(Layer("Stop arrivals", "From 'Stop arrivals from vehicle GPS'."))
    ID_MAP = optional(
        Layer(
            "Id map",
            "Two fields: a line or fare box as the taps have it, then its id in the GPS. Where "
            "the two are numbered alike, a field 'kind' says line or vehicle.",
        )
    )


class TripChains(
    Tool,
    _Taps,
    TapSettings,
    _Rides,
    NetworkSettings,
    RailRideSettings,
    PeriodSettings,
    TransferSettings,
    ChainOutputSettings,
):
    """Finds where each smart-card ride began and ended, and joins the rides into journeys.

    The boarding stop is where the tap's vehicle stood, once the fare box's clock is put right, or
    else the line's stop nearest to the tap. With no network, a line's stops are the places where
    it is boarded.

    The alighting stop comes from the first rule that applies: a tap-out; the stop ahead that is
    nearest to the card's next boarding or, for the day's last ride, to its first; the card's most
    used stop ahead; where similar rides ended; a Poisson law on the stops travelled.

    A ride that begins soon after the last one ended, and near there, is a transfer. Riding back
    is a new journey.
    """

    title = "Trip chains from card taps"
    studies = (JIMO,)
    keywords = "smart card, afc, origin destination, alighting, transfers, journeys, load, gtfs"

    WALK_DISTANCE = advanced(
        Number("Longest walk (m)", "From an alighting stop to the next or first boarding.", 770)
    )
    LAST_RESORT = advanced(
        Choice("Where the card gives no clue", "How the alighting stop is chosen.", _LAST_RESORTS)
    )
    WINDOW = advanced(
        Number("Tap to vehicle (minutes)", "The most between a tap and a call.", 3, positive=True)
    )
    STOP_DISTANCE = advanced(Number("Tap to stop (m)", "The most between the two.", 300))
    CLOCK_ERROR = advanced(
        Number("Largest clock error (minutes)", "Of a fare box. 0 trusts the clocks.", 30, most=720)
    )
    SPEED = advanced(
        Number(
            "Bus speed (km/h)",
            "Times rides that nothing else does. Rail has twice this.",
            18,
            positive=True,
        )
    )
    RAIL_LINES = advanced(Text("Rail lines", "With commas between. A GTFS feed names its own."))

    def execute(self) -> None:
        from ._chain_inputs import ChainInputs
        from ._chain_results import write_chains

        given = ChainInputs(self)
        write_chains(self, given, given.chains(self.progress.part(0.2, 0.7)))
