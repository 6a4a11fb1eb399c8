"""Reads a layer as something to learn from, and says what was left out or decided."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ...core.arrays import Floats, Integers
from ...core.errors import listed
from ...core.learning.examples import MOST_CATEGORIES, Examples
from ...core.learning.folds import Folds, make_folds
from ...core.learning.model import as_matrix, category_counts, describe, note_gaps
from ...core.learning.problem import Problem, are_codes, order_by_values
from ...core.learning.training import FEWEST_IN_SEGMENT
from ...core.privacy import FEWEST_PEOPLE, RARE, rare_classes, with_rare_pooled
from ...core.progress import Progress
from ...core.tables.numbers import holds_numbers
from ...layers.space import working_space
from ...layers.table import Table
from ._groups import Groups
from .learning_settings import LearningSettings

FEWEST_ROWS = 10
MOST_CLASSES = 50
MOST_SEGMENTS = 30
_FEWEST_TO_TRAIN = 5


def read_problem(tool: LearningSettings, segment_field: str | None = None) -> tuple[Table, Problem]:
    others = (tool.GROUP_FIELD, tool.WEIGHT_FIELD, segment_field, *tool.CATEGORICAL)
    table = tool.INPUT.read(tool.TARGET, *tool.FEATURES, *others, whole=True)
    frame, target = _features(tool, table), _target(tool, table)
    weights = table.weights(tool.WEIGHT_FIELD)
    faults = {
        "with no target": target.isna().to_numpy(),
        "with no weight, or a weight of 0": ~(weights > 0),
        "with no explanatory value at all": frame.isna().all(axis=1).to_numpy(),
    }
    rows = np.flatnonzero(table.progress.usable("rows", faults))
    frame, target = frame.iloc[rows], target.iloc[rows]
    _check_features(table, frame)
    _check_target(table, target)
    groups = Groups.of(table, rows, target, list(frame.columns), tool.GROUP_FIELD)
    frame = frame if groups.people is None else _without_rare(table, frame, groups.people)
    note_gaps(frame, table.progress)
    y, classes = _coded_target(target, groups.people, tool.FOLDS, table.progress)
    variables = describe(frame, groups.people)
    for name in frame.select_dtypes("category").columns:
        if (count := frame[name].nunique()) > MOST_CATEGORIES:
            table.progress.warn(
                f"'{name}' has {count:,} categories. The commonest {MOST_CATEGORIES} are kept, "
                "and the rest count as unknown."
            )
    x, counts = as_matrix(variables, frame), category_counts(variables)
    examples = Examples(
        x, y, len(classes), weights[rows], None, counts, groups.people, groups.choices
    )

    order = order_by_values([*x.T, y, weights[rows]])
    folds = _folds(tool, table, rows[order], y[order] if classes else None, groups, order)
    by_unit = np.argsort(folds.units, kind="stable")  # for rows that are alike in every value
    order, folds = order[by_unit], folds.take(by_unit)
    examples = replace(examples.take(order), units=folds.units)
    integers = pa.types.is_integer(table.column(tool.TARGET).values.type)
    whole_classes = integers and bool(classes) and RARE not in classes
    problem = Problem(tool.TARGET, classes, whole_classes, variables, examples, folds, rows[order])
    return table, _with_segments(problem, table, segment_field) if segment_field else problem


def _features(tool: LearningSettings, table: Table) -> pd.DataFrame:
    actual = table.actual_names
    names = {actual[name]: name for name in tool.FEATURES}
    if names.pop(actual[tool.TARGET], None):
        table.progress.warn(f"'{tool.TARGET}' is the target, so it is not used to explain itself.")
    if not names:
        raise table.error("it cannot explain itself. Choose other explanatory fields.", tool.TARGET)
    codes = [names[actual[name]] for name in tool.CATEGORICAL if actual[name] in names]
    return table.variables(list(names.values()), codes)


def _target(tool: LearningSettings, table: Table) -> pd.Series:
    name, task = tool.TARGET, tool.TASK
    coded = table.actual_names[name] in map(table.actual_names.get, tool.CATEGORICAL)
    if task == "decide" and not coded and holds_numbers(table.column(name)):
        classes = are_codes(table.numbers(name))
        task = "classification" if classes else "regression"
        table.progress.note(
            f"'{name}' is taken as {'classes' if classes else 'a quantity'}. Set the task (TASK) "
            f"to {'regression' if classes else 'classification'} if that is wrong."
        )
    return pd.Series(table.numbers(name) if task == "regression" else table.labels(name), name=name)


def _check_features(table: Table, frame: pd.DataFrame) -> None:
    if len(frame) < FEWEST_ROWS:
        raise table.error(
            f"only {len(frame)} row(s) have a target and explanatory values, and learning needs "
            f"at least {FEWEST_ROWS}. Choose other fields or a larger layer."
        )
    for name in frame.columns:
        if frame[name].isna().all():
            raise table.error("it is empty in every row that has a target. Leave it out.", name)


def _without_rare(table: Table, frame: pd.DataFrame, people: Integers) -> pd.DataFrame:
    """A model file lists every category, so it takes none that fewer than five people share."""
    for name in frame.select_dtypes("category").columns:
        labels = frame[name].array
        if (rare := rare_classes(labels, people)).empty:
            continue
        kept = labels.remove_categories(rare)
        said = f"'{name}' has {len(rare):,} value(s) that fewer than {FEWEST_PEOPLE} people share"
        if kept.isna().all():
            frame = frame.drop(columns=name)
            table.progress.warn(f"{said}, and no others, so it is not used.")
        else:
            frame = frame.assign(**{name: kept})
            table.progress.note(f"{said}. They count as unknown.", f"They are {listed(rare)}.")
    if frame.columns.empty:
        raise table.error(
            f"no value of the explanatory fields is shared by {FEWEST_PEOPLE} people, so there is "
            "nothing to learn from. Choose other fields."
        )
    return frame


def _check_target(table: Table, target: pd.Series) -> None:
    if (count := target.nunique()) == 1:
        raise table.error(
            f"every row has the one value '{target.iloc[0]}', so there is nothing to learn. "
            "Choose another field.",
            str(target.name),
        )
    if target.dtype == "category" and count > MOST_CLASSES:
        raise table.error(
            f"it has {count:,} classes; the limit is {MOST_CLASSES}. Merge some, or set the task "
            "to regression if they are quantities.",
            str(target.name),
        )


def _coded_target(
    target: pd.Series, people: Integers | None, fold_count: int, progress: Progress
) -> tuple[Floats, list[str]]:
    """Numbers, or codes with their classes."""
    if target.dtype != "category":
        return target.to_numpy(), []
    labels = target.array.remove_unused_categories()
    # One of two classes is only the lack of the other, and a numbered class tells nothing.
    in_words = len(labels.categories) > 2 and not labels.categories.str.isdecimal().all()
    if (
        in_words
        and people is not None
        and (pooled := with_rare_pooled(labels, people)) is not labels
    ):
        rare, labels = rare_classes(labels, people), pooled
        progress.warn(
            f"{len(rare)} class(es) of fewer than {FEWEST_PEOPLE} people become one, '{RARE}'.",
            private=f"They are {listed(rare)}.",
        )
    if len(few := labels.categories[np.bincount(labels.codes) < fold_count]):
        progress.warn(
            f"Classes with fewer rows than there are folds: {listed(few)}. They are kept, but "
            "can hardly be learnt or scored. Consider merging them with others."
        )
    return labels.codes.astype(np.int64), list(labels.categories)


def _folds(
    tool: LearningSettings,
    table: Table,
    rows: Integers,
    classes: Integers | None,
    groups: Groups,
    order: Integers,
) -> Folds:
    """`rows` and `classes` are in this `order` already."""
    progress, scheme, field = table.progress, tool.FOLDS_BY, groups.field
    codes = None if groups.codes is None else groups.codes[order]
    if not tool.GROUP_FIELD and (scheme != "decide" or not field):  # no way may split a choice
        field, codes = ("choice", groups.choices.of_row[order]) if groups.choices else (None, None)
    xy = None
    if scheme == "blocks" or (scheme == "decide" and table.has_geometry and not tool.GROUP_FIELD):
        xy = table.xy(working_space([table], progress, allow_no_crs=True))[rows]
    if codes is not None and (loose := (codes < 0).sum()):
        progress.warn(f"{loose:,} row(s) have no '{field}', so they are held out without a group.")
    folds = make_folds(
        len(rows),
        tool.FOLDS,
        tool.SEED,
        scheme=scheme,
        groups=codes,
        group_name=f"'{field}'",
        guessed=scheme == "decide" and not tool.GROUP_FIELD,
        xy=xy,
        places=rows,
        classes=classes,
    )
    if len(rows) - folds.largest < _FEWEST_TO_TRAIN:
        raise table.error(
            "nearly all rows are in one group or at one place, so too few are left to train on "
            "when it is held out. Choose another group field, or other folds (FOLDS_BY).",
            tool.GROUP_FIELD,
        )
    progress.note(f"Scores come from {folds.description}.")
    if scheme in ("random", "split") and not field:
        progress.warn(
            "Rows were split at random, so one household or neighbourhood may be on both sides. "
            "The scores may be better than the model will do on new data."
        )
    return folds


def _with_segments(problem: Problem, table: Table, field: str) -> Problem:
    if table.actual_names[field] == table.actual_names[problem.target]:
        raise table.error("it is the target, so it cannot be the segment field too.", field)
    labels = table.labels(field)[problem.rows].remove_unused_categories()
    counts = labels.value_counts()
    large = list(
        counts.index[counts >= FEWEST_IN_SEGMENT].drop(
            rare_classes(labels, problem.examples.people), errors="ignore"
        )
    )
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
