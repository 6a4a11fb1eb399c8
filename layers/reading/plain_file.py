"""Reads a layer's file in bulk, where that gives just what QGIS shows."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
from osgeo import gdal
from qgis.core import QgsField, QgsVectorLayer

from ...core.errors import InputError
from ...core.progress import Progress
from ...core.tables.files.encodings import UTF_8
from ..fields import DATETIME, GDAL_TAKES_TEXT_DATETIMES, OTHER, Read, arrow_schema, type_of_qgis
from ..shapefiles import unstated_encoding
from .sources import uri_parts

FEATURES_PER_PART = 500_000
_BULK_FORMATS = ("GPKG", "ESRI Shapefile", "FlatGeobuf", "GeoJSON", "Parquet")


def shows_its_file(layer: QgsVectorLayer) -> bool:
    """Whether it has no filter, join, virtual field or edit."""
    added_fields = len(layer.fields()) != len(layer.dataProvider().fields())
    return not (layer.isEditable() or layer.subsetString() or added_fields)


@dataclass(frozen=True)
class PlainFile:
    path: Path
    layer: str | int
    format: str
    encoding: str

    @classmethod
    def behind(cls, layer: QgsVectorLayer | None) -> "PlainFile | None":
        """None if the layer shows anything but its file as GDAL opens it by default."""
        if layer is None or layer.providerType() != "ogr" or not shows_its_file(layer):
            return None
        provider = layer.dataProvider()
        parts = uri_parts("ogr", layer.source())
        extras = parts.keys() - {"path", "layerName", "layerId"}
        if extras or not Path(parts["path"]).is_file():
            return None
        encoding = UTF_8 if provider.encoding() in ("", "System", "UTF-8") else provider.encoding()
        within = parts.get("layerName") or parts.get("layerId") or 0
        return cls(Path(parts["path"]), within, layer.storageType(), encoding)

    def read(self, fields: list[QgsField], geometry: bool, progress: Progress) -> Read | None:
        """None where only QGIS can read it."""
        try:
            parts = list(self._through_gdal(fields, geometry, 0, progress))
        except OSError as error:
            raise InputError(
                f"'{self.path.name}' cannot be read whole ({error}). Copy or download it again."
            ) from None
        return parts[0] if parts else None

    def read_parts(self, fields: list[QgsField], count: int, progress: Progress) -> Iterator[Read]:
        """The `count` features with their geometry. It ends early where only QGIS can go on."""
        if self.format == "Parquet":
            return self._through_pyarrow(fields, count, progress)
        return self._through_gdal(fields, True, count, progress)

    def field_names(self) -> list[str]:
        """Those of a shapefile whose text QGIS decodes wrongly; otherwise none."""
        if self.decoded_as in ("", UTF_8):
            return []
        with gdal.OpenEx(str(self.path), open_options=[f"ENCODING={self.decoded_as}"]) as dataset:
            return [field.GetName() for field in dataset.GetLayer(0).schema]

    def _through_gdal(
        self, fields: list[QgsField], geometry: bool, count: int, progress: Progress
    ) -> Iterator[Read]:
        awkward = [OTHER] if GDAL_TAKES_TEXT_DATETIMES else [OTHER, DATETIME]
        if self.format not in _BULK_FORMATS:
            return
        if any(type_of_qgis(field) in awkward for field in fields):
            return
        schema, opening = arrow_schema(fields), self._open_options(progress)
        if opening is None:
            return
        with gdal.OpenEx(str(self.path), gdal.OF_VECTOR, open_options=opening) as dataset:
            layer = dataset.GetLayer(self.layer)
            unwanted = [f.GetName() for f in layer.schema if f.GetName() not in schema.names]
            layer.SetIgnoredFields(unwanted + ([] if geometry else ["OGR_GEOMETRY"]))
            options = [f"MAX_FEATURES_IN_BATCH={_batch_size()}"]
            options += ["DATETIME_AS_STRING=YES"] if GDAL_TAKES_TEXT_DATETIMES else []
            if layer.FindFieldIndex(layer.GetFIDColumn(), True) >= 0:  # as a GeoJSON's "id"
                options.append("INCLUDE_FID=NO")
            geometry_name = (layer.GetGeometryColumn() or "wkb_geometry") if geometry else None
            with pa.RecordBatchReader.from_stream(
                layer.GetArrowArrayStreamInterface(options)
            ) as stream:
                yield from _parts(stream, schema, geometry_name, count, progress)

    def _open_options(self, progress: Progress) -> list[str] | None:
        """None where the user chose an encoding, which only QGIS then applies."""
        if self.decoded_as:
            if self.decoded_as != UTF_8:
                progress.note(f"'{self.path.name}' is read in the encoding {self.decoded_as}.")
            return [f"ENCODING={self.decoded_as}"]
        return [] if self.encoding == UTF_8 else None

    @cached_property
    def decoded_as(self) -> str:
        """The encoding of a shapefile that neither it nor the user states; otherwise empty."""
        is_open = self.format == "ESRI Shapefile" and self.encoding in (UTF_8, "ISO-8859-1")
        return unstated_encoding(self.path) if is_open else ""

    def _through_pyarrow(
        self, fields: list[QgsField], count: int, progress: Progress
    ) -> Iterator[Read]:
        """GDAL would hold every byte it has read, and make text of date-times at 1 µs a row."""
        from ...core.tables.files.parquet import open_parquet

        with open_parquet(self.path) as file:
            stored, schema = file.schema_arrow, arrow_schema(fields)
        about = json.loads((stored.metadata or {}).get(b"geo", b"{}"))
        geometry = about.get("primary_column")
        encoding = about.get("columns", {}).get(geometry, {}).get("encoding")
        if encoding != "WKB" or not {*schema.names} <= {*stored.names}:
            yield from self._through_gdal(fields, True, count, progress)
            return
        schema = pa.schema(
            stored.field(f.name) if pa.types.is_timestamp(stored.field(f.name).type) else f
            for f in schema
        )
        with open_parquet(self.path) as file:
            batches = file.iter_batches(_batch_size(), columns=[*schema.names, geometry])
            yield from _parts(batches, schema, geometry, count, progress)


def _batch_size() -> int:
    return min(FEATURES_PER_PART, 65_536)


def _parts(
    stream: Any, schema: pa.Schema, geometry: str | None, count: int, progress: Progress
) -> Iterator[Read]:
    for stored in _gathered(stream, count, progress):
        needed = [*schema.names, *filter(None, [geometry])]
        if any(stored.schema.get_field_index(name) < 0 for name in needed):  # absent, or twice
            return
        columns = pa.table([stored[f.name].cast(f.type) for f in schema], schema=schema)
        try:
            columns.validate(full=True)
        except pa.ArrowInvalid:  # text in an undeclared encoding, which QGIS shows as it can
            return
        yield (
            columns,
            stored[geometry].cast(pa.large_binary()).combine_chunks() if geometry else None,
        )


def _gathered(stream: Any, count: int, progress: Progress) -> Iterator[pa.Table]:
    """One table if `count` is 0. Otherwise several, none of them small."""
    batches, rows = [], 0
    for batch in stream:
        progress.check()
        batches.append(batch)
        rows += len(batch)
        if min(rows, count - rows) >= FEATURES_PER_PART:
            yield pa.Table.from_batches(batches)
            batches, rows, count = [], 0, count - rows
    yield pa.Table.from_batches(batches, None if batches else stream.schema)
