import dataclasses
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from qgis.core import QgsProcessingException
from scipy.special import expit, softmax

from support import Log, frame, layer, run
from support.choices import fitted, made_up
from urbimetry.core.choice.model import LogitModel
from urbimetry.core.choice.terms import Term
from urbimetry.core.model_file import load_model, save_model

RELEASED = Path(__file__).with_name("format_1.urbimodel")
TRIPS = pd.DataFrame(
    {
        "observation": [1, 1, 2, 2],
        "alternative": ["car", "transit"] * 2,
        "cost": [2.0, 1.0, 3.0, 5.0],
        "zone": [12.0, 12.0, 7.0, 7.0],
    }
)
X, Y = 500_000, 5_000_000


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """V = -cost, and 0.5 more for transit."""
    terms = [Term("constant: transit", "1", ["transit"]), Term("cost", '"cost"', [])]
    fields = {"observation": "observation", "alternative": "alternative"}
    parameters, path = np.array([0.5, -1]), tmp_path_factory.mktemp("logit") / "plain.urbimodel"
    save_model(
        LogitModel(fields, ["car", "transit"], terms, [], parameters, np.empty((0, 1)), {}), path
    )
    return path


def apply(model, table=TRIPS, geometry=None, log=None, **parameters):
    outputs = {"SHARES": "memory:", "OUTPUT_ZONES": "memory:"}
    result = run(
        "applylogit", log, INPUT=layer(table, geometry), MODEL=model, **outputs | parameters
    )
    return {name: frame(value) for name, value in result.items()}


def zones():
    boxes = [shapely.box(X + 100 * n, Y, X + 100 * n + 100, Y + 100) for n in range(3)]
    return layer({"id": [7, 12, 30]}, boxes, name="districts")


def test_a_model_of_format_1_still_gives_its_probabilities():
    # V = 0.4 for bus + b time - exp(c) cost * (purpose = 'work'), with two saved draws of b and c.
    table = {
        "trip": [1, 1],
        "mode": ["bus", "car"],
        "time": [30, 20],
        "cost": [1, 3],
        "purpose": ["Work"] * 2,
    }
    gaps = [0.4 + 10 * (-0.1 + 0.05 * z) + 2 * np.exp(-1 - 0.5 * z) for z in (-1, 1)]
    expected = np.mean(expit(gaps))
    found = apply(RELEASED, table)["OUTPUT"].probability
    np.testing.assert_allclose(found, [expected, 1 - expected], rtol=1e-12)


def test_a_model_whose_parameters_do_not_fit_its_terms_is_refused(tmp_path):
    broken = dataclasses.replace(load_model(RELEASED, LogitModel))
    object.__setattr__(broken, "parameters", np.zeros(2))
    save_model(broken, tmp_path / "broken.urbimodel")
    with pytest.raises(QgsProcessingException, match="damaged"):
        apply(tmp_path / "broken.urbimodel")


def test_probabilities_and_weighted_shares_by_hand(model):
    result = apply(model, TRIPS.assign(people=[3, 3, 1, 1]), WEIGHT_FIELD="people")
    transit = expit([1.5, -1.5])
    np.testing.assert_allclose(result["OUTPUT"].probability[1::2], transit)
    assert result["SHARES"].share[1] == pytest.approx(transit @ [0.75, 0.25])
    assert result["SHARES"].choices.sum() == pytest.approx(4)


def test_an_unavailable_alternative_gets_zero(model):
    table = TRIPS.assign(available=[0, 1, 1, 1], cost=[None, 1, 3, 5])
    assert list(apply(model, table)["OUTPUT"].probability[:2]) == [0, 1]


@pytest.mark.parametrize(
    ("scenario", "costs"),
    [
        ("cost of transit x 0.8", [2, 0.8, 3, 4]),
        ("Cost of TRANSIT × 0,8", [2, 0.8, 3, 4]),
        ("cost of transit -20%", [2, 0.8, 3, 4]),
        ("cost of transit = 0; cost of car + 1", [3, 0, 4, 0]),
        ("cost / 2\ncost for car, transit*3", [3, 1.5, 4.5, 7.5]),
        ("cost of car + 5 where zone = 12", [7, 1, 3, 5]),
        ("cost of car x 1e6", [2e6, 1, 3e6, 5]),
    ],
)
def test_a_scenario_equals_the_changed_data(model, scenario, costs):
    found = apply(model, SCENARIO=scenario)["OUTPUT"]
    expected = softmax([0, 0.5] - np.reshape(costs, (2, 2)), axis=1).ravel()
    np.testing.assert_allclose(found.probability, expected)
    np.testing.assert_allclose(found.base_probability[1::2], expit([1.5, -1.5]))
    assert list(found.cost) == list(TRIPS.cost)


@pytest.mark.parametrize("kind", [{}, {"nests": "bus, rail"}, {"normal": ["time"]}])
def test_calibration_reaches_the_observed_shares(kind, tmp_path):
    table = made_up(80, 4, time_spread=0.06)
    save_model(fitted(table, **kind).model, tmp_path / "m.urbimodel")
    shares = "rail: 1%, car = 90,5; bus = 8.5"
    found = apply(tmp_path / "m.urbimodel", table, OBSERVED_SHARES=shares)["SHARES"]
    np.testing.assert_allclose(found.share, [0.085, 0.905, 0.01], atol=1e-8)


def test_zones_by_id_and_by_the_start_of_a_line_agree(model):
    lines = [shapely.LineString([(X + x, Y + 50), (X + 290, Y + 50)]) for x in (150, 150, 50, 50)]
    lines[2:] = [shapely.LineString([(X + 50, Y + 50)] * 2)] * 2  # back to where it starts
    given = {"SCENARIO": "cost of transit = 0", "ZONES": zones()}
    for result in (
        apply(model, **given, ZONE_FIELD="id", ORIGIN_FIELD="zone"),
        apply(model, geometry=lines, **given),
    ):
        found = result["OUTPUT_ZONES"]
        assert list(found.observations) == [1, 1, 0]
        change = [*(expit([3.5, 2.5]) - expit([-1.5, 1.5])), np.nan]
        np.testing.assert_allclose(found.change_transit, change)


def test_ids_with_no_zone_are_counted_and_listed(model):
    log, table = Log(), TRIPS.assign(zone=[12, 12, 99, 99])
    apply(model, table, log=log, ZONES=zones(), ZONE_FIELD="id", ORIGIN_FIELD="zone")
    assert "1 observations whose id is not in 'districts' (1 ids). They are '99'" in log.text


@pytest.mark.parametrize(
    ("table", "parameters", "message"),
    [
        (TRIPS, {"SCENARIO": "cheaper buses"}, "'cheaper buses' is not a change"),
        (TRIPS, {"SCENARIO": "fare of transit x 2"}, "variable of the model.*'cost'"),
        (TRIPS, {"SCENARIO": "cost of tram x 2"}, "no alternative 'tram'"),
        (TRIPS, {"SCENARIO": "cost + 1,000"}, "'1,000' is unclear"),
        (TRIPS, {"SCENARIO": "cost x 2 where alternative = 'cra'"}, "no class 'cra'"),
        (TRIPS, {"OBSERVED_SHARES": "car = 1, transit = 2, tram"}, "one share above zero"),
        (TRIPS, {"OBSERVED_SHARES": "car = 1"}, "one share above zero for each"),
        (TRIPS.drop(0), {"OBSERVED_SHARES": "car = 8, transit = 2"}, "out of reach"),
        (TRIPS.drop(columns="cost"), {}, "has no field 'cost'"),
        (TRIPS.replace({"car": "tram"}), {}, "offers 'tram', which the model does not know"),
        (TRIPS.replace({5.0: np.nan}), {}, "'cost': observation '2' has no value"),
    ],
)
def test_faults_are_named(model, table, parameters, message):
    with pytest.raises(QgsProcessingException, match=message):
        apply(model, table, **parameters)


@pytest.mark.parametrize(
    ("scenario", "warning"),
    [
        ("cost x 2; cost + 1 where zone = 8", "'cost + 1 where zone = 8' changes no value"),
        ("cost of transit - 2", "makes 1 values negative"),
        ("cost + 1 where gaps > 0", "passes over 2 rows whose condition is NULL"),
    ],
)
def test_a_doubtful_change_is_pointed_out(model, scenario, warning):
    log = Log()
    apply(model, TRIPS.assign(gaps=[1, 1, None, None]), log=log, SCENARIO=scenario)
    assert warning in log.text


def test_a_scenario_follows_a_field_into_formulas_that_spell_it_otherwise(tmp_path):
    table, path = made_up(), tmp_path / "m.urbimodel"
    terms = {"VARIABLES": ["time", "cost"], "TERMS": ["Cost / INCOME", ""]}
    run("estimatelogit", INPUT=layer(table), MODEL=path, **terms)
    found = apply(path, table, SCENARIO="cost x 2")["OUTPUT"].probability
    np.testing.assert_allclose(
        found, apply(path, table.eval("cost = 2 * cost"))["OUTPUT"].probability
    )


@pytest.fixture(scope="module")
def without_rail(tmp_path_factory):
    """A survey that lists rail but never offers it, and its model."""
    table, path = made_up(), tmp_path_factory.mktemp("logit") / "two.urbimodel"
    table = table[table.groupby("observation").chosen.transform("last") == 0]
    table = table.assign(available=1 * (table.alternative != "rail"))
    run("estimatelogit", INPUT=layer(table), VARIABLES=["time"], MODEL=path)
    return path, table


def test_an_alternative_that_was_never_offered_is_not_taken_for_the_base(without_rail):
    path, table = without_rail
    with pytest.raises(QgsProcessingException, match="offers 'rail', which the model does not"):
        apply(path, table.assign(available=1))


def test_an_alternative_that_is_never_offered_needs_no_observed_share(without_rail):
    found = apply(*without_rail, OBSERVED_SHARES="bus = 1, car = 3")["SHARES"]
    np.testing.assert_allclose(found.share, [0.25, 0.75, 0], atol=1e-8)


def test_a_person_named_on_one_row_does_not_split_the_observation(tmp_path):
    table, path = made_up(50, 2), tmp_path / "m.urbimodel"
    save_model(fitted(table).model, path)
    sparse = table.assign(person=table.person.where(table.alternative == "bus"))
    np.testing.assert_allclose(*(apply(path, t)["OUTPUT"].probability for t in (table, sparse)))


def test_features_that_share_an_id_show_their_zones_shares(model):
    parts = layer({"zone": [7, 7, None]}, [shapely.box(X, Y, X + 9, Y + 9)] * 3)
    found = apply(model, ZONES=parts, ZONE_FIELD="zone")["OUTPUT_ZONES"]
    np.testing.assert_allclose(found.share_transit, [expit(-1.5), expit(-1.5), np.nan])


def test_a_class_that_the_model_never_saw_is_refused():
    table = {"trip": [1], "mode": ["bus"], "time": [3], "cost": [1], "purpose": ["school"]}
    with pytest.raises(QgsProcessingException, match="'purpose'.*class 'school'"):
        apply(RELEASED, table)
