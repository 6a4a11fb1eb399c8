"""Linear regression and the multinomial logit, and the minimiser that other learners share."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats
from ..progress import Progress
from .examples import Examples, LearnerSettings
from .links import apply_link
from .scores import row_losses
from .smooth import Encoding, Perceptron

Loss = Callable[[Floats], tuple[float, Floats]]
"""From raw scores to the summed loss and its slope at each score."""


def fit_linear(examples: Examples, settings: LearnerSettings, progress: Progress) -> Perceptron:
    encoding = Encoding.of(examples, by_rank=False)
    inputs = encoding.apply(examples.x)
    weights, bias = fit_layer(inputs, examples, settings.penalty, progress)
    return Perceptron(encoding, [weights], [bias], examples.link)


def fit_layer(
    inputs: Floats, examples: Examples, penalty: float, progress: Progress
) -> tuple[Floats, Floats]:
    """The weights and bias with the least squared error or log loss, plus a ridge penalty."""
    row_weights = examples.relative_weights
    centre = row_weights @ inputs / len(inputs)
    inputs = inputs - centre
    curvature = np.mean(examples.mean * (1 - examples.mean)) if examples.class_count else 1.0
    spreads, axes = np.linalg.eigh((inputs.T * row_weights) @ inputs)
    stiffness = curvature * np.maximum(spreads, 0) + penalty + 1e-9 * len(inputs)
    # Along these axes the loss is about round: least squares is solved, and a logit nearly.
    axes = axes / np.sqrt(stiffness)
    if examples.class_count:
        loss = log_loss(examples)
        found, bias = minimise(inputs @ axes, loss, penalty / stiffness, examples.base, progress)
    else:
        bias = examples.mean
        found = axes.T @ (inputs.T @ (row_weights[:, None] * (examples.targets - bias)))
    return axes @ found, bias - centre @ axes @ found


def log_loss(examples: Examples) -> Loss:
    weights, targets = examples.relative_weights, examples.targets

    def loss(raw: Floats) -> tuple[float, Floats]:
        p = apply_link(examples.link, raw)
        slope = weights[:, None] * (p[:, -targets.shape[1] :] - targets)
        return float(weights @ row_losses(examples.y, p)), slope

    return loss


def minimise(
    inputs: Floats,
    loss: Loss,
    penalties: Floats,
    bias: Floats,
    progress: Progress,
    tolerance: float = 1e-9,
) -> tuple[Floats, Floats]:
    """L-BFGS from zero weights and this bias, on inputs that are centred and of unit length."""
    from scipy.optimize import minimize

    shape, unit = (inputs.shape[1] + 1, len(bias)), len(inputs) ** -0.5

    def objective(flat: Floats) -> tuple[float, Floats]:
        progress.check()
        weights, shift = flat.reshape(shape)[:-1], flat.reshape(shape)[-1]
        value, slope = loss(inputs @ weights.astype(inputs.dtype) + (bias + unit * shift))
        pull = penalties[:, None] * weights
        slopes = (slope.T.astype(inputs.dtype) @ inputs).T + pull, unit * slope.sum(axis=0)
        return value + (pull * weights).sum() / 2, np.vstack(slopes).ravel()

    options = {"ftol": tolerance, "maxiter": 200}
    found = minimize(
        objective, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options
    )
    return found.x.reshape(shape)[:-1], bias + unit * found.x.reshape(shape)[-1]


def fit_temperature(scores: Floats, examples: Examples) -> tuple[float, Floats]:
    """One scale, and a bias per class, that turn a score per class into log probabilities."""
    from scipy.optimize import minimize

    weights, chosen = (
        examples.relative_weights,
        np.eye(examples.class_count)[examples.y.astype(int)],
    )

    def objective(terms: Floats) -> tuple[float, Floats]:
        p = apply_link("softmax", terms[0] * scores + terms[1:])
        slope = weights[:, None] * (p - chosen)
        value = weights @ row_losses(examples.y, p) + terms @ terms / 20  # finite if all are right
        return value, np.append((slope * scores).sum(), slope.sum(axis=0)) + terms / 10

    terms = minimize(objective, np.zeros(1 + examples.class_count), jac=True, method="L-BFGS-B").x
    return float(terms[0]), terms[1:]
