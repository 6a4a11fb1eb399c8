"""Missing, old and broken libraries, and how the installer finds Python and the proxy."""

import sys

import pytest
from qgis.core import QgsFeatureRequest, QgsProcessingException, QgsVectorLayer
from qgis.PyQt.QtNetwork import QNetworkProxy

from support import Log, frame, run
from support.contract import every_tool, inputs_of
from support.sample import all_cases, output_files
from urbimetry.core import libraries
from urbimetry.core.errors import InputError
from urbimetry.core.requirements import LIBRARIES, Library
from urbimetry.installer.interpreter import find_python
from urbimetry.installer.pip import proxy_address

NO_LIBOMP = "dlopen(lib_lightgbm.dylib, 0x0006): Library not loaded: @rpath/libomp.dylib"


def problem_importing(name):
    try:
        __import__(name)
    except Exception as error:
        return libraries.import_problem(error)
    raise AssertionError(f"{name} was imported")


def also_needs(name, monkeypatch):
    library = Library(name.replace("_", "-"), name, "1.0")
    monkeypatch.setattr(libraries, "LIBRARIES", [*LIBRARIES, library])


@pytest.fixture
def mac_without_libomp(monkeypatch, tmp_path_factory):
    """Dask is missing as well."""
    folder = tmp_path_factory.mktemp("libraries")
    for name in ("lightgbm", "xgboost"):
        (folder / f"{name}.py").write_text(f"raise OSError('{NO_LIBOMP}')")
        monkeypatch.delitem(sys.modules, name, raising=False)
    for name in ("dask", "distributed"):
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.syspath_prepend(folder)
    libraries.forget_findings()
    yield
    libraries.forget_findings()


def test_a_missing_library_is_named_with_the_way_out(monkeypatch):
    also_needs("absent_library", monkeypatch)
    assert "absent-library, which this QGIS lacks" in problem_importing("absent_library")
    assert problem_importing("none_of_ours") is None


def test_a_broken_library_is_not_called_missing(monkeypatch, tmp_path):
    (tmp_path / "broken_library").mkdir()
    (tmp_path / "broken_library/__init__.py").write_text("raise ValueError('dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    also_needs("broken_library", monkeypatch)
    message = problem_importing("broken_library")
    assert str(tmp_path / "broken_library") in message
    assert "dtype size changed" in message
    assert "lacks" not in message


@pytest.mark.exhaustive
@every_tool
def test_every_tool_runs_without_lightgbm_xgboost_and_dask(tool, city, tmp_path, request):
    inputs = inputs_of(tool, city)
    request.getfixturevalue("mac_without_libomp")
    defaults = {name: value for name, value in inputs.items() if not name.startswith("LEARNER")}
    outputs = output_files(tool, tmp_path)
    assert set(run(tool, **defaults, **outputs)) & set(outputs)


@pytest.mark.usefixtures("mac_without_libomp")
def test_a_comparison_names_the_learners_that_it_does_without(city):
    inputs, log = inputs_of("comparemodels", city) | {"LEARNERS": list(range(11))}, Log()
    inputs["INPUT"] = QgsVectorLayer(inputs["INPUT"]).materialize(QgsFeatureRequest().setLimit(300))
    scored = set(frame(run("comparemodels", log, **inputs)["OUTPUT"]).learner)
    assert {"Boosted trees", "Support vector machine", "Stacking"} <= scored
    assert not {"LightGBM", "XGBoost", "Hard voting", "Soft voting"} & scored
    assert "Left out: XGBoost, Hard voting, Soft voting, XGBoost as a part of stacking" in log.text
    assert "brew install libomp" in log.text
    with pytest.raises(QgsProcessingException, match="lightgbm fails to load.*brew install libomp"):
        run("comparemodels", **inputs | {"LEARNERS": [2]})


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
