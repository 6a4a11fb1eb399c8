"""Reads the field that is to be predicted, as numbers or as classes."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...errors import listed
from ...privacy import FEWEST_PEOPLE, RARE, rare_classes, with_rare_pooled
from ...progress import Progress
from ...tables.numbers import holds_numbers
from ...tables.table import Table

Task = Literal["decide", "regression", "classification"]

MOST_CLASSES = 50
_MOST_CODES = 10


def read_target(table: Table, name: str, task: Task, categorical: Sequence[str]) -> pd.Series:
    coded = table.stored_name(name) in map(table.stored_name, categorical)
    if task == "decide" and not coded and holds_numbers(table.column(name)):
        classes = are_codes(table.numbers(name))
        task = "classification" if classes else "regression"
        table.progress.note(
            f"'{name}' is taken as {'classes' if classes else 'a quantity'}. Set the task (TASK) "
            f"to {'regression' if classes else 'classification'} if that is wrong."
        )
    return pd.Series(table.numbers(name) if task == "regression" else table.labels(name), name=name)


def check_target(table: Table, target: pd.Series) -> None:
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


def coded_target(
    target: pd.Series, people: Integers | None, fold_count: int, progress: Progress
) -> tuple[Floats, list[str]]:
    """Numbers, or codes with their classes."""
    if target.dtype != "category":
        return target.to_numpy(), []
    labels = target.array.remove_unused_categories()
    # One of two classes is only the lack of the other, and a numbered class tells nothing.
    in_words = len(labels.categories) > 2 and not labels.categories.str.isdecimal().all()
    pooled = with_rare_pooled(labels, people) if in_words and people is not None else labels
    if pooled is not labels:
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


def are_codes(numbers: Floats) -> bool:
    """Whether a target's numbers look like classes: a few whole ones, each met again and again."""
    known = pd.Series(numbers).dropna()
    return bool(known.nunique() <= min(_MOST_CODES, len(known) / 2) and (known % 1 == 0).all())
