"""Reads a layer as something to learn from, and says what was left out or decided."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ...core.arrays import Floats, Integers, Mask
from ...core.errors import listed
from ...core.learning.examples import MOST_CATEGORIES, Examples
from ...core.learning.folds import Folds, make_folds
from ...core.learning.model import as_matrix, category_counts, describe
from ...core.learning.problem import Problem
from ...core.learning.training import FEWEST_IN_SEGMENT
from ...core.tables.names import folded
from ...core.tables.numbers import holds_numbers
from ...layers.space import working_space
from ...layers.table import Table
from .learning_settings import LearningSettings

FEWEST_ROWS = 10
MOST_CLASSES = 50
MOST_SEGMENTS = 30
_MOST_CODES = 10
_FEWEST_TO_TRAIN = 5
_GROUP_NAMES = [
    re.compile(rf"{who}[ _.]?(id|no|nr|num|number)")
    for who in ("(household|hh)", "(person|respondent)")
]
_MOST_SPLIT = 0.1  # of the rows, in households that straddle folds


def read_problem(
    tool: LearningSettings, *, whole: bool = False, segment_field: str | None = None
) -> tuple[Table, Problem]:
    suspect = None if tool.GROUP_FIELD else _likely_group(tool)
    others = (tool.GROUP_FIELD or suspect, tool.WEIGHT_FIELD, segment_field, *tool.CATEGORICAL)
    table = tool.INPUT.read(tool.TARGET, *tool.FEATURES, *others, whole=whole)
    frame = _features(tool, table)
    labels = table.labels(tool.TARGET) if _classifies(tool, table) else None
    y = (
        table.numbers(tool.TARGET)
        if labels is None
        else np.where(labels.isna(), np.nan, labels.codes)
    )
    weights = table.weights(tool.WEIGHT_FIELD)
    used = _usable(table, y, weights, frame)

    classes: list[str] = []
    y, frame = y[used], frame[used]
    if labels is not None:
        labels = labels[used].remove_unused_categories()
        classes, y = list(labels.categories), labels.codes.astype(np.int64)
    _check_target(tool, table, y, classes)
    folds = _folds(tool, table, used, y if classes else None, suspect)
    variables = describe(frame)
    examples = Examples(
        as_matrix(variables, frame),
        y,
        len(classes),
        weights[used] if tool.WEIGHT_FIELD else None,
        folds.units,
        category_counts(variables),
    )
    whole_classes = bool(classes) and pa.types.is_integer(table.column(tool.TARGET).values.type)
    problem = Problem(tool.TARGET, classes, whole_classes, variables, examples, folds, used)
    return table, _with_segments(problem, table, segment_field) if segment_field else problem


def _features(tool: LearningSettings, table: Table) -> pd.DataFrame:
    actual = table.actual_names
    names = [name for name in tool.FEATURES if actual[name] != actual[tool.TARGET]]
    if not names:
        raise table.error("it cannot explain itself. Choose other explanatory fields.", tool.TARGET)
    if len(names) < len(tool.FEATURES):
        table.progress.warn(f"'{tool.TARGET}' is the target, so it is not used to explain itself.")
    codes = {actual[name] for name in tool.CATEGORICAL}
    frame = table.variables(names, [name for name in names if actual[name] in codes])
    for name, column in frame.items():
        if column.dtype == "category" and len(column.cat.categories) > MOST_CATEGORIES:
            table.progress.warn(
                f"'{name}' has {len(column.cat.categories):,} categories. The commonest "
                f"{MOST_CATEGORIES} are kept, and the rest count as unknown."
            )
    gaps = frame.isna().sum()
    if gaps.any():
        counts = ", ".join(f"{name} ({count:,})" for name, count in gaps[gaps > 0].items())
        table.progress.note(f"Rows with gaps are used, with the gap as unknown: {counts}.")
    return frame


def _classifies(tool: LearningSettings, table: Table) -> bool:
    if tool.TASK != "decide":
        return tool.TASK == "classification"
    if tool.TARGET in tool.CATEGORICAL or not holds_numbers(table.column(tool.TARGET)):
        return True
    values = pd.Series(table.numbers(tool.TARGET)).dropna()
    codes = values.nunique() <= min(_MOST_CODES, len(values) / 2) and (values % 1 == 0).all()
    table.progress.note(
        f"'{tool.TARGET}' is taken as {'classes' if codes else 'a quantity'}. Set the task (TASK) "
        f"to {'regression' if codes else 'classification'} if that is wrong."
    )
    return bool(codes)


def _usable(table: Table, y: Floats, weights: Floats, frame: pd.DataFrame) -> Mask:
    used = np.ones(len(table), bool)
    for cause, unusable in {
        "no target": np.isnan(y),
        "no weight, or a weight of 0": ~(weights > 0),
        "no explanatory value at all": frame.isna().all(axis=1).to_numpy(),
    }.items():
        table.progress.left_out(int((used & unusable).sum()), f"rows with {cause}")
        used &= ~unusable
    if used.sum() < FEWEST_ROWS:
        raise table.error(
            f"only {used.sum()} row(s) have a target and explanatory values, and learning needs "
            f"at least {FEWEST_ROWS}. Choose other fields or a larger layer."
        )
    return used


def _check_target(tool: LearningSettings, table: Table, y: Floats, classes: list[str]) -> None:
    if y.min() == y.max():
        only = classes[0] if classes else f"{y[0]:g}"
        raise table.error(
            f"every row has the one value '{only}', so there is nothing to learn. "
            "Choose another field.",
            tool.TARGET,
        )
    if len(classes) > MOST_CLASSES:
        raise table.error(
            f"it has {len(classes):,} classes; the limit is {MOST_CLASSES}. Merge some, or set "
            "the task to regression if they are quantities.",
            tool.TARGET,
        )
    counts = np.bincount(y).tolist() if classes else []
    if rare := [name for name, count in zip(classes, counts, strict=True) if count < tool.FOLDS]:
        table.progress.warn(
            f"Classes with fewer rows than there are folds: {listed(rare)}. They are kept, but "
            "can hardly be learnt or scored. Consider merging them with others."
        )


def _likely_group(tool: LearningSettings) -> str | None:
    names = [name for name in tool.INPUT.field_names if name != tool.TARGET]
    found = (name for pattern in _GROUP_NAMES for name in names if pattern.fullmatch(folded(name)))
    return next(found, None) if tool.FOLDS_BY == "decide" else None


def _folds(
    tool: LearningSettings, table: Table, used: Mask, classes: Integers | None, suspect: str | None
) -> Folds:
    progress, scheme = table.progress, tool.FOLDS_BY
    xy = None
    if scheme == "blocks" or (scheme == "decide" and table.has_geometry and not tool.GROUP_FIELD):
        xy = table.xy(working_space([table], progress, allow_no_crs=True))[used]

    def by(field: str | None) -> Folds:
        groups = table.ids(field).codes[used].astype(np.int64) if field else None
        count, length = tool.FOLDS, int(used.sum())
        folds = make_folds(
            length, count, tool.SEED, scheme=scheme, groups=groups, xy=xy, classes=classes
        )
        return replace(folds, description=folds.description.replace("by group", f"by '{field}'"))

    folds = by(tool.GROUP_FIELD)
    if suspect and _straddles(table.ids(suspect, allow_empty=True).codes[used], folds):
        progress.note(f"'{suspect}' serves as the group field, as its rows would be split up.")
        folds = by(suspect)
    if used.sum() - np.bincount(folds.of_row + 1)[1:].max() < _FEWEST_TO_TRAIN:
        raise table.error(
            "nearly all rows are in one group or at one place, so too few are left to train on "
            "when it is held out. Choose another group field, or other folds (FOLDS_BY).",
            tool.GROUP_FIELD,
        )
    progress.note(f"Scores come from {folds.description}.")
    if scheme in ("random", "split") and not tool.GROUP_FIELD:
        progress.warn(
            "Rows were split at random, so one household or neighbourhood may be on both sides. "
            "The scores may be better than the model will do on new data."
        )
    return folds


def _straddles(groups: Integers, folds: Folds) -> bool:
    """A field with few values, such as a person's number in the household, is no group."""
    spans = pd.Series(folds.of_row).groupby(groups).transform("nunique").to_numpy()
    many = len(np.unique(groups)) > 4 * folds.count
    return bool(many and ((spans > 1) & (groups >= 0)).mean() > _MOST_SPLIT)


def _with_segments(problem: Problem, table: Table, field: str) -> Problem:
    if table.actual_names[field] == table.actual_names[problem.target]:
        raise table.error("it is the target, so it cannot be the segment field too.", field)
    labels = table.labels(field)[problem.used].remove_unused_categories()
    counts = labels.value_counts()
    large = list(counts.index[counts >= FEWEST_IN_SEGMENT])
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
