"""Whether times that state no offset are local: people travel little at night."""

import numpy as np

from ...arrays import Floats, Integers

_NIGHT = np.array([1] * 5 + [0] * 17 + [0.25] * 2)
"""How much each hour counts as night: in full until 05:00, and a little from 22:00."""
_FEWEST_TIMES = 200
_FEWEST_HOURS = 12  # a morning's records, or a night bus's, show no rhythm
_DOUBTFUL_NIGHT, _BUSY_NIGHT = 0.03, 0.1  # shares of the times
_MOST_SAMPLED = 100_000


def hour_counts(clock: Floats, offset: Floats) -> Integers:
    """How many of the readings with no offset fall in each hour. Many are sampled."""
    step = 1 + len(clock) // _MOST_SAMPLED
    sample = clock[::step][np.isnan(offset[::step]) & np.isfinite(clock[::step])]
    return np.bincount((sample // 3600 % 24).astype(np.intp), minlength=24)


def night_share(counts: Integers, offset_hours: float = 0) -> float:
    """Of the times, once this offset is added to them."""
    return float(np.roll(counts, round(offset_hours)) @ _NIGHT / max(1, counts.sum()))


def is_doubtful(counts: Integers) -> bool:
    """Whether there is a rhythm, and enough at night to ask which clock it is on."""
    is_all_day = (counts > counts.sum() / 200).sum() >= _FEWEST_HOURS
    return bool(
        counts.sum() >= _FEWEST_TIMES and is_all_day and night_share(counts) > _DOUBTFUL_NIGHT
    )


def fits_utc(counts: Integers, offset_hours: float) -> bool:
    """Whether the night is far quieter if the times are UTC, in a region with this offset."""
    return night_share(counts, offset_hours) < night_share(counts) / 4


def fits_utc_somewhere(counts: Integers) -> bool:
    """With every offset to choose from, the evidence must be stronger."""
    quietest = min(night_share(counts, hours) for hours in range(24))
    return night_share(counts) > max(_BUSY_NIGHT, 5 * quietest)
