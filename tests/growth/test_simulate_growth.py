import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException
from scipy import ndimage

from support import Log, cells, layer, raster, run
from support.towns import FARM, URBAN, town
from urbimetry.core.growth.cover import Scheme
from urbimetry.core.growth.simulation.allocation import AllocationRules, Automaton
from urbimetry.core.growth.simulation.demand import Supply
from urbimetry.core.progress import Progress

ROW = np.array([[1, 2, 2, 3, 3, 255, 2]], np.uint8)
ROW_POTENTIAL = np.array([[9, 1, 4, 2, 5, 9, 3]], np.float32)


@pytest.fixture
def on_row(tmp_path):
    def simulate(start=ROW, potential=ROW_POTENTIAL, log=None, **parameters):
        files = {"START": raster(tmp_path / "row.tif", start, nodata=255)}
        files["POTENTIAL"] = raster(tmp_path / "potential.tif", potential)
        return run("simulategrowth", log, **files, **{"URBAN_CLASSES": "1"} | parameters)

    return simulate


@pytest.fixture
def by_model(trained):
    files = {"START": trained.files["END"], "DRIVERS": trained.files["DRIVERS"]}
    return lambda log=None, **parameters: run(
        "simulategrowth", log, **files | {"MODEL": trained.result["MODEL"]} | parameters
    )


def row(result, output="OUTPUT"):
    return np.nan_to_num(cells(result[output])[0], nan=-1).tolist()


def test_the_best_cells_change_in_order_of_year(on_row):
    years = {"START_YEAR": 2020, "END_YEAR": 2035, "OUTPUT_YEAR": "TEMPORARY_OUTPUT"}
    result = on_row(DEMAND=3, **years)
    assert row(result) == [1, 2, 1, 3, 1, -1, 1]
    assert row(result, "OUTPUT_YEAR") == [-1, -1, 2030, -1, 2025, -1, 2035]


def test_old_urban_classes_stay_and_new_land_takes_the_first(on_row):
    assert row(on_row(URBAN_CLASSES="3; 1", DEMAND=1)) == [1, 2, 3, 3, 3, -1, 2]


def test_restricted_polygons_and_rasters_spare_the_same_cells(on_row, tmp_path):
    polygons = layer({"n": [1]}, [shapely.box(500_060, 4_999_970, 500_150, 5_000_000)])
    marks = raster(
        tmp_path / "marks.tif", np.array([[0, 255, 1, 1, 7, 0, 0]], np.uint8), nodata=255
    )
    for restricted in (polygons, marks):
        assert row(on_row(DEMAND=2, RESTRICTED=restricted)) == [1, 1, 2, 3, 3, -1, 1]


def test_growth_on_land_with_no_potential_is_counted(on_row):
    potential, log = np.array([[0, 0, 0.4, 0, 0.5, 0, 0]], np.float32), Log()
    on_row(potential=potential, log=log, DEMAND=3)
    assert "1 of the 3 changed cells were taken by lot" in log.warnings[0]


def test_nodata_on_the_demand_map_is_counted(on_row, tmp_path):
    later, log = np.array([[1, 1, 9, 9, 3, 9, 2]], np.uint8), Log()
    on_row(log=log, DEMAND_MAP=raster(tmp_path / "later.tif", later, nodata=9))
    assert "2 cells of DEMAND_MAP that are nodata" in log.warnings[0]


def test_only_allowed_classes_give_way(on_row):
    assert row(on_row(DEMAND=2, ALLOWED=["3", "1"])) == [1, 2, 2, 1, 1, -1, 2]


def test_demand_from_a_map_is_gross_gain_and_from_a_table_a_total(on_row, tmp_path):
    later = raster(tmp_path / "later.tif", np.array([[2, 1, 2, 1, 3, 1, 2]], np.uint8))
    assert row(on_row(DEMAND_MAP=later)) == [1, 2, 1, 3, 1, -1, 2]
    assert row(on_row(DEMAND_TABLE=[1, 3])) == [1, 2, 1, 3, 1, -1, 2]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"DEMAND": 6}, "6 cells to become urban, but only 5"),
        ({}, "Give one of DEMAND"),
        ({"DEMAND": 1, "DEMAND_TABLE": [1, 3]}, "Give one of DEMAND"),
        ({"DEMAND": 1, "URBAN_CLASSES": ""}, "needs URBAN_CLASSES"),
        ({"DEMAND_TABLE": [1, 0]}, "at least the 1 cells"),
        ({"DEMAND_TABLE": [1, 2, 1, 3]}, "names a class twice"),
        ({"DEMAND_TABLE": [8, 1]}, "names class 8"),
        ({"DEMAND_TABLE": [1, 3], "URBAN_CLASSES": ""}, "bands are 'potential'.*'Class 3'"),
        ({"DEMAND": 1, "OUTPUT_YEAR": "TEMPORARY_OUTPUT"}, "needs START_YEAR and END_YEAR"),
    ],
)
def test_impossible_demand_is_explained(parameters, message, on_row):
    with pytest.raises(QgsProcessingException, match=message):
        on_row(**parameters)


def test_all_classes_meet_totals_through_the_allowed_transitions(on_row):
    bands = {"potential": np.stack([ROW_POTENTIAL] * 3), "URBAN_CLASSES": ""}
    totals = [1, 2, 2, 3, 3, 1]
    assert row(on_row(**bands, DEMAND_TABLE=totals)) == [1, 2, 2, 3, 1, -1, 2]
    # Class 3 may only turn into 2, so a cell of 2 has to turn into 1.
    chain = on_row(**bands, DEMAND_TABLE=totals, ALLOWED=[3, 2, 2, 1])
    assert row(chain) == [1, 2, 1, 3, 2, -1, 2]
    with pytest.raises(QgsProcessingException, match=r"cannot be met.*Class 1: \+1"):
        on_row(**bands, DEMAND_TABLE=totals, ALLOWED=[3, 2])


def test_a_markov_chain_compounds_the_past_rates():
    land = np.array([1000, 1000])
    supply = Supply(Scheme([1, 2], []), land, land, np.ones((2, 2), bool))
    past = np.array([[90, 10], [20, 80]])
    moves = {n: [quota.cells for quota in supply.for_markov(past, n)] for n in (0.5, 1, 2)}
    # Over two intervals: 0.2 x 0.9 + 0.8 x 0.2, and 0.9 x 0.1 + 0.1 x 0.8.
    assert moves == {0.5: [100, 50], 1: [200, 100], 2: [340, 170]}


def test_a_projection_to_a_year_keeps_each_class_at_its_rate(by_model, trained):
    expected = 0
    for value in (2, 3):
        rate = (trained.end[trained.start == value] == URBAN).mean()
        expected += (trained.end == value).sum() * (1 - (1 - rate) ** 2)
    grown = cells(by_model(START_YEAR=2020, END_YEAR=2040)["OUTPUT"])
    assert (grown != trained.end).sum() == pytest.approx(expected, abs=1)


@given(
    st.integers(0, 2**32 - 1),
    st.floats(0, 1),
    st.builds(
        AllocationRules,
        st.integers(1, 4),
        st.sampled_from([None, 0.8]),
        st.just(1),
        st.floats(0, 1),
    ),
    st.booleans(),
)
def test_any_rule_meets_demand_exactly_and_spares_restricted_cells(seed, share, rules, urban):
    random = np.random.default_rng(seed)
    start = random.choice(np.array([0, 1, 2, 255], np.uint8), (20, 25), p=(0.03, 0.5, 0.37, 0.1))
    free = (start != 255) & (random.random(start.shape) < 0.8)
    probabilities = random.integers(0, 4, start.shape).astype(np.float32) / 3
    supply = np.bincount(start[free], minlength=3)
    wanted = (share * supply[:, None] / 2 * (1 - np.eye(3))).astype(int)
    scheme = Scheme([1, 2, 3], [1] * urban)
    quotas = Supply(scheme, supply, supply, np.ones((3, 3), bool)).for_map(wanted, Progress())
    automaton = Automaton(start, free, quotas, lambda *_: probabilities, rules)
    first, changes = automaton.simulate(2, seed, Progress())
    for quota in quotas:
        assert (np.isin(start, quota.sources) & (first.states == quota.target)).sum() == quota.cells
    assert changes.sum() == 2 * (wanted[:, 0] if urban else wanted).sum()
    assert (first.states != start).sum() == changes.sum() / 2
    assert not changes[~free].any()


def test_the_threshold_rule_grows_from_edges_and_ends_where_nothing_passes(on_row):
    start, log = np.full((40, 40), FARM, np.uint8), Log()
    start[:, :5] = URBAN
    flat = np.full(start.shape, 0.1, np.float32)
    grown = cells(on_row(start, flat, log, DEMAND=200, RULE=1, THRESHOLD=50)["OUTPUT"]) == URBAN
    assert grown.sum() == 400
    assert not grown[:, 20:].any()
    assert "200 of the 200 changed cells were taken from below the threshold" in log.text


def test_the_threshold_rule_takes_what_the_formula_passes(on_row):
    start, log = np.full((9, 9), URBAN, np.uint8), Log()
    start[4, 4] = start[0, 0] = FARM  # Ω is 1 and 8/24; at even odds, undisturbed, CP = Ω
    flat = np.full(start.shape, 0.1, np.float32)
    on_row(start, flat, log, DEMAND=2, RULE=1, DISTURBANCE=0, THRESHOLD=0.34)
    assert "1 of the 2 changed cells" in log.text
    on_row(start, flat, log := Log(), DEMAND=2, RULE=1, DISTURBANCE=0, THRESHOLD=0.33)
    assert not log.warnings


def test_new_patches_stand_apart_from_edge_growth(on_row):
    start = np.full((40, 40), FARM, np.uint8)
    start[:, :5] = URBAN
    falling = np.tile(np.linspace(1, 0, 40, dtype=np.float32), (40, 1))
    for share, joined in ((0, 400), (20, 360)):
        grown = cells(on_row(start, falling, DEMAND=200, NEW_PATCHES=share)["OUTPUT"]) == URBAN
        assert (ndimage.label(grown, np.ones((3, 3)))[0] == 1).sum() == joined


def test_many_runs_change_cells_in_proportion_to_their_potential(on_row):
    start, potential = np.array([[1, 2, 2, 2]], np.uint8), np.array([[0, 0.1, 0.3, 0.6]])
    result = on_row(start, potential, DEMAND=1, RUNS=1000, OUTPUT_PROBABILITY="TEMPORARY_OUTPUT")
    assert row(result) == [1, 2, 2, 1]
    assert row(result, "OUTPUT_PROBABILITY") == pytest.approx([0, 0.1, 0.3, 0.6], abs=0.04)


def test_a_scenario_driver_moves_the_growth(by_model, trained, tmp_path):
    planned = np.where(np.arange(60)[:, None] < 10, trained.driver.max(), trained.driver.min())
    scenario = raster(tmp_path / "planned.tif", np.tile(planned, (1, 60)))
    grown = cells(by_model(DEMAND=100, SCENARIO=[scenario], REPLACES="Appeal")["OUTPUT"])
    assert (grown != trained.end)[:10].sum() == 100
    with pytest.raises(QgsProcessingException, match="'planned'.*REPLACES.*'appeal'"):
        by_model(DEMAND=100, SCENARIO=[scenario])


def test_drivers_are_matched_by_name_in_any_order(trained, tmp_path):
    drivers = [raster(tmp_path / "noise.tif", town(seed=5)[2]), *trained.files["DRIVERS"]]
    files = trained.files | {"DRIVERS": drivers, "MODEL": tmp_path / "m.urbimodel"}
    model = run("growthpotential", **files, URBAN_CLASSES="1", LEARNER=2)["MODEL"]
    first, second = (
        cells(run("simulategrowth", START=files["END"], MODEL=model, DRIVERS=order)["OUTPUT"])
        for order in (drivers, drivers[::-1])
    )
    np.testing.assert_array_equal(first, second)


def test_a_model_refuses_other_drivers_classes_and_cells(by_model, trained, tmp_path):
    for changes, message in (
        ({"DRIVERS": [raster(tmp_path / "slope.tif", trained.driver)]}, "'appeal'.*'slope'"),
        ({"DRIVERS": []}, "'appeal'.*holds none"),
        ({"URBAN_CLASSES": "2"}, "is '2'.*trained with '1'"),
        ({"START": raster(tmp_path / "fine.tif", trained.end, cell=10)}, "of 30 m.*of 10 m"),
    ):
        with pytest.raises(QgsProcessingException, match=message):
            by_model(DEMAND=10, **changes)


def test_cells_with_no_driver_stay_and_are_counted(by_model, trained, tmp_path):
    driver, log = trained.driver.copy(), Log()
    driver[:30] = np.nan
    result = by_model(log, DEMAND=300, DRIVERS=[raster(tmp_path / "appeal.tif", driver)])
    np.testing.assert_array_equal(cells(result["OUTPUT"])[:30], trained.end[:30])
    assert f"{(trained.end[:30] != URBAN).sum():,} cells with no potential" in log.text


def test_areas_on_a_grid_of_degrees_are_hectares(tmp_path):
    place = {"cell": 0.01, "origin": (10, 60.005), "crs": "EPSG:4326"}
    start = raster(tmp_path / "start.tif", ROW, nodata=255, **place)
    potential, report = raster(tmp_path / "p.tif", ROW_POTENTIAL, **place), tmp_path / "r.html"
    run(
        "simulategrowth",
        START=start,
        POTENTIAL=potential,
        URBAN_CLASSES="1",
        DEMAND=1,
        REPORT=report,
    )
    assert report.read_text(encoding="utf-8").count(">62.2<") >= 3  # headline, gained, lost
