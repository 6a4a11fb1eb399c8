"""The specifications and figures of each data folder's README, stated through the dialogs.

The errors of Swissmetro follow from the matrices in the saved results that its README names.
"""

import numpy as np
import pytest
from qgis.core import QgsProcessingFeatureSourceDefinition

from support import frame, run


def filtered(path, expression):
    source = QgsProcessingFeatureSourceDefinition(str(path))
    source.filterExpression = expression
    return source


def estimate(**parameters):
    result = run("estimatelogit", **parameters)
    return result["LOG_LIKELIHOOD"], frame(result["OUTPUT"]).set_index("term")


@pytest.fixture(scope="module")
def swissmetro(data, tmp_path_factory):
    """In minutes and francs, where the published models have hundreds of each."""
    long = run(
        "widetolong",
        INPUT=filtered(data / "swissmetro/swissmetro.csv", "PURPOSE in (1, 3)"),
        CHOICE_FIELD="CHOICE",
        ALTERNATIVES="1 = train, 2 = sm, 3 = car",
        COLUMNS=["CO", "train", "TRAIN_CO * (GA = 0)", "CO", "sm", "SM_CO * (GA = 0)"],
        OUTPUT=tmp_path_factory.mktemp("swissmetro") / "long.gpkg",
    )
    return {"INPUT": long["OUTPUT"], "VARIABLES": ["TT", "CO"], "BASE": "sm"}


SWISS_TERMS = ["TT", "CO", "constant: train", "constant: car"]
UNCLUSTERED = {"PERSON_FIELD": "observation"}  # as the published errors are
IN_HUNDREDS = np.array([100, 100, 1, 1])


def test_swissmetro_multinomial(swissmetro):
    reached, table = estimate(**swissmetro, **UNCLUSTERED)
    table = table.loc[SWISS_TERMS].mul(IN_HUNDREDS, axis=0)
    assert reached == pytest.approx(-5331.252, abs=0.001)
    np.testing.assert_allclose(table.estimate, [-1.2779, -1.0838, -0.7012, -0.1546], atol=1e-4)
    np.testing.assert_allclose(table.std_error, [0.0569, 0.0518, 0.0549, 0.0432], atol=1e-4)
    np.testing.assert_allclose(table.robust_error, [0.1043, 0.0682, 0.0826, 0.0582], atol=1e-4)


@pytest.mark.parametrize("model", [{}, {"NESTS": "existing: train, car"}])
def test_swissmetros_robust_errors_allow_for_respondents_unasked(swissmetro, model):
    found, given = (estimate(**swissmetro, **model, PERSON_FIELD=name)[1] for name in (None, "ID"))
    np.testing.assert_allclose(found.robust_error, given.robust_error)


def test_a_found_respondent_widens_a_mixed_logits_errors_and_makes_no_panel(swissmetro):
    mixed = swissmetro | {"RANDOM": ["TT"], "DRAWS": 100}
    found, alone = (estimate(**mixed, **person)[1] for person in ({}, UNCLUSTERED))
    np.testing.assert_allclose(found.estimate, alone.estimate, rtol=1e-6)
    assert (found.robust_error > 1.3 * alone.robust_error).all()


def test_swissmetro_nested(swissmetro):
    reached, table = estimate(**swissmetro, **UNCLUSTERED, NESTS="existing: train, car")
    assert reached == pytest.approx(-5236.900, abs=0.001)
    table = table.loc[[*SWISS_TERMS, "nest: existing"]].mul([*IN_HUNDREDS, 1], axis=0)
    for name, published in {
        "estimate": [-0.8987, -0.8567, -0.5120, -0.1671, 2.0539],
        "std_error": [0.0570, 0.0463, 0.0452, 0.0371, 0.1177],
        "robust_error": [0.1071, 0.0600, 0.0791, 0.0545, 0.1642],
    }.items():
        np.testing.assert_allclose(table[name], published, atol=3e-4)


@pytest.mark.parametrize(
    ("person", "published", "noise", "coefficients"),
    [
        (None, -5215.694, 1.5, [-2.2568, -1.2846, -0.4026, 0.1363, 1.6543]),
        ("ID", -4359.218, 3, [-3.2290, -1.6602, -0.5723, 0.2831, 3.6485]),
    ],
)
def test_swissmetro_normal_time(swissmetro, person, published, noise, coefficients):
    reached, table = estimate(**swissmetro, RANDOM=["TT"], PERSON_FIELD=person)
    assert reached == pytest.approx(published, abs=noise)
    found = table.estimate[[*SWISS_TERMS, "sd of TT"]] * [*IN_HUNDREDS, 100]
    np.testing.assert_allclose(found, coefficients, rtol=0.03, atol=0.02)


def test_travelmode_with_income_for_air_only(data):
    reached, table = estimate(
        INPUT=data / "travelmode/travelmode.csv",
        OBSERVATION_FIELD="individual",
        ALTERNATIVE_FIELD="mode",
        CHOICE_FIELD="choice",
        VARIABLES=["gcost", "wait"],
        TERMS=["income", "air"],
        BASE="car",
    )
    constants = [f"constant: {mode}" for mode in ("air", "train", "bus")]
    table = table.loc[[*constants, "gcost", "wait", "income: air"]]
    assert reached == pytest.approx(-199.1284, abs=1e-4)
    published = [5.2074, 3.8690, 3.1632, -0.015501, -0.096125, 0.013287]
    np.testing.assert_allclose(table.estimate, published, rtol=1e-4)
    errors = [0.7791, 0.4431, 0.4503, 0.004408, 0.010440, 0.010262]
    np.testing.assert_allclose(table.std_error, errors, rtol=2e-4)


def test_electricity_panel_with_six_normal_coefficients(data):
    variables = ["pf", "cl", "loc", "wk", "tod", "seas"]
    given = {
        "INPUT": data / "electricity/electricity_long.csv",
        "OBSERVATION_FIELD": "chid",
        "ALTERNATIVE_FIELD": "alt",
        "CHOICE_FIELD": "choice",
        "PERSON_FIELD": "id",
        "VARIABLES": variables,
        "CONSTANTS": False,
    }
    assert estimate(**given)[0] == pytest.approx(-4958.649, abs=0.001)
    reached, table = estimate(**given, RANDOM=variables)
    assert reached == pytest.approx(-3888, abs=8)
    means = [-0.9972, -0.2197, 2.2902, 1.6943, -9.6752, -9.6962]
    deviations = [0.2207, 0.4116, 1.7840, 1.2296, 2.2757, 1.4862]
    assert (np.abs(table.estimate - [*means, *deviations]) < 1.5 * table.robust_error).all()


def test_optima_with_box_cox_costs_and_segments(data):
    columns = [
        *("time", "pt", "TimePT", "time", "car", "TimeCar"),
        *("cost", "pt", "MarginalCostPT", "cost", "car", "CostCarCHF"),
        *("available", "car", "CarAvail <> 3"),
    ]
    long = run(
        "widetolong",
        INPUT=filtered(data / "optima/optima.csv", "not (Choice = 1 and CarAvail = 3)"),
        CHOICE_FIELD="Choice",
        ALTERNATIVES="0 = pt, 1 = car, 2 = slow",
        COLUMNS=columns,
    )
    box_cox = "((cost / 10) ^ 0.3215 - 1) / 0.3215 * (cost > 0)"
    jobs = ["= 1", "= 2", "not in (1, 2)"]
    schooling = ["<= 3", "in (4, 5)", "= 6", ">= 7"]
    terms = [
        *[("LangCode = 2", "pt"), ("LangCode = 2", "car"), ("CarAvail = 3", "pt")],
        *[(box_cox, "pt"), (box_cox, "car")],
        *[(f"time * (OccupStat {job})", "pt, car") for job in jobs],
        *[(f"sqrt(WaitingTimePT) * (TripPurpose {sign} 1)", "pt") for sign in ("=", "<>")],
        *[(f"distance_km * (Education {level})", "slow") for level in schooling],
    ]
    cells = [cell for term in terms for cell in term]
    reached, table = estimate(INPUT=long["OUTPUT"], TERMS=cells, BASE="slow")
    assert len(table) == 16
    assert reached == pytest.approx(-1068.786, abs=0.002)
