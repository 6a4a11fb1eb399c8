"""Outputs that a tool can declare. Read from a running tool, each is a result to write to."""

from __future__ import annotations

from collections.abc import Mapping
from html import escape
from typing import TYPE_CHECKING, Literal, TypeVar

from qgis.core import (
    Qgis,
    QgsProcessingDestinationParameter,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterRasterDestination,
)

from .declarations import Declaration
from .parameters import MODEL_FILES
from .tool import Tool

if TYPE_CHECKING:
    from .job import Job
    from .layer_results import VectorResult
    from .raster_results import RasterResult
    from .results import FileResult, ModelResult, NumberResult, ReportResult

Value = TypeVar("Value")

Made = Literal["always", "unless skipped", "on request"]
"""A script that does not name an output skips it; the dialog fills in all but those on request."""


class Output(Declaration[Value]):
    is_output = True

    def __init__(self, label: str, help: str, made: Made = "always") -> None:
        super().__init__(label, help)
        self.made = made

    def define(self) -> QgsProcessingDestinationParameter:
        raise NotImplementedError

    def add_to(self, tool: Tool) -> None:
        definition = self.define()
        definition.setHelp(escape(self.help))
        definition.setCreateByDefault(self.made != "on request")
        if self.made != "always":
            definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Optional)
        tool.addParameter(definition)


class VectorOutput(Output["VectorResult"]):
    """`fields` gives each new field's alias. In `{"share_<class>": "Share of <class>"}` the part
    in angle brackets stands for any text."""

    def __init__(
        self,
        label: str,
        help: str,
        kind: Qgis.ProcessingSourceType,
        fields: Mapping[str, str],
        made: Made = "always",
    ) -> None:
        listing = "; ".join(f"{name}: {alias}" for name, alias in fields.items())
        super().__init__(label, f"{help} Fields: {listing}." if fields else help, made)
        self.kind, self.fields = kind, fields

    def define(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterFeatureSink(self.name, self.label, self.kind)

    def resolve(self, job: Job) -> VectorResult:
        from .layer_results import VectorResult

        return VectorResult(job, self.name, self.fields, self.kind)


class RasterOutput(Output["RasterResult"]):
    def define(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterRasterDestination(self.name, self.label)

    def resolve(self, job: Job) -> RasterResult:
        from .raster_results import RasterResult

        return RasterResult(job, self.name)


class FileOutput(Output["FileResult"]):
    def __init__(self, label: str, help: str, kinds: str, made: Made = "on request") -> None:
        super().__init__(label, help, made)
        self.kinds = kinds

    def define(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterFileDestination(self.name, self.label, self.kinds)

    def resolve(self, job: Job) -> FileResult:
        from .results import FileResult

        return FileResult(job, self.name)


class FolderOutput(Output["FileResult"]):
    def define(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterFolderDestination(self.name, self.label)

    def resolve(self, job: Job) -> FileResult:
        from .results import FileResult

        return FileResult(job, self.name)


class ModelOutput(Output["ModelResult"]):
    def __init__(self, help: str) -> None:
        super().__init__("Model file", help, "unless skipped")

    def define(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterFileDestination(self.name, self.label, MODEL_FILES)

    def resolve(self, job: Job) -> ModelResult:
        from .results import ModelResult

        return ModelResult(job, self.name)


class ReportOutput(Output["ReportResult"]):
    def __init__(self, help: str) -> None:
        super().__init__("Report", help, "unless skipped")

    def define(self) -> QgsProcessingDestinationParameter:
        return QgsProcessingParameterFileDestination(self.name, self.label, "HTML files (*.html)")

    def resolve(self, job: Job) -> ReportResult:
        from .results import ReportResult

        return ReportResult(job, self.name)


class NumberOutput(Declaration["NumberResult"]):
    is_output = True

    def add_to(self, tool: Tool) -> None:
        tool.addOutput(QgsProcessingOutputNumber(self.name, self.label))

    def resolve(self, job: Job) -> NumberResult:
        from .results import NumberResult

        return NumberResult()
