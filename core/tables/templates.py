"""Regular expressions on a long column of numbers or times.

Arrow's own are missing from QGIS on Windows, and Python's take a microsecond a value. But a
million values are written in only a few ways. A value's template has a 9 for each digit, except
for a zero that starts a run of digits: 08:15 becomes 09:99. Python reads each template once, and
what it finds is applied to the values' bytes in bulk.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike

from ..arrays import Array, Integers, Mask
from .buffers import offsets_and_bytes, text_from

_ZERO, _NINE = np.frombuffer(b"09", np.uint8)
_MOST_BYTES = 100  # no number or time has more, and a pattern can backtrack for minutes on an essay


@dataclass(frozen=True)
class Templates:
    """Patterns may tell a leading zero from the other digits, and no digits apart otherwise."""

    text: pa.Array
    """The values, with empty text for NULL and an ellipsis for any that is too long."""
    distinct: list[str]
    codes: Integers
    """Each value's index among the distinct templates."""

    @classmethod
    def of(cls, text: pa.Array) -> "Templates":
        text = text.fill_null("")
        if pc.any(too_long := pc.greater(pc.binary_length(text), _MOST_BYTES)).as_py():
            text = pc.if_else(too_long, "…", text)
        offsets, data = _own_bytes(text)
        is_digit = _is_digit(data)
        continues_run = np.concatenate([[False], is_digit])
        continues_run[offsets] = False
        hidden = is_digit & (continues_run[:-1] | (data != _ZERO))
        encoded = text_from(offsets, np.maximum(data, hidden * _NINE)).dictionary_encode()
        distinct = encoded.dictionary.to_numpy(zero_copy_only=False).tolist()
        return cls(text, distinct, encoded.indices.to_numpy())

    def map(self, read: Callable[[str], Any], dtype: DTypeLike = bool) -> Array:
        """For each value, what `read` makes of its template."""
        return np.array([read(template) for template in self.distinct], dtype)[self.codes]

    def matches(self, pattern: re.Pattern[str]) -> Mask:
        """Which values match as a whole."""
        return self.map(lambda template: pattern.fullmatch(template) is not None)

    def groups(self, pattern: re.Pattern[str]) -> dict[str, pa.Array]:
        """Each named group of the values that match as a whole; empty text for the others."""
        matches = [pattern.fullmatch(template) for template in self.distinct]
        offsets, data = offsets_and_bytes(self.text)
        starts, every_other = offsets[:-1, None], np.arange(0, 2 * len(self.text), 2)
        groups = {}
        for name in pattern.groupindex:
            spans = np.array([_byte_span(match, name) for match in matches], offsets.dtype)
            # As values of their own, the groups alternate with the bytes between them.
            edges = (starts + spans.reshape(-1, 2).take(self.codes, axis=0)).ravel()
            groups[name] = text_from(np.append(edges, offsets[-1:]), data).take(every_other)
        return groups

    def respelt(self, respell: Callable[[str], str]) -> "Templates":
        """The values as `respell` changes their templates. It must keep every digit."""
        distinct = [respell(template) for template in self.distinct]
        if distinct == self.distinct:
            return self
        text = _filled(pa.array(distinct, self.text.type).take(self.codes), self.text)
        return Templates(text, distinct, self.codes)

    def floats(self, respell: Callable[[str], str | None]) -> pa.Array:
        """`respell` gives a template as Arrow reads numbers, or None if it is no number."""
        plain = pa.array([respell(template) for template in self.distinct], self.text.type)
        if not plain.null_count:
            return _as_floats(_filled(plain.take(self.codes), self.text))
        is_number = plain.is_valid().take(self.codes)
        numbers = _filled(plain.take(self.codes).drop_null(), self.text.filter(is_number))
        unknown = pa.nulls(len(self.text), pa.float64())
        return pc.replace_with_mask(unknown, is_number, _as_floats(numbers))

    def first(self, among: Mask) -> str:
        """The first of these values, for a message."""
        return str(self.text[int(among.argmax())].as_py())


def _filled(templates: pa.Array, values: pa.Array) -> pa.Array:
    """The templates with the digits of the values."""
    source, (offsets, data) = _own_bytes(values)[1], _own_bytes(templates)
    filled = data.copy()
    filled[_is_digit(data)] = source[_is_digit(source)]
    return text_from(offsets, filled)


def _as_floats(numbers: pa.Array) -> pa.Array:
    try:
        return numbers.cast(pa.float64())
    except pa.ArrowInvalid:  # out of range, as a code such as 12e3456 is
        return pa.array(map(float, numbers.to_pylist()), pa.float64())


def _own_bytes(text: pa.Array) -> tuple[Integers, Integers]:
    """Without those of the array that it may be a slice of."""
    offsets, data = offsets_and_bytes(text)
    return offsets - offsets[0], data[offsets[0] : offsets[-1]]


def _is_digit(data: Integers) -> Mask:
    return (data >= _ZERO) & (data <= _NINE)


def _byte_span(match: re.Match[str] | None, group: str) -> tuple[int, int]:
    if match is None or match[group] is None:
        return 0, 0
    start, end = (len(match.string[:edge].encode()) for edge in match.span(group))
    return start, end
