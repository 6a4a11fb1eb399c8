"""Long choice tables, which have a row for each alternative. They are scored choice by choice."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Array, Floats, Integers, Mask
from ...tables.panels import codes_of

_FEWEST_CHOICES = 10
_MOST_ALTERNATIVES = 200
_LEAST_SOUND = 0.95  # the share of the choices that have one chosen row


@dataclass(frozen=True)
class Choices:
    of_row: Integers
    alternative: Integers
    names: list[str]
    """Of the alternatives."""
    available: Mask

    def take(self, rows: Array | slice) -> "Choices":
        return Choices(self.of_row[rows], self.alternative[rows], self.names, self.available[rows])

    def by_choice(self, chosen: Mask, scores: Floats) -> tuple[Integers, Floats] | None:
        """Each choice's chosen row, and the probabilities of its alternatives.

        None if the rows make up no whole choices, as those of one alternative do not.
        """
        if not _marks_one_each(self.of_row, chosen):
            return None
        rows = np.flatnonzero(chosen & (np.bincount(self.of_row, chosen)[self.of_row] == 1))
        table = np.zeros((self.of_row.max() + 1, len(self.names)))
        table[self.of_row, self.alternative] = np.maximum(scores, 1e-12) * (self.available | chosen)
        table = table[self.of_row[rows]]
        return rows, table / table.sum(axis=1, keepdims=True)


def choice_field(table: pa.Table, chosen: Mask) -> str | None:
    """One whose every value has several rows, of which one is chosen."""
    count = np.count_nonzero(chosen)
    if not _FEWEST_CHOICES <= count <= len(chosen) * 0.6:
        return None
    some = np.flatnonzero(chosen)[:1000]
    for name in sorted(table.column_names, key=lambda name: name.endswith("fid")):
        if pa.types.is_nested(table[name].type):
            continue
        if len(table[name].take(some).unique()) < _LEAST_SOUND * len(some):
            continue  # the chosen rows share its values, which is quicker to see
        codes = codes_of(table[name])
        if codes.min() >= 0 and _marks_one_each(codes, chosen):
            return name if np.bincount(codes).max() <= _MOST_ALTERNATIVES else None
    return None


def alternative_field(table: pa.Table, choices: Integers) -> str | None:
    """The one with the fewest values, of those that never repeat within a choice."""
    counts = {}
    for name in table.column_names:
        if not pa.types.is_nested(table[name].type):
            codes = codes_of(table[name])
            few = codes.min() >= 0 and codes.max() < min(_MOST_ALTERNATIVES, int(choices.max()))
            if few and pd.Index(choices.astype(np.int64) * _MOST_ALTERNATIVES + codes).is_unique:
                counts[name] = codes.max()
    return min(counts, key=counts.__getitem__, default=None)


def _marks_one_each(choices: Integers, chosen: Mask) -> bool:
    sizes = np.bincount(choices)
    marks = np.bincount(choices, chosen)[sizes > 0]
    return bool((marks == 1).mean() >= _LEAST_SOUND and sizes[sizes > 0].mean() > 1.5)
