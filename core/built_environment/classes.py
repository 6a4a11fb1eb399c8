"""The classes of land use or POIs, as a user groups them in a table or lists them in text."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Integers
from ..errors import InputError, listed
from ..progress import Progress
from ..tables.categories import match_ids
from ..tables.files.sheet import HEADER_SEARCH_ROWS
from ..tables.names import folded

ANY_OTHER = "*"
_CLASS_HEADINGS = ("class", "group", "category")
_USES = {
    "housing": "residential|(?<!ware)housing",
    "job": "commercial|retail|office|industr|warehous|institutional"
    "|public(?!.(housing|open|park|green))",
}


@dataclass(frozen=True)
class ClassMap:
    """A spreadsheet's columns of text, with any title and header as their first cells."""

    name: str
    columns: list[list[str]]

    def classes(self, types: Sequence[str], field: str, progress: Progress) -> list[str]:
        """The class of each type of a field; empty where the type is to be left out."""
        pairs: dict[str, str] = {}
        for kind, name in zip(*self._types_and_classes(types, folded(field)), strict=True):
            if kind and folded(pairs.setdefault(_key(kind), name)) != folded(name):
                raise self._error(
                    f"the type '{kind}' has two classes, '{pairs[_key(kind)]}' and '{name}'. "
                    "Keep one row for it or, if the columns are swapped, head them 'class' and "
                    "'type'."
                )
        indices = _indices(types, list(pairs))
        if len(unlisted := np.array(types, object)[indices < 0]):
            count = f"{len(unlisted):,} types are not in the class map"
            if ANY_OTHER in pairs:
                progress.note(f"{count} and follow its row for {ANY_OTHER}: {listed(unlisted)}.")
            else:
                progress.warn(
                    f"{count} and stay classes of their own: {listed(unlisted)}. A row for the "
                    f"type {ANY_OTHER} would catch them all."
                )
        names = list(pairs.values())
        return [
            names[index] if index >= 0 else pairs.get(ANY_OTHER, kind)
            for kind, index in zip(types, indices, strict=True)
        ]

    def _types_and_classes(self, types: Sequence[str], field: str) -> tuple[list[str], list[str]]:
        """Known by their cells and headings. Of two that could be either, the first has types."""
        columns = [column for column in self.columns if any(column[1:])]
        if len(columns) < 2:
            raise self._error("a class map needs two filled columns: the type and its class.")
        barred = _headed(columns, ["type"]) and _headed(columns, ["class"])
        holding = [c for c in columns if c is not barred and (_indices(types, c) >= 0).any()]
        if not holding:
            raise self._error(
                f"it lists none of the types, such as {listed(types)}. Put those in a column "
                "headed 'type', and their classes in one headed 'class'."
            )
        own = _headed(holding, ["type", field] if field in _CLASS_HEADINGS else [field, "type"])
        if not own and (len(holding) == 1 or len(columns) == 2):
            own = holding[0]
        rest = [column for column in columns if column is not own]
        classes = rest[0] if len(rest) == 1 else _headed(rest, _CLASS_HEADINGS)
        if not (own and classes):
            raise self._error(
                f"it has {len(columns)} columns, and it is not clear which two are meant. Head "
                "them 'type' and 'class'."
            )
        return own, classes

    def _error(self, problem: str) -> InputError:
        return InputError(f"Layer '{self.name}': {problem}")


def named_like(use: str, classes: Sequence[str]) -> list[str]:
    """The classes whose names say that they are housing or job land.

    >>> named_like("housing", ["Residential 2", "Non-residential", "Warehousing"])
    ['Residential 2']
    """
    pattern = re.compile(rf"(?<!non)(?<!non[-_ ])({_USES[use]})")
    return [name for name in classes if pattern.search(folded(name))]


def typed_classes(text: str, classes: Sequence[str]) -> tuple[list[str], list[str]]:
    """The classes that a list names, and the names in it that are no class.

    >>> typed_classes('1, "Mixed, tall", shops', ["01", "02", "mixed, tall"])
    (['01', 'mixed, tall'], ['shops'])
    """
    try:
        delimiter = ";" if ";" in text else ","
        rows = csv.reader(text.splitlines(), delimiter=delimiter, skipinitialspace=True)
        names = [name for row in rows for name in row if name.strip()]
    except csv.Error as error:
        raise InputError(f"The list of classes cannot be read ({error}). Type it anew.") from error
    chosen = np.array(classes, object)[_indices(classes, names) >= 0]
    return chosen.tolist(), np.array(names, object)[_indices(names, classes) < 0].tolist()


def _indices(names: Sequence[str], known: Sequence[str]) -> Integers:
    """Among the distinct known names, or -1. Case, spacing and leading zeros are ignored."""
    keys = pd.Categorical([_key(name) for name in names])
    return match_ids(keys, list(dict.fromkeys(map(_key, known))))


def _key(name: str) -> str:
    return folded(name).rstrip(". ")


def _headed(columns: list[list[str]], headings: Sequence[str]) -> list[str] | None:
    """The column under the first of these headings that there is."""
    tops = [{folded(cell) for cell in column[:HEADER_SEARCH_ROWS] if cell} for column in columns]
    return next(
        (columns[n] for word in headings for n, top in enumerate(tops) if word in top), None
    )
