"""Columns as text, by means that every build of Arrow has."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def as_text(values: pa.Array) -> pa.Array:
    if getattr(values.type, "tz", None):  # on Windows, Arrow knows no time zone, not even UTC
        return iso_text(pd.DatetimeIndex(values.to_pandas()))
    return values.cast(pa.string())


def empty_as_null(text: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(text, ""), None, text)


def normalised(text: pa.Array) -> pa.Array:
    """With plain characters for full-width digits, no-break spaces and the like."""
    return text if pc.all(pc.string_is_ascii(text)).as_py() else pc.utf8_normalize(text, "NFKC")


def lower_case(values: pa.Array) -> pa.Array:
    """As normalised, trimmed text in lower case."""
    return pc.utf8_lower(pc.utf8_trim_whitespace(normalised(as_text(values))))


def iso_text(stamps: pd.DatetimeIndex) -> pa.Array:
    """To the millisecond, each with its own offset from UTC if it has one."""
    local = stamps.tz_localize(None).round("ms").as_unit("ms")
    text = pc.replace_substring(pa.array(local).cast(pa.string()), " ", "T")
    if stamps.tz is None:
        return text
    minutes = np.nan_to_num((local - stamps.tz_convert(None)).total_seconds() / 60).round()
    offsets, codes = np.unique(minutes.astype(int), return_inverse=True)
    suffixes = [f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in offsets]
    return pc.binary_join_element_wise(text, pa.array(suffixes, pa.string()).take(codes), "")
