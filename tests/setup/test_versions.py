"""Below the lowest versions, the user gets one sentence that says what to upgrade."""

import ast
import platform
import re

import networkx
import pytest
from osgeo import gdal
from qgis.core import Qgis, QgsApplication, QgsProcessingException

import urbimetry
from profiles import profile_with, qgis_process
from support import run
from support.contract import inputs_of
from urbimetry.core.requirements import LIBRARIES, is_below
from urbimetry.plugin import Plugin
from urbimetry.scripts.lowest_environment import lowest_environment
from urbimetry.scripts.package import ROOT


@pytest.mark.parametrize(
    ("version", "below"),
    [("3.9.5", True), ("3", True), ("3.10", False), ("3.10.0rc1", False), ("10.1", False)],
)
def test_versions_are_compared_as_numbers(version, below):
    assert is_below(version, "3.10") is below


@pytest.mark.parametrize("file", ["__init__.py", "unsupported.py", "core/requirements.py"])
def test_the_check_itself_is_in_the_syntax_of_python_3_9(file):
    tree = ast.parse((ROOT / file).read_text(encoding="utf-8"), feature_version=(3, 9))
    # `X | None` parses, but fails as it runs.
    assert not [node for node in ast.walk(tree) if isinstance(node, ast.BitOr)]


@pytest.mark.parametrize(
    ("module", "function", "version", "needed"),
    [
        (platform, "python_version", "3.9.5", "Python 3.11"),
        (gdal, "VersionInfo", "3.6.2", "GDAL 3.10"),
    ],
)
def test_an_old_python_or_gdal_is_named_as_the_plugin_loads(
    monkeypatch, module, function, version, needed
):
    assert isinstance(urbimetry.classFactory(None), Plugin)
    monkeypatch.setattr(module, function, lambda *_: version)
    logged, signal = [], QgsApplication.messageLog().messageReceived[str, str, Qgis.MessageLevel]
    connection = signal.connect(lambda message, *_: logged.append(message))
    urbimetry.classFactory(None).initProcessing()
    signal.disconnect(connection)
    [message] = logged
    assert message.startswith(f"Urbimetry needs {needed} or later but has {version}, so upgrade")


@pytest.mark.parametrize("tool", ["installlibraries", "sampledata"])
def test_an_old_shapely_is_named_before_anything_imports_it(tmp_path, tool):
    profile_with(tmp_path, "urbimetry").symlink_to(ROOT)
    site = tmp_path / "site"
    for name, text in {
        "shapely/__init__.py": "",
        "Shapely-1.8.5.egg-info/PKG-INFO": "Name: Shapely\nVersion: 1.8.5\n",
    }.items():
        (site / name).parent.mkdir(parents=True)
        (site / name).write_text(text)
    finished = qgis_process(
        tmp_path, "run", f"urbimetry:{tool}", inputs={"OUTPUT": "city"}, PYTHONPATH=str(site)
    )
    assert finished.returncode
    assert (
        "Urbimetry needs shapely 2.0 or later but has 1.8.5, so upgrade QGIS, or the shapely in "
        f"'{site / 'shapely'}'." in finished.stderr
    )
    assert "Traceback" not in finished.stderr


def test_an_old_library_that_few_tools_use_stops_only_those_that_fail(city, tmp_path, monkeypatch):
    monkeypatch.setattr(networkx, "__version__", "2.5")
    monkeypatch.delattr(networkx, "write_graphml")
    inputs = inputs_of("flownetwork", city)
    assert run("flownetwork", **inputs)["OUTPUT"].featureCount()
    with pytest.raises(QgsProcessingException, match=r"^Urbimetry needs networkx 2.8 or later"):
        run("flownetwork", **inputs, GRAPH=tmp_path / "a.graphml")


def test_the_lowest_environment_pins_every_library():
    pins = re.findall(r"- \S+?==?([\d.]*\d)", lowest_environment())
    assert sorted(pins) == sorted(["3.40", "3.11", "3.10", *(each.lowest for each in LIBRARIES)])


def test_qgis_3_and_4_are_offered_the_same_raster_formats(plugin):
    offered = plugin.provider.supportedOutputRasterLayerFormatAndExtensions()
    assert offered[0] == ("GTiff", "tif")
    assert [e for _, e in offered] == plugin.provider.supportedOutputRasterLayerExtensions()
    assert all(gdal.GetDriverByName(driver) for driver, _ in offered)
