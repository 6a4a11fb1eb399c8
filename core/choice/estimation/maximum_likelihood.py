"""Maximum likelihood for the multinomial, the nested and the random-parameter logit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations
from typing import TypeVar

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...errors import InputError, listed
from ...progress import Progress
from ...threads import cancellable, in_parallel
from ..data.alternatives import nest_indices, parse_nests
from ..data.sets import MOST_ALTERNATIVES, ChoiceSituations
from ..formula import Values, classes_of
from ..likelihood import closed_form
from ..likelihood.design import Design, Evaluation
from ..model import LogitModel, Mixing
from ..terms import SIGNS, Specification, Term, design_matrix
from .fit import LogitFit, parameter_names
from .identification import check_maximum, check_terms, leading, separation_error
from .newton import Likelihood, Optimum, maximise, newton_step

Block = TypeVar("Block")

MOST_RANDOM = 50
MOST_SEARCHED = 8
_ROUGH_DRAWS = 128
_ROUGH_TOLERANCE = 0.05
_SIMULATED_TOLERANCE = 1e-4  # a hundredth of a standard error, far below the noise of the draws
_FEW_PEOPLE = 30


@dataclass(frozen=True)
class FitRules:
    draws: int
    seed: int
    most_iterations: int
    search_random: bool


def estimate(
    sets: ChoiceSituations,
    values: Values,
    specification: Specification,
    rules: FitRules,
    progress: Progress,
) -> LogitFit:
    terms = specification.terms(sets, values, progress)
    nests = parse_nests(specification.nests, sets.offered)
    random = sum(term.distribution != "fixed" for term in terms)
    mixed = rules.search_random or random > 0
    if nests and mixed:
        raise InputError("Nests and random coefficients do not combine. Choose one of the two.")
    if mixed and (random > MOST_RANDOM or np.diff(sets.starts).max() > MOST_ALTERNATIVES):
        raise InputError(
            f"A mixed logit takes up to {MOST_RANDOM} random terms, and {MOST_ALTERNATIVES} "
            "alternatives in an observation. Keep more terms fixed, or sample the alternatives."
        )
    _note_doubts(sets, mixed, progress)
    problem, scales, ranges = cancellable(
        lambda: _scaled_design(terms, sets, values, rules), progress.part(0, 0)
    )

    multinomial = best = problem.multinomial(progress.part(0, 0.1 if nests or mixed else 1))
    rest, search = progress.part(0.1, 1), None
    draws: Floats = np.empty((0, 1))
    terms = [
        _signed(t, coefficient, progress)
        for t, coefficient in zip(terms, multinomial.parameters, strict=True)
    ]
    if rules.search_random:
        terms, search = problem.search(terms, multinomial, rest.part(0, 0.8))
        rest = rest.part(0.8, 1)
    names, members = parameter_names(terms, nests), list(nests.values())
    if nests:
        nest_of = nest_indices(sets.alternatives, members)
        best = problem.nested(nest_of, len(nests), multinomial, rest)
    elif len(names) > len(terms):
        best, draws = problem.mixed(terms, multinomial, rest)
    problem.check_converged(best, names)
    check_maximum(best.evaluation.hessian, names, problem.source)

    parameters, classical, robust = _in_own_units(best, terms, scales)
    model = LogitModel(
        sets.table.fields, sets.offered, terms, members, parameters, draws, classes_of(values)
    )
    if (model.nest_scales < 1).any():
        progress.warn(
            "A nest's scale is below 1, which does not fit utility maximisation: its "
            "alternatives are no closer substitutes than the others. Try other nests."
        )
    reached = best.evaluation.log_likelihood, multinomial.evaluation.log_likelihood
    steps = np.where(ranges == 1, 1, [float(f"{scale:.1g}") for scale in scales])
    return LogitFit(model, sets, names, classical, robust, ranges, steps, *reached, search)


@dataclass(frozen=True)
class _ScaledDesign:
    """A design whose terms all have a typical difference of 1, so that units do not matter."""

    design: Design
    names: list[str]
    rules: FitRules
    source: str

    def multinomial(self, progress: Progress) -> Optimum:
        blocks = self.design.blocks(closed_form.ROWS_PER_BLOCK)
        likelihood = _summed(closed_form.multinomial_likelihood, blocks)
        start = np.zeros(len(self.names))
        best = maximise(likelihood, start, self.rules.most_iterations, progress)
        self.check_converged(best, self.names)
        # At a true maximum the steps vanish. Under separation utilities move on for no gain.
        if np.abs(self.design.x @ best.next_step).max() > 0.01:
            step = newton_step(likelihood(best.parameters + best.next_step, progress.part(1, 1)))
            if np.abs(self.design.x @ step).max() > 0.1:
                raise separation_error(leading(step, self.names), self.source)
        return replace(best, parameters=best.parameters + best.next_step)

    def nested(
        self, nest_of: Integers, count: int, multinomial: Optimum, progress: Progress
    ) -> Optimum:
        blocks = self.design.blocks(closed_form.ROWS_PER_BLOCK)
        nestings = [closed_form.Nesting.of(block, nest_of) for block in blocks]
        summed = _summed(closed_form.nested_likelihood, nestings)

        def likelihood(parameters: Floats, part: Progress) -> Evaluation:
            if (parameters[-count:] <= 0).any():
                return replace(multinomial.evaluation, log_likelihood=-np.inf)
            return summed(parameters, part)

        start = np.append(multinomial.parameters, np.ones(count))
        return maximise(likelihood, start, self.rules.most_iterations, progress)

    def mixed(
        self, terms: Sequence[Term], multinomial: Optimum, progress: Progress
    ) -> tuple[Optimum, Floats]:
        """Few draws find the neighbourhood of the maximum, and a few steps with all of them end
        it."""
        count, draws = self.rules.draws, self._draws(terms)
        warm = self._warm_start(terms, multinomial, draws, progress.part(0, 0.4))
        start = np.append(warm.parameters[: len(terms)], np.abs(warm.parameters[len(terms) :]))
        likelihood, most = self._simulated(terms, draws, count), self.rules.most_iterations
        best = maximise(likelihood, start, most, progress.part(0.4, 1), _SIMULATED_TOLERANCE)
        return best, draws[:, :count].copy()

    def search(
        self, terms: list[Term], multinomial: Optimum, progress: Progress
    ) -> tuple[list[Term], pd.DataFrame]:
        """Tries every set of random terms. The lowest BIC whose deviations are significant wins."""
        candidates = _candidates(terms)
        fixed = [replace(term, distribution="fixed") for term in terms]
        subsets = [s for n in range(len(candidates) + 1) for s in combinations(candidates, n)]
        draws, rows, tried = self._draws(list(candidates.values())), [], []
        for number, subset in enumerate(subsets):
            trial = [candidates[n] if n in subset else term for n, term in enumerate(fixed)]
            part = progress.part(number / len(subsets), (number + 1) / len(subsets))
            best = self._warm_start(trial, multinomial, draws, part) if subset else multinomial
            variances = np.diag(np.linalg.pinv(-best.evaluation.hessian))[len(terms) :]
            significant = (variances > 0) & (
                best.parameters[len(terms) :] ** 2 > 1.96**2 * variances
            )
            reached = best.evaluation.log_likelihood
            bic = len(best.parameters) * np.log(len(self.design.weights)) - 2 * reached
            label = ", ".join(terms[index].name for index in subset) or "none"
            rows.append((label, reached, bic, bool(best.converged and significant.all())))
            tried.append(trial)
        table = pd.DataFrame(rows, columns=["random", "log_likelihood", "bic", "significant"])
        winner = table.bic[table.significant].idxmin()
        progress.note(f"Random terms chosen from {len(table)} sets: {table.random[winner]}.")
        return tried[winner], table.sort_values("bic")

    def check_converged(self, best: Optimum, names: Sequence[str]) -> None:
        if not best.converged:
            raise InputError(
                f"{self.source}: the fit did not converge in {self.rules.most_iterations:,} "
                f"iterations; {listed(leading(best.next_step, names))} kept moving. Raise "
                "MAX_ITERATIONS, or simplify the model: fewer random terms, nests or rare classes."
            )

    def _draws(self, terms: Sequence[Term]) -> Floats:
        from ..likelihood.simulated import halton_draws

        random = sum(term.distribution != "fixed" for term in terms)
        return halton_draws(random, self.rules.draws, self.rules.seed)

    def _warm_start(
        self, terms: Sequence[Term], multinomial: Optimum, draws: Floats, progress: Progress
    ) -> Optimum:
        mixing = Mixing.of(terms, multinomial.parameters)
        means, sizes = multinomial.parameters.copy(), np.abs(multinomial.parameters[mixing.random])
        lognormal = mixing.signs != 0
        means[mixing.random[lognormal]] = np.log(np.maximum(sizes[lognormal], 0.05))
        start = np.append(means, np.where(lognormal, 0.5, np.maximum(0.5 * sizes, 0.3)))
        likelihood = self._simulated(terms, draws, min(self.rules.draws, _ROUGH_DRAWS))
        most = self.rules.most_iterations
        return maximise(likelihood, start, most, progress, _ROUGH_TOLERANCE)

    def _simulated(self, terms: Sequence[Term], draws: Floats, count: int) -> Likelihood:
        from ..likelihood.simulated import ROWS_PER_BLOCK, mixed_likelihood

        return _summed(
            lambda block, at: mixed_likelihood(block, Mixing.of(terms, at), draws, count),
            self.design.blocks(ROWS_PER_BLOCK),
        )


def _scaled_design(
    terms: Sequence[Term], sets: ChoiceSituations, values: Values, rules: FitRules
) -> tuple[_ScaledDesign, Floats, Floats]:
    """The problem, what each term was divided by, and each term's range in the data."""
    matrix, source = design_matrix(terms, sets, values), f"Layer '{sets.table.name}'"
    least, most = matrix.min(axis=0), matrix.max(axis=0)
    design = Design.of(matrix, sets, sets.choices)
    scales = check_terms(design, terms, np.maximum(most, -least), source)
    np.divide(design.x, scales, out=design.x)
    return _ScaledDesign(design, [term.name for term in terms], rules, source), scales, most - least


def _summed(of_block: Callable[[Block, Floats], Evaluation], blocks: Sequence[Block]) -> Likelihood:
    def likelihood(parameters: Floats, progress: Progress) -> Evaluation:
        parts = in_parallel(lambda block: of_block(block, parameters), blocks, progress)
        return reduce(Evaluation.__add__, parts)

    return likelihood


def _signed(term: Term, coefficient: float, progress: Progress) -> Term:
    """A lognormal coefficient keeps one sign: that which the multinomial model gives it."""
    if term.distribution != "lognormal":
        return term
    sign = "negative" if coefficient < 0 else "positive"
    progress.note(f"The lognormal coefficient of '{term.name}' is {sign} for everybody.")
    return replace(term, distribution="negative lognormal") if coefficient < 0 else term


def _candidates(terms: Sequence[Term]) -> dict[int, Term]:
    """The terms marked random or, if none is, all that enter every alternative."""
    candidates = {n: term for n, term in enumerate(terms) if term.distribution != "fixed"} or {
        n: replace(term, distribution="normal")
        for n, term in enumerate(terms)
        if not term.alternatives
    }
    if not 0 < len(candidates) <= MOST_SEARCHED:
        raise InputError(
            f"The search takes 1 to {MOST_SEARCHED} terms that may be random, not "
            f"{len(candidates)}. Name them under RANDOM or LOGNORMAL."
        )
    return candidates


def _in_own_units(
    best: Optimum, terms: Sequence[Term], scales: Floats
) -> tuple[Floats, Floats, Floats]:
    """The parameters, with their classical and robust covariances, for the unscaled terms."""
    mixing, count = Mixing.of(terms, best.parameters), len(terms)
    lognormal = np.array([SIGNS[term.distribution] != 0 for term in terms])
    factors, shifts = np.ones(len(best.parameters)), np.zeros(len(best.parameters))
    factors[:count] = np.where(lognormal, 1, 1 / scales)
    shifts[:count] = np.where(lognormal, -np.log(scales), 0)
    # A deviation's sign means nothing, so it is reported as positive.
    signs = np.where(mixing.deviations < 0, -1, 1)
    factors[count : count + len(signs)] = factors[mixing.random] * signs
    classical = np.linalg.inv(-best.evaluation.hessian)
    robust = classical @ best.evaluation.score_products @ classical
    both = np.outer(factors, factors)
    return best.parameters * factors + shifts, classical * both, robust * both


def _note_doubts(sets: ChoiceSituations, mixed: bool, progress: Progress) -> None:
    if captive := int((np.diff(sets.starts) == 1).sum()):
        progress.note(f"{captive:,} observations have one alternative, and so tell nothing.")
    if sets.people < min(_FEW_PEOPLE, len(sets)):
        progress.warn(f"With only {sets.people} people, the robust errors are too small.")
    if sets.table.weight is None:
        return
    progress.note("Weights are scaled to a mean of 1. With weights, rely on the robust errors.")
    firsts = np.repeat(sets.person_starts[:-1], np.diff(sets.person_starts))
    if mixed and sets.is_panel and (sets.weights != sets.weights[firsts]).any():
        progress.warn("A person's choices share their draws, so they take their mean weight.")
