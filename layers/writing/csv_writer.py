"""Writes CSV files through Arrow, which is several times quicker than GDAL."""

import codecs
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from ...core.progress import Progress
from ...core.tables.files.formulas import guarded
from ...core.threads import stream

_ROWS_PER_TASK = 25_000


def write_csv(path: Path, names: list[str], parts: Iterable[pa.Table], progress: Progress) -> None:
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # Excel needs the mark to see UTF-8
        file.write(_lines(pa.record_batch([[name] for name in names], names)))
        for part in parts:
            file.writelines(stream(_lines, part.to_batches(_ROWS_PER_TASK), progress.part(0, 0)))


def _lines(batch: pa.RecordBatch) -> pa.Buffer:
    cells = pa.record_batch([_cells(column) for column in batch.columns], batch.schema.names)
    with suppress(pa.ArrowInvalid):  # raised if any cell needs quotes
        return _encoded(cells, "none")
    return _encoded(cells, "needed")


def _encoded(cells: pa.RecordBatch, quoting: str) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    csv.write_csv(cells, sink, csv.WriteOptions(include_header=False, quoting_style=quoting))
    return sink.getvalue()


def _cells(values: pa.Array) -> pa.Array:
    if pa.types.is_string(values.type):
        return guarded(values)
    if pa.types.is_binary(values.type):
        return pa.array(
            [None if blob is None else blob.hex() for blob in values.to_pylist()], "string"
        )
    if pa.types.is_boolean(values.type) or pa.types.is_floating(values.type):
        with suppress(pa.ArrowInvalid):  # Arrow would write 53033000100 as 5.30330001e+10
            return values.cast(pa.int64())
    return values
