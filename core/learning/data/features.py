"""Reads the explanatory fields of a table that is to be learnt from."""

from collections.abc import Sequence

import pandas as pd

from ...arrays import Integers
from ...errors import listed
from ...privacy import FEWEST_PEOPLE, rare_classes
from ...tables.table import Table
from ..models.model import note_gaps
from .examples import MOST_CATEGORIES

FEWEST_ROWS = 10


def read_features(
    table: Table, target: str, features: Sequence[str], categorical: Sequence[str]
) -> pd.DataFrame:
    names = {table.stored_name(name): name for name in features}
    if names.pop(table.stored_name(target), None):
        table.progress.warn(f"'{target}' is the target, so it is not used to explain itself.")
    if not names:
        raise table.error("it cannot explain itself. Choose other explanatory fields.", target)
    coded = [names[name] for name in map(table.stored_name, categorical) if name in names]
    return table.variables(list(names.values()), coded)


def check_features(table: Table, frame: pd.DataFrame) -> None:
    if len(frame) < FEWEST_ROWS:
        raise table.error(
            f"only {len(frame)} row(s) have a target and explanatory values, and learning needs "
            f"at least {FEWEST_ROWS}. Choose other fields or a larger layer."
        )
    for name in frame.columns:
        if frame[name].isna().all():
            raise table.error("it is empty in every row that has a target. Leave it out.", name)


def without_rare(table: Table, frame: pd.DataFrame, people: Integers) -> pd.DataFrame:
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


def note_what_is_unknown(table: Table, frame: pd.DataFrame) -> None:
    note_gaps(frame, table.progress)
    for name in frame.select_dtypes("category").columns:
        if (count := frame[name].nunique()) > MOST_CATEGORIES:
            table.progress.warn(
                f"'{name}' has {count:,} categories. The commonest {MOST_CATEGORIES} are kept, "
                "and the rest count as unknown."
            )
