"""Deals rows into partitions, so that all those of one id land in the same partition."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Integers
from ...compiled import kernel
from ...tables.buffers import offsets_and_bytes
from ...tables.categories import spelt_ids
from ...tables.column import Column
from ...tables.numbers import UsualMark
from ..stays.tracks import group_rows

_SCRAMBLE = np.uint64(0x9E37_79B9_7F4A_7C15)
_ZERO, _NINE, _MINUS = b"09-"
_MOST_DIGITS = 18


def plain_ids(column: Column, mark: UsualMark) -> pa.Array:
    """As `to_ids` spells them, and as integers if they are: those are quicker to deal and match."""
    ids = column.values.combine_chunks()
    ids = _as_integers(ids) if column.is_text else ids
    if pa.types.is_integer(ids.type):
        return ids
    spelt, codes = spelt_ids(column, mark)
    return spelt.cast(pa.string()).take(pa.array(codes, mask=codes < 0))


def partition_by_user(
    rows: pa.RecordBatch, id_column: str, partitions: int
) -> list[pa.RecordBatch]:
    """The ids are those of `plain_ids`. The integer 12 and the text "12" go together."""
    if partitions == 1:
        return [rows]
    ids = rows[id_column]
    if pa.types.is_integer(ids.type):
        keys = np.abs(ids.fill_null(0).to_numpy()).astype(np.uint64)
    else:
        keys = np.zeros(len(ids), np.uint64)
        _hash(*offsets_and_bytes(ids), keys)
    if ids.null_count:  # they may be many, and are only counted
        unknown = np.flatnonzero(ids.is_null().to_numpy(zero_copy_only=False))
        keys[unknown] = unknown
    partition = (keys * _SCRAMBLE >> np.uint64(32)) * np.uint64(partitions) >> np.uint64(32)
    order, starts = group_rows(partition, np.ones(len(partition), bool), partitions)
    dealt = rows.take(order)
    return [dealt[start:end] for start, end in pairwise(starts)]


def _as_integers(ids: pa.Array) -> pa.Array:
    """If the text spells them exactly, with no sign and no leading zero."""
    lengths = pc.binary_length(ids)
    padded = pc.and_(pc.starts_with(ids, "0"), pc.greater(lengths, 1))
    is_plain = pc.and_not(pc.ascii_is_decimal(ids), padded)
    if not pc.all(is_plain, skip_nulls=False).as_py() or pc.max(lengths).as_py() > _MOST_DIGITS:
        return ids
    return ids.cast(pa.int64())


@kernel
def _hash(offsets: Integers, text: Integers, keys: Integers) -> None:
    """The integer that each text spells, or else a hash of it."""
    for row in range(len(keys)):
        key = np.uint64(0)
        for index in range(offsets[row], offsets[row + 1]):
            if _ZERO <= text[index] <= _NINE:
                key = key * np.uint64(10) + np.uint64(text[index] - _ZERO)
            elif text[index] != _MINUS:
                key = key * np.uint64(131) + np.uint64(text[index])
        keys[row] = key
