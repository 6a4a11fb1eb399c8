"""An output harms nothing else, and comes back as it was written."""

import sqlite3
import subprocess
import sys
import xml.etree.ElementTree as ET
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer

from support import Log, cells, frame, layer, raster, run
from support.contract import run_as_tasks
from support.probe import copy
from support.reports import figures
from support.sample import all_cases
from urbimetry.layers.writing import drafts

FORMULAS = ["=1+1", "+1+1", "@home", " =1+1", "-2+3", "of:=1+1", "'=1+1", "\t=1"]
TABLE_AND_INDEX = [("", ""), ("rtree_", "_geom")]


def points(**columns):
    count = len(next(iter(columns.values())))
    return layer(columns, [(500_000 + n, n) for n in range(count)])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_table_written_twice_is_still_the_first_of_its_geopackage(tmp_path):
    for _ in range(2):
        copy(points(n=[1, 2]), tmp_path / "a.gpkg")
    assert list(frame(tmp_path / "a.gpkg").n) == [1, 2]


def test_a_workbooks_other_sheets_are_not_lost(tmp_path):
    copy(points(n=[1]), f"{tmp_path}/budget.xlsx|layername=Costs")
    with pytest.raises(QgsProcessingException, match=r"holds the sheet\(s\) 'Costs'"):
        copy(points(n=[2]), tmp_path / "budget.xlsx")
    copy(points(n=[1]), tmp_path / "book.xlsx")
    before = contents(tmp_path)
    with pytest.raises(QgsProcessingException, match=r"holds the sheet\(s\) 'book'"):
        copy(points(n=[2]), f"{tmp_path}/book.xlsx|layername=vif")
    assert contents(tmp_path) == before


def test_a_part_of_the_input_shapefile_is_no_output(tmp_path):
    source = copy(points(n=[1]), tmp_path / "zones.shp")
    before = contents(tmp_path)
    with pytest.raises(QgsProcessingException, match="would overwrite"):
        copy(source, tmp_path / "zones.dbf")
    assert contents(tmp_path) == before


def test_the_source_of_an_input_vrt_is_no_output(tmp_path):
    source = raster(tmp_path / "dem.tif", np.ones((4, 4)), origin=(500_000, 100))
    with gdal.ExceptionMgr():
        gdal.Translate(str(tmp_path / "dem.vrt"), source).Close()
    given = {"INPUT": points(n=[1, 5, 2]), "FIELD": "n", "TEMPLATE": tmp_path / "dem.vrt"}
    with pytest.raises(QgsProcessingException, match="would overwrite the input"):
        run("kriging", **given, OUTPUT=source)
    assert (cells(source) == 1).all()


def test_a_locked_geopackage_leaves_every_output_as_it_was(city, tmp_path):
    first, second = (copy(points(n=[1]), tmp_path / name) for name in ("a.csv", "b.gpkg"))
    with closing(sqlite3.connect(second)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(QgsProcessingException, match=r"b\.gpkg"):
            inputs = all_cases()["twostepcluster"].inputs(city)
            run("twostepcluster", **inputs, OUTPUT=first, CRITERIA=second)
    assert len(frame(first)) == len(frame(second)) == 1


def test_runs_side_by_side_write_whole_layers_to_one_geopackage(city, tmp_path):
    path, inputs = tmp_path / "all.gpkg", all_cases()["landusemix"].inputs(city)
    runs = [("landusemix", inputs | {"OUTPUT": f"{path}|layername=mix{n}"}) for n in range(4)]
    run_as_tasks(runs, Log())
    count = len(frame(inputs["ZONES"]))
    with closing(sqlite3.connect(path)) as database:
        for name in (f"{kind}mix{n}{end}" for n in range(4) for kind, end in TABLE_AND_INDEX):
            assert database.execute(f"SELECT count(*) FROM {name}").fetchone() == (count,)


@pytest.mark.parametrize("ending", ["shp", "xlsx", "ods", "csv", "gpkg"])
def test_long_ids_come_back_whole(ending, tmp_path):
    ids = [6_228_480_000_000_000_001 + n for n in range(5)]
    assert list(map(int, frame(copy(points(card=ids), tmp_path / f"a.{ending}")).card)) == ids


@pytest.mark.parametrize("folder", ["j.tarver", "us.zipcodes", "a.gzip"])
def test_a_folder_named_like_an_archive_takes_outputs(folder, tmp_path):
    (tmp_path / folder).mkdir()
    copy(points(n=[1, 2]), tmp_path / folder / "a.gpkg")
    with closing(sqlite3.connect(tmp_path / folder / "a.gpkg")) as database:
        assert database.execute("SELECT n FROM a").fetchall() == [(1,), (2,)]


def test_a_raster_with_an_open_option_is_read(tmp_path):
    path = raster(tmp_path / "a.tif", np.ones((4, 4)), origin=(500_000, 100))
    template = QgsRasterLayer(f"{path}|option:NUM_THREADS=1")
    result = run("kriging", INPUT=points(n=[1, 5, 2]), FIELD="n", TEMPLATE=template)
    assert cells(result["OUTPUT"]).shape == (4, 4)


def test_no_text_in_a_csv_is_a_formula_and_all_of_it_comes_back(tmp_path):
    path = copy(points(text=[*FORMULAS, "-5", "+44 20"]), tmp_path / "a.csv")
    assert [text for text in frame(path).text if text[0] != "'"] == ["of:=1+1", "-5", "+44 20"]
    assert list(frame(copy(path)).text) == [*FORMULAS, "-5", "+44 20"]


def test_no_text_in_an_ods_is_a_formula(tmp_path):
    path = copy(points(text=FORMULAS), tmp_path / "a.ods")
    with zipfile.ZipFile(path) as workbook:
        assert b"table:formula" not in workbook.read("content.xml")
    assert list(frame(copy(path)).text)[5] == "of:=1+1"


def test_a_control_character_breaks_no_figure(tmp_path):
    run(
        "travelprofile",
        INPUT=layer({"m": ["b\x01us"] * 9}),
        MODE_FIELD="m",
        REPORT=tmp_path / "r.html",
    )
    assert [ET.fromstring(svg).tag for svg in figures(tmp_path / "r.html")]


def test_the_next_run_removes_what_a_killed_one_left(tmp_path):
    script = (
        "import os, sys; from pathlib import Path; from urbimetry.scripts import headless;"
        "headless.start_qgis(); from urbimetry.layers.writing import drafts;"
        "drafts._register = lambda: Path(sys.argv[2]);"
        "folder = drafts.DraftFolder(Path(sys.argv[1])); (folder.path / 'stays').touch();"
        "os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path, drafts._register()], check=True)
    with drafts.DraftFolder(tmp_path.parent) as living:
        assert list(Path(tmp_path).rglob("stays"))
        copy(points(n=[1]))
        assert not list(tmp_path.iterdir())
        assert living.exists()


@pytest.mark.exhaustive
def test_runs_side_by_side_open_one_geopackage_without_a_deadlock(city):
    """In a process of its own, as a deadlock would hold this one for ever."""
    script = f"""
from qgis.core import QgsProcessingFeedback
from urbimetry.scripts import headless
started = headless.start_qgis()
from urbimetry.algorithms.built_environment.land_use_mix import LandUseMix
LandUseMix.execute = lambda tool: None
inputs = {{"ZONES": {city / "zones.gpkg"!r}, "INPUT": {city / "stations.gpkg"!r}}}
inputs |= {{"CLASS_FIELD": "name", "OUTPUT": "memory:"}}
for _ in range(80):
    headless.run_as_tasks([("urbimetry:landusemix", inputs)] * 8, QgsProcessingFeedback())
print("done", flush=True)
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=180)
    assert b"done" in ran.stdout
