"""Which taps are boardings, which are exits, and which are no ride at all."""

import re
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pandas as pd

from ..arrays import Integers
from ..errors import listed
from ..tables.categories import match_labels, to_labels
from ..tables.column import Column, some_values
from ..tables.names import folded


class TapType(IntEnum):
    BOARDING = 0
    EXIT = 1
    NO_RIDE = 2


_MODE = r"bus|metro|rail|train|tram|subway|ferry|地[铁鐵]|公交|巴士|轨道|捷運"
_BEFORE = rf"(?:(?:{_MODE}|check|tap|touch|tag|swipe|scan|gate|transfer|forced?|auto)[ _-]?){{0,2}}"
_AFTER = r"(?:[ _-][\w -]+| ?\(.*\))?"
_WORDS = {
    TapType.EXIT: r"out|off|exit|alight(?:ing)?|salida|sa[ií]da|sortie|uscita|uit|ausstieg"
    r"|出[站闸閘场場]|下[车車]|降車|하차",
    TapType.BOARDING: r"in|on|entry|enter|entrance|board(?:ing)?|entrada|entr[ée]e|ingresso"
    r"|einstieg|[进進入][站闸閘场場]|上[车車]|乗車|승차",
    # Most are the fare actions of TIDES.
    TapType.NO_RIDE: r"add|top[ _-]?up|(?:auto|re)?load|recharge|recarga|refund|void|purchase|sale"
    r"|new|capture|extend|combine|activate|adjust(?:ment)?|balance|inspection|充值|退款",
}
_PATTERNS = {kind: re.compile(f"{_BEFORE}(?:{words}){_AFTER}") for kind, words in _WORDS.items()}
_PLAIN_RIDE = re.compile(f"{_MODE}|transfer|ride|fare|uso")
_MOST_TYPES = 20
_MOST_UNKNOWN = 0.01  # of the rows


def holds_tap_types(column: Column) -> bool:
    """Whether it names boardings beside exits, or beside other transactions."""
    values = some_values(column) if column.is_text else []
    if len(values) > _MOST_TYPES:
        return False
    kinds = [_type_of(value.as_py()) for value in values]
    known = [kind for kind in kinds if kind is not None]
    return TapType.BOARDING in known and len(set(known)) > 1 and 2 * len(known) > len(kinds)


def tap_types(column: Column, exit_values: Sequence[str]) -> Integers:
    """Each row's `TapType`. Where the user lists the exits, unknown words are boardings."""
    labels = to_labels(column)
    names, kinds = labels.categories, [_type_of(name) for name in labels.categories]
    if exit_values:
        is_exit = match_labels(pd.Categorical(names, names), exit_values) >= 0
        kinds = [
            TapType.EXIT if named else kind if kind is TapType.NO_RIDE else TapType.BOARDING
            for named, kind in zip(is_exit, kinds, strict=True)
        ]
    if TapType.EXIT not in kinds and (exit_values or TapType.NO_RIDE not in kinds):
        raise column.error(
            f"none of its values, such as {listed(names)}, means an exit. List those that do in "
            "EXIT_VALUES."
        )
    unknown = np.append([kind is None for kind in kinds], False)[labels.codes]
    values = listed(pd.unique(labels[unknown]), _MOST_TYPES)
    if unknown.mean() > _MOST_UNKNOWN:
        raise column.error(
            f"{values} could be boardings or exits. Filter out any that are no ride, and list the "
            "exits in EXIT_VALUES: the rest are boardings."
        )
    if unknown.any():
        column.progress.warn(
            f"{column.where}: {unknown.sum():,} rows of an unknown type count as no rides. With "
            "EXIT_VALUES given, they are boardings.",
            private=f"The types are {values}.",
        )
    known = [TapType.NO_RIDE if kind is None else kind for kind in kinds]
    types: Integers = np.array([*known, TapType.BOARDING], np.int8)[labels.codes]
    for kind, meaning in ((TapType.EXIT, "exits, not boardings"), (TapType.NO_RIDE, "no rides")):
        if count := np.count_nonzero((types == kind) & ~unknown):
            values = listed(names[[each is kind for each in kinds]])
            column.progress.note(
                f"{column.where}: {count:,} rows of the type {values} are {meaning}."
            )
    return types


def _type_of(label: str) -> TapType | None:
    word = folded(label)
    found = (kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(word))
    return next(found, TapType.BOARDING if _PLAIN_RIDE.fullmatch(word) else None)
