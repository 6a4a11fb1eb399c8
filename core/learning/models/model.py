"""The saved model: a predictor, with the fields that it reads and the target that it gives."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers, Mask
from ...model_file import Saved, stored
from ...privacy import blurred
from ...progress import Progress
from ...tables.categories import match_labels
from ...threads import in_parallel, slices
from ..data.examples import MOST_CATEGORIES
from .ensembles import Blend, Exponentiated, Stack
from .links import Predictor, require
from .networks import KernelMachine, Network
from .surroundings import Surroundings
from .trees import TreeEnsemble

FORMS = (TreeEnsemble, Network, KernelMachine, Blend, Stack, Exponentiated)
_QUANTILES = 100
_ROWS_IN_CACHE = 4096
_ROWS_PER_TASK = 8000


@stored("variable")
@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    categories: list[str]
    """In the order of their codes. Empty for numbers."""
    low: float
    high: float
    quantiles: Floats
    """The training values or codes at 100 even shares of weight; NaN for the unknown share."""

    def __post_init__(self) -> None:
        require(_are_names([self.name]) and _are_names(self.categories), "fields")
        require(float(self.low) <= self.high and self.quantiles.shape == (_QUANTILES,), "fields")


@stored("trained model")
@dataclass(frozen=True, eq=False)
class Model(Saved):
    """A trained learner. `save(path)` writes it, and `Model.load(path)` reads it."""

    learner: str
    """A key of `LEARNERS`, or any title."""
    target: str
    classes: list[str]
    """Empty for a regression."""
    variables: list[Variable]
    predictor: Predictor
    """For all rows, or those of no segment that has its own."""
    segment_field: str = ""
    segments: list[str] = field(default_factory=list)
    segment_predictors: list[Predictor] = field(default_factory=list)
    whole_classes: bool = False
    """The target's field held integers, so predicted classes are written as integers."""
    surroundings: list[Surroundings] = field(default_factory=list)
    """The variables that are derived from the zones around each row, and not read."""
    weight_field: str = ""
    group_field: str = ""
    """Those of the table that trained it, if any."""

    def __post_init__(self) -> None:
        require(len(self.segments) == len(self.segment_predictors), "segments")
        require(all(isinstance(variable, Variable) for variable in self.variables), "fields")
        texts = ([self.learner], [self.target], [self.segment_field], self.segments, self.names)
        require(all(map(_are_names, (*texts, self.classes))), "names")
        read, derived = set(self.field_names), {each.name for each in self.surroundings}
        sources = {each.field for each in self.surroundings}
        require(derived <= {*self.names} and sources <= read - {*self.categorical}, "surroundings")
        require(not self.whole_classes or [*map(int, self.classes)], "classes")
        for predictor in (self.predictor, *self.segment_predictors):
            require(isinstance(predictor, FORMS), "parts")
            shape = predictor.predict(np.empty((0, len(self.variables)))).shape
            require(shape == (0, max(1, len(self.classes))), "classes and scores")

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def field_names(self) -> list[str]:
        """The variables that a table must have."""
        derived = {each.name for each in self.surroundings}
        return [name for name in self.names if name not in derived]

    @property
    def categorical(self) -> list[str]:
        return [variable.name for variable in self.variables if variable.categories]

    @property
    def is_linear(self) -> bool:
        """A linear regression or a logit."""
        return isinstance(self.predictor, Network) and self.predictor.is_linear

    @property
    def has_probabilities(self) -> bool:
        return bool(self.classes) and not getattr(self.predictor, "hard", False)

    @property
    def measure(self) -> str:
        """What is predicted of each class. Empty in a regression."""
        return "probability" if self.has_probabilities else "vote" if self.classes else ""

    def parts(self, length: int, segments: Integers | None) -> Iterator[tuple[Predictor, Integers]]:
        """Each predictor with its rows. `segments` is `match_labels(labels, model.segments)`."""
        segments = np.full(length, -1) if segments is None else segments
        for code, predictor in enumerate((self.predictor, *self.segment_predictors), -1):
            if len(rows := np.flatnonzero(segments == code)):
                yield predictor, rows

    def predict(self, x: Floats, progress: Progress, segments: Integers | None = None) -> Floats:
        predicted = np.empty((len(x), max(1, len(self.classes))))

        def predict_part(task: tuple[Predictor, Integers]) -> None:
            predicted[task[1]] = task[0].predict(x[task[1]])

        tasks = [
            (predictor, rows[part])
            for predictor, rows in self.parts(len(x), segments)
            for part in slices(len(rows), _ROWS_PER_TASK)
        ]
        in_parallel(predict_part, tasks, progress)
        return predicted

    def outside(self, x: Floats) -> Mask:
        """For each row and variable, whether a number lies beyond those met in training."""
        low, high = np.array([(v.low, v.high) for v in self.variables]).T.astype(x.dtype)
        return (x < low) | (x > high)

    def names_where(self, marked: Mask) -> pd.Categorical:
        """For each row, the names of its marked variables as one text, or none."""
        rows, codes = marked.any(axis=1), np.full(len(marked), -1)
        packed = np.ascontiguousarray(np.packbits(marked[rows], axis=1))
        _, firsts, codes[rows] = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        texts = [", ".join(compress(self.names, row)) for row in marked[rows][firsts]]
        return pd.Categorical(pd.array([*texts, None], "string")).take(codes)

    def warn_of_unfamiliar(self, what: str, by_variable: Integers, progress: Progress) -> None:
        pairs = zip(self.names, by_variable, strict=True)
        if fields := ", ".join(f"{name} ({count:,})" for name, count in pairs if count):
            progress.warn(
                f"{what} lie outside what the model was trained on, so their predictions are "
                f"less sure: {fields}."
            )


def describe(
    frame: pd.DataFrame, people: Integers | None = None, weights: Floats | None = None
) -> list[Variable]:
    """Of a field with very many categories, the commonest are kept and the rest are unknown.

    Given each row's person, the range and the quantiles hold nobody's own number.
    """
    variables, weights = [], np.ones(len(frame)) if weights is None else weights
    for name, column in frame.items():
        categories: list[str] = []
        if column.dtype == "category":
            counts = column.value_counts(sort=False)
            kept = counts[
                (counts > 0) & (counts.rank(method="first", ascending=False) <= MOST_CATEGORIES)
            ]
            categories = [str(label) for label in kept.index]
        numbers = _numbers(column, categories)
        order = np.argsort(numbers)
        known = order[: np.count_nonzero(~np.isnan(numbers))]
        low, high = numbers[known[[0, -1]]].tolist() if len(known) else (0.0, 0.0)
        indices = at_even_shares(weights[order], _QUANTILES)
        quantiles = numbers[order[indices]]
        if people is not None and len(known) and not categories:
            low, high = _rounded_outwards(low, high)
            indices = indices[indices < len(known)]
            quantiles[: len(indices)] = blurred(numbers[known], indices, people[known])
        variables.append(Variable(str(name), categories, low, high, quantiles))
    return variables


def at_even_shares(weights: Floats, count: int) -> Integers:
    """The index of the row in the middle of each of `count` equal shares of the summed weight."""
    summed = weights.cumsum()
    return np.searchsorted(summed, (np.arange(count) + 0.5) / count * summed[-1], "right")


def as_matrix(variables: Sequence[Variable], frame: pd.DataFrame) -> Floats:
    """The frame's columns by name. A category that training did not meet is unknown."""
    columns = [_numbers(frame[v.name], v.categories) for v in variables]
    x = np.empty((len(frame), len(columns)), np.result_type(*columns))
    for rows in slices(len(x), _ROWS_IN_CACHE):
        x[rows] = np.array([column[rows] for column in columns]).T
    return x


def note_gaps(frame: pd.DataFrame, progress: Progress) -> None:
    gaps = frame.isna().sum()
    if counts := ", ".join(f"{name} ({count:,})" for name, count in gaps.items() if count):
        progress.note(f"Rows with gaps are used, with the gap as unknown: {counts}.")


def category_counts(variables: Sequence[Variable]) -> list[int]:
    return [len(variable.categories) for variable in variables]


def _rounded_outwards(low: float, high: float) -> tuple[float, float]:
    """To two digits of their difference."""
    digits = 1 - math.floor(math.log10(high - low)) if high > low else 0
    scale = 10.0**digits
    lowest, highest = math.floor(low * scale) / scale, math.ceil(high * scale) / scale
    return min(low, round(lowest, digits)), max(high, round(highest, digits))


def _are_names(texts: list[str]) -> bool:
    return isinstance(texts, list) and sorted({t for t in texts if isinstance(t, str)}) == sorted(
        texts
    )


def _numbers(column: pd.Series, categories: Sequence[str]) -> Floats:
    if column.dtype != "category":
        return column.to_numpy(float)
    codes = match_labels(column.array, categories)
    return np.where(codes < 0, np.nan, codes)
