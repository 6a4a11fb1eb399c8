"""Field types between QGIS, Arrow and OGR.

Date-times travel as ISO text, the one form that keeps each value's own offset from UTC.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from osgeo import gdal, ogr
from qgis.core import QgsField
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, QMetaType, Qt, QTime

from ..core.tables.text import iso_text
from ..core.tables.times.time_text import offset_seconds

GDAL_TAKES_TEXT_DATETIMES = int(gdal.VersionInfo()) >= 3_11_00_00
_ISO = Qt.DateFormat.ISODateWithMs
_DATETIME_MARK = {b"GDAL:OGR:type": b"DateTime"}

Read = tuple[pa.Table, pa.Array | None]
"""Columns, and the geometries as well-known binary."""


@dataclass(frozen=True)
class FieldType:
    qgis: QMetaType.Type
    arrow: pa.DataType
    ogr: int
    from_qgis: Callable[[Any], Any] | None = None
    to_qgis: Callable[[Any], Any] | None = None

    def arrow_field(self, name: str) -> pa.Field:
        return pa.field(name, self.arrow, metadata=_DATETIME_MARK if self is DATETIME else None)


TEXT = FieldType(QMetaType.Type.QString, pa.string(), ogr.OFTString)
BOOLEAN = FieldType(QMetaType.Type.Bool, pa.bool_(), ogr.OFTInteger)
DATETIME = FieldType(
    QMetaType.Type.QDateTime,
    pa.string(),
    ogr.OFTDateTime,
    lambda value: value.toString(_ISO) or None,
    lambda text: QDateTime.fromString(text, _ISO),
)
OTHER = FieldType(
    TEXT.qgis, TEXT.arrow, TEXT.ogr, lambda v: json.dumps(v, default=str, ensure_ascii=False)
)
"""Lists, maps and the like, which come through as JSON text."""
_TYPES = (
    TEXT,
    BOOLEAN,
    DATETIME,
    FieldType(QMetaType.Type.Int, pa.int32(), ogr.OFTInteger),
    FieldType(QMetaType.Type.LongLong, pa.int64(), ogr.OFTInteger64),
    FieldType(QMetaType.Type.Double, pa.float64(), ogr.OFTReal),
    FieldType(
        QMetaType.Type.QDate,
        pa.date32(),
        ogr.OFTDate,
        lambda d: d.toPyDate() if d.isValid() else None,
        QDate,
    ),
    FieldType(
        QMetaType.Type.QTime,
        pa.time32("ms"),
        ogr.OFTTime,
        lambda t: t.toPyTime() if t.isValid() else None,
        QTime,
    ),
    FieldType(QMetaType.Type.QByteArray, pa.binary(), ogr.OFTBinary, bytes, QByteArray),
)


def type_of_qgis(field: QgsField) -> FieldType:
    return next((kind for kind in _TYPES if int(kind.qgis) == int(field.type())), OTHER)


def arrow_schema(fields: list[QgsField]) -> pa.Schema:
    return pa.schema([type_of_qgis(field).arrow_field(field.name()) for field in fields])


def type_of_arrow(field: pa.Field) -> FieldType:
    if field.metadata == _DATETIME_MARK:
        return DATETIME
    return next(kind for kind in _TYPES if kind.arrow == field.type)


def result_column(name: str, values: Any) -> tuple[pa.Field, pa.Array]:
    """A method's result as a storable column: NaN and infinity become NULL."""
    series = pd.Series(values, copy=False)
    if series.dtype.kind == "M":
        return DATETIME.arrow_field(name), iso_text(pd.DatetimeIndex(series))
    array = pa.array(series, from_pandas=True)
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_floating(array.type):
        array = pc.if_else(pc.is_finite(array), array, None).cast(pa.float64())
    elif pa.types.is_integer(array.type):
        array = array.cast(pa.int64())
    elif pa.types.is_large_string(array.type) or pa.types.is_null(array.type):
        array = array.cast(pa.string())
    return pa.field(name, array.type), array


def as_timestamps(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """For older GDAL, which takes one offset for a whole column: that of its first value."""
    try:
        return text.cast(pa.timestamp("ms"))
    except pa.ArrowInvalid:
        offset = text.drop_null()[0].as_py()[-6:]
        stamps = pd.to_datetime(text.to_pandas(), format="ISO8601", utc=True)
        zone = offset if np.isfinite(offset_seconds(offset)) else "UTC"
        return pa.chunked_array([pa.array(stamps).cast(pa.timestamp("ms", zone))])
