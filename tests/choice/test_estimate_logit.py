import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException
from scipy import stats
from scipy.stats import norm

from support import Log, frame, layer, run
from support.choices import fitted, made_up
from support.reports import model_text
from urbimetry.core.choice import estimate_logit
from urbimetry.core.choice.estimation.money import _ratio
from urbimetry.sample.parts.choices import WALK_PENALTY

VARIABLES = ["time", "cost"]


def estimate(table, log=None, **parameters):
    given = {"INPUT": layer(table, name="survey"), "VARIABLES": VARIABLES} | parameters
    result = run("estimatelogit", log, **given)
    return result | {"table": frame(result["OUTPUT"]).set_index("term")}


@pytest.mark.parametrize(("spelling", "is_person"), [("{}:{}0", False), ("{}-{}", True)])
def test_evenly_filled_departure_times_are_no_people(spelling, is_person):
    random, trip = np.random.default_rng(0), np.repeat(np.arange(240), 2)
    table = {
        "observation": trip,
        "alternative": ["bus", "car"] * 240,
        "chosen": random.permuted(np.tile([0, 1], (240, 1)), axis=1).ravel(),
        "repeated": [spelling.format(7 + each % 60 // 6, each % 6) for each in trip],
    }
    estimate(table | {name: random.uniform(1, 9, 480) for name in VARIABLES}, log := Log())
    assert ("the same 'repeated' are taken as one person's" in log.text) == is_person


def test_constants_alone_give_the_log_odds_and_their_textbook_error():
    table = {
        "observation": np.repeat(np.arange(40), 2),
        "alternative": ["bus", "car"] * 40,
        "chosen": [1, 0] * 10 + [0, 1] * 30,
    }
    result = estimate(table, VARIABLES=[])
    row = result["table"].loc["constant: car"]
    assert row.estimate == pytest.approx(math.log(3))
    assert row.std_error == pytest.approx(math.sqrt(1 / 10 + 1 / 30), rel=1e-4)
    assert row.p == pytest.approx(2 * norm.sf(row.estimate / row.std_error))
    assert result["LOG_LIKELIHOOD"] == pytest.approx(10 * math.log(0.25) + 30 * math.log(0.75))


def test_ragged_sets_equal_the_padded_table():
    padded = pd.DataFrame(
        {
            "observation": np.repeat([1, 2, 3], 5),
            "alternative": list("abcde") * 3,
            "chosen": [0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0],
            "offered": [1, 1, 1, 1, 0, 1, 1, 1, 0, 0, 1, 1, 1, 1, 1],
            "time": [3, 2, 1, 6, None, 1, 4, 2, None, None, 5, 1, 3, 4, 6],
        }
    )
    model = {"VARIABLES": ["time"], "CONSTANTS": False}
    ragged = estimate(padded[padded.offered == 1], **model)
    pd.testing.assert_frame_equal(
        ragged["table"], estimate(padded, **model, AVAILABLE_FIELD="offered")["table"]
    )
    null = ragged["LOG_LIKELIHOOD"] / (1 - ragged["RHO2"])
    assert null == pytest.approx(-(math.log(4) + math.log(3) + math.log(5)))


def test_a_field_named_available_is_honoured_unasked(tmp_path):
    table = (
        made_up()
        .assign(available=lambda t: t.chosen | (t.index % 5 > 0))
        .astype({"available": int})
    )
    expected = estimate(table[table.available == 1].drop(columns="available"))
    assert estimate(table)["LOG_LIKELIHOOD"] == pytest.approx(expected["LOG_LIKELIHOOD"])
    path = tmp_path / "titled.csv"
    path.write_text("Survey of 2024\n" + table.rename(columns=str.title).to_csv(index=False))
    titled = run("estimatelogit", INPUT=path, VARIABLES=["time"], TERMS=["cost", ""])
    assert titled["LOG_LIKELIHOOD"] == pytest.approx(expected["LOG_LIKELIHOOD"])


def test_cost_times_100000_only_rescales_its_coefficient():
    table = made_up()
    plain, scaled = estimate(table), estimate(table.assign(cost=table.cost * 100_000))
    assert scaled["LOG_LIKELIHOOD"] == pytest.approx(plain["LOG_LIKELIHOOD"], abs=1e-8)
    assert scaled["table"].estimate.cost == pytest.approx(plain["table"].estimate.cost / 100_000)


def test_min_max_units_equal_a_model_on_min_max_data():
    table = made_up(150, 4, time_spread=0.04)
    scaled = table.assign(**{n: (table[n] - table[n].min()) / np.ptp(table[n]) for n in VARIABLES})
    model = {"RANDOM": ["time"], "LOGNORMAL": ["cost"], "PERSON_FIELD": "person", "DRAWS": 100}
    pd.testing.assert_frame_equal(
        estimate(table, **model, UNITS=1)["table"], estimate(scaled, **model)["table"], rtol=1e-5
    )


@pytest.mark.parametrize(
    "spell",
    [
        lambda t: t.chosen.map({1: "Yes", 0: "no"}),
        lambda t: t.chosen == 1,
        lambda t: t.chosen.map({1: " TRUE", 0: "FALSE"}),
        lambda t: t.chosen.map({1: "1.0", 0: "0,0"}),
        lambda t: t.alternative.where(t.chosen == 1),
        lambda t: t.chosen.where(t.chosen == 1),
        lambda t: np.repeat(t.alternative[t.chosen == 1].str.upper().to_numpy(), 3),
    ],
)
def test_each_way_of_marking_the_choice_gives_the_same(spell):
    table = made_up(60)
    found = estimate(table.assign(chosen=spell(table)))["LOG_LIKELIHOOD"]
    assert found == pytest.approx(fitted(table).log_likelihood)


def test_alternatives_called_0_and_1_take_flags_or_names():
    table = made_up().query("alternative != 'rail'").replace({"bus": "0", "car": "1"})
    table = table[table.groupby("observation").chosen.transform("sum") == 1]
    named = table.assign(chosen=table.groupby("observation").chosen.transform("last"))
    pd.testing.assert_frame_equal(estimate(table)["table"], estimate(named)["table"])


def test_alternatives_may_be_in_any_case_and_hold_commas():
    table = made_up().replace({"rail": "Rail (tram, metro)"})
    mixed = table.assign(
        alternative=table.alternative.mask(table.index % 7 == 0, table.alternative.str.upper())
    )
    found = estimate(mixed, NESTS="transit: BUS,rail (tram,metro)", BASE="rail (tram, metro)")
    assert found["LOG_LIKELIHOOD"] == pytest.approx(
        fitted(made_up(), nests="bus, rail").log_likelihood
    )


def test_the_value_of_time_counts_every_term_that_holds_the_cost():
    table = made_up(900).assign(work=lambda t: t.observation % 2)
    result = estimate(table, TERMS=["cost * work", ""], VALUES="memory:")
    time, cost, extra = result["table"].estimate[["time", "cost", "cost * work"]]
    assert frame(result["VALUES"]).set_index("cost_term").value.to_dict() == pytest.approx(
        {"cost": time / cost, "cost + cost * work": time / (cost + extra)}
    )


def test_the_value_of_time_is_in_money_where_the_cost_is_transformed():
    table = made_up()
    result = estimate(table, VARIABLES=["time"], TERMS=["cost / income", ""], VALUES="memory:")
    time, cost = result["table"].estimate[["time", "cost / income"]]
    expected = time / (cost / table.income).mean()
    assert list(frame(result["VALUES"]).value) == pytest.approx([expected])


def test_a_cost_that_attracts_gives_no_value_of_time():
    log = Log()
    result = estimate(made_up().eval("cost = -cost"), log, VALUES="memory:")
    assert list(frame(result["VALUES"]).value.isna()) == [True]
    assert "Utility does not fall with 'cost'" in log.text


def test_choices_may_be_numbered_within_each_person():
    table = made_up(60, 3)
    renumbered = table.assign(observation=table.observation % 3)
    found = estimate(renumbered, PERSON_FIELD="person")["LOG_LIKELIHOOD"]
    assert found == pytest.approx(fitted(table).log_likelihood)
    with pytest.raises(QgsProcessingException, match="lists 'bus' twice.*person field"):
        estimate(renumbered)


def test_specific_and_person_variables_equal_columns_made_by_hand():
    table = made_up().assign(purpose=lambda t: np.where(t.observation % 3, "work", "shop"))
    table.loc[table.alternative == "car", "cost"] = None
    found = estimate(
        table, VARIABLES=["time"], SPECIFIC_VARIABLES=["cost"], PERSON_VARIABLES=["purpose"]
    )
    by_hand = {f"cost: {m}": table.cost.where(table.alternative == m, 0) for m in ("bus", "rail")}
    for mode in ("car", "rail"):
        by_hand[f"purpose = work: {mode}"] = 1 * table.eval(
            "purpose == 'work' & alternative == @mode"
        )
    expected = estimate(table.assign(**by_hand), VARIABLES=["time", *by_hand])
    pd.testing.assert_frame_equal(found["table"], expected["table"])


def test_the_search_finds_the_one_coefficient_that_varies():
    table = made_up(300, 6, time_spread=0.06)
    found = estimate(table, PERSON_FIELD="person", SEARCH_RANDOM=True, DRAWS=200)["table"]
    assert [term for term in found.index if "sd of" in term] == ["sd of time"]


def test_the_search_may_find_none():
    found = estimate(made_up(200, 4), PERSON_FIELD="person", SEARCH_RANDOM=True, DRAWS=200)
    assert len(found["table"]) == 4


def test_the_share_of_people_below_zero_is_the_studys():
    fit = fitted(made_up(100, 4, time_spread=0.05), normal=["time"])
    fit.model.parameters[[2, 4]] = -8.127, 4.730
    assert fit.distributions().negative[0] == pytest.approx(0.9573, abs=3e-4)


def test_fit_statistics_follow_their_definitions():
    table = made_up(100, 4, time_spread=0.05)
    plain, fit = fitted(table), fitted(table, normal=["time"])
    assert fit.aic == pytest.approx(10 - 2 * fit.log_likelihood)
    assert fit.bic == pytest.approx(5 * math.log(400) - 2 * fit.log_likelihood)
    statistic = 2 * (fit.log_likelihood - plain.log_likelihood)
    assert fit.likelihood_ratio() == pytest.approx((statistic, 1, 2 * norm.sf(statistic**0.5)))


def test_the_sample_survey_gives_back_its_signs_and_its_walk_penalty(city):
    result = city.result("estimatelogit")
    values = frame(result["VALUES"]).set_index("term")
    assert (values.low > 0).all()
    assert (frame(result["OUTPUT"]).set_index("term").robust_z[["time", "walk"]] < -2).all()
    assert values.value.walk / values.value.time == pytest.approx(WALK_PENALTY, rel=0.3)


def test_markup_in_names_stays_text(tmp_path):
    table = made_up(80).replace({"car": "<b>car's</b>"}).rename(columns={"time": 'a "<i>" $x$'})
    result = estimate(table, VARIABLES=['a "<i>" $x$', "cost"], REPORT=tmp_path / "report.html")
    assert {'a "<i>" $x$', "constant: rail"} <= set(result["table"].index)
    assert "<b>car" not in Path(result["REPORT"]).read_text()


def test_one_wild_value_is_not_taken_for_separation():
    table = made_up()
    table.loc[table.index[table.chosen == 0][0], "cost"] = 987_654
    assert estimate(table)["table"].estimate.cost == pytest.approx(-0.5, abs=0.15)


def test_a_nest_that_does_not_fit_utility_maximisation_is_warned_of():
    log = Log()
    found = (
        estimate(made_up(), log, NESTS="bus, car")["table"],
        estimate(made_up(), log, NESTS="bus, rail")["table"],
    )
    assert min(table.estimate.iloc[-1] for table in found) < 1
    assert "scale is below 1" in log.text


def changed(table, field, observation, values):
    table = table.astype({field: object if isinstance(values[0], str) else float})
    table.loc[table.observation == observation, field] = values
    return table.astype({field: str}) if isinstance(values[0], str) else table


def jointly_separated(table):
    blur = np.random.default_rng(0).normal(0, 9, len(table))
    return table.assign(a=blur + table.chosen * (table.observation < 20), b=blur)


WITH_A_AND_B = {"VARIABLES": ["time", "a", "cost", "b"]}
FAULTS = {
    "'chosen': observation '7' has no chosen": (lambda t: changed(t, "chosen", 7, [0, 0, 0]), {}),
    "observation '7' has more than one": (lambda t: changed(t, "chosen", 7, [1, 1, 0]), {}),
    "observation '7' has the value 'maybe'": (
        lambda t: changed(t, "chosen", 7, ["maybe", "0", "1"]),
        {},
    ),
    "observation '7' chose '.*', which is not available": (
        lambda t: t.assign(available=1 * (t.observation != 7)),
        {},
    ),
    "'survey', field 'cost': observation '7' has no value .NULL. for 'car'": (
        lambda t: changed(t, "cost", 7, [1, np.nan, 1]),
        {},
    ),
    "observation '1' has different weights": (lambda t: t, {"WEIGHT_FIELD": "time"}),
    "'income' does not vary between": (lambda t: t, {"VARIABLES": ["time", "income"]}),
    "survey': 'a' and 'b' are not separately identifiable": (
        lambda t: t.assign(a=t.time**2, b=-(t.time**2)),
        WITH_A_AND_B,
    ),
    "perfectly separated by 'a'": (
        lambda t: t.assign(a=t.chosen * (t.observation == 7)),
        {"VARIABLES": ["time", "a"]},
    ),
    "perfectly separated by '[ab]', '[ab]', so": (jointly_separated, WITH_A_AND_B),
    "'rail' is never chosen": (
        lambda t: t[t.groupby("observation").chosen.transform("last") == 0],
        {},
    ),
    "did not converge in 1 iterations.*MAX_ITERATIONS": (lambda t: t, {"MAX_ITERATIONS": 1}),
    "do not combine": (lambda t: t, {"NESTS": "bus, rail", "RANDOM": ["time"]}),
    "NESTS: there is no alternative 'tram'": (lambda t: t, {"NESTS": "bus, tram"}),
    "names several nests": (lambda t: t, {"NESTS": "pt: bus, rail, road: car"}),
    "two nests are named 'a'": (lambda t: t, {"NESTS": "a: bus, rail; a: car"}),
    "observation '1' has different choices": (
        lambda t: t.assign(alternative=t.index % 3 + 1, chosen=2 - t.chosen),
        {},
    ),
    "'alternative' has no class 'rial'": (
        lambda t: t,
        {"TERMS": ["time * (alternative in ('bus', 'rial'))", ""]},
    ),
    "'time': it is used both as a number": (lambda t: t, {"TERMS": ["cost * (time = '9')", ""]}),
    "holds every alternative": (lambda t: t, {"NESTS": "bus, rail, car"}),
    "'rail' is in two nests": (lambda t: t, {"NESTS": "bus, rail; rail, car"}),
    "BASE: there is no alternative 'tram'": (lambda t: t, {"BASE": "tram"}),
    "makes 'ln.0 . time.' infinite": (lambda t: t, {"TERMS": ["ln(0 * time)", ""]}),
    "no field 'wealth'": (lambda t: t, {"TERMS": ["cost / wealth", ""]}),
    "has no terms": (lambda t: t, {"VARIABLES": [], "CONSTANTS": False}),
}


@pytest.mark.parametrize("message", FAULTS)
def test_faults_are_named_and_give_no_table(message, tmp_path):
    spoil, parameters = FAULTS[message]
    with pytest.raises(QgsProcessingException, match=message):
        estimate(spoil(made_up(100)), **parameters, OUTPUT=tmp_path / "coefficients.csv")
    assert not list(tmp_path.iterdir())


def test_an_observation_with_a_code_for_missing_is_left_out_and_counted():
    table, log = made_up(), Log()
    coded = table.observation.isin(table.observation.unique()[:7])
    expected = estimate(table[~coded])["table"].estimate
    table.loc[table[coded].drop_duplicates("observation").index, "cost"] = -999
    np.testing.assert_allclose(estimate(table, log)["table"].estimate, expected)
    assert "Left out: 7 observations with no 'cost'" in log.text


def test_one_persons_class_is_pooled_in_the_model_and_when_it_is_applied(tmp_path):
    table, path = made_up(), tmp_path / "model.urbimodel"
    number = pd.factorize(table.observation)[0]
    table["job"] = np.where(number < 40, np.char.add("Bishop ", (number // 4).astype(str)), "clerk")
    found = estimate(table, PERSON_VARIABLES=["job"], MODEL=path)["table"]
    assert "Bishop" not in model_text(path) + str(list(found.index))
    assert any("Rare answers" in term for term in found.index)
    assert len(frame(run("applylogit", INPUT=layer(table), MODEL=path)["OUTPUT"])) == len(table)


def test_a_lognormal_coefficient_has_the_moments_of_its_distribution():
    table = made_up(150, 4, time_spread=0.04)
    model = {"lognormal": ["time"], "person_field": "person", "draws": 100}
    fit = estimate_logit(table, variables=VARIABLES, **model).fit
    (found,), (sigma,) = fit.distributions().itertuples(), fit.model.mixing.deviations
    size = stats.lognorm(sigma, scale=-found.median)
    assert sigma > 0.1
    assert (-found.mean, found.sd) == pytest.approx((size.mean(), size.std()))


def test_fiellers_interval_ends_where_the_test_of_the_ratio_rejects():
    pair, covariance = np.array([-0.3, -1.2]), np.array([[0.004, 0.001], [0.001, 0.03]])
    value, *ends = _ratio(pair, covariance)
    contrasts = np.array([[1, -end] for end in ends])
    z = contrasts @ pair / np.sqrt(np.diag(contrasts @ covariance @ contrasts.T))
    assert (value, *z) == pytest.approx((0.25, -1.96, 1.96), abs=1e-3)
