"""The plugin away from its checkout."""

import configparser
import importlib.metadata
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from profiles import profile_with, run_tool
from support import frame
from support.sample import all_cases
from urbimetry.scripts.package import ROOT, build


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    with zipfile.ZipFile(build(tmp_path_factory.mktemp("dist"))) as archive:
        yield archive


def test_the_zip_is_one_folder_of_source_with_what_the_repository_asks_for(package):
    files = [Path(name) for name in package.namelist()]
    assert {file.parts[0] for file in files} == {"urbimetry"}
    assert not {file.parts[1] for file in files} & {"tests", "benchmarks", "scripts", "docs"}
    assert {file.suffix for file in files} <= {
        "",
        ".py",
        ".txt",
        ".md",
        ".svg",
        ".html",
        ".csv",
        ".model3",
    }
    metadata = configparser.ConfigParser()
    metadata.read_string(package.read("urbimetry/metadata.txt").decode())
    needed = (
        "name qgisMinimumVersion description about version author email repository tracker homepage"
    )
    assert all(metadata["general"][key] for key in needed.split())
    assert {"urbimetry/LICENSE", f"urbimetry/{metadata['general']['icon']}"} <= {
        *package.namelist()
    }


@pytest.mark.parametrize(
    "check", [["bandit", "--quiet", "--recursive"], ["flake8", "--select=QGS1,QGS4"]]
)
def test_the_zip_passes_the_repositorys_scans(package, tmp_path, check):
    package.extractall(tmp_path)
    scan = subprocess.run(
        [sys.executable, "-m", *check, "urbimetry"], cwd=tmp_path, capture_output=True, text=True
    )
    assert scan.returncode == 0, scan.stdout + scan.stderr


def test_kernels_compiled_under_one_folder_name_do_not_break_another(city, tmp_path):
    expected = city.result("twostepcluster")
    profile_with(tmp_path, "urbimetry-main").symlink_to(ROOT)
    inputs = all_cases()["twostepcluster"].inputs(city)
    result = run_tool(tmp_path, "twostepcluster", **inputs, OUTPUT=tmp_path / "a.gpkg")
    assert frame(result["OUTPUT"]).cluster.tolist() == frame(expected["OUTPUT"]).cluster.tolist()


def test_pip_installs_the_methods_without_qgis(tmp_path):
    install = [
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        str(tmp_path),
        str(ROOT),
    ]
    subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)
    assert {path.name for path in (tmp_path / "urbimetry").iterdir()} <= {
        "__init__.py",
        "core",
        "resources",
        "sample",
        "__pycache__",
    }
    [about] = importlib.metadata.distributions(path=[str(tmp_path)])
    assert about.metadata["Requires-Python"] == ">=3.11"
    assert {"shapely>=2.0", "distributed>=2024.5; extra == 'cluster'"} <= set(about.requires)
    assert any(each.startswith("xgboost") and "extra" not in each for each in about.requires)
    use = (
        "import sys, urbimetry.core.built_environment.osm.tags as m;"
        "from urbimetry.core.built_environment import osm_layers;"
        "print(m.SHIPPED_TABLE.resolve(strict=True), bool({'qgis', 'osgeo'} & set(sys.modules)))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", use],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        cwd=tmp_path,
        text=True,
    )
    assert printed.startswith(str(tmp_path))
    assert printed.endswith("False\n")
