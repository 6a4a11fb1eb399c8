import numpy as np
import pytest
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run
from support.timetables import STOPS, TUESDAY, every, places, streets, timetable
from urbimetry.core.accessibility import trip_attributes
from urbimetry.core.choice import estimate_logit
from urbimetry.core.networks import read_gtfs
from urbimetry.core.progress import Progress
from urbimetry.sample import to_metres
from urbimetry.sample.city import City
from urbimetry.sample.parts import mode_survey
from urbimetry.sample.parts import streets as sample_streets
from urbimetry.sample.transit.buses import bus_lines
from urbimetry.sample.transit.feed import gtfs
from urbimetry.sample.transit.riders import TASTES

ATTRIBUTES = ["time", "distance", "cost", "walk", "wait", "total_time"]


@pytest.fixture
def measure(tmp_path):
    trips = every(10, "a", {"A": 0, "B": 9}) | every(10, "metro", {"B": 2, "C": 7})
    usual = {"GTFS": timetable(tmp_path / "feed.zip", trips), "DATE": TUESDAY, "MODE_FIELD": "mode"}
    usual |= {"ROADS": streets([[(0, 0), (12_000, 0)]]), "FUEL_PRICE": 2, "FUEL_USE": 0.1}

    def measure(ends=(), log=None, columns=None, **parameters):
        survey = (
            streets([[STOPS.get(e, e) for e in pair] for pair in ends], **columns) if ends else None
        )
        result = run("tripattributes", log, **usual | {"INPUT": survey} | parameters)
        return frame(result["OUTPUT"])

    return measure


def test_every_mode_is_measured_alike_whichever_was_taken(measure):
    found = measure(
        [((0, 160), "C")] * 2, columns={"mode": ["Car driver", "AUTOBÚS"], "time": [1, 2]}
    )
    assert found.alternative.tolist() == ["walk", "bicycle", "transit", "car"] * 2
    assert found.chosen.tolist() == [0, 0, 0, 1, 0, 0, 1, 0]
    assert found.survey_time.tolist() == [1] * 4 + [2] * 4
    expected = [
        [102, 8160, 0, 0, 0, 102],
        [32, 8160, 0, 160, 0, 34],
        [9 + 5, 8160, 2 + 3, 160, 5.5 + 3, 24.5],
        [16, 8160, 1.6, 160, 0, 18],
    ]
    np.testing.assert_allclose(found[ATTRIBUTES], expected * 2, rtol=1e-4)


def test_a_mode_with_no_route_is_not_available(measure):
    columns = {"mode": ["car", "car", "train"], "leaves": ["8:15", "23:00", "23:00"]}
    found = measure(["AB", "AE", "AB"], log := Log(), columns, TIME_FIELD="leaves")
    assert found.available.tolist() == [1, 1, 1, 1, 0, 1, 0, 1]
    assert found[found.available == 0][ATTRIBUTES].isna().all(axis=None)
    assert "1 trips whose own mode, transit, has no route" in log.text


def test_a_change_of_trains_costs_no_fare_and_a_further_ride_must_save_five_minutes(
    measure, tmp_path
):
    rail = {"metro1": "A 08:01, B 08:05", "metro2": "B 08:06, C 08:10"}
    given = {"columns": {"mode": ["bus"]}, "WINDOW": 0, "MODES": [2]}
    for arrival, expected in (("08:14", [14, 2]), ("08:16", [10, 3])):
        feed = timetable(tmp_path / "rail.zip", rail | {"a": f"A 08:01, C {arrival}"})
        assert (
            measure(["AC"], GTFS=feed, **given).loc[0, ["total_time", "cost"]].tolist() == expected
        )


def test_transit_is_never_a_walk_all_the_way(measure):
    found = measure([((3000, 0), (4400, 0))], columns={"mode": ["walk"]}, MAX_WALK=1000)
    assert found.available.tolist() == [1, 1, 0, 1]


def test_codes_are_mapped_a_taxi_joins_and_unknown_modes_are_counted(measure):
    columns = {"mode": ["1", "2", "3", "motor cycle", None]}
    mapping = ["1", "Taxi", "2", "walk", "3", "other"]
    found = measure(["AB"] * 5, log := Log(), columns, MODE_MAP=mapping, MODES=[0])
    assert found[["alternative", "chosen"]].to_numpy().tolist() == [
        ["walk", 0],
        ["taxi", 1],
        ["walk", 1],
        ["taxi", 0],
    ]
    assert found.cost[1] == pytest.approx(9 + 1.4)
    assert "1 trips by a mode that is not known" in log.text


def test_ends_may_be_zones(measure):
    survey = layer({"mode": "car", "o": [0, 1, 1], "d": [2, 1, 9]})
    fields = {"ZONE_FIELD": "id", "ORIGIN_FIELD": "o", "DESTINATION_FIELD": "d"}
    found = measure(INPUT=survey, ZONES=places("ABC"), **fields, MODES=[3])
    assert found[["observation", "time"]].to_numpy().tolist() == [[1, 16]]


@pytest.mark.parametrize(
    ("mode", "changes", "message"),
    [
        ("7", {}, "'7' names no mode.*MODE_MAP"),
        ("7", {"MODE_MAP": ["7", "horse"]}, "'7' into 'horse'"),
        ("car", {"GTFS": None}, "Give GTFS, or take it out of MODES"),
    ],
)
def test_faults_are_named(measure, mode, changes, message):
    with pytest.raises(QgsProcessingException, match=message):
        measure(["AB"], columns={"mode": [mode]}, **changes)


@pytest.mark.exhaustive
def test_a_logit_recovers_the_signs_and_the_value_of_time_of_the_sample_survey(tmp_path):
    city = City()
    (tmp_path / "gtfs.zip").write_bytes(gtfs(city, bus_lines(city)))
    choices = trip_attributes(
        mode_survey.trips(city).frame(),
        mode_field="mode",
        time_field="departure",
        streets=sample_streets.streets(city).frame(),
        network=read_gtfs(tmp_path / "gtfs.zip", to_metres),
        progress=Progress(),
    ).choices
    fields = {"observation_field": "observation", "alternative_field": "alternative"}
    model = estimate_logit(choices, **fields, choice_field="chosen", variables=list(TASTES))
    found = model.coefficients.set_index("term").loc[list(TASTES)]
    assert (found.z < -3).all()
    value_of_time = 60 * found.estimate["time"] / found.estimate["cost"]
    assert value_of_time == pytest.approx(mode_survey.VALUE_OF_TIME, rel=0.2)
