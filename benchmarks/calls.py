"""The ways in which users call a tool."""

import json
import os
import subprocess
import tempfile
import time
from typing import Any

from qgis.core import (
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
)

from ..scripts.headless import run_as_tasks

Parameters = dict[str, Any]


class CancelWatch(QgsProcessingFeedback):
    """Finds the longest time for which a run does not look whether it was cancelled."""

    def __init__(self) -> None:
        super().__init__()
        self.longest, self._last = 0.0, time.perf_counter()

    def isCanceled(self) -> bool:
        now = time.perf_counter()
        self.longest, self._last = max(self.longest, now - self._last), now
        return False


def from_script(name: str, parameters: Parameters) -> float:
    """Returns the longest that a cancel would have waited."""
    import processing

    watch = CancelWatch()
    processing.run(name, parameters, feedback=watch)
    watch.isCanceled()
    return watch.longest


def in_batch(name: str, parameters: Parameters) -> None:
    """Batch mode runs each row as a background task, as the toolbox runs a tool."""
    run_as_tasks([(name, parameters)], QgsProcessingFeedback())


def in_model(name: str, parameters: Parameters) -> None:
    import processing

    child = QgsProcessingModelChildAlgorithm(name)
    child.setChildId("step")
    outputs: dict[str | None, QgsProcessingModelOutput] = {}
    for key, value in parameters.items():
        if child.algorithm().parameterDefinition(key).isDestination():
            outputs[key] = QgsProcessingModelOutput(key, key)
            outputs[key].setChildOutputName(key)
            outputs[key].setDefaultValue(value)
        else:
            child.addParameterSources(
                key, [QgsProcessingModelChildParameterSource.fromStaticValue(value)]
            )
    child.setModelOutputs(outputs)
    model = QgsProcessingModelAlgorithm("bench")
    model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    processing.run(
        model, {o.name(): o.defaultValue() for o in model.destinationParameterDefinitions()}
    )


def from_command_line(name: str, parameters: Parameters, **environment: str) -> None:
    subprocess.run(
        ["qgis_process", "run", name, "-"],
        input=json.dumps({"inputs": parameters}),
        env=os.environ | environment,
        text=True,
        check=True,
        capture_output=True,
    )


def for_the_first_time(name: str, parameters: Parameters) -> None:
    """From the command line, with every kernel still to be compiled."""
    with tempfile.TemporaryDirectory() as empty:
        from_command_line(name, parameters, NUMBA_CACHE_DIR=empty)
