"""Explanations stand for the population, and say how many rows they rest on."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest

from support import Log, frame, layer, run
from support.reports import page_text
from urbimetry.core import learning
from urbimetry.core.learning.explanation.support import Support

SETUP = {"target": "minutes", "features": ["km", "kind"], "folds": 2}


def commutes(count=400):
    """Short trips are sampled five times as densely as long ones."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"km": random.uniform(0, 10, count)})
    table["kind"] = random.choice(["work", "shop"], count)
    table["minutes"] = 3 * table.km + 10 * (table.kind == "work") + random.normal(0, 2, count)
    return table.assign(factor=np.where(table.km > 5, 5, 1))


@pytest.fixture(scope="module")
def model():
    return learning.train_model(commutes(), weight_field="factor", **SETUP).model


def test_a_weight_counts_as_that_many_rows(model):
    table = commutes().head(120)
    repeated = table.loc[table.index.repeat(table.factor)].assign(factor=1)
    weighted, plain = (learning.explain_model(rows, model) for rows in (table, repeated))
    pd.testing.assert_frame_equal(weighted.importance, plain.importance)
    first, second = (each.dependence.dropna(subset="category") for each in (weighted, plain))
    np.testing.assert_allclose(first.effect, second.effect)


@pytest.mark.parametrize("learner", ["boosted", "xgboost", "forest", "linear"])
def test_the_base_value_is_the_weighted_mean(learner):
    table = commutes()
    model = learning.train_model(table, weight_field="factor", learner=learner, **SETUP).model
    base = learning.explain_model(table.head(3), model).drivers.shap_base[0]
    expected = np.average(table.minutes, weights=table.factor)
    assert expected - table.minutes.mean() > 4
    assert base == pytest.approx(expected, abs=0.7)


def test_weights_can_be_named_and_their_absence_is_said(model, tmp_path):
    model.save(tmp_path / "model.urbimodel")
    table = commutes().rename(columns={"factor": "w"})
    table.loc[:9, "w"] = np.nan
    given = {"INPUT": layer(table), "MODEL": tmp_path / "model.urbimodel", "IMPORTANCE": "memory:"}
    run("explainmodel", log := Log(), **given)
    assert "the weights 'factor', which layer" in log.text
    found = run("explainmodel", log := Log(), **given, WEIGHT_FIELD="w", OUTPUT="memory:")
    assert "Left out: 10 rows with no weight" in log.text
    expected = np.average(frame(found["OUTPUT"]).shap_km.abs(), weights=table.w.fillna(0))
    assert frame(found["IMPORTANCE"]).mean_shap[0] == pytest.approx(expected)


def test_puget_sound_centres_on_its_weighted_share(data):
    homes = pd.read_csv(data / "survey_psrc/households.csv").query("hh_wt_revised > 0")
    homes["rents"] = 1 * (homes.rent_own == "Rent")
    fields = {"target": "rents", "features": ["res_type", "numadults", "car_share"], "folds": 2}
    model = learning.train_model(homes, weight_field="hh_wt_revised", **fields).model
    found, share = (
        learning.explain_model(homes, model),
        np.average(homes.rents, None, homes.hh_wt_revised),
    )
    assert homes.rents.mean() - share > 0.15
    curve = found.dependence.query("variable == 'car_share'")
    assert np.average(curve.effect, weights=curve.rows) == pytest.approx(share, abs=0.02)
    assert expit(found.drivers.shap_base.iloc[0]) == pytest.approx(share, abs=0.02)


def test_a_category_of_four_rows_has_a_wide_interval_and_stays_out_of_the_report(model, tmp_path):
    table = commutes().assign(factor=1)
    table = pd.concat([table[table.kind == "work"], table[table.kind == "shop"].head(4)])
    model.save(tmp_path / "model.urbimodel")
    given = {"INPUT": layer(table), "MODEL": tmp_path / "model.urbimodel", "DEPENDENCE": "memory:"}
    found = run("explainmodel", **given, REPORT=tmp_path / "report.html")
    points = frame(found["DEPENDENCE"]).dropna(subset="category").set_index("category")
    assert points.rows.to_dict() == {"shop": 4, "work": len(table) - 4}
    np.testing.assert_allclose(points.high - points.effect, 1.96 * 2 / points.rows**0.5, rtol=0.15)
    plots = page_text(tmp_path / "report.html")
    assert f"work ({len(table) - 4})" in plots
    assert "shop" not in plots


def test_a_share_gets_wilsons_interval_on_the_effective_number_of_people():
    people = np.arange(40) // 2
    support = Support.of(
        np.zeros(1), np.zeros(40), np.ones(40), people, categorical=True, private=True
    )
    expected = binomtest(5, 20).proportion_ci(method="wilson")
    np.testing.assert_allclose(
        np.ravel(support.interval_of_share(np.array([0.25]))), expected, 1e-3
    )


def test_many_rows_of_few_people_are_not_public():
    values, people = np.repeat([0.0, 1.0], 40), np.append(np.arange(40), np.arange(40) % 4)
    for private in (True, False):
        support = Support.of(
            np.arange(2.0), values, np.ones(80), people, categorical=False, private=private
        )
        assert support.public.tolist() == [True, not private]
