import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run
from support.contract import inputs_of
from support.reports import words_of
from support.timetables import TUESDAY, every, places, streets, timetable
from urbimetry.core.accessibility.inequality import spread_over

CUMULATIVE, EXPONENTIAL, CATCHMENT, NEAREST = range(4)


def on_foot(log=None, **parameters):
    """Three zones along a street, 10 and 30 minutes apart, and one far from it."""
    zones = places(
        [(0, 0), (800, 0), (3200, 0), (0, 9000)],
        jobs=[100, 0, 600, 5000],
        people=[10, 30, 60, 7],
        side=["west", "west", "east", "east"],
    )
    usual = {"ZONES": zones, "OPPORTUNITIES": ["jobs"], "POPULATION_FIELD": "people", "MODE": 1}
    return run(
        "accessibility", log, **usual | {"ROADS": streets([[(0, 0), (4000, 0)]])} | parameters
    )


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"CUTOFF": 30}, [100, 700, 600]),
        ({"CUTOFF": 29.99}, [100, 100, 600]),
        ({"CUTOFF": 40, "MAX_MINUTES": 20}, [700, 700, 700]),
        ({"MEASURE": EXPONENTIAL, "CUTOFF": 10}, [100 + 600 / 16, 50 + 75, 100 / 16 + 600]),
        (
            {"MEASURE": EXPONENTIAL, "DECAY": 0.1, "MAX_MINUTES": 35, "CUTOFF": 5},
            [100, 100 / math.e + 600 / math.e**3, 600],
        ),
        ({"MEASURE": CATCHMENT, "CUTOFF": 30}, [100 / 40, 100 / 40 + 600 / 90, 600 / 90]),
        ({"MEASURE": NEAREST}, [0, 10, 0]),
        ({"MEASURE": NEAREST, "MAX_MINUTES": 9, "CUTOFF": 5}, [0, np.nan, 0]),
    ],
)
def test_each_measure_by_hand(parameters, expected):
    found = frame(on_foot(log := Log(), **parameters)["OUTPUT"])
    np.testing.assert_allclose(found.access_jobs, [*expected, np.nan])
    assert "1 zones over 1,000 m from any usable street" in log.text


def test_destinations_count_one_each_or_by_their_own_field():
    schools = places([(400, 0), (1200, 0), (4000, 0)], seats=[50, None, 200])
    found = frame(on_foot(DESTINATIONS=schools, OPPORTUNITIES=None, CUTOFF=15)["OUTPUT"])
    assert found.access_count[:3].tolist() == [2, 2, 1]
    for name in ("OPPORTUNITIES", "DESTINATION_OPPORTUNITIES"):
        found = frame(on_foot(DESTINATIONS=schools, CUTOFF=15, **{name: ["seats"]})["OUTPUT"])
        assert found.access_seats[:3].tolist() == [50, 50, 200]


@pytest.mark.parametrize(("measure", "expected"), [(CUMULATIVE, 0), (NEAREST, np.nan)])
def test_opportunities_that_lie_only_beyond_the_streets_are_out_of_reach(
    tmp_path, measure, expected
):
    zones = places([(0, 0), (800, 0), (0, 9000)], jobs=[0, 0, 5], people=9)
    found = frame(on_foot(ZONES=zones, MEASURE=measure, REPORT=tmp_path / "r.html")["OUTPUT"])
    np.testing.assert_equal(found.access_jobs.to_numpy(float), [expected, expected, np.nan])


def test_the_report_weighs_zones_by_their_people(tmp_path):
    result = on_foot(CUTOFF=30, GROUP_FIELD="side", REPORT=tmp_path / "report.html")
    assert result["MEAN"] == pytest.approx(580)
    assert result["GINI"] == pytest.approx((3 * 600 + 6 * 500 + 18 * 100) / 100 / 580)
    text = words_of(result["REPORT"])
    assert "west 40 550" in text
    assert "7 people (6.5%) could not be routed" in text


@given(st.lists(st.tuples(st.integers(1, 50), st.integers(0, 9)), min_size=2, max_size=12))
def test_inequality_equals_that_of_the_people_one_by_one(zones):
    values, people = np.array([*zones, (3, 1)], float).T
    each = np.sort(values.repeat(10 * people.astype(int)))
    found, tenth = spread_over(values, people), len(each) // 10
    assert found["gini"] == pytest.approx(
        np.abs(each[:, None] - each).mean() / 2 / each.mean(), abs=1e-9
    )
    assert found["palma"] == pytest.approx(each[-tenth:].sum() / each[: 4 * tenth].sum())
    assert found["median"] in each[len(each) // 2 - 1 : len(each) // 2 + 1]


def test_a_scenario_gives_before_after_and_the_change(tmp_path):
    today = every(10, "a", {"A": 0, "B": 10})
    feeds = {
        "GTFS": timetable(tmp_path / "today.zip", today),
        "SCENARIO_GTFS": timetable(tmp_path / "plan.zip", every(10, "b", {"B": 0, "C": 10})),
    }
    zones = places("ABC", jobs=[1, 20, 300], people=[10, 20, 70])
    given = {"OPPORTUNITIES": ["jobs"], "POPULATION_FIELD": "people", "DATE": TUESDAY}
    result = run("accessibility", ZONES=zones, **feeds, **given, REPORT=tmp_path / "report.html")
    found = frame(result["OUTPUT"])[["access_jobs", "scenario_jobs", "change_jobs"]]
    assert found.to_numpy().tolist() == [[21, 1, -20], [20, 320, 300], [300, 300, 0]]
    assert "lacks 1 of today's 1 lines" in words_of(result["REPORT"])
    assert "Gain 20 20.0% 300" in words_of(result["REPORT"])


@pytest.mark.parametrize("measure", range(4))
def test_routing_gives_what_its_saved_matrix_gives(city, measure):
    inputs = inputs_of("accessibility", city) | {"MEASURE": measure, "CUTOFF": 22}
    routed = frame(run("accessibility", **inputs)["OUTPUT"])
    given = frame(
        run("accessibility", **inputs, MATRIX=city.result("traveltimes")["OUTPUT"])["OUTPUT"]
    )
    np.testing.assert_allclose(routed.access_jobs, given.access_jobs)


def test_belo_horizontes_published_values_come_out(data, tmp_path):
    folder = data / "access_belo_horizonte"
    pd.read_csv(folder / "travel_matrix.csv.gz").to_csv(tmp_path / "matrix.csv", index=False)
    inputs = {
        "ZONES": folder / "hexgrid.gpkg",
        "ZONE_FIELD": "id",
        "MATRIX": tmp_path / "matrix.csv",
    }
    centre = ["89a881a5a2bffff", "89a881a5a2fffff", "89a881a5a67ffff"]
    others = ["89a88cdb57bffff", "89a88cdb597ffff", "89a88cdb5b3ffff"]
    for field, settings, cells, published in (
        ("jobs", {"CUTOFF": 30}, centre, [14561, 29452, 16647]),
        (
            "schools",
            {"MEASURE": EXPONENTIAL, "DECAY": 0.2},
            others,
            [0.03041853, 1.15549493, 0.56519126],
        ),
        ("jobs", {"MEASURE": CATCHMENT, "CUTOFF": 50}, others, [0.4278111, 0.3863614, 0.4501725]),
    ):
        result = run(
            "accessibility",
            **inputs,
            **settings,
            OPPORTUNITIES=[field],
            POPULATION_FIELD="population",
        )
        found = frame(result["OUTPUT"]).set_index("id")[f"access_{field}"]
        np.testing.assert_allclose(found[cells], published, rtol=2e-7)


def matrix(*rows):
    return {
        "MATRIX": layer(pd.DataFrame(rows, columns=["origin", "destination", "minutes"])),
        "ZONE_FIELD": "id",
    }


def test_a_matrix_that_ends_before_the_cutoff_is_named():
    on_foot(log := Log(), **matrix((0, 0, 0), (0, 1, 30)))
    assert "its longest time is 30 minutes" in log.text


def test_a_pair_or_an_origin_that_a_matrix_lacks_is_out_of_reach_or_unknown():
    found = frame(on_foot(**matrix((0, 0, 0), (0, 2, None), (2, 0, 45), (2, 2, 46)))["OUTPUT"])
    np.testing.assert_equal(found.access_jobs.to_numpy(), [100, np.nan, 100, np.nan])


@pytest.mark.parametrize(
    ("rows", "changes", "message"),
    [
        ([(0, 0, 1), (0, 0, 2)], {}, "several times from '0' to '0'"),
        ([(0, 0, 1), (0, 1, -0.5)], {}, "MISSING_VALUES"),
        ([(8, 9, 1)], {}, "none of its ids"),
        ([(0, 0, 1)], {"ZONE_FIELD": None}, "Give ZONE_FIELD"),
        (None, {"MEASURE": CATCHMENT, "POPULATION_FIELD": None}, "Give POPULATION_FIELD"),
        ([(0, 0, 1)], {"SCENARIO_GTFS": __file__}, "Clear MATRIX"),
        (None, {"OPPORTUNITIES": None}, "OPPORTUNITIES, or a layer of DESTINATIONS"),
    ],
)
def test_faults_are_named(rows, changes, message):
    with pytest.raises(QgsProcessingException, match=message):
        on_foot(**(matrix(*rows) if rows else {}) | changes)
