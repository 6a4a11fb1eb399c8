"""A support vector machine with a Gaussian kernel, on a few hundred centres (Nyström's method)."""

import numpy as np

from ..arrays import Floats, Integers
from ..privacy import FEWEST_PEOPLE
from ..progress import Progress
from ..threads import slices
from .examples import Examples, LearnerSettings
from .linear import fit_layer, minimise
from .smooth import Encoding, KernelMachine, likeness

_MOST_CENTRES = 500
_MOST_ROWS = 200_000
_ROWS_PER_BLOCK = 4096


def fit_svm(examples: Examples, settings: LearnerSettings, progress: Progress) -> KernelMachine:
    """Weston and Watkins's squared hinge loss; squared error in a regression."""
    rng = np.random.default_rng(settings.seed)
    if len(examples) > _MOST_ROWS:
        examples = examples.take(rng.choice(len(examples), _MOST_ROWS, replace=False))
    encoding = Encoding.of(examples, by_rank=True)
    inputs, weights = encoding.apply(examples.x), examples.relative_weights
    centres = _centres(inputs, examples.people, rng)
    gamma = float(0.5 / (settings.reach**2 * (inputs.var(axis=0).sum() or 1)))

    sizes, axes = np.linalg.eigh(likeness(centres, centres, gamma))
    kept = sizes > 1e-7 * sizes[-1]
    basis = axes[:, kept] / np.sqrt(sizes[kept])
    blocks = slices(len(inputs), _ROWS_PER_BLOCK)
    features = np.empty((len(inputs), basis.shape[1]), np.float32)
    for rows in blocks:
        progress.check()
        features[rows] = likeness(inputs[rows], centres, gamma) @ basis
    centre = weights.astype(np.float32) @ features / len(features)
    features -= centre
    rooted = (features[rows] * np.sqrt(weights[rows, None], dtype=np.float32) for rows in blocks)
    spreads, axes = np.linalg.eigh(sum((block.T @ block).astype(float) for block in rooted))
    for rows in blocks:
        progress.check()
        features[rows] = features[rows] @ axes.astype(np.float32)

    stiffness = np.maximum(spreads, 0) + settings.penalty
    features /= np.sqrt(stiffness, dtype=np.float32)
    if examples.class_count:
        found, bias = _classifier(features, examples, settings.penalty / stiffness, progress)
    else:
        bias = examples.mean
        found = features.T @ (weights[:, None] * (examples.targets - bias)).astype(np.float32)
    found = axes / np.sqrt(stiffness) @ found
    return KernelMachine(
        encoding, centres, gamma, basis @ found, bias - centre @ found, examples.link
    )


def _classifier(
    features: Floats, examples: Examples, penalties: Floats, progress: Progress
) -> tuple[Floats, Floats]:
    weights = examples.relative_weights[:, None]

    def hinge(raw: Floats) -> tuple[float, Floats]:
        short, slope = _shortfalls(raw, examples)
        return (weights * short**2).sum() / 2, weights * slope

    found, bias = minimise(
        features, hinge, penalties, examples.mean - 0.5, progress, tolerance=1e-4
    )
    # Probabilities are fitted to about the margins that each row would have had if left out.
    margins = features @ found.astype(np.float32) + bias
    leverage = np.minimum(weights * np.einsum("ij,ij->i", features, features)[:, None], 0.9)
    margins += leverage / (1 - leverage) * _shortfalls(margins, examples)[1]
    slopes, shift = fit_layer(margins, examples, 1.0, progress)
    return found @ slopes, bias @ slopes + shift


def _shortfalls(margins: Floats, examples: Examples) -> tuple[Floats, Floats]:
    """By how much a row's class fails to lead each other by 1, and the slope of the loss."""
    own = examples.targets
    if examples.class_count == 2:
        short = np.maximum(0, 1 - (2 * own - 1) * margins)
        return short, (1 - 2 * own) * short
    short = np.maximum(0, 1 + margins - np.einsum("ij,ij->i", own, margins)[:, None]) * (1 - own)
    return short, short - own * np.einsum("ij->i", short)[:, None]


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
