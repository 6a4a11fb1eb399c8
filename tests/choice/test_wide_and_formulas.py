import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run
from support.choices import fitted, made_up
from urbimetry.core.choice.data.alternatives import parse_nests
from urbimetry.core.choice.data.pairing import pair_columns
from urbimetry.core.choice.data.wide import read_choices
from urbimetry.core.choice.formula import field_or_formula, parse_formula
from urbimetry.core.choice.scenario import parse_scenario, parse_shares
from urbimetry.core.errors import InputError
from urbimetry.core.progress import Progress

SURVEY = {"mode": ["car", "Bus", "bus"], "car_time": [1, 2, 3], "bus_time": [4, 5, 6]}


def to_long(columns, log=None, **parameters):
    result = run("widetolong", log, INPUT=layer(columns), CHOICE_FIELD="mode", **parameters)
    return frame(result["OUTPUT"])


@pytest.mark.parametrize(
    "names",
    [
        ("car_time", "bus_time"),
        ("time.car", "time.bus"),
        ("timeCar", "timeBUS"),
        ("CAR time", "time - Bus"),
    ],
)
def test_columns_are_paired_by_name(names):
    found = to_long({"mode": ["car", "bus"], names[0]: [1, 2], names[1]: [4, 5], "car_age": [8, 9]})
    assert found.to_dict("list") == {
        "mode": ["car", "car", "bus", "bus"],
        "car_age": [8, 8, 9, 9],
        "observation": [1, 1, 2, 2],
        "alternative": ["bus", "car", "bus", "car"],
        "chosen": [0, 1, 1, 0],
        "available": [1, 1, 1, 1],
        "time": [4, 1, 5, 2],
    }


def test_numbered_alternatives_are_paired():
    found = to_long({"mode": [1, 12], "price1": [1, 2], "price12": [4, 5]})
    assert list(found.price) == [1, 4, 2, 5]


def test_columns_may_be_named_after_the_codes():
    found = to_long(
        {"mode": [1, 2], "time1": [1, 2], "time2": [4, 5]},
        ALTERNATIVES="1 = car, driver; 2 = bus, 3 = rail",
    )
    assert list(found.time.dropna()) == [1, 4, 2, 5]
    assert list(found.alternative[:2]) == ["car, driver", "bus"]


def test_names_that_a_shapefile_cut_are_paired():
    columns = {"mode": ["car", "transit"], "car_time": 1, "transit_ti": 2, "car_availa": [1, 0]}
    found = to_long(columns | {"cost_car": 3, "cost_trans": 4})
    assert (list(found.time[:2]), list(found.cost[:2])) == ([1, 2], [3, 4])
    assert list(found.available) == [1, 1, 0, 1]


def test_a_word_beside_numbers_is_unknown():
    found = to_long(SURVEY | {"bus_time": ["no bus", "5", "6"]})
    np.testing.assert_equal(found.time.to_numpy(), [np.nan, 1, 5, 2, 6, 3])
    assert list(found.available) == [0, 1, 1, 1, 1, 1]


def test_a_variable_may_share_its_name_with_an_alternative():
    columns = {"mode": ["walk", "bus"], "bus_walk": [1, 2], "walk_walk": [4, 5], "bus_time": [0, 0]}
    assert list(to_long(columns).walk) == [1, 4, 2, 5]


def test_unlisted_and_missing_choices_are_counted():
    log = Log()
    found = to_long(SURVEY | {"mode": [2, 0, None]}, log, ALTERNATIVES="1 = bus, 2 = car")
    assert list(found.chosen) == [0, 1]
    assert "1 rows with no choice" in log.text
    assert "1 rows whose choice is no listed alternative ('0')" in log.text


def test_availability_comes_from_its_column_or_from_blanks():
    found = to_long(SURVEY | {"bus_av": ["no", "yes", "yes"], "car_time": [1, None, 3]})
    assert list(found.available) == [0, 1, 1, 0, 1, 1]


def test_a_missing_column_is_null_unless_zero_is_asked_for():
    given = {"COLUMNS": ["wait", "bus", "headway / 2"]}
    survey = SURVEY | {"headway": [10, 20, 30]}
    np.testing.assert_equal(to_long(survey, **given).wait.to_numpy()[:2], [5, np.nan])
    assert list(to_long(survey, **given, ABSENT=1).wait[:2]) == [5, 0]


def test_variables_of_words_stay_words():
    found = to_long(SURVEY | {"bus_seat": ["hard"] * 3, "car_seat": ["soft"] * 3})
    assert list(found.seat[:2]) == ["hard", "soft"]


def test_a_geopackage_gets_every_row_and_keeps_the_source_id(city):
    wide, long = frame(city / "choice_survey.gpkg"), frame(city.result("widetolong")["OUTPUT"])
    answered = wide[wide["mode"].notna()]
    assert list(long.source_fid) == list(np.repeat(answered.fid, 3))
    assert list(long.geometry[::3]) == list(answered.geometry)


@pytest.mark.parametrize(
    ("extra", "parameters", "message"),
    [
        ({}, {"ALTERNATIVES": "1 = bus, 2 = car"}, "lists '1', '2', but the choices are"),
        ({}, {"ALTERNATIVES": "bus = a, bus = b, car"}, "each value once"),
        ({}, {"ALTERNATIVES": "car = Car, driver, bus = Bus"}, "gives 'driver' no value"),
        ({}, {"COLUMNS": ["cost", "tram", "1"]}, "no alternative 'tram'"),
        ({}, {"COLUMNS": ["cost", "bus", "fare"]}, "no field 'fare'"),
        ({"time_bus": [1, 2, 3]}, {}, "Both 'bus_time' and 'time_bus'"),
        ({"CarAvail": [1, 2, 3]}, {}, "availability of 'car' holds '2', '3'"),
    ],
)
def test_faults_are_named(extra, parameters, message):
    with pytest.raises(QgsProcessingException, match=message):
        to_long(SURVEY | extra, **parameters)


VALUES = {
    "a": np.array([1.0, 4.0, np.nan]),
    'a "b", c': np.array([2.0, 2.0, 2.0]),
    "人口": np.array([1.0, 0.0, 1.0]),
    "kind": pd.Categorical(["It's", "b", None]),
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-a ^ 2 + 1 / 2", [-0.5, -15.5, np.nan]),
        ('SQRT(a) * "a ""b"", c"', [2, 4, np.nan]),
        ("ln(exp(人口))", [1, 0, 1]),
        ("a >= 4 OR not 人口 = 0", [1, 1, np.nan]),
        ("a not in (1, 2)", [0, 1, np.nan]),
        ("kind = 'it''s'", [1, 0, np.nan]),
        ("007", [7, 7, 7]),
    ],
)
def test_formulas_by_hand(text, expected):
    np.testing.assert_allclose(parse_formula(text)(VALUES, 3), expected)


@pytest.mark.parametrize(
    "text", ["print(1)", "a.real", "a[0]", "a if a else 1", "'x' * 9", "a # b", "--a", ""]
)
def test_a_formula_can_only_calculate(text):
    with pytest.raises(InputError, match="neither a field nor a formula"):
        parse_formula(text)


PIECES = [
    *"()+-*/^=<>,;:%'\"\\.x\n ",
    "a",
    "cost",
    "of",
    "car",
    "in",
    "ln",
    "1",
    "9e999",
    "where",
    "bus",
]
MODEL = fitted(made_up(50)).model


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=9), st.sampled_from(["", " "])
)
def test_any_text_is_read_or_refused_clearly(pieces, gap):
    text = gap.join(pieces)
    with contextlib.suppress(InputError):
        assert all(change.field in ("cost", "time") for change in parse_scenario(text, MODEL))
    with contextlib.suppress(InputError):
        assert parse_shares(f"bus = 1; {text}", ["bus", "car"]).keys() == {"bus", "car"}
    with contextlib.suppress(InputError):
        assert all(len(nest) == 2 for nest in parse_nests(text, ["bus", "car", "a"]).values())
    with contextlib.suppress(InputError):
        choices = read_choices(pd.Categorical(["bus", "car"]), f"bus = 1\n{text}", Progress())
        assert choices.alternatives[choices.chosen[0]] == "1"
        pair_columns(["a_1", text], choices.codes, [[text, text, text]], Progress())
    with contextlib.suppress(InputError):
        formula = parse_formula(field_or_formula(text, ["A", "COST"]))
        values = dict.fromkeys(formula.numbers, np.ones(1))
        assert formula.words or formula(values, 1).shape == (1,)
