"""Which mode each of a survey's answers means."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...arrays import Integers
from ...errors import InputError, listed
from ...privacy import rare_classes
from ...tables.categories import match_labels
from ...tables.names import folded
from ...tables.table import Table

MODES = ("walk", "bicycle", "transit", "car", "taxi")
_WORDS = {
    "walk": "walk walking walked foot pedestrian pie caminando andando pé pied marche fuss",
    "bicycle": "bicycle bike bicycling cycle cycling cyclist bici bicicleta vélo fahrrad",
    "transit": "transit pt public bus brt coach tram streetcar trolleybus metro subway underground "
    "tube rail railway train lrt mrt ferry autobús autobus ônibus tren trem métro metrô bahn öv",
    "car": "car auto automobile drive driver driving drove carpool sov hov van coche carro voiture "
    "pkw",
    "taxi": "taxi táxi cab uber lyft ridehail ridehailing",
    "": "motor moto school escolar company cable",  # a motor cycle or school bus is none of these
}
"""In English, Spanish, Portuguese, French and German."""
_MODE_OF_WORD = {word: mode for mode, words in _WORDS.items() for word in words.split()}
_LEFT_OUT = ("", "none", "other")


def read_modes(trips: Table, field: str, mode_map: Sequence[Sequence[str]]) -> Integers:
    """Each trip's index in `MODES`, or -1."""
    answers = trips.labels(field, known=[answer for answer, _ in mode_map])
    each = pd.Categorical.from_codes(np.arange(len(answers.categories)), answers.categories)
    stated = [*(_stated(answer, mode) for answer, mode in mode_map), None]
    rows = match_labels(each, [answer for answer, _ in mode_map])
    meant = [
        _by_words(a) if stated[row] is None else stated[row]
        for a, row in zip(each, rows, strict=True)
    ]
    modes = np.array([*(MODES.index(mode) if mode else -1 for mode in meant), -1])[answers.codes]

    unknown = [a for a, mode, row in zip(each, meant, rows, strict=True) if not mode and row < 0]
    advice = f"Say in MODE_MAP which of {', '.join(MODES)} or other each means."
    is_unknown = answers.isin(unknown)
    if (modes < 0).all() or 2 * is_unknown.sum() > len(trips):
        raise trips.error(f"{listed(unknown or each, 20)} names no mode. {advice}", field)
    progress, rare = trips.progress, rare_classes(answers, None)
    if unknown:
        progress.warn(
            f"Left out: {is_unknown.sum():,} trips by a mode that is not known. {advice}",
            private=f"They are by {listed(unknown, 20)}.",
        )
    progress.left_out(((modes < 0) & ~is_unknown).sum(), "trips with no mode, or another")
    meanings = zip(each, meant, strict=True)
    taken = [
        f"{a} is {mode}" for a, mode in meanings if mode not in ("", folded(a)) and a not in rare
    ]
    if taken:
        progress.note(f"Of the survey's modes, {', '.join(taken[:30])}.")
    return modes


def _stated(answer: str, mode: str) -> str:
    if folded(mode) in _LEFT_OUT:
        return ""
    if not (meant := _by_words(mode)):
        raise InputError(
            f"MODE_MAP makes '{answer[:60]}' into '{mode[:60]}'. Write one of {', '.join(MODES)}, "
            "or 'other' to leave those trips out."
        )
    return meant


def _by_words(answer: str) -> str:
    """Empty unless its words name one mode. Every trip by transit has its walks."""
    modes = {
        _MODE_OF_WORD[w] for w in re.findall(r"[^\W\d_]+", folded(answer)) if w in _MODE_OF_WORD
    }
    modes -= {"walk"} if "transit" in modes else set()
    return modes.pop() if len(modes) == 1 else ""
