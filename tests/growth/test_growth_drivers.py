import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from qgis.core import QgsProcessingException
from scipy import ndimage

from support import METRIC, Log, cells, layer, raster, run
from urbimetry.core.grid import CellSizes, Grid
from urbimetry.core.growth.distance import distance_to_cells
from urbimetry.core.growth.polygons import cells_of_each, covered
from urbimetry.core.progress import Progress
from urbimetry.layers.crs import transform
from urbimetry.layers.reading.cell_sizes import ground_cell_sizes

GRID = Grid(500_000, 5_000_000, 30, 30, 40, 50)
X, Y = np.meshgrid(*GRID.centres())
seeds = st.integers(0, 2**32 - 1)


@pytest.fixture
def template(tmp_path):
    return raster(tmp_path / "cover.tif", np.ones(GRID.shape, np.uint8))


def band_names(path):
    with gdal.ExceptionMgr(), gdal.Open(path) as dataset:
        return [dataset.GetRasterBand(n + 1).GetDescription() for n in range(dataset.RasterCount)]


@given(seeds, st.floats(0.002, 0.9))
def test_distance_to_cells_equals_scipy(seed, share):
    mask = np.random.default_rng(seed).random((150, 23)) < share
    mask[140, 3] = True
    ours = distance_to_cells(mask, CellSizes(np.full(150, 20.0), np.full(150, 35.0)), Progress())
    np.testing.assert_allclose(ours, ndimage.distance_transform_edt(~mask, (35, 20)), rtol=1e-6)


@given(seeds)
def test_cells_in_overlapping_polygons_with_holes_equal_shapely(seed):
    random = np.random.default_rng(seed)
    centres = shapely.points(random.uniform((499_800, 4_998_600), (501_700, 5_000_200), (4, 2)))
    rings = shapely.difference(shapely.buffer(centres, 500), shapely.buffer(centres, 170))
    shapes = np.array([shapely.union(rings[0], rings[1]), None, *rings[2:]])
    inside = [shapely.contains_xy(shape, X, Y) for shape in shapes]
    for ours, expected in zip(cells_of_each(shapes, GRID), inside, strict=True):
        np.testing.assert_array_equal(ours, np.flatnonzero(expected))
    np.testing.assert_array_equal(covered(shapes, GRID), np.any(inside, axis=0))


@pytest.mark.parametrize(
    "wkt",
    [
        "MULTIPOINT (500100 4999900, 501207 4999011)",
        "POINT (530000 5040000)",
        "LINESTRING (400000 4990000, 500700 4999400, 500900 5000300)",
        "POLYGON ((500200 4999200, 500800 4999250, 500500 4999800, 500200 4999200))",
        "MULTILINESTRING ((499000 4998000, 503000 4998700), (502500 5001000, 502400 4999000))",
    ],
)
def test_distance_equals_shapely_also_beyond_the_grid(wkt, template):
    result = run("growthdrivers", TEMPLATE=template, DISTANCE_TO=[layer({"n": [1]}, [wkt])])
    error = np.abs(
        cells(result["OUTPUT"]) - shapely.distance(shapely.points(X, Y), shapely.from_wkt(wkt))
    )
    assert error.max() < 15
    assert error.mean() < 0.5


def test_distance_is_in_metres_on_a_grid_of_degrees(tmp_path):
    template = raster(
        tmp_path / "t.tif", np.ones((3, 3), np.uint8), 0.01, (10, 60.015), "EPSG:4326"
    )
    centre = layer({"n": [1]}, [(10.015, 60)], "EPSG:4326")
    distance = cells(run("growthdrivers", TEMPLATE=template, DISTANCE_TO=[centre])["OUTPUT"])
    # At 60° N, a degree is 55,800 m of longitude and 111,412 m of latitude.
    assert (distance[1, 0], distance[0, 1]) == pytest.approx((558.0, 1114.1), abs=0.2)


def test_a_layer_in_another_crs_gives_the_same_distance(template):
    import processing

    road = layer({"n": [1]}, ["LINESTRING (500100 4999900, 501300 4999100)"], METRIC)
    settings = {"INPUT": road, "TARGET_CRS": "EPSG:4326", "OUTPUT": "memory:"}
    in_degrees = processing.run("native:reprojectlayer", settings)["OUTPUT"]
    first, second = cells(
        run("growthdrivers", TEMPLATE=template, DISTANCE_TO=[road, in_degrees])["OUTPUT"]
    )
    np.testing.assert_allclose(first, second, atol=0.01)


def test_slope_equals_gdal_and_holds_beside_nodata(template, tmp_path):
    heights = np.random.default_rng(0).uniform(0, 20, GRID.shape).astype(np.float32)
    dem = raster(tmp_path / "dem.tif", heights)
    elevation, slope = cells(run("growthdrivers", TEMPLATE=template, DEM=dem)["OUTPUT"])
    with gdal.ExceptionMgr():
        expected = gdal.DEMProcessing("", dem, "slope", format="MEM").ReadAsArray()
    np.testing.assert_array_equal(elevation, heights)
    np.testing.assert_allclose(slope[1:-1, 1:-1], expected[1:-1, 1:-1], atol=1e-3)

    plane = 0.3 * (X - X.min()) + 0.4 * (Y - Y.min())
    plane[5:9, 5:9] = np.nan
    slope = cells(
        run("growthdrivers", TEMPLATE=template, DEM=raster(tmp_path / "p.tif", plane))["OUTPUT"]
    )[1]
    np.testing.assert_allclose(slope, np.degrees(np.arctan(0.5)) + 0 * plane, atol=1e-3)


def test_night_lights_give_the_distance_to_lit_land(template, tmp_path):
    radiance = np.random.default_rng(0).uniform(0, 2, GRID.shape)
    radiance[:, :10] += 40
    radiance[0, 0] = 900  # a floodlight
    lights = raster(tmp_path / "lights.tif", radiance)
    distance = cells(run("growthdrivers", TEMPLATE=template, NIGHT_LIGHTS=lights)["OUTPUT"])
    np.testing.assert_allclose(distance, np.tile(30 * (np.arange(50) - 9).clip(0), (40, 1)))
    with pytest.raises(QgsProcessingException, match="'lights'.*900.*LIGHT_THRESHOLD"):
        run("growthdrivers", TEMPLATE=template, NIGHT_LIGHTS=lights, LIGHT_THRESHOLD=1000)


def test_a_coarse_shifted_raster_is_resampled_to_the_template(template, tmp_path):
    east = np.tile(90 * np.arange(25.0) - 140 + 45, (25, 1))
    flow = raster(tmp_path / "flow.tif", east, 90, (500_000 - 140, 5_000_200))
    log = Log()
    path = run("growthdrivers", log, TEMPLATE=template, RASTERS=[flow])["OUTPUT"]
    np.testing.assert_allclose(cells(path), X - 500_000, atol=0.01)
    assert "'flow'" in log.warnings[0] and "resampled" in log.warnings[0]
    with gdal.ExceptionMgr(), gdal.Open(path) as dataset:
        assert dataset.GetGeoTransform() == GRID.geotransform


def test_bands_are_named_after_their_layers(city):
    assert band_names(city.result("growthdrivers")["OUTPUT"]) == [
        "distance_main_roads",
        "distance_centre",
        "elevation",
        "slope",
        "distance_lights",
    ]


def test_nothing_to_stack_is_an_error(template):
    with pytest.raises(QgsProcessingException, match="at least one"):
        run("growthdrivers", TEMPLATE=template)


def test_distance_slope_and_area_hold_on_the_slanting_cells_of_modis(tmp_path):
    sinusoidal, utm = "+proj=sinu +R=6371007.181", "EPSG:32650"
    [(west, north)] = transform(np.array([[116.3, 39.95]]), "EPSG:4326", sinusoidal)
    grid = Grid(west, north, 100, 100, 40, 50, sinusoidal)
    xy = transform(np.stack(np.meshgrid(*grid.centres()), axis=-1).reshape(-1, 2), sinusoidal, utm)
    offsets = (xy - xy[1020]).reshape(40, 50, 2)
    dem = raster(
        tmp_path / "dem.tif", offsets @ [0.3, 0.4], 100, (west, north), f"PROJ:{sinusoidal}"
    )
    centre = layer({"n": [1]}, [xy[1020]], utm)
    distance, _, slope = cells(
        run("growthdrivers", TEMPLATE=dem, DEM=dem, DISTANCE_TO=[centre])["OUTPUT"]
    )
    np.testing.assert_allclose(distance, np.linalg.norm(offsets, axis=2), rtol=0.005, atol=0.1)
    np.testing.assert_allclose(slope, np.degrees(np.arctan(0.5)), rtol=0.005)
    np.testing.assert_allclose(ground_cell_sizes(grid).hectares, 1, rtol=0.005)


def test_heights_in_feet_are_converted_if_the_band_says_so_and_else_doubted(tmp_path):
    heights, log = np.tile(np.arange(5.0) * 100, (5, 1)), Log()
    dem = raster(tmp_path / "dem.tif", heights, 100, (1_270_000, 230_000), "EPSG:2285")
    run("growthdrivers", log, TEMPLATE=dem, DEM=dem)
    assert "'dem' are taken as metres" in log.warnings[0]
    with gdal.ExceptionMgr(), gdal.Open(dem, gdal.GA_Update) as dataset:
        dataset.GetRasterBand(1).SetUnitType("US survey foot")
    elevation, slope = cells(run("growthdrivers", TEMPLATE=dem, DEM=dem)["OUTPUT"])
    np.testing.assert_allclose(elevation, heights * 0.3048, rtol=1e-6)
    np.testing.assert_allclose(slope, 45, atol=1e-3)


def test_a_layer_far_away_is_doubted(template):
    log, far = Log(), layer({"n": [1]}, ["LINESTRING (0 4000000, 900000 4000000)"], name="far")
    distance = cells(run("growthdrivers", log, TEMPLATE=template, DISTANCE_TO=[far])["OUTPUT"])
    np.testing.assert_allclose(distance, Y - 4_000_000, atol=0.5)
    assert "'far' lies 999 km from 'cover'" in log.warnings[0]
