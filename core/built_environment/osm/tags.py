"""The tag table, which says what each OpenStreetMap feature is, and numbers written in tags."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Floats
from ...errors import InputError, listed
from ...tables.units import metres

LAYERS = ("pois", "roads", "buildings", "landuse", "stations", "bus_stops")
COLUMNS = ("layer", "key", "values", "class")
BARE_TYPES = "fclass"
"""The key of the rows that serve only layers of raw types, such as Geofabrik's. It is no tag."""
SHIPPED_TABLE = Path(__file__).parents[3] / "resources" / "osm_tags.csv"
_LEADING_NUMBER = re.compile(r"\s*(\d{1,9}(?:[.,]\d+)?)", re.ASCII)


@dataclass(frozen=True)
class TagRule:
    layer: str
    key: str
    values: list[str]
    """* stands for any."""
    name: str
    """The class. Empty keeps the feature out of the layer."""
    conditions: dict[str, str]
    """Further tags that the feature must have."""

    @property
    def keys(self) -> list[str]:
        return [self.key, *self.conditions]


def shipped_rules() -> list[TagRule]:
    table = pd.read_csv(SHIPPED_TABLE, dtype=str, keep_default_na=False)
    return tag_rules(table, "The shipped tag table")


def tag_rules(table: pd.DataFrame, where: str) -> list[TagRule]:
    """From a table of text with the columns `COLUMNS`."""
    rules = []
    for row, (layer, key, values, name) in enumerate(table.fillna("").to_numpy(), 1):
        # Spreadsheets put a capital first. Only keys with a prefix, such as ref:INSEE, have any.
        key = key.strip() if ":" in key else key.strip().lower()
        words = re.findall(r"[^\s,;]+", values.lower())
        conditions = dict(word.split("=", 1) for word in words if "=" in word)
        plain = [word for word in words if "=" not in word]
        rule = TagRule(layer.strip().lower(), key, plain, name.strip(), conditions)
        # The keys are written into the configuration of GDAL's reader.
        has_keys = all(re.fullmatch(r"[\w:-]+", each) for each in rule.keys)
        if rule.layer not in LAYERS or not rule.values or not has_keys:
            raise InputError(
                f"{where}, row {row}: it needs a layer ({listed(LAYERS, 6)}), one key such as "
                "'shop', and values separated by spaces, or * for any."
            )
        rules.append(rule)
    return rules


def classify(tags: pa.Table, rules: list[TagRule]) -> pd.DataFrame:
    """`class` and `type` (the tag) of the rows that the rules take in. The first match decides."""
    match, kind = np.full(len(tags), -1), np.empty(len(tags), object)
    encoded = {
        key: pc.dictionary_encode(tags[key]).combine_chunks() for key in {r.key for r in rules}
    }
    for number, rule in enumerate(rules):
        values = encoded[rule.key].dictionary.to_pylist()
        # Of several values, as in "bar;cafe", the first stands for the feature.
        firsts = (value.partition(";")[0].strip().lower() for value in values)
        fits = ["*" in rule.values or first in rule.values for first in firsts]
        if any(fits):
            codes = encoded[rule.key].indices.fill_null(-1).to_numpy()
            is_match = np.array([*fits, False])[codes] & (match < 0)
            for key, value in rule.conditions.items():
                is_match &= pc.equal(tags[key], value).fill_null(False).to_numpy()
            rows = np.flatnonzero(is_match)
            match[rows] = number
            kind[rows] = np.array([f"{rule.key}={value}" for value in values], object)[codes[rows]]
    names = np.array([*(rule.name for rule in rules), ""], object)[match]
    rows = np.flatnonzero(names != "")
    return pd.DataFrame({"class": names[rows], "type": kind[rows]}, rows)


def tag_numbers(tag: pa.ChunkedArray) -> Floats:
    """The number that each value starts with; lengths in feet become metres.

    >>> tag_numbers(pa.chunked_array([["12.13 m", "2,5", "3;4", "10 ft", "tall", None]]))
    array([12.13 ,  2.5  ,  3.   ,  3.048,    nan,    nan])
    """
    encoded = pc.dictionary_encode(tag).combine_chunks()
    numbers = [_leading_number(value) for value in encoded.dictionary.to_pylist()]
    return np.array([*numbers, np.nan])[encoded.indices.fill_null(-1).to_numpy()]


def _leading_number(value: str) -> float:
    if (length := metres(value.partition(";")[0].strip().lower())) is not None:
        return length
    digits = _LEADING_NUMBER.match(value)
    return float(digits[1].replace(",", ".")) if digits else np.nan
