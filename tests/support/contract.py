"""What the tests over every tool share."""

import gc

import pytest
from qgis.core import (
    QgsFeatureRequest,
    QgsVectorLayer,
)

from support import algorithm
from support.sample import all_cases
from urbimetry.provider import tool_classes
from urbimetry.scripts import headless

TOOLS = [tool.__name__.lower() for tool in tool_classes()]
# It changes the QGIS profile and makes no layers, so it has tests of its own.
DATA_TOOLS = [tool for tool in TOOLS if tool != "installlibraries"]
every_tool = pytest.mark.parametrize(
    "tool", [pytest.param(tool, marks=pytest.mark.xdist_group(tool)) for tool in DATA_TOOLS]
)


def inputs_of(tool, city):
    return all_cases()[tool].inputs(city)


def given(tool, inputs, kind):
    return [
        p for p in algorithm(tool).parameterDefinitions() if p.type() == kind and p.name() in inputs
    ]


def in_memory(source):
    original = source if isinstance(source, QgsVectorLayer) else QgsVectorLayer(source)
    copy = original.materialize(QgsFeatureRequest())
    copy.setName("my layer")
    return copy


def run_as_tasks(runs, log):
    """Some crashes never show on the main thread."""
    gc.collect()  # or a task may free the layers in an earlier test's traceback
    return headless.run_as_tasks([(f"urbimetry:{tool}", inputs) for tool, inputs in runs], log)
