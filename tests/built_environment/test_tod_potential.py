from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from qgis.core import QgsProcessingException
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from support import METRIC, Log, frame, layer, run
from urbimetry.core.built_environment.tod.cells import TodCells
from urbimetry.core.built_environment.tod.learners import StationLearner, TodSettings
from urbimetry.core.built_environment.tod.potential import held_out_potential
from urbimetry.core.built_environment.tod.scores import _block_aucs
from urbimetry.core.progress import Progress

pytestmark = pytest.mark.exhaustive

SIDE = 20
ROW, COLUMN = np.divmod(np.arange(SIDE**2), SIDE)
XY = np.column_stack([500_200 + 400 * COLUMN, 5_000_200 + 400 * ROW]).astype(float)
SQUARES = shapely.box(*(XY - 200).T, *(XY + 200).T)
SERVED = (ROW % 3 == 1) & np.isin(COLUMN, (1, 5, 9))
BUSY_PAIR, BUSY_ONE = np.isin(np.arange(SIDE**2), (316, 317)), np.arange(SIDE**2) == 76


def town(**more):
    """Stations stand where floor space is high, as it also is in two places that have none."""
    random = np.random.default_rng(0)
    far = random.uniform(0, 1, SIDE**2) + 3 * (SERVED | BUSY_ONE) + 4 * BUSY_PAIR
    columns = {"far": far, "tfidf_a": random.random(SIDE**2), "zone_id": SERVED * 1}
    return layer(columns | more, SQUARES, name="cells")


def stations(where=SERVED):
    return layer({"name": [f"s{n}" for n in range(where.sum())]}, XY[where], name="stations")


def tod(log=None, **settings):
    return run(
        "todpotential", log, **{"INPUT": town(), "STATIONS": stations(), "DRAWS": 3} | settings
    )


def test_places_built_like_stations_become_ranked_areas_with_their_drivers():
    results = tod(AREAS="memory:", THRESHOLD=0.55)
    cells, areas = frame(results["OUTPUT"]), frame(results["AREAS"])
    assert cells.has_station.tolist() == SERVED.tolist()
    assert results["AUC"] == pytest.approx(roc_auc_score(SERVED, cells.potential))
    distance = np.linalg.norm(XY[:, None] - XY[SERVED], axis=2).min(axis=1)
    assert cells.candidate.tolist() == ((cells.potential > 0.55) & (distance > 800)).tolist()
    assert sorted(cells.area_rank[BUSY_PAIR | BUSY_ONE]) == [1, 1, 2]
    assert areas.potential.is_monotonic_decreasing
    assert areas.driver_1[:2].tolist() == ["far", "far"]
    assert areas.geometry[0].area == pytest.approx(areas.area_km2[0] * 1e6)


def test_no_cell_is_scored_by_a_model_that_saw_it():
    """On fields of pure noise, a model that had seen its cells would find the stations."""
    random = np.random.default_rng(1)
    noise = pd.DataFrame(random.random((SIDE**2, 30))).add_prefix("x")
    has_station = random.random(SIDE**2) < 0.15
    cells = TodCells(SQUARES, noise, has_station, None, None, None)
    potential = held_out_potential(cells, TodSettings("blend", 3, 1, 1), Progress())
    assert roc_auc_score(has_station, potential) < 0.6


def test_resampled_aucs_equal_scikit_learn():
    random = np.random.default_rng(2)
    score, draws = random.integers(0, 9, SIDE**2) + 2 * SERVED, random.integers(1, 4, (3, SIDE))
    found = _block_aucs(
        TodCells(SQUARES, pd.DataFrame(), SERVED, None, None, None), score, ROW, draws
    )
    assert found == pytest.approx(
        [roc_auc_score(SERVED, score, sample_weight=d[ROW]) for d in draws]
    )


def test_fields_that_give_the_stations_away_are_never_used():
    distance = np.linalg.norm(XY[:, None] - XY[SERVED], axis=2).min(axis=1)
    by_road = distance * np.random.default_rng(3).uniform(1.1, 1.7, SIDE**2) / 1000
    giveaways = {"station_density": ROW, "to_rail_km": by_road, "entrances": SERVED * 2}
    cells, log = town(**giveaways, bus_stop_density=COLUMN), Log()
    usual = frame(tod(log, INPUT=cells)["OUTPUT"]).potential
    assert "Fields used: 'far', 'tfidf_a'." in log.text
    chosen = ["far", "tfidf_a", *giveaways]
    assert frame(tod(log, INPUT=cells, FEATURES=chosen)["OUTPUT"]).potential.equals(usual)
    assert "'station_density', 'to_rail_km', 'entrances'" in log.text


def test_the_count_leads_the_logit_whatever_the_case_of_its_name():
    lower, upper = (tod(INPUT=town(**{name: ROW})) for name in ("poi_count", "POI_COUNT"))
    assert frame(lower["OUTPUT"]).potential.equals(frame(upper["OUTPUT"]).potential)


def test_the_baseline_field_may_rank_from_its_lowest_value():
    cells = town(to_shops=1 + ~SERVED * 1.0)
    assert tod(INPUT=cells, FEATURES=["tfidf_a", "to_shops"])["BASELINE_AUC"] == 1


def test_the_logit_equals_scikit_learns():
    x = pd.DataFrame({"far": SERVED + 2 * np.random.default_rng(4).random(SIDE**2), "row": ROW})
    learner, rng = StationLearner.of(x, SERVED), np.random.default_rng(1)
    blend = learner.fit(np.arange(SIDE**2), TodSettings("blend", 20, 1, 1), rng, Progress())
    ours = blend.members[0]
    inputs, weights = ours.encoding.apply(learner.examples.x), np.where(SERVED, 1, 21 / 379)
    theirs = LogisticRegression(tol=1e-9).fit(inputs, SERVED, 0.6**2 * weights)
    np.testing.assert_allclose(
        ours.predict(learner.examples.x), theirs.predict_proba(inputs), atol=2e-3
    )


@pytest.mark.parametrize("learner", range(4))
def test_each_learner_takes_a_field_of_words(learner):
    cells = town(kind=np.where(SERVED | (ROW == 0), "shops", "homes"))
    assert tod(INPUT=cells, FEATURES=["kind", "tfidf_a"], LEARNER=learner, DRAWS=1)["AUC"] > 0.85


def test_excluded_stations_are_no_examples_but_still_serve():
    cells = frame(tod(EXCLUDE="\"name\" IN ('s0', 's1')")["OUTPUT"])
    assert cells.has_station.sum() == SERVED.sum() - 2
    assert not cells.candidate[SERVED].any()
    for wrong in ('"nowhere" = 1', "name = = 1"):
        with pytest.raises(QgsProcessingException, match="'stations'.*expression"):
            tod(EXCLUDE=wrong)


def test_stations_under_a_title_can_be_excluded(tmp_path):
    rows = "".join(f"s{n};{x};{y}\n;;\n" for n, (x, y) in enumerate(XY[SERVED]))
    (tmp_path / "stations.csv").write_text(f"Our stations\nname;x;y\n{rows}")
    table = {"STATION_X_FIELD": "x", "STATION_Y_FIELD": "y", "STATION_CRS": METRIC}
    found = tod(STATIONS=tmp_path / "stations.csv", **table, EXCLUDE="name = 's1'")["OUTPUT"]
    assert frame(found).has_station[SERVED].tolist() == [1, 0] + [1] * 19


def test_cells_with_no_values_are_null_and_no_candidates_give_an_empty_layer():
    blank = np.where(np.arange(SIDE**2) == 0, np.nan, 1)
    cells = town(far=blank + SERVED, tfidf_a=blank)
    results = tod(INPUT=cells, THRESHOLD=1, AREAS="memory:")
    assert frame(results["OUTPUT"]).potential.isna().tolist() == np.isnan(blank).tolist()
    assert results["AREAS"].featureCount() == 0
    assert results["AREAS"].isSpatial()


def test_too_few_stations_are_refused_or_doubted():
    with pytest.raises(QgsProcessingException, match="No cells of 'cells' hold a station"):
        tod(STATIONS=layer({"id": [1]}, [(400_000, 5_000_000)]))
    log = Log()
    tod(log, STATIONS=stations(SERVED & (ROW < 6)))
    assert "Only 6 cells have a station: too few to trust the map" in log.text


def test_the_model_scores_another_town_through_predict(tmp_path):
    model = tod(MODEL=tmp_path / "tod.urbimodel")["MODEL"]
    other = layer({"tfidf_a": [0.5, 0.5], "far": [0.2, 3.5]})
    low, high = frame(run("predict", INPUT=other, MODEL=model, OUTPUT="memory:")["OUTPUT"]).p_1
    assert low < 0.3 < 0.7 < high


def test_the_report_compares_learners_and_cell_sizes(city, tmp_path):
    pois = {"INPUT": city / "pois.gpkg", "CLASS_FIELD": "class"}
    coarse = run("poitfidf", **pois, CELL_SIZE=600)["OUTPUT"]
    grids = {"INPUT": city.result("poitfidf")["OUTPUT"], "OTHER_GRIDS": [coarse]}
    report = tod(**grids, STATIONS=city / "stations.gpkg", DRAWS=1, REPORT=tmp_path / "r.html")
    page = Path(report["REPORT"]).read_text(encoding="utf-8")
    for text in ("Random forest", "Decision tree", "XGBoost", "POI count", ">400<", ">600<"):
        assert text in page


def test_vancouver_scores_above_the_poi_count_on_the_default_grid(data):
    def source(name):
        return f"{data}/city_vancouver/layers.gpkg|layername={name}"

    pois = {"INPUT": source("pois"), "CLASS_FIELD": "category"}
    cells = run("poitfidf", **pois, CELL_SIZE=400, BOUNDARY=source("zones"))["OUTPUT"]
    cells = run("landusemix", ZONES=cells, **pois)["OUTPUT"]
    cells = run("builtenvironment", ZONES=cells, ROADS=source("streets"))["OUTPUT"]
    runs = [
        run("todpotential", INPUT=cells, STATIONS=source("stations"), SEED=n) for n in range(1, 6)
    ]
    assert np.mean([result["AUC"] for result in runs]) > runs[0]["BASELINE_AUC"]
    assert runs[0]["BASELINE_AUC"] == pytest.approx(0.865, abs=0.001)
    alone = run("todpotential", INPUT=cells, STATIONS=source("stations"), FEATURES=["poi_count"])
    assert alone["AUC"] == pytest.approx(0.856, abs=0.003)  # what holding blocks out costs
