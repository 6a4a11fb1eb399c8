"""From a model's raw scores to what it predicts."""

from typing import Protocol

import numpy as np

from ...arrays import Floats

LINKS = ("identity", "share", "logistic", "softmax")
"""With two classes there is one raw score, the second's: its share, or its log odds."""


class Predictor(Protocol):
    def predict(self, x: Floats) -> Floats:
        """A probability per class, or one column of numbers."""


def apply_link(link: str, raw: Floats) -> Floats:
    if link == "identity":
        return raw
    if link == "softmax":
        odds = np.ascontiguousarray(raw.T)  # NumPy is slow along short rows
        odds = np.exp(odds - odds.max(axis=0))
        return (odds / odds.sum(axis=0)).T
    second = np.clip(raw, 0, 1) if link == "share" else 1 / (1 + np.exp(-np.maximum(raw, -80)))
    return np.hstack([1 - second, second])


def require(condition: object, what: str) -> None:
    """For the checks on a model read from a file."""
    if not condition:
        raise ValueError(f"its {what} do not fit together")
