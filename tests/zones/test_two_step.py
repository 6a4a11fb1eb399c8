import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException
from scipy import stats
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.metrics import adjusted_rand_score

from support import Log, frame, layer, run
from urbimetry.core.progress import Progress
from urbimetry.core.zones.association import association
from urbimetry.core.zones.clustering.differences import differences, minus_log_p
from urbimetry.core.zones.clustering.hierarchy import best_count
from urbimetry.core.zones.clustering.profiles import profiles
from urbimetry.core.zones.clustering.two_step import ClusterRules, two_step


def planted(rows, groups, seed=0, strays=0.0):
    """Each group is high in two numbers of its own and, but for strays, of its own kind."""
    random = np.random.default_rng(seed)
    truth = random.choice(groups, rows, p=np.arange(2, groups + 2) / np.arange(2, groups + 2).sum())
    table = pd.DataFrame(6 * np.eye(groups)[truth].repeat(2, axis=1)).add_prefix("x")
    table += random.normal(size=table.shape)
    kind = np.where(random.random(rows) >= strays, truth, random.integers(0, groups, rows))
    return table.assign(kind=pd.Categorical(np.array(list("abcdefg"))[kind])), truth


def scattered(rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "a": random.lognormal(size=rows),
            "b": random.normal(size=rows).round(1),
            "kind": pd.Categorical(random.choice(list("xyz"), rows)),
        }
    )


RULES = ClusterRules(0, 15, "bic", False, False, 3000, 1, log_skewed=False, complete_only=True)
"""The recipe of SPSS, but for its tree on small tables."""


def cluster(table, **options):
    return two_step(table, replace(RULES, **options), Progress())


def xi(table, rows):
    """Straight from the definition."""
    numbers = table.drop(columns="kind")
    spread = (numbers / numbers.std(ddof=1)).to_numpy()[rows].var(axis=0)
    entropy = stats.entropy(np.bincount(table.kind.cat.codes.to_numpy()[rows]))
    return -len(rows) * (np.log(1 + spread).sum() / 2 + entropy)


def test_criteria_equal_a_plain_merging_from_the_definition():
    table = scattered(18)
    groups, known, deviance, gap = [(row,) for row in range(len(table))], {}, {}, {}

    def fit(rows):
        return known[rows] if rows in known else known.setdefault(rows, xi(table, list(rows)))

    while True:
        deviance[len(groups)] = -2 * sum(map(fit, groups))
        if len(groups) == 1:
            break
        gap[len(groups)], one, other = min(
            (fit(a) + fit(b) - fit(a + b), a, b) for a, b in itertools.combinations(groups, 2)
        )
        groups = [group for group in groups if group not in (one, other)] + [one + other]

    found = cluster(table).criteria.set_index("clusters")
    bic = pd.Series({j: deviance[j] + j * (2 * 2 + 2) * np.log(18) for j in range(1, 16)})
    np.testing.assert_allclose(found.bic, bic)
    np.testing.assert_allclose(found.aic, [deviance[j] + 2 * j * 6 for j in range(1, 16)])
    np.testing.assert_allclose(found.bic_ratio, bic.diff() / (bic[2] - bic[1]))
    np.testing.assert_allclose(
        found.distance_ratio.loc[2:], [gap[j] / gap[j + 1] for j in range(2, 16)]
    )


def test_a_thousand_fields_do_not_overflow_the_likelihood():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 998))).add_prefix("x")
    table["kind"] = pd.Categorical(["a", "b"] * 20)
    expected = -2 * xi(table, np.arange(40)) + (2 * 998 + 1) * np.log(40)
    assert cluster(table).criteria.bic[0] == pytest.approx(expected)


def test_bic_through_the_tree_equals_the_definition():
    table, truth = planted(6000, 3)
    result = cluster(table)
    deviance = -2 * sum(xi(table, np.flatnonzero(truth == group)) for group in range(3))
    assert 100 < result.subclusters <= 512
    assert result.criteria.bic[2] == pytest.approx(deviance + 3 * (2 * 6 + 2) * np.log(6000))


@pytest.mark.parametrize("rows", [400, 20_000])
@pytest.mark.parametrize("groups", [2, 3, 5, 7])
def test_planted_clusters_and_their_number_are_found(rows, groups):
    table, truth = planted(rows, groups)
    result = cluster(table)
    assert result.count == groups
    assert adjusted_rand_score(truth, result.cluster) == 1


@pytest.mark.parametrize(("rows", "extra"), [(400, 0), (20_000, 1)])
def test_many_rows_with_a_stray_category_make_a_cluster_of_their_own(rows, extra):
    # A trait of the log-likelihood distance, which weighs categories heavily.
    table, truth = planted(rows, 5, strays=0.03)
    result, usual = cluster(table), (table.kind.cat.codes == truth).to_numpy()
    assert result.count == 5 + extra
    assert adjusted_rand_score(truth[usual], result.cluster[usual]) == 1


@settings(max_examples=12)
@given(st.integers(0, 1000), st.sampled_from([0, 3000]), st.floats(0.001, 1000))
def test_order_of_rows_and_fields_and_units_change_nothing(seed, tree_above, unit):
    table = scattered(700, seed)
    order = np.random.default_rng(seed).permutation(len(table))
    changed = table.iloc[order, ::-1].assign(a=lambda rows: rows.a * unit + 5)
    one, other = (cluster(rows, tree_above=tree_above) for rows in (table, changed))
    np.testing.assert_array_equal(one.cluster[order], other.cluster)
    np.testing.assert_allclose(one.criteria.bic, other.criteria.bic)


def test_the_seed_plays_no_part_without_the_tree():
    one, other = (cluster(scattered(600), seed=seed) for seed in (1, 2))
    np.testing.assert_array_equal(one.cluster, other.cluster)


def test_euclidean_merging_is_wards():
    table = scattered(200).drop(columns="kind")
    standard = stats.zscore(table.to_numpy(), ddof=1)
    heights = ward(standard)[::-1, 2] ** 2
    result = cluster(table, euclidean=True, clusters=3)
    np.testing.assert_allclose(result.criteria.distance_ratio[1:], heights[:14] / heights[1:15])
    assert adjusted_rand_score(fcluster(ward(standard), 3, "maxclust"), result.cluster) > 0.7


@pytest.mark.parametrize(
    ("ratios", "expected"), [([2.4, 1.1, 2, 9], 2), ([2.2, 1.1, 2, 9], 4), ([1, 3, 1, 9], 3)]
)
def test_the_count_is_the_clear_lead_or_else_the_larger_of_two(ratios, expected):
    # The fifth cluster gains under 0.04 of the second, so its high ratio does not count.
    table = pd.DataFrame(
        {
            "clusters": range(1, 6),
            "bic_change": [np.nan, -100, -50, -20, -3],
            "bic_ratio": [np.nan, 1, 0.5, 0.2, 0.03],
            "distance_ratio": [np.nan, *ratios],
        }
    )
    assert best_count(table, "bic", 15) == expected


def test_the_count_stays_within_the_most_allowed():
    result = cluster(planted(400, 7)[0], most_clusters=4)
    assert result.count <= 4
    assert list(result.criteria.clusters) == [1, 2, 3, 4]


def test_silhouette_is_measured_to_the_centroids():
    result = cluster(pd.DataFrame({"x": [0.0, 1, 2, 10, 12]}), clusters=2)
    assert list(result.cluster) == [1, 1, 1, 2, 2]
    np.testing.assert_allclose(result.silhouette, [10 / 11, 1, 8 / 9, 8 / 9, 10 / 11])


def test_repeated_rows_of_categories_alone_make_a_cluster_each():
    table = pd.DataFrame({"kind": pd.Categorical(list("aaabbc") * 700)})
    assert list(cluster(table).cluster[:6]) == [1, 1, 1, 2, 2, 3]


@pytest.mark.parametrize("euclidean", [False, True])
@pytest.mark.parametrize("rows", [300, 5000])
def test_wild_values_are_set_aside_and_do_not_hide_the_clusters(rows, euclidean):
    table, truth = planted(rows, 3)
    table = table.drop(columns="kind")
    table.loc[:2, ["x0", "x1"]] = 9999
    result = cluster(table, outliers=True, euclidean=euclidean)
    assert list(np.flatnonzero(result.cluster == -1)) == [0, 1, 2]
    assert adjusted_rand_score(truth[3:], result.cluster[3:]) > 0.99


def test_a_small_remote_group_is_a_cluster_and_not_outliers():
    values = np.random.default_rng(0).uniform(size=(500, 2)) + 30 * (np.arange(500) < 25)[:, None]
    result = cluster(pd.DataFrame(values, columns=["x", "y"]), outliers=True)
    assert list(result.cluster) == [2] * 25 + [1] * 475


@pytest.mark.parametrize("count", [2, 4])
def test_tests_and_importance_equal_scipys(count):
    table = scattered(120)
    result = cluster(table, clusters=count)
    found = differences(result, Progress())
    samples = {name: [v for _, v in table[name].groupby(result.cluster)] for name in "ab"}
    test = stats.mannwhitneyu if count == 2 else stats.kruskal
    chi = stats.chi2_contingency(pd.crosstab(table.kind, result.cluster), correction=False)
    p = [test(*samples["a"]).pvalue, test(*samples["b"]).pvalue, chi.pvalue]
    np.testing.assert_allclose(found.p[["a", "b", "kind"]], p)
    minus_log_p = -np.log([*(stats.f_oneway(*samples[name]).pvalue for name in "ab"), chi.pvalue])
    np.testing.assert_allclose(
        found.importance[["a", "b", "kind"]], minus_log_p / minus_log_p.max()
    )


def test_importance_holds_where_p_is_too_small_for_a_float():
    # With two degrees of freedom, ln p is exactly -χ² / 2.
    three = pd.Series(list("abc") * 3000, dtype="category")
    assert minus_log_p(association(three, (three == "a").astype("category"))) == pytest.approx(4500)


def test_clusters_are_described_in_words():
    table = pd.DataFrame(
        {
            "rd": [9.0, 10, 11, 1, 2, 3, 2],
            "centre_distance": [1.0, 3, 5, 8, 9, 12, 10],
            "noise": [1.0, 2, 3, 1, 2, 3, 2],
        }
    )
    found = profiles(cluster(table, clusters=2), {"rd": "Road density (km per km²)"})
    assert found.descriptions == {
        1: "low road density, far from the centre",
        2: "high road density, near the centre",
    }
    assert list(found.means.rd) == [2, 10]


def test_zones_with_missing_values_stay_unclustered_and_are_counted():
    table = planted(60, 2)[0].astype({"kind": object})
    table.loc[3, "x0"], table.loc[7, "kind"] = None, None
    log = Log()
    result = run(
        "twostepcluster",
        log,
        INPUT=layer(table.assign(same=1), [(500_000 + n, 0) for n in range(60)]),
        FEATURES=[*table, "same"],
        COMPLETE_ONLY=True,
    )
    found = frame(result["OUTPUT"])
    assert list(np.flatnonzero(found.cluster.isna() & found.silhouette.isna())) == [3, 7]
    assert "2 features with missing values (x0: 1, kind: 1)" in log.text
    assert "never vary: 'same'" in log.text
    assert result["N_CLUSTERS"] == 2
    assert result["SILHOUETTE"] == pytest.approx(found.silhouette.mean())


def test_one_cluster_is_an_answer(tmp_path):
    log, rows = Log(), layer({"x": [1.0, 2, 3, 4]})
    result = run("twostepcluster", log, INPUT=rows, FEATURES="x", REPORT=tmp_path / "r.html")
    assert (result["N_CLUSTERS"], result.get("SILHOUETTE")) == (1, None)
    assert "No split improves" in log.text


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"x": [1, 1, 1]}, {}, "same 'x'"),
        ({"x": [1, None, 2]}, {}, "only 2 features.*x: 1"),
        ({"x": [1, 1, 2, 2]}, {"CLUSTERS": 3}, "only 2 distinct groups"),
        ({"x": list("aab")}, {"DISTANCE": 1}, "'x' holds categories"),
        ({"x": [f"zone {n}" for n in range(150)]}, {}, "'x' has 150 categories"),
    ],
)
def test_what_cannot_be_clustered_is_named(columns, options, message):
    with pytest.raises(QgsProcessingException, match=f"Layer 'input'.*{message}"):
        run("twostepcluster", INPUT=layer(columns), FEATURES="x", **options)


def test_on_real_zones_the_trees_count_depends_on_the_seed(data):
    zones = pd.read_csv(data / "taz_mtc/land_use.csv")
    densities = zones[["TOTPOP", "TOTEMP", "RESACRE", "CIACRE"]].div(zones.TOTACRE, axis=0)
    counts = [cluster(densities, tree_above=0, seed=seed).count for seed in range(1, 11)]
    assert max(counts) - min(counts) >= 3
    assert cluster(densities).count == 3


def test_data_with_no_groups_are_divided_all_the_same():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 2)), columns=["x", "y"])
    result = cluster(noise)
    assert (result.count, round(result.mean_silhouette, 2)) == (3, 0.46)  # as the manual warns


def test_every_bay_area_zone_gets_a_described_cluster(data):
    fields = ["TOTPOP", "TOTEMP", "auPkTot", "trPkTot", "nMotTot", "area_type"]
    result = run(
        "twostepcluster",
        INPUT=data / "taz_mtc/zones.gpkg",
        FEATURES=fields,
        CATEGORICAL="area_type",
        LOG_SKEWED=False,
        CRITERIA="memory:",
    )
    zones = frame(result["OUTPUT"])
    assert zones.cluster.notna().sum() == 1454
    assert zones.profile.nunique() == result["N_CLUSTERS"] > 1
    whole = zones[fields[:-1]].assign(kind=zones.area_type.astype("category"))
    expected = -2 * xi(whole, np.arange(1454)) + (2 * 5 + 5) * np.log(1454)
    assert frame(result["CRITERIA"]).bic[0] == pytest.approx(expected)


def test_the_report_withholds_a_cluster_that_is_one_person(tmp_path):
    random = np.random.default_rng(0)
    people = pd.DataFrame(
        {
            "id": range(60),
            "income": random.normal(50, 5, 60).round(),
            "age": random.integers(20, 70, 60),
        }
    )
    people.loc[0, "income"] = 487_213
    trips = layer(people.loc[people.index.repeat(9)])
    run("twostepcluster", INPUT=trips, FEATURES=["income", "age"], REPORT=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "withheld" in page
    assert "487,213" not in page
