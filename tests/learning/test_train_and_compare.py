"""`trainmodel` and `comparemodels` as users run them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run
from urbimetry.core.errors import InputError
from urbimetry.core.learning.learners.plan import parse_depths
from urbimetry.core.learning.models.model import Model
from urbimetry.core.learning.names import LEARNERS
from urbimetry.core.model_file import load_model
from urbimetry.sample.parts.survey import WITHOUT_EFFECT

LINEAR, SVM = (list(LEARNERS).index(name) for name in ("linear", "svm"))
COMMUTE_FIELDS = ["age", "commute_km", "resident_density", "job_density", "station_km"]


def table(length=120, **columns):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, length))
    return pd.DataFrame({"a": a, "b": b, "y": 3 * a + random.normal(0, 0.3, length)}).assign(
        **columns
    )


def train(rows, log=None, tool="trainmodel", **parameters):
    given = {"INPUT": layer(rows), "TARGET": "y", "FEATURES": ["a", "b"]} | parameters
    return run(tool, log, **given)


def london(data, **parameters):
    file = data / "lpmc/lpmc_2014_15.csv"
    fields = list(pd.read_csv(file, nrows=0).columns[2:])
    return {"INPUT": file, "TARGET": "travel_mode", "FEATURES": fields} | parameters


def test_london_by_household_meets_its_targets(data, tmp_path):
    result = run(
        "trainmodel", **london(data, GROUP_FIELD="household_id", OUTPUT=tmp_path / "o.csv")
    )
    assert result["ACCURACY"] >= 0.740
    assert result["GMPCA"] >= 0.508
    rows = pd.read_csv(tmp_path / "o.csv")
    assert (rows.predicted == rows.travel_mode).mean() == pytest.approx(result["ACCURACY"])
    assert rows.groupby("household_id").fold.nunique().max() == 1


def test_london_without_its_household_field_does_not_leak(data, tmp_path):
    pd.read_csv(london(data)["INPUT"]).iloc[:9000, 1:].to_csv(tmp_path / "in.csv", index=False)
    forest = london(data, INPUT=tmp_path / "in.csv", LEARNER=1, TREES=30, MIN_LEAF=1)
    honest, leaky = (
        run("trainmodel", **forest, FOLDS_BY=by, OUTPUT=tmp_path / f"{by}.csv") for by in (0, 3)
    )
    assert honest["ACCURACY"] < 0.745 < 0.77 < leaky["ACCURACY"]


def test_bay_area_residuals_come_from_spatial_blocks(data):
    log, fields = Log(), ["TOTPOP", "TOTEMP", "TOTACRE", "RESACRE", "area_type", "PRKCST"]
    result = run(
        "trainmodel", log, INPUT=data / "taz_mtc/zones.gpkg", TARGET="zAuHhldPct", FEATURES=fields
    )
    zones = frame(result["OUTPUT"])
    np.testing.assert_allclose(zones.residual, zones.zAuHhldPct - zones.predicted)
    assert np.sqrt(np.mean(zones.residual**2)) == pytest.approx(result["RMSE"])
    assert result["R2"] > 0.7
    assert "5 folds by spatial block" in log.text
    assert result["OUTPUT"].renderer().classAttribute() == "residual"


def test_planted_differences_between_segments_are_recovered(city, tmp_path):
    inputs = {"INPUT": city / "commuters.csv", "TARGET": "minutes"}
    inputs["FEATURES"] = [*COMMUTE_FIELDS, *WITHOUT_EFFECT]
    groups = [cell for name in WITHOUT_EFFECT for cell in (name, "Idle")]
    outputs = {"IMPORTANCE": "TEMPORARY_OUTPUT", "REPORT": tmp_path / "report.html"}
    result = run("trainmodel", **inputs, SEGMENT_FIELD="segment", VARIABLE_GROUPS=groups, **outputs)
    assert result["RMSE"] < run("trainmodel", **inputs)["RMSE"]
    assert result["RMSE"] < 0.9 * run("trainmodel", **inputs, LEARNER=LINEAR)["RMSE"]
    importance = frame(result["IMPORTANCE"]).set_index("variable")
    np.testing.assert_allclose(importance.filter(regex="^importance").sum(), 100)
    assert importance.group_importance["income"] == pytest.approx(
        importance.importance[list(WITHOUT_EFFECT)].sum()
    )
    assert importance.group_importance["income"] < 5
    assert (
        importance.importance_inner["job_density"] > 2 * importance.importance_outer["job_density"]
    )
    assert "Linear regression" in Path(result["REPORT"]).read_text(encoding="utf-8")


def test_the_sweep_finds_that_an_interaction_needs_more_than_one_split(tmp_path):
    rows = table(400, y=lambda t: np.sign(t.a) * np.sign(t.b) / 2)
    result = train(rows, DEPTHS="1, 5", MODEL=tmp_path / "m.urbimodel", REPORT=tmp_path / "r.html")
    assert np.diff(load_model(Path(result["MODEL"]), Model).predictor.starts).max() == 11
    assert result["R2"] > 0.8


def test_shuffling_gives_a_linear_model_its_importance():
    rows = table(600, y=lambda t: 2 * t.a + t.b)
    importance = frame(train(rows, LEARNER=LINEAR, IMPORTANCE="TEMPORARY_OUTPUT")["IMPORTANCE"])
    assert importance.importance.tolist() == pytest.approx([80, 20], abs=4)


def test_odd_field_names_change_nothing():
    names = {"a": "distance, km", "b": "pop[2020]", "c": "人口密度"}
    rows, lightgbm = table(c=np.arange(120) % 7), list(LEARNERS).index("lightgbm")
    plain = train(rows, FEATURES=list(names), LEARNER=lightgbm)
    odd = train(
        rows.rename(columns=names),
        FEATURES=list(names.values()),
        LEARNER=lightgbm,
        IMPORTANCE="TEMPORARY_OUTPUT",
    )
    assert frame(odd["OUTPUT"]).predicted.equals(frame(plain["OUTPUT"]).predicted)
    assert set(frame(odd["IMPORTANCE"]).variable) == set(names.values())


def test_rows_with_no_target_or_weight_are_counted_and_null_and_gaps_are_kept():
    rows, log = table(w=1.0), Log()
    rows.loc[0, "y"] = rows.loc[1, "b"] = rows.loc[2, "w"] = np.nan
    rows.loc[3, ["a", "b"]] = np.nan
    output = frame(train(rows, log, WEIGHT_FIELD="w")["OUTPUT"])
    assert np.flatnonzero(output.predicted.isna()).tolist() == [0, 2, 3]
    assert sum("Left out: 1 rows" in line for line in log.warnings) == 3


def test_a_household_field_keeps_shuffled_rows_together_unasked():
    log = Log()
    output = frame(train(table(300, hhid=np.arange(300) % 100), log)["OUTPUT"])
    assert output.groupby("hhid").fold.nunique().max() == 1
    assert "5 folds by runs of ids, with each 'hhid' kept whole" in log.text


@pytest.mark.parametrize("by", ["household", "guessed household", "block", "random"])
def test_the_order_of_the_rows_changes_no_prediction(by):
    rows = table(300, y=lambda t: t.y > 0, key=np.arange(300))
    rows[{"household": "family", "guessed household": "HH_ID"}.get(by, "other")] = rows.key // 3
    how = {"household": {"GROUP_FIELD": "family"}, "random": {"FOLDS_BY": 3}}.get(by, {})

    def predicted(rows):
        places = 500_000 + 900 * rows[["a", "b"]].to_numpy() if by == "block" else None
        output = frame(train(rows, INPUT=layer(rows, places), TREES=9, **how)["OUTPUT"])
        return output.sort_values("key").filter(regex="^(p_|fold)").to_numpy()

    np.testing.assert_array_equal(predicted(rows.sample(frac=1, random_state=0)), predicted(rows))


@pytest.mark.parametrize(
    "how", [{"GROUP_FIELD": "hhid", "FOLDS_BY": 1}, {"GROUP_FIELD": "hhid", "FOLDS_BY": 2}, {}]
)
def test_blocks_and_runs_keep_a_household_whole(how):
    rows = table(300, hhid=np.arange(300) % 100)
    source = layer(rows, 500_000 + 900 * rows[["a", "b"]].to_numpy())
    output = frame(train(rows, INPUT=source, LEARNER=LINEAR, **how)["OUTPUT"])
    assert output.groupby("hhid").fold.nunique().max() == 1
    assert output.fold.nunique() == 5


def test_persons_keep_to_their_neighbours_and_a_number_in_the_household_is_no_group():
    rows = table(300, hh_no=np.arange(300) % 3, person_id=np.arange(300) // 2)
    output = frame(train(rows, LEARNER=LINEAR)["OUTPUT"])
    assert output.groupby("person_id").fold.nunique().max() == 1
    assert (output.fold.diff() != 0).sum() == 5


@pytest.mark.parametrize("role", [{"TARGET": "hh_num"}, {"FEATURES": ["a", "HH_NUM"]}])
def test_a_count_of_households_is_no_group(role):
    train(table(hh_num=np.arange(120) % 40), log := Log(), LEARNER=LINEAR, **role)
    assert "5 folds by runs of consecutive rows." in log.text


def test_a_setting_that_the_learner_cannot_use_is_named():
    train(table(), log := Log(), LEARNER=1, TREES=3, LEARNING_RATE=0.5)
    assert log.warnings == ["'Random forest' has no use for LEARNING_RATE."]


def test_trees_take_more_categories_than_the_linear_yardstick_can(tmp_path):
    codes = {f"code{n}": np.random.default_rng(n).permutation(1000) % 200 for n in range(21)}
    fields = {"FEATURES": ["a", *codes], "CATEGORICAL": list(codes), "FOLDS": 2, "TREES": 5}
    train(table(1000, **codes), log := Log(), **fields, REPORT=tmp_path / "r.html")
    assert "too many categories to compare a linear model" in log.text


def test_the_target_among_the_features_is_not_used():
    log, rows = Log(), table()
    assert train(rows, log, FEATURES=["a", "Y", "b"])["R2"] == train(rows)["R2"]
    assert "not used to explain itself" in log.warnings[0]


def test_whole_numbers_are_classes_unless_told_otherwise():
    rows = table(y=lambda t: 10 * (t.a > 0))
    assert set(frame(train(rows)["OUTPUT"]).predicted) == {0, 10}
    assert "residual" in frame(train(rows, TASK=1)["OUTPUT"])


def test_a_model_that_knows_nothing_has_an_auc_of_one_half_even_with_a_rare_class():
    rows = table(a=1.0, b=1.0, y=lambda t: np.where(t.index % 24 < t.index // 24, "ferry", "car"))
    assert train(rows)["AUC"] == pytest.approx(0.5)


def test_the_split_predicts_only_the_held_out_rows(tmp_path):
    output = frame(train(table(), FOLDS_BY=4, REPORT=tmp_path / "r.html")["OUTPUT"])
    assert output.predicted.notna().sum() == 36


@pytest.mark.parametrize(
    ("columns", "parameters", "message"),
    [
        ({"y": 4.5}, {}, "'input', field 'y'.*one value '4.5'"),
        ({"y": "bus"}, {}, "'input', field 'y'.*one value 'bus'"),
        ({"y": "bus"}, {"TASK": 1}, "field 'y'.*not numbers"),
        ({}, {"TASK": 2}, "field 'y'.*120 classes"),
        ({}, {"FEATURES": ["y"]}, "field 'y'.*cannot explain itself"),
        ({"y": lambda t: t.y.where(t.index < 5)}, {}, "only 5 row"),
        ({"g": 1}, {"GROUP_FIELD": "g"}, "field 'g'.*one group"),
        ({}, {"SEGMENT_FIELD": "b"}, "field 'b'.*50 rows"),
        (
            {"y": lambda t: t.y[1:], "b": lambda t: np.where(t.index, None, "bus")},
            {},
            "field 'b'.*empty in every row that has a target",
        ),
        ({"w": -1}, {"WEIGHT_FIELD": "w"}, "field 'w'.*negative"),
        ({}, {"LEARNER": 5}, "AdaBoost can only predict classes"),
        ({}, {"LEARNER": SVM, "TREES": 9}, "takes no tree settings"),
        ({}, {"DEPTHS": "9-2"}, "DEPTHS.*'9-2'"),
        ({}, {"FOLDS_BY": 1}, "no feature has a usable geometry"),
        ({}, {"VARIABLE_GROUPS": ["z", "Home"]}, "VARIABLE_GROUPS.*'z'"),
    ],
)
def test_bad_input_is_explained(columns, parameters, message):
    with pytest.raises(QgsProcessingException, match=message):
        train(table(**columns), **parameters)


def test_depths_may_be_listed_and_ranged():
    assert parse_depths("8; 1 - 3,2 20") == [1, 2, 3, 8, 20]


@given(st.text("0123456789-,; to²x", max_size=12) | st.text())
def test_any_depths_give_numbers_or_a_clear_error(text):
    try:
        assert 1 <= min(parse_depths(text)) <= max(parse_depths(text)) <= 1000
    except InputError as error:
        assert "DEPTHS" in str(error)


def test_eleven_learners_survive_a_class_of_one_row_and_the_best_is_saved(tmp_path):
    rows, log = table(y=lambda t: np.where(t.a > 0, "<b>bus", "car")), Log()
    rows.loc[7, "y"] = "ferry"
    outputs = {"MODEL": tmp_path / "m.urbimodel", "REPORT": tmp_path / "r.html"}
    result = train(rows, log, "comparemodels", FOLDS=2, **outputs)
    scores = frame(result["OUTPUT"]).set_index("learner")
    assert len(scores) == 11
    assert scores.accuracy.min() > 0.85
    assert scores.index[scores.gmpca.isna()].tolist() == ["Hard voting"]
    assert scores.gmpca.iloc[0] == scores.gmpca.max()
    best = load_model(Path(result["MODEL"]), Model).learner
    assert scores.index[0] == ("Multinomial logit" if best == "linear" else LEARNERS[best])
    assert "'ferry'" in log.warnings[0]
    assert "<b>bus" not in Path(result["REPORT"]).read_text(encoding="utf-8")


def test_a_regression_compares_those_that_apply_on_the_folds_of_trainmodel(tmp_path):
    result = train(
        table(), tool="comparemodels", LEARNERS=[0, 5, LINEAR], REPORT=tmp_path / "r.html"
    )
    scores = frame(result["OUTPUT"])
    assert scores.learner.tolist() == ["Linear regression", "Boosted trees"]
    assert scores.r2[1] == train(table())["R2"]


@pytest.mark.parametrize("target", [lambda t: t.y, lambda t: np.where(t.index == 3, "bus", "car")])
def test_every_learner_copes_with_the_fewest_rows_and_useless_fields(target, tmp_path):
    rows = table(10, y=target, b=1.0, c=lambda t: np.where(t.index == 0, "only", None))
    inputs = {"FEATURES": [*"abc"], "FOLDS": 2, "MODEL": tmp_path / "m.urbimodel"}
    scores = frame(train(rows, tool="comparemodels", **inputs)["OUTPUT"])
    assert scores.filter(regex="^(accuracy|rmse)").notna().all(axis=None)
    assert frame(train(rows, LEARNER=11, **inputs)["OUTPUT"]).predicted.notna().all()


def test_a_stack_repeats_on_any_number_of_threads(monkeypatch):
    def predicted(threads):
        monkeypatch.setenv("URBIMETRY_THREADS", threads)
        return frame(train(table(), LEARNER=10, FOLDS=2)["OUTPUT"]).predicted

    np.testing.assert_allclose(predicted("1"), predicted("3"), atol=1e-12)
