"""From a row per choice to a row per alternative."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array, Integers
from ...errors import InputError, listed
from ...progress import Progress
from ...tables.categories import match_labels
from ...tables.names import folded, split_list
from .pairing import AVAILABLE

MOST_LISTED = 1000
MOST_LONG_ROWS = 50_000_000


@dataclass(frozen=True)
class WideChoices:
    alternatives: list[str]
    chosen: Integers
    """Each row's index among them, or -1."""
    codes: dict[str, str]
    """The alternative that each value of the choice field stands for."""


def read_choices(choice: pd.Categorical, listing: str, progress: Progress) -> WideChoices:
    """`listing` names the alternatives, as in "1 = train, 2 = car"; empty, they are the values."""
    entries = _entries(listing, choice) or [[label] for label in choice.categories]
    codes, names = [entry[0] for entry in entries], [entry[-1] for entry in entries]
    spelling = {folded(name): name for name in names}
    alternatives = list(spelling.values())
    if not 2 <= len(alternatives) <= MOST_LISTED:
        raise InputError(
            f"A choice needs 2 to {MOST_LISTED:,} alternatives, but there are "
            f"{len(alternatives):,}: {listed(alternatives)}. Check CHOICE_FIELD and ALTERNATIVES."
        )
    index = match_labels(pd.Categorical(names), alternatives)
    chosen = np.append(index, -1)[match_labels(choice, codes)]
    if (chosen < 0).all():
        raise InputError(
            f"ALTERNATIVES lists {listed(codes)}, but the choices are "
            f"{listed(choice.categories)}. Write each as value = name, as in '1 = train'."
        )
    if (rows := int((chosen >= 0).sum()) * len(alternatives)) > MOST_LONG_ROWS:
        raise InputError(
            f"{len(alternatives):,} alternatives would make {rows:,} rows, and the limit is "
            f"{MOST_LONG_ROWS:,}. Check CHOICE_FIELD, or take a sample."
        )
    others = choice[chosen < 0].dropna().unique()
    progress.left_out(int(choice.isna().sum()), "rows with no choice")
    unlisted = int(((chosen < 0) & (choice.codes >= 0)).sum())
    progress.left_out(unlisted, f"rows whose choice is no listed alternative ({listed(others)})")
    meanings = {code: spelling[folded(name)] for code, name in zip(codes, names, strict=True)}
    return WideChoices(alternatives, chosen, meanings)


def _entries(listing: str, choice: pd.Categorical) -> list[list[str]]:
    """Each a value and a name, or a value alone. Between semicolons, names may hold commas."""
    # A comma before "2 = bus" parts two entries in any case.
    marks = ";\n" if ";" in listing else ",\n"
    parts = split_list(re.sub(r",(?=[^,;\n]*[=:])", "\n", listing), marks)
    entries = [[side.strip() for side in re.split("[=:]", part, maxsplit=1)] for part in parts]
    codes = [folded(entry[0]) for entry in entries]
    if not all(map(all, entries)) or len(set(codes)) < len(codes):
        raise InputError("ALTERNATIVES needs each value once and with a name, as in '1 = train'.")
    values = {folded(label) for label in choice.categories}
    bare = [entry[0] for entry in entries if len(entry) == 1]
    if len(bare) < len(entries) and (strays := [n for n in bare if folded(n) not in values]):
        raise InputError(
            f"ALTERNATIVES gives {listed(strays)} no value. Where names hold commas, part the "
            "alternatives with semicolons."
        )
    return entries


def stack(
    choices: WideChoices,
    variables: Mapping[str, Mapping[str, Array]],
    absent: float,
    progress: Progress,
) -> tuple[Integers, dict[str, Any]]:
    """The wide row behind each long row, and the long columns.

    `absent` fills in a numeric variable for the alternatives that have no column for it.
    """
    names, kept = choices.alternatives, np.flatnonzero(choices.chosen >= 0)
    attributes = {name: columns for name, columns in variables.items() if name != AVAILABLE}
    available = np.ones((len(choices.chosen), len(names)))
    for index, name in enumerate(names):
        own = [pd.isna(columns[name]) for columns in attributes.values() if name in columns]
        if name in variables.get(AVAILABLE, {}):
            flags = variables[AVAILABLE][name]
            if strange := sorted(set(np.unique(flags[~np.isnan(flags)])) - {0, 1}):
                raise InputError(
                    f"The availability of '{name}' holds {listed(f'{v:g}' for v in strange)}, "
                    "not only 1 and 0. Give a condition under COLUMNS, such as CarAvail <> 3."
                )
            available[:, index] = flags
        elif own and (blank := np.all(own, axis=0) & (choices.chosen != index))[kept].any():
            available[blank, index] = 0
            progress.note(
                f"'{name}' is unavailable in the {blank[kept].sum():,} rows where all its "
                "columns are empty."
            )

    rows, alternative = np.repeat(kept, len(names)), np.tile(np.arange(len(names)), len(kept))
    long = {
        "observation": rows + 1,
        "alternative": pd.Categorical.from_codes(alternative, names),
        "chosen": (choices.chosen[rows] == alternative).astype(np.int32),
        AVAILABLE: pd.array(available[kept].ravel()).astype("Int32"),
    }
    for variable, columns in attributes.items():
        words = any(column.dtype == object for column in columns.values())
        filler = np.full(len(choices.chosen), None if words else absent)
        if lacking := [name for name in names if name not in columns]:
            shown = "NULL" if words or np.isnan(absent) else f"{absent:g}"
            progress.warn(f"No column holds '{variable}' for {listed(lacking)}, so it is {shown}.")
        name = f"{variable}_2" if folded(variable) in long else variable
        long[name] = np.column_stack([columns.get(a, filler)[kept] for a in names]).ravel()
    return rows, long
