"""Whether times that state no offset are local: people travel little between 01:00 and 05:00."""

import numpy as np

from ..arrays import Floats, Integers
from .time_text import DAY

_NIGHT = np.arange(1, 5)
_FEWEST_TIMES = 200
_FEWEST_HOURS = 12  # a morning's records, or a night bus's, show no rhythm
_MOST_AT_NIGHT = 0.08
_MOST_SAMPLED = 100_000


def hour_counts(clock: Floats, offset: Floats) -> Integers:
    """How many of the dated readings with no offset fall in each hour. Many are sampled."""
    step = 1 + len(clock) // _MOST_SAMPLED
    sample = clock[::step][np.isnan(offset[::step]) & (clock[::step] > 2 * DAY)]
    return np.bincount((sample // 3600 % 24).astype(np.intp), minlength=24)


def night_share(counts: Integers, offset_hours: float = 0) -> float:
    """Of the times, once this offset is added to them."""
    return float(counts[(_NIGHT - round(offset_hours)) % 24].sum() / max(1, counts.sum()))


def is_restless(counts: Integers) -> bool:
    """Whether the night is busy, and some other four hours are as quiet as a night."""
    if counts.sum() < _FEWEST_TIMES or (counts > counts.sum() / 200).sum() < _FEWEST_HOURS:
        return False
    quietest = min(night_share(counts, hours) for hours in range(24))
    return night_share(counts) > max(_MOST_AT_NIGHT, 5 * quietest)


def fits_utc(counts: Integers, offset_hours: float) -> bool:
    """Whether a restless night turns quiet if the times are UTC, in a place with this offset."""
    return is_restless(counts) and night_share(counts, offset_hours) < night_share(counts) / 3
