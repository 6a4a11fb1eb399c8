"""Gaussian sums over scattered points, in time and memory that grow with their number alone."""

from itertools import product

import numpy as np
from scipy import sparse

from ..arrays import Floats
from ..progress import Progress

_NODES_PER_SIGMA = 2
_REACH = 7  # nodes


def gaussian_sums(xy: Floats, amounts: Floats, sigma: float, progress: Progress) -> Floats:
    """At each point, Σ amount exp(-d² / 2σ²) / 2πσ² over all the points: a density per m².

    `amounts` has a column per quantity. They are binned linearly to a lattice, blurred along each
    axis and read back. The lattice is sparse, so the land between far-flung points costs nothing.
    """
    spacing = sigma / _NODES_PER_SIGMA
    lower, fraction = np.divmod(xy / spacing, 1)
    lower = (lower - lower.min(axis=0)).astype(np.int64)
    corners = np.array([*product((0, 1), repeat=2)])[:, None]
    columns, rows = (lower + corners).reshape(-1, 2).T
    shares = np.where(corners, fraction, 1 - fraction).prod(axis=2)
    shape = columns.max() + 1, rows.max() + 1
    along_x, along_y = map(_blur, shape)

    sums = np.empty(amounts.shape)
    for done, amount in enumerate(amounts.T):
        progress.advance(done / amounts.shape[1])
        lattice = sparse.csr_matrix(((shares * amount).ravel(), (columns, rows)), shape)
        blurred = along_x @ lattice @ along_y
        blurred.sort_indices()
        at_corners = np.asarray(blurred[columns, rows]).reshape(shares.shape)
        sums[:, done] = (shares * at_corners).sum(axis=0)
    return sums / spacing**2


def _blur(size: int) -> sparse.csr_matrix:
    steps = np.arange(-_REACH, _REACH + 1)
    variance = _NODES_PER_SIGMA**2 - 1 / 3  # binning and reading back each add a sixth
    weights = np.exp(-(steps**2) / (2 * variance))
    fits = np.abs(steps) < size
    return sparse.diags((weights / weights.sum())[fits], steps[fits], (size, size), "csr")
