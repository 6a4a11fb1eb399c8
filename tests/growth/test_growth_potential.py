from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from scipy import ndimage
from sklearn.metrics import roc_auc_score

from support import Log, cells, raster, run
from support.towns import FOREST, URBAN, town
from urbimetry.core.grid import CellSizes, Grid
from urbimetry.core.growth import growth_potential
from urbimetry.core.growth.cover import Scheme
from urbimetry.core.growth.potential.explanation import importance, response_curves
from urbimetry.core.growth.potential.features import Feature, Landscape, Tile, rich_features
from urbimetry.core.growth.potential.model import GrowthModel
from urbimetry.core.growth.potential.training import TrainingSettings, train
from urbimetry.core.model_file import load_model
from urbimetry.core.progress import Progress
from urbimetry.core.rasters import ArrayRaster

SAVED = Path(__file__).with_name("format_1.urbimodel")


def potential(tmp_path, start, end, log=None, **parameters):
    maps = {"START": raster(tmp_path / "first.tif", start, nodata=255)}
    maps["END"] = raster(tmp_path / "second.tif", end, nodata=255)
    return run("growthpotential", log, **maps, **{"URBAN_CLASSES": "1"} | parameters)


def test_window_features_equal_scipy_across_tiles_and_nodata():
    random = np.random.default_rng(0)
    states = random.choice(np.array([0, 1, 2, 255], np.uint8), (300, 270))
    driver = np.where(
        random.random(states.shape) < 0.1, np.nan, random.normal(500, 9, states.shape)
    )
    land = Landscape(Scheme([1, 2, 3], [1]), states, [driver.astype(np.float32)])
    known, measured = states != 255, land.measured

    def mean(values, over, size):
        sums = [
            ndimage.uniform_filter(np.where(over, v, 0.0), size, mode="constant")
            for v in (values, 1)
        ]
        return sums[0] / np.where(sums[1] > 1e-9, sums[1], np.nan)

    cross = ndimage.generate_binary_structure(2, 1).astype(int)
    sides = ndimage.convolve((states == 0).astype(int), cross, mode="constant") * (states != 0)
    expected = {
        Feature("share", 3, 1): states == 2,
        Feature("share", 2, 61): mean(states == 1, known, 61),
        Feature("edge", 1, 31): mean(sides, known, 31),
        Feature("mean", 0, 1): driver,
        Feature("mean", 0, 11): mean(driver, measured, 11),
        Feature("relief", 0, 21): mean(driver, measured, 3) - mean(driver, measured, 21),
        Feature("contrast", 0, 3): np.nan_to_num(
            driver - mean(driver, measured & (states == 0), 3)
        ),
    }
    for place in land.tiles:
        ours = Tile(land, place, 0).features(list(expected), measured[place])
        theirs = np.column_stack([values[place][measured[place]] for values in expected.values()])
        np.testing.assert_allclose(ours, theirs, atol=2e-4)


def test_auc_is_that_of_the_map_and_chances_add_up_to_the_gain(trained):
    open_land = trained.start != URBAN
    probabilities, gained = cells(trained.result["OUTPUT"]), trained.end[open_land] == URBAN
    assert trained.result["AUC"] == pytest.approx(
        roc_auc_score(gained, probabilities[open_land]), abs=0.005
    )
    assert trained.result["AUC"] > 0.95
    assert probabilities.sum() == pytest.approx(gained.sum(), rel=0.15)
    assert not probabilities[~open_land].any()


@pytest.mark.parametrize("learner", [1, 2, 3])
def test_each_learner_finds_the_driver_and_its_model_simulates(learner, trained, tmp_path):
    settings = {"LEARNER": learner, "NEIGHBOURHOODS": 1, "MODEL": tmp_path / "m.urbimodel"}
    result = run("growthpotential", **trained.files, URBAN_CLASSES="1", **settings)
    assert result["AUC"] > 0.95
    start, drivers = trained.files["END"], trained.files["DRIVERS"]
    grown = run("simulategrowth", START=start, MODEL=result["MODEL"], DRIVERS=drivers, DEMAND=50)
    changed = cells(grown["OUTPUT"]) != trained.end
    assert trained.driver[changed].min() > np.median(trained.driver)


def test_growth_that_nothing_explains_cannot_be_memorised(tmp_path):
    start, _, _ = town(side=100)
    random = np.random.default_rng(1)
    end = np.where(np.kron(random.random((50, 50)) < 0.1, np.ones((2, 2))), URBAN, start)
    place = raster(tmp_path / "place.tif", np.indices(start.shape).astype(np.float32))
    result = potential(tmp_path, start, end, DRIVERS=[place], MODEL=tmp_path / "m.urbimodel")
    assert result["AUC"] < 0.57
    maps = {"START": tmp_path / "first.tif", "URBAN_CLASSES": "1"}
    demand, observed = {"DEMAND_MAP": tmp_path / "second.tif"}, tmp_path / "second.tif"
    by_model = run("simulategrowth", **maps, **demand, MODEL=result["MODEL"], DRIVERS=[place])
    by_raster = run("simulategrowth", **maps, **demand, POTENTIAL=result["OUTPUT"])
    np.testing.assert_array_equal(cells(by_model["OUTPUT"]), cells(by_raster["OUTPUT"]))
    assert (
        run("validategrowth", **maps, OBSERVED=observed, SIMULATED=by_model["OUTPUT"])["FOM"] < 0.09
    )


def test_the_true_driver_leads_in_importance_and_its_curve_rises():
    start, end, driver = town()
    land = Landscape(Scheme([1, 2, 3], [1]), start - 1, [town(seed=5)[2], driver])
    sizes = CellSizes(np.ones(60), np.ones(60))
    settings = TrainingSettings("boosted", rich_features, 5, 1)
    training = train(land, end - 1, ["noise", "appeal"], sizes, 0, settings, Progress())
    falls = importance(training, training.fits[0], Progress())
    assert falls["appeal"] > 0.3 > 0.02 > falls.drop("appeal").max()
    curves = response_curves(training, training.fits[0], Progress())
    assert curves["appeal"].iloc[0] < 0.05 < 0.7 < curves["appeal"].iloc[-1]
    assert np.ptp(curves["noise"].to_numpy()) < 0.03


def test_nan_and_a_number_as_nodata_give_the_same_potential(trained, tmp_path):
    results = []
    for nodata in (np.nan, -9999):
        driver = trained.driver.copy()
        driver[10:20, :7] = nodata
        drivers = [raster(tmp_path / f"{nodata}.tif", driver, nodata=nodata)]
        log = Log()
        results.append(potential(tmp_path, trained.start, trained.end, log, DRIVERS=drivers))
        assert "70 cells where a driver is nodata" in log.text
    first, second = (cells(result["OUTPUT"]) for result in results)
    assert results[0]["AUC"] == results[1]["AUC"]
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(np.isnan(first), driver == -9999)


def test_a_class_new_at_the_second_date_is_named_and_tabled(trained, tmp_path):
    end, log = trained.end.copy(), Log()
    end[30, 20:25] = 4
    files = {"MODEL": tmp_path / "m.urbimodel", "REPORT": tmp_path / "r.html"}
    result = potential(tmp_path, trained.start, end, log, URBAN_CLASSES="", **files)
    assert "Layer 'second' has 5 cells of class 4" in log.warnings[0]
    expected = [
        [((trained.start == a) & (end == b)).sum() for b in range(1, 5)] for a in range(1, 5)
    ]
    np.testing.assert_array_equal(load_model(files["MODEL"], GrowthModel).transitions, expected)
    assert cells(result["OUTPUT"]).shape == (4, 60, 60)
    assert np.isfinite(cells(result["OUTPUT"])).all()
    assert ">nan<" not in files["REPORT"].read_text(encoding="utf-8")


def test_a_class_that_never_gave_way_has_no_potential(trained, tmp_path):
    end = np.where(trained.start == FOREST, FOREST, trained.end).astype(np.uint8)
    result = potential(tmp_path, trained.start, end, DRIVERS=trained.files["DRIVERS"])
    assert not cells(result["OUTPUT"])[trained.start == FOREST].any()


def test_a_second_date_half_a_cell_off_is_resampled_with_a_warning(trained, tmp_path):
    shifted, log = raster(tmp_path / "off.tif", trained.end, origin=(500_015, 5_000_000)), Log()
    result = run("growthpotential", log, **trained.files | {"END": shifted}, URBAN_CLASSES="1")
    assert all(text in log.warnings[0] for text in ("'off'", "'before'", "500015", "500000"))
    # Each centre lies on the western edge of the cell that it takes, so nothing moves.
    np.testing.assert_array_equal(cells(result["OUTPUT"]), cells(trained.result["OUTPUT"]))


@pytest.mark.parametrize(
    ("end", "origin", "urban", "message"),
    [
        (town()[1], (600_000, 5_000_000), "1", "'bad'.*does not overlap 'before'"),
        (town()[2], (500_000, 5_000_000), "1", "'bad'.*fractions.*continuous"),
        (np.arange(3600).reshape(60, 60) % 120, (500_000, 5_000_000), "1", "'bad'.*120 different"),
        (town()[1] * 2.0**31, (500_000, 5_000_000), "1", "'bad'.*too large for a class"),
        (town()[0], (500_000, 5_000_000), "1", "No cell.*became urban"),
        (town()[1], (500_000, 5_000_000), "7", "none of the urban classes '7'.*'1', '2', '3'"),
        (town()[1], (500_000, 5_000_000), "built", "URBAN_CLASSES holds 'built'"),
    ],
)
def test_bad_maps_and_classes_are_named(end, origin, urban, message, trained, tmp_path):
    bad = raster(tmp_path / "bad.tif", end.astype(np.float32), origin=origin)
    with pytest.raises(QgsProcessingException, match=message):
        run("growthpotential", START=trained.files["START"], END=bad, URBAN_CLASSES=urban)


def test_single_bands_with_one_description_are_told_apart_by_their_layers(trained, tmp_path):
    for description, names in (("Layer_1", ["a", "b"]), ("Surface", ["a_Surface", "b_Surface"])):
        drivers = [raster(tmp_path / f"{name}.tif", trained.driver) for name in "ab"]
        for path in drivers:
            with gdal.ExceptionMgr(), gdal.Open(path, gdal.GA_Update) as dataset:
                dataset.GetRasterBand(1).SetDescription(description)
        settings = {"DRIVERS": drivers, "LEARNER": 2, "MODEL": tmp_path / "m.urbimodel"}
        potential(tmp_path, trained.start, trained.end, **settings)
        assert load_model(settings["MODEL"], GrowthModel).drivers == names


def test_a_model_of_the_first_format_opens_and_gives_its_values():
    model, (_, end, driver) = load_model(SAVED, GrowthModel), town()
    assert (model.drivers, model.years, model.scheme.urban) == (["appeal"], 10, [1])
    land = Landscape(model.scheme, end - 1, [driver])
    probabilities = model.potential(land, 0, Progress(), held_out=False)
    np.testing.assert_allclose(
        [probabilities.sum(), probabilities.max(), probabilities[20, 30]],
        [113.9196167, 0.9030714, 0.0256947],
        rtol=1e-5,
    )
    assert model.learnt_from(Landscape(model.scheme, town()[0] - 1, [driver]))


def test_a_balanced_sample_still_gives_the_real_probability_of_change():
    """A random twentieth of the land turns urban, whatever lies around it."""
    grid, draws = Grid(0, 3600, 30, 30, 120, 120), np.random.default_rng(0).random((120, 120))
    start, end = (ArrayRaster(np.where(draws < share, 1, 2), grid) for share in (0.2, 0.24))
    simple = {"learner": "linear", "neighbourhoods": "study", "stays_per_gain": 1}
    found = growth_potential(start, end, urban_classes=[1], **simple).potential["Urban"]
    assert found[start.cells == 2].mean() == pytest.approx(0.04 / 0.8, rel=0.15)
