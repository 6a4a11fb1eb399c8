"""TF-IDF: how much each class of POI marks out each cell."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats


@dataclass(frozen=True)
class TfIdf:
    classes: list[str]
    counts: Floats
    """A row per cell and a column per class; NaN outside the study area."""
    totals: pd.Series
    idf: Floats
    tfidf: Floats
    dominant: pd.Categorical


def tfidf(counts: Floats, classes: list[str]) -> TfIdf:
    """The class's share of the cell's POIs x log2(cells / cells that hold the class).

    >>> tfidf(np.array([[1.0, 3.0], [2.0, 0.0]]), ["a", "b"]).tfidf
    array([[0.  , 0.75],
           [0.  , 0.  ]])
    """
    totals, holders = counts.sum(axis=1), (counts > 0).sum(axis=0)
    idf = np.log2(np.isfinite(totals).sum() / np.where(holders > 0, holders, np.nan))
    weights = counts / np.maximum(totals, 1)[:, None] * np.nan_to_num(idf)
    # Where weights tie, as they do for classes found everywhere, the commoner class leads.
    leader = np.where(weights == weights.max(axis=1, keepdims=True), counts, -1).argmax(axis=1)
    dominant = pd.Categorical.from_codes(np.where(totals > 0, leader, -1), classes)
    return TfIdf(classes, counts, pd.Series(totals).astype("Int64"), idf, weights, dominant)
