"""SHAP values of any predictor: each variable's part in each row's prediction."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Integers
from ...errors import InputError
from ...progress import Progress
from ..models.model import Model
from ..models.trees import TreeEnsemble
from .sampled_shap import PERMUTATIONS, sampled_shap

MOST_PREDICTIONS = 1_000_000_000
_RAW_MEASURES = {"logistic": "log odds", "softmax": "score"}


@dataclass(frozen=True)
class Shap:
    """A row's base and values add up to the model's output for it."""

    base: Floats
    values: Floats
    """A column per variable."""
    measure: str
    """What that output is of a class, such as "log odds". Empty in a regression."""
    exact: bool

    def importance(self, weights: Floats | None = None) -> Floats:
        return np.average(np.abs(self.values), 0, weights)


def shap_values(
    model: Model,
    x: Floats,
    progress: Progress,
    output: int = -1,
    segments: Integers | None = None,
    draws: int = 20,
    seed: int = 1,
) -> Shap:
    """`output` is the index of the class to explain, and `segments` is as in `Model.parts`."""
    base, values, done = np.empty(len(x)), np.empty(x.shape), 0
    for predictor, rows in model.parts(len(x), segments):
        step = progress.part(done / len(x), (done + len(rows)) / len(x))
        done += len(rows)
        if isinstance(predictor, TreeEnsemble):
            found = _of_trees(predictor, x[rows], output, step)
        else:
            background = _background(model, draws, np.random.default_rng(seed))
            found = sampled_shap(predictor, x[rows], background, output, seed, step)
        base[rows], values[rows] = found
    link = model.predictor.link if isinstance(model.predictor, TreeEnsemble) else ""
    return Shap(base, values, _RAW_MEASURES.get(link, model.measure), exact=bool(link))


def check_draws(model: Model, x: Floats, draws: int) -> None:
    predictions = 2 * PERMUTATIONS * draws * x.size
    if not isinstance(model.predictor, TreeEnsemble) and predictions > MOST_PREDICTIONS:
        raise InputError(
            f"Explaining {len(x):,} rows with this learner takes {predictions:,} "
            f"predictions; the limit is {MOST_PREDICTIONS:,}. Explain a selection, lower DRAWS, "
            "or train a tree learner."
        )


def _of_trees(
    trees: TreeEnsemble, x: Floats, output: int, progress: Progress
) -> tuple[float, Floats]:
    from .exact_trees import tree_shap

    two_classes = trees.link in ("logistic", "share")  # the one raw score is the second's
    base, values = tree_shap(trees, x, progress, output % len(trees.base))
    if two_classes and output == 0:
        return (trees.link == "share") - base, -values
    return base, values


def _background(model: Model, count: int, rng: np.random.Generator) -> Floats:
    """Synthetic rows that spread each variable evenly over its values in training."""
    quantiles = np.column_stack([variable.quantiles for variable in model.variables])
    indices = (np.arange(count) + 0.5) / count * len(quantiles)
    return rng.permuted(quantiles[indices.astype(int)], axis=0)
