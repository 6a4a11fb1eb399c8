"""Text that a spreadsheet would run as a formula gets an apostrophe, which reading takes off."""

import re
import string

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Mask
from ..buffers import offsets_and_bytes
from ..templates import Templates

# Also apostrophes, so that a value which already looks guarded comes back as it was.
_IGNORED_AT_START = string.whitespace + "'"
_SIGNS = np.frombuffer(b"=@+-", np.uint8)
_MAY_START = np.isin(np.arange(256), [*_SIGNS, *_IGNORED_AT_START.encode()])
_HARMLESS = re.compile(r"[+-][\d .,:]*([eE][+-]?\d+)?%?\s*|-+\s*")
_ODS_FORMULA = "of:="


def guarded(text: pa.Array) -> pa.Array:
    """For a CSV. Signed numbers, such as -5 and +44 20, stay as they are."""
    rows = _starts_with_any(text, _MAY_START)
    if not rows.any():
        return text
    return _with_apostrophes(text, _among(rows, _is_formula(text.filter(rows))))


def guarded_for_ods(text: pa.Array) -> pa.Array:
    """GDAL writes every other text to a workbook as text."""
    return _with_apostrophes(text, _is_ods_formula(text))


def unguarded(table: pa.Table) -> pa.Table:
    for index, field in enumerate(table.schema):
        if field.type == pa.string():
            chunks = pa.chunked_array(map(_unguarded, table[index].chunks), field.type)
            table = table.set_column(index, field, chunks)
    return table


def _unguarded(text: pa.Array) -> pa.Array:
    rows = _starts_with_any(text, np.arange(256) == ord("'"))
    if not rows.any():
        return text
    quoted = text.filter(rows)
    rows = _among(rows, _is_formula(quoted) | _is_ods_formula(quoted))
    return pc.if_else(pa.array(rows), pc.utf8_slice_codeunits(text, 1), text)


def _is_formula(text: pa.Array) -> Mask:
    bare = pc.ascii_ltrim(text, _IGNORED_AT_START)
    signed = _starts_with_any(bare, np.isin(np.arange(256), _SIGNS))
    return signed & ~Templates.of(bare).matches(_HARMLESS)


def _is_ods_formula(text: pa.Array) -> Mask:
    starts = pc.starts_with(pc.ascii_ltrim(text, "'"), _ODS_FORMULA).fill_null(False)
    found: Mask = starts.to_numpy(zero_copy_only=False)
    return found


def _starts_with_any(text: pa.Array, is_wanted: Mask) -> Mask:
    """`is_wanted` has an entry for each byte."""
    offsets, data = offsets_and_bytes(text)
    if not len(data):
        return np.zeros(len(text), bool)
    found: Mask = is_wanted[data.take(offsets[:-1], mode="clip")] & (np.diff(offsets) > 0)
    return found


def _among(rows: Mask, chosen: Mask) -> Mask:
    among = rows.copy()
    among[rows] = chosen
    return among


def _with_apostrophes(text: pa.Array, rows: Mask) -> pa.Array:
    if not rows.any():
        return text
    return pc.if_else(pa.array(rows), pc.binary_join_element_wise("'", text, ""), text)
