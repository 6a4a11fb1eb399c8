"""Deals rows into shares, so that all those of one id land in the same share."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Integers
from ..compiled import kernel
from ..tables.buffers import offsets_and_bytes
from .tracks import group_rows

_SCRAMBLE = np.uint64(0x9E37_79B9_7F4A_7C15)
_ZERO, _NINE, _POINT, _COMMA = b"09.,"
_MOST_DIGITS = 18


def deal(rows: pa.RecordBatch, id_column: str, shares: int) -> list[pa.RecordBatch]:
    """The ids are integers or text. 12, "12" and " 12.0" share, as `to_ids` makes them one."""
    if shares == 1:
        return [rows]
    ids = rows[id_column]
    if pa.types.is_integer(ids.type):
        keys = np.abs(ids.fill_null(0).to_numpy()).astype(np.uint64)
    else:
        keys = np.zeros(len(ids), np.uint64)
        if not pc.all(pc.string_is_ascii(ids)).as_py():
            ids = pc.utf8_normalize(ids, "NFKD")
        _hash(*offsets_and_bytes(pc.utf8_trim_whitespace(ids).cast(pa.string())), keys)
    if ids.null_count:  # they may be many, and are only counted
        unknown = np.flatnonzero(ids.is_null().to_numpy(zero_copy_only=False))
        keys[unknown] = unknown
    share = (keys * _SCRAMBLE >> np.uint64(32)) * np.uint64(shares) >> np.uint64(32)
    order, starts = group_rows(share, np.ones(len(share), bool), shares)
    dealt = rows.take(order)
    return [dealt[start:end] for start, end in pairwise(starts)]


def compact(ids: pa.Array) -> pa.Array:
    """Text as integers, if they spell it exactly: those are quicker to deal, store and match."""
    numbers = np.zeros(len(ids), np.int64)
    if ids.null_count or not _read_integers(*offsets_and_bytes(ids.cast(pa.string())), numbers):
        return ids
    return pa.array(numbers)


@kernel
def _read_integers(offsets: Integers, text: Integers, numbers: Integers) -> bool:
    for row in range(len(numbers)):
        start, end = offsets[row], offsets[row + 1]
        if not 0 < end - start <= _MOST_DIGITS or (text[start] == _ZERO and end - start > 1):
            return False
        number = 0
        for place in range(start, end):
            if not _ZERO <= text[place] <= _NINE:
                return False
            number = 10 * number + text[place] - _ZERO
        numbers[row] = number
    return True


@kernel
def _hash(offsets: Integers, text: Integers, keys: Integers) -> None:
    """The integer that each text spells, or else a hash of it."""
    for row in range(len(keys)):
        start, end = offsets[row], offsets[row + 1]
        last = end - 1
        while last > start and text[last] == _ZERO:
            last -= 1
        if start < last >= end - 3 and (text[last] == _POINT or text[last] == _COMMA):
            end = last
        key = np.uint64(0)
        for place in range(start, end):
            if _ZERO <= text[place] <= _NINE:
                key = key * np.uint64(10) + np.uint64(text[place] - _ZERO)
            elif text[place] > _NINE:  # not a sign, a space or a mark between thousands
                key = key * np.uint64(131) + np.uint64(text[place])
        keys[row] = key
