"""A few points far from all the rest, such as the 0, 0 that stands for an unknown position."""

import numpy as np

from ..arrays import Floats, Mask

_MOST_ROWS = 0.25  # a share; failed addresses all land on one point
_ANOTHER_REGION, _MOST_POINTS_ASTRAY = 30, 0.1  # radii, and a share
_FEWEST_POINTS = 4
_SAMPLE_SIZE = 20_000


def strays(xy: Floats, least_gap: float = 0, most_points: float = 0.01) -> Mask:
    """The points beyond an empty ring around the others that is half as wide as their radius.

    Among few points such a gap can be chance, so it must be wider. `least_gap` is in metres.
    More distinct points than two, or than the share `most_points`, are a settlement of their own.
    """
    sample = xy[:: 1 + len(xy) // _SAMPLE_SIZE]
    sample = sample[np.isfinite(sample).all(axis=1)]
    if len(sample) < _FEWEST_POINTS:
        return np.zeros(len(xy), bool)
    centre = np.median(sample, axis=0)
    inner = np.quantile(np.hypot(*(sample - centre).T), 1 - _MOST_ROWS, method="lower")
    radius = np.hypot(xy[:, 0] - centre[0], xy[:, 1] - centre[1])
    outer = np.append(inner, np.sort(radius[radius > inner]))
    least_gaps = np.maximum(outer[:-1] * (0.5 + 20 / len(sample)), least_gap)
    for edge in outer[:-1][(np.diff(outer) > least_gaps) & (outer[:-1] > 0)]:
        beyond: Mask = radius > edge
        is_astray = radius[beyond].min() > _ANOTHER_REGION * edge  # as with X and Y swapped
        share = max(most_points, _MOST_POINTS_ASTRAY * is_astray)
        if len(np.unique(xy[beyond], axis=0)) <= max(2, share * len(xy)):
            return beyond
    return np.zeros(len(xy), bool)
