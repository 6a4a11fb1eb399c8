"""How times are to be read."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .declarations import Settings
from .parameters import Choice, Text, advanced

if TYPE_CHECKING:
    from ..core.tables.times.date_text import DateOrder
    from ..core.tables.times.readings import Unmarked

_DATE_ORDERS: dict[DateOrder, str] = {
    "": "From the values",
    "day": "Day first",
    "month": "Month first",
    "year": "Year first",
}
_UNMARKED: dict[Unmarked, str] = {
    "utc": "UTC, if a time zone is given",
    "local": "Local time",
    "": "Local time, unless their daily rhythm shows UTC",
}


class TimeParameters(Settings):
    dataclass = "tables.TimeRules"

    TIME_ZONE = advanced(
        Text(
            "Local time zone",
            "Where days and hours are local, such as Asia/Shanghai or +08:00. Local times do not "
            "need it.",
        )
    )
    UNMARKED_TIMES = advanced(
        Choice(
            "Times that state no offset are",
            "Unix times, and times that end in Z or an offset, are not affected.",
            _UNMARKED,
        )
    )
    DATE_ORDER = advanced(Choice("Date order", "For dates such as 03/04/2024.", _DATE_ORDERS))
