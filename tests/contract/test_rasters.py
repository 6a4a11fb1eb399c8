"""Every tool that reads or writes rasters, on rasters as users have them."""

from functools import cache, partial
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, osr
from qgis.core import QgsProcessingException, QgsRasterLayer

from support import algorithm, cells, frame, raster_forms, run
from support.contract import DATA_TOOLS, inputs_of
from support.sample import output_files


def cells_to_predict(city):
    bands = {"job_density": "dem", "station_km": "land_cover_2005", "centre_km": "land_cover_2015"}
    rasters = [city / f"{name}.tif" for name in bands.values()]
    return {"INPUT": None, "RASTERS": rasters, "FIELD_MAP": list(chain(*bands.items()))}


def template(city):
    return {"CELL_SIZE": None, "TEMPLATE": city / "dem.tif"}


# To each tool's usual inputs, so that it reads rasters and is quick.
CHANGES = {
    "landusemix": lambda city: {
        "INPUT": None,
        "CLASS_FIELD": None,
        "RASTER": city / "land_cover_2015.tif",
    },
    # As densities, which a warp keeps.
    "apportion": lambda city: (
        dict.fromkeys(["INPUT", "FIELDS", "RATES", "MASK", "MASK_WEIGHT_FIELD"])
        | {"RASTER": city / "night_lights_2005.tif", "RASTER_UNIT": 1}
    ),
    "predict": cells_to_predict,
    "kriging": template,
    "gravityflowkriging": template,
    "growthdrivers": lambda city: {"RASTERS": [city / "land_cover_2015.tif"]},
    "growthpotential": lambda city: {"LEARNER": 2, "NEIGHBOURHOODS": 1},
    "simulategrowth": lambda city: {"RUNS": 1, "STEPS": 1},
    "validategrowth": lambda city: {},
}
# `gravityflowkriging` reads and writes by the same code as `kriging`.
every_tool = pytest.mark.parametrize(
    "tool",
    [
        pytest.param(t, marks=pytest.mark.xdist_group(t))
        for t in CHANGES
        if t != "gravityflowkriging"
    ],
)


@pytest.fixture(autouse=True)
def gdal_raises_and_keeps_sidecars():
    with gdal.ExceptionMgr(), osr.ExceptionMgr(), gdal.config_option("GDAL_PAM_ENABLED", "YES"):
        yield


def in_form(inputs, form, folder):
    folder.mkdir()

    def changed(value):
        if isinstance(value, list):
            return [changed(each) for each in value]
        is_raster = str(value).endswith(".tif")
        return form(value, folder / Path(value).stem) if is_raster else value

    return {name: changed(value) for name, value in inputs.items() if value is not None}


def layers_made(tool, inputs, folder, ending=".tif"):
    outputs = output_files(tool, folder)
    layers = {
        n: p.replace(".tif", ending) for n, p in outputs.items() if p[-4:] in (".tif", "gpkg")
    }
    return run(tool, **inputs, **layers)


@cache
def usual(tool, city):
    """Inputs with some nodata in each raster, and their results."""
    folder = city.folder / f"rasters of {tool}"
    inputs = in_form(inputs_of(tool, city) | CHANGES[tool](city), raster_forms.with_a_hole, folder)
    (folder / "out").mkdir()
    return inputs, layers_made(tool, inputs, folder / "out")


def numbers_in(result):
    if not isinstance(result, str):
        return np.array(result)
    if result.endswith(".gpkg"):
        return frame(result).select_dtypes("float").to_numpy()
    return cells(result)


def assert_same(results, expected):
    assert results.keys() == expected.keys()
    for name, result in results.items():
        np.testing.assert_allclose(
            numbers_in(result), numbers_in(expected[name]), 1e-4, 1e-3, err_msg=name
        )


def test_no_tool_that_takes_or_makes_a_raster_is_left_out():
    def uses_rasters(tool):
        return any("Raster" in type(entry).__name__ for entry in algorithm(tool).declarations())

    assert set(filter(uses_rasters, DATA_TOOLS)) == set(CHANGES)


@every_tool
@pytest.mark.parametrize("form", raster_forms.LOSSLESS, ids=lambda form: form.__name__)
def test_the_same_cells_in_another_form_and_an_odd_folder_give_the_same(tool, form, city, tmp_path):
    (inputs, expected), folder = usual(tool, city), tmp_path / "my données 数据"
    changed = in_form(inputs, form, folder)
    (folder / "out").mkdir()
    assert_same(layers_made(tool, changed, folder / "out"), expected)


@every_tool
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_rasters_warped_to_degrees_or_web_mercator_give_nearly_the_same(tool, crs, city, tmp_path):
    inputs, expected = usual(tool, city)
    changed = in_form(inputs, partial(raster_forms.warped, crs=crs), tmp_path / "in")
    for name, result in layers_made(tool, changed, tmp_path).items():
        ours, theirs = numbers_in(result), numbers_in(expected[name])
        cell_axes = (-2, -1) if str(result).endswith(".tif") else 0 if ours.ndim else None
        if name != "OUTPUT_ZONES":  # its counts are of cells, which have another size now
            np.testing.assert_allclose(
                np.nanmean(ours, cell_axes), np.nanmean(theirs, cell_axes), 0.05, 0.02, err_msg=name
            )


@pytest.mark.parametrize("ending", [".TIFF", ".img", ".asc", ".sdat", ".nc"])
@pytest.mark.parametrize("tool", ["kriging", "simulategrowth", "growthdrivers"])
def test_other_output_formats_keep_values_nodata_place_and_style(tool, ending, city, tmp_path):
    inputs, expected = usual(tool, city)
    if cells(expected["OUTPUT"]).ndim == 3 and ending in (".asc", ".sdat", ".nc"):
        with pytest.raises(QgsProcessingException, match="can hold one band.*tif"):
            layers_made(tool, inputs, tmp_path, ending)
        assert not list(tmp_path.iterdir())
        return
    results = layers_made(tool, inputs, tmp_path, ending)
    assert_same(results, expected)
    ours, theirs = (QgsRasterLayer(each["OUTPUT"]) for each in (results, expected))
    assert ours.extent().toString(3) == theirs.extent().toString(3)
    assert ours.crs().toProj() == theirs.crs().toProj()
    assert ours.renderer().type() == theirs.renderer().type()
    if ours.bandCount() > 1:
        assert "distance_centre" in ours.bandName(2)
    assert not [file for file in tmp_path.iterdir() if "draft" in file.name]


@pytest.mark.parametrize("name", ["city.gpkg", "map.png", "map.jp2", "map.mbtiles"])
def test_a_format_that_would_lose_values_is_refused_and_its_layers_survive(name, city, tmp_path):
    (tmp_path / name).write_bytes(before := Path(city / "zones.gpkg").read_bytes())
    with pytest.raises(QgsProcessingException, match=rf"'{name}'.*End its name in \.tif"):
        run("kriging", **usual("kriging", city)[0], OUTPUT=tmp_path / name)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]
