"""Estimates between samples, by ordinary kriging or inverse distance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ...arrays import Floats, Integers, Mask
from ...errors import InputError
from ...progress import Progress
from ...threads import in_parallel, slices
from .kernels import (
    INVERSE_DISTANCE,
    LEAST_PIVOT,
    Rule,
    correlate,
    estimate,
)
from .variogram import Variogram

LEAST_SAMPLES = 3
_PAIRS_AT_A_TIME = 2**17
_NO_DATA = 1e38  # values sampled from a raster may hold the largest float in place of NULL

Estimates = tuple[Floats, Floats]
"""Values, and their standard errors."""


@dataclass(frozen=True)
class Samples:
    """One value per point, sorted by position so that row order changes nothing."""

    xy: Floats
    values: Floats

    @classmethod
    def of(cls, xy: Floats, values: Floats, source: str, progress: Progress) -> "Samples":
        """`source` starts the error message, as in "Layer 'wells', field 'depth'"."""
        faults = {
            "with no location": ~np.isfinite(xy[:, 0] + xy[:, 1]),
            "with no value": ~(np.abs(values) < _NO_DATA),
        }
        usable = progress.usable("samples", faults)
        xy, values = xy[usable], values[usable]
        points, point = np.unique(xy[:, 0] + 1j * xy[:, 1], return_inverse=True)
        if len(points) < LEAST_SAMPLES:
            raise InputError(
                f"{source}: only {len(points)} usable samples at different locations, and a "
                f"surface needs at least {LEAST_SAMPLES}. Fill in the missing values, or add "
                "samples."
            )
        if merged := len(values) - len(points):
            progress.note(
                f"Merged: {merged:,} samples that repeat another's location. Each such location "
                "takes the mean of its values."
            )
        means = np.bincount(point, values) / np.bincount(point)
        return cls(np.column_stack([points.real, points.imag]), means)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.xy)

    @cached_property
    def level(self) -> float:
        """Taken off the values while solving, so that a large constant costs no precision."""
        return float(np.median(self.values))

    @cached_property
    def rows(self) -> Floats:
        return np.column_stack([self.xy, self.values - self.level])


@dataclass(frozen=True)
class Interpolator:
    """Ordinary kriging with a variogram; without one, inverse distance to this power."""

    samples: Samples
    neighbours: int
    """At most the number of samples."""
    variogram: Variogram | None
    power: float = 2.0
    floor: float = -np.inf

    def at(
        self,
        x: Floats,
        y: Floats,
        progress: Progress,
        wanted: Mask | bool = True,
        errors: bool = True,
    ) -> Estimates:
        """At a list of points or, much faster, a grid of them; NaN where they are not wanted.

        The errors are NaN for inverse distance, and may be if they are not asked for.
        """
        located = np.isfinite(x)
        wanted = located & wanted
        if x.ndim == 2 and located.all() and not self.solves_once:
            found, unnamed = np.full((2, *x.shape), np.nan), np.empty((0, 0), np.int64)
            estimate(self.samples.rows, self.neighbours, unnamed, x, y, wanted, self._rule, found)
            return self._in_own_units(found)
        xy, found = np.column_stack([x[wanted], y[wanted]]), np.full((2, *x.shape), np.nan)
        listed = np.empty((2, len(xy)))
        for part in slices(len(xy), max(256, _PAIRS_AT_A_TIME // self.neighbours)):
            progress.check()
            if self.solves_once:
                listed[:, part] = self._from_all(xy[part], errors)
            else:
                listed[:, part] = self._from_nearest(xy[part], range(1, self.neighbours + 1))
        found[:, wanted] = listed
        return self._in_own_units(found)

    def leaving_out(self, rows: Integers, progress: Progress) -> Estimates:
        """The estimate at each of these samples from the others."""
        samples = self.samples
        if self.solves_once:  # Dubrule's shortcut: one inverse gives every such estimate
            whitening, ones, weights, _ = self._solution
            precision = (whitening**2).sum(axis=0) - ones**2 / ones.sum()
            found = np.array([samples.rows[:, 2] - weights / precision, 1 / precision])
            return self._in_own_units(found[:, rows])
        others = range(2, min(self.neighbours + 1, len(samples)) + 1)
        pieces = [rows[part] for part in slices(len(rows), _PAIRS_AT_A_TIME // 8 // len(others))]
        found = np.hstack(
            in_parallel(lambda some: self._from_nearest(samples.xy[some], others), pieces, progress)
        )
        return self._in_own_units(found)

    @property
    def _rule(self) -> Rule:
        return self.variogram.rule if self.variogram else (INVERSE_DISTANCE, float(self.power), 1.0)

    @property
    def solves_once(self) -> bool:
        return self.variogram is not None and self.neighbours == len(self.samples)

    @cached_property
    def _solution(self) -> tuple[Floats, Floats, Floats, float]:
        """With K = LL' the samples' correlations: L⁻¹, K⁻¹1, K⁻¹(values - mean), and that mean."""
        correlations, identity = self._correlations(self.samples.xy), np.eye(len(self.samples))
        correlations += LEAST_PIVOT * identity
        whitening = solve_triangular(cholesky(correlations, lower=True), identity, lower=True)
        values = self.samples.rows[:, 2]
        ones = whitening.sum(axis=1) @ whitening
        mean = ones @ values / ones.sum()
        return whitening, ones, whitening @ (values - mean) @ whitening, mean

    def _from_nearest(self, xy: Floats, ranks: range) -> Floats:
        neighbours = np.ascontiguousarray(self.samples.tree.query(xy, ranks)[1], np.int64)
        (x, y), found = xy.T.copy()[:, None], np.empty((2, 1, len(xy)))
        every = np.ones(x.shape, bool)
        estimate(self.samples.rows, len(ranks), neighbours, x, y, every, self._rule, found)
        return found[:, 0]

    def _from_all(self, xy: Floats, errors: bool) -> Estimates:
        whitening, ones, weights, mean = self._solution
        correlations, variances = self._correlations(xy), np.full(len(xy), np.nan)
        if errors:
            explained = np.square(correlations @ whitening.T).sum(axis=1)
            variances = 1 - explained + (1 - correlations @ ones) ** 2 / ones.sum()
        return mean + np.einsum("ij,j", correlations, weights), variances

    def _correlations(self, xy: Floats) -> Floats:
        squares = cdist(xy, self.samples.xy, "sqeuclidean")
        correlate(squares.reshape(-1), self._rule)
        return squares

    def _in_own_units(self, found: Floats) -> Estimates:
        values, errors = found  # changed in place, as they can be large
        values += self.samples.level
        errors *= self.variogram.sill if self.variogram else np.nan
        return values.clip(self.floor, out=values), np.sqrt(errors.clip(0, out=errors), out=errors)
