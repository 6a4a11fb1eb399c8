"""How a population travels, from the weighted trips of a survey."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers, Mask
from ...privacy import with_rare_pooled
from ...progress import Progress
from ...threads import stream

_QUANTILES = {"min": 0, "lower": 0.25, "median": 0.5, "upper": 0.75, "top": 0.95, "max": 1}


@dataclass(frozen=True)
class Measure:
    title: str
    values: Floats


@dataclass(frozen=True)
class Survey:
    """The trips that are left after cleaning."""

    mode: pd.Categorical
    weight: Floats
    distance: Measure | None
    duration: Measure | None
    hour: Floats | None
    classes: dict[str, pd.Categorical]
    """By title: the purpose, and whatever else the modes are broken down by."""
    rows: Mask
    """Which of the input's rows these are."""
    faults: dict[str, Mask]
    """Why the others were left out."""

    @property
    def left_out(self) -> dict[str, int]:
        """By cause. A row counts under the first that applies."""
        first = np.argmax(list(self.faults.values()), axis=0)[~self.rows]
        return {cause: int((first == index).sum()) for index, cause in enumerate(self.faults)}

    def without_rare_answers(self, people: Integers) -> "Survey":
        """For a report. Bands of numbers stay. `people` are those of the input's rows."""
        people = people[self.rows]
        classes = {
            title: each if each.ordered else with_rare_pooled(each, people)
            for title, each in self.classes.items()
        }
        return replace(self, mode=with_rare_pooled(self.mode, people), classes=classes)


def mode_table(survey: Survey, progress: Progress) -> pd.DataFrame:
    """A row per mode, with its share and whatever else the survey tells."""
    columns = dict(shares(survey.mode, survey.weight))
    measures = {"distance": survey.distance, "minutes": survey.duration}
    known = {name: measure.values for name, measure in measures.items() if measure}
    summaries = stream(
        lambda x: summary(x, survey.mode, survey.weight), [*known.values()], progress
    )
    for name, found in zip(known, summaries, strict=True):
        columns[f"mean_{name}"], columns[f"median_{name}"] = found["mean"], found["median"]
    if survey.hour is not None:
        hours = departures(survey.hour, survey).to_numpy()
        columns["peak_hour"] = pd.arrays.IntegerArray(hours.argmax(axis=0), ~hours.any(axis=0))
    return pd.DataFrame(columns)


def shares(classes: pd.Categorical, weight: Floats) -> pd.DataFrame:
    """`trips`, `weighted` trips and `share` by class, among the trips that have one."""
    known, count = classes.codes >= 0, len(classes.categories)
    codes = classes.codes[known]
    table = pd.DataFrame(
        {
            "trips": np.bincount(codes, minlength=count),
            "weighted": np.bincount(codes, weight[known], count),
        },
        classes.categories,
    )
    return table.assign(share=table.weighted / table.weighted.sum())


def by_mode(classes: pd.Categorical, survey: Survey) -> pd.DataFrame:
    """Weighted trips, with a row per class and a column per mode."""
    modes, width = survey.mode, len(survey.mode.categories)
    cells = (classes.codes.astype(np.int64) + 1) * width + modes.codes
    sums = np.bincount(cells, survey.weight, (len(classes.categories) + 1) * width)
    return pd.DataFrame(sums.reshape(-1, width)[1:], classes.categories, modes.categories)


def departures(hour: Floats, survey: Survey) -> pd.DataFrame:
    codes = np.nan_to_num(hour, nan=-1).astype(int)
    return by_mode(pd.Categorical.from_codes(codes, range(24)), survey)


def summary(values: Floats, classes: pd.Categorical, weight: Floats) -> pd.DataFrame:
    """By class, the weighted `mean` and the quantiles of the known values."""
    known, rows = ~np.isnan(values) & (weight > 0), {}
    for code, label in enumerate(classes.categories):
        own = np.flatnonzero(known & (classes.codes == code))
        if len(own):
            levels = weighted_quantiles(values[own], weight[own], np.array([*_QUANTILES.values()]))
            rows[label] = [np.average(values[own], weights=weight[own]), *levels]
    table = pd.DataFrame.from_dict(rows, "index", float, ["mean", *_QUANTILES])
    return table.reindex(classes.categories)


def weighted_quantiles(values: Floats, weight: Floats, levels: Floats) -> Floats:
    """Halfway between two values where the weight divides exactly, as in the usual median."""
    order = np.argsort(values)
    reached = np.cumsum(weight[order])
    below, above = (
        np.searchsorted(reached[:-1], (levels + margin) * reached[-1]) for margin in (-1e-12, 1e-12)
    )
    return (values[order[below]] + values[order[above]]) / 2


def effective_size(weight: Floats) -> float:
    """Kish's: the number of equally weighted trips that would be as precise."""
    return float(weight.sum() ** 2 / (weight**2).sum())
