"""The random-parameter logit: simulated probabilities, and the likelihood's exact derivatives.

Inner loops run over draws, so that they vectorise. Memory holds one person's draws at a time.
"""

import math

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from ..arrays import Floats, Integers
from ..compiled import vector_kernel
from .design import Design, Evaluation
from .model import Mixing

ROWS_PER_BLOCK = 2_048
_SEQUENCE_LENGTH = 65_521  # a prime, so that as many people start at different points
_LEAST_UTILITY, _MOST_UTILITY = -100.0, 200.0
_LEAST_LIKELIHOOD = 1e-100  # keeps clear of denormal numbers, which are slow
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(11, -1, -1))


def halton_draws(dimensions: int, count: int, seed: int) -> Floats:
    """One scrambled sequence, as normal draws. Each person takes the next `count`, in a ring."""
    points = qmc.Halton(dimensions, seed=seed).random(_SEQUENCE_LENGTH + count)
    return np.ascontiguousarray(ndtri(points).T)


def mixed_likelihood(block: Design, mixing: Mixing, draws: Floats, count: int) -> Evaluation:
    """The parameters are each term's mean, then each random term's spread."""
    terms, random = len(mixing.means), len(mixing.random)
    # A parameter moves one term's coefficient, by a factor that depends on the draw: 1 for a
    # plain mean (row 0 of the kernel's `factors`), and a row of its own for any other.
    column = np.append(np.arange(terms), mixing.random)
    factor = np.append(np.zeros(terms, np.intp), 1 + np.arange(random))
    lognormal = mixing.random[mixing.signs != 0]
    factor[lognormal] = 1 + random + np.arange(len(lognormal))

    sharing = block.person_starts if block.is_panel else np.arange(len(block.starts))
    weights = np.add.reduceat(block.weights, sharing[:-1]) / np.diff(sharing)
    scores, hessian = np.empty((len(weights), len(column))), np.zeros((len(column), len(column)))
    log_likelihood = _panel_likelihood(
        (block.x, block.x @ mixing.fixed, block.starts, block.reference),
        (mixing.random, mixing.means[mixing.random], mixing.spreads, mixing.signs),
        sharing,
        weights,
        draws,
        (block.first_draw + np.arange(len(weights))) * count % _SEQUENCE_LENGTH,
        column,
        factor,
        np.ones((factor.max() + 1, count)),
        np.empty((np.diff(block.starts).max(), count)),
        scores,
        hessian,
    )
    hessian += np.tril(hessian, -1).T
    scores *= weights[:, None]
    if not block.is_panel:
        scores = np.add.reduceat(scores, block.person_starts[:-1])
    return Evaluation.of(log_likelihood, scores, hessian)


def mixed_prediction(
    block: Design, fixed: Floats, random: Integers, coefficients: Floats, with_responses: bool
) -> tuple[Floats, Floats]:
    """Each row's probability and, for each of the block's pairs, dP(first) / dV(second): its
    mean over the draws, then the mean of its product with each random coefficient."""
    sizes = np.diff(block.starts)
    probability = np.empty(len(fixed))
    responses = np.empty(((sizes**2).sum() if with_responses else 0, 1 + len(random)))
    work = np.empty((sizes.max(), coefficients.shape[1]))
    data = (block.x, fixed, block.starts, block.reference)
    _mean_probabilities(data, random, coefficients, work, probability, responses)
    return probability, responses


_Data = tuple[Floats, Floats, Integers, Integers]
"""A design's x, the fixed part of each row's utility, and the design's starts and reference."""


@vector_kernel
def _exp(value: float) -> float:
    """The C library's exp would stop a loop from vectorising."""
    value = min(max(value, _LEAST_UTILITY), _MOST_UTILITY)
    twos = np.rint(value * 1.4426950408889634)
    rest = value - twos * 0.6931471805599453
    total = 0.0
    for coefficient in _EXP_SERIES:
        total = total * rest + coefficient
    return total * np.int64((np.int64(np.int32(twos)) + 1023) << 52).view(np.float64)


@vector_kernel
def _fill_probabilities(
    data: _Data, observation: int, random: Integers, coefficients: Floats, out: Floats
) -> None:
    """One observation's probabilities, by alternative and draw."""
    x, fixed, starts, reference = data
    first, count = starts[observation], out.shape[1]
    size, own = starts[observation + 1] - first, reference[observation] - first
    for r in range(count):
        out[own, r] = 1.0
    for j in range(size):
        if j != own:
            utility = fixed[first + j]
            for r in range(count):
                out[j, r] = utility
            for q in range(len(random)):
                value = x[first + j, random[q]]
                for r in range(count):
                    out[j, r] += value * coefficients[q, r]
            for r in range(count):
                power = _exp(out[j, r])
                out[j, r] = power
                out[own, r] += power
    for r in range(count):
        out[own, r] = 1.0 / out[own, r]
    for j in range(size):
        if j != own:
            for r in range(count):
                out[j, r] *= out[own, r]


@vector_kernel
def _panel_likelihood(
    data: _Data,
    mixing: tuple[Integers, Floats, Floats, Floats],
    person_starts: Integers,
    weights: Floats,
    draws: Floats,
    first_draws: Integers,
    column: Integers,
    factor: Integers,
    factors: Floats,
    probabilities: Floats,
    scores: Floats,
    hessian: Floats,
) -> float:
    """Fills each person's `scores` and the lower half of `hessian`."""
    x, _, starts, reference = data
    random, means, spreads, signs = mixing
    terms, count = x.shape[1], factors.shape[1]
    normal, coefficients = np.empty((len(random), count)), np.empty((len(random), count))
    slopes, posterior = np.empty((len(column), count)), np.empty(count)
    work, moments = np.empty(count), np.empty((len(factors), len(factors)))
    log_likelihood = 0.0
    for person in range(len(weights)):
        weight = weights[person]
        for q in range(len(random)):
            mean, spread, sign = means[q], spreads[q], signs[q]
            own_draws, mean_factor = draws[q, first_draws[person] :], factor[random[q]]
            for r in range(count):
                normal[q, r] = factors[1 + q, r] = own_draws[r]
                coefficients[q, r] = mean + spread * own_draws[r]
            if sign != 0:
                for r in range(count):
                    coefficients[q, r] = sign * _exp(coefficients[q, r])
                for r in range(count):
                    factors[mean_factor, r] = coefficients[q, r]
                    factors[1 + q, r] *= coefficients[q, r]

        # Each draw's likelihood, rescaled as it shrinks, and its slopes in the coefficients.
        slopes.fill(0.0)
        posterior.fill(1.0)
        total = float(count)
        for observation in range(person_starts[person], person_starts[person + 1]):
            _fill_probabilities(data, observation, random, coefficients, probabilities)
            first = starts[observation]
            own, rescale, total = reference[observation] - first, 1.0 / total, 0.0
            for r in range(count):
                posterior[r] = max(posterior[r] * rescale, _LEAST_LIKELIHOOD)
                posterior[r] *= probabilities[own, r]
                total += posterior[r]
            log_likelihood += weight * math.log(total)
            for j in range(starts[observation + 1] - first):
                for k in range(terms):
                    value = x[first + j, k]
                    if value != 0:
                        for r in range(count):
                            slopes[k, r] -= value * probabilities[j, r]
        for r in range(count):
            posterior[r] /= total

        # From slopes in the coefficients to slopes in the parameters, their mean and covariance.
        for p in range(len(column) - 1, -1, -1):
            k, f, score = column[p], factor[p], 0.0
            if f != 0:
                for r in range(count):
                    work[r] = slopes[k, r] * factors[f, r]
                for r in range(count):
                    slopes[p, r] = work[r]
            for r in range(count):
                score += posterior[r] * slopes[p, r]
            scores[person, p] = score
        for p in range(len(column)):
            for r in range(count):
                work[r] = posterior[r] * slopes[p, r]
            for s in range(p + 1):
                product = 0.0
                for r in range(count):
                    product += work[r] * slopes[s, r]
                hessian[p, s] += weight * (product - scores[person, p] * scores[person, s])
        for q in range(len(random)):
            if signs[q] != 0:  # a lognormal coefficient bends with its own parameters
                k, p, bend = random[q], terms + q, 0.0
                for r in range(count):
                    bend += posterior[r] * slopes[p, r] * normal[q, r]
                hessian[k, k] += weight * scores[person, k]
                hessian[p, k] += weight * scores[person, p]
                hessian[p, p] += weight * bend

        # The curvature of each observation's own logit, averaged over the posterior.
        for observation in range(person_starts[person], person_starts[person + 1]):
            if person_starts[person + 1] - person_starts[person] > 1:
                _fill_probabilities(data, observation, random, coefficients, probabilities)
            first = starts[observation]
            own = reference[observation] - first
            for i in range(starts[observation + 1] - first):
                for j in range(i + 1):
                    if i == own or j == own:
                        continue
                    same, share = (1.0, 0.5 * weight) if i == j else (0.0, weight)
                    for r in range(count):
                        work[r] = posterior[r] * probabilities[i, r] * (same - probabilities[j, r])
                    for f in range(len(factors)):
                        for g in range(f + 1):
                            moment = 0.0
                            for r in range(count):
                                moment += work[r] * factors[f, r] * factors[g, r]
                            moments[f, g] = moments[g, f] = share * moment
                    for p in range(len(column)):
                        of_i, of_j = x[first + i, column[p]], x[first + j, column[p]]
                        for s in range(p + 1):
                            both = of_i * x[first + j, column[s]] + of_j * x[first + i, column[s]]
                            hessian[p, s] -= moments[factor[p], factor[s]] * both
    return log_likelihood


@vector_kernel
def _mean_probabilities(
    data: _Data,
    random: Integers,
    coefficients: Floats,
    probabilities: Floats,
    means: Floats,
    responses: Floats,
) -> None:
    starts, count, pair = data[2], coefficients.shape[1], 0
    work = np.empty(count)
    for observation in range(len(starts) - 1):
        _fill_probabilities(data, observation, random, coefficients, probabilities)
        size = starts[observation + 1] - starts[observation]
        for i in range(size):
            total = 0.0
            for r in range(count):
                total += probabilities[i, r]
            means[starts[observation] + i] = total / count
            for j in range(size if len(responses) else 0):
                same, total = 1.0 if i == j else 0.0, 0.0
                for r in range(count):
                    work[r] = probabilities[i, r] * (same - probabilities[j, r])
                    total += work[r]
                responses[pair, 0] = total / count
                for q in range(len(random)):
                    total = 0.0
                    for r in range(count):
                        total += work[r] * coefficients[q, r]
                    responses[pair, 1 + q] = total / count
                pair += 1
