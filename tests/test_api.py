"""Each tool has a documented function in `core`, and the dialog agrees with it."""

import dataclasses
import importlib
import inspect
import re
import typing

import pytest

from support import algorithm
from urbimetry.framework.declarations import Settings, declared_in
from urbimetry.framework.parameters import Choice, Integer, Number, Switch
from urbimetry.provider import tool_classes

TOOLS = [tool for tool in tool_classes() if tool.__module__.split(".")[-2] != "setup"]
every_tool = pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.__name__.lower())


def function_of(tool):
    group, name = tool.__module__.split(".")[-2:]
    return getattr(importlib.import_module(f"urbimetry.core.{group}"), name)


@every_tool
def test_a_tools_function_documents_each_argument_and_has_an_example(tool):
    function = function_of(tool)
    text = inspect.getdoc(function)
    shared = {"progress", "seed"} | {d.name for d in declared_in(tool) if isinstance(d, Settings)}
    described = set(re.findall(r"(?m)^    (\w+): ", text))
    assert described - shared == set(inspect.signature(function).parameters) - shared
    assert ">>>" in text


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


@every_tool
def test_the_dialog_and_the_function_offer_the_same_options(tool):
    hints = typing.get_type_hints(function_of(tool))
    for hint in list(hints.values()):
        hints |= typing.get_type_hints(hint) if dataclasses.is_dataclass(hint) else {}
    for declaration in tool.declarations():
        if isinstance(declaration, Choice) and declaration.name.lower() in hints:
            assert set(declaration.options) == set(typing.get_args(hints[declaration.name.lower()]))
