"""Service days, peaks and the periods between them."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..arrays import Floats, Integers, Mask
from ..errors import InputError
from ..tables.periods import Period, parse_periods
from ..tables.time_text import DAY
from ..tables.times import Times

HOUR = 3600.0
PERIODS = {
    "morning": "morning peak",
    "midday": "midday",
    "evening": "evening peak",
    "night": "night",
}
"""By the ending of a field's name. Night lasts from the evening peak to the morning peak."""
_COARSE_STEPS = (HOUR, 1800.0, 900.0, 600.0, 300.0)
_FEW_TAPS = 100

Days = TypeVar("Days", int, Integers)


@dataclass(frozen=True)
class Periods:
    """The methods take seconds since 1970 on the local clock."""

    morning: Period
    evening: Period
    day_start: float
    """In seconds after midnight."""

    def __post_init__(self) -> None:
        if not self.morning.start < self.morning.end <= self.evening.start < self.evening.end:
            raise InputError(
                "The peaks are out of order. Give the morning's (MORNING_PEAK) before the "
                "evening's (EVENING_PEAK), each from its start to its end."
            )

    @property
    def peaks(self) -> Floats:
        """A row for each, from its start to its end in seconds after midnight."""
        return 60.0 * np.array([(peak.start, peak.end) for peak in (self.morning, self.evening)])

    def day(self, local: Floats) -> Integers:
        return ((local - self.day_start) // DAY).astype(np.int64)

    def period(self, local: Floats) -> Integers:
        """A place in `PERIODS`."""
        return (np.searchsorted(self.peaks.ravel(), local % DAY, "right") - 1) % len(PERIODS)

    def is_peak(self, local: Floats) -> Mask:
        return self.period(local) % 2 == 0


def weekday(day: Days) -> Days:
    """0 is Monday."""
    return (day + 3) % 7


def one_period(text: str, parameter: str) -> Period:
    periods = parse_periods(text, parameter)
    if len(periods) != 1:
        raise InputError(
            f"'{text[:60]}' in {parameter} is not one period. Write it as 06:30-09:00."
        )
    return periods[0]


def on_clock(times: Times, clock: Times) -> Floats:
    """Seconds that compare with those of `clock`, where only one of the two knows its zone."""
    if clock.zone is None:
        return times.local_seconds()
    if times.zone is not None:
        return times.seconds
    guess = clock.at(times.seconds)
    guess = clock.at(times.seconds - (guess.local_seconds() - guess.seconds))
    return times.seconds - (guess.local_seconds() - guess.seconds)


def resolution(local: Floats, card: Integers) -> float:
    """The step in seconds to which the times of taps are cut; 0 where it is under five minutes."""
    divisor = np.gcd.reduce(local[np.isfinite(local)].astype(np.int64))
    step = next((step for step in _COARSE_STEPS if divisor % step == 0), 0.0)
    if len(local) >= _FEW_TAPS:
        return step
    # A few times can all be round by chance, unless a card tapped twice at one of them.
    tied = len(set(zip(card, local, strict=True))) < len(local)
    return step if step == HOUR and tied else 0.0
