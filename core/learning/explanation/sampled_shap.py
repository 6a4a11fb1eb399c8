"""SHAP values of any model, by shap's PermutationExplainer."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ...arrays import Floats
from ...progress import Progress
from ...threads import cancellable
from ..models.links import Predictor

PERMUTATIONS = 2
_GENERATOR_LOCK = threading.Lock()


def sampled_shap(
    predictor: Predictor, x: Floats, background: Floats, output: int, seed: int, progress: Progress
) -> tuple[float, Floats]:
    """The base value, and a row of values for each row of `x`."""
    import shap

    def predict(rows: Floats) -> Floats:
        return predictor.predict(rows)[:, output]

    masker = shap.maskers.Independent(background, len(background))
    explainer = shap.PermutationExplainer(predict, masker)
    calls = PERMUTATIONS * (2 * x.shape[1] + 1)

    def explain_all() -> Floats:
        values = np.empty(x.shape)
        for done, row in enumerate(x):
            progress.advance(done / len(x))
            with _global_generator(seed):  # for each row, so that their order does not matter
                found = explainer(row[None], max_evals=calls, batch_size=calls, silent=True)
            values[done] = found.values[0]
        return values

    return float(predict(background).mean()), cancellable(explain_all, progress.part(0, 0))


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
