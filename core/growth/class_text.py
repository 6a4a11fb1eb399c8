"""Classes, transitions and totals as users type them."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from ..arrays import Mask
from ..errors import InputError, listed
from .cover import LARGEST_VALUE, MOST_CLASSES, Scheme

_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,.' ])\d{3}(\1\d{3})*")


TypedRows = Sequence[Sequence[object]]


def urban_values(classes: str | Sequence[int]) -> list[int]:
    """The raster values in a list such as "21, 22"."""
    text = classes if isinstance(classes, str) else " ".join(map(str, classes))
    words = re.findall(r"[^\s,;、]+", unicodedata.normalize("NFKC", text))
    values = list(dict.fromkeys(_whole_number(word, "URBAN_CLASSES") for word in words))
    if len(values) > MOST_CLASSES or (text.strip() and not values):
        raise InputError(
            f"URBAN_CLASSES lists {len(values):,} classes. Give 1 to {MOST_CLASSES}, or clear it."
        )
    return values


def allowed_transitions(rows: TypedRows, scheme: Scheme) -> Mask:
    """By state of origin and of destination. No rows allow everything."""
    allowed = np.full((len(scheme), len(scheme)), not rows)
    for row in rows:
        allowed[tuple(_state(text, "ALLOWED", scheme) for text in row)] = True
    return allowed


def state_totals(rows: TypedRows, scheme: Scheme) -> dict[int, int]:
    """From rows of a class and its cells. The urban classes' add up."""
    totals: dict[int, int] = {}
    values = [_whole_number(value, "DEMAND_TABLE") for value, _ in rows]
    if len(set(values)) < len(values):
        raise InputError(f"DEMAND_TABLE names a class twice: {listed(values, 50)}. Keep one row.")
    for value, given in rows:
        text = unicodedata.normalize("NFKC", str(given))
        digits = re.sub(r"\D", "", text) if _IN_THOUSANDS.fullmatch(text) else text
        state, cells = _state(value, "DEMAND_TABLE", scheme), _whole_number(digits, "DEMAND_TABLE")
        if cells < 0:
            raise InputError(f"DEMAND_TABLE holds {cells:,}. Give totals, not changes.")
        totals[state] = totals.get(state, 0) + cells
    return totals


def _state(text: object, parameter: str, scheme: Scheme) -> int:
    value = _whole_number(text, parameter)
    if value not in scheme.classes:
        raise InputError(
            f"{parameter} names class {value}, but there are only {listed(scheme.classes, 50)}."
        )
    return scheme.state(value)


def _whole_number(given: object, parameter: str) -> int:
    text = str(given)
    try:
        number = float(text)
    except ValueError:
        number = np.nan
    if not (number.is_integer() and abs(number) <= LARGEST_VALUE):
        raise InputError(
            f"{parameter} holds '{text[:60]}', where it needs a whole number of up to nine digits."
        )
    return int(number)
