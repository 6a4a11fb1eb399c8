"""Missing and broken libraries, and how the installer finds Python and the proxy."""

import sys

import pytest
from qgis.core import QgsFeatureRequest, QgsVectorLayer
from qgis.PyQt.QtNetwork import QNetworkProxy

from support import frame, run
from support.sample import all_cases
from urbimetry.algorithms import libraries
from urbimetry.algorithms.setup._installer import find_python, proxy_address
from urbimetry.core.errors import InputError


def problem_importing(name):
    try:
        __import__(name)
    except Exception as error:
        return libraries.import_problem(error)
    raise AssertionError(f"{name} was imported")


def test_a_missing_library_is_named_with_the_way_out(monkeypatch):
    monkeypatch.setitem(libraries.LIBRARIES, "absent_library", "absent-library")
    assert "absent-library, which this QGIS lacks" in problem_importing("absent_library")
    assert problem_importing("none_of_ours") is None


def test_a_broken_library_is_not_called_missing(monkeypatch, tmp_path):
    (tmp_path / "broken_library").mkdir()
    (tmp_path / "broken_library/__init__.py").write_text("raise ValueError('dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(libraries.LIBRARIES, "broken_library", "broken-library")
    message = problem_importing("broken_library")
    assert str(tmp_path / "broken_library") in message
    assert "dtype size changed" in message
    assert "lacks" not in message


@pytest.mark.parametrize(
    ("program", "prefix", "python"),
    [
        (
            "OSGeo4W/bin/qgis-ltr-bin.exe",
            "OSGeo4W/apps/Python312",
            "OSGeo4W/apps/Python312/python.exe",
        ),
        ("QGIS.app/Contents/MacOS/QGIS", "elsewhere", "QGIS.app/Contents/MacOS/bin/python3"),
        ("usr/bin/qgis", "usr", f"usr/bin/python3.{sys.version_info.minor}"),
    ],
)
def test_the_real_python_is_found_where_the_executable_is_qgis(tmp_path, program, prefix, python):
    with pytest.raises(InputError, match="Python was not found"):
        find_python(str(tmp_path / program), str(tmp_path / prefix))
    (tmp_path / python).parent.mkdir(parents=True)
    (tmp_path / python).touch()
    assert find_python(str(tmp_path / program), str(tmp_path / prefix)) == tmp_path / python


def test_the_proxy_is_passed_on_with_its_password_quoted():
    proxy = QNetworkProxy(QNetworkProxy.ProxyType.HttpProxy, "proxy.example", 8080, "ann", "p@:/")
    assert proxy_address(proxy) == "http://ann:p%40%3A%2F@proxy.example:8080"
    assert proxy_address(QNetworkProxy()) == ""


def test_forests_train_side_by_side_with_no_child_process_and_no_console(city, monkeypatch):
    """As on Windows and macOS, where a child would open a second QGIS window."""
    started = []
    events = ("os.exec", "os.fork", "os.posix_spawn", "os.system", "subprocess.Popen")
    sys.addaudithook(lambda event, arguments: event in events and started.append(arguments))
    inputs = all_cases()["comparemodels"].inputs(city) | {"LEARNERS": list(range(11))}
    inputs["INPUT"] = QgsVectorLayer(inputs["INPUT"]).materialize(QgsFeatureRequest().setLimit(300))
    with monkeypatch.context() as patch:
        patch.setenv("URBIMETRY_THREADS", "3")
        patch.setattr(sys, "executable", "qgis-bin.exe")
        patch.setattr(sys, "stdout", None)
        assert len(frame(run("comparemodels", **inputs)["OUTPUT"])) >= 11
    assert not started
