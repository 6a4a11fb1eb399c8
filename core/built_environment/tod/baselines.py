"""Rankings that need no model, which the potential has to beat."""

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...learning.evaluation.scores import auc
from ...learning.models.surroundings import measure_surroundings
from ...progress import Progress
from .cells import TodCells
from .features import COUNT_FIELD, surroundings_of


def baselines(cells: TodCells, progress: Progress) -> dict[str, Floats]:
    """The bare POI count, and then the smoothed ones. Without a count, the best single field."""
    if cells.poi_count is None:
        return dict([_best_field(cells)])
    counts = pd.DataFrame({COUNT_FIELD: cells.poi_count})
    scales, smoothed = surroundings_of(counts), cells.features
    if not set(scales) <= set(cells.surroundings):
        smoothed = measure_surroundings(scales, counts, cells.shapes, progress)
    return {"the POI count": np.nan_to_num(cells.poi_count)} | {
        f"the POI count smoothed over {each.sigma:,.0f} m": np.nan_to_num(smoothed[each.name])
        for each in scales
    }


def _best_field(cells: TodCells) -> tuple[str, Floats]:
    numbers = cells.features.select_dtypes("number").fillna(0)
    scores = {f"the field '{name}'": values.to_numpy() for name, values in numbers.items()}
    scores |= {f"{name}, lowest first": -values for name, values in scores.items()}
    scores["chance"] = np.zeros(len(numbers))
    return max(scores.items(), key=lambda entry: auc(cells.has_station, entry[1]))
