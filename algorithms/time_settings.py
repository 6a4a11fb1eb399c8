"""How times are to be read."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .parameters import Choice, Text, advanced

if TYPE_CHECKING:
    from ..core.tables.time_text import DateOrder
    from ..core.tables.times import TimeRules

_DATE_ORDERS: dict[DateOrder, str] = {
    "": "From the values",
    "day": "Day first",
    "month": "Month first",
    "year": "Year first",
}


class TimeSettings:
    """Mixed into each tool that reads times."""

    TIME_ZONE = advanced(
        Text(
            "Local time zone, for times in UTC",
            "Where days and hours are local, such as Asia/Shanghai or +08:00. Leave it empty if "
            "the times are local already.",
        )
    )
    UNMARKED_TIMES = advanced(
        Choice(
            "With a time zone, times that state no offset are",
            "Unix times, and times that end in Z or an offset, are not affected.",
            {"utc": "UTC", "local": "Local time"},
        )
    )
    DATE_ORDER = advanced(Choice("Date order", "For dates such as 03/04/2024.", _DATE_ORDERS))

    @property
    def time_rules(self) -> TimeRules:
        from ..core.tables.times import TimeRules

        return TimeRules(self.TIME_ZONE, self.UNMARKED_TIMES == "utc", self.DATE_ORDER)
