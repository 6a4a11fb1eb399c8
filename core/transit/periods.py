"""Service days, peaks and the periods between them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from ..arrays import Floats, Integers, Mask
from ..errors import InputError
from ..tables.times.periods import one_period
from ..tables.times.readings import Times
from ..tables.times.time_text import DAY
from ..within import Within

HOUR = 3600.0
PERIODS = {
    "morning": "morning peak",
    "midday": "midday",
    "evening": "evening peak",
    "night": "night",
}
"""By the ending of a field's name. Night lasts from the evening peak to the morning peak."""


@dataclass(frozen=True)
class Periods:
    """The peaks and the service day, in local time.

    Args:
        morning_peak: From its start to its end.
        evening_peak: The same.
        day_start: The hour at which the service day starts. Earlier times belong to the day before.
    """

    morning_peak: str = "06:30-09:00"
    evening_peak: str = "16:30-18:00"
    day_start: Annotated[float, Within(most=12)] = 3

    def __post_init__(self) -> None:
        (morning_start, morning_end), (evening_start, evening_end) = self.peaks
        if not morning_start < morning_end <= evening_start < evening_end:
            raise InputError(
                "The peaks are out of order. Give the morning's (MORNING_PEAK) before the "
                "evening's (EVENING_PEAK), each from its start to its end."
            )

    @cached_property
    def peaks(self) -> Floats:
        """A row for each, from its start to its end in seconds after midnight."""
        morning = one_period(self.morning_peak, "MORNING_PEAK")
        evening = one_period(self.evening_peak, "EVENING_PEAK")
        return 60.0 * np.array([(peak.start, peak.end) for peak in (morning, evening)])

    def day(self, local: Floats) -> Integers:
        """Of seconds since 1970 on the local clock, as the other methods take too."""
        return ((local - self.day_start * HOUR) // DAY).astype(np.int64)

    def period(self, local: Floats) -> Integers:
        """An index into `PERIODS`."""
        return (np.searchsorted(self.peaks.ravel(), local % DAY, "right") - 1) % len(PERIODS)

    def is_peak(self, local: Floats) -> Mask:
        return self.period(local) % 2 == 0


def on_clock(times: Times, clock: Times) -> Floats:
    """Seconds that compare with those of `clock`, where only one of the two knows its zone."""
    if clock.zone is None:
        return times.local_seconds()
    if times.zone is not None:
        return times.seconds
    guess = clock.at(times.seconds)
    guess = clock.at(times.seconds - (guess.local_seconds() - guess.seconds))
    return times.seconds - (guess.local_seconds() - guess.seconds)
