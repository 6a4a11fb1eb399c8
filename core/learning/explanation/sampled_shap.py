"""SHAP values of any model, by the sampling explainers of the shap library."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from ...arrays import Floats
from ...progress import Progress
from ...threads import cancellable
from ..models.links import Predictor

PERMUTATIONS = 2
_GENERATOR_LOCK = threading.Lock()

Function = Callable[[Floats], Floats]
Explainer = Callable[[Function, Floats], Function]
"""From a model's output and background rows to a function that gives one row's values."""


def permutation_explainer(predict: Function, background: Floats) -> Function:
    import shap

    masker = shap.maskers.Independent(background, len(background))
    explainer, calls = shap.PermutationExplainer(predict, masker), _calls(background)
    explain = partial(explainer, max_evals=calls, batch_size=calls, silent=True)
    return lambda row: explain(row[None]).values[0]


def kernel_explainer(predict: Function, background: Floats) -> Function:
    """For a few rows. It needs twice the predictions, but not four seconds to compile."""
    import shap

    explainer, calls = shap.KernelExplainer(predict, background), 2 * _calls(background)
    return lambda row: explainer.shap_values(row, nsamples=calls, l1_reg=False, silent=True)


def sampled_shap(
    predictor: Predictor,
    x: Floats,
    background: Floats,
    output: int,
    seed: int,
    progress: Progress,
    explainer: Explainer = permutation_explainer,
) -> tuple[float, Floats]:
    """The base value, and a row of values for each row of `x`."""

    def predict(rows: Floats) -> Floats:
        return predictor.predict(rows)[:, output]

    def explain_all() -> Floats:
        explain, values = explainer(predict, background), np.empty(x.shape)
        for done, row in enumerate(x):
            progress.advance(done / len(x))
            with _global_generator(seed):  # for each row, so that their order does not matter
                values[done] = explain(row)
        return values

    return float(predict(background).mean()), cancellable(explain_all, progress.part(0, 0))


def _calls(background: Floats) -> int:
    return PERMUTATIONS * (2 * int(background.shape[1]) + 1)


@contextmanager
def _global_generator(seed: int) -> Iterator[None]:
    """shap draws from NumPy's global generator."""
    with _GENERATOR_LOCK:
        state = np.random.get_state()  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(state)  # noqa: NPY002
