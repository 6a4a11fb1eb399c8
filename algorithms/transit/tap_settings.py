"""The fields of card taps, and the rail taps that go with them."""

from ..inputs import Field, Layer
from ..parameters import Parameter, Text, advanced, optional


class TapSettings:
    """Read with `TapTables`, in `_taps.py`. The tool declares INPUT."""

    CARD_FIELD = Field("Card field", "The card or account that tapped.")
    TIME_FIELD = Field("Time field", "The date and time, or the time of day alone.")
    DATE_FIELD = advanced(
        optional(Field("Date field", "For times with no date. By default the one field of dates."))
    )
    TYPE_FIELD = advanced(
        optional(
            Field(
                "Tap type field",
                "Where exits are rows of their own. By default a field that says in and out, on "
                "and off, or entry and exit. Top-ups and the like are no rides.",
            )
        )
    )
    EXIT_VALUES = advanced(
        Text("Tap types that are exits", "With commas between. By default: out, off or exit.")
    )


def _rail_field(label: str, help: str, default: str) -> Parameter[str]:
    return advanced(Text(f"Rail taps: {label} field", help, default, required=True))


class RailSettings:
    RAIL_TAPS = optional(
        Layer("Rail taps", "A row per ride through gates. Its fields are named under advanced.")
    )
    RAIL_CARD_FIELD = _rail_field("card", "The same ids as in the other taps.", "card")
    RAIL_ENTRY_TIME_FIELD = _rail_field("entry time", "A date and time.", "entry_time")


class RailRideSettings(RailSettings):
    RAIL_ENTRY_FIELD = _rail_field("entry", "A stop id or name in the network.", "entry_station")
    RAIL_EXIT_TIME_FIELD = _rail_field("exit time", "A date and time.", "exit_time")
    RAIL_EXIT_FIELD = _rail_field("exit", "Empty where no exit was recorded.", "exit_station")
