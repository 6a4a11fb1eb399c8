"""Running a tool again onto a file that is there, and most likely loaded."""

import gc
import os
import resource
import stat
import sys
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingException,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)

from support import Log, cells, frame, layer, run
from support.probe import copy
from urbimetry.layers.writing.publishing import overwriting
from urbimetry.scripts import headless
from urbimetry.scripts.demo import study_models, study_parameters


@pytest.fixture
def project():
    yield QgsProject.instance()
    QgsProject.instance().removeAllMapLayers()


def points(count, **more):
    return layer({"n": range(count)} | more, [(500_000 + 10 * n, n**2) for n in range(count)])


def found_in(source, west, east):
    """As the map asks for them, which takes the spatial index."""
    area = QgsRectangle(500_000 + west, -1, 500_000 + east, 1e9)
    return sorted(int(each["n"]) for each in source.getFeatures(QgsFeatureRequest(area)))


@pytest.mark.parametrize("ending", ["gpkg", "shp", "geojson", "fgb", "sqlite", "csv", "xlsx"])
@pytest.mark.parametrize(("before", "after"), [(3, 400), (400, 5)])
def test_a_loaded_layer_shows_the_new_result(project, tmp_path, ending, before, after):
    path = tmp_path / f"a.{ending}"
    loaded = project.addMapLayer(QgsVectorLayer(copy(points(before), path), "mine"))
    if ending == "shp":
        loaded.dataProvider().createSpatialIndex()
    assert len(frame(loaded)) == before
    assert not loaded.isSpatial() or found_in(loaded, 0, 15) == [0, 1]

    result = copy(points(after, extra=7), path)
    for source in (loaded, QgsVectorLayer(result)):
        assert frame(source).extra.astype(int).tolist() == [7] * after
        assert source.featureCount() == after
        if source.isSpatial():
            assert found_in(source, 25, 45) == [3, 4]
            assert source.extent().yMaximum() == (after - 1) ** 2
    assert loaded.name() == "mine"
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("ending", ["gpkg", "shp", "csv"])
def test_a_layer_that_a_script_holds_hides_nothing_from_the_next_tool(tmp_path, ending):
    held = QgsVectorLayer(copy(points(3), tmp_path / f"a.{ending}"))
    assert len(frame(held)) == 3
    result = copy(points(50, extra=7), tmp_path / f"a.{ending}")
    assert frame(result).extra.astype(int).tolist() == [7] * 50
    assert frame(copy(result, FIELDS=["extra"])).total_2.sum() == 350


def test_a_loaded_layer_keeps_its_filter_and_its_style(project, tmp_path):
    loaded = project.addMapLayer(QgsVectorLayer(copy(points(3), tmp_path / "a.shp")))
    loaded.setSubsetString("n > 0")
    loaded.setOpacity(0.5)
    loaded.renderer().setClassAttribute("n")
    copy(points(5), tmp_path / "a.shp")
    assert frame(loaded).n.tolist() == [1, 2, 3, 4]
    assert (loaded.opacity(), loaded.renderer().classAttribute()) == (0.5, "n")


@pytest.mark.parametrize("ending", ["tif", "img", "asc", "sdat", "nc"])
def test_a_loaded_raster_shows_the_new_result(project, tmp_path, ending):
    def surface(path, size, shift):
        values = points(12, value=np.arange(12.0) + shift)
        return run("kriging", INPUT=values, FIELD="value", CELL_SIZE=size, OUTPUT=path)["OUTPUT"]

    path = surface(tmp_path / f"a.{ending}", 2, 0)
    with gdal.ExceptionMgr(), gdal.Open(path) as dataset:
        if ending == "tif":  # in a file of their own, which the layer then holds
            dataset.BuildOverviews("NEAREST", [2])
    loaded = project.addMapLayer(QgsRasterLayer(path))
    assert loaded.dataProvider().block(1, loaded.extent(), 5, 5).value(2, 2) < 20

    surface(path, 1, 100)
    expected = cells(surface(tmp_path / "fresh.tif", 1, 100))
    np.testing.assert_allclose(cells(path), expected, rtol=1e-6)
    assert (loaded.height(), loaded.width()) == expected.shape
    assert loaded.dataProvider().block(1, loaded.extent(), 5, 5).value(2, 2) > 90
    assert loaded.renderer().type() == "singlebandpseudocolor"


def test_a_study_in_the_background_runs_again_onto_its_loaded_maps(project, city, tmp_path):
    model = study_models()["nanjing"]
    inputs = study_parameters(model, city.folder / "city", tmp_path)
    maps = [inputs[o.name()] for o in model.destinationParameterDefinitions() if o.type() == "sink"]
    for path in maps:
        project.addMapLayer(QgsVectorLayer(copy(points(3), path), Path(path).stem))
    gc.collect()
    headless.run_as_tasks([(model.id(), inputs)], Log())
    for loaded in project.mapLayers().values():
        assert "n" not in loaded.fields().names()
        assert frame(loaded).equals(frame(loaded.source()))


def test_the_sample_city_is_made_again_under_its_loaded_layers(project, tmp_path):
    run("sampledata", SIZE=0.05, OUTPUT=tmp_path / "city")
    pois = project.addMapLayer(QgsVectorLayer(str(tmp_path / "city/pois.gpkg")))
    before = len(frame(pois))
    run("sampledata", SIZE=0.1, OUTPUT=tmp_path / "city")
    assert len(frame(pois)) == pois.featureCount() > before


@pytest.mark.parametrize("geometry", [None, [(0, 0)]])
def test_a_geopackages_first_layer_stays_its_first(tmp_path, geometry):
    path = tmp_path / "a.gpkg"
    for name, n in (("o'clock", 1), ("b", 2), ("o'clock", 3)):
        copy(layer({"n": [n]}, geometry), f"{path}|layername={name}")
    assert frame(path).n.tolist() == [3]


def test_a_table_is_written_again_to_a_sqlite_file(tmp_path):
    for n in (1, 2):
        assert frame(copy(layer({"n": [n]}), tmp_path / "a.sqlite")).n.tolist() == [n]


def test_a_layer_that_is_being_edited_is_not_replaced(project, tmp_path):
    loaded = project.addMapLayer(QgsVectorLayer(copy(points(3), tmp_path / "a.gpkg"), "mine"))
    loaded.startEditing()
    with pytest.raises(QgsProcessingException, match="'mine', which is being edited"):
        copy(points(5), tmp_path / "a.gpkg")
    loaded.rollBack()
    assert len(frame(tmp_path / "a.gpkg")) == 3


def test_an_input_is_not_overwritten_through_another_name(tmp_path):
    source = copy(points(3), tmp_path / "a.geojson")
    os.link(source, tmp_path / "b.geojson")
    with pytest.raises(QgsProcessingException, match="would overwrite the input"):
        copy(source, tmp_path / "b.geojson")


@pytest.mark.skipif("windows_files" not in sys.modules, reason="needs ./run --windows")
@pytest.mark.parametrize(("output", "held"), [("a.csv", "a.csv"), ("a.shp", "a.dbf")])
def test_a_file_that_excel_holds_is_named_and_unharmed(tmp_path, monkeypatch, output, held):
    copy(points(3), tmp_path / output)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    monkeypatch.setattr(sys.modules["windows_files"], "locked", {tmp_path / held})
    with pytest.raises(QgsProcessingException, match=f"{held}' is open in another program"):
        copy(points(50), tmp_path / output)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_files_stay_as_they_were_if_there_is_no_room_for_the_new_ones(tmp_path):
    drafts = {tmp_path / name: tmp_path / f"new_{name}" for name in "ab"}
    for (target, draft), size in zip(drafts.items(), (500, 2_000_000), strict=True):
        target.write_bytes(b"old")
        draft.write_bytes(b"x" * size)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"), overwriting(drafts):
            pass
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [target.read_bytes() for target in drafts] == [b"old", b"old"]


@pytest.mark.parametrize("ending", ["gpkg", "shp", "csv"])
def test_outputs_have_the_permissions_of_their_folder_or_of_what_they_replace(tmp_path, ending):
    def modes():
        return {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()}

    (tmp_path / "any").touch()
    usual = modes()
    (tmp_path / "any").unlink()
    copy(points(3), tmp_path / f"a.{ending}")
    assert modes() == usual

    (tmp_path / "a.prj").unlink(missing_ok=True)
    for file in tmp_path.iterdir():
        file.chmod(0o640)
    copy(points(5), tmp_path / f"a.{ending}")
    assert modes() == {0o640}
