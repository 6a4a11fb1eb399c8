"""Variables that describe the land around a zone. A model derives them from the zones it gets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ...arrays import Geometries
from ...geometry.smoothing import gaussian_sums
from ...model_file import stored
from ...progress import Progress
from ...tables.geometry import centroids
from .links import require

_SMALLEST_SIGMA = 100  # metres; a finer lattice over a whole country would fill the memory


@stored("surroundings")
@dataclass(frozen=True)
class Surroundings:
    """A field's mean over the zones, weighted by their area and a Gaussian of their distance."""

    field: str
    sigma: float
    """In metres."""
    is_count: bool
    """A count becomes a density per km², so that zones of any size compare."""

    def __post_init__(self) -> None:
        require(_SMALLEST_SIGMA <= self.sigma < np.inf, "surroundings")

    @property
    def name(self) -> str:
        return f"{self.field} nearby ({self.sigma:.0f} m)"


def measure_surroundings(
    wanted: Sequence[Surroundings], fields: pd.DataFrame, zones: Geometries, progress: Progress
) -> pd.DataFrame:
    """A column for each, unknown where the zone's own value is.

    Land with no zone or no value takes no part, so the edge of a study area is not diluted.
    """
    areas = shapely.area(zones) / 1e6
    rows = np.flatnonzero(areas > 0)
    xy, km2 = centroids(zones[rows]), areas[rows, None]
    # Single precision, so that the order of the zones makes no difference.
    found = np.full((len(zones), len(wanted)), np.nan, np.float32)
    sigmas = {each.sigma for each in wanted}
    for sigma, step in zip(sigmas, progress.steps(len(sigmas)), strict=True):
        columns = [n for n, each in enumerate(wanted) if each.sigma == sigma]
        values = fields[[wanted[n].field for n in columns]].to_numpy(float)[rows]
        known = ~np.isnan(values)
        amounts = np.nan_to_num(values) * np.where([wanted[n].is_count for n in columns], 1, km2)
        land = km2 if known.all() else known * km2
        sums = gaussian_sums(xy, np.hstack([amounts, land]), sigma, step)
        totals, weights = np.hsplit(sums, [len(columns)])
        found[np.ix_(rows, columns)] = totals / np.where(known, weights, np.nan)
    return pd.DataFrame(found, fields.index, [each.name for each in wanted], dtype=float)
