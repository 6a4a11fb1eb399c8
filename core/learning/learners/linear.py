"""Linear regression and the multinomial logit, fitted by scikit-learn."""

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from ...arrays import Floats
from ..data.examples import Examples
from ..models.encoding import Encoding
from ..models.networks import Network
from .settings import LearnerSettings

_LEAST_PENALTY = 1e-9  # for each row; it settles collinear inputs


def fit_linear(examples: Examples, settings: LearnerSettings) -> Network:
    encoding = Encoding.of(examples, by_rank=False)
    weights, bias = linear_coefficients(encoding.apply(examples.x), examples, settings.penalty)
    return Network(encoding, [weights], [bias], examples.link)


def linear_coefficients(
    inputs: Floats, examples: Examples, penalty: float
) -> tuple[Floats, Floats]:
    """A column of weights and a bias for each raw score, with a ridge penalty."""
    penalty = max(penalty, _LEAST_PENALTY * len(examples))
    if not examples.class_count:
        ridge = Ridge(penalty).fit(inputs, examples.targets, examples.relative_weights)
        return ridge.coef_.reshape(-1, 1), np.ravel(ridge.intercept_)
    y = examples.y.astype(int)
    if y.min() == y.max():
        return np.zeros((inputs.shape[1], len(examples.base))), examples.base
    logit = LogisticRegression(tol=1e-5, max_iter=2000)
    # scikit-learn 1.10 replaces C by its inverse.
    logit.set_params(**{"alpha": penalty} if hasattr(logit, "alpha") else {"C": 1 / penalty})
    logit.fit(inputs, y, examples.relative_weights)
    if len(logit.classes_) == examples.class_count:
        return logit.coef_.T, logit.intercept_
    # A class that these rows lack keeps the low score of its prior.
    weights, bias = np.zeros((inputs.shape[1], examples.class_count)), examples.base.copy()
    if len(logit.classes_) == 2:
        bias[logit.classes_[0]] = 0
    scored = logit.classes_[-len(logit.intercept_) :]
    weights[:, scored], bias[scored] = logit.coef_.T, logit.intercept_
    return weights, bias
