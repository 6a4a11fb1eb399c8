"""Each learner's settings, and the others that tuning tries."""

from typing import Any

import numpy as np

from .examples import Examples

Changes = dict[str, Any]

TREE_LEARNERS = ("boosted", "forest", "lightgbm", "xgboost", "tree", "adaboost")
_BOOSTING: list[Changes] = [
    {"leaves": 4, "depth": 2},
    {"leaves": 8, "depth": 3},
    {"leaves": 64, "depth": 8},
    {"column_share": 0.25},
    {"column_share": 1.0},
    {"penalty": 30},
]
CANDIDATES: dict[str, list[Changes]] = {
    "boosted": _BOOSTING,
    "lightgbm": _BOOSTING,
    "xgboost": _BOOSTING,
    "forest": [{"column_share": 0.15}, {"column_share": 0.7}, {"min_leaf": 1}, {"min_leaf": 30}],
    "tree": [{"depth": 3}, {"depth": 5}, {"penalty": 10}, {"penalty": 300}],
    "adaboost": [{"depth": 1}, {"depth": 5}, {"learning_rate": 0.2}],
    "linear": [{"penalty": 10}, {"penalty": 100}, {"penalty": 1000}],
    "svm": [{"reach": 0.7}, {"reach": 4.0, "penalty": 0.05}, {"penalty": 0.02}, {"penalty": 2}],
    "network": [{"hidden": (16,)}, {"hidden": (64, 32)}, {"penalty": 1.0}],
}


def default_settings(learner: str, examples: Examples) -> Changes:
    (length, width), classifies = examples.x.shape, examples.class_count > 0
    # A tree that is shown few fields cannot find how they act together. Ours draw theirs at each
    # split, and the libraries' once a tree.
    share, fewest_fields = 1 / 3 if classifies else 0.6, 8 if learner == "boosted" else 12
    # Small, much-penalised trees did best on every survey tried: large ones learn households.
    boosting = {
        "learning_rate": 0.1,
        "leaves": int(np.clip(length // 3000, 8, 32)),
        "min_leaf": int(np.clip(length // 30, 1, 5)),
        "row_share": 0.7,
        "column_share": min(1, max(share, fewest_fields / width)),
        "penalty": float(np.clip(length / 50, 1, 20 if classifies else 10)),
    }
    return {
        "boosted": boosting | {"cuts": 16 if classifies else 128},
        "lightgbm": boosting | {"cuts": 63, "learning_rate": 0.15},
        "xgboost": boosting
        | {"cuts": 64, "learning_rate": 0.2, "leaves": 0, "depth": 3 if length < 30_000 else 4},
        "forest": {
            "rounds": 200,
            "min_leaf": max(2, length // 3000),
            "column_share": 1 / 3,
            "cuts": 32,
            "penalty": 5.0,
        },
        "tree": {"depth": 10, "min_leaf": int(np.clip(length // 100, 2, 50)), "penalty": 50.0},
        "adaboost": {"rounds": 60, "depth": 3, "learning_rate": 0.5, "min_leaf": 5},
        "linear": {"penalty": 1.0 if classifies else 0.0},
        "svm": {"reach": 2.0, "penalty": 0.2},
        "network": {"learning_rate": 0.003, "penalty": 0.1},
    }.get(learner, {})
