"""Marginal effects and willingness to pay, as the tool writes them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from support import frame, layer, run
from support.choices import made_up
from support.reports import words_of
from urbimetry.core.choice import apply_logit, estimate_logit

MODELS = {
    "multinomial": {},
    "nested": {"nests": "car, rail"},
    "normal": {"random": ["time"], "person_field": "person", "draws": 100},
    "lognormal": {"lognormal": ["time"], "person_field": "person", "draws": 100},
}

pytestmark = pytest.mark.filterwarnings("ignore:A nest's scale is below 1")


def test_a_binary_logits_marginal_effects_equal_those_of_statsmodels():
    table = made_up(600).query("alternative != 'rail'")
    table = table[table.groupby("observation").chosen.transform("sum") == 1]
    bus, car = (rows.set_index("observation") for _, rows in table.groupby("alternative"))
    gaps = sm.add_constant((car - bus.drop(columns="alternative"))[["time", "cost"]].astype(float))
    expected = sm.Logit(car.chosen, gaps).fit(disp=False).get_margeff().margeff

    result = run("estimatelogit", INPUT=layer(table), VARIABLES=["time", "cost"], EFFECTS="memory:")
    found = frame(result["EFFECTS"]).query("changed == 'car'")
    found = found.pivot_table("marginal_effect", "alternative", "variable")[["time", "cost"]]
    np.testing.assert_allclose(found.loc[["car", "bus"]], [expected, -expected], rtol=1e-6)


def test_a_persons_marginal_effects_equal_those_of_statsmodels():
    table = made_up(600)
    taken = table[table.chosen == 1]
    theirs = sm.MNLogit(taken.alternative, sm.add_constant(taken.income)).fit(disp=False)
    found = estimate_logit(table, person_variables=["income"]).effects
    np.testing.assert_allclose(found.marginal_effect, theirs.get_margeff().margeff[0], rtol=1e-5)


@pytest.mark.parametrize("model", MODELS)
def test_a_marginal_effect_is_what_a_small_scenario_does_to_the_shares(model):
    table = made_up(150, 4, time_spread=0.04)
    logit = estimate_logit(table, variables=["time", "cost"], **MODELS[model])
    shares = apply_logit(table, logit.model, scenario="time of bus + 0.001").shares
    found = logit.effects.query("variable == 'time' and changed == 'bus'")
    np.testing.assert_allclose(found.marginal_effect, shares.change / 0.001, rtol=1e-3)


@pytest.mark.parametrize("model", MODELS)
def test_time_saved_is_worth_what_time_spent_costs(model):
    table = made_up(150, 4, time_spread=0.04)
    spent, saved = (
        estimate_logit(each, variables=["time", "cost"], **MODELS[model]).values_of_time.iloc[0]
        for each in (table, table.assign(time=-table.time))
    )
    assert (spent.direction, saved.direction) == ("less", "more")
    assert 0 < saved.low < 0.08 / 0.5 < saved.high
    figures = ["value", "low", "high"]
    np.testing.assert_allclose(list(saved[figures]), list(spent[figures]), rtol=0.02)


def test_paying_the_value_for_one_more_leaves_the_shares_as_they_were():
    table = made_up().eval("seats = -time")
    logit = estimate_logit(table, variables=["seats", "cost"])
    scenario = f"seats of bus + 1; cost of bus + {logit.values_of_time.value[0]}"
    shares = apply_logit(table, logit.model, scenario=scenario).shares
    np.testing.assert_allclose(shares.change, 0, atol=1e-12)


def test_electricitys_customers_would_pay_for_a_known_company(data):
    """The ratios of the published means, in cents per kWh."""
    variables = ["pf", "cl", "loc", "wk", "tod", "seas"]
    found = estimate_logit(
        pd.read_csv(data / "electricity/electricity_long.csv"),
        observation_field="chid",
        alternative_field="alt",
        choice_field="choice",
        person_field="id",
        random=variables,
        constants=False,
        cost_field="pf",
    ).values_of_time
    assert list(found.direction) == ["less", "more", "more", "less", "less"]
    published = np.array([0.2197, 2.2902, 1.6943, 9.6752, 9.6962]) / 0.9972
    np.testing.assert_allclose(found.value, published, rtol=0.1)


def test_the_report_writes_large_and_small_figures_out(tmp_path):
    table = made_up().eval("seats = -time / 100_000").eval("metres = time * 10_000")
    for name, direction in (("seats", "more"), ("metres", "less")):
        given = {"VARIABLES": [name, "cost"], "VALUES": "memory:", "REPORT": tmp_path / "r.html"}
        result = run("estimatelogit", INPUT=layer(table), **given)
        words = words_of(result["REPORT"])
        shown = words.split(f"{name} one {direction} cost ")[1].split()[0]
        assert "e" not in shown
        value = frame(result["VALUES"]).value[0]
        assert float(shown.replace(",", "")) == pytest.approx(value, rel=0.005)
