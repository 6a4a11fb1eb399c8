"""QGIS with Processing and the plugin, and no window."""

import atexit
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsCoordinateTransform,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)
from qgis.PyQt.QtCore import QEventLoop

from ..plugin import Plugin


@cache
def start_qgis() -> tuple[QgsApplication, Plugin]:
    """The cache also keeps both objects alive."""
    application = QgsApplication([], True)
    application.initQgis()
    from processing.core.Processing import Processing

    Processing.initialize()
    plugin = Plugin()
    plugin.initProcessing()
    return application, plugin


def run_as_tasks(
    runs: Sequence[tuple[str, dict[str, Any]]], feedback: QgsProcessingFeedback
) -> list[tuple[dict[str, Any], QgsProcessingContext]]:
    """Algorithms side by side in the background, as the toolbox runs them."""
    # Transforms that a task left in QGIS's cache crash an exit that does not go through QGIS.
    atexit.register(QgsCoordinateTransform.invalidateCache)
    loop, contexts, tasks = QEventLoop(), [], []
    outcomes: dict[int, Any] = {}

    def finished(number: int, succeeded: bool, results: dict[str, Any]) -> None:
        outcomes[number] = results if succeeded else None
        if len(outcomes) == len(runs):
            loop.quit()

    for number, (name, parameters) in enumerate(runs):
        contexts.append(QgsProcessingContext())
        contexts[-1].setProject(QgsProject.instance())
        algorithm = QgsApplication.processingRegistry().algorithmById(name)
        tasks.append(QgsProcessingAlgRunnerTask(algorithm, parameters, contexts[-1], feedback))
        tasks[-1].executed.connect(partial(finished, number))
        QgsApplication.taskManager().addTask(tasks[-1])
    loop.exec()
    if None in outcomes.values():
        raise RuntimeError(feedback.textLog())
    return [(outcomes[number], context) for number, context in enumerate(contexts)]
