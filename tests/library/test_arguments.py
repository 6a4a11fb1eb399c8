"""What a script may pass, and what it is told if it may not."""

import numpy as np
import pandas as pd
import pytest

from urbimetry.core import learning
from urbimetry.core.errors import InputError
from urbimetry.core.growth import ArrayRaster, Grid
from urbimetry.core.mobility import stay_points
from urbimetry.core.tables import TimeRules


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"end_rule": "Outside"}, "end_rule is 'Outside', but takes one of 'inside', 'outside'"),
        ({"distance": "500"}, "distance is '500', but takes a number"),
        ({"time_rules": {}}, "of the type dict, but takes TimeRules"),
        ({"max_gap": 0}, "max_gap is 0. Give a number above zero"),
        ({"distance": -5}, "distance is -5"),
        ({"duration": np.nan}, "duration is nan"),
        ({"time_rules": TimeRules(date_order="dmy")}, "date_order is 'dmy'"),
    ],
)
def test_a_scripts_mistyped_setting_is_refused(settings, message):
    fixes = pd.DataFrame({"user": [1], "time": "2024-03-04 08:00", "x": 1000, "y": 1000})
    with pytest.raises(InputError, match=message):
        stay_points(fixes, **settings)


def test_degrees_are_refused_where_metres_are_needed():
    times = pd.date_range("2024-03-04", periods=3, freq="h")
    fixes = pd.DataFrame({"user": 1, "time": times, "x": [116.3, 116.3001, 116.4], "y": 39.9})
    with pytest.raises(InputError, match="look like degrees"):
        stay_points(fixes)


def test_a_masked_cell_is_nodata():
    grid, masked = Grid(0, 30, 30, 30, 1, 3), np.ma.array([[1, 255, 2]], mask=[[0, 1, 0]])
    assert ArrayRaster(masked, grid).classes().values == (1, 2)


def test_a_class_that_is_a_number_may_be_named_by_it():
    rows = pd.DataFrame({"km": np.arange(200.0), "mode": np.arange(200) // 100})
    model = learning.train_model(rows, target="mode", features=["km"], learner="tree").model
    first, second = (learning.explain_model(rows, model, explained_class=n) for n in (0, 1))
    np.testing.assert_allclose(first.drivers["shap_km"], -second.drivers["shap_km"])
    assert first.drivers["shap_km"].iloc[0] > 0
