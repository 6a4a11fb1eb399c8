"""A support vector machine with an RBF kernel: scikit-learn's, on Nyström features."""

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import LinearSVC, LinearSVR

from ...arrays import Floats, Integers
from ...privacy import FEWEST_PEOPLE
from ..data.examples import Examples
from ..data.folds import assign_folds
from ..models.encoding import Encoding
from ..models.networks import KernelMachine
from .linear import linear_coefficients
from .settings import LearnerSettings

_MOST_CENTRES = 200
_MOST_ROWS = 20_000
_ROWS_PER_CENTRE_TO_TRUST = 20
"""With fewer, the margins of the training rows are too wide to calibrate probabilities on."""
_TOLERANCE = 1e-3


def fit_svm(examples: Examples, settings: LearnerSettings) -> KernelMachine:
    examples = examples.at_most(_MOST_ROWS, settings.seed)
    encoding = Encoding.of(examples, by_rank=True)
    inputs = encoding.apply(examples.x)
    centres = _centres(inputs, examples.people, np.random.default_rng(settings.seed))
    gamma = float(0.5 / (settings.kernel_width**2 * (inputs.var(axis=0).sum() or 1)))
    nystroem = Nystroem(gamma=gamma, n_components=len(centres), random_state=0).fit(centres)
    features = nystroem.transform(inputs)
    centre = features.mean(axis=0)  # liblinear penalises the intercept too
    features -= centre

    cost = 1 / (2 * settings.penalty)
    weights, bias = (_classifier if examples.class_count else _regressor)(features, examples, cost)
    on_kernel = nystroem.normalization_.T @ weights
    return KernelMachine(
        encoding, nystroem.components_, gamma, on_kernel, bias - centre @ weights, examples.link
    )


def _regressor(features: Floats, examples: Examples, cost: float) -> tuple[Floats, Floats]:
    svm = LinearSVR(C=cost, loss="squared_epsilon_insensitive", dual=False, tol=_TOLERANCE)
    svm.fit(features, examples.standardised(examples.y), examples.relative_weights)
    return examples.scale * svm.coef_[:, None], examples.centre + examples.scale * svm.intercept_


def _classifier(features: Floats, examples: Examples, cost: float) -> tuple[Floats, Floats]:
    """With Platt scaling: a logit turns the margins into probabilities."""
    weights, bias = _hyperplanes(features, examples, cost)
    margins = features @ weights + bias
    if len(examples) < _ROWS_PER_CENTRE_TO_TRUST * features.shape[1]:
        half = assign_folds(examples.units_or_runs, 2, classes=examples.y) == 0
        for held in (half, ~half):
            # Not with the other half's intercept, which follows its class shares against these.
            others = _hyperplanes(features[~held], examples.take(~held), cost)[0]
            margins[held] = features[held] @ others + bias
    scale = margins.std() or 1
    slopes, shift = linear_coefficients(margins / scale, examples, 1.0)
    slopes = slopes / scale
    return weights @ slopes, bias @ slopes + shift


def _hyperplanes(features: Floats, examples: Examples, cost: float) -> tuple[Floats, Floats]:
    """One class against the rest, for each raw score."""
    targets = examples.targets.T
    weights, bias = np.zeros((features.shape[1], len(targets))), 2 * targets.mean(axis=1) - 1
    for score, target in enumerate(targets):
        if np.ptp(target):
            svm = LinearSVC(C=cost, dual=False, tol=_TOLERANCE)
            svm.fit(features, target, examples.relative_weights)
            weights[:, score], bias[score] = svm.coef_[0], svm.intercept_[0]
    return weights, bias


def _centres(inputs: Floats, people: Integers | None, rng: np.random.Generator) -> Floats:
    """Each is the mean of five people's rows that lie close together. No row is in two, so no sum
    or difference of centres gives one back."""
    rows = rng.permutation(len(inputs))[: 10 * _MOST_CENTRES]
    sample, owners = inputs[rows], rows if people is None else people[rows]
    owners = np.where(owners < 0, -1 - np.arange(len(rows)), owners)
    lengths = (sample**2).sum(axis=1)
    centres: list[Floats] = []
    for drawn in range(len(rows)):
        if len(centres) == _MOST_CENTRES:
            break
        if np.isinf(lengths[drawn]):
            continue
        distances = lengths - sample @ (2 * sample[drawn])
        members: list[int] = []
        while len(members) < FEWEST_PEOPLE and np.isfinite(
            distances[nearest := distances.argmin()]
        ):
            members.append(nearest)
            distances[owners == owners[nearest]] = np.inf
        if len(members) < FEWEST_PEOPLE:
            break
        lengths[members] = np.inf  # used
        centres.append(sample[members].mean(axis=0))
    return np.array(centres or [sample.mean(axis=0)])
