"""OpenStreetMap's tags, wherever a layer of streets keeps them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array, Mask
from ...tables.column import NO_VALUE, Column
from ...tables.names import folded
from ...tables.table import Table
from ...tables.text import as_text

ROUTING_TAGS = (
    *("oneway", "maxspeed", "junction", "bridge", "tunnel", "layer", "motorroad"),
    *("access", "foot", "bicycle", "vehicle", "motor_vehicle", "motorcar"),
    *("oneway:bicycle", "cycleway"),
)
CLASS_FIELDS = ("highway", "type", "fclass", "class")
"""As QGIS and OSMnx, `osm_layers`, Geofabrik and Overture name the kind of road."""
OTHER_LINE_FIELDS = ("osm_id", "railway", "waterway")
"""With one of these and no kind of road, a line is something else that OpenStreetMap draws."""
PACKED_FIELDS = ("other_tags", "all_tags", "tags")
"""They hold many tags at once: QGIS's as "key"=>"value", and pyrosm's as JSON."""
_PACKED_TAG = re.compile(rf'"({"|".join(ROUTING_TAGS)})"(?:=>|: ?)"([^"]*)"')


def field_name(tag: str) -> str:
    """Few formats take a colon."""
    return tag.replace(":", "_")


_TAG_FIELDS = tuple(dict.fromkeys([*ROUTING_TAGS, *map(field_name, ROUTING_TAGS)]))
STREET_FIELDS = (*CLASS_FIELDS, *_TAG_FIELDS, *OTHER_LINE_FIELDS, *PACKED_FIELDS)
"""All that is read of a layer of streets, where it has them."""


@dataclass(frozen=True)
class Tag:
    """One tag of every line, in lower case. It is empty where a line lacks it."""

    values: pd.Categorical

    def map(self, meaning: Callable[[str], Any]) -> Array:
        return np.array([meaning(value) for value in self.values.categories])[self.values.codes]

    def is_in(self, values: Collection[str]) -> Mask:
        return self.map(values.__contains__)

    @property
    def is_given(self) -> Mask:
        return self.map(bool)

    def distinct(self, rows: Mask) -> list[str]:
        return sorted(self.values[rows].unique())


@dataclass(frozen=True)
class StreetTags:
    streets: Table

    def __getitem__(self, key: str) -> Tag:
        """From a field of its own, or else from among the packed tags."""
        values = np.full(len(self.streets), "", object)
        if key in self._packed:
            values = self._packed[key]
        name = next(filter(self.streets.has, (key, field_name(key))), None)
        if name and not _is_packed(column := self.streets.column(name)):
            own = _tidy_text(column)
            values = np.where(own != "", own, values)
        return Tag(pd.Categorical(values))

    @cached_property
    def has_packed_tags(self) -> Mask:
        if self._packed_column is None:
            return np.zeros(len(self.streets), bool)
        return self._packed_column.values.is_valid().to_numpy()

    @property
    def _packed_column(self) -> Column | None:
        columns = map(self.streets.column, filter(self.streets.has, ("oneway", *PACKED_FIELDS)))
        return next(filter(_is_packed, columns), None)

    @cached_property
    def _packed(self) -> dict[str, Array]:
        if self._packed_column is None:
            return {}
        distinct, codes = self._packed_column.distinct()
        found: dict[str, Array] = {}
        for row, text in enumerate(distinct.to_pylist()):
            for key, value in _PACKED_TAG.findall(text):
                if key not in found:
                    found[key] = np.full(len(distinct) + 1, "", object)
                found[key][row] = value.strip().lower()
        return {key: values[codes] for key, values in found.items()}


def alternatives(value: str) -> list[str]:
    """Of a tag with several: "yes;no" as mappers write it, or "['30', '50']" as OSMnx does."""
    return [part.strip(" '\"") for part in re.split("[;,|]", value.strip("[]"))]


def _is_packed(column: Column) -> bool:
    return column.is_text and folded(column.name) in PACKED_FIELDS


def _tidy_text(column: Column) -> Array:
    distinct, codes = column.distinct()
    tidy = (folded(value).removesuffix(".0") for value in as_text(distinct).to_pylist())
    return np.array([*("" if value in NO_VALUE else value for value in tidy), ""], object)[codes]
