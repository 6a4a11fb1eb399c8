import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from urbimetry.core.learning.data.folds import assign_folds, make_folds, spatial_blocks
from urbimetry.core.learning.evaluation.scores import (
    auc,
    average_precision,
    class_scores,
    regression_scores,
    true_rates,
)

seeds = st.integers(0, 10**6)


@given(seeds, st.integers(2, 9), st.sampled_from(["decide", "random", "split"]))
def test_no_group_is_split_between_folds(seed, count, scheme):
    groups = np.random.default_rng(seed).integers(0, 40, 300)
    folds = make_folds(300, count, seed, scheme=scheme, groups=groups)
    assert len(set(zip(groups, folds.of_row, strict=True))) == len(set(groups))
    assert folds.of_row.max() + 1 == folds.count == (1 if scheme == "split" else count)


@given(seeds)
def test_a_class_with_as_many_rows_as_folds_reaches_each(seed):
    classes = np.random.default_rng(seed).permutation([0] * 60 + [1] * 35 + [2] * 5)
    folds = assign_folds(np.arange(100), 5, seed, classes)
    assert sorted(folds[classes == 2]) == [0, 1, 2, 3, 4]
    assert np.bincount(folds).tolist() == [20] * 5


def test_the_split_holds_out_three_tenths_of_each_class():
    classes = np.repeat([0, 1], [700, 300])
    folds = make_folds(1000, scheme="split", classes=classes)
    assert np.bincount(classes[folds.of_row == 0]).tolist() == [210, 90]


def test_blocks_on_a_square_grid_are_squares_whatever_the_rounding():
    xy = 100.0 * np.indices((8, 8)).reshape(2, -1).T
    noise = np.random.default_rng(0).normal(0, 1e-6, xy.shape)
    blocks = spatial_blocks(xy + noise, 16)
    squares = (xy // 200) @ [4, 1]
    assert len(set(zip(blocks, squares, strict=True))) == len(set(blocks)) == 16


def test_rows_at_too_few_places_fall_back_on_runs():
    folds = make_folds(400, xy=np.tile([[0.0, 0], [500, 0]], (200, 1)))
    assert folds.description == "5 folds by runs of consecutive rows"
    assert (np.diff(folds.units) != 0).sum() == 9


@pytest.mark.parametrize("class_count", [2, 4])
def test_weighted_class_scores_are_sklearns(class_count):
    from sklearn import metrics

    random = np.random.default_rng(class_count)
    y, weights = random.integers(0, class_count, 500), random.uniform(0.2, 4, 500)
    p = random.integers(1, 6, (500, class_count)) + 2.0 * np.eye(class_count)[y]  # many ties
    p /= p.sum(axis=1, keepdims=True)
    chosen, how = p.argmax(axis=1), {"sample_weight": weights}
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        y, chosen, average="macro", **how
    )
    areas = [metrics.roc_auc_score(y == k, p[:, k], **how) for k in range(class_count)]
    assert class_scores(y, p, weights) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, chosen, **how),
            "gmpca": np.exp(-metrics.log_loss(y, p, **how)),
            "log_loss": metrics.log_loss(y, p, **how),
            "auc": np.mean(areas),
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "mcc": metrics.matthews_corrcoef(y, chosen, **how),
            "kappa": metrics.cohen_kappa_score(y, chosen, **how),
            "share_error": np.abs(weights @ (p - np.eye(class_count)[y])).sum() / 2 / weights.sum(),
        }
    )
    expected = metrics.average_precision_score(y == 1, p[:, 1], **how)
    assert average_precision(y == 1, p[:, 1], weights) == pytest.approx(expected)


def test_auc_ranks_within_folds_whose_scores_have_other_levels():
    positive, folds = np.array([1, 0, 0, 1, 1, 0, 0]) > 0, np.array([0, 0, 0, 1, 1, 1, 2])
    score = np.array([0.8, 0.9, 0.7, 0.2, 0.3, 0.1, 0.99])
    # One positive beats half of its fold's others, and two beat all. The last fold has none.
    assert auc(positive, score, folds=folds) == pytest.approx((0.5 + 2) / 3)
    rates = true_rates(np.array([0.25, 0.75]), positive, score, folds=folds)
    assert rates == pytest.approx([2 / 3, 1])


def test_regression_scores_by_hand():
    scores = regression_scores(np.array([0.0, 4]), np.array([1.0, 1]), np.array([3.0, 1]))
    assert scores == pytest.approx({"r2": 0, "rmse": 3**0.5, "mae": 1.5})
