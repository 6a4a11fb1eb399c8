from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn.metrics import cohen_kappa_score

from support import cells, frame, layer, raster, run
from urbimetry.core.grid import CellSizes
from urbimetry.core.growth.cover import Scheme
from urbimetry.core.growth.validation.comparison import GrowthValidation, MapComparison
from urbimetry.core.progress import Progress

MAPS = {
    "START": [1, 1, 2, 2, 2, 2, 2, 3, 2],
    "OBSERVED": [1, 2, 1, 1, 1, 2, 3, 3, 255],
    "SIMULATED": [1, 1, 1, 2, 3, 1, 3, 3, 1],
}


@pytest.fixture
def maps(tmp_path):
    return {
        name: raster(tmp_path / f"{name}.tif", np.array([values], np.uint8), nodata=255)
        for name, values in MAPS.items()
    }


def validation(start, observed, simulated, restricted=False):
    maps = [np.array(values, np.uint8) for values in (start, observed, simulated)]
    sizes = CellSizes(np.ones(len(start)), np.ones(len(start)))
    held = np.broadcast_to(restricted, maps[0].shape)
    return GrowthValidation.of(Scheme([1, 2, 3], [1]), maps, held, sizes, 1, Progress())


def test_with_urban_classes_only_urban_gain_counts(maps):
    result = run("validategrowth", **maps, URBAN_CLASSES="1")
    np.testing.assert_array_equal(cells(result["OUTPUT"])[0], [5, 5, 3, 1, 1, 2, 0, 0, np.nan])
    assert result["FOM"] == 1 / 4
    urban = [np.array(MAPS[name][:8]) == 1 for name in ("OBSERVED", "SIMULATED")]
    assert result["KAPPA"] == pytest.approx(cohen_kappa_score(*urban))


def test_with_all_classes_a_change_to_the_wrong_class_is_no_hit(maps):
    result = run("validategrowth", **maps)
    np.testing.assert_array_equal(cells(result["OUTPUT"])[0], [0, 1, 3, 1, 4, 2, 3, 0, np.nan])
    assert result["FOM"] == 2 / 6


def test_districts_may_overlap_or_be_empty_and_show_the_gain_over_a_baseline(maps):
    spans = [(0, 4), (2, 7), (20, 30)]
    boxes = [shapely.box(500_000 + 30 * a, 4_999_970, 500_000 + 30 * b, 5e6) for a, b in spans]
    zones = {"ZONES": layer({"name": list("abc")}, boxes), "OUTPUT_ZONES": "TEMPORARY_OUTPUT"}
    result = run("validategrowth", **maps, **zones, URBAN_CLASSES="1", BASELINE=maps["OBSERVED"])
    scores = frame(result["OUTPUT_ZONES"])[["hits", "misses", "false_alarms", "fom", "fom_gain"]]
    expected = [[1, 1, 0, 0.5, -0.5], [1, 2, 1, 0.25, -0.75], [np.nan] * 5]
    np.testing.assert_array_equal(scores.astype(float), expected)


@given(st.integers(0, 2**32 - 1))
def test_scores_equal_scikit_learn_and_the_definitions(seed):
    start, observed, simulated = np.random.default_rng(seed).integers(0, 4, (3, 9, 12), np.uint8)
    comparison = MapComparison(start, observed, simulated, 4, urban=False)
    scores, agree = SimpleNamespace(**comparison.scores()), observed == simulated
    assert scores.kappa == pytest.approx(cohen_kappa_score(observed.ravel(), simulated.ravel()))
    surplus = sum(abs((observed == n).mean() - (simulated == n).mean()) for n in range(4))
    assert scores.quantity == pytest.approx(surplus / 2)
    assert scores.quantity + scores.allocation == pytest.approx(1 - agree.mean())
    assert scores.fom == pytest.approx(agree[(observed != start) | (simulated != start)].mean())
    assert comparison.coarser()[1] == pytest.approx(scores.fom)


def test_a_near_miss_is_a_hit_at_a_coarser_resolution():
    start, observed, simulated = np.ones((3, 16, 16))
    observed[0, 0] = simulated[1, 1] = observed[8, 8] = simulated[8, 11] = 0
    merits = validation(start, observed, simulated).simulated.coarser()
    assert merits.to_dict() == {1: 0, 2: 1 / 3, 4: 1}


@given(st.integers(0, 2**32 - 1), st.integers(1, 3000))
def test_nearest_first_takes_the_cells_that_scipy_finds_nearest(seed, count):
    start = np.ones((60, 60), np.uint8)
    start.flat[np.random.default_rng(seed).choice(start.size, 2)] = 0
    simulated = start.copy()
    simulated.flat[np.flatnonzero(start)[:count]] = 0
    taken = (validation(start, start, simulated).nearest.simulated == 1) & (start == 1)
    distance = ndimage.distance_transform_edt(start)
    np.testing.assert_allclose(np.sort(distance[taken]), np.sort(distance[start == 1])[:count])


def test_the_report_says_where_nearest_first_wins_by_area(tmp_path):
    start = np.full((1, 32), 2, np.uint8)
    start[0, 0] = 1
    maps = {name: start.copy() for name in MAPS}
    maps["OBSERVED"][0, 4:7] = maps["SIMULATED"][0, [4, 20, 21]] = 1
    files = {name: raster(tmp_path / f"{name}.tif", values) for name, values in maps.items()}
    run("validategrowth", **files, URBAN_CLASSES="1", REPORT=tmp_path / "r.html")
    assert "In blocks of 240 m nearest first" in (tmp_path / "r.html").read_text(encoding="utf-8")
    run("validategrowth", **dict.fromkeys(MAPS, files["START"]), REPORT=tmp_path / "still.html")
    assert "In blocks of" not in (tmp_path / "still.html").read_text(encoding="utf-8")


def test_nearest_first_spares_what_the_simulation_had_to():
    start, simulated = [[2, 0, 1, 1, 1, 1]], [[2, 0, 1, 1, 0, 0]]
    assert validation(start, start, simulated).nearest.simulated.tolist() == [[0, 1, 1, 1, 0, 0]]
    held = np.arange(6) == 2
    assert validation(start, start, simulated, held).nearest.simulated.tolist() == [
        [0, 1, 0, 1, 1, 0]
    ]
