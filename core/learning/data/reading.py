"""Reads a table as something to learn from, and says what was left out or decided."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...arrays import Array, Integers
from ...privacy import RARE, rare_classes
from ...tables.table import Table
from ..models.model import as_matrix, category_counts, describe
from .examples import Examples
from .features import check_features, note_what_is_unknown, read_features, without_rare
from .folds import Folds, Scheme, make_folds
from .groups import Groups
from .problem import Problem, order_by_values
from .target import Task, check_target, coded_target, read_target

MOST_SEGMENTS = 30
FEWEST_IN_SEGMENT = 50
_FEWEST_TO_TRAIN = 5


class TrainingFields(NamedTuple):
    target: str
    features: Sequence[str]
    categorical: Sequence[str]
    task: Task
    weight: str | None


class FoldPlan(NamedTuple):
    folds: int
    scheme: Scheme
    group_field: str | None
    seed: int


def read_problem(
    table: Table, fields: TrainingFields, plan: FoldPlan, segment_field: str | None = None
) -> Problem:
    frame = read_features(table, fields.target, fields.features, fields.categorical)
    target = read_target(table, fields.target, fields.task, fields.categorical)
    weights = table.weights(fields.weight)
    faults = {
        "with no target": target.isna().to_numpy(),
        "with no weight, or a weight of 0": ~(weights > 0),
        "with no explanatory value at all": frame.isna().all(axis=1).to_numpy(),
    }
    rows = np.flatnonzero(table.progress.usable("rows", faults))
    frame, target = frame.iloc[rows], target.iloc[rows]
    check_features(table, frame)
    check_target(table, target)
    groups = Groups.of(table, rows, target, list(frame.columns), plan.group_field)
    frame = frame if groups.people is None else without_rare(table, frame, groups.people)
    note_what_is_unknown(table, frame)
    y, classes = coded_target(target, groups.people, plan.folds, table.progress)
    variables = describe(frame, groups.people, weights[rows])
    x, counts = as_matrix(variables, frame), category_counts(variables)
    examples = Examples(
        x, y, len(classes), weights[rows], None, counts, groups.people, groups.choices
    )

    order = order_by_values([*x.T, y, weights[rows]])
    folds = _folds(plan, table, rows[order], y[order] if classes else None, groups, order)
    by_unit = np.argsort(folds.units, kind="stable")  # for rows that are alike in every value
    order, folds = order[by_unit], folds.take(by_unit)
    examples = replace(examples.take(order), units=folds.units)
    integers = pa.types.is_integer(table.column(fields.target).values.type)
    whole_classes = integers and bool(classes) and RARE not in classes
    problem = Problem(
        fields.target,
        classes,
        whole_classes,
        variables,
        examples,
        folds,
        rows[order],
        weight_field=fields.weight or "",
        group_field=plan.group_field or "",
    )
    return _with_segments(problem, table, segment_field) if segment_field else problem


def _folds(
    plan: FoldPlan,
    table: Table,
    rows: Integers,
    classes: Array | None,
    groups: Groups,
    order: Integers,
) -> Folds:
    """`rows` and `classes` are in this `order` already."""
    progress, scheme, field = table.progress, plan.scheme, groups.field
    codes = None if groups.codes is None else groups.codes[order]
    if not plan.group_field and (scheme != "decide" or not field):  # no way may split a choice
        field, codes = ("choice", groups.choices.of_row[order]) if groups.choices else (None, None)
    xy = None
    if scheme == "blocks" or (scheme == "decide" and table.has_geometry and not plan.group_field):
        xy = table.xy()[rows]
    if codes is not None and (loose := (codes < 0).sum()):
        progress.warn(f"{loose:,} row(s) have no '{field}', so they are held out without a group.")
    folds = make_folds(
        len(rows),
        plan.folds,
        plan.seed,
        scheme=scheme,
        groups=codes,
        group_name=f"'{field}'",
        guessed=scheme == "decide" and not plan.group_field,
        xy=xy,
        table_rows=rows,
        classes=classes,
    )
    if len(rows) - folds.largest < _FEWEST_TO_TRAIN:
        raise table.error(
            "nearly all rows are in one group or at one point, so too few are left to train on "
            "when it is held out. Choose another group field, or other folds (FOLDS_BY).",
            plan.group_field,
        )
    progress.note(f"Scores come from {folds.description}.")
    if scheme in ("random", "split") and not field:
        progress.warn(
            "Rows were split at random, so one household or neighbourhood may be on both sides. "
            "The scores may be better than the model will do on new data."
        )
    return folds


def _with_segments(problem: Problem, table: Table, field: str) -> Problem:
    if table.stored_name(field) == table.stored_name(problem.target):
        raise table.error("it is the target, so it cannot be the segment field too.", field)
    labels = table.labels(field)[problem.rows].remove_unused_categories()
    counts = labels.value_counts()
    rare = rare_classes(labels, problem.examples.people)
    large = [name for name in counts.index[counts >= FEWEST_IN_SEGMENT] if name not in rare]
    if not large or len(large) > MOST_SEGMENTS:
        raise table.error(
            f"{len(large)} of its {len(counts):,} values have the {FEWEST_IN_SEGMENT} rows that a "
            f"segment needs, and there may be 1 to {MOST_SEGMENTS} segments. Choose another field.",
            field,
        )
    codes = labels.set_categories(large).codes.astype(np.int64)
    if rest := int((codes < 0).sum()):
        table.progress.warn(
            f"The pooled model predicts {rest:,} rows that have no '{field}', or one shared by "
            f"fewer than {FEWEST_IN_SEGMENT} rows."
        )
    return replace(problem, segment_field=field, segments=large, segment_of_row=codes)
