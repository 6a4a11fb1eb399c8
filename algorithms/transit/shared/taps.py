"""The fields of card taps, and the rail taps that go with them."""

from typing import Any

from ....framework.declarations import ParameterSet
from ....framework.inputs import Field, Layer
from ....framework.parameters import Parameter, Text, advanced, optional


class TapFields(ParameterSet):
    """Of the tool's INPUT."""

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

    @property
    def roles(self) -> dict[str, Any]:
        return {
            "card": self.CARD_FIELD,
            "time": self.TIME_FIELD,
            "date": self.DATE_FIELD,
            "tap_type": self.TYPE_FIELD,
        }


def rail_field(label: str, help: str, default: str) -> Parameter[str]:
    return advanced(Text(f"Rail taps: {label} field", help, default, required=True))


class RailTaps(ParameterSet):
    RAIL_TAPS = optional(
        Layer("Rail taps", "A row per ride through gates. Its fields are named under advanced.")
    )
    RAIL_CARD_FIELD = rail_field("card", "The same ids as in the other taps.", "card")
    RAIL_ENTRY_TIME_FIELD = rail_field("entry time", "A date and time.", "entry_time")

    @property
    def roles(self) -> dict[str, Any]:
        return {"card": self.RAIL_CARD_FIELD, "entry_time": self.RAIL_ENTRY_TIME_FIELD}
