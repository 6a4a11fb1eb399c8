"""The plain tree ensemble and the tree learners, held equal to the libraries."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

from urbimetry.core.learning.data.examples import Examples
from urbimetry.core.learning.learners.boosting import SklearnBoosting
from urbimetry.core.learning.learners.settings import LearnerSettings
from urbimetry.core.learning.learners.trainer import fit, fit_without
from urbimetry.core.learning.learners.tree_conversion import (
    from_lightgbm,
    from_sklearn,
    from_xgboost,
)
from urbimetry.core.learning.models.ensembles import averaged
from urbimetry.core.progress import Progress

EXACT = {"subsample": 1, "feature_fraction": 1, "max_bins": 255, "penalty": 0}


def rows(class_count, length=1500, dirty=True):
    """Five variables with 100 values each; if dirty, with gaps, and the last holds categories."""
    random = np.random.default_rng(class_count)
    x = random.integers(0, 100, (length, 5)) / 7 - 5
    x[:, 4] = random.integers(0, 9, length)
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] / 20 + x[:, 4] % 3 + random.normal(0, 0.5, length)
    if class_count:
        y = np.searchsorted(np.quantile(y, np.arange(1, class_count) / class_count), y)
    if dirty:
        x[:, 1:][random.random((length, 4)) < 0.1] = np.nan
    return x, y


def awkward(x, trees):
    """The rows again, with gaps where training had none, and on and beside the thresholds."""
    random, x = np.random.default_rng(0), np.tile(x, (3, 1))
    for variable in range(4):
        limits = trees.threshold[(trees.variable == variable) & (np.abs(trees.threshold) < 1e30)]
        near = np.concatenate([limits, limits + 1e-9, limits - 1e-9, [np.nan]])
        x[::2, variable] = random.choice(near, len(x[::2]))
    x[::7, 0] = np.nan
    return x


@pytest.mark.parametrize(("class_count", "leaves"), [(0, 150), (2, 12), (3, 12)])
@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_lightgbm_trees_predict_as_lightgbm(class_count, leaves, precision):
    from lightgbm import LGBMClassifier, LGBMRegressor

    x, y = rows(class_count)
    model = (LGBMClassifier if class_count else LGBMRegressor)(
        n_estimators=8, num_leaves=leaves, min_child_samples=3, n_jobs=1, verbose=-1
    )
    booster = model.fit(x, y, categorical_feature=[4]).booster_
    trees = from_lightgbm(booster)
    x = awkward(x, trees).astype(precision)
    assert len(trees.sets)
    expected = booster.predict(x, num_threads=1).reshape(len(x), -1)
    np.testing.assert_allclose(trees.predict(x)[:, -expected.shape[1] :], expected, atol=1e-12)


@pytest.mark.parametrize("class_count", [0, 2, 3])
def test_xgboost_trees_predict_as_xgboost(class_count):
    from xgboost import XGBClassifier, XGBRegressor

    x, y = rows(class_count)
    model = (XGBClassifier if class_count else XGBRegressor)(
        n_estimators=8, n_jobs=1, enable_categorical=True, feature_types=[*"qqqqc"]
    ).fit(x, y)
    trees = from_xgboost(model.get_booster())
    x = awkward(x, trees)
    expected = model.predict_proba(x) if class_count else model.predict(x)[:, None]
    np.testing.assert_allclose(trees.predict(x), expected, atol=1e-5)


@pytest.mark.parametrize("class_count", [0, 2, 3])
def test_sklearn_forests_predict_as_sklearn(class_count):
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    x, y = rows(class_count)
    kind = RandomForestClassifier if class_count else RandomForestRegressor
    model = kind(5, random_state=0).fit(x, y)
    trees = from_sklearn(model)
    x = awkward(x, trees)
    expected = model.predict_proba(x) if class_count else model.predict(x)[:, None]
    np.testing.assert_allclose(trees.predict(x), expected, atol=1e-12)


@pytest.mark.parametrize("class_count", [0, 2, 9])
def test_a_weighted_tree_is_sklearns_cart_with_gaps_below_all_values(class_count):
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    x, y = rows(class_count, 2000)
    weights = np.random.default_rng(1).uniform(0.5, 3, len(y))
    ours = fit("tree", Examples(x, y, class_count, weights), depth=5, min_leaf=20, **EXACT)
    kind = DecisionTreeClassifier if class_count else DecisionTreeRegressor
    filled = np.nan_to_num(x, nan=-99)
    model = kind(max_depth=5, min_samples_leaf=20).fit(filled, y, weights)
    expected = model.predict_proba(filled) if class_count else model.predict(filled)[:, None]
    np.testing.assert_allclose(ours.predict(x), expected, atol=1e-5)


def test_boosting_and_its_importance_are_sklearns_gradient_boosting():
    from sklearn.ensemble import GradientBoostingRegressor

    x, y = rows(0, dirty=False)
    ours = fit(
        "boosted", Examples(x, y), rounds=25, leaves=6, min_leaf=10, learning_rate=0.1, **EXACT
    )
    model = GradientBoostingRegressor(
        n_estimators=25, max_leaf_nodes=6, max_depth=None, min_samples_leaf=10
    ).fit(x, y)
    np.testing.assert_allclose(ours.predict(x)[:, 0], model.predict(x), atol=1e-5)
    gains = ours.gains()
    np.testing.assert_allclose(gains / gains.sum(), model.feature_importances_, atol=1e-5)


@pytest.mark.parametrize("class_count", [2, 3])
def test_adaboost_votes_as_sklearns(class_count):
    pytest.importorskip("sklearn", minversion="1.6", reason="older ones default to SAMME.R")
    from sklearn.ensemble import AdaBoostClassifier

    x, y = rows(class_count, dirty=False)
    examples = Examples(x, y, class_count)
    ours = fit("adaboost", examples, rounds=12, depth=1, learning_rate=1, min_leaf=1, **EXACT)
    votes = replace(ours, base=0 * ours.base).predict(x)
    expected = AdaBoostClassifier(n_estimators=12).fit(x, y).predict(x)
    np.testing.assert_array_equal(votes.argmax(axis=1), expected)


def test_one_split_parts_categories_that_are_not_neighbours():
    codes = np.arange(600.0) % 6
    examples = Examples(codes[:, None], 10.0 * np.isin(codes, [0, 3, 4]), category_counts=[6])
    tree = fit("tree", examples, depth=1, penalty=0)
    np.testing.assert_allclose(
        tree.predict(codes[:6, None])[:, 0], [10, 0, 0, 10, 10, 0], atol=1e-6
    )


@pytest.mark.parametrize("learner", ["boosted", "lightgbm", "xgboost"])
def test_boosting_on_few_fields_learns_how_they_act_together(learner):
    x = np.random.default_rng(0).uniform(-1, 1, (1200, 3))
    y = (x[:, 0] * x[:, 1] > 0).astype(int)
    model = fit(learner, Examples(x[:800], y[:800], 2))
    assert (model.predict(x[800:]).argmax(axis=1) == y[800:]).mean() > 0.95


def test_a_forest_grows_on_where_the_field_drawn_is_constant():
    x = np.column_stack([np.arange(200.0), np.zeros((200, 9))])
    forest = fit("forest", Examples(x, x[:, 0]), rounds=20, penalty=0)
    assert np.abs(forest.predict(x)[:, 0] - x[:, 0]).mean() < 2


@pytest.mark.parametrize("learner", ["boosted", "forest", "linear"])
def test_fits_that_share_their_bins_learn_nothing_from_the_rows_held_out(learner):
    (x, y), held = rows(0), np.arange(1500) % 3 == 0
    one, other = (
        fit_without(learner, Examples(x, target), [held], Progress(), rounds=9)[0].predict(x)
        for target in (y, np.where(held, -y, y))
    )
    np.testing.assert_array_equal(one, other)
    assert np.corrcoef(one[:, 0], y)[0, 1] > 0.3


def test_the_mean_of_forests_predicts_their_mean():
    x, y = rows(2)
    examples = Examples(x, y, 2, category_counts=[0, 0, 0, 0, 9])
    forests = [fit("forest", examples, rounds=3, seed=seed) for seed in (1, 2)]
    expected = np.mean([forest.predict(x) for forest in forests], axis=0)
    np.testing.assert_allclose(averaged(forests).predict(x), expected)


@pytest.mark.parametrize("name", ["left", "right", "variable", "category_set", "columns", "starts"])
@pytest.mark.parametrize("wrong", [-7, 10**6])
def test_trees_that_point_outside_themselves_are_refused(name, wrong):
    tree = fit("tree", Examples(*rows(0)), depth=2)
    damaged = getattr(tree, name).copy()
    damaged[0] = wrong
    with pytest.raises(ValueError, match="do not fit together"):
        replace(tree, **{name: damaged})


@pytest.mark.parametrize("class_count", [0, 2, 3])
def test_the_boosting_that_stands_in_for_lightgbm_predicts_as_scikit_learn(class_count):
    x, y = rows(class_count, dirty=False)
    settings = LearnerSettings(leaves=6, min_leaf=10)
    learner = SklearnBoosting(Examples(x, y, class_count), np.zeros(len(y), bool), settings)
    learner.add_rounds(4)
    learner.add_rounds(4)
    kind = GradientBoostingClassifier if class_count else GradientBoostingRegressor
    model = kind(n_estimators=8, max_leaf_nodes=6, max_depth=None, min_samples_leaf=10).fit(x, y)
    expected = model.predict_proba(x) if class_count else model.predict(x)[:, None]
    np.testing.assert_allclose(learner.predictor().predict(x), expected, atol=2e-3)


@pytest.mark.parametrize("class_count", [2, 3])
def test_boosted_trees_take_newton_steps_from_the_weighted_class_shares(class_count):
    """One tree with one split: each leaf is -Σ gradient / (Σ Hessian + penalty)."""
    side, y = np.arange(300) % 2, np.arange(300) // 2 % class_count
    y[:120] = side[:120]
    weights = np.where(y == 0, 2.0, 1.0)
    examples = Examples(side[:, None] * 1.0, y, class_count, weights)
    settings = EXACT | {"rounds": 1, "leaves": 2, "learning_rate": 0.5, "penalty": 3.0}
    trees = fit("boosted", examples, **settings)

    weights, own = weights / weights.mean(), np.eye(class_count)[y]
    share = (weights @ own + 0.5) / (300 + 0.5 * class_count)
    hessian = share * (1 - share) * (1.5 if class_count == 3 else 1)  # K / (K - 1) for a softmax
    step = (weights * side) @ (own - share) / ((weights * side).sum() * hessian + 3)
    found = trees.raw(np.ones((1, 1)))[0] - trees.base
    np.testing.assert_allclose(found, 0.5 * step[-len(found) :], rtol=1e-5)


def test_a_gap_that_training_never_met_goes_the_way_of_most_rows():
    x = np.arange(100.0)[:, None]
    for learner in ("boosted", "forest", "tree"):
        model = fit(learner, Examples(x, 10.0 * (x[:, 0] > 19)), penalty=0)
        assert model.predict(np.array([[np.nan]]))[0, 0] > 9, learner


def test_shrinkage_takes_each_step_by_the_rows_above_it():
    x = np.repeat([[0.0], [1.0]], [30, 10], axis=0)
    tree = fit("tree", Examples(x, 8 * x[:, 0]), min_leaf=1, penalty=40)
    np.testing.assert_allclose(tree.predict(x[[0, -1]])[:, 0], [2 - 2 / 2, 2 + 6 / 2])
