"""A model's behaviour on a set of rows, as a whole and by segment."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...errors import InputError, listed
from ...privacy import FEWEST_PEOPLE, people_by_class
from ...progress import Progress
from ...tables.categories import match_labels
from ...threads import in_parallel, one_blas_thread
from ..models.model import Model, at_even_shares
from .dependence import grid_of, partial_dependence
from .findings import LEAST_ROWS, MOST_ROWS, Findings, findings
from .observed import Observed
from .regression import Sample
from .shap_values import Shap, shap_values
from .support import Support
from .thresholds import Threshold

ALL_ROWS = None
MOST_SEGMENTS = 12
_PAIR_POINTS = 16
_ROWS_FOR_TREES, _ROWS_FOR_OTHERS = 500, 200


@dataclass(frozen=True)
class Dependence:
    """The mean prediction for a segment's rows, with an axis per variable."""

    variables: tuple[int, ...]
    segment: str | None
    grids: list[Floats]
    effect: Floats
    supports: list[Support]
    low: Floats
    high: Floats
    """The 95% interval of a category's effect, or that of one of a few values. Otherwise NaN."""

    def public(self) -> "Dependence":
        """Without the points that belong to fewer than five people."""
        shown = [support.public for support in self.supports]
        grids = [grid[mask] for grid, mask in zip(self.grids, shown, strict=True)]
        supports = [support.take(support.public) for support in self.supports]
        effect, low, high = (each[np.ix_(*shown)] for each in (self.effect, self.low, self.high))
        return Dependence(self.variables, self.segment, grids, effect, supports, low, high)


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
    observed: Observed
    progress: Progress

    @cached_property
    def sizes(self) -> Floats:
        """Each variable's mean absolute SHAP value."""
        return self.shap.importance(self.observed.weights)

    @cached_property
    def ranking(self) -> list[int]:
        """The variables, the most important first."""
        return np.argsort(-self.sizes, kind="stable").tolist()

    @cached_property
    def groups(self) -> dict[str | None, Integers]:
        """The rows that have any weight."""
        return dict([(ALL_ROWS, np.flatnonzero(self.observed.weights)), *self.segments.items()])

    @cached_property
    def has_outcomes(self) -> bool:
        """Whether the target is known in enough rows to test thresholds."""
        return len(self._with_outcome(ALL_ROWS)) >= LEAST_ROWS

    def top_drivers(self) -> pd.Categorical:
        sizes = np.abs(self.shap.values)
        codes = np.where(sizes.any(axis=1), sizes.argmax(axis=1), -1)
        return pd.Categorical.from_codes(codes, self.model.names)

    @cached_property
    def importance(self) -> pd.DataFrame:
        """`variable`, `segment`, `mean_shap` (without sign) and `importance` (its share, in %)."""
        tables = []
        for segment, rows in self.groups.items():
            sizes = np.average(np.abs(self.shap.values[rows]), 0, self.observed.weights[rows])
            shares = 100 * sizes / (sizes.sum() or np.nan)
            columns = {"segment": segment, "mean_shap": sizes, "importance": shares}
            tables.append(pd.DataFrame({"variable": self.model.names} | columns).iloc[self.ranking])
        return pd.concat(tables, ignore_index=True).astype({"segment": "string"})

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        """`variable`, `segment` and the fields of `Threshold`."""
        if not self.has_outcomes and not self.model.is_linear:
            self.progress.warn(
                f"No thresholds are sought, as they are tested against the observed "
                f"'{self.model.target}', which fewer than {LEAST_ROWS} rows have. Explain the "
                "layer that trained the model, or give the field's name here in FIELD_MAP."
            )
        found = [
            {"variable": self.model.names[index], "segment": segment} | asdict(threshold)
            for index in self.ranking
            for segment, each in self._findings.items()
            for threshold in each.thresholds.get(index, ())
        ]
        kinds = {field.name: field.type for field in fields(Threshold)}
        kinds = {"variable": "string", "segment": "string"} | kinds | {"kind": "string"}
        return pd.DataFrame(found, columns=list(kinds)).astype(kinds)

    def importance_by_class(self, progress: Progress) -> pd.DataFrame | None:
        """Each variable's share in %, on a sample of the rows. Only trees are quick enough."""
        model, (rows, weights) = self.model, self._samples[ALL_ROWS]
        if not (self.shap.exact and 2 < len(model.classes) <= MOST_SEGMENTS):
            return None
        x, parts = self.x[rows], self.parts[rows]
        sizes = {
            name: shap_values(model, x, progress, index, parts).importance(weights)
            for index, name in enumerate(model.classes)
        }
        table = pd.DataFrame(sizes, model.names).iloc[self.ranking]
        return 100 * table / table.sum()

    def curves(self, variables: Sequence[int], progress: Progress) -> list[Dependence]:
        """For all rows and for each segment, over the values that its own rows have."""
        tasks = [((variable,), segment) for variable in variables for segment in self.groups]
        return self._dependences(tasks, progress)

    def surfaces(self, pairs: Sequence[tuple[int, int]], progress: Progress) -> list[Dependence]:
        return self._dependences([(pair, ALL_ROWS) for pair in pairs], progress)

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
                row += each.segment, effect
                if axes == 1:
                    row += each.supports[0].rows[point], each.low[point], each.high[point]
                rows.append(row)
        kinds |= {"segment": "string", "effect": "float"}
        if axes == 1:
            kinds |= {"rows": "int64", "low": "float", "high": "float"}
        return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)

    def _dependences(
        self, tasks: Sequence[tuple[tuple[int, ...], str | None]], progress: Progress
    ) -> list[Dependence]:
        """Whatever reads the table stays on this thread."""
        found = in_parallel(lambda task: self._mean_predictions(*task, progress), tasks, progress)
        return [
            self._with_support(*task, grids, effect)
            for task, (grids, effect) in zip(tasks, found, strict=True)
            if effect.size
        ]

    def _mean_predictions(
        self, variables: tuple[int, ...], segment: str | None, progress: Progress
    ) -> tuple[list[Floats], Floats]:
        rows, (sample, weights) = self.groups[segment], self._samples[segment]
        grids = [self._grid(index, rows, len(variables)) for index in variables]
        effect = np.zeros([len(grid) for grid in grids])
        parts = self.model.parts(len(sample), self.parts[sample]) if effect.size else ()
        for predictor, some in parts:
            x = self.x[sample[some]]
            means = partial_dependence(predictor, x, variables, grids, progress, weights[some])
            effect += means[..., self.output] * weights[some].sum() / weights.sum()
        return grids, effect

    def _with_support(
        self, variables: tuple[int, ...], segment: str | None, grids: list[Floats], effect: Floats
    ) -> Dependence:
        rows, observed = self.groups[segment], self.observed
        supports = [
            Support.of(
                grid,
                self.x[rows, index],
                observed.weights[rows],
                observed.people[rows],
                categorical=bool(self.model.variables[index].categories),
                private=observed.are_private,
            )
            for index, grid in zip(variables, grids, strict=True)
        ]
        if len(variables) > 1:
            low = high = np.full(effect.shape, np.nan)
        elif self.model.classes:
            low, high = supports[0].interval_of_share(effect)
        else:
            low, high = supports[0].interval_of_mean(effect, self._findings[segment].deviation)
        return Dependence(variables, segment, grids, effect, supports, low, high)

    def _grid(self, index: int, rows: Integers, axes: int) -> Floats:
        values = self.x[rows, index]
        if self.model.variables[index].categories:
            commonest = pd.Series(values).value_counts().index.to_numpy()
            return np.sort(commonest if axes == 1 else commonest[:_PAIR_POINTS])
        return grid_of(values) if axes == 1 else grid_of(values, _PAIR_POINTS)

    @cached_property
    def _samples(self) -> dict[str | None, tuple[Integers, Floats]]:
        """Rows to average over, and their weights."""
        most = _ROWS_FOR_TREES if self.shap.exact else _ROWS_FOR_OTHERS
        weights, samples = self.observed.weights, {}
        for segment, rows in self.groups.items():
            if len(rows) <= most:
                samples[segment] = rows, weights[rows]
            else:
                drawn, counts = np.unique(
                    self._spread(rows, weights[rows], most), return_counts=True
                )
                samples[segment] = drawn, counts.astype(float)
        return samples

    def _spread(self, rows: Integers, weights: Floats, count: int) -> Integers:
        """Rows at even shares of weight in order of prediction, so that they keep their level."""
        order = np.argsort(self.shap.base[rows] + self.shap.values[rows].sum(axis=1), kind="stable")
        return rows[order[at_even_shares(weights[order], count)]]

    @cached_property
    def _outcome(self) -> Floats:
        return self.observed.outcome(self.output)

    def _with_outcome(self, segment: str | None) -> Integers:
        rows = self.groups[segment]
        return rows[~np.isnan(self._outcome[rows])]

    @cached_property
    def _findings(self) -> dict[str | None, Findings]:
        with one_blas_thread():
            return {segment: self._findings_of(segment) for segment in self.groups}

    def _findings_of(self, segment: str | None) -> Findings:
        rows, observed = self._with_outcome(segment), self.observed
        if len(rows) < LEAST_ROWS:
            return Findings({}, np.nan)
        if len(rows) > MOST_ROWS:
            rows = self._spread(rows, np.ones(len(rows)), MOST_ROWS)
        weights, effects = observed.weights[rows], self.shap.values[rows]
        sample = Sample(
            self._outcome[rows],
            bool(self.model.classes),
            weights / weights.mean(),
            observed.people[rows],
            None if observed.blocks is None else observed.blocks[rows],
        )
        if segment is not ALL_ROWS:  # a segment may lie wholly above or below the average
            effects = effects - np.average(effects, 0, weights)
        return findings(self.model, self.x[rows], effects, self.parts[rows], sample, self.progress)


def class_to_explain(
    model: Model, name: str, x: Floats, parts: Integers, weights: Floats, progress: Progress
) -> int:
    """The index of the class so named, else of the second of two, or the likeliest of more."""
    if not name:
        if len(model.classes) <= 2:
            return int(bool(model.classes))
        return int((weights @ model.predict(x, progress, parts)).argmax())
    (index,) = match_labels(pd.Categorical([name]), model.classes)
    if index < 0:
        choice = f"Give one of {listed(model.classes, 30)}." if model.classes else "Leave it empty."
        raise InputError(f"The model of '{model.target}' has no CLASS '{name}'. {choice}")
    return int(index)


def segments_to_compare(
    labels: pd.Categorical | None, observed: Observed, progress: Progress
) -> dict[str, Integers]:
    if labels is None:
        return {}
    codes, count = np.where(observed.weights > 0, labels.codes, -1), len(labels.categories)
    sizes = np.bincount(codes[codes >= 0], minlength=count)
    enough = (sizes >= LEAST_ROWS) & (
        people_by_class(codes, count, observed.people) >= FEWEST_PEOPLE
    )
    largest = np.argsort(-sizes, kind="stable")
    kept = np.sort(largest[enough[largest]][:MOST_SEGMENTS])
    progress.left_out(
        np.count_nonzero(observed.weights) - sizes[kept].sum(),
        f"rows from the comparison of segments, which takes the {MOST_SEGMENTS} largest that have "
        f"at least {LEAST_ROWS} rows, of {FEWEST_PEOPLE} people or more",
    )
    return {str(labels.categories[code]): np.flatnonzero(codes == code) for code in kept}
