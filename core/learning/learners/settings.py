"""Each learner's settings, and the others that tuning tries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.examples import Examples

Changes = dict[str, Any]

TREE_LEARNERS = ("boosted", "forest", "lightgbm", "xgboost", "tree", "adaboost")
_MANY_ROWS = 10_000
_DEEPEST = 60
_BOOSTING: list[Changes] = [
    {"leaves": 4, "depth": 2},
    {"leaves": 8, "depth": 3},
    {"leaves": 64, "depth": 8},
    {"feature_fraction": 0.25},
    {"feature_fraction": 1.0},
    {"penalty": 30},
]
CANDIDATES: dict[str, list[Changes]] = {
    "boosted": _BOOSTING,
    "lightgbm": _BOOSTING,
    "xgboost": _BOOSTING,
    "forest": [
        {"feature_fraction": 0.15},
        {"feature_fraction": 0.7},
        {"min_leaf": 1},
        {"min_leaf": 30},
    ],
    "tree": [{"depth": 3}, {"depth": 5}, {"penalty": 10}, {"penalty": 300}],
    "adaboost": [{"depth": 1}, {"depth": 5}, {"learning_rate": 0.2}],
    "linear": [{"penalty": 10}, {"penalty": 100}, {"penalty": 1000}],
    "svm": [
        {"kernel_width": 0.7},
        {"kernel_width": 4.0, "penalty": 0.05},
        {"penalty": 0.02},
        {"penalty": 2},
    ],
    "network": [{"hidden": (16,)}, {"hidden": (64, 32)}, {"penalty": 1.0}],
}


@dataclass(frozen=True)
class LearnerSettings:
    """Each learner reads those that apply to it; `default_settings` gives its own values."""

    seed: int = 1
    rounds: int = 0
    """Trees, or a network's passes over the rows. 0 lets held-out rows decide."""
    learning_rate: float = 0.1
    leaves: int = 0
    """The most in a tree; 0 is no limit. R gbm's "depth" is one less."""
    depth: int = 0
    """The most splits from root to leaf; 0 is no limit."""
    min_leaf: int = 1
    """The fewest rows in a leaf."""
    subsample: float = 1.0
    """Of the rows, drawn for each tree."""
    feature_fraction: float = 1.0
    """Of the variables, tried at each split."""
    max_bins: int = 255
    """The most bins that a variable is cut into. Few give smoother models."""
    penalty: float = 0.0
    """Pulls leaves and coefficients towards zero, and a forest's leaves towards their parents."""
    hidden: Sequence[int] = (64,)
    """The widths of a network's hidden layers."""
    kernel_width: float = 1.0
    """Of a support vector machine's RBF kernel, relative to the spread of the rows."""

    def most_leaves(self, rows: int) -> int:
        return int(
            min(self.leaves or rows, 2 ** (self.depth or _DEEPEST), rows // self.min_leaf + 1)
        )


def default_settings(learner: str, examples: Examples) -> Changes:
    (length, width), classifies = examples.x.shape, examples.class_count > 0
    # A tree that is shown few fields cannot find how they act together. "boosted" draws them at
    # each split, and the others once a tree.
    share, fewest_fields = 1 / 3 if classifies else 0.6, 8 if learner == "boosted" else 12
    # Small, much-penalised trees did best on every survey tried: large ones learn households.
    boosting = {
        "learning_rate": 0.1,
        "leaves": int(np.clip(length // 3000, 8, 32)),
        "min_leaf": int(np.clip(length // 30, 1, 5)),
        "subsample": 0.7,
        "feature_fraction": min(1, max(share, fewest_fields / width)),
        "penalty": float(np.clip(length / 50, 1, 20 if classifies else 10)),
    }
    boosted = boosting | {"max_bins": 63 if classifies else 127}
    if classifies and length >= _MANY_ROWS:  # here fewer, longer steps score as well
        leaves = int(np.clip(length // 4000, 6, 32))
        boosted |= {"learning_rate": 0.25, "subsample": 1.0, "leaves": leaves}
    return {
        "boosted": boosted,
        "lightgbm": boosting | {"max_bins": 63, "learning_rate": 0.15},
        "xgboost": boosting
        | {"max_bins": 64, "learning_rate": 0.2, "leaves": 0, "depth": 3 if length < 30_000 else 4},
        "forest": {
            "rounds": 100,
            "min_leaf": max(2, length // 3000),
            "feature_fraction": 1 / 3,
            "penalty": 5.0,
        },
        "tree": {"depth": 10, "min_leaf": int(np.clip(length // 100, 2, 50)), "penalty": 50.0},
        "adaboost": {"rounds": 60, "depth": 3, "learning_rate": 0.5, "min_leaf": 5},
        "linear": {"penalty": 1.0 if classifies else 0.0},
        "svm": {"kernel_width": 2.0, "penalty": 0.2},
        "network": {"learning_rate": 0.003, "penalty": 0.1},
    }.get(learner, {})
