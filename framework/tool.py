"""The base of every tool: the dialog from its declarations, and the frame around its work."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from qgis.core import (  # type: ignore[attr-defined]  # the stubs lack the exception
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtGui import QIcon

from ..core.errors import Cancelled, InputError
from ..core.exports import Keyword, keywords_of
from ..core.libraries import import_problem, outdated
from ..core.requirements import LIBRARIES
from .declarations import Declaration, Settings, declared_in, is_set
from .help import as_html, summary

if TYPE_CHECKING:
    from ..core.progress import Progress
    from ..layers.space import Located, Space
    from .job import Job

ICONS = Path(__file__).parents[1] / "resources" / "icons"


class Tool(QgsProcessingAlgorithm):
    """A subclass's name, in lower case, is the tool's id, and its docstring is the help.

    The tool in `algorithms/<group>/<name>.py` adapts the function `core.<group>.<name>`. A
    parameter named like one of that function's keywords, in capitals, takes its default and
    range from there.
    """

    title: ClassVar[str]
    studies: ClassVar[tuple[str, ...]] = ()
    keywords: ClassVar[str] = ""
    """Comma-separated words by which the toolbox's search also finds the tool."""
    job: Job | None = None
    _update_open_layers: Callable[[QgsProcessingContext], None] | None = None

    def execute(self) -> None:
        """Read the inputs, call `core`, write the outputs."""
        raise NotImplementedError

    @property
    def progress(self) -> Progress:
        return self._running_job.progress

    @property
    def settings(self) -> dict[str, Any]:
        """The keyword arguments for the tool's function, other than its tables and rasters."""
        keywords = self._function_keywords()
        return {
            declaration.name.lower(): self._running_job.value(declaration)
            for declaration in declared_in(type(self))
            if declaration.is_setting and declaration.name.lower() in keywords
        }

    def named_fields(self, layer: str) -> list[str]:
        """Every field of this layer that a parameter names."""
        names: list[str] = []
        for declaration in self.declarations():
            if declaration.field_of == layer and (value := self._running_job.value(declaration)):
                names += [value] if isinstance(value, str) else value
        return names

    def use_plane(self, space: Space, crs: str) -> None:
        """For results that lie on another plane than `project` gives, to be written in `crs`."""
        self._running_job.space, self._running_job.crs = space, crs

    def project(self, *inputs: Located | None, allow_no_crs: bool = False) -> Space:
        """Put these tables and rasters on one plane in metres. Outputs take the first one's CRS."""
        return self._running_job.project(inputs, allow_no_crs)

    @classmethod
    def declarations(cls) -> list[Declaration[Any]]:
        """In the dialog's order: as in the class body, with the advanced and then outputs last."""
        found = {each.name: each for each in declared_in(cls) if not is_set(each)}
        return sorted(found.values(), key=lambda entry: (entry.is_output, entry.is_advanced))

    @classmethod
    @cache
    def core_keywords(cls) -> dict[str, Keyword]:
        """Those of its function, and the fields of the dataclasses that its `Settings` fill."""
        found = dict(cls._function_keywords())
        for declaration in declared_in(cls):
            if isinstance(declaration, Settings):
                found |= declaration.keywords()
        return found

    @classmethod
    def _function_keywords(cls) -> dict[str, Keyword]:
        group, function = cls.__module__.split(".")[-2:]
        return keywords_of(group, function)

    @property
    def _running_job(self) -> Job:
        if self.job is None:
            raise RuntimeError("The tool is not running.")
        return self.job

    def initAlgorithm(self, configuration: dict[Any, Any] | None = None) -> None:
        for declaration in self.declarations():
            declaration.add_to(self)

    def checkParameterValues(
        self, parameters: dict[Any, Any], context: QgsProcessingContext
    ) -> tuple[bool, str | None]:
        """QGIS says "not found" also of a file that is there but that it cannot open."""
        fine, problem = super().checkParameterValues(parameters, context)
        for value in () if fine else parameters.values():
            if (
                isinstance(value, str)
                and f"{value} not found" in str(problem)
                and Path(value).is_file()
            ):
                problem = f"'{value}' is empty, damaged, or of a kind that QGIS does not open."
                if Path(value).suffix.lower() in (".dat", ".txt", ".prn", ""):
                    problem += (
                        " If it is a table, end its name in .csv, whatever separates its values."
                    )
        return fine, problem

    def processAlgorithm(
        self,
        parameters: dict[Any, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> dict[str, Any]:
        if advice := outdated(each for each in LIBRARIES if each.needed_by == "most tools"):
            raise QgsProcessingException("\n".join(advice))
        try:
            from .job import Job

            self.job = Job(self, parameters, context, feedback)
            return self.job.run()
        except Cancelled:
            raise QgsProcessingException("Cancelled. Nothing was written.") from None
        except InputError as error:
            raise QgsProcessingException(str(error)) from None
        except MemoryError:
            raise QgsProcessingException(
                "The computer ran out of memory. Use a smaller area, larger cells or fewer rows."
            ) from None
        except Exception as error:
            in_use = (each for each in LIBRARIES if each.module in sys.modules)
            if problem := import_problem(error) or "\n".join(outdated(in_use)):
                raise QgsProcessingException(problem) from None
            raise
        finally:
            self._update_open_layers, self.job = self.job.release() if self.job else None, None

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        if self._update_open_layers is not None:
            self._update_open_layers(context)
            self._update_open_layers = None
        return {}

    def createInstance(self) -> Tool:
        return type(self)()

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return self.title

    def groupId(self) -> str:
        return type(self).__module__.split(".")[-2]

    def group(self) -> str:
        return str(sys.modules[type(self).__module__.rpartition(".")[0]].GROUP)

    def tags(self) -> list[str]:
        return [word.strip() for word in self.keywords.split(",") if word]

    def shortDescription(self) -> str:
        return summary(self)

    def shortHelpString(self) -> str:
        return as_html(self)

    def svgIconPath(self) -> str:
        return str(ICONS / f"{self.groupId()}.svg")

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())
