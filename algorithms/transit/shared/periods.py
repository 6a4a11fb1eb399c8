"""The peaks and the service day."""

from ....framework.declarations import Settings
from ....framework.parameters import Number, Text, advanced


class PeriodParameters(Settings):
    dataclass = "transit.Periods"

    MORNING_PEAK = advanced(Text("Morning peak", "In local time.", required=True))
    EVENING_PEAK = advanced(Text("Evening peak", "In local time.", required=True))
    DAY_START = advanced(
        Number("Service day starts at (hour)", "Earlier times belong to the day before.")
    )
