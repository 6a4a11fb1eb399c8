"""Metres whatever the CRS, and rasters on any grid."""

import threading
import time

import numpy as np
import pyarrow as pa
import pytest
import shapely
from osgeo import gdal, osr
from qgis.core import QgsCoordinateReferenceSystem, QgsRasterLayer

from support import METRIC, raster
from urbimetry.core.errors import InputError
from urbimetry.core.grid import NO_CLASS, Grid
from urbimetry.core.progress import Progress
from urbimetry.layers.crs import transform, wkt_of
from urbimetry.layers.layer_table import LayerTable
from urbimetry.layers.reading import raster_reader
from urbimetry.layers.reading.cell_sizes import ground_cell_sizes
from urbimetry.layers.reading.raster_reader import RasterInput
from urbimetry.layers.space import working_space
from urbimetry.layers.wkb import Shapes


@pytest.fixture(autouse=True)
def gdal_raises():
    with gdal.ExceptionMgr(), osr.ExceptionMgr():
        yield


def table(geometry, crs, name="a"):
    return LayerTable(name, pa.table({}), Progress(), crs, Shapes.of(np.array(geometry), crs))


def opened(path, *args, **kwargs):
    return RasterInput(QgsRasterLayer(raster(path, *args, **kwargs), path.stem), Progress())


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:2285", "EPSG:26910", "EPSG:3035"])
def test_a_kilometre_is_a_kilometre_in_any_crs(crs):
    ends = transform(np.array([[550_000.0, 5_270_000], [551_000, 5_270_000]]), "EPSG:26910", crs)
    points = table(ends, crs)
    start, end = points.xy()
    assert np.hypot(*(end - start)) == pytest.approx(1000, rel=1e-3)


def test_stray_points_and_the_date_line_do_not_move_the_projection():
    lonlat = np.array([[179.99, -17.0], [-179.99, -17.0]] * 100 + [[0, 0], [500, 500]])
    points = table(lonlat, "EPSG:4326")
    xy = points.xy()
    assert np.hypot(*(xy[1] - xy[0])) == pytest.approx(2129.7, rel=2e-3)
    assert np.isnan(xy[-1]).all()


def test_a_layer_with_no_crs_takes_that_of_one_it_lies_in():
    zones = table([shapely.box(500_000, 0, 501_000, 1000)], "EPSG:32631")
    inside, outside = table([[500_100.0, 100]], "", "inside"), table([[5.0, 5]], "", "outside")
    progress = Progress()
    working_space([inside, zones], progress)
    assert inside.crs == zones.crs
    assert progress.notes[0].warning
    for inputs in ([outside], [zones, outside]):
        with pytest.raises(InputError, match="'outside' has no CRS"):
            working_space(inputs, progress)


def test_a_crs_first_made_in_a_thread_that_has_ended_is_still_known():
    made, used = threading.Event(), threading.Event()

    def make():
        QgsCoordinateReferenceSystem("EPSG:32705").toWkt()
        made.set()
        used.wait()

    thread = threading.Thread(target=make)
    thread.start()
    made.wait()
    crs = QgsCoordinateReferenceSystem("EPSG:32705")
    crs.toWkt()
    used.set()
    thread.join()
    time.sleep(0.2)  # the thread's PROJ context ends after the join
    assert "UTM zone 5S" in wkt_of(crs)


def test_metres_labelled_as_degrees_are_refused():
    with pytest.raises(InputError, match="do not fit its CRS"):
        working_space([table([[500_000.0, 4_000_000]], "EPSG:4326")], Progress())


def test_invalid_geometry_is_repaired():
    bow_tie = shapely.Polygon([(500_000, 0), (500_002, 2), (500_002, 0), (500_000, 2)])
    shapes = table([bow_tie, None], "EPSG:32631")
    repaired = shapes.geometries()
    assert (repaired[0].area, repaired[1]) == (2, None)


@pytest.mark.parametrize("nodata", [np.nan, -9999])
def test_nodata_is_unknown_and_zero_is_not(tmp_path, nodata):
    values = opened(tmp_path / "a.tif", np.array([[0, nodata]], "float32"), nodata=nodata).values()
    np.testing.assert_array_equal(values, [[0, np.nan]])


def test_a_coarser_shifted_raster_is_resampled_and_the_log_says_so(tmp_path):
    land = opened(tmp_path / "land.tif", np.ones((6, 6), "uint8"))
    x = 499_800 + 45 + 90 * np.arange(8)
    slope = opened(tmp_path / "slope.tif", np.tile(x - 500_000.0, (8, 1)), 90, (499_800, 5_000_200))
    slope.align_with(land)
    np.testing.assert_allclose(slope.values(onto=land.grid)[0], 15 + 30 * np.arange(6), atol=1e-3)
    assert "'slope'" in slope.progress.notes[0].text


@pytest.mark.parametrize("marker", [-9999, -32768, np.finfo("float32").min, np.inf, np.nan])
def test_a_usual_nodata_value_that_is_not_declared_blends_into_no_neighbour(tmp_path, marker):
    heights = np.full((4, 4), 50, "float32")
    heights[1, 1] = marker
    fine = opened(tmp_path / "fine.tif", np.ones((12, 12), "uint8"), 10)
    expected = np.kron(np.where(heights == 50, 50, np.nan), np.ones((3, 3)))
    np.testing.assert_allclose(opened(tmp_path / "a.tif", heights).values(onto=fine.grid), expected)


def test_finer_cells_equal_gdals_warp_in_any_pieces_and_pyramids_are_ignored(tmp_path, monkeypatch):
    values = np.random.default_rng(0).choice([10, 30], (300, 300)).astype("float32")
    path = raster(tmp_path / "fine.tif", values, 5)
    grid = Grid(500_103, 4_999_901, 40, 40, 30, 30, METRIC)
    place = {"format": "MEM", "outputBounds": grid.bounds, "xRes": 40, "yRes": 40}
    expected = gdal.Warp("", path, resampleAlg="bilinear", **place).ReadAsArray()
    with gdal.Open(path, gdal.GA_Update) as dataset:
        dataset.BuildOverviews("AVERAGE", [2, 4, 8])
    monkeypatch.setattr(raster_reader, "_CELLS_PER_BLOCK", 600)
    fine = RasterInput(QgsRasterLayer(path), Progress())
    np.testing.assert_allclose(fine.values(onto=grid), expected, atol=0.01)
    assert fine.classes(onto=grid).values == (10, 30)


@pytest.mark.parametrize("west", [500_000, 500_131, 499_900])
def test_coarser_cells_equal_gdals_warp(tmp_path, west):
    coarse = opened(tmp_path / "a.tif", np.random.default_rng(0).random((20, 20), "float32"), 90)
    grid = Grid(west, 4_999_901, 25, 25, 50, 60, coarse.crs)
    place = {"format": "MEM", "outputBounds": grid.bounds, "xRes": 25, "yRes": 25}
    expected = gdal.Warp(
        "", str(tmp_path / "a.tif"), resampleAlg="bilinear", dstNodata=np.nan, **place
    )
    np.testing.assert_allclose(coarse.values(onto=grid), expected.ReadAsArray(), atol=1e-5)


def test_the_corners_around_a_rotated_raster_are_nodata(tmp_path):
    path = raster(tmp_path / "a.tif", np.full((40, 40), 7, "uint8"))
    with gdal.Open(path, gdal.GA_Update) as dataset:
        dataset.SetGeoTransform((500_000, 24, 18, 5_000_000, 18, -24))
    rotated = RasterInput(QgsRasterLayer(path, "a"), Progress())
    classes = rotated.classes()
    assert (classes.values, rotated.grid.shape, rotated.grid.cell_width) == ((7,), (56, 56), 30)
    assert (classes.codes == 0).sum() == pytest.approx(1600, abs=8)
    assert "'a' is rotated" in rotated.progress.notes[0].text


def test_a_world_raster_with_longitudes_up_to_360_is_found_in_the_west(tmp_path):
    longitudes = np.tile(np.arange(360) + 0.5, (180, 1))
    world = opened(tmp_path / "world.tif", longitudes, 1, (0, 90), "EPSG:4326")
    seattle = opened(tmp_path / "land.tif", np.ones((2, 2)), crs="EPSG:32610")
    world.align_with(seattle)
    np.testing.assert_allclose(world.values(onto=seattle.grid), 360 - 123, atol=0.01)


def test_a_picture_with_no_coordinates_is_refused_and_further_bands_are_noted(tmp_path):
    gdal.GetDriverByName("GTiff").Create(str(tmp_path / "scan.tif"), 2, 2).Close()
    with pytest.raises(InputError, match="'scan'.*Georeference"):
        RasterInput(QgsRasterLayer(str(tmp_path / "scan.tif"), "scan"), Progress())
    colours = opened(tmp_path / "map.tif", np.ones((4, 2, 2), "uint8"))
    colours.classes()
    assert "'map' has 3 bands" in colours.progress.notes[0].text  # the fourth is alpha


def test_rasters_that_do_not_overlap_are_named(tmp_path):
    first, second = (
        opened(tmp_path / f"{n}.tif", np.ones((2, 2)), origin=(500_000 + n, 0)) for n in (0, 900)
    )
    with pytest.raises(InputError, match=r"'900'.*does not overlap '0'"):
        second.align_with(first)


def test_classes_are_coded_and_continuous_values_refused(tmp_path):
    classes = opened(tmp_path / "a.tif", np.array([[70, -1, 9, 0]], "int16"), nodata=9).classes()
    assert (classes.values, classes.codes.tolist()) == ((-1, 0, 70), [[2, 0, NO_CLASS, 1]])
    with pytest.raises(InputError, match="continuous"):
        opened(tmp_path / "b.tif", np.array([[0.5]])).classes()


def test_cells_in_degrees_are_measured_on_the_ground(tmp_path):
    degrees = opened(tmp_path / "a.tif", np.ones((1, 1)), 0.01, (10, 60.005), "EPSG:4326")
    assert ground_cell_sizes(degrees.grid).hectares == pytest.approx(62.2, abs=0.05)


def test_a_huge_raster_is_refused_before_it_is_read(tmp_path):
    path = tmp_path / "huge.vrt"
    path.write_text(
        '<VRTDataset rasterXSize="100000" rasterYSize="100000">'
        '<GeoTransform>0,1,0,0,0,-1</GeoTransform><VRTRasterBand dataType="Byte" band="1"/>'
        "</VRTDataset>"
    )
    with pytest.raises(InputError, match=r"'huge'.*100,000 x 100,000.*10.0 GB"):
        RasterInput(QgsRasterLayer(str(path), "huge"), Progress()).classes()
