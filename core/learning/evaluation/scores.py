"""Scores of predictions, from scikit-learn. Each takes survey weights, and is NaN if undefined."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from ...arrays import Array, Floats, Integers, Mask

_LEAST_PROBABILITY = 1e-15

_LARGEST_SCORE = 1e30


def row_losses(y: Array, predicted: Floats) -> Floats:
    """Squared error for one column of numbers; log loss for a probability per class."""
    if predicted.shape[1] == 1:
        return (y - predicted[:, 0]) ** 2
    return -np.log(np.maximum(predicted[np.arange(len(y)), y.astype(int)], _LEAST_PROBABILITY))


def regression_scores(
    y: Floats, predicted: Floats, weights: Floats | None = None
) -> dict[str, float]:
    return {
        "r2": metrics.r2_score(y, predicted, sample_weight=weights) if np.ptp(y) else np.nan,
        "rmse": metrics.root_mean_squared_error(y, predicted, sample_weight=weights),
        "mae": metrics.mean_absolute_error(y, predicted, sample_weight=weights),
    }


def class_scores(
    y: Integers, p: Floats, weights: Floats | None = None, folds: Integers | None = None
) -> dict[str, float]:
    """Precision, recall and F1 are means over the classes, and AUC over each against the rest."""
    observed, predicted, amounts = _confusion_cells(y, p, weights)
    occurring, by_class = np.union1d(observed, predicted), scores_by_class(y, p, weights, folds)
    log_loss = metrics.log_loss(y, p, sample_weight=weights, labels=range(p.shape[1]))
    mcc, kappa = 0.0, np.nan
    if len(occurring) > 1:
        mcc = metrics.matthews_corrcoef(observed, predicted, sample_weight=amounts)
        kappa = metrics.cohen_kappa_score(observed, predicted, sample_weight=amounts)
    return {
        "accuracy": metrics.accuracy_score(observed, predicted, sample_weight=amounts),
        "gmpca": np.exp(-log_loss),
        "log_loss": log_loss,
        "auc": by_class["auc"].mean(),
        **by_class.loc[occurring, ["precision", "recall", "f1"]].mean(),
        "mcc": mcc,
        "kappa": kappa,
        "share_error": (by_class["predicted_share"] - by_class["observed_share"]).abs().sum() / 2,
    }


def scores_by_class(
    y: Integers, p: Floats, weights: Floats | None = None, folds: Integers | None = None
) -> pd.DataFrame:
    """A class's predicted share is its mean probability, as in a planner's forecast."""
    observed, predicted, amounts = _confusion_cells(y, p, weights)
    precision, recall, f1, support = metrics.precision_recall_fscore_support(
        observed,
        predicted,
        labels=range(p.shape[1]),
        sample_weight=amounts,
        average=None,
        zero_division=0,
    )
    return pd.DataFrame(
        {
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "auc": [auc(y == code, p[:, code], weights, folds) for code in range(p.shape[1])],
            "observed_share": support / support.sum(),
            "predicted_share": np.average(p, axis=0, weights=weights),
        }
    )


def confusion(
    y: Integers, predicted: Integers, class_count: int, weights: Floats | None = None
) -> Floats:
    """A row per observed class and a column per predicted one."""
    cells = np.bincount(y.astype(int) * class_count + predicted, weights, class_count**2)
    return cells.reshape(class_count, class_count).astype(float)


def auc(
    positive: Mask, score: Floats, weights: Floats | None = None, folds: Integers | None = None
) -> float:
    """With `folds`, the mean of theirs, each counting by its positives.

    Scores of different folds are not ranked together: a fold that holds more of a class leaves less
    of it to train on, so pooling puts even a constant far below one half.
    """
    found = _roc_curves(positive, score, weights, folds)
    areas = [share * metrics.auc(false, true) for share, false, true in found]
    return float(sum(areas)) if areas else np.nan


def true_rates(
    false_rates: Floats,
    positive: Mask,
    score: Floats,
    weights: Floats | None = None,
    folds: Integers | None = None,
) -> Floats:
    """The ROC curve whose area is `auc`, at these false positive rates."""
    found = _roc_curves(positive, score, weights, folds)
    rates = [share * np.interp(false_rates, false, true) for share, false, true in found]
    return np.sum(rates, axis=0)


def average_precision(positive: Mask, score: Floats, weights: Floats | None = None) -> float:
    if not positive.any():
        return np.nan
    return float(metrics.average_precision_score(positive, score, sample_weight=weights))


def _confusion_cells(
    y: Integers, p: Floats, weights: Floats | None
) -> tuple[Integers, Integers, Floats]:
    """A weighted row for each pair of an observed and a predicted class: few rows to check."""
    table = confusion(y, p.argmax(axis=1), p.shape[1], weights)
    observed, predicted = np.nonzero(table)
    return observed, predicted, table[observed, predicted]


def _roc_curves(
    positive: Mask, score: Floats, weights: Floats | None, folds: Integers | None
) -> list[tuple[float, Floats, Floats]]:
    """For each fold with both kinds of row: its share of the positives, and its two rates."""
    parts: list[Any] = [slice(None)] if folds is None else [folds == f for f in np.unique(folds)]
    positive, found = positive.astype(bool), []
    score = np.clip(score, -_LARGEST_SCORE, _LARGEST_SCORE)  # scikit-learn refuses infinities
    for rows in parts:
        own = None if weights is None or not np.ptp(weights) else weights[rows]
        if positive[rows].any() and not positive[rows].all():
            false, true, _ = metrics.roc_curve(positive[rows], score[rows], sample_weight=own)
            found.append(
                (positive[rows].sum() if own is None else positive[rows] @ own, false, true)
            )
    total = sum(positives for positives, *_ in found)
    return [(positives / total, false, true) for positives, false, true in found]
