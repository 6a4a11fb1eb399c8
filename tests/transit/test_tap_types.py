"""Boardings, exits, and transactions that are no ride."""

import pytest
from qgis.core import QgsProcessingException

from support.transit import chains, network, taps

ROWS = [("a", "08:00", "1", "A"), ("a", "08:10", "1", "D"), ("b", "08:20", "1", "B")]


def statuses(types, name="kind", **parameters):
    return list(chains(**network(), **taps(*ROWS, **{name: types}), **parameters)["OUTPUT"].status)


@pytest.mark.parametrize(
    "types",
    [
        ["Enter", "Transfer exit", "Add"],
        ["地铁入站", "地铁出站", "充值"],
        ["Tap on", "Tap off", "Top-up"],
        ["ENTRADA", "SALIDA", "RECARGA"],
    ],
)
def test_known_words_need_no_setting(types):
    assert statuses(types) == ["placed", "exit of a ride", "not a ride"]


def test_an_unknown_word_is_not_taken_for_a_boarding():
    types = ["in", "out", "gift"]
    with pytest.raises(QgsProcessingException, match="'gift' could be boardings or exits"):
        statuses(types)
    assert statuses(types, EXIT_VALUES="out")[2] != "not a ride"


def test_a_direction_of_in_and_out_is_no_tap_type():
    assert "exit of a ride" not in statuses(["in", "out", "in"], "direction")
