import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException
from scipy import linalg, stats

from support import Log, frame, layer, run
from urbimetry.core.progress import Progress
from urbimetry.core.zones.association import correlations
from urbimetry.core.zones.screening import screen


def related(rows=200, seed=0):
    random = np.random.default_rng(seed)
    a, b, noise, c, y = random.normal(size=(5, rows))
    kind = np.array(list("xyz"))[np.digitize(a + random.normal(size=rows), [-0.5, 0.7])]
    return pd.DataFrame(
        {"a": a, "b": b, "sum": a + b + 0.2 * noise, "c": c, "kind": kind, "y": y + 0.3 * a}
    )


def screened(table, fields, log=None, **options):
    result = run("screenvariables", log, INPUT=layer(table), FEATURES=fields, **options)
    return frame(result["OUTPUT"]).set_index("variable")


def vif_by_regression(table, name):
    others = pd.get_dummies(table.drop(columns=name)).assign(constant=1).to_numpy(float)
    residuals = table[name] - others @ linalg.lstsq(others, table[name], cond=1e-12)[0]
    return table[name].var() / residuals.var()


def test_r_and_p_equal_scipys_over_the_rows_that_have_both():
    table = related()
    table.loc[:9, "a"], table.loc[5:29, "b"], table.loc[100:104, "y"] = None, None, None
    log = Log()
    found = screened(table, ["a", "b"], log, TARGET="y")
    for name in "ab":
        expected = stats.pearsonr(*table[[name, "y"]].dropna().to_numpy().T)
        assert (found.r[name], found.p[name]) == pytest.approx(tuple(expected))
    assert "30 rows with NULL in 'b', 'a'" in log.text
    assert "5 rows with no 'y'" in log.text


def test_categories_get_an_f_test_or_a_chi_square():
    table = related().assign(code=lambda rows: np.digitize(rows.y, [-1, 0, 1]))
    found = screened(table, ["a", "kind"], TARGET="code", CATEGORICAL="code")
    counts = pd.crosstab(table.kind, table.code).to_numpy()
    groups = table.a.groupby(table.code)
    assert found.p["a"] == pytest.approx(stats.f_oneway(*(v for _, v in groups)).pvalue)
    assert found.r["a"] == pytest.approx(stats.pearsonr(table.a, groups.transform("mean"))[0])
    assert found.p["kind"] == pytest.approx(stats.chi2_contingency(counts).pvalue)
    assert found.r["kind"] == pytest.approx(stats.contingency.association(counts))


def test_a_field_listed_only_as_categorical_is_screened():
    found = screened(related(), ["a"], TARGET="y", CATEGORICAL="kind")
    assert list(found.index) == ["a", "kind"]


def test_a_target_that_may_be_codes_is_pointed_out():
    log = Log()
    screened(related().assign(mode=[1, 2, 3, 4] * 50), "a", log, TARGET="mode")
    assert "'mode' is taken as an amount" in log.text


def test_the_matrix_equals_pandas_with_gaps_and_large_offsets():
    table = related().drop(columns="kind") + 1e6
    table = table.mask(np.random.default_rng(1).random(table.shape) < 0.1)
    pd.testing.assert_frame_equal(correlations(table, Progress()), table.corr())


def test_vif_is_that_of_a_regression_and_the_worst_goes_first():
    table = related().drop(columns="y")
    found = screened(table, list(table))
    for name in ("a", "b", "sum", "c"):
        assert found.vif[name] == pytest.approx(vif_by_regression(table, name))
    assert list(found.index[~found.keep]) == ["sum"]
    assert found.vif_kept["a"] == pytest.approx(vif_by_regression(table.drop(columns="sum"), "a"))
    assert found.r.isna().all()


def test_a_categorical_field_gets_the_root_of_its_generalised_vif():
    table = related()[["a", "b", "kind"]]
    matrix = pd.get_dummies(table).drop(columns="kind_y").corr().to_numpy()
    expected = linalg.det(matrix[:2, :2]) * linalg.det(matrix[2:, 2:]) / linalg.det(matrix)
    assert screened(table, list(table)).vif["kind"] == pytest.approx(expected**0.5)


def test_constant_and_collinear_fields_are_named(tmp_path):
    table = related()[["a", "b", "c"]].assign(rest=lambda t: 1 - t.a - t.b, same=0.1, word="x")
    log = Log()
    found = screened(table, list(table), log, REPORT=tmp_path / "report.html")
    assert found.reason.dropna().to_dict() == {
        "rest": "perfectly collinear with 'a', 'b'",
        "same": "constant",
        "word": "constant",
    }
    assert list(found.index[found.keep]) == ["a", "b", "c"]
    assert found.vif["c"] == pytest.approx(vif_by_regression(table[["a", "b", "c"]], "c"))
    assert len(log.warnings) == 3


def test_of_two_equally_bad_fields_the_target_keeps_the_closer():
    table = related().assign(twin=lambda t: t.a + 0.2 * t.c, y=lambda t: t.a + t.c)
    assert screened(table, ["a", "twin"], TARGET="y").keep.to_dict() == {"a": False, "twin": True}


@settings(max_examples=15)
@given(st.integers(0, 1000), st.floats(1e-6, 1e6))
def test_row_order_and_units_change_nothing(seed, unit):
    table = related(60, seed).astype({"kind": "category"})
    changed = table.sample(frac=1, random_state=seed).assign(a=lambda rows: rows.a * unit)
    one, other = (screen(t.drop(columns="y"), t.y, 5, Progress()) for t in (table, changed))
    pd.testing.assert_frame_equal(one.table, other.table)


@pytest.mark.parametrize("columns", [{"x": [1, 1, 1, 1]}, {"x": [1, 2, 4, 3]}, {"x": list("aabb")}])
def test_a_single_field_is_screened_too(columns, tmp_path):
    table = columns | {"y": [1, 2, 3, 4]}
    found = screened(table, ["x", "y"], TARGET="y", REPORT=tmp_path / "report.html")
    assert found.keep.to_dict() == {"x": len(set(columns["x"])) > 1}


@pytest.mark.parametrize(
    ("table", "message"),
    [(related(3), "3 features .* too few"), (related().assign(y=1), "target 'y' .*constant")],
)
def test_what_cannot_be_screened_is_named(table, message):
    with pytest.raises(QgsProcessingException, match=f"Layer 'input'.*{message}"):
        screened(table, ["a", "b", "c"], TARGET="y")


def test_bay_area_jobs_are_found_to_be_the_sum_of_their_sectors(data):
    sectors = ["RETEMPN", "FPSEMPN", "HEREMPN", "OTHEMPN", "AGREMPN", "MWTEMPN"]
    path = data / "taz_mtc/land_use.csv"
    result = run("screenvariables", INPUT=path, FEATURES=["TOTEMP", "TOTHH", *sectors])
    found = frame(result["OUTPUT"]).set_index("variable")
    assert found.reason["TOTEMP"] == f"perfectly collinear with {str(sectors)[1:-1]}"
    expected = vif_by_regression(pd.read_csv(path)[["TOTHH", *sectors]], "TOTHH")
    assert found.vif["TOTHH"] == pytest.approx(expected)
