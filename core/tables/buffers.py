"""The bytes behind a column of text or binary values, for work that needs no Python objects."""

import numpy as np
import pyarrow as pa

from ..arrays import Integers


def offsets_and_bytes(values: pa.Array) -> tuple[Integers, Integers]:
    """Where each value starts, and then where the last one ends; and the bytes."""
    _, offsets, data = values.buffers()
    large = values.type in (pa.large_string(), pa.large_binary())
    offsets = np.frombuffer(offsets, np.int64 if large else np.int32)
    return offsets[values.offset :][: len(values) + 1], np.frombuffer(data or b"", np.uint8)


def text_from(offsets: Integers, data: Integers) -> pa.Array:
    """The inverse of `offsets_and_bytes`, for text with no NULLs."""
    kind = pa.large_string() if offsets.dtype == np.int64 else pa.string()
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(kind, len(offsets) - 1, buffers)
