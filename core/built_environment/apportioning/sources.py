"""Counts and rates as they are given, and their values in any zones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Array, Floats, Geometries, Mask
from ...progress import Progress
from ...rasters import Raster
from ..raster_overlay import SLIVER_CELLS, Window, cover_sums, in_cell_coordinates
from .parts import Parts


@dataclass(frozen=True)
class FeatureSource:
    """Polygons or points. The tables have a row for each, with NaN where a value is unknown."""

    features: Array
    """Geometries, or rows of x and y."""
    counts: pd.DataFrame
    rates: pd.DataFrame
    rate_weights: Floats | None
    masked: list[Parts]
    """Where the counts lie. Empty if that is all over the features."""

    @property
    def totals(self) -> pd.Series:
        return self.counts.sum()

    def in_zones(self, zones: Geometries, progress: Progress) -> pd.DataFrame:
        parts = self.masked or [Parts.whole(self.features)]
        whole = np.sum([each.weight_by_source(len(self.counts)) for each in parts], axis=0)
        counts, rates = self.counts.to_numpy(float), self.rates.to_numpy(float)
        weights = np.isfinite(rates).astype(float)
        if self.rate_weights is not None:
            weights *= (self.rate_weights / whole)[:, None]

        terms = [counts / whole[:, None], np.isfinite(counts), rates * weights, weights]
        values = np.nan_to_num(np.hstack(terms))
        steps = zip(parts, progress.steps(len(parts)), strict=True)
        sums = np.sum([each.sums(zones, values, step) for each, step in steps], axis=0)
        ends = np.cumsum([term.shape[1] for term in terms])[:-1]
        counts, known_weights, rate_sums, rate_weights = np.split(sums, ends, axis=1)

        counts[~self._are_known(zones, known_weights > 0, progress.part(1, 1))] = np.nan
        rates = rate_sums / np.where(rate_weights > 0, rate_weights, np.nan)
        return pd.DataFrame(np.hstack([counts, rates]), columns=[*self.counts, *self.rates])

    def _are_known(self, zones: Geometries, has_count: Mask, progress: Progress) -> Mask:
        """A zone with no point, or with nothing of the mask, has a true count of 0."""
        known, empty = has_count.copy(), ~has_count.all(axis=1)
        are_points = self.features.dtype != object
        if empty.any() and (are_points or self.masked):
            marked = self.counts.isna() if are_points else self.counts.notna()
            found = Parts.whole(self.features).sums(zones[empty], marked.to_numpy(float), progress)
            known[empty] |= (found == 0) if are_points else (found > 0)
        return known


@dataclass(frozen=True)
class RasterSource:
    """Nodata is empty land, as in most rasters of people. Beyond the raster nothing is known."""

    raster: Raster
    name: str
    counts: Floats

    @property
    def totals(self) -> pd.Series:
        return pd.Series({self.name: np.nansum(self.counts, dtype=float)})

    def in_zones(self, zones: Geometries, progress: Progress) -> pd.DataFrame:
        def count_and_cells(window: Window, cover: Floats) -> Floats:
            return np.array([np.nansum(cover * self.counts[window]), cover.sum()])

        outlines = in_cell_coordinates(zones, self.raster)
        counts, cells = cover_sums(outlines, self.counts.shape, count_and_cells, 2, progress).T
        return pd.DataFrame({self.name: np.where(cells > SLIVER_CELLS, counts.clip(0), np.nan)})


Source = FeatureSource | RasterSource
