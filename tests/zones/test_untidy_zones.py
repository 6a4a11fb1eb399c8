"""Clustering of skewed counts and of rows with gaps, and what is said of each cluster."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from support import Log, frame, layer, run
from urbimetry.core.progress import Progress
from urbimetry.core.zones import two_step_cluster
from urbimetry.core.zones.clustering.profiles import profiles


def clustered(table, progress=None, **options):
    return two_step_cluster(table, features=list(table), progress=progress or Progress(), **options)


def counts(seed=0, rows=300):
    """Three types of zone, each with ten times the places of the one before."""
    random = np.random.default_rng(seed)
    truth = random.choice(3, rows, p=[0.6, 0.3, 0.1])
    means = 2 * 10.0 ** truth[:, None] * random.lognormal(0, 0.5, (rows, 4))
    return pd.DataFrame(random.poisson(means), columns=["cafes", "bars", "shops", "banks"]), truth


def test_skewed_counts_are_clustered_by_their_logarithms():
    table, truth = counts()
    logged, plain = (clustered(table, clusters=3, log_skewed=each) for each in (True, False))
    assert adjusted_rand_score(truth, logged.rows.cluster) > 0.98
    assert adjusted_rand_score(truth, plain.rows.cluster) < 0.9
    by_hand = clustered(np.log1p(table), clusters=3, log_skewed=False)
    pd.testing.assert_frame_equal(logged.criteria, by_hand.criteria)
    np.testing.assert_allclose(logged.profiles.means, table.groupby(logged.rows.cluster).mean())


def test_fields_that_are_even_signed_or_yes_and_no_stay_as_they_are():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "even": random.gamma(4, size=200),
            "change": random.lognormal(0, 1.5, 200) - 1,
            "flag": (random.random(200) < 0.05) * 1,
        }
    )
    ours, spss = clustered(table), clustered(table, log_skewed=False, complete_only=True)
    assert not ours.clustering.logarithms
    pd.testing.assert_frame_equal(ours.rows, spss.rows)


@pytest.mark.parametrize("rows", [300, 4000])
def test_rows_with_gaps_join_their_type(rows):
    table, truth = counts(rows=rows)
    table["kind"] = np.array(["village", "town", "city"])[truth]
    table = table.mask(np.random.default_rng(1).random(table.shape) < 0.2)
    result = clustered(table, clusters=3)
    has_half = table.notna().sum(axis=1) >= 3
    assert result.rows.cluster.notna().equals(has_half)
    assert adjusted_rand_score(truth[has_half], result.rows.cluster[has_half]) > 0.97
    known = table.drop(columns="kind").groupby(result.rows.cluster)
    np.testing.assert_allclose(result.profiles.means, known.mean())
    np.testing.assert_allclose(result.profiles.deviations, known.std())
    assert result.differences.p.max() < 1e-9


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_the_order_of_rows_and_fields_changes_no_filled_value(seed):
    random = np.random.default_rng(seed)
    table = counts(seed, 120)[0].mask(random.random((120, 4)) < 0.15)
    one, other = clustered(table), clustered(table.iloc[random.permutation(120), ::-1])
    pd.testing.assert_frame_equal(one.rows, other.rows.sort_index(), check_index_type=False)


def test_a_field_that_is_mostly_missing_is_set_aside():
    table, progress = counts()[0], Progress()
    found = clustered(table.assign(rent=table.cafes[:40]), progress)
    pd.testing.assert_frame_equal(found.rows, clustered(table).rows)
    assert "most of their values are missing: 'rent'" in progress.notes[0].text


def test_a_cluster_is_not_called_high_in_what_half_of_it_lacks():
    table = pd.DataFrame(
        {"restaurants": [0] * 12 + [0, 0, 0, 0, 9, 9, 9, 9], "schools": [0] * 12 + [2, 3] * 4}
    )

    def names(fields):
        found = clustered(table[fields], log_skewed=False).clustering
        return profiles(replace(found, cluster=np.repeat([1, 2], [12, 8])), {}).descriptions

    assert names(["restaurants", "schools"]) == {1: "no schools, no restaurants", 2: "high schools"}
    assert names(["restaurants"])[2] == "mixed restaurants"


def test_names_hold_for_three_quarters_of_new_yorks_cells(data):
    source = f"{data}/ridership_new_york/layers.gpkg|layername=pois"
    pois = frame(
        run("poitfidf", INPUT=source, CLASS_FIELD="fclass", GROUP_OSM_TYPES=False)["OUTPUT"]
    )
    fields = ["restaurant", "cafe", "school", "bank"]
    weights = pois[[f"tfidf_{name}" for name in fields]].set_axis(fields, axis=1)
    table = weights[pois.poi_count > 0].mul(pois.poi_count, axis=0).dropna()
    claims = 0
    for count in (0, 4, 6):
        rows = clustered(table, clusters=count).rows
        for words, cells in table.groupby(rows.profile):
            for field in (name for name in fields if f"high {name}" in words):
                assert (cells[field] > 0).mean() >= 0.75
                claims += 1
    assert claims >= 5


def squares(sides, crs="EPSG:32631", **columns):
    west = 500_000 + 2000 * np.arange(len(sides))
    return layer(columns, shapely.box(west, 0, west + sides, sides), crs)


COLUMNS = {"x": [1, 2, 1, 2, 30, 31], "Population": [10, 20, 30, None, 500, 700]}


def summary(zones, log=None, **settings):
    settings |= {"FEATURES": "x", "CLUSTERS": 2, "SUMMARY": "memory:"}
    return frame(run("twostepcluster", log, INPUT=zones, **settings)["SUMMARY"])


def test_each_type_has_its_area_and_population(tmp_path):
    log, report = Log(), tmp_path / "r.html"
    found = summary(squares(np.repeat([1000, 500], [4, 2]), **COLUMNS), log, REPORT=report)
    assert found.features.tolist() == [4, 2]
    assert found.area_km2.tolist() == pytest.approx([4, 0.5], rel=1e-3)
    assert found.population.tolist() == [60, 1200]
    assert "1 features have no population" in log.text
    assert "1,200" in report.read_text(encoding="utf-8")


def test_points_tables_and_polygons_in_unknown_units_have_no_area():
    points = layer(COLUMNS, [(500_000 + n, 0) for n in range(6)])
    for zones in (points, layer(COLUMNS), squares(np.full(6, 100), None, **COLUMNS)):
        assert "area_km2" not in summary(zones)


def test_the_report_gives_no_total_of_a_few_people(tmp_path):
    people = layer({"x": [1, 2, 1, 2, 1, 30], "size": [1, 2, 3, 4, 5, 4321]})
    summary(people, POPULATION_FIELD="size", REPORT=tmp_path / "r.html")
    assert "4,321" not in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_the_bay_areas_types_add_up_to_the_region(data):
    found = run(
        "twostepcluster",
        INPUT=data / "taz_mtc/zones.gpkg",
        FEATURES=["RETEMPN", "FPSEMPN", "HEREMPN", "MWTEMPN"],
        SUMMARY="memory:",
    )
    types, zones = frame(found["SUMMARY"]), frame(found["OUTPUT"])
    assert types.population.sum() == 7_571_300
    square_km = pd.Series(shapely.area(zones.geometry.to_numpy()) / 1e6)
    np.testing.assert_allclose(types.area_km2, square_km.groupby(zones.cluster).sum(), rtol=2e-3)
