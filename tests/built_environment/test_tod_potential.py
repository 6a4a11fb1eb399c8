from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from qgis.core import QgsProcessingException
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from support import METRIC, Log, frame, layer, run
from urbimetry.core.built_environment import tod_potential
from urbimetry.core.built_environment.tod.cells import TodCells, map_order
from urbimetry.core.built_environment.tod.drivers import logit_effects
from urbimetry.core.built_environment.tod.learners import StationLearner, TodSettings
from urbimetry.core.built_environment.tod.potential import held_out_potential
from urbimetry.core.built_environment.tod.scores import _block_aucs
from urbimetry.core.learning import Model
from urbimetry.core.learning.models.encoding import Encoding
from urbimetry.core.learning.models.networks import Network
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


def busy_town(counts, shapes=SQUARES, served=SERVED, **settings):
    cells = pd.DataFrame({"poi_count": counts, "geometry": shapes})
    points = pd.DataFrame({"geometry": shapely.centroid(shapes[served])})
    return tod_potential(cells, points, draws=3, progress=Progress(), **settings)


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
    cells = TodCells(SQUARES, noise, [], has_station, np.ones(SIDE**2, bool), None, None, None)
    potential = held_out_potential(cells, TodSettings("blend", 3, 1, 1), Progress())
    assert roc_auc_score(has_station, potential) < 0.6


def test_resampled_aucs_equal_scikit_learn():
    random = np.random.default_rng(2)
    score, draws = random.integers(0, 9, SIDE**2) + 2 * SERVED, random.integers(1, 4, (3, SIDE))
    found = _block_aucs(SERVED, score, ROW, draws)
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


def test_a_logits_effects_share_out_the_change_in_its_probability():
    """Log odds of 2a - b, at a = 1 and b = 1, from a mean cell at 0."""
    lines = Encoding([np.zeros(1)] * 2, [np.ones(1)] * 2, [])
    logit = Network(lines, [np.array([[2.0], [-1.0]])], [np.zeros(1)], "logistic")
    effects = logit_effects(logit, np.array([[1.0, 1.0], [0.0, 0.0]]), np.zeros(2))
    np.testing.assert_allclose(effects, [[2 * 0.23106, -0.23106], [0, 0]], atol=1e-5)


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


def test_a_model_of_the_cell_alone_scores_a_plain_table(tmp_path):
    model = tod(MODEL=tmp_path / "tod.urbimodel", SURROUNDINGS=False)["MODEL"]
    other = layer({"tfidf_a": [0.5, 0.5], "far": [0.2, 3.5]})
    low, high = frame(run("predict", INPUT=other, MODEL=model, OUTPUT="memory:")["OUTPUT"]).p_1
    assert low < 0.3 < 0.7 < high


def test_predict_and_explain_derive_the_surroundings_that_training_did(tmp_path):
    counts = np.random.default_rng(5).poisson(2 + 20 * SERVED)
    result, path = busy_town(counts), tmp_path / "tod.urbimodel"
    result.model.save(path)
    x = result.assessment.cells.features.to_numpy()[np.argsort(map_order(SQUARES))]
    expected = result.model.predict(x, Progress())[:, 1]

    def predicted(cells):
        return frame(run("predict", INPUT=cells, MODEL=path, OUTPUT="memory:")["OUTPUT"])

    backwards = layer({"poi_count": counts[::-1]}, SQUARES[::-1])
    found = predicted(backwards)
    assert found.p_1[::-1].tolist() == pytest.approx(expected)
    assert not found.out_of_range.any()
    elsewhere = shapely.transform(SQUARES, lambda xy: xy + np.array([33_333, -77_777]))
    moved = predicted(layer({"poi_count": counts}, elsewhere)).p_1
    assert np.abs(moved - expected).mean() < 0.01
    drivers = frame(run("explainmodel", INPUT=backwards, MODEL=path, DRAWS=2)["OUTPUT"])
    assert drivers.filter(like="shap_").sum(axis=1).tolist() == pytest.approx(found.p_1.tolist())
    with pytest.raises(QgsProcessingException, match="no polygons.*SURROUNDINGS off"):
        predicted(layer({"poi_count": counts}))
    assert Model.load(path).field_names == ["poi_count"]


def test_a_quiet_cell_among_busy_ones_outranks_one_in_the_fields():
    """Stations stand in the busy west, on cells that are no busier than any other."""
    counts = np.where((COLUMN < 11) & ~SERVED & ((ROW + COLUMN) % 2 == 0), 30, 2)
    west, east = 10 * SIDE + 3, 10 * SIDE + 17
    potential = busy_town(counts).cells.potential
    assert counts[west] == counts[east]
    assert potential[west] > potential[east] + 0.2


def test_aucs_are_over_the_cells_that_hold_a_poi():
    counts = np.random.default_rng(6).poisson(1 + SERVED) * (COLUMN < 12)
    results = tod(INPUT=layer({"poi_count": counts}, SQUARES))
    potential, held = frame(results["OUTPUT"]).potential, counts > 0
    assert results["AUC"] == pytest.approx(roc_auc_score(SERVED[held], potential[held]))
    assert results["BASELINE_AUC"] == pytest.approx(roc_auc_score(SERVED[held], counts[held]))
    assert results["ALL_CELLS_AUC"] == pytest.approx(roc_auc_score(SERVED, potential))


def test_no_model_learns_from_a_sliver_with_a_station():
    empty_edge, empty_inside, cut = 19, 5 * SIDE + 15, 10 * SIDE + 19
    counts, shapes, served = 3 + 20 * SERVED, SQUARES.copy(), SERVED.copy()
    counts[[empty_edge, empty_inside]] = 0
    shapes[cut] = shapely.box(*XY[cut] - 200, *XY[cut] + (-180, 200))
    served[[empty_edge, empty_inside, cut, 0]] = True
    result = busy_town(counts, shapes, served)
    cells = result.assessment.cells
    assert set(cells.shapes[~cells.is_example]) == {shapes[empty_edge], shapes[cut]}
    assert result.cells.has_station.tolist() == served.tolist()
    assert result.cells.potential.notna().all()


def test_a_long_stretch_of_candidates_is_cut_into_areas_around_its_peaks():
    counts = 1 + 30 * SERVED + (COLUMN >= 15) * (30 + ROW)
    result = busy_town(counts, threshold=0.3)
    assert busy_town(counts, threshold=0.3, area_radius=0).areas.area_km2.max() > 8
    assert result.areas.cells.sum() == result.cells.candidate.sum()
    assert result.areas.area_km2.max() < 2.1
    assert result.areas.potential.is_monotonic_decreasing
    for _, area in result.cells.groupby("area_rank"):
        assert np.linalg.norm(XY[area.index] - XY[area.potential.idxmax()], axis=1).max() <= 800


def test_the_report_compares_learners_and_cell_sizes(city, tmp_path):
    pois = {"INPUT": city / "pois.gpkg", "CLASS_FIELD": "class"}
    coarse = run("poitfidf", **pois, CELL_SIZE=600)["OUTPUT"]
    grids = {"INPUT": city.result("poitfidf")["OUTPUT"], "OTHER_GRIDS": [coarse]}
    report = tod(**grids, STATIONS=city / "stations.gpkg", DRAWS=1, REPORT=tmp_path / "r.html")
    page = Path(report["REPORT"]).read_text(encoding="utf-8")
    for text in (
        "Random forest",
        "Decision tree",
        "XGBoost",
        "smoothed over 500 m",
        ">400<",
        ">600<",
    ):
        assert text in page


def real_city(data, name, class_field, size, boundary=None, roads=None):
    """The inputs of the tool, on the grid that `poitfidf` makes."""
    layers = f"{data}/{name}/layers.gpkg|layername="
    pois = {"INPUT": layers + "pois", "CLASS_FIELD": class_field}
    cells = run("poitfidf", **pois, CELL_SIZE=size, BOUNDARY=boundary and layers + boundary)
    cells = run("landusemix", ZONES=cells["OUTPUT"], **pois)
    if roads:
        cells = run("builtenvironment", ZONES=cells["OUTPUT"], ROADS=f"{data}/{roads}")
    return {"INPUT": cells["OUTPUT"], "STATIONS": layers + "stations"}


def test_shanghai_reaches_a_logit_at_several_scales(data):
    found = run("todpotential", **real_city(data, "city_shanghai", "file", 600))
    assert found["ALL_CELLS_AUC"] > 0.946
    assert found["AUC"] > 0.775
    assert found["BASELINE_AUC"] == pytest.approx(0.734, abs=0.001)


def test_new_york_gains_from_the_surroundings(data):
    roads = "access_new_york/streets.gpkg.zip"
    city = real_city(data, "ridership_new_york", "fclass", 600, "tracts", roads)
    found = run("todpotential", **city)
    assert found["ALL_CELLS_AUC"] > 0.867
    assert found["AUC"] > found["BASELINE_AUC"] + 0.03


def test_vancouver_scores_above_the_poi_count_on_the_default_grid(data):
    roads = "city_vancouver/layers.gpkg|layername=streets"
    city = real_city(data, "city_vancouver", "category", 400, "zones", roads)
    runs = pd.DataFrame([run("todpotential", **city, SEED=n) for n in range(1, 6)])
    assert runs.BASELINE_AUC[0] == pytest.approx(0.767, abs=0.001)
    assert runs.AUC.mean() > runs.BASELINE_AUC[0]
    assert runs.ALL_CELLS_AUC.mean() > 0.865  # the count's
    alone = run("todpotential", **city, FEATURES=["poi_count"], SURROUNDINGS=False)
    assert alone["ALL_CELLS_AUC"] == pytest.approx(0.856, abs=0.003)  # the cost of holding out
