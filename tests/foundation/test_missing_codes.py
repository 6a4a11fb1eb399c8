"""Codes for "missing", told from real negatives and real nines."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run
from support.probe import copy
from urbimetry.core.tables.missing_codes import likely_codes

RANDOM = np.random.default_rng(0)
AGES = RANDOM.integers(5, 86, 500)
SCALE = RANDOM.integers(1, 6, 500)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (AGES, [-9, -8, -7]),
        (AGES, [999]),
        (SCALE, [-2, -1]),
        (SCALE, [98, 99]),
        (SCALE, [77, 88]),
        (AGES + 13, [-2]),
        (np.append(AGES - 4, [0] * 200), [-1]),
        (RANDOM.poisson(1.2, 500), [-1]),
        (RANDOM.normal(0, 20, 500), [-999]),
        (RANDOM.normal(50, 9, 500), [-99.9]),
        (RANDOM.lognormal(10, 0.7, 500), [-666666666, 9999999]),
    ],
)
def test_a_code_that_stands_apart_is_found(values, codes):
    assert likely_codes(np.append(values, np.repeat(codes, 8)).astype(float)) == codes


@pytest.mark.parametrize(
    "values",
    [
        np.round(RANDOM.normal(8, 6, 500)),  # degrees Celsius
        RANDOM.integers(-2, 3, 500),
        RANDOM.choice([-1, 1], 500),
        RANDOM.integers(0, 100, 500),
        np.append(AGES, [88, 92, 97, 99]),
        RANDOM.choice([199, 299, 499, 999], 500),
        RANDOM.integers(1, 10, 500),
    ],
)
def test_real_negatives_and_real_nines_stay(values):
    assert likely_codes(values.astype(float)) == []


@given(st.integers(0, 10_000), st.integers(-50, 1200), st.integers(1, 300))
def test_a_rounded_bell_curve_has_no_long_code(seed, mean, spread):
    values = np.round(np.random.default_rng(seed).normal(mean, spread, 400))
    assert not [code for code in likely_codes(values) if abs(code) > 9]


@pytest.mark.parametrize(
    ("setting", "unknown"),
    [("", [-9]), ("none", []), ("AGE: none", []), ("other: none", [-9]), ("age: 40, -9", [-9, 40])],
)
def test_the_user_overrules_the_values(setting, unknown):
    ages = [-9, *range(20, 60)]
    found = frame(copy(layer({"age": ages}), FIELDS=["age"], MISSING_VALUES=setting))
    assert list(found.age[found.total.isna()]) == unknown


def test_a_setting_with_no_code_is_refused():
    with pytest.raises(QgsProcessingException, match="MISSING_VALUES: 'age:' names no code"):
        copy(layer({"age": [1]}), MISSING_VALUES="age:")


def test_optimas_minus_one_is_no_class_and_is_counted(data):
    fields = {"TARGET": "Choice", "FEATURES": ["TimePT", "TimeCar"], "LEARNER": 6}
    result = run("trainmodel", log := Log(), INPUT=data / "optima/optima.csv", **fields)
    assert [name for name in frame(result["OUTPUT"]) if "p_" in name] == ["p_0", "p_1", "p_2"]
    assert "Left out: 359 rows with no target" in log.text
