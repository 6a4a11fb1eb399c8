"""Rasters of classes with an undeclared border, or with legends that disagree."""

import numpy as np
import pytest
import shapely
from osgeo import gdal
from qgis.core import QgsProcessingException

from support import frame, layer, raster, run

HALVES = np.repeat([[1] * 10 + [2] * 10], 20, axis=0).astype(np.uint8)
ZONE = {"id": [1]}, [shapely.box(500_000, 4_999_100, 500_900, 5_000_000)]


def classes_in(path, **parameters):
    zones = frame(run("landusemix", ZONES=layer(*ZONE), RASTER=path, **parameters)["OUTPUT"])
    return zones.n_classes[0], zones.mix[0]


@pytest.mark.parametrize("fill", [0, 255])
def test_a_border_is_no_land_use_unless_the_user_says_so(fill, tmp_path):
    path = raster(tmp_path / "cover.tif", np.pad(HALVES, 5, constant_values=fill))
    assert classes_in(path) == (2, pytest.approx(1))
    assert classes_in(path, MISSING_VALUES="none")[0] == 3


def test_a_zero_that_also_lies_inside_is_a_class_unless_the_user_says_not(tmp_path):
    cover = np.pad(HALVES, 5)
    cover[12:18, 12:18] = 0
    path = raster(tmp_path / "cover.tif", cover)
    assert classes_in(path)[0] == 3
    assert classes_in(path, MISSING_VALUES="0")[0] == 2


def test_land_that_is_nodata_wherever_it_is_not_urban_is_refused(tmp_path):
    start, end = (raster(tmp_path / f"{n}.tif", HALVES, nodata=2) for n in ("start", "end"))
    with pytest.raises(QgsProcessingException, match=r"'start'.*class 1 or nodata.*Fill NoData"):
        run("growthpotential", START=start, END=end, URBAN_CLASSES="1")


def test_dates_whose_legends_disagree_are_refused(tmp_path):
    maps = {}
    for name, legend in (("START", ["", "Urban", "Farm"]), ("END", ["", "farm", "urban"])):
        maps[name] = raster(tmp_path / f"{name}.tif", HALVES)
        with gdal.ExceptionMgr(), gdal.Open(maps[name]) as dataset:
            maps[name] = str(tmp_path / f"{name}.vrt")
            with gdal.Translate(maps[name], dataset) as named:
                named.GetRasterBand(1).SetCategoryNames(legend)
    with pytest.raises(QgsProcessingException, match="'urban' is 1 in one and 2 in the other"):
        run("growthpotential", **maps, URBAN_CLASSES="1")


def test_the_fill_of_a_map_that_covers_less_is_no_change(tmp_path):
    start, observed = np.full((2, 20, 20), 2, np.uint8)
    start[:, :2] = observed[:, :5] = 1
    clipped = observed * (np.arange(20) < 12).astype(np.uint8)
    simulated = np.where(np.arange(20) % 14 < 5, 1, start).astype(np.uint8)
    maps = {"START": start, "OBSERVED": clipped, "SIMULATED": simulated}
    paths = {name: raster(tmp_path / f"{name}.tif", cells) for name, cells in maps.items()}
    assert run("validategrowth", **paths, URBAN_CLASSES="1")["FOM"] == 1
