"""The meta-learner of a stack, and the calibration of scores into probabilities."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize, nnls

from ...arrays import Floats
from ..data.examples import Examples
from ..evaluation.scores import row_losses
from ..models.ensembles import Stack, meta_features
from ..models.links import Predictor, apply_link


def fit_stack(members: list[Predictor], held_out: Sequence[Floats], examples: Examples) -> Stack:
    """A linear SVM on what each member predicted for examples that it had not seen.

    A member has one weight for all classes, never negative: more would fit the noise.
    scikit-learn's SVMs cannot keep to that, so SciPy minimises the loss.
    """

    features, weights = meta_features(held_out), examples.relative_weights
    if not examples.class_count:
        centred = np.sqrt(weights) * (features[:, :, 0] - examples.mean)
        found = nnls(centred.T, np.sqrt(weights) * (examples.y - examples.mean))[0]
        found /= max(1, found.sum())
        return Stack(members, found, examples.mean * (1 - found.sum()))

    chosen = np.eye(examples.class_count, dtype=bool)[examples.y.astype(int)]
    margins = (features[:, chosen][:, :, None] - features)[:, ~chosen]
    margin_weights = np.repeat(weights, examples.class_count - 1)

    def squared_hinge(coefficients: Floats) -> tuple[float, Floats]:
        slack = np.maximum(0, 1 - coefficients @ margins)
        return margin_weights @ slack**2 + coefficients @ coefficients, 2 * (
            coefficients - margins @ (margin_weights * slack)
        )

    bounds = [(0, None)] * len(members)
    found = minimize(
        squared_hinge, np.zeros(len(members)), jac=True, method="L-BFGS-B", bounds=bounds
    ).x
    found /= found.sum() or 1
    scale, bias = temperature_scaling(np.tensordot(found, features, 1), examples)
    return Stack(members, scale * found, bias)


def temperature_scaling(scores: Floats, examples: Examples) -> tuple[float, Floats]:
    """One scale, and a bias per class, that turn a score per class into log probabilities."""

    weights, chosen = (
        examples.relative_weights,
        np.eye(examples.class_count)[examples.y.astype(int)],
    )

    def objective(parameters: Floats) -> tuple[float, Floats]:
        p = apply_link("softmax", parameters[0] * scores + parameters[1:])
        gradient = weights[:, None] * (p - chosen)
        penalty = parameters @ parameters / 20  # keeps the scale finite if all rows are right
        value = float(weights @ row_losses(examples.y, p) + penalty)
        return value, np.append((gradient * scores).sum(), gradient.sum(axis=0)) + parameters / 10

    parameters = minimize(
        objective, np.zeros(1 + examples.class_count), jac=True, method="L-BFGS-B"
    ).x
    return float(parameters[0]), parameters[1:]
