"""How many floors each building has."""

import numpy as np

from ..arrays import Floats
from ..progress import Progress
from .neighbours import from_neighbours

_MOST_FLOORS, _MOST_METRES = 200, 1000
"""No building is taller, so more is a year or a code for unknown, such as 9999."""
_METRES_PER_DOUBLING = 200
"""A building with twice the footprint is as unlike as one that stands this far away."""


def stated_floors(
    floors: Floats, heights: Floats, floor_height: float, progress: Progress
) -> Floats:
    """The floors given, else those that fit the height, else NaN. Fractions stand.

    >>> stated_floors(np.array([2.5, np.nan, np.nan]), np.array([9, 12, np.nan]), 3, Progress())
    array([2.5, 4. , nan])
    """
    if unreal := ((floors > _MOST_FLOORS) | (heights > _MOST_METRES)).sum():
        progress.warn(
            f"{unreal:,} buildings state over {_MOST_FLOORS} floors or {_MOST_METRES:,} m, which "
            "counts as unknown."
        )
    floors = np.where((floors < 0) | (floors > _MOST_FLOORS), np.nan, floors)
    by_height = ~(floors > 0) & (heights > 0) & (heights <= _MOST_METRES)
    if by_height.any():
        progress.note(f"{by_height.sum():,} buildings take their floors from their height.")
    if flat := ((floors == 0) & ~by_height).sum():
        progress.warn(f"{flat:,} buildings have 0 floors, so they add no floor area.")
    return np.where(by_height, np.maximum(heights / floor_height, 1), floors)


def completed_floors(
    floors: Floats, xy: Floats, areas: Floats, default: float | None, progress: Progress
) -> Floats:
    """Unknown floors are the default or, with none, those of similar buildings nearby."""
    unknown = np.isnan(floors)
    if not unknown.any():
        return floors
    lacking = f"{unknown.sum():,} of {len(floors):,} buildings have neither floors nor a height"
    if default is not None:
        progress.warn(f"{lacking}, and take the default of {default:g} floor(s).")
        return np.where(unknown, default, floors)

    floors, standing = floors.copy(), floors != 0
    positions = np.column_stack([xy, _METRES_PER_DOUBLING * np.log2(np.maximum(areas, 1))])
    floors[standing] = from_neighbours(positions[standing], floors[standing], progress)
    alone = np.isnan(floors)
    floors[alone] = 1
    if (estimated := unknown & ~alone).any():
        floor_area = floors * areas
        progress.warn(
            f"{lacking}. {estimated.sum():,} take those of similar buildings nearby, "
            f"{floors[estimated].mean():.1f} on average, and make up "
            f"{floor_area[estimated].sum() / floor_area.sum():.0%} of the floor area."
        )
    if alone.any():
        progress.warn(
            f"{alone.sum():,} of {len(floors):,} buildings have neither floors nor a height, and "
            "too few nearby have. They count as 1 floor, so their floor area is a lower bound. "
            "Give FLOORS_FIELD, HEIGHT_FIELD or DEFAULT_FLOORS."
        )
    return floors
