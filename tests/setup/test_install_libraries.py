"""The installer with the real pip, which is given a folder of wheels and no index."""

import importlib.metadata
import importlib.util
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from support import Log, run
from urbimetry.core.requirements import Library
from urbimetry.installer import installation as _installer
from urbimetry.installer import private_folder as libraries


@pytest.fixture
def offer(monkeypatch, tmp_path):
    """Makes the plugin want a library, and offers a wheel with this code unless that is None."""
    for module in (libraries, _installer):
        monkeypatch.setattr(module, "private_folder", lambda: tmp_path / "private" / "python")
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(libraries, "LIBRARIES", [Library("numpy", "numpy", "1.0")])
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))

    def write(code, name="small", needed_by="most tools"):
        libraries.LIBRARIES.append(Library(name, name, "1.0", needed_by))
        if code is None:
            return
        with zipfile.ZipFile(tmp_path / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
            about = f"{name}-1.0.dist-info/"
            wheel.writestr(f"{name}/__init__.py", code)
            wheel.writestr(about + "RECORD", f"{name}/__init__.py,,\n{about}METADATA,,\n")
            wheel.writestr(about + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            fields = f"Name: {name}\nVersion: 1.0\nRequires-Dist: numpy\n"
            wheel.writestr(about + "METADATA", "Metadata-Version: 2.1\n" + fields)

    return write


def kept(tmp_path):
    return sorted(path.name for path in tmp_path.glob("private/*/*/*"))


def test_only_what_is_missing_is_installed_and_numpy_stays(offer, tmp_path):
    offer("import numpy")
    assert run("installlibraries")["INSTALLED"] == 1
    assert kept(tmp_path) == ["small", "small-1.0.dist-info"]
    assert Path(importlib.util.find_spec("small").origin).is_relative_to(sys.path[-1])
    assert importlib.metadata.version("numpy") == np.__version__
    assert run("installlibraries")["INSTALLED"] == 0


def test_a_library_that_does_not_load_is_not_kept(offer, tmp_path):
    offer("raise ValueError('dtype size changed')")
    with pytest.raises(QgsProcessingException, match="(?s)dtype size.*Nothing was changed"):
        run("installlibraries")
    assert not list((tmp_path / "private").iterdir())


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("raise OSError('Library not loaded: @rpath/libomp.dylib')", "brew install libomp"),
        ("import os; os._exit(3)", "crashed with the code 3"),
        (None, "No matching distribution"),
    ],
)
def test_one_library_that_fails_is_named_and_the_others_are_kept(offer, tmp_path, code, cause):
    offer(code, "booster", "some learners")
    offer("import numpy")
    log = Log()
    assert run("installlibraries", log)["INSTALLED"] == 1
    assert kept(tmp_path) == ["small", "small-1.0.dist-info"]
    [warning] = log.warnings
    assert "booster" in warning
    assert cause in warning
    assert "proxy" not in log.text


def test_what_loads_is_kept_also_when_the_tools_cannot_run_yet(offer, tmp_path):
    offer("import numpy")
    offer("raise ValueError('dtype size changed')", "vital")
    with pytest.raises(QgsProcessingException, match="(?s)vital fails to load.*were kept"):
        run("installlibraries")
    assert kept(tmp_path) == ["small", "small-1.0.dist-info"]


def test_a_library_that_was_there_but_is_broken_is_not_called_well(offer, tmp_path):
    offer(None, "shipped")
    (tmp_path / "site/shipped").mkdir(parents=True)
    (tmp_path / "site/shipped/__init__.py").write_text("raise ValueError('dtype size changed')")
    sys.path.append(str(tmp_path / "site"))
    with pytest.raises(QgsProcessingException, match="site/shipped' fails to load.*dtype size"):
        run("installlibraries")


def test_dask_is_fetched_only_on_request(offer):
    offer("", "scheduler", "a cluster")
    assert run("installlibraries")["INSTALLED"] == 0
    assert run("installlibraries", DASK=True)["INSTALLED"] == 1


def test_the_users_pip_settings_do_not_get_in_the_way(offer, tmp_path, monkeypatch):
    offer("")
    (tmp_path / "pip.conf").write_text(
        "[global]\nrequire-virtualenv = true\n[install]\nuser = true"
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    assert run("installlibraries")["INSTALLED"] == 1


@pytest.fixture
def old_pip(tmp_path, offer):
    """One that cannot run, in front of the real one."""
    (tmp_path / "old/pip-22.0.2.dist-info").mkdir(parents=True)
    (tmp_path / "old/pip-22.0.2.dist-info/METADATA").write_text("Name: pip\nVersion: 22.0.2\n")
    (tmp_path / "old/pip.py").write_text("raise SystemExit('no such option: --dry-run')")
    offer("")
    real = Path(importlib.util.find_spec("pip").origin).parent
    sys.path.insert(0, str(tmp_path / "old"))
    return real


@pytest.mark.usefixtures("old_pip")
def test_the_pip_that_comes_inside_python_stands_in():
    assert run("installlibraries")["INSTALLED"] == 1


def test_without_pip_the_advice_can_be_followed(old_pip, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ensurepip", None)
    with pytest.raises(QgsProcessingException, match="needs pip 22.2 or later.*pip.pyz") as caught:
        run("installlibraries")
    folder = Path(str(caught.value).split("'")[-2])
    archive = shutil.make_archive(tmp_path / "pip", "zip", old_pip.parent, "pip")
    Path(archive).rename(folder / "pip.pyz")
    assert run("installlibraries")["INSTALLED"] == 1
