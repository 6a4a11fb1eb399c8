"""How accessibility is spread over people."""

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..privacy import FEWEST_PEOPLE, with_pooled
from ..tables.numbers import as_figure, holds_numbers
from ..tables.table import Table

_MOST_GROUPS = 12
_BANDS = 5


def lorenz_curve(values: Floats, people: Floats) -> tuple[Floats, Floats]:
    """From the lowest value up: the share of the people so far, and their share of the total."""
    order = np.argsort(values, kind="stable")
    counted, total = (np.append(0, np.cumsum(v[order])) for v in (people, people * values))
    with np.errstate(invalid="ignore"):
        return counted / counted[-1], total / total[-1]


def spread_over(values: Floats, people: Floats) -> dict[str, float]:
    """The `people` with a value, and its `mean`, `median`, `gini` and `palma` among them."""
    known = np.isfinite(values) & (people > 0)
    values, people = values[known], people[known]
    if not known.any():
        return {"people": 0.0} | dict.fromkeys(("mean", "median", "gini", "palma"), np.nan)
    counted, share = lorenz_curve(values, people)
    bottom, below_top = np.interp([0.4, 0.9], counted, share)
    return {
        "people": people.sum(),
        "mean": np.average(values, weights=people),
        "median": np.sort(values)[np.searchsorted(counted[1:], 0.5)],
        "gini": 1 - np.diff(counted) @ (share[1:] + share[:-1]),
        "palma": (1 - below_top) / bottom if bottom > 0 else np.nan,
    }


def read_groups(zones: Table, field: str, people: Floats) -> pd.Categorical:
    """A field of many numbers, such as income, is cut into fifths of the people."""
    labels = zones.labels(field)
    if len(labels.categories) > _MOST_GROUPS and holds_numbers(zones.column(field)):
        labels = _bands(zones.numbers(field), people)
    sizes = pd.Series(people).groupby(labels, observed=True).sum()
    few = sizes.index[sizes < FEWEST_PEOPLE]
    return labels if zones.holds_zones or few.empty else with_pooled(labels, few)


def _bands(values: Floats, people: Floats) -> pd.Categorical:
    order = np.argsort(values)[: np.isfinite(values).sum()]
    counted = np.cumsum(people[order])
    edges = np.unique(
        values[order][np.searchsorted(counted, counted[-1] * np.arange(1, _BANDS) / _BANDS)]
    )
    shown = [as_figure(edge) for edge in edges]
    names = [f"{n}: up to {edge}" for n, edge in enumerate(shown, 1)]
    names.append(f"{len(names) + 1}: over {shown[-1]}")
    return pd.Categorical.from_codes(
        np.where(np.isnan(values), -1, np.searchsorted(edges, values)), names
    )
