"""How many floors each building has."""

import numpy as np

from ..arrays import Floats
from ..progress import Progress

_MOST_FLOORS, _MOST_METRES = 200, 1000
"""No building is taller, so more is a year or a code for unknown, such as 9999."""


def floor_counts(
    floors: Floats, heights: Floats, floor_height: float, default: float, progress: Progress
) -> Floats:
    """The stated floors, else those that fit the height, else the default. Fractions stand.

    >>> floor_counts(np.array([2.5, np.nan, np.nan]), np.array([9, 12, np.nan]), 3, 1, Progress())
    array([2.5, 4. , 1. ])
    """
    if unreal := ((floors > _MOST_FLOORS) | (heights > _MOST_METRES)).sum():
        progress.warn(
            f"{unreal:,} buildings state over {_MOST_FLOORS} floors or {_MOST_METRES:,} m, which "
            "counts as unknown."
        )
    floors = np.where(floors > _MOST_FLOORS, np.nan, floors)
    by_height = ~(floors > 0) & (heights > 0) & (heights <= _MOST_METRES)
    by_default = ~(floors >= 0) & ~by_height
    if by_height.any():
        progress.note(f"{by_height.sum():,} buildings take their floors from their height.")
    if by_default.any():
        progress.warn(
            f"{by_default.sum():,} of {len(floors):,} buildings have neither floors nor a height, "
            f"and take the default of {default:g} floor(s)."
        )
    if flat := ((floors == 0) & ~by_height).sum():
        progress.warn(f"{flat:,} buildings have 0 floors, so they add no floor area.")
    from_height = np.maximum(heights / floor_height, 1)
    return np.where(by_height, from_height, np.where(by_default, default, floors))
