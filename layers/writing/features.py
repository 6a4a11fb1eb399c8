"""An output's rows, with names and types that every format accepts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from qgis.core import Qgis, QgsField, QgsFields

from ...core.tables.names import unique_names
from ..fields import result_column, type_of_arrow
from ..wkb import Shapes


@dataclass(frozen=True)
class Features:
    """What is to be written: the input's columns, if any, and then the results."""

    columns: pa.Table
    shapes: Shapes | None
    given_names: list[str]
    """Each column's name before clashes were settled."""
    aliases: list[str]
    """Each column's alias; empty for none."""

    @classmethod
    def of(
        cls, results: Mapping[str, Any], shapes: Shapes | None, kept: pa.Table | None = None
    ) -> "Features":
        pairs = list(zip(kept.schema, kept.columns, strict=True)) if kept is not None else []
        pairs += [result_column(str(name), values) for name, values in results.items()]
        given = [field.name for field, _ in pairs]
        names = [
            "source_fid"
            if field.name.lower() == "fid" and not _is_key(values, index)
            else field.name
            for index, (field, values) in enumerate(pairs)
        ]
        columns = pa.table(
            [values for _, values in pairs], schema=pa.schema([field for field, _ in pairs])
        )
        return cls(
            renamed(columns, unique_names(names)),
            shapes and shapes.uniform(),
            given,
            [""] * len(given),
        )

    @property
    def geometry_type(self) -> Qgis.WkbType:
        return self.shapes.declared if self.shapes else Qgis.WkbType.NoGeometry

    def qgis_fields(self) -> QgsFields:
        fields = QgsFields()
        for field in self.columns.schema:
            fields.append(QgsField(field.name, type_of_arrow(field).qgis))
        return fields


def _is_key(values: pa.Array, index: int) -> bool:
    """Whether a `fid` column can stay: a GeoPackage takes it as its key, and sorts by it."""
    if index or not pa.types.is_integer(values.type) or values.null_count:
        return False
    return bool((np.diff(values.to_numpy(), prepend=-1) > 0).all())


def renamed(columns: pa.Table, names: list[str]) -> pa.Table:
    fields = [field.with_name(name) for field, name in zip(columns.schema, names, strict=True)]
    return pa.table(columns.columns, schema=pa.schema(fields))
