"""How good predictions are. Every score takes survey weights, and is NaN where undefined."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Integers, Mask

_LEAST_PROBABILITY = 1e-15


def row_losses(y: Array, predicted: Floats) -> Floats:
    """Squared error for one column of numbers; log loss for a probability per class."""
    if predicted.shape[1] == 1:
        return (y - predicted[:, 0]) ** 2
    return -np.log(np.maximum(predicted[np.arange(len(y)), y.astype(int)], _LEAST_PROBABILITY))


def regression_scores(
    y: Floats, predicted: Floats, weights: Floats | None = None
) -> dict[str, float]:
    errors = y - predicted
    squared = np.average(errors**2, weights=weights)
    spread = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
    return {
        "r2": 1 - squared / spread if spread else np.nan,
        "rmse": np.sqrt(squared),
        "mae": np.average(np.abs(errors), weights=weights),
    }


def class_scores(
    y: Integers, p: Floats, weights: Floats | None = None, folds: Integers | None = None
) -> dict[str, float]:
    """Precision, recall and F1 are means over the classes, and AUC over each against the rest."""
    table = confusion(y, p.argmax(axis=1), p.shape[1], weights)
    table /= table.sum()
    observed, chosen = table.sum(axis=1), table.sum(axis=0)
    accuracy, chance = np.trace(table), observed @ chosen
    spread = np.sqrt(max(0, (1 - observed @ observed) * (1 - chosen @ chosen)))
    by_class = scores_by_class(y, p, weights, folds)
    log_loss = np.average(row_losses(y, p), weights=weights)
    return {
        "accuracy": accuracy,
        "gmpca": np.exp(-log_loss),
        "log_loss": log_loss,
        "auc": by_class["auc"].mean(),
        **by_class.loc[observed + chosen > 0, ["precision", "recall", "f1"]].mean(),
        "mcc": (accuracy - chance) / spread if spread > 1e-7 else 0.0,
        "kappa": (accuracy - chance) / (1 - chance) if chance < 1 else np.nan,
        "share_error": (by_class["predicted_share"] - observed).abs().sum() / 2,
    }


def scores_by_class(
    y: Integers, p: Floats, weights: Floats | None = None, folds: Integers | None = None
) -> pd.DataFrame:
    """A class's predicted share is its mean probability, as in a planner's forecast."""
    table = confusion(y, p.argmax(axis=1), p.shape[1], weights)
    hits, observed, chosen = np.diag(table), table.sum(axis=1), table.sum(axis=0)
    return pd.DataFrame(
        {
            "precision": hits / np.where(chosen > 0, chosen, 1),
            "recall": hits / np.where(observed > 0, observed, 1),
            "f1": 2 * hits / np.where(hits > 0, observed + chosen, 1),
            "auc": [auc(y == code, p[:, code], weights, folds) for code in range(p.shape[1])],
            "observed_share": observed / table.sum(),
            "predicted_share": np.average(p, axis=0, weights=weights),
        }
    )


def confusion(
    y: Integers, chosen: Integers, class_count: int, weights: Floats | None = None
) -> Floats:
    """A row per observed class and a column per predicted one."""
    cells = np.bincount(y.astype(int) * class_count + chosen, weights, class_count**2)
    return cells.reshape(class_count, class_count).astype(float)


def auc(
    positive: Mask, score: Floats, weights: Floats | None = None, folds: Integers | None = None
) -> float:
    """With `folds`, the mean of theirs, each counting by its positives.

    Scores of different folds are not ranked together: a fold that holds more of a class leaves less
    of it to train on, so pooling puts even a guess far below one half.
    """
    found = _roc_curves(positive, score, weights, folds)
    areas = [np.diff(false) @ (true[1:] + true[:-1]) / 2 * share for share, false, true in found]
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
    false, true = _counts_above(positive, score, weights).T
    with np.errstate(invalid="ignore"):
        return float(np.diff(true) @ np.nan_to_num(true / (true + false))[1:] / true[-1])


def _roc_curves(
    positive: Mask, score: Floats, weights: Floats | None, folds: Integers | None
) -> list[tuple[float, Floats, Floats]]:
    """For each fold with both kinds of row: its share of the positives, and its two rates."""
    parts: list[Any] = [slice(None)] if folds is None else [folds == f for f in np.unique(folds)]
    counts = [
        _counts_above(positive[rows], score[rows], None if weights is None else weights[rows])
        for rows in parts
    ]
    counts = [each for each in counts if each[-1].all()]
    positives = sum(each[-1, 1] for each in counts)
    return [(each[-1, 1] / positives, *(each / each[-1]).T) for each in counts]


def _counts_above(positive: Mask, score: Floats, weights: Floats | None) -> Floats:
    """Negatives and positives at or above each distinct score, falling, after a row of zeros."""
    order = np.argsort(score)[::-1]
    ranked, hit = score[order], positive[order].astype(bool)
    weight = 1.0 if weights is None else weights[order]
    ends = np.append(ranked[1:] != ranked[:-1], True)
    counts = np.column_stack([np.cumsum(weight * side)[ends] for side in (~hit, hit)])
    return np.vstack([[0, 0], counts])
