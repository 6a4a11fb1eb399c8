"""Newton's method on a log-likelihood with exact second derivatives."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...progress import Progress
from ..likelihood.design import Evaluation

Likelihood = Callable[[Floats, Progress], Evaluation]

TOLERANCE = 1e-7
"""Of the squared distance to the maximum, in standard errors. No unit of the data affects it."""
_MOST_HALVINGS = 25
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Optimum:
    parameters: Floats
    evaluation: Evaluation
    next_step: Floats
    converged: bool


def maximise(
    likelihood: Likelihood,
    start: Floats,
    most_iterations: int,
    progress: Progress,
    tolerance: float = TOLERANCE,
) -> Optimum:
    parameters, here = start, likelihood(start, progress.part(0, 0))
    for iteration in range(most_iterations + 1):
        step = newton_step(here)
        if here.gradient @ step < tolerance:
            return Optimum(parameters, here, step, converged=True)
        if iteration == most_iterations:
            break
        # Far from the maximum the quadratic says little, so no parameter may much more than double.
        step /= max(1.0, (np.abs(step) / np.maximum(2, np.abs(parameters).max())).max())
        done = 1 - 0.75 ** (iteration + 1)
        floor = here.log_likelihood - _ROUNDING * abs(here.log_likelihood)
        for _ in range(_MOST_HALVINGS):
            there = likelihood(parameters + step, progress.part(done, done))
            if there.log_likelihood >= floor and np.isfinite(there.hessian).all():
                break
            step /= 2
        else:
            break
        parameters, here = parameters + step, there
    return Optimum(parameters, here, step, converged=False)


def scaled_eigensystem(hessian: Floats) -> tuple[Floats, Floats, Floats]:
    """Eigenvalues and vectors of -hessian scaled to a unit diagonal, and that scale."""
    scale = np.sqrt(np.maximum(np.abs(np.diag(hessian)), 1e-100))
    return *np.linalg.eigh(-hessian / np.outer(scale, scale)), scale


def newton_step(evaluation: Evaluation) -> Floats:
    """Always uphill: where the likelihood curves upwards, the curvature's sign is turned."""
    values, vectors, scale = scaled_eigensystem(evaluation.hessian)
    along = vectors.T @ (evaluation.gradient / scale) / np.maximum(np.abs(values), 1e-14)
    return vectors @ along / scale
