import tracemalloc

import numpy as np
import pandas as pd
import pytest
import shapely
from osgeo import gdal
from pykrige import OrdinaryKriging
from qgis.core import QgsProcessingException, QgsRasterLayer

from support import METRIC, Log, cells, frame, layer, raster, run

CORNER = np.array([500_000, 5_000_000])
EXTENT = f"500000,501000,5000000,5001000 [{METRIC}]"
GSTAT = {"VARIOGRAM": 1, "NUGGET": 0.05066243, "PARTIAL_SILL": 0.5906078, "RANGE": 897.0209}


def field(count):
    xy = np.random.default_rng(0).uniform(0, 1000, (count, 2))
    return CORNER + xy, 10 + np.sin(xy[:, 0] / 200) + xy[:, 1] / 400


def krige(xy, values, log=None, crs=METRIC, **settings):
    points = layer({"z": values}, xy, crs, name="wells")
    return run("kriging", log, **{"INPUT": points, "FIELD": "z", "CELL_SIZE": 50} | settings)


def surface(xy, values, log=None, **settings):
    return cells(krige(xy, values, log, EXTENT=EXTENT, **settings)["OUTPUT"])


def geotransform(path):
    with gdal.ExceptionMgr(), gdal.Open(path) as dataset:
        return dataset.GetGeoTransform()


@pytest.fixture
def meuse(data):
    table = pd.read_csv(data / "krige_meuse/meuse.csv")
    return table[["x", "y"]].to_numpy(), np.log(table["zinc"].to_numpy())


def test_meuse_equals_gstat_and_pykrige(meuse, tmp_path):
    xy, values = meuse
    result = krige(
        *meuse,
        crs="EPSG:28992",
        CELL_SIZE=40,
        EXTENT="178440,181560,329600,333760",
        NEIGHBOURS=0,
        OUTPUT_ERROR=tmp_path / "error.tif",
        **GSTAT,
    )
    parts = {"nugget": GSTAT["NUGGET"], "psill": GSTAT["PARTIAL_SILL"], "range": GSTAT["RANGE"]}
    expected, variances = OrdinaryKriging(*xy.T, values, "spherical", parts).execute(
        "grid", np.arange(178460.0, 181560, 40), np.arange(333740.0, 329600, -40)
    )
    estimates, errors = cells(result["OUTPUT"]), cells(result["OUTPUT_ERROR"])
    assert result["RMSE"] == pytest.approx(0.391804, abs=1e-6)
    assert (estimates[0, 68], errors[0, 68] ** 2) == pytest.approx((6.499624, 0.319808), abs=1e-6)
    assert np.abs(estimates - expected).max() < 1e-8
    assert np.abs(errors**2 - variances).max() < 1e-8


def test_the_default_fit_on_meuse_is_gstats(meuse):
    log = Log()
    krige(*meuse, log, crs="EPSG:28992")
    assert "spherical, nugget 0.05066" in log.text
    assert "partial sill 0.5906" in log.text
    assert "range 897.0" in log.text
    assert not log.warnings


@pytest.mark.parametrize(("method", "least", "most"), [(0, 0, 57), (1, 68.2, 69.2)])
def test_swiss_rainfall_at_the_validation_stations(data, method, least, most):
    source = f"{data}/krige_sic97/sic97.gpkg|layername=observed"
    template = data / "krige_sic97/demstd.tif"
    path = run("kriging", INPUT=source, FIELD="rainfall", TEMPLATE=template, METHOD=method)[
        "OUTPUT"
    ]
    west, width, _, north, _, height = geotransform(path)
    held = pd.read_csv(data / "krige_sic97/validation.csv")
    rows, columns = ((held.Y - north) // height).astype(int), ((held.X - west) // width).astype(int)
    assert least < np.sqrt(np.mean((cells(path)[rows, columns] - held.rainfall) ** 2)) <= most


def test_samples_at_one_place_are_averaged():
    (xy, values), log = field(49), Log()
    twice = surface([*xy, xy[0]], [10, *values[1:], 12], log)
    np.testing.assert_array_equal(twice, surface(xy, [11, *values[1:]]))
    assert "Merged: 1 " in log.text


def test_samples_with_no_value_or_location_are_counted_and_skipped():
    (xy, values), log = field(51), Log()
    gaps = surface([*xy[:50], None], [*[np.nan] * 3, -3.4028235e38, 1.79e308, *values[5:]], log)
    np.testing.assert_array_equal(gaps, surface(xy[5:50], values[5:50]))
    assert "5 samples with no value" in log.text
    assert "1 samples with no location" in log.text


def test_two_usable_samples_are_refused():
    with pytest.raises(QgsProcessingException, match="'wells', field 'z': only 2 .* at least 3"):
        krige(field(5)[0], [1, 2, None, None, None])


def test_three_samples_in_a_line_give_a_surface_and_a_warning(tmp_path):
    log, xy = Log(), CORNER + np.array([(0, 0), (100, 0), (200, 0)])
    result = krige(xy, [1.0, 2.0, 4.0], log, REPORT=tmp_path / "report.html")
    assert np.isfinite(cells(result["OUTPUT"])).all()
    assert "3 locations are too few" in log.text


def test_one_value_everywhere_gives_a_flat_surface(tmp_path):
    log = Log()
    assert (surface(field(20)[0], [0.1] * 20, log, REPORT=tmp_path / "report.html") == 0.1).all()
    assert "flat" in log.text


def test_noise_is_said_to_do_no_better_than_the_mean():
    log = Log()
    surface(field(300)[0], np.random.default_rng(1).normal(size=300), log)
    assert "no better than the mean" in log.text


def test_115_000_samples_need_little_memory_and_two_runs_agree(tmp_path):
    xy, values = field(115_000)
    pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "z": values}).to_csv(tmp_path / "many.csv")
    table = {"INPUT": tmp_path / "many.csv", "X_FIELD": "x", "Y_FIELD": "y", "CRS": METRIC}
    first, log = run("kriging", **table, FIELD="z", CELL_SIZE=20), Log()
    tracemalloc.start()
    second = run("kriging", log, **table, FIELD="z", CELL_SIZE=20, NEIGHBOURS=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert "its 32 nearest" in log.text
    np.testing.assert_array_equal(cells(first["OUTPUT"]), cells(second["OUTPUT"]))
    x, y = np.meshgrid(np.arange(10, 1000, 20), np.arange(990, 0, -20))
    np.testing.assert_allclose(cells(first["OUTPUT"]), 10 + np.sin(x / 200) + y / 400, atol=0.01)


def test_a_mask_empties_the_cells_outside_it_and_changes_no_other():
    triangle = shapely.Polygon(CORNER + np.array([(0, 0), (1010, 0), (0, 1010)]))
    masked = surface(*field(60), MASK=layer({"id": [1]}, [triangle]), NEIGHBOURS=12)
    inside = np.tri(20, dtype=bool)
    assert np.isnan(masked[~inside]).all()
    np.testing.assert_allclose(masked[inside], surface(*field(60), NEIGHBOURS=12)[inside])


def test_a_template_in_degrees_gives_its_own_grid(tmp_path):
    import processing

    template = raster(tmp_path / "t.tif", np.zeros((6, 8)), 0.001, (3.002, 45.161), "EPSG:4326")
    path = krige(*field(200), TEMPLATE=template)["OUTPUT"]
    assert geotransform(path) == geotransform(template)
    assert QgsRasterLayer(path).crs().authid() == "EPSG:4326"
    first_cell = layer({"id": [1]}, [(3.0025, 45.1605)], "EPSG:4326")
    settings = {"INPUT": first_cell, "TARGET_CRS": METRIC, "OUTPUT": "memory:"}
    centre = frame(processing.run("native:reprojectlayer", settings)["OUTPUT"]).geometry[0]
    x, y = centre.x - CORNER[0], centre.y - CORNER[1]
    assert cells(path)[0, 0] == pytest.approx(10 + np.sin(x / 200) + y / 400, abs=0.02)


def test_cell_size_and_range_are_metres_in_a_crs_of_feet():
    (xy, values), foot = field(60), 1200 / 3937
    given = {"VARIOGRAM": 1, "NUGGET": 0, "PARTIAL_SILL": 1, "RANGE": 300}
    in_feet = krige((xy - CORNER + (300_000, 60_000)) / foot, values, crs="EPSG:2263", **given)
    assert geotransform(in_feet["OUTPUT"])[1] == pytest.approx(50 / foot)
    np.testing.assert_allclose(
        cells(in_feet["OUTPUT"]), cells(krige(xy, values, **given)["OUTPUT"])
    )


def test_the_default_cell_size_is_round():
    assert geotransform(krige(*field(30), CELL_SIZE=None)["OUTPUT"])[1] == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"EXTENT": f"600000,601000,5000000,5001000 [{METRIC}]"}, "wells.*do not overlap EXTENT"),
        ({"CELL_SIZE": 0.001}, "larger cells"),
        ({"NUGGET": 0, "PARTIAL_SILL": 0}, "both 0"),
        ({"NEIGHBOURS": 280}, "at most 256"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(QgsProcessingException, match=message):
        krige(*field(300), **settings)


def test_inverse_distance_writes_no_standard_error(tmp_path):
    log = Log()
    krige(*field(30), log, METHOD=1, OUTPUT_ERROR=tmp_path / "error.tif")
    assert not (tmp_path / "error.tif").exists()
    assert "no standard error" in log.text
