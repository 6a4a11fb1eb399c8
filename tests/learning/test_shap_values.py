import lightgbm
import numpy as np
import pandas as pd
import pytest
import shap
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from urbimetry.core.learning.data.examples import Examples
from urbimetry.core.learning.explanation.exact_trees import tree_shap
from urbimetry.core.learning.explanation.sampled_shap import sampled_shap
from urbimetry.core.learning.explanation.shap_values import shap_values
from urbimetry.core.learning.learners.trainer import fit
from urbimetry.core.learning.learners.tree_conversion import (
    from_lightgbm,
    from_sklearn,
    from_xgboost,
)
from urbimetry.core.learning.models.model import Model, describe
from urbimetry.core.learning.names import CLASSIFIERS_ONLY, LEARNERS
from urbimetry.core.progress import Progress
from urbimetry.core.requirements import is_below


def rows(count=400, seed=0, unknown=0.05):
    """Four numbers, then a category of six."""
    random = np.random.default_rng(seed)
    x = np.column_stack([random.normal(size=(count, 4)), random.integers(0, 6, count)])
    y = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + np.isin(x[:, 4], (1, 4)) + x[:, 0]
    x[random.random(x.shape) < unknown] = np.nan
    return x.astype(np.float32).astype(float), y + random.normal(0, 0.3, count)


def classes_of(y, count):
    return np.digitize(y, np.quantile(y, np.arange(1, count) / count)) if count else y


def model_of(learner, x, y, class_count, **changes):
    examples = Examples(x, classes_of(y, class_count), class_count)
    classes = [str(code) for code in range(class_count)]
    return Model(
        learner, "y", classes, describe(pd.DataFrame(x)), fit(learner, examples, **changes)
    )


def assert_equals_shap(trees, library_model, x):
    explainer = shap.TreeExplainer(library_model)
    expected = explainer.shap_values(x).reshape(*x.shape, -1)[:, :, -len(trees.base) :]
    bases = np.atleast_1d(explainer.expected_value)[-len(trees.base) :]
    for score in range(len(trees.base)):
        base, values = tree_shap(trees, x, Progress(), score)
        assert base == pytest.approx(bases[score], abs=1e-6)
        np.testing.assert_allclose(values, expected[:, :, score], rtol=0, atol=1e-6)


@pytest.mark.parametrize("class_count", [0, 2, 3])
def test_forests_equal_shap(class_count):
    # Older shap does not read which way scikit-learn's trees send a gap.
    x, y = rows(unknown=0 if is_below(shap.__version__, "0.48") else 0.05)
    kind = RandomForestClassifier if class_count else RandomForestRegressor
    forest = kind(8, random_state=0).fit(x, classes_of(y, class_count))
    assert_equals_shap(from_sklearn(forest), forest, x[:150])


@pytest.mark.filterwarnings("ignore:LightGBM binary classifier")
@pytest.mark.parametrize(("objective", "count"), [("l2", 0), ("binary", 2), ("multiclass", 3)])
def test_lightgbm_with_categories_equals_shap(objective, count):
    x, y = rows()
    chosen = {"objective": objective, "num_class": count if count > 2 else 1, "num_threads": 1}
    chosen |= {"verbose": -1, "min_data_per_group": 5, "min_data_in_leaf": 5}
    booster = lightgbm.train(
        chosen, lightgbm.Dataset(x, classes_of(y, count), categorical_feature=[4]), 15
    )
    assert (from_lightgbm(booster).category_set >= 0).any()
    assert_equals_shap(from_lightgbm(booster), booster, x[:150])


def test_xgboost_equals_its_own_shap_values():
    x, y = rows()
    booster = xgboost.train({"nthread": 1, "max_depth": 4}, xgboost.DMatrix(x, y), 10)
    expected = booster.predict(xgboost.DMatrix(x[:150]), pred_contribs=True)
    base, values = tree_shap(from_xgboost(booster), x[:150], Progress())
    assert base == pytest.approx(expected[0, -1], abs=1e-6)
    np.testing.assert_allclose(values, expected[:, :-1], rtol=0, atol=1e-6)


def test_a_deep_forest_on_sparse_rows_adds_up():
    random = np.random.default_rng(0)
    x = random.random((300, 100)) * (random.random((300, 100)) < 0.05)
    forest = RandomForestRegressor(10, random_state=0).fit(x, random.normal(size=300))
    base, values = tree_shap(from_sklearn(forest), x, Progress())
    assert max(tree.get_depth() for tree in forest) > 50
    np.testing.assert_allclose(base + values.sum(axis=1), forest.predict(x), rtol=0, atol=1e-9)


def test_trees_with_no_split_give_the_base_alone():
    x, _ = rows(30)
    forest = RandomForestRegressor(3).fit(x, np.full(30, 7.0))
    base, values = tree_shap(from_sklearn(forest), x, Progress())
    assert base == pytest.approx(7)
    assert not values.any()


@pytest.mark.parametrize(
    ("learner", "class_count"),
    [(key, n) for key in LEARNERS for n in (0, 2, 3) if n or key not in CLASSIFIERS_ONLY],
)
def test_every_learner_adds_up_to_its_prediction(learner, class_count):
    x, y = rows(150)
    model = model_of(learner, x, y, class_count, rounds=5)
    for output in {0, max(0, class_count - 1)}:
        found = shap_values(model, x[:20], Progress(), output, draws=3)
        total = found.base + found.values.sum(axis=1)
        expected = model.predict(x[:20], Progress())[:, output]
        if found.measure == "log odds":
            expected = np.log(expected / (1 - expected))
        elif found.measure == "score":
            expected = model.predictor.raw(x[:20])[:, output]
        np.testing.assert_allclose(total, expected, rtol=0, atol=1e-6)


def test_a_linear_model_credits_slope_times_distance_from_the_middle():
    x = np.column_stack([np.arange(100.0), np.random.default_rng(0).permutation(100)])
    found = shap_values(model_of("linear", x, x @ (2, -3), 0), x, Progress(), draws=100)
    np.testing.assert_allclose(found.values, (x - 49.5) * (2, -3), atol=1e-5)


def test_one_variable_gets_all_the_credit():
    x = np.arange(100.0)[:, None]
    found = shap_values(model_of("linear", x, 2 * x[:, 0], 0), x, Progress(), draws=100)
    np.testing.assert_allclose(found.values, 2 * (x - 49.5), atol=1e-5)


class Pairwise:
    def predict(self, x):
        return (x[:, 0] * x[:, 1] + np.sin(x[:, 2]) * x[:, 4] + x[:, 3] ** 2)[:, None]


@pytest.mark.parametrize(("kind", "most_error"), [("pairwise", 1e-9), ("svm", 0.05)])
def test_sampling_is_exact_for_pairs_and_close_beyond(kind, most_error):
    x, y = rows(unknown=0)
    predictor = model_of(kind, x, y, 0).predictor if kind == "svm" else Pairwise()
    explainer = shap.KernelExplainer(lambda some: predictor.predict(some)[:, 0], x[-60:])
    expected = explainer.shap_values(x[:15], nsamples=2**5, l1_reg=False, silent=True)  # all sets
    base, values = sampled_shap(predictor, x[:15], x[-60:], 0, 0, Progress())
    assert base == pytest.approx(explainer.expected_value)
    assert np.abs(values - expected).mean() < most_error * np.abs(expected).mean()


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from(["boosted", "forest", "svm"]))
def test_a_rows_values_do_not_depend_on_the_other_rows(seed, learner):
    x, y = rows(140, seed)
    model, some = (
        model_of(learner, x, y, 0, rounds=4),
        np.random.default_rng(seed).permutation(140)[:9],
    )
    whole, part = (shap_values(model, given, Progress(), draws=2) for given in (x, x[some]))
    np.testing.assert_allclose(whole.values[some], part.values, atol=1e-5)
