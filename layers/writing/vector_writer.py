"""The one writer of vector layers and tables: files in bulk through GDAL, the rest through QGIS."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from osgeo import gdal, ogr
from qgis.core import (
    QgsFeature,
    QgsFeatureSink,
    QgsGeometry,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ...core.errors import InputError
from ...core.progress import Progress
from ...core.tables.files.formulas import guarded_for_ods
from ...core.tables.names import SHAPEFILE_BYTES, unique_names
from ...core.tables.times.time_text import offset_seconds
from ...core.threads import cancellable, no_garbage_collection, slices
from ..crs import reference
from ..fields import (
    BOOLEAN,
    DATETIME,
    GDAL_TAKES_TEXT_DATETIMES,
    as_timestamps,
    type_of_arrow,
)
from .csv_writer import write_csv
from .features import Features, renamed

TABLE_FORMATS = ("CSV", "XLSX", "ODS")
_ROWS_PER_BATCH = 50_000
_VALUES_PER_BATCH = 250_000  # between looks for a cancel
MOST_ROWS = {"XLSX": 1_048_575, "ODS": 1_048_575}
_MOST_DIGITS = {"ESRI Shapefile": 18, "XLSX": 15, "ODS": 15}
MOST_FIELDS = {"ESRI Shapefile": 255, "GPKG": 1_998, "SQLite": 1_998}
_driver_for = cache(QgsVectorFileWriter.driverForExtension)  # it asks every driver


def file_format(path: Path) -> str:
    driver = _driver_for(path.suffix)
    if not driver:
        raise InputError(f"QGIS cannot write '{path.name}'. End its name in .gpkg, .shp or .csv.")
    return driver


def write_file(
    features: Features,
    path: Path,
    layer_name: str,
    progress: Progress,
    more: Iterable[Features] = (),
) -> Features:
    """Write a new file, and return the features as the format made them.

    `more` are further rows with the same fields, which need not all be in memory at once.
    """
    driver = file_format(path)
    features = _fitted(features, driver, path)
    if driver == "CSV":
        parts = chain([features], (_fitted(rows, driver, path) for rows in more))
        write_csv(path, features.columns.column_names, (part.columns for part in parts), progress)
        return features
    write = partial(_write_through_gdal, features, more, path, layer_name, progress)
    if driver in TABLE_FORMATS:  # GDAL writes a workbook as it closes it, in one long call
        cancellable(write, progress)
    else:
        write()
    return features


def _write_through_gdal(
    features: Features, more: Iterable[Features], path: Path, layer_name: str, progress: Progress
) -> None:
    driver = file_format(path)
    columns, shapes = features.columns, features.shapes
    geometry_name = unique_names([*columns.column_names, "geom"])[-1]
    key = driver == "GPKG" and columns.column_names[0].lower() == "fid"
    options = {
        "GPKG": [
            f"GEOMETRY_NAME={geometry_name}",
            f"FID={columns.column_names[0] if key else 'fid'}",
        ],
        "SQLite": ["LAUNDER=NO", f"GEOMETRY_NAME={geometry_name}"],
        "Parquet": [f"GEOMETRY_NAME={geometry_name}"],
        "ESRI Shapefile": ["ENCODING=UTF-8"],
        "FlatGeobuf": ["SPATIAL_INDEX=NO"],  # the index would reorder the features
    }.get(driver, [])
    with (
        gdal.ExceptionMgr(),
        ogr.ExceptionMgr(),
        ogr.GetDriverByName(driver).CreateDataSource(str(path)) as dataset,
    ):
        crs = reference(shapes.crs) if shapes and shapes.crs else None
        layer = dataset.CreateLayer(layer_name, crs, _ogr_type(features), options)
        stamp_types = {}
        for index, field in list(enumerate(columns.schema))[key:]:
            kind = type_of_arrow(field)
            definition = ogr.FieldDefn(field.name, kind.ogr)
            definition.SetSubType(ogr.OFSTBoolean if kind is BOOLEAN else ogr.OFSTNone)
            if kind is DATETIME and (driver == "Parquet" or not GDAL_TAKES_TEXT_DATETIMES):
                stamp_types[index] = as_timestamps(columns[index].drop_null()[:1]).type
                definition.SetTZFlag(_zone_flag(stamp_types[index].tz))
            if driver == "GPKG" and features.aliases.count(features.aliases[index]) == 1:
                # Also outside the style, which the next tool does not load. It must be unique.
                definition.SetAlternativeName(features.aliases[index])
            layer.CreateField(definition)
        write_options = [f"FID={columns.column_names[0]}"] if key else []
        write_options += [f"GEOMETRY_NAME={geometry_name}"] if shapes else []
        layer.StartTransaction()
        written = 0
        for part in chain([features], (_fitted(rows, driver, path, written) for rows in more)):
            columns = part.columns
            for index, stamp_type in stamp_types.items():
                stamps = as_timestamps(columns[index]).cast(stamp_type)
                columns = columns.set_column(index, columns.column_names[index], stamps)
            if part.shapes:
                mark = {"ARROW:extension:name": "ogc.wkb"}
                columns = columns.append_column(
                    pa.field(geometry_name, part.shapes.wkb.type, metadata=mark), part.shapes.wkb
                )
            for batch in columns.to_batches(max(1, _VALUES_PER_BATCH // columns.num_columns)):
                progress.check()
                layer.WritePyArrow(batch, options=write_options)
            written += len(columns)
        layer.CommitTransaction()


def _zone_flag(zone: str | None) -> int:
    """GDAL counts quarter hours from 100, and has 0 for no zone."""
    return 100 + round(offset_seconds(zone) / 900) if zone else 0


@no_garbage_collection()
def write_sink(features: Features, sink: QgsFeatureSink, progress: Progress) -> None:
    for rows in slices(len(features.columns), _ROWS_PER_BATCH):
        progress.check()
        part = features.columns[rows]
        values = [_qgis_values(field, part[field.name]) for field in part.schema]
        wkb = features.shapes.wkb[rows].to_pylist() if features.shapes else [None] * len(part)
        batch = []
        for attributes, shape in zip(zip(*values, strict=True), wkb, strict=True):
            feature = QgsFeature()
            feature.setAttributes(list(attributes))
            if shape:
                geometry = QgsGeometry()
                geometry.fromWkb(shape)
                feature.setGeometry(geometry)
            batch.append(feature)
        if not sink.addFeatures(batch, QgsFeatureSink.Flag.FastInsert):
            raise InputError(f"The output refused some features: {sink.lastError()}")
    if not sink.flushBuffer():
        raise InputError(f"The output could not be finished: {sink.lastError()}")


def _fitted(features: Features, driver: str, path: Path, rows_before: int = 0) -> Features:
    columns = features.columns
    for count, limits, what in (
        (rows_before + len(columns), MOST_ROWS, "rows"),
        (columns.num_columns, MOST_FIELDS, "fields"),
    ):
        if count > limits.get(driver, count):
            raise InputError(
                f"'{path.name}' can hold {limits[driver]:,} {what}, but the result has "
                f"{count:,}. Choose another format."
            )
    if driver == "ESRI Shapefile":
        names = [name.replace(":", "_") for name in columns.column_names]
        columns = renamed(columns, unique_names((n.strip() for n in names), SHAPEFILE_BYTES))
    for index, field in enumerate(columns.schema):
        has_time = pa.types.is_time(field.type) or type_of_arrow(field) is DATETIME
        too_long = field.type == pa.int64() and _has_too_many_digits(columns[index], driver)
        if too_long or (has_time and driver in ("ESRI Shapefile", "CSV")):
            columns = columns.set_column(index, field.name, columns[index].cast(pa.string()))
        elif field.type == pa.string() and driver == "ODS":
            text = guarded_for_ods(columns[index].combine_chunks())
            columns = columns.set_column(index, field, text)
    return replace(
        features, columns=columns, shapes=None if driver in TABLE_FORMATS else features.shapes
    )


def _has_too_many_digits(integers: pa.ChunkedArray, driver: str) -> bool:
    """Such a format would give them back as reals, in which long ids look alike."""
    if driver not in _MOST_DIGITS:
        return False
    extremes = pc.min_max(integers).as_py().values()
    return any(len(str(number or 0)) > _MOST_DIGITS[driver] for number in extremes)


def _ogr_type(features: Features) -> int:
    kind = features.geometry_type
    flat = int(QgsWkbTypes.flatType(kind))
    return int(ogr.GT_SetModifier(flat, int(QgsWkbTypes.hasZ(kind)), int(QgsWkbTypes.hasM(kind))))


def _qgis_values(field: pa.Field, column: pa.ChunkedArray) -> list[Any]:
    convert = type_of_arrow(field).to_qgis
    numeric = pa.types.is_floating(field.type) or pa.types.is_integer(field.type)
    values: list[Any] = (
        column.to_numpy().tolist() if numeric and not column.null_count else column.to_pylist()
    )
    return [None if value is None else convert(value) for value in values] if convert else values
