"""The installer with the real pip, which is given a folder of wheels and no index."""

import importlib.metadata
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from support import run
from urbimetry.algorithms import libraries
from urbimetry.algorithms.setup import _installer


@pytest.fixture
def offer(monkeypatch, tmp_path):
    """Makes the one wheel on offer, of a library that the plugin then wants."""
    for module in (libraries, _installer):
        monkeypatch.setattr(module, "private_folder", lambda: tmp_path / "private" / "python")
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(libraries.LIBRARIES, "small_library", "small-library")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))

    def write(code):
        with zipfile.ZipFile(tmp_path / "small_library-1.0-py3-none-any.whl", "w") as wheel:
            about = "small_library-1.0.dist-info/"
            wheel.writestr("small_library.py", code)
            wheel.writestr(about + "RECORD", "")
            wheel.writestr(about + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            fields = "Name: small-library\nVersion: 1.0\nRequires-Dist: numpy\n"
            wheel.writestr(about + "METADATA", "Metadata-Version: 2.1\n" + fields)

    return write


def test_only_what_is_missing_is_installed_and_numpy_stays(offer, tmp_path):
    offer("import numpy")
    assert run("installlibraries")["INSTALLED"] == 1
    assert [file.name for file in Path(sys.path[-1]).glob("*.py")] == ["small_library.py"]
    assert not list(tmp_path.rglob("numpy*"))
    assert importlib.metadata.version("numpy") == np.__version__
    assert run("installlibraries")["INSTALLED"] == 0


def test_a_library_that_does_not_load_is_not_kept(offer, tmp_path):
    offer("raise ValueError('dtype size changed')")
    with pytest.raises(QgsProcessingException, match="(?s)nothing was changed.*dtype size"):
        run("installlibraries")
    assert not list((tmp_path / "private").iterdir())


def test_a_pip_that_is_too_old_is_named(offer, tmp_path):
    (tmp_path / "pip-22.0.2.dist-info").mkdir()
    (tmp_path / "pip-22.0.2.dist-info/METADATA").write_text("Name: pip\nVersion: 22.0.2\n")
    sys.path.insert(0, str(tmp_path))
    with pytest.raises(QgsProcessingException, match="needs pip 22.2 or later"):
        run("installlibraries")
