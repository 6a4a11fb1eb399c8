"""The random-parameter logit: simulated probabilities, and the likelihood's exact derivatives.

Inner loops run over draws, so that they vectorise. Memory holds one person's draws at a time.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from ...arrays import Floats, Integers
from ...compiled import vector_kernel
from ..model import Mixing
from .design import Design, Evaluation

ROWS_PER_BLOCK = 2_048
_SEQUENCE_LENGTH = 65_521  # a prime, so that as many people start at different points
_LEAST_UTILITY, _MOST_UTILITY = -100.0, 200.0
_LEAST_LIKELIHOOD = 1e-100  # keeps clear of denormal numbers, which are slow
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(11, -1, -1))


def halton_draws(dimensions: int, count: int, seed: int) -> Floats:
    """One scrambled sequence, as normal draws. Each person takes the next `count`, in a ring."""
    points = qmc.Halton(dimensions, seed=seed).random(_SEQUENCE_LENGTH + count)
    return np.ascontiguousarray(ndtri(points).T)


class _Choices(NamedTuple):
    x: Floats
    fixed_utility: Floats
    starts: Integers
    reference: Integers


class _RandomTerms(NamedTuple):
    term: Integers
    mean: Floats
    deviation: Floats
    sign: Floats


class _People(NamedTuple):
    starts: Integers
    weight: Floats
    first_draw: Integers


class _Jacobian(NamedTuple):
    """Each parameter moves one term's coefficient, by a factor that depends on the draw."""

    term: Integers
    row: Integers
    """Each parameter's row of `factors`. Row 0 is all ones, for the means of normal terms."""
    factors: Floats


class _PerDraw(NamedTuple):
    """One person's values, with a column for each draw."""

    normal: Floats
    coefficients: Floats
    probabilities: Floats
    gradients: Floats
    posterior: Floats
    work: Floats


def mixed_likelihood(block: Design, mixing: Mixing, draws: Floats, count: int) -> Evaluation:
    """The parameters are each term's mean, then each random term's standard deviation."""
    terms, random = len(mixing.means), len(mixing.random)
    lognormal = mixing.random[mixing.signs != 0]
    row = np.append(np.zeros(terms, np.intp), 1 + np.arange(random))
    row[lognormal] = 1 + random + np.arange(len(lognormal))
    moved = np.append(np.arange(terms), mixing.random)
    jacobian = _Jacobian(moved, row, np.ones((row.max() + 1, count)))

    starts = block.person_starts if block.is_panel else np.arange(len(block.starts))
    weights = np.add.reduceat(block.weights, starts[:-1]) / np.diff(starts)
    first_draws = (block.first_draw + np.arange(len(weights))) * count % _SEQUENCE_LENGTH
    heights = random, random, np.diff(block.starts).max(), len(moved)
    log_likelihood, scores, hessian = _panel_likelihood(
        _Choices(block.x, block.x @ mixing.fixed, block.starts, block.reference),
        _RandomTerms(mixing.random, mixing.means[mixing.random], mixing.deviations, mixing.signs),
        _People(starts, weights, first_draws),
        draws,
        jacobian,
        _PerDraw(*(np.empty((rows, count)) for rows in heights), *np.empty((2, count))),
    )
    hessian += np.tril(hessian, -1).T
    scores *= weights[:, None]
    if not block.is_panel:
        scores = np.add.reduceat(scores, block.person_starts[:-1])
    return Evaluation.of(log_likelihood, scores, hessian)


def mixed_prediction(
    block: Design, fixed: Floats, random: Integers, coefficients: Floats, with_derivatives: bool
) -> tuple[Floats, Floats]:
    """Each row's probability and, for each of the block's pairs, dP(first) / dV(second): its
    mean over the draws, then the mean of its product with each random coefficient."""
    sizes = np.diff(block.starts)
    probability = np.empty(len(fixed))
    derivatives = np.empty(((sizes**2).sum() if with_derivatives else 0, 1 + len(random)))
    work = np.empty((sizes.max(), coefficients.shape[1]))
    choices = _Choices(block.x, fixed, block.starts, block.reference)
    _mean_probabilities(choices, random, coefficients, work, probability, derivatives)
    return probability, derivatives


@vector_kernel
def _exp(value: float) -> float:
    """The C library's exp would stop a loop from vectorising. This is 2^k exp(rest)."""
    value = min(max(value, _LEAST_UTILITY), _MOST_UTILITY)
    exponent = np.rint(value * 1.4426950408889634)
    rest = value - exponent * 0.6931471805599453
    total = 0.0
    for coefficient in _EXP_SERIES:
        total = total * rest + coefficient
    return total * np.int64((np.int64(np.int32(exponent)) + 1023) << 52).view(np.float64)


@vector_kernel
def _fill_probabilities(
    choices: _Choices, observation: int, random: Integers, coefficients: Floats, out: Floats
) -> None:
    """One observation's probabilities, by alternative and draw."""
    x, fixed, starts, reference = choices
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
    choices: _Choices,
    random: _RandomTerms,
    people: _People,
    draws: Floats,
    jacobian: _Jacobian,
    per_draw: _PerDraw,
) -> tuple[float, Floats, Floats]:
    """The log-likelihood, each person's scores, and the lower half of the Hessian."""
    parameters, factors = len(jacobian.term), len(jacobian.factors)
    scores, hessian = np.empty((len(people.weight), parameters)), np.empty((parameters, parameters))
    hessian.fill(0.0)
    moments, log_likelihood = np.empty((factors, factors)), 0.0
    for person in range(len(people.weight)):
        weight, first, end = people.weight[person], people.starts[person], people.starts[person + 1]
        _draw_coefficients(random, draws, people.first_draw[person], jacobian, per_draw)
        log_likelihood += weight * _fill_posterior(choices, random.term, first, end, per_draw)
        _add_score_terms(random, jacobian, per_draw, weight, scores[person], hessian)
        for observation in range(first, end):
            if end - first > 1:  # otherwise they are still there
                _fill_probabilities(
                    choices, observation, random.term, per_draw.coefficients, per_draw.probabilities
                )
            _add_logit_hessian(choices, observation, jacobian, per_draw, weight, moments, hessian)
    return log_likelihood, scores, hessian


@vector_kernel
def _draw_coefficients(
    random: _RandomTerms, draws: Floats, first_draw: int, jacobian: _Jacobian, per_draw: _PerDraw
) -> None:
    normal, coefficients, factors = per_draw.normal, per_draw.coefficients, jacobian.factors
    count = factors.shape[1]
    for q in range(len(random.term)):
        mean, deviation, sign = random.mean[q], random.deviation[q], random.sign[q]
        own_draws, mean_row = draws[q, first_draw:], jacobian.row[random.term[q]]
        for r in range(count):
            normal[q, r] = factors[1 + q, r] = own_draws[r]
            coefficients[q, r] = mean + deviation * own_draws[r]
        if sign != 0:
            for r in range(count):
                coefficients[q, r] = sign * _exp(coefficients[q, r])
            for r in range(count):
                factors[mean_row, r] = coefficients[q, r]
                factors[1 + q, r] *= coefficients[q, r]


@vector_kernel
def _fill_posterior(
    choices: _Choices, random: Integers, first_observation: int, end: int, per_draw: _PerDraw
) -> float:
    """Each draw's share of a person's likelihood, and its gradient in the coefficients.

    Gives the logarithm of the likelihood summed over draws, less that of their number.
    """
    x, _, starts, reference = choices
    _, coefficients, probabilities, gradients, posterior, _ = per_draw
    count = len(posterior)
    gradients.fill(0.0)
    posterior.fill(1.0)
    total, log_likelihood = float(count), 0.0
    for observation in range(first_observation, end):
        _fill_probabilities(choices, observation, random, coefficients, probabilities)
        first = starts[observation]
        # Rescaled at each choice, as the product of many probabilities would underflow.
        chosen, rescale, total = reference[observation] - first, 1.0 / total, 0.0
        for r in range(count):
            posterior[r] = max(posterior[r] * rescale, _LEAST_LIKELIHOOD)
            posterior[r] *= probabilities[chosen, r]
            total += posterior[r]
        log_likelihood += math.log(total)
        for j in range(starts[observation + 1] - first):
            for k in range(x.shape[1]):
                value = x[first + j, k]
                if value != 0:
                    for r in range(count):
                        gradients[k, r] -= value * probabilities[j, r]
    for r in range(count):
        posterior[r] /= total
    return log_likelihood


@vector_kernel
def _add_score_terms(
    random: _RandomTerms,
    jacobian: _Jacobian,
    per_draw: _PerDraw,
    weight: float,
    scores: Floats,
    hessian: Floats,
) -> None:
    """By the chain rule, gradients in the parameters. Their posterior mean is the score, and their
    covariance is a part of the Hessian."""
    term, row, factors = jacobian
    normal, _, _, gradients, posterior, work = per_draw
    count = len(posterior)
    for p in range(len(term) - 1, -1, -1):  # backwards, as a mean overwrites its term's gradient
        k, f, score = term[p], row[p], 0.0
        if f != 0:
            for r in range(count):
                work[r] = gradients[k, r] * factors[f, r]
            for r in range(count):
                gradients[p, r] = work[r]
        for r in range(count):
            score += posterior[r] * gradients[p, r]
        scores[p] = score
    for p in range(len(term)):
        for r in range(count):
            work[r] = posterior[r] * gradients[p, r]
        for s in range(p + 1):
            product = 0.0
            for r in range(count):
                product += work[r] * gradients[s, r]
            hessian[p, s] += weight * (product - scores[p] * scores[s])
    for q in range(len(random.term)):
        if random.sign[q] != 0:  # a lognormal coefficient has second derivatives of its own
            k, p, second_derivative = random.term[q], len(term) - len(random.term) + q, 0.0
            for r in range(count):
                second_derivative += posterior[r] * gradients[p, r] * normal[q, r]
            hessian[k, k] += weight * scores[k]
            hessian[p, k] += weight * scores[p]
            hessian[p, p] += weight * second_derivative


@vector_kernel
def _add_logit_hessian(
    choices: _Choices,
    observation: int,
    jacobian: _Jacobian,
    per_draw: _PerDraw,
    weight: float,
    moments: Floats,
    hessian: Floats,
) -> None:
    """That of one observation's own logit, averaged over the posterior."""
    x, _, starts, reference = choices
    term, row, factors = jacobian
    _, _, probabilities, _, posterior, work = per_draw
    first, count = starts[observation], len(posterior)
    chosen = reference[observation] - first
    for i in range(starts[observation + 1] - first):
        for j in range(i + 1):
            if i == chosen or j == chosen:  # its row of x is all zeros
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
            for p in range(len(term)):
                of_i, of_j = x[first + i, term[p]], x[first + j, term[p]]
                for s in range(p + 1):
                    both = of_i * x[first + j, term[s]] + of_j * x[first + i, term[s]]
                    hessian[p, s] -= moments[row[p], row[s]] * both


@vector_kernel
def _mean_probabilities(
    choices: _Choices,
    random: Integers,
    coefficients: Floats,
    probabilities: Floats,
    means: Floats,
    derivatives: Floats,
) -> None:
    starts, count, pair = choices.starts, coefficients.shape[1], 0
    work = np.empty(count)
    for observation in range(len(starts) - 1):
        _fill_probabilities(choices, observation, random, coefficients, probabilities)
        size = starts[observation + 1] - starts[observation]
        for i in range(size):
            total = 0.0
            for r in range(count):
                total += probabilities[i, r]
            means[starts[observation] + i] = total / count
            for j in range(size if len(derivatives) else 0):
                same, total = 1.0 if i == j else 0.0, 0.0
                for r in range(count):
                    work[r] = probabilities[i, r] * (same - probabilities[j, r])
                    total += work[r]
                derivatives[pair, 0] = total / count
                for q in range(len(random)):
                    total = 0.0
                    for r in range(count):
                        total += work[r] * coefficients[q, r]
                    derivatives[pair, 1 + q] = total / count
                pair += 1
