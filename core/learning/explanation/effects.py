"""A model's behaviour on a set of rows, as a whole and by segment."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...errors import InputError, listed
from ...progress import Progress
from ...tables.categories import match_labels
from ...threads import in_parallel
from ..models.model import Model
from .dependence import grid_of, partial_dependence
from .shap_values import Shap, shap_values
from .thresholds import LEAST_ROWS, Threshold, find_thresholds

ALL_ROWS = None
MOST_SEGMENTS = 12
_PAIR_POINTS = 16
_ROWS_FOR_TREES, _ROWS_FOR_OTHERS = 500, 200
_LEAST_IMPORTANCE = 0.1
"""Of the most important variable's. Below it, a change of sign is no finding."""


@dataclass(frozen=True)
class Dependence:
    """The mean prediction for a segment's rows, with an axis per variable."""

    variables: tuple[int, ...]
    segment: str | None
    grids: list[Floats]
    effect: Floats


@dataclass(frozen=True)
class Explanation:
    model: Model
    x: Floats
    shap: Shap
    output: int
    """The index of the class that is explained; 0 in a regression."""
    parts: Integers
    """Each row's index among the model's own segments, or -1."""
    segments: dict[str, Integers]
    """The rows of each segment to compare."""

    @cached_property
    def ranking(self) -> list[int]:
        """The variables, the most important first."""
        return np.argsort(-self.shap.importance, kind="stable").tolist()

    @property
    def groups(self) -> dict[str | None, Integers]:
        return dict([(ALL_ROWS, np.arange(len(self.x))), *self.segments.items()])

    def top_drivers(self) -> pd.Categorical:
        sizes = np.abs(self.shap.values)
        codes = np.where(sizes.any(axis=1), sizes.argmax(axis=1), -1)
        return pd.Categorical.from_codes(codes, self.model.names)

    @cached_property
    def importance(self) -> pd.DataFrame:
        """`variable`, `segment`, `mean_shap` (without sign) and `importance` (its share, in %)."""
        tables = []
        for segment, rows in self.groups.items():
            sizes = np.abs(self.shap.values[rows]).mean(axis=0)
            shares = 100 * sizes / (sizes.sum() or np.nan)
            columns = {"segment": segment, "mean_shap": sizes, "importance": shares}
            tables.append(pd.DataFrame({"variable": self.model.names} | columns).iloc[self.ranking])
        return pd.concat(tables, ignore_index=True).astype({"segment": "string"})

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        """`variable`, `segment` and the fields of `Threshold`."""
        found: list[dict[str, Any]] = []
        for segment, rows in self.groups.items():
            effects = self.shap.values[rows]
            if segment is not ALL_ROWS:  # a segment may lie wholly above or below the average
                effects = effects - effects.mean(axis=0)
            sizes = np.abs(effects).mean(axis=0)
            for index in self.ranking:
                variable = self.model.variables[index]
                if not variable.categories and sizes[index] > _LEAST_IMPORTANCE * sizes.max():
                    turns = find_thresholds(self.x[rows, index], effects[:, index])
                    names = {"variable": variable.name, "segment": segment}
                    found += [names | asdict(turn) for turn in turns]
        found.sort(key=lambda row: self.ranking.index(self.model.names.index(row["variable"])))
        kinds = {field.name: field.type for field in fields(Threshold)}
        kinds = {"variable": "string", "segment": "string"} | kinds
        return pd.DataFrame(found, columns=list(kinds)).astype(kinds)

    def importance_by_class(self, progress: Progress) -> pd.DataFrame | None:
        """Each variable's share in %, on a sample of the rows. Only trees are quick enough."""
        model, rows = self.model, self._samples[ALL_ROWS]
        if not (self.shap.exact and 2 < len(model.classes) <= MOST_SEGMENTS):
            return None
        sizes = {
            name: shap_values(model, self.x[rows], progress, index, self.parts[rows]).importance
            for index, name in enumerate(model.classes)
        }
        table = pd.DataFrame(sizes, model.names).iloc[self.ranking]
        return 100 * table / table.sum()

    def curves(self, variables: Sequence[int], progress: Progress) -> list[Dependence]:
        """For all rows and for each segment, over the values that its own rows have."""
        tasks = [((variable,), segment) for variable in variables for segment in self.groups]
        found = in_parallel(lambda task: self._dependence(*task, progress), tasks, progress)
        return [each for each in found if each.effect.size]

    def surfaces(self, pairs: Sequence[tuple[int, int]], progress: Progress) -> list[Dependence]:
        found = in_parallel(lambda p: self._dependence(p, ALL_ROWS, progress), pairs, progress)
        return [each for each in found if each.effect.size]

    def as_table(self, found: Sequence[Dependence], axes: int) -> pd.DataFrame:
        """A row per point. The fields of a second variable end in `2`."""
        kinds = {"variable": "string", "value": "float", "category": "string"}
        kinds = {name + end: kind for end in ("", "2")[:axes] for name, kind in kinds.items()}
        rows = []
        for each in found:
            for point, effect in np.ndenumerate(each.effect):
                row: list[object] = []
                for index, grid, step in zip(each.variables, each.grids, point, strict=True):
                    variable = self.model.variables[index]
                    if variable.categories:
                        row += variable.name, np.nan, variable.categories[int(grid[step])]
                    else:
                        row += variable.name, grid[step], None
                rows.append([*row, each.segment, effect])
        kinds |= {"segment": "string", "effect": "float"}
        return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)

    def _dependence(
        self, variables: tuple[int, ...], segment: str | None, progress: Progress
    ) -> Dependence:
        rows, sample = self.groups[segment], self._samples[segment]
        grids = [self._grid(index, rows, len(variables)) for index in variables]
        effect = np.zeros([len(grid) for grid in grids])
        parts = self.model.parts(len(sample), self.parts[sample]) if effect.size else ()
        for predictor, some in parts:
            means = partial_dependence(predictor, self.x[sample[some]], variables, grids, progress)
            effect += means[..., self.output] * len(some) / len(sample)
        return Dependence(variables, segment, grids, effect)

    def _grid(self, index: int, rows: Integers, axes: int) -> Floats:
        values = self.x[rows, index]
        if self.model.variables[index].categories:
            commonest = pd.Series(values).value_counts().index.to_numpy()
            return np.sort(commonest if axes == 1 else commonest[:_PAIR_POINTS])
        return grid_of(values) if axes == 1 else grid_of(values, _PAIR_POINTS)

    @cached_property
    def _samples(self) -> dict[str | None, Integers]:
        """Rows at even steps of the prediction, so that a sample keeps its group's level."""
        most = _ROWS_FOR_TREES if self.shap.exact else _ROWS_FOR_OTHERS
        level, samples = self.shap.base + self.shap.values.sum(axis=1), {}
        for segment, rows in self.groups.items():
            count = min(most, len(rows))
            steps = ((np.arange(count) + 0.5) * len(rows) / count).astype(int)
            samples[segment] = rows[np.argsort(level[rows], kind="stable")[steps]]
        return samples


def class_to_explain(
    model: Model, name: str, x: Floats, parts: Integers, progress: Progress
) -> int:
    """The index of the class so named, else of the second of two, or the likeliest of more."""
    if not name:
        if len(model.classes) <= 2:
            return int(bool(model.classes))
        return int(model.predict(x, progress, parts).sum(axis=0).argmax())
    (index,) = match_labels(pd.Categorical([name]), model.classes)
    if index < 0:
        choice = f"Give one of {listed(model.classes, 30)}." if model.classes else "Leave it empty."
        raise InputError(f"The model of '{model.target}' has no CLASS '{name}'. {choice}")
    return int(index)


def segments_to_compare(labels: pd.Categorical | None, progress: Progress) -> dict[str, Integers]:
    if labels is None:
        return {}
    sizes = pd.Series(labels).value_counts()
    kept = sizes.index[sizes >= LEAST_ROWS][:MOST_SEGMENTS]
    progress.left_out(
        int(len(labels) - sizes[kept].sum()),
        f"rows from the comparison of segments, which takes the {MOST_SEGMENTS} largest that have "
        f"at least {LEAST_ROWS} rows",
    )
    return {str(name): np.flatnonzero(labels == name) for name in labels.categories if name in kept}
