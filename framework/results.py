"""What a running tool writes numbers, files, models and reports to."""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec

from qgis.core import QgsProcessingContext

from ..core.model_file import save_model
from ..layers.writing.destination import Destination
from ..layers.writing.loaded import in_its_thread, layers_showing, reopen
from .parameters import Parameter

if TYPE_CHECKING:
    from ..reports.page import Report
    from .job import Job

Arguments = ParamSpec("Arguments")


class Result:
    destination: Destination | None = None
    has_replaced = False
    """Whether the run wrote over something that was there."""

    def complete(self) -> None:
        """Finish the draft, once the tool's own work is done."""
        self.has_replaced = self.destination is not None and self.destination.path.exists()

    def commit(self) -> str | float | None:
        """Once the draft is in its place: the value that QGIS passes on."""
        if self.destination is None or not self.destination.has_draft:
            return None
        return str(self.destination.path)

    def discard(self) -> None:
        if self.destination is not None:
            self.destination.discard()

    def release(self) -> None:
        """Let go of the run."""
        vars(self).pop("job", None)

    def reopen_layers(self, context: QgsProcessingContext) -> None:
        """Those that were loaded from what the run wrote over."""
        if self.has_replaced and self.destination is not None:
            for layer in layers_showing(self.destination, context):
                in_its_thread(layer, reopen)

    def style_if_open(self, context: QgsProcessingContext) -> None:
        """Style the layer that the user is about to see."""


class NumberResult(Result):
    value: float | None = None

    def set(self, value: float | None) -> None:
        if value is not None and math.isfinite(value):
            self.value = value if isinstance(value, int) else float(value)

    def commit(self) -> float | None:
        return self.value


class FileResult(Result):
    def __init__(self, job: Job, name: str) -> None:
        self.job = job
        path = job.is_given(name) and job.tool.parameterAsFileOutput(
            job.parameters, name, job.context
        )
        self.destination = Destination(Path(path)) if path else None

    @property
    def wanted(self) -> bool:
        return self.destination is not None

    def write_with(self, save: Callable[[Path], object]) -> None:
        if self.destination is not None:
            save(self.destination.draft)


class ModelResult(FileResult):
    def write(self, model: object) -> None:
        self.write_with(lambda path: save_model(model, path))


class ReportResult(FileResult):
    _fill: Callable[[Report], None] | None = None

    def write(
        self,
        fill: Callable[Concatenate[Report, Arguments], None],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> None:
        """`fill(report, ...)` is called only if the report is wanted."""
        self._fill = lambda report: fill(report, *args, **kwargs)

    def complete(self) -> None:
        super().complete()
        fill, self._fill = self._fill, None
        if fill is None or self.destination is None:
            return
        from ..reports.page import render

        tool = self.job.tool
        page = render(tool.title, fill, self._settings(), tool.studies, self.job.progress)
        self.destination.draft.write_text(page, encoding="utf-8")

    def release(self) -> None:
        super().release()
        self._fill = None

    def _settings(self) -> dict[str, str]:
        values = {
            p: self.job.value(p) for p in self.job.tool.declarations() if isinstance(p, Parameter)
        }
        return {
            p.label: p.shown(value) for p, value in values.items() if value not in (None, "", [])
        }
