"""Every learner on bare matrices: what it learns, what it must not see, and how it is saved."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from urbimetry.core.learning.data.examples import Examples
from urbimetry.core.learning.data.folds import make_folds
from urbimetry.core.learning.evaluation.validation import fit_all, fold_trainers, validate
from urbimetry.core.learning.learners.plan import TrainingPlan
from urbimetry.core.learning.learners.settings import CANDIDATES
from urbimetry.core.learning.learners.trainer import Trainer, fit
from urbimetry.core.learning.models.model import Model, as_matrix, category_counts, describe
from urbimetry.core.learning.names import CLASSIFIERS_ONLY, LEARNERS
from urbimetry.core.model_file import load_model, save_model
from urbimetry.core.progress import Progress
from urbimetry.core.threads import one_blas_thread

TUNED = {name: [{}, *others[:1]] for name, others in CANDIDATES.items()}


@pytest.fixture(autouse=True, scope="module")
def as_the_tools_do():
    with one_blas_thread():
        yield


def survey(class_count, length=400, noise=0.3, seed=0):
    """Examples whose target rises with one number and differs for one category, with gaps."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(length, 3)), columns=["a", "b", "c"])
    frame["kind"] = pd.Categorical(random.choice([*"xyz"], length))
    y = (frame.a + 2 * (frame.kind == "y") + random.normal(0, noise, length)).to_numpy()
    if class_count:
        y = np.searchsorted(np.quantile(y, np.arange(1, class_count) / class_count), y)
    frame.loc[::9, "b"] = frame.loc[::50, "kind"] = np.nan
    variables = describe(frame)
    x = as_matrix(variables, frame)
    return variables, Examples(x, y, class_count, category_counts=category_counts(variables))


def learners_for(class_count):
    return [name for name in LEARNERS if class_count or name not in CLASSIFIERS_ONLY]


def cross_validate(examples, folds, learners, plan):
    trainers = fold_trainers(examples, folds, plan, Progress())
    fit_all(trainers, learners, Progress())
    return validate(examples, folds, learners, trainers, Progress())


@pytest.mark.parametrize("class_count", [0, 2, 3])
def test_every_learner_learns_and_predicts_the_same_after_loading(class_count, tmp_path):
    variables, examples = survey(class_count, 800)
    trainer, new = Trainer(examples.take(slice(400)), Progress()), examples.take(slice(400, None))
    for learner in learners_for(class_count):
        model = Model(learner, "y", [*"pqr"[:class_count]], variables, trainer.predictor(learner))
        predicted = model.predict(new.x, Progress())
        if class_count:
            assert (predicted.argmax(axis=1) == new.y).mean() > 0.75, learner
            np.testing.assert_allclose(predicted.sum(axis=1), 1, atol=1e-6)
        else:
            assert np.std(predicted[:, 0] - new.y) < 0.45 * np.std(new.y), learner
        save_model(model, tmp_path / "model")
        loaded = load_model(tmp_path / "model", Model)
        np.testing.assert_allclose(loaded.predict(new.x, Progress()), predicted, atol=1e-12)


@pytest.mark.parametrize("class_count", [0, 2])
def test_pure_noise_scores_at_chance_for_every_learner_even_tuned(class_count):
    examples = survey(class_count, 900, noise=1e6)[1]
    found = cross_validate(
        examples, make_folds(900, 2), learners_for(class_count), TrainingPlan(candidates=TUNED)
    )
    for learner, validation in found.items():
        scores = validation.scores()
        if class_count:
            assert scores["accuracy"] == pytest.approx(0.5, abs=0.05), learner  # three errors
            assert not scores["gmpca"] > 0.503, learner
        else:
            assert scores["r2"] < 0.01, learner


def test_a_folds_own_targets_do_not_reach_its_tuned_and_stacked_predictions():
    examples, folds = survey(0, 200)[1], make_folds(200, 2)
    held = folds.of_row == 0
    changed = replace(examples, y=np.where(held, -examples.y, examples.y))
    before, after = (
        cross_validate(each, folds, ["stack"], TrainingPlan(candidates=TUNED))["stack"].predicted
        for each in (examples, changed)
    )
    np.testing.assert_allclose(before[held], after[held], atol=1e-12)
    assert np.abs(before[~held] - after[~held]).mean() > 1


def test_the_logit_is_sklearns():
    from sklearn.linear_model import LogisticRegression

    for class_count in (2, 3):
        examples = survey(class_count, noise=1)[1]
        x, weights = examples.x[:, [0, 2]], np.linspace(0.5, 1.5, len(examples))
        ours = fit("linear", Examples(x, examples.y, class_count, weights))
        scaled = (x - x.mean(axis=0)) / x.std(axis=0)
        expected = LogisticRegression(tol=1e-9).fit(scaled, examples.y, weights)
        np.testing.assert_allclose(ours.predict(x), expected.predict_proba(scaled), atol=1e-4)


def test_linear_regression_finds_an_exact_plane_despite_a_repeated_field():
    x = np.random.default_rng(0).normal(size=(50, 2)) * [1, 1e6]
    model = fit("linear", Examples(x[:, [0, 1, 1]], 3 + 2 * x[:, 0] - 1e-6 * x[:, 1]))
    assert model.predict(np.array([[10, 4e6, 4e6]]))[0, 0] == pytest.approx(19)


def test_the_svm_is_as_accurate_as_an_exact_one_on_a_ring():
    from sklearn.svm import SVC

    random = np.random.default_rng(0)
    x = random.normal(size=(3000, 3))
    y = (np.hypot(x[:, 0], x[:, 1]) + random.normal(0, 0.2, 3000) > 1.2).astype(int)
    ours = fit("svm", Examples(x[:1000], y[:1000], 2)).predict(x[1000:]).argmax(axis=1)
    exact = SVC().fit(x[:1000], y[:1000]).score(x[1000:], y[1000:])
    assert (ours == y[1000:]).mean() > exact - 0.01


@pytest.mark.parametrize("learner", ["boosted", "forest", "lightgbm", "xgboost", "svm", "network"])
def test_weights_set_the_predicted_share(learner):
    y = np.arange(600) % 2
    examples = Examples(np.ones((600, 1)), y, 2, np.where(y, 3000.0, 1000.0))
    assert fit(learner, examples).predict(np.ones((1, 1)))[0, 1] == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("learner", ["boosted", "forest", "lightgbm", "xgboost", "linear", "svm"])
@pytest.mark.parametrize("factor", [2.0**-20, 2.0**40])
def test_units_do_not_change_predictions(learner, factor):
    examples = survey(0, 200)[1]
    scaled = replace(examples, x=examples.x * [factor, 1, factor, 1], y=examples.y * factor)
    expected = fit(learner, examples).predict(examples.x)
    np.testing.assert_allclose(fit(learner, scaled).predict(scaled.x) / factor, expected, atol=1e-6)


@pytest.mark.parametrize(
    "form", sorted(file.stem for file in Path(__file__).parent.glob("models/*.urbimodel"))
)
def test_model_files_of_format_1_still_predict_what_they_did(form):
    folder = Path(__file__).parent / "models"
    model = load_model(folder / f"{form}.urbimodel", Model)
    x = np.array([[0.5, np.nan, -1, 0], [-1.5, 0.2, 0, 1], [0, 1, 9, np.nan]])
    predicted = model.predict(x, Progress(), np.array([0, 1, -1]) if model.segments else None)
    expected = pd.read_csv(folder / "expected.csv")[form].dropna()
    np.testing.assert_allclose(predicted.ravel(), expected, atol=1e-8)


TWO_GROUPS = Examples(np.repeat([[0.0], [1.0]], 40, axis=0), np.repeat([-1.0, 1.0], 40), 0)


@pytest.mark.parametrize("learner", ["boosted", "lightgbm", "xgboost"])
def test_a_boosted_leaf_is_its_gradient_over_its_hessian_and_the_penalty(learner):
    one_step = {"rounds": 1, "learning_rate": 0.5, "subsample": 1.0, "penalty": 10.0}
    predicted = fit(learner, TWO_GROUPS, **one_step).predict(TWO_GROUPS.x)[[0, -1], 0]
    np.testing.assert_allclose(predicted, np.array([-1, 1]) * 0.5 * 40 / (40 + 10), rtol=1e-5)


def test_a_trees_step_is_shrunk_by_the_rows_above_it():
    predicted = fit("tree", TWO_GROUPS, penalty=20.0).predict(TWO_GROUPS.x)[[0, -1], 0]
    np.testing.assert_allclose(predicted, np.array([-1, 1]) * 80 / (80 + 20))


def test_the_logits_penalty_is_scikit_learns():
    x = np.random.default_rng(0).normal(size=(60, 2))
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), (x[:, 0] > 0).astype(int)
    # Rows that weigh a 25th stand for a penalty of 25.
    theirs = LogisticRegression(tol=1e-8).fit(x, y, np.full(60, 1 / 25)).predict_proba(x)
    ours = fit("linear", Examples(x, y, 2), penalty=25.0).predict(x)
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_the_rbf_kernels_width_is_relative_to_the_spread_of_the_rows():
    examples = survey(2)[1]
    machine = fit("svm", examples, kernel_width=3.0)
    inputs = machine.encoding.apply(examples.x)
    mean_square_radius = ((inputs - inputs.mean(axis=0)) ** 2).sum(axis=1).mean()
    assert machine.gamma == pytest.approx(1 / (2 * 3.0**2 * mean_square_radius), rel=1e-4)
