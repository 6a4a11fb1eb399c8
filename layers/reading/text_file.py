"""Reads a CSV in bulk: one opened as a plain table, or one added as a delimited text layer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from qgis.core import QgsField, QgsProviderRegistry, QgsVectorLayer

from ...core.errors import InputError
from ...core.progress import Progress
from ...core.tables.files.delimited import file_encoding, find_layout, read_delimited
from ...core.tables.files.encodings import UTF_8
from ...core.tables.files.layout import Layout
from ...core.threads import cancellable
from ..fields import DATETIME, TEXT, Read, arrow_schema, type_of_qgis
from ..wkb import Shapes
from .plain_file import PlainFile, shows_its_file

MOST_BYTES = 20e9
# Options of a delimited text layer that change no value, or that the reading below follows.
_FOLLOWED = {"crs", "delimiter", "detectTypes", "geomType", "maxFields", "skipLines", "type"}
_FOLLOWED |= {"spatialIndex", "subsetIndex", "watchFile", "xField", "yField"}


@dataclass(frozen=True)
class TextFile:
    path: Path
    chosen_encoding: str = UTF_8
    """In the layer's properties. UTF-8 is also what QGIS assumes where nobody chose."""

    @classmethod
    def behind(cls, layer: QgsVectorLayer | None) -> "TextFile | None":
        """None unless the layer is a whole CSV as QGIS opens one: no types and no geometry."""
        file = PlainFile.behind(layer)
        if layer is None or file is None or file.format != "CSV" or layer.isSpatial():
            return None
        untyped = all(type_of_qgis(field) is TEXT for field in layer.fields().toList())
        return cls(file.path, file.encoding) if untyped else None

    @cached_property
    def encoding(self) -> str:
        if (size := self.path.stat().st_size) > MOST_BYTES:
            raise InputError(
                f"'{self.path.name}' holds {size / 1e9:,.0f} GB of text; the limit is "
                f"{MOST_BYTES / 1e9:.0f} GB. Split it, for example by day."
            )
        return file_encoding(self.path) if self.chosen_encoding == UTF_8 else self.chosen_encoding

    def layout(self, wanted: Sequence[str]) -> Layout:
        return find_layout(self.path, wanted, self.encoding)

    def read(self, layout: Layout, names: Sequence[str] | None, progress: Progress) -> pa.Table:
        return cancellable(lambda: read_delimited(self.path, layout, names, progress), progress)


def read_text_layer(
    layer: QgsVectorLayer | None, fields: list[QgsField], geometry: bool, progress: Progress
) -> Read | None:
    """A delimited text layer with the types that QGIS gave it. None where only QGIS can read it."""
    if layer is None or layer.providerType() != "delimitedtext" or not shows_its_file(layer):
        return None
    parts = QgsProviderRegistry.instance().decodeUri("delimitedtext", layer.source())
    options = dict(unquote(entry).split("=", 1) for entry in parts.get("openOptions") or [])
    xy = [options.get("xField"), options.get("yField")] if geometry else []
    if not (options.keys() <= _FOLLOWED and all(xy)):
        return None
    with suppress(InputError, pa.ArrowInvalid, pa.ArrowNotImplementedError, KeyError):
        file = TextFile(Path(parts["path"]))
        layout = file.layout(layer.fields().names())
        names = dict.fromkeys([*(field.name() for field in fields), *filter(None, xy)])
        text = file.read(layout, list(names), progress)
        if layout.names == layer.fields().names() and len(text) == layer.featureCount():
            columns = [_typed(text[field.name()], field) for field in fields]
            points = [text[name].cast(pa.float64()).to_numpy() for name in xy]
            wkb = Shapes.of(np.column_stack(points), "").wkb if geometry else None
            return pa.table(columns, schema=arrow_schema(fields)), wkb
    return None


def _typed(text: pa.ChunkedArray, field: QgsField) -> pa.ChunkedArray:
    kind = type_of_qgis(field)
    if kind is DATETIME:
        return pc.replace_substring(text.cast(pa.timestamp("ms")).cast(pa.string()), " ", "T")
    return text.cast(kind.arrow)
