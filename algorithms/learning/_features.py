"""Reads the explanatory fields of a layer that is to be learnt from."""

import pandas as pd

from ...core.arrays import Integers
from ...core.errors import listed
from ...core.learning.examples import MOST_CATEGORIES
from ...core.learning.model import note_gaps
from ...core.privacy import FEWEST_PEOPLE, rare_classes
from ...layers.layer_table import LayerTable
from .learning_settings import LearningSettings

FEWEST_ROWS = 10


def read_features(tool: LearningSettings, table: LayerTable) -> pd.DataFrame:
    actual = table.actual_names
    names = {actual[name]: name for name in tool.FEATURES}
    if names.pop(actual[tool.TARGET], None):
        table.progress.warn(f"'{tool.TARGET}' is the target, so it is not used to explain itself.")
    if not names:
        raise table.error("it cannot explain itself. Choose other explanatory fields.", tool.TARGET)
    codes = [names[actual[name]] for name in tool.CATEGORICAL if actual[name] in names]
    return table.variables(list(names.values()), codes)


def check_features(table: LayerTable, frame: pd.DataFrame) -> None:
    if len(frame) < FEWEST_ROWS:
        raise table.error(
            f"only {len(frame)} row(s) have a target and explanatory values, and learning needs "
            f"at least {FEWEST_ROWS}. Choose other fields or a larger layer."
        )
    for name in frame.columns:
        if frame[name].isna().all():
            raise table.error("it is empty in every row that has a target. Leave it out.", name)


def without_rare(table: LayerTable, frame: pd.DataFrame, people: Integers) -> pd.DataFrame:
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


def note_what_is_unknown(table: LayerTable, frame: pd.DataFrame) -> None:
    note_gaps(frame, table.progress)
    for name in frame.select_dtypes("category").columns:
        if (count := frame[name].nunique()) > MOST_CATEGORIES:
            table.progress.warn(
                f"'{name}' has {count:,} categories. The commonest {MOST_CATEGORIES} are kept, "
                "and the rest count as unknown."
            )
