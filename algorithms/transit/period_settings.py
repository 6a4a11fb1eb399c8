"""The peaks and the service day."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters import Number, Text, advanced
from ..time_settings import TimeSettings

if TYPE_CHECKING:
    from ...core.transit.periods import Periods


class PeriodSettings(TimeSettings):
    MORNING_PEAK = advanced(Text("Morning peak", "In local time.", "06:30-09:00", required=True))
    EVENING_PEAK = advanced(Text("Evening peak", "In local time.", "16:30-18:00", required=True))
    DAY_START = advanced(
        Number(
            "Service day starts at (hour)", "Earlier times belong to the day before.", 3, most=12
        )
    )

    @property
    def periods(self) -> Periods:
        from ...core.transit.periods import HOUR, Periods, one_period

        morning = one_period(self.MORNING_PEAK, "MORNING_PEAK")
        return Periods(
            morning, one_period(self.EVENING_PEAK, "EVENING_PEAK"), self.DAY_START * HOUR
        )
