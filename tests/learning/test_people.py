"""People are found from the values: scores hold them out whole, and models give none away."""

import numpy as np
import pandas as pd
import pytest

from support import Log, frame, layer, run
from support.reports import model_text
from urbimetry.core.learning.models.model import Model
from urbimetry.core.learning.names import LEARNERS
from urbimetry.core.model_file import load_model

pytestmark = pytest.mark.exhaustive

LINEAR, SVM = (list(LEARNERS).index(name) for name in ("linear", "svm"))
PERSONAL = ["age", "income", "home_x", "home_y"]


def panel(people=600, trips=4):
    """Shuffled trips, whose target is a taste that no field explains."""
    random = np.random.default_rng(0)
    persons = pd.DataFrame(
        {
            "serial": random.permutation(people) * 7,
            "age": random.integers(18, 80, people),
            "income": random.integers(1, 9, people),
            "home_x": random.uniform(0, 9000, people),
            "home_y": random.uniform(0, 9000, people),
            "address": [f"{n} Secret Street" for n in range(people)],
            "taste": random.normal(size=people),
        }
    )
    rows = persons.loc[persons.index.repeat(random.integers(trips - 2, trips + 3, people))]
    return rows.assign(km=random.uniform(0, 9, len(rows))).sample(frac=1, random_state=0)


@pytest.mark.parametrize("absent", [[], ["serial", "address"]], ids=["by id", "by home"])
def test_a_shuffled_panel_gets_no_score_for_knowing_its_people(absent):
    given = {"INPUT": layer(panel().drop(columns=absent)), "TARGET": "taste", "LEARNER": 1}
    honest, leaky = (run("trainmodel", **given, FEATURES=PERSONAL, FOLDS_BY=by) for by in (0, 3))
    assert honest["R2"] < 0.02 < 0.2 < leaky["R2"]


def test_a_quantity_and_its_bands_are_no_person():
    age = np.random.default_rng(0).integers(5, 90, 1500)
    rows = {"age": age, "band": age // 10, "adult": age > 17, "born": 2024 - age, "y": age**0.5}
    run("trainmodel", log := Log(), INPUT=layer(rows), TARGET="y", FEATURES=["band"])
    assert "by runs of consecutive rows." in log.text


def test_shuffled_swissmetro_scores_as_with_its_respondents(data, tmp_path):
    survey = pd.read_csv(data / "swissmetro/swissmetro.csv").query("CHOICE > 0")
    survey = survey.sample(frac=1, random_state=1).rename(columns={"ID": "q1"})
    survey.to_csv(tmp_path / "survey.csv", index=False)
    features = list(survey.columns.drop(["q1", "CHOICE"]))
    given = {"INPUT": tmp_path / "survey.csv", "TARGET": "CHOICE", "FEATURES": features}
    found, told = (run("trainmodel", **given, GROUP_FIELD=name) for name in (None, "q1"))
    assert found["ACCURACY"] == pytest.approx(told["ACCURACY"], abs=0.01)


def test_a_long_table_is_scored_by_its_choices(city):
    fields = {"TARGET": "chosen", "FEATURES": ["alternative", "time", "cost"], "LEARNER": LINEAR}
    result = run("trainmodel", INPUT=city.result("widetolong")["OUTPUT"], **fields)
    rows = frame(result["OUTPUT"])
    rows["p"] = rows.p_1 * (rows.available.astype(int) if "available" in rows else 1)
    choices = rows.groupby("observation")
    assert choices.fold.nunique().max() == 1
    assert result["ACCURACY"] == pytest.approx(rows.chosen[choices.p.idxmax()].mean())
    p = (rows.p / choices.p.transform("sum"))[rows.chosen == 1]
    assert result["GMPCA"] == pytest.approx(np.exp(np.log(p).mean()))


@pytest.mark.parametrize("learner", ["boosted", "lightgbm", "xgboost", "forest", "network"])
def test_a_target_far_from_zero_is_learnt_as_well(learner):
    rows = panel(150).assign(y=lambda table: np.sin(table.km))
    given = {"TARGET": "y", "FEATURES": ["km"], "LEARNER": list(LEARNERS).index(learner)}
    near, far = (
        run("trainmodel", INPUT=layer(rows.assign(y=rows.y + shift)), **given)["R2"]
        for shift in (0, 1e9)
    )
    assert far == pytest.approx(near, abs=0.01)


def test_a_model_file_holds_nobodys_address_or_home(tmp_path):
    rows, path = panel(), tmp_path / "model.urbimodel"
    fields = {"TARGET": "km", "FEATURES": [*PERSONAL, "address"], "LEARNER": SVM}
    run("trainmodel", INPUT=layer(rows), MODEL=path, **fields)
    assert "Secret" not in model_text(path)

    model = load_model(path, Model)
    machine, home_x = model.predictor, model.variables[model.names.index("home_x")]
    stored = [home_x.low, home_x.high, *home_x.quantiles, *np.concatenate(machine.encoding.knots)]
    assert not np.isin(stored, rows.home_x).any()
    people = machine.encoding.apply(rows[model.names].drop_duplicates().to_numpy(float))
    nearest = np.linalg.norm(machine.centres[:, None] - people, axis=2).min(axis=1)
    assert len(nearest) == 200
    assert nearest.min() > 0.01
