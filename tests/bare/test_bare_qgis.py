"""From the ZIP to finished studies, in a QGIS that has none of the libraries.

./run --bare test tests/bare --confcutdir=tests/bare
./run debian
"""

import importlib.util
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from profiles import profile_with, qgis_process, run_tool
from urbimetry.provider import MODELS, tool_classes
from urbimetry.scripts.headless import start_qgis
from urbimetry.scripts.package import ROOT, build

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("numba") is not None, reason="needs tests/bare/environment.yml"
)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("é user")
    with zipfile.ZipFile(build(folder)) as archive:
        archive.extractall(profile_with(folder, "urbimetry").parent)
    return folder


@pytest.fixture(scope="module")
def city(home):
    run_tool(home, "sampledata", SIZE=0.25, OUTPUT=home / "city")
    return home / "city"


def installed(home):
    return sorted(home.glob("profiles/default/urbimetry-libraries/*/*/*"))


def is_importable(name):
    return name.isidentifier() and importlib.util.find_spec(name) is not None


def test_every_tool_is_listed(home):
    listing = qgis_process(home, "list").stdout
    assert all(f"urbimetry:{tool.__name__.lower()}\t" in listing for tool in tool_classes())


def test_a_tool_that_lacks_a_library_names_it_and_the_way_out(home):
    (home / "zones.csv").write_text("a,b\n" + "".join(f"{n},{n % 7}\n" for n in range(99)))
    inputs = {"INPUT": "zones.csv", "TARGET": "a", "FEATURES": ["b"], "OUTPUT": "a.gpkg"}
    message = qgis_process(home, "run", "urbimetry:trainmodel", inputs=inputs).stderr
    assert "which this QGIS lacks" in message
    assert "installlibraries" in message
    assert "Traceback" not in message


@pytest.mark.skipif(any(map(importlib.util.find_spec, ["pip", "ensurepip"])), reason="pip is here")
def test_without_pip_the_installer_says_how_to_get_it(home):
    message = qgis_process(home, "run", "urbimetry:installlibraries", inputs={}).stderr
    assert "sudo apt install python3-pip" in message
    assert f"documentation into '{home}/profiles/default/urbimetry-libraries'" in message


def test_a_failed_installation_changes_nothing(home):
    with socket.socket() as refusing:  # bound but not listening
        refusing.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        finished = qgis_process(
            home, "run", "urbimetry:installlibraries", inputs={}, PIP_PROXY=proxy, PIP_RETRIES="0"
        )
    assert "nothing was changed. Check the connection" in finished.stderr
    assert not list(home.glob("profiles/default/urbimetry-libraries/*"))


def test_installing_adds_only_what_is_missing(home):
    assert run_tool(home, "installlibraries", {"PIP_USER": "1"})["INSTALLED"] > 0
    names = {path.name for path in installed(home)}
    assert {"sklearn", "lightgbm", "xgboost", "numba"} <= names
    assert not {"dask", "distributed"} & names
    assert not [name for name in names - {"bin", "__pycache__"} if is_importable(name)]
    assert run_tool(home, "installlibraries")["INSTALLED"] == 0


@pytest.mark.parametrize("model_file", sorted(MODELS.glob("*.model3")), ids=lambda file: file.stem)
def test_each_study_runs_from_the_zip(home, city, model_file, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(installed(home)[0].parent)])
    from urbimetry.scripts.demo import study_models, study_parameters

    start_qgis()
    model = study_models()[model_file.stem]
    inputs = study_parameters(model, city, tmp_path)
    run_tool(home, model.name(), **inputs)
    assert all(Path(inputs[o.name()]).is_file() for o in model.destinationParameterDefinitions())


def test_dask_comes_for_those_who_ask(home, city):
    inputs = {
        "INPUT": city / "phone_records.csv",
        "SCHEDULER": "tcp://127.0.0.1:1",
        "CRS": "EPSG:32631",
    }
    inputs |= {"USER_FIELD": "user", "TIME_FIELD": "time", "X_FIELD": "x", "Y_FIELD": "y"}
    inputs |= {"OUTPUT": "stays.gpkg"}
    assert "(DASK)" in qgis_process(home, "run", "urbimetry:staypointsfiles", inputs=inputs).stderr
    assert run_tool(home, "installlibraries", DASK=True)["INSTALLED"] > 0
    assert "distributed" in {path.name for path in installed(home)}


def test_a_clone_in_the_plugins_folder_runs_under_another_name(home, city, tmp_path):
    clone = profile_with(tmp_path, "urbimetry-main")
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), clone], check=True)
    libraries = Path("profiles/default/urbimetry-libraries")
    (tmp_path / libraries).symlink_to(home / libraries)
    zones = {"INPUT": city / "zones.gpkg", "FEATURES": ["income", "centre_km"]}
    assert run_tool(tmp_path, "twostepcluster", **zones, OUTPUT="a.gpkg")["N_CLUSTERS"] > 1
