"""The examples of the docstrings and of docs/python. They need no QGIS."""

import doctest
import importlib
import inspect
import pkgutil
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely

from urbimetry import core
from urbimetry.core.progress import DataWarning

PAGES = sorted((Path(__file__).resolve().parents[2] / "docs" / "python").glob("*.md"))


def exports():
    names = (each.name for each in pkgutil.iter_modules(core.__path__) if each.ispkg)
    packages = (importlib.import_module(f"urbimetry.core.{name}") for name in names)
    return [(package, name) for package in packages for name in getattr(package, "__all__", ())]


def run_examples(text, name, names):
    examples = doctest.DocTestParser().get_doctest(text, names, name, name, 0)
    runner, printed = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE), []
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        runner.run(examples, out=printed.append)
    assert not printed, "".join(printed)
    return len(examples.examples)


@pytest.mark.parametrize(
    ("package", "name"), exports(), ids=lambda each: getattr(each, "__name__", each)
)
def test_docstring_examples_give_what_they_show(package, name, tmp_path, monkeypatch):
    if name == "osm_layers":
        pytest.importorskip("osgeo", reason="pip cannot bring GDAL")
    member = getattr(package, name)
    monkeypatch.chdir(tmp_path)
    assert inspect.isfunction(member) or inspect.isclass(member), "a module hides it"
    names = {name: getattr(package, name) for name in package.__all__}
    names |= {"np": np, "pd": pd, "shapely": shapely}
    run_examples(inspect.getdoc(member) or "", member.__name__, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_python_pages_give_what_they_show(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"(?s)```pycon\n(.*?)```", page.read_text(encoding="utf-8"))
    assert run_examples("\n".join(blocks), page.name, {})
