import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run
from urbimetry.core.learning.names import LEARNERS
from urbimetry.sample.city import City
from urbimetry.sample.parts import survey

TABLES = dict.fromkeys(("DEPENDENCE", "THRESHOLDS", "IMPORTANCE", "PAIRS"), "TEMPORARY_OUTPUT")


def train(folder, source, target, features, **settings):
    given = {"INPUT": source, "TARGET": target, "FEATURES": features, "FOLDS": 2} | settings
    return run("trainmodel", **given, MODEL=folder / "model.urbimodel")["MODEL"]


def explain(source, model, log=None, **settings):
    found = run("explainmodel", log, INPUT=source, MODEL=model, **TABLES | settings)
    return {name: frame(found[name]) for name in ("OUTPUT", *TABLES)}


def trips(count=240):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "km": random.uniform(0, 10, count),
            "age": random.integers(18, 80, count),
            "purpose": random.choice(["work", "shop", "school"], count),
        }
    )
    table["minutes"] = 3 * table.km + 10 * (table.purpose == "work") + random.normal(0, 1, count)
    table["mode"] = np.select([table.km < 2, table.km < 5], ["walk", "bus"], "car")
    return table


def total(output):
    return output.filter(like="shap_").sum(axis=1, min_count=1)


@pytest.fixture(scope="module")
def minutes_model(tmp_path_factory):
    return train(tmp_path_factory.mktemp("model"), layer(trips()), "minutes", ["km", "purpose"])


@pytest.fixture(scope="module")
def commuters(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commuters")
    source = folder / "commuters.csv"
    survey.commuters(City()).to_csv(source, index=False)
    features = ["resident_density", "job_density", "station_km", "commute_km", "age"]
    features += survey.WITHOUT_EFFECT
    model = train(
        folder, source, "minutes", features, GROUP_FIELD="household_id", SEGMENT_FIELD="segment"
    )
    return explain(source, model)


@pytest.mark.parametrize("step", survey.PLANTED_STEPS, ids=lambda s: f"{s.field}-{s.segment}")
def test_planted_thresholds_are_recovered(commuters, step):
    found = commuters["THRESHOLDS"].query("variable == @step.field and segment == @step.segment")
    (found,) = found.itertuples()
    assert found.low <= step.threshold <= found.high
    assert found.value == pytest.approx(step.threshold, rel=0.1)
    assert found.above - found.below == pytest.approx(step.minutes, rel=0.25)
    assert found.abrupt


def test_no_bend_is_found_where_none_was_planted(commuters):
    found = commuters["THRESHOLDS"].dropna(subset="segment")
    bends = {(row.variable, row.segment) for row in found.itertuples()}
    assert bends == {(step.field, step.segment) for step in survey.PLANTED_STEPS}
    assert set(commuters["THRESHOLDS"].variable) == {step.field for step in survey.PLANTED_STEPS}


@pytest.mark.parametrize("segment", survey.MINUTES_PER_KM)
def test_each_segment_has_its_own_slope(commuters, segment):
    curve = commuters["DEPENDENCE"].query("variable == 'commute_km' and segment == @segment")
    slope = np.polyfit(curve.value, curve.effect, 1)[0]
    assert slope == pytest.approx(survey.MINUTES_PER_KM[segment], rel=0.1)


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_saved_learner_finds_the_driver_of_a_class(learner, tmp_path):
    source, place = layer(trips()), list(LEARNERS).index(learner)
    model = train(tmp_path, source, "mode", ["age", "km", "purpose"], LEARNER=place)
    found = explain(layer(trips().head(40)), model, CLASS=" Walk", DRAWS=4)
    assert found["IMPORTANCE"].variable[0] == "km"
    curve = found["DEPENDENCE"].query("variable == 'km'").effect
    assert curve.iloc[0] > 0.5 > curve.iloc[-1]


def test_values_add_up_to_the_prediction_and_name_the_top_driver(minutes_model):
    source = layer(trips())
    output = explain(source, minutes_model)["OUTPUT"]
    predicted = frame(run("predict", INPUT=source, MODEL=minutes_model, OUTPUT="memory:")["OUTPUT"])
    np.testing.assert_allclose(total(output), predicted.predicted, atol=1e-6)
    by_distance = output.shap_km.abs() > output.shap_purpose.abs()
    assert output.top_driver.tolist() == np.where(by_distance, "km", "purpose").tolist()


def test_dependence_is_the_mean_prediction_and_names_categories(minutes_model):
    found = explain(layer(trips()), minutes_model)
    all_at_work = layer(trips().assign(purpose="work"))
    predicted = run("predict", INPUT=all_at_work, MODEL=minutes_model, OUTPUT="memory:")["OUTPUT"]
    effects = found["DEPENDENCE"].query("variable == 'purpose'").set_index("category").effect
    assert effects["work"] == pytest.approx(frame(predicted).predicted.mean())
    assert effects["work"] - effects["shop"] == pytest.approx(10, abs=1)
    pairs = found["PAIRS"].pivot(index="value", columns="category2", values="effect")
    assert (pairs.work - pairs.shop).mean() == pytest.approx(10, abs=1)


def test_the_likeliest_class_is_explained_and_the_report_ranks_for_all(tmp_path):
    source, log = layer(trips()), Log()
    model = train(tmp_path, source, "mode", ["age", "km"], TREES=20)
    output = explain(source, model, log, REPORT=tmp_path / "report.html")["OUTPUT"]
    assert "score of the class 'car'" in log.text
    assert ((output.shap_km > 0) == (trips()["mode"] == "car")).mean() > 0.95
    assert "Importance for each class" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_any_field_name_comes_through(tmp_path):
    names = {"km": "distance, km", "age": "base", "purpose": "人口密度 <b>$[2020]"}
    source = layer(trips().rename(columns=names))
    model = train(tmp_path, source, "minutes", list(names.values()))
    found = explain(source, model, REPORT=tmp_path / "report.html")
    assert set(found["IMPORTANCE"].variable) == set(names.values())
    shap_fields = ["shap_base", "shap_distance, km", "shap_base_2", f"shap_{names['purpose']}"]
    assert list(found["OUTPUT"].filter(like="shap_")) == shap_fields
    assert "<b>$" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_forest_with_no_depth_limit_on_sparse_fields_adds_up(tmp_path):
    random = np.random.default_rng(0)
    x = random.random((300, 100)) * (random.random((300, 100)) < 0.05)
    table = pd.DataFrame(x).add_prefix("x")
    source = layer(table.assign(y=random.normal(size=300)))
    model = train(tmp_path, source, "y", list(table), LEARNER=1, TREES=10, MIN_LEAF=1)
    output = frame(run("explainmodel", INPUT=source, MODEL=model)["OUTPUT"])
    predicted = frame(run("predict", INPUT=source, MODEL=model, OUTPUT="memory:")["OUTPUT"])
    np.testing.assert_allclose(total(output), predicted.predicted, rtol=0, atol=1e-6)


def test_empty_rows_are_counted_and_get_null(minutes_model):
    table, log = trips().astype({"purpose": object}), Log()
    table.loc[3, ["km", "purpose"]] = table.loc[4, "km"] = None
    output = explain(layer(table), minutes_model, log)["OUTPUT"]
    assert output.index[total(output).isna()].tolist() == [3]
    assert output.index[output.top_driver.isna()].tolist() == [3]
    assert "Left out: 1 rows" in log.text


def test_one_row_with_an_empty_field_gives_a_report(minutes_model, tmp_path):
    source = layer({"km": [np.nan], "purpose": ["work"]})
    found = explain(source, minutes_model, REPORT=tmp_path / "report.html")
    assert found["DEPENDENCE"].category.tolist() == ["work"]
    assert found["THRESHOLDS"].empty


def test_a_pooled_model_is_compared_over_any_segments(minutes_model, tmp_path):
    settings = {"SEGMENT_FIELD": "mode", "REPORT": tmp_path / "report.html"}
    curves = explain(layer(trips()), minutes_model, **settings)["DEPENDENCE"]
    reach = curves.groupby("segment").value.max()
    assert reach["walk"] < 2 < reach["bus"] < 5 < reach["car"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"CLASS": "car"}, "no CLASS 'car'. Leave it empty"),
        ({"PAIR_FIELDS": ["km", "age"]}, "'km', 'age'. Choose 2 to 5 .* 'km', 'purpose'"),
        ({"SEGMENT_FIELD": "nowhere"}, "input.*'nowhere'"),
    ],
)
def test_settings_that_do_not_fit_the_model_are_refused(minutes_model, settings, message):
    with pytest.raises(QgsProcessingException, match=message):
        explain(layer(trips()), minutes_model, **settings)
