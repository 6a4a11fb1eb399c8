"""A building's unknown floors or footprint, from similar buildings nearby."""

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats
from ..progress import Progress
from ..threads import cancellable, in_parallel, slices

_REACH_METRES = 1500
_NEIGHBOURS = 10
_NEAR_METRES = 200
"""Added to each distance, so that the nearest does not decide alone."""
_LEAST_KNOWN_SHARE = 0.01
"""Fewer are the landmarks, which say nothing of the rest."""
_BUILDINGS_PER_TASK = 10_000


def from_neighbours(positions: Floats, values: Floats, progress: Progress) -> Floats:
    """For each NaN, a weighted mean of the nearest known values. It stays where none is in reach.

    A weight falls to 0 at the first neighbour not taken (Franke and Little's form of Shepard's
    method), so it does not matter which of two at one distance is taken.
    """
    is_known = ~np.isnan(values)
    rows, known = np.flatnonzero(~is_known), np.append(values[is_known], 0)
    if not len(rows) or is_known.mean() < _LEAST_KNOWN_SHARE:
        return values
    tree = cancellable(
        lambda: KDTree(positions[is_known], compact_nodes=False, balanced_tree=False),
        progress.part(0, 0.3),
    )

    def estimate(part: slice) -> Floats:
        metres, nearest = tree.query(
            positions[rows[part]], _NEIGHBOURS + 1, distance_upper_bound=_REACH_METRES
        )
        closeness = 1 / (np.minimum(metres, _REACH_METRES) + _NEAR_METRES)
        # The small term serves where all lie equally far.
        weights = (closeness - closeness[:, -1:]) ** 2 + 1e-20 * np.isfinite(metres)
        totals = weights.sum(axis=1)
        return (weights * known[nearest]).sum(axis=1) / np.where(totals > 0, totals, np.nan)

    filled, parts = values.copy(), slices(len(rows), _BUILDINGS_PER_TASK)
    filled[rows] = np.concatenate(in_parallel(estimate, parts, progress.part(0.3, 1)))
    return filled
