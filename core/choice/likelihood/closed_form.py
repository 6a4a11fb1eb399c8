"""The multinomial and the nested logit: probabilities, and likelihoods with exact derivatives."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from ...arrays import Floats, Integers
from .design import Design, Evaluation

ROWS_PER_BLOCK = 32_768


def multinomial_likelihood(block: Design, coefficients: Floats) -> Evaluation:
    x, weights = block.x, block.weights
    probability, logsum = _softmax(x @ coefficients, block.starts, block.observation_of)
    mean = _sums(x, block.starts, probability)
    hessian = _weighted_gram(mean, weights) - _weighted_gram(
        x, probability * weights[block.observation_of]
    )
    scores = _sums(mean, block.person_starts, -weights)
    return Evaluation.of(-(weights * logsum).sum(), scores, hessian)


@dataclass(frozen=True)
class Nesting:
    """A block's rows in order of nest. A branch is one nest in one observation."""

    block: Design
    order: Integers
    starts: Integers
    """Where each branch starts in `order`."""
    branch: Integers
    """Of each row in that order."""
    nest: Integers
    """Of each branch. The last nest, whose scale is 1, holds all alternatives that have none."""
    observation_of: Integers
    branch_starts: Integers
    """Where each observation starts among the branches."""

    @classmethod
    def of(cls, block: Design, nest_of: Integers) -> "Nesting":
        nests = nest_of[block.alternative]
        order = np.lexsort((nests, block.observation_of))
        opens = np.append(True, (np.diff(nests[order]) != 0) | (np.diff(block.observation_of) != 0))
        starts, branch = np.append(np.flatnonzero(opens), len(order)), np.cumsum(opens) - 1
        branch_starts = np.searchsorted(starts, block.starts)
        return cls(
            block,
            order,
            starts,
            branch,
            nests[order][opens],
            block.observation_of[opens],
            branch_starts,
        )

    def levels(self, utility: Floats, scale: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Probabilities within branches and their logsums; the same among branches."""
        within, inclusive = _softmax(scale[self.branch] * utility, self.starts, self.branch)
        return (
            within,
            inclusive,
            *_softmax(inclusive / scale, self.branch_starts, self.observation_of),
        )


def nested_likelihood(nesting: Nesting, parameters: Floats) -> Evaluation:
    """The parameters are the coefficients, then each nest's scale μ. The root's scale is 1."""
    block, branch, observation_of = nesting.block, nesting.branch, nesting.observation_of
    x, terms = block.x[nesting.order], block.x.shape[1]
    scales = np.append(parameters[terms:], 1.0)
    scale, utility = scales[nesting.nest], x @ parameters[:terms]
    within, inclusive, share, logsum = nesting.levels(utility, scale)
    chosen = branch[nesting.order == block.reference[block.observation_of]]
    weights = block.weights[observation_of]
    # The chosen row is all zeros, so ln P = inclusive / μ - inclusive - logsum.
    log_probability = (inclusive / scale - inclusive)[chosen] - logsum

    own_scale = np.eye(len(scales))[nesting.nest, :-1]
    row_gradients = np.hstack([scale[branch, None] * x, utility[:, None] * own_scale[branch]])
    inclusive_gradients = _sums(row_gradients, nesting.starts, within)
    branch_gradients = inclusive_gradients / scale[:, None]
    branch_gradients[:, terms:] -= (inclusive / scale**2)[:, None] * own_scale
    mean_gradients = _sums(branch_gradients, nesting.branch_starts, share)
    scores = (branch_gradients - inclusive_gradients)[chosen] - mean_gradients

    is_chosen = np.bincount(chosen, minlength=len(scale))
    residual = weights * (is_chosen - share)
    # The derivative of the log-likelihood in each branch's inclusive value.
    inclusive_weight = residual / scale - weights * is_chosen
    hessian = _weighted_gram(row_gradients, inclusive_weight[branch] * within) - _weighted_gram(
        inclusive_gradients, inclusive_weight
    )
    hessian += _weighted_gram(mean_gradients, block.weights) - _weighted_gram(
        branch_gradients, weights * share
    )
    cross = -(inclusive_gradients.T * (residual / scale**2)) @ own_scale
    cross[:terms] += (_sums(x, nesting.starts, within).T * inclusive_weight) @ own_scale
    cross[terms:] += np.diag((residual * inclusive / scale**3) @ own_scale)
    hessian[:, terms:] += cross
    hessian[terms:] += cross.T
    person_scores = _sums(scores, block.person_starts, block.weights)
    return Evaluation.of((block.weights * log_probability).sum(), person_scores, hessian)


def nested_prediction(
    nesting: Nesting, utility: Floats, nest_scales: Floats, with_derivatives: bool
) -> tuple[Floats, Floats]:
    """Each row's probability and, for each of the block's pairs, dP(first) / dV(second)."""
    scale = np.append(nest_scales, 1.0)[nesting.nest]
    within, _, share, _ = nesting.levels(utility[nesting.order], scale)
    back = np.argsort(nesting.order)
    within, branch = within[back], nesting.branch[back]
    probability = within * share[branch]
    if not with_derivatives:
        return probability, np.empty((0, 1))
    first, second = nesting.block.pairs
    own = scale[branch[first]]
    in_nest = np.where(branch[first] == branch[second], (own - 1) * within[second], 0)
    direct = np.where(first == second, own, 0)
    derivatives = probability[first] * (direct - in_nest - probability[second])
    return probability, derivatives[:, None]


def _softmax(values: Floats, starts: Integers, group: Integers) -> tuple[Floats, Floats]:
    """Shares within each run, and the logarithm of the run's sum of exponentials."""
    largest = np.zeros(len(starts) - 1)
    if np.abs(values).max() > 300:  # only then could exp overflow, and the maximum is slow
        largest = np.maximum.reduceat(values, starts[:-1])
        values = values - largest[group]
    powers = np.exp(values)
    totals = np.bincount(group, powers)
    return powers / totals[group], np.log(totals) + largest


def _sums(rows: Floats, starts: Integers, weights: Floats) -> Floats:
    """The weighted sum of each run of rows."""
    return csr_matrix((weights, np.arange(len(rows)), starts)) @ rows


def _weighted_gram(rows: Floats, weights: Floats) -> Floats:
    return (rows.T * weights) @ rows
