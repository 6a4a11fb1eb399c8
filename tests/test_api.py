"""`core` as a library: a function for each tool, with examples and pages that run."""

import dataclasses
import doctest
import importlib
import inspect
import re
import typing
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely

from support import algorithm
from urbimetry.core.errors import InputError
from urbimetry.core.mobility import stay_points
from urbimetry.core.progress import DataWarning
from urbimetry.core.tables.times.readings import TimeRules
from urbimetry.framework.declarations import Settings, declared_in
from urbimetry.framework.parameters import Choice, Integer, Number, Switch
from urbimetry.provider import tool_classes

PAGES = sorted((Path(__file__).resolve().parents[1] / "docs" / "python").glob("*.md"))
TOOLS = [tool for tool in tool_classes() if tool.__module__.split(".")[-2] != "setup"]
every_tool = pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.__name__.lower())


def function_of(tool):
    group, name = tool.__module__.split(".")[-2:]
    return getattr(importlib.import_module(f"urbimetry.core.{group}"), name)


def exports():
    groups = {tool.__module__.split(".")[-2] for tool in TOOLS} | {"networks", "tables"}
    packages = [importlib.import_module(f"urbimetry.core.{group}") for group in sorted(groups)]
    return [(package, name) for package in packages for name in package.__all__]


def run_examples(text, name, names):
    examples = doctest.DocTestParser().get_doctest(text, names, name, name, 0)
    runner, printed = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE), []
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        runner.run(examples, out=printed.append)
    assert not printed, "".join(printed)
    return len(examples.examples)


@every_tool
def test_a_tools_function_documents_each_argument_and_its_example_runs(tool):
    function = function_of(tool)
    text = inspect.getdoc(function)
    shared = {"progress", "seed"} | {d.name for d in declared_in(tool) if isinstance(d, Settings)}
    described = set(re.findall(r"(?m)^    (\w+): ", text))
    assert described - shared == set(inspect.signature(function).parameters) - shared
    assert ">>>" in text


@pytest.mark.parametrize(
    ("package", "name"), exports(), ids=lambda each: getattr(each, "__name__", each)
)
def test_docstring_examples_give_what_they_show(package, name, tmp_path, monkeypatch):
    member = getattr(package, name)
    monkeypatch.chdir(tmp_path)
    assert inspect.isfunction(member) or inspect.isclass(member), "a module hides it"
    names = {name: getattr(package, name) for name in package.__all__}
    names |= {"np": np, "pd": pd, "shapely": shapely}
    run_examples(inspect.getdoc(member) or "", member.__name__, names)


@every_tool
def test_the_dialog_has_the_functions_defaults(tool):
    defaults = {}
    for name, argument in inspect.signature(function_of(tool)).parameters.items():
        grouped = dataclasses.is_dataclass(argument.default)
        defaults |= dataclasses.asdict(argument.default) if grouped else {name: argument.default}
    for declaration in tool.declarations():
        expected = defaults.get(declaration.name.lower())
        if declaration.is_setting and isinstance(expected, int | float | str):
            assert not declaration.default, "it stands twice"
            shown = algorithm(tool.__name__.lower()).parameterDefinition(declaration.name)
            options = list(getattr(declaration, "options", ()))
            value = options[shown.defaultValue()] if options else shown.defaultValue()
            assert (value or None) == (expected or None), declaration.name


@every_tool
def test_every_number_switch_and_choice_of_a_dialog_reaches_the_function(tool):
    keywords = set(inspect.signature(function_of(tool)).parameters)
    for settings in (each for each in declared_in(tool) if isinstance(each, Settings)):
        assert settings.name in keywords or f"self.{settings.name}" in inspect.getsource(tool)
        keywords |= {each.name.lower() for each in declared_in(type(settings))}
    source = inspect.getsource(tool)
    for declaration in tool.declarations():
        if isinstance(declaration, Number | Integer | Switch | Choice):
            name = declaration.name
            assert name.lower() in keywords or name == "DECIMAL_MARK" or f"self.{name}" in source


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_python_pages_give_what_they_show(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"(?s)```pycon\n(.*?)```", page.read_text(encoding="utf-8"))
    assert run_examples("\n".join(blocks), page.name, {})


@every_tool
def test_the_dialog_and_the_function_offer_the_same_options(tool):
    hints = typing.get_type_hints(function_of(tool))
    for hint in list(hints.values()):
        hints |= typing.get_type_hints(hint) if dataclasses.is_dataclass(hint) else {}
    for declaration in tool.declarations():
        if isinstance(declaration, Choice) and declaration.name.lower() in hints:
            assert set(declaration.options) == set(typing.get_args(hints[declaration.name.lower()]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"end_rule": "Outside"}, "end_rule is 'Outside'. Choose one of 'inside', 'outside'"),
        ({"distance": -5}, "distance is -5"),
        ({"duration": np.nan}, "duration is nan"),
        ({"time_rules": TimeRules(date_order="dmy")}, "date_order is 'dmy'"),
    ],
)
def test_a_scripts_mistyped_setting_is_refused(settings, message):
    fixes = pd.DataFrame({"user": [1], "time": "2024-03-04 08:00", "x": 1000, "y": 1000})
    with pytest.raises(InputError, match=message):
        stay_points(fixes, **settings)
