"""Thresholds are found where a relation bends, and nowhere else."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit, ndtr

from support import Log, frame, layer, run
from urbimetry.core import learning
from urbimetry.core.learning.data.examples import Examples
from urbimetry.core.learning.explanation.bends import find_bends
from urbimetry.core.learning.explanation.regression import Regression, Sample, straight_inputs
from urbimetry.core.learning.learners.trainer import fit
from urbimetry.core.learning.models.model import Model, describe
from urbimetry.core.progress import Progress

FIELDS = ["a", "b", "c", "d"]
SHAPES = {
    "line": lambda a: 0.3 * a,
    "step": lambda a: 1.0 * (a > 4),
    "onset": lambda a: 0.5 * np.maximum(a - 4, 0),
    "plateau": lambda a: 0.5 * np.minimum(a, 4),
    "knee": lambda a: 0.5 * a + 0.5 * np.maximum(a - 4, 0),
    "peak": lambda a: -0.5 * np.abs(a - 4),
    "ramp": lambda a: np.clip(a - 3, 0, 3),
}


def survey(shape, seed=0, kind="plain", count=1500):
    """`a` has the shape. `b` is skewed and goes with it, `d` has six values, and all are linear."""
    random = np.random.default_rng(seed)
    z, noise = random.normal(size=(count, 4)), random.normal(size=count)
    z[:, 1] = 0.7 * (z[:, 0] + z[:, 1])
    if kind == "zones":
        zone = random.integers(0, 80, count)
        z[:, :2], noise = z[zone, :2], noise + random.normal(0, 0.5, 80)[zone]
    columns = 10 * ndtr(z[:, 0]), np.exp(0.8 * z[:, 1]), z[:, 2], np.floor(6 * ndtr(z[:, 3]))
    table = pd.DataFrame(dict(zip(FIELDS, columns, strict=True)))
    if kind == "uneven noise":
        noise = random.standard_t(4, count) * (0.3 + 0.4 * table.b)
    mean = SHAPES[shape](table.a) + 0.5 * table.b + 0.5 * table.c + 0.3 * table.d
    chosen = 1 * (random.random(count) < expit(mean - mean.mean() - 0.7))
    weight = random.lognormal(0, 1.2, count) if kind == "weights" else 1.0
    return table.assign(y=chosen if kind == "classes" else mean + noise, weight=weight)


def model_of(table, learner="boosted"):
    classes = ["0", "1"] if table.y.dtype.kind == "i" else []
    x, y, weights = (table[name].to_numpy() for name in (FIELDS, "y", "weight"))
    predictor = fit(learner, Examples(x, y, len(classes), weights), rounds=60)
    return Model(learner, "y", classes, describe(table[FIELDS]), predictor, weight_field="weight")


def thresholds(table, learner="boosted"):
    return learning.explain_model(table, model_of(table, learner), draws=2).thresholds


def bends(values, outcome):
    sample = Sample(outcome, False, np.ones(len(values)), np.arange(len(values)))
    straight = straight_inputs(values[:, None], [False])
    return find_bends({0: values}, straight, sample, Progress())[0][0]


@pytest.mark.parametrize("kind", ["plain", "zones", "uneven noise", "weights", "classes"])
def test_trees_fitted_to_noisy_straight_lines_seldom_have_a_threshold(kind):
    assert sum(not thresholds(survey("line", seed, kind)).empty for seed in range(6)) <= 1


@pytest.mark.parametrize("kind", ["step", "onset", "plateau", "knee", "peak"])
def test_a_planted_bend_is_named_and_its_correlate_gets_none(kind):
    (found,) = thresholds(survey(kind)).itertuples()
    assert (found.variable, found.kind, found.abrupt) == ("a", kind, kind == "step")
    assert 2.5 < found.low < 4 < found.high < 5.5
    shape = SHAPES[kind]
    assert found.slope_below == pytest.approx(shape(2) - shape(1), abs=0.12)
    assert found.slope_above == pytest.approx(shape(7) - shape(6), abs=0.12)


def test_a_ramp_has_an_onset_and_a_plateau():
    found = thresholds(survey("ramp"))
    assert found.kind.tolist() == ["onset", "plateau"]
    assert found.value.tolist() == pytest.approx([3, 6], abs=0.4)


@pytest.mark.parametrize("kind", ["plain", "classes"])
def test_a_linear_model_has_none_even_where_the_data_bend(kind):
    assert thresholds(survey("ramp", kind=kind, count=300), "linear").empty


def test_a_bend_that_the_model_does_not_show_is_not_its_threshold():
    found = learning.explain_model(survey("peak"), model_of(survey("onset"))).thresholds
    assert found.empty


def test_the_bay_area_has_thresholds_only_under_trees(data):
    zones = pd.read_csv(data / "taz_mtc/land_use.csv").query("TOTHH > 0")
    zones = zones.assign(homes=zones.TOTHH / zones.TOTACRE, jobs=zones.TOTEMP / zones.TOTACRE)
    setup = {"target": "area_type", "features": ["homes", "jobs"], "task": "regression", "folds": 2}
    linear, trees = (
        learning.train_model(zones, learner=name, **setup).model for name in ("linear", "boosted")
    )
    assert learning.explain_model(zones.head(300), linear, draws=2).thresholds.empty
    assert set(learning.explain_model(zones, trees).thresholds.variable) == {"homes", "jobs"}


def test_without_the_target_none_is_guessed_and_a_map_finds_it(tmp_path):
    table, log = survey("step"), Log()
    model_of(table).save(tmp_path / "model.urbimodel")
    given = {"INPUT": layer(table.rename(columns={"y": "seen"})), "THRESHOLDS": "memory:"}
    given["MODEL"] = tmp_path / "model.urbimodel"
    assert frame(run("explainmodel", log, **given)["THRESHOLDS"]).empty
    assert "tested against the observed 'y'" in log.text
    assert len(frame(run("explainmodel", **given, FIELD_MAP=["y", "seen"])["THRESHOLDS"])) == 1


def test_exact_bends_in_whole_numbers_lie_between_their_neighbours():
    values = np.arange(1000.0) % 20
    (step,) = bends(values, 3.0 * (values > 7) + values)
    assert (step.value, step.low, step.high, step.is_step) == (7.5, 7, 8, True)
    (hinge,) = bends(values, np.minimum(values, 7))
    assert (hinge.value, hinge.low, hinge.high, hinge.upward) == (7, 6, 8, False)
    assert not bends(values, 2 * values)
    assert not bends(values, np.zeros(1000))


@settings(max_examples=20)
@given(st.integers(0, 1000), st.floats(0.1, 0.9), st.floats(0.01, 1e4))
def test_a_noisy_step_lies_in_its_interval_in_any_unit_and_quotes_nobody(seed, share, unit):
    random = np.random.default_rng(seed)
    values = unit * random.random(1500)
    outcome = (values > unit * share) + random.normal(0, 0.05, 1500)
    values[::50] = np.nan
    (found,) = bends(values, outcome)
    assert found.low < unit * share < found.high
    assert found.is_step
    assert not np.isin([found.low, found.value, found.high], values).any()


def test_the_logistic_regression_maximises_the_weighted_likelihood():
    table = survey("line", kind="classes")
    inputs = straight_inputs(table[FIELDS].to_numpy(), [False] * 4)
    weights = np.linspace(0.5, 1.5, len(table))
    found = Regression.fit(
        inputs, Sample(table.y.to_numpy(), True, weights, table.index.to_numpy())
    )

    def loss(coefficients):
        log_odds = inputs @ coefficients
        return weights @ (np.logaddexp(0, log_odds) - table.y * log_odds)

    np.testing.assert_allclose(found.coefficients, minimize(loss, np.zeros(5)).x, atol=1e-3)
