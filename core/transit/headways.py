"""The time between one vehicle and the next at each stop."""

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..ranges import group_starts

LONGEST_HEADWAY = 3 * 3600.0
"""A longer gap is a break in the service, such as the night."""


def headways(visits: pd.DataFrame) -> Floats:
    """Minutes since the line last left this stop in this direction. NaN where nobody boards."""
    goes_on = np.diff(visits.run.to_numpy(), append=-1) == 0
    rows = np.flatnonzero(goes_on & visits.get("pickup", True))
    keys = visits[["line", "direction", "stop"]].take(rows)
    group = keys.groupby(list(keys), observed=True, sort=False, dropna=False).ngroup().to_numpy()
    departure = visits.departure.to_numpy()[rows]
    order = np.lexsort((departure, group))
    gap = np.diff(departure[order], prepend=np.nan)
    result = np.full(len(visits), np.nan)
    result[rows[order]] = np.where(
        group_starts(group[order]) | (gap > LONGEST_HEADWAY), np.nan, gap
    )
    return result / 60


def usual_headways(visits: pd.DataFrame, period: Integers) -> Floats:
    """The median headway at each visit's stop, for its line, direction and period."""
    keys = [visits.line, visits.direction, visits.stop, period]
    minutes = pd.Series(headways(visits), visits.index)
    return minutes.groupby(keys, observed=True, dropna=False).transform("median").to_numpy()
