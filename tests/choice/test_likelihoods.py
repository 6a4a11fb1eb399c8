"""The likelihoods against plain formulas, and their derivatives against finite differences."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.choices import TRUTH, fitted, made_up, sets_and_values
from urbimetry.core.choice.estimation.fit import Z_95
from urbimetry.core.choice.estimation.money import values_in_money
from urbimetry.core.choice.likelihood import closed_form, simulated
from urbimetry.core.choice.likelihood.design import Design
from urbimetry.core.choice.model import Mixing
from urbimetry.core.choice.prediction import LogitPredictor
from urbimetry.core.choice.terms import Term
from urbimetry.core.progress import Progress

DRAWS = 50
TERMS = [Term("a", "1", [], "normal"), Term("b", "1", []), Term("c", "1", [], "negative lognormal")]
MODELS = {
    "multinomial": {},
    "nested": {"nests": "bus, rail"},
    "mixed": {"normal": ["time"], "lognormal": ["cost"]},
}


@pytest.fixture(scope="module")
def block():
    """Twelve weighted people with 3 choices each, among 2 to 5 alternatives."""
    random = np.random.default_rng(1)
    sizes = random.integers(2, 6, 36)
    starts = np.append(0, np.cumsum(sizes))
    reference = starts[:-1] + random.integers(0, sizes)
    x = random.normal(size=(starts[-1], 3))
    alternative = np.concatenate([np.sort(random.permutation(5)[:size]) for size in sizes])
    weights = np.repeat(random.uniform(0.5, 2, 12), 3)
    x -= np.repeat(x[reference], sizes, axis=0)
    return Design(x, alternative, starts, reference, weights, np.arange(0, 37, 3))


def chosen_probabilities(block, coefficients, nest_of=None, scales=(1,)):
    nest_of = np.zeros(5, int) if nest_of is None else nest_of
    for first, last, chosen in zip(block.starts, block.starts[1:], block.reference, strict=False):
        nest = nest_of[block.alternative[first:last]]
        powers = np.exp(block.x[first:last] @ coefficients * np.take(scales, nest))
        sums = np.bincount(nest, powers, len(scales))
        tops, own = sums ** (1 / np.array(scales)), nest[chosen - first]
        yield powers[chosen - first] / sums[own] * tops[own] / tops.sum()


def likelihoods(block):
    """By model: ours, the plain formula, and a point at which to compare them."""
    nest_of, draws = np.array([0, 1, 0, 2, 1]), simulated.halton_draws(2, DRAWS, 1)
    nesting = closed_form.Nesting.of(block, nest_of)

    def plain_mixed(at):
        total = 0
        for number, person in enumerate(block.blocks(1)):
            own = draws[:, number * DRAWS :][:, :DRAWS]
            tastes = [[at[0] + at[3] * u, at[1], -np.exp(at[2] + at[4] * v)] for u, v in own.T]
            products = [np.prod(list(chosen_probabilities(person, taste))) for taste in tastes]
            total += person.weights[0] * np.log(np.mean(products))
        return total

    return {
        "multinomial": (
            lambda at: closed_form.multinomial_likelihood(block, at),
            lambda at: block.weights @ np.log(list(chosen_probabilities(block, at))),
            np.array([0.4, -0.7, 0.2]),
        ),
        "nested": (
            lambda at: closed_form.nested_likelihood(nesting, at),
            lambda at: (
                block.weights
                @ np.log(list(chosen_probabilities(block, at[:3], nest_of, [*at[3:], 1])))
            ),
            np.array([0.4, -0.7, 0.2, 1.6, 2.3]),
        ),
        "mixed": (
            lambda at: simulated.mixed_likelihood(block, Mixing.of(TERMS, at), draws, DRAWS),
            plain_mixed,
            np.array([0.4, -0.7, -0.5, 0.8, 0.6]),
        ),
    }


@pytest.mark.parametrize("model", MODELS)
def test_likelihood_equals_the_plain_formula(block, model):
    ours, plain, at = likelihoods(block)[model]
    assert ours(at).log_likelihood == pytest.approx(plain(at), rel=1e-11)


@pytest.mark.parametrize("model", MODELS)
def test_derivatives_equal_finite_differences(block, model):
    ours, _, at = likelihoods(block)[model]
    for index, step in enumerate(1e-5 * np.eye(len(at))):
        above, below = ours(at + step), ours(at - step)
        derivative = (above.log_likelihood - below.log_likelihood) / 2e-5
        assert ours(at).gradient[index] == pytest.approx(derivative, abs=1e-6)
        bend = (above.gradient - below.gradient) / 2e-5
        np.testing.assert_allclose(ours(at).hessian[index], bend, atol=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_effects_equal_finite_differences(model):
    table = made_up(150, 4, time_spread=0.04).assign(weight=lambda t: 1.0 + t.person % 3)
    table = table[(table.chosen == 1) | (table.index % 7 > 0)]
    further = [("root", "sqrt(time) / income", "car")]
    fit = fitted(table, person_variables=["income"], further_terms=further, **MODELS[model])
    sets, values = sets_and_values(table)
    predictor, weights = LogitPredictor(fit.model, sets), sets.weights[sets.observation_of]
    base, effects = (
        predictor.probabilities(values, Progress()),
        predictor.effects(values, Progress()),
    )

    def response(name, step):
        above, below = (
            predictor.probabilities(values | {name: values[name] + 1e-5 * side}, Progress())
            for side in (step, -step)
        )
        return weights * (above - below) / 2e-5

    assert len(effects) == 2 * 9 + 3
    for row in effects.itertuples():
        changed = sets.among(sets.alternatives if row.changed == "all" else [row.changed]) * 1.0
        own = sets.among([row.alternative])
        per_unit, amount = response(row.variable, changed)[own], (weights * base)[own].sum()
        per_share = response(row.variable, changed * values[row.variable])[own]
        assert row.marginal_effect == pytest.approx(per_unit.sum() / sets.weights.sum(), abs=1e-8)
        assert row.elasticity == pytest.approx(per_share.sum() / amount, abs=1e-7)
        assert row.share_change == pytest.approx(per_unit.sum() / sets.weights.sum(), abs=1e-8)
        if row.changed == "all":
            assert np.isnan(row.weighted_effect)
        else:
            of_changed = np.bincount(sets.observation_of, base * changed)
            expected = per_unit @ of_changed[sets.observation_of[own]] / (sets.weights @ of_changed)
            assert row.weighted_effect == pytest.approx(expected, abs=1e-8)
    sums = effects.groupby(["variable", "changed"])[["marginal_effect", "weighted_effect"]].sum()
    np.testing.assert_allclose(sums, 0, atol=1e-12)


@pytest.mark.parametrize(("spread", "each", "surveys"), [(0, 1, 200), (0.05, 5, 100)])
def test_intervals_cover_the_truth_95_times_in_100(spread, each, surveys):
    truth, covered, worth = [*TRUTH.values(), spread][: 4 + bool(spread)], [], []
    for seed in range(surveys):
        table = made_up(300, each, seed, spread)
        fit = fitted(table, normal=["time"] * bool(spread))
        found = fit.coefficients()
        errors = found[["std_error", "robust_error"]].to_numpy().T
        covered.append(np.abs(found.estimate.to_numpy() - truth) < Z_95 * errors)
        value = values_in_money(fit, "cost", sets_and_values(table)[1], Progress()).iloc[0]
        worth.append(value.low < TRUTH["time"] / TRUTH["cost"] < value.high)
    np.testing.assert_allclose(np.mean(covered, axis=(0, 2)), 0.95, atol=0.025)
    assert np.mean(worth) == pytest.approx(0.95, abs=0.045)


@settings(max_examples=12)
@given(st.sampled_from(list(MODELS)), st.integers(-6, 6), st.integers(0, 99))
def test_row_order_and_units_do_not_matter(model, power, seed):
    table = made_up(100, 4, time_spread=0.04)
    other = table.assign(cost=table.cost * 10.0**power).sample(frac=1, random_state=seed)
    first, second = fitted(table, **MODELS[model]), fitted(other, **MODELS[model])
    assert second.log_likelihood == pytest.approx(first.log_likelihood, abs=1e-6)
    expected = first.model.mixing.medians / [1, 1, 1, 10.0**power]
    np.testing.assert_allclose(second.model.mixing.medians, expected, rtol=1e-5)


def test_a_weight_of_two_counts_as_two_observations():
    table = made_up().assign(weight=lambda t: 1.0 + (t.observation <= 100))
    twins = table[table.weight == 2].assign(observation=lambda t: -t.observation)
    doubled = table.drop(columns="weight").merge(twins.drop(columns="weight"), "outer")
    np.testing.assert_allclose(fitted(table).model.parameters, fitted(doubled).model.parameters)


def test_robust_errors_see_through_a_person_who_repeats_one_choice():
    once = made_up()
    often = once.merge(once.head(4).index.to_frame(name="copy"), "cross")
    often["observation"] = often.observation * 4 + often["copy"]
    first, second = fitted(once).coefficients(), fitted(often).coefficients()
    np.testing.assert_allclose(second.std_error, first.std_error / 2, rtol=1e-3)
    np.testing.assert_allclose(second.robust_error, first.robust_error, rtol=1e-3)
