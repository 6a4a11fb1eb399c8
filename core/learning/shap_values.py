"""SHAP values of any predictor: each variable's part in each row's prediction."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers
from ..errors import InputError
from ..progress import Progress
from ..threads import in_parallel, slices
from .links import Predictor
from .model import Model
from .trees import TreeEnsemble

USUAL_DRAWS = 20
MOST_PREDICTIONS = 1_000_000_000
_PREDICTIONS_AT_A_TIME = 8000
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

    @property
    def importance(self) -> Floats:
        return np.abs(self.values).mean(axis=0)


def shap_values(
    model: Model,
    x: Floats,
    progress: Progress,
    output: int = -1,
    segments: Integers | None = None,
    draws: int = USUAL_DRAWS,
    seed: int = 1,
) -> Shap:
    """`output` is the place of the class to explain, and `segments` is as in `Model.parts`."""
    base, values, done = np.empty(len(x)), np.empty(x.shape), 0
    for predictor, rows in model.parts(len(x), segments):
        stretch = progress.part(done / len(x), (done + len(rows)) / len(x))
        done += len(rows)
        if isinstance(predictor, TreeEnsemble):
            found = _of_trees(predictor, x[rows], output, stretch)
        else:
            rng = np.random.default_rng(seed)
            background = _background(model, draws, rng)
            found = sampled_shap(predictor, x[rows], background, output, rng, stretch)
        base[rows], values[rows] = found
    link = model.predictor.link if isinstance(model.predictor, TreeEnsemble) else ""
    return Shap(base, values, _RAW_MEASURES.get(link, model.measure), exact=bool(link))


def check_draws(model: Model, x: Floats, draws: int) -> None:
    if not isinstance(model.predictor, TreeEnsemble) and 2 * draws * x.size > MOST_PREDICTIONS:
        raise InputError(
            f"Explaining {len(x):,} rows with this learner takes {2 * draws * x.size:,} "
            f"predictions; the limit is {MOST_PREDICTIONS:,}. Explain a selection, lower DRAWS, "
            "or train a tree learner."
        )


def sampled_shap(
    predictor: Predictor,
    x: Floats,
    background: Floats,
    output: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[float, Floats]:
    """The method of shap's PermutationExplainer, with an order of its own per background row.

    That row is turned into each row of `x` one variable at a time, in a random order and then in
    the reverse. Each variable is credited with the change that it makes.
    """
    count = x.shape[1]
    ranks = rng.permuted(np.tile(np.arange(count), (len(background), 1)), axis=1)
    starts = predictor.predict(background)[:, output]

    def explain(rows: Floats) -> Floats:
        # A row per step, from the background row to the rows themselves.
        path, total = np.empty((count + 1, len(rows))), np.zeros((count, len(rows)))
        path[-1] = predictor.predict(rows)[:, output]
        for other, start, rank in zip(background, starts, ranks, strict=True):
            progress.check()
            path[0] = start
            for order in (rank, count - 1 - rank):
                own = order < np.arange(1, count)[:, None]
                mixed = np.where(own[:, None], rows, other).reshape(-1, count)
                path[1:-1] = predictor.predict(mixed)[:, output].reshape(count - 1, len(rows))
                total += np.diff(path, axis=0)[order]
        return total.T / (2 * len(background))

    parts = [x[part] for part in slices(len(x), max(1, _PREDICTIONS_AT_A_TIME // count))]
    return float(starts.mean()), np.concatenate(in_parallel(explain, parts, progress))


def _of_trees(
    trees: TreeEnsemble, x: Floats, output: int, progress: Progress
) -> tuple[float, Floats]:
    from .tree_explanation import tree_shap

    two_classes = trees.link in ("logistic", "share")  # the one raw score is the second's
    base, values = tree_shap(trees, x, progress, output % len(trees.base))
    if two_classes and output == 0:
        return (trees.link == "share") - base, -values
    return base, values


def _background(model: Model, count: int, rng: np.random.Generator) -> Floats:
    """Made-up rows that spread each variable evenly over its values in training."""
    quantiles = np.column_stack([variable.quantiles for variable in model.variables])
    places = (np.arange(count) + 0.5) / count * len(quantiles)
    return rng.permuted(quantiles[places.astype(int)], axis=0)
