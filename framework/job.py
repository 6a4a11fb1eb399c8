"""One run of a tool: its values, and its outputs from draft to finished file."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from osgeo import gdal, ogr, osr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
    QgsVectorLayer,
)

from ..core.errors import InputError
from ..core.progress import Progress
from ..layers.layer_table import LayerTable
from ..layers.opening import OPENING_LAYERS
from ..layers.reading.raster_reader import RasterInput
from ..layers.reading.sources import file_behind, files_read_through
from ..layers.space import Located, Space, working_space
from ..layers.writing.destination import Destination
from ..layers.writing.drafts import remove_abandoned_drafts
from ..layers.writing.loaded import layers_showing
from ..layers.writing.publishing import published
from .declarations import declared_in

if TYPE_CHECKING:
    from .declarations import Declaration
    from .results import Result
    from .tool import Tool

Value = TypeVar("Value")


class Job:
    def __init__(
        self,
        tool: Tool,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> None:
        self.tool, self.parameters, self.context = tool, parameters, context
        self._whole = Progress(feedback)
        self.progress = self._whole.part(0.02, 0.95)
        self.quiet_progress = self.progress.part(0, 0)
        """For reading and writing, which log and cancel but do not move the bar."""
        self.space, self.crs = Space(""), ""
        """The plane in which the tool measures, and the CRS of its outputs."""
        self._thread = threading.get_ident()
        self._values: dict[str, Any] = {}
        self._sources: list[tuple[str, Destination]] = []
        self._results: dict[str, Result] = {}

    def value(self, declaration: Declaration[Value]) -> Value:
        if declaration.name not in self._values:
            self._values[declaration.name] = declaration.resolve(self)
        value: Value = self._values[declaration.name]
        return value

    def definition(self, name: str) -> QgsProcessingParameterDefinition:
        return cast(QgsProcessingParameterDefinition, self.tool.parameterDefinition(name))

    def is_given(self, name: str) -> bool:
        value = self.parameters.get(name, self.definition(name).defaultValue())
        return isinstance(value, int | float) or bool(value)

    def project(self, inputs: Sequence[Located | None], allow_no_crs: bool = False) -> Space:
        given = [each for each in inputs if each is not None]
        if not given:
            return self.space
        self.space = working_space(given, self.progress, allow_no_crs=allow_no_crs)
        self.crs = given[0].crs
        for each in given:
            if isinstance(each, LayerTable | RasterInput):
                each.space = self.space
        return self.space

    def protect(self, layer: QgsMapLayer) -> None:
        """Remember where an input is stored, so that no output replaces it."""
        path, layer_name = file_behind(layer)
        if path is not None:
            self.protect_file(layer.name(), path, layer_name)
            for file in files_read_through(path):
                self.protect_file(layer.name(), file)
        for join in layer.vectorJoins() if isinstance(layer, QgsVectorLayer) else ():
            if joined := join.joinLayer():
                self.protect(joined)

    def protect_file(self, name: str, path: Path, layer_name: str = "") -> None:
        self._sources.append((name, Destination.of_input(path, layer_name)))

    def run(self) -> dict[str, Any]:
        with gdal.ExceptionMgr(), ogr.ExceptionMgr(), osr.ExceptionMgr():
            try:
                remove_abandoned_drafts()
                self._prepare()
                self.tool.execute()
                return self._finish()
            except OSError as error:
                raise InputError(f"A file could not be read or written: {error}") from error
            except RuntimeError as error:
                if not _raised_by_gdal(error):
                    raise
                raise InputError(f"A file could not be read or written: {error}") from error
            finally:
                self._values.clear()  # closes the inputs
                for result in self._results.values():
                    result.discard()

    def release(self) -> Callable[[QgsProcessingContext], None]:
        """End the run, and give what is left to do afterwards: bringing open layers up to date.

        No reference may lead back here. The garbage collector would free the context and its
        layers in whichever thread it ran, and that crashes QGIS.
        """
        results, self._results, thread = list(self._results.values()), {}, self._thread
        for result in results:
            result.release()

        def update_open_layers(context: QgsProcessingContext) -> None:
            if threading.get_ident() != thread:
                # QGIS caches the CRSs made in the task's thread, and they die with it.
                QgsCoordinateReferenceSystem.invalidateCache()
            for result in results:
                result.reopen_layers(context)
                result.style_if_open(context)

        return update_open_layers

    def _prepare(self) -> None:
        """Find what is wrong with the parameters before any long work starts."""
        for declaration in self.tool.declarations():
            with OPENING_LAYERS:
                value = self.value(declaration)
            if declaration.is_output:
                self._results[declaration.name] = value
        for declaration in declared_in(type(self.tool)):
            self.value(declaration)  # settings that belong together check each other
        taken = [(f"the input '{name}'", destination) for name, destination in self._sources]
        for name, result in self._results.items():
            if result.destination is None:
                continue
            for owner, destination in taken:
                if result.destination.would_replace(destination):
                    raise InputError(
                        f"{name} would overwrite {owner} in '{destination.path.name}'. "
                        "Save it under another name."
                    )
            result.destination.check_writable()
            self._require_no_edits(name, result.destination)
            taken.append((f"the output {name}", result.destination))
        self.progress.advance(0)

    def _require_no_edits(self, name: str, destination: Destination) -> None:
        for layer in layers_showing(destination, self.context):
            if layer.isEditable():
                raise InputError(
                    f"{name} would replace the layer '{layer.name()}', which is being edited. "
                    "Stop editing it, or save the output under another name."
                )

    def _finish(self) -> dict[str, Any]:
        for result in self._results.values():
            result.complete()
        self.progress.advance(1)
        destinations = (result.destination for result in self._results.values())
        drafts = [each for each in destinations if each and each.has_draft]
        with published(drafts, self.progress), OPENING_LAYERS:
            values = {name: result.commit() for name, result in self._results.items()}
        if self._whole.feedback is not None:
            self._whole.feedback.setProgress(100)
        return {name: value for name, value in values.items() if value is not None}


def _raised_by_gdal(error: RuntimeError) -> bool:
    trace = error.__traceback__
    while trace is not None and trace.tb_next is not None:
        trace = trace.tb_next
    return trace is not None and trace.tb_frame.f_globals["__name__"].startswith("osgeo")
