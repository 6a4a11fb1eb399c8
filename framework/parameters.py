"""Settings that a tool can declare: numbers, choices, text and files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ..core.errors import InputError
from ..core.exports import Keyword
from ..core.within import Within
from .declarations import Declaration
from .tool import Tool

if TYPE_CHECKING:
    from .job import Job

Value = TypeVar("Value")
Key = TypeVar("Key")

MODEL_FILES = "Urbimetry models (*.urbimodel)"


class Parameter(Declaration[Value]):
    is_optional = False
    is_setting = True
    default: Any = None
    within = Within()
    """Both are for a parameter that `core` does not have."""

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        raise NotImplementedError

    def read(self, job: Job) -> Value:
        raise NotImplementedError

    def shown(self, value: Value) -> str:
        """The value as a report lists it."""
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)

    def keyword_in(self, tool: Tool) -> Keyword:
        return tool.core_keywords().get(self.name.lower(), Keyword(within=self.within))

    def add_to(self, tool: Tool) -> None:
        default, within = self.keyword_in(tool)
        definition = self.define(self.default if default is None else default)
        if isinstance(definition, QgsProcessingParameterNumber):
            definition.setMinimum(within.least)
            definition.setMaximum(min(within.most, definition.maximum()))
        definition.setHelp(escape(self.help))
        if self.is_optional:
            definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Optional)
        if self.is_advanced:
            definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Advanced)
        tool.addParameter(definition)

    def resolve(self, job: Job) -> Value:
        if job.is_given(self.name):
            return self.read(job)
        if self.is_optional:
            return cast(Value, None)
        if job.definition(self.name).defaultValue() is None:  # a model passes this on unchecked
            raise InputError(f"'{self.label}' ({self.name}) needs a value.")
        return self.read(job)


class ListParameter(Parameter[list[Value]]):
    """Its value is a list, empty where nothing is given."""

    def __init__(self, label: str, help: str, *, required: bool = True) -> None:
        super().__init__(label, help)
        self.is_optional = not required

    def resolve(self, job: Job) -> list[Value]:
        return super().resolve(job) or []


def optional(parameter: Parameter[Value]) -> Parameter[Value | None]:
    """May be left empty, and is then None."""
    parameter.is_optional = True
    return cast("Parameter[Value | None]", parameter)


def advanced(parameter: Parameter[Value]) -> Parameter[Value]:
    parameter.is_advanced = True
    return parameter


class Number(Parameter[float]):
    """Put the unit in the label."""

    def __init__(
        self, label: str, help: str, default: float | None = None, within: Within = Within()
    ) -> None:
        super().__init__(label, help)
        self.default, self.within = default, within

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        kind = Qgis.ProcessingNumberParameterType.Double
        definition = QgsProcessingParameterNumber(self.name, self.label, kind, default)
        if default:  # QGIS would show 500.000000
            decimals = len(f"{default:g}".partition(".")[2])
            definition.setMetadata({"widget_wrapper": {"decimals": max(2, decimals + 1)}})
        return definition

    def read(self, job: Job) -> float:
        value = job.tool.parameterAsDouble(job.parameters, self.name, job.context)
        if not (within := self.keyword_in(job.tool).within).holds(value):
            raise InputError(f"'{self.label}' ({self.name}) is {value:g}. Give a number {within}.")
        return value

    def shown(self, value: float) -> str:
        return f"{value:.10g}"


class Integer(Parameter[int]):
    def __init__(self, label: str, help: str, default: int | None = None) -> None:
        super().__init__(label, help)
        self.default = default

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        kind = Qgis.ProcessingNumberParameterType.Integer
        return QgsProcessingParameterNumber(
            self.name, self.label, kind, default, maxValue=2**31 - 1
        )

    def read(self, job: Job) -> int:
        return job.tool.parameterAsInt(job.parameters, self.name, job.context)


def seed(default: int = 0) -> Parameter[int]:
    explanation = "The same seed and inputs give the same result."
    return advanced(Integer("Random seed", explanation, default))


class Switch(Parameter[bool]):
    def __init__(self, label: str, help: str, default: bool = False) -> None:
        super().__init__(label, help)
        self.default = default

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterBoolean(self.name, self.label, bool(default))

    def read(self, job: Job) -> bool:
        return job.tool.parameterAsBoolean(job.parameters, self.name, job.context)

    def shown(self, value: bool) -> str:
        return "Yes" if value else "No"


class Choice(Parameter[Key], Generic[Key]):
    """One of the keys of `options`, whose values are the labels. By default the first."""

    def __init__(
        self, label: str, help: str, options: Mapping[Key, str], default: Key | None = None
    ) -> None:
        super().__init__(label, help)
        self.options = options
        self.default = default

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        index = 0 if default is None else list(self.options).index(default)
        return QgsProcessingParameterEnum(
            self.name, self.label, list(self.options.values()), defaultValue=index
        )

    def read(self, job: Job) -> Key:
        return list(self.options)[job.tool.parameterAsEnum(job.parameters, self.name, job.context)]

    def shown(self, value: Key) -> str:
        return self.options[value]


class Choices(ListParameter[Key], Generic[Key]):
    """Several of the keys of `options`; by default all."""

    def __init__(self, label: str, help: str, options: Mapping[Key, str]) -> None:
        super().__init__(label, help)
        self.options = options

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        everything = list(range(len(self.options)))
        return QgsProcessingParameterEnum(
            self.name, self.label, list(self.options.values()), True, everything
        )

    def read(self, job: Job) -> list[Key]:
        chosen = job.tool.parameterAsEnums(job.parameters, self.name, job.context)
        return [key for index, key in enumerate(self.options) if index in chosen]

    def shown(self, value: list[Key]) -> str:
        return ", ".join(self.options[key] for key in value)


class Text(Parameter[str]):
    """Empty text where nothing is given, unless `required`."""

    def __init__(
        self,
        label: str,
        help: str,
        default: str = "",
        *,
        required: bool = False,
        lines: bool = False,
    ) -> None:
        super().__init__(label, help)
        self.default, self.lines, self.is_optional = default, lines, not required

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterString(self.name, self.label, default or None, self.lines)

    def resolve(self, job: Job) -> str:
        return job.tool.parameterAsString(job.parameters, self.name, job.context).strip()

    def shown(self, value: str) -> str:
        return "; ".join(value.splitlines())


class Matrix(ListParameter[list[str]]):
    """A small table typed into the dialog."""

    def __init__(self, label: str, help: str, headers: Sequence[str]) -> None:
        super().__init__(label, help, required=False)
        self.headers = headers

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterMatrix(self.name, self.label, 1, False, self.headers)

    def read(self, job: Job) -> list[list[str]]:
        matrix = job.tool.parameterAsMatrix(job.parameters, self.name, job.context)
        cells = [_as_typed(cell) for cell in matrix]
        width = len(self.headers)
        if len(cells) % width and any(cells):
            raise InputError(
                f"Each row of '{self.label}' ({self.name}) needs {width} values: "
                f"{', '.join(self.headers)}."
            )
        rows = [cells[start : start + width] for start in range(0, len(cells), width)]
        return [row for row in rows if any(row)]

    def shown(self, value: list[list[str]]) -> str:
        return "; ".join(", ".join(row) for row in value)


class File(Parameter[Path]):
    is_setting = False

    def __init__(self, label: str, help: str, kinds: str) -> None:
        super().__init__(label, help)
        self.kinds = kinds

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        # With *.* QGIS would refuse the path of a folder.
        return QgsProcessingParameterFile(
            self.name, self.label, fileFilter=f"{self.kinds};;All files (*)"
        )

    def read(self, job: Job) -> Path:
        path = Path(job.tool.parameterAsFile(job.parameters, self.name, job.context))
        if not path.exists():
            raise InputError(
                f"'{self.label}' ({self.name}): '{path}' does not exist. Check the path."
            )
        job.protect_file(path.name, path)
        return path

    def shown(self, value: Path) -> str:
        return value.name


def _as_typed(cell: object) -> str:
    """QGIS turns a table given as one string into floats where it can: 1 arrives as 1.0."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return str(cell).strip() if cell or cell == 0 else ""


def named(name: str, parameter: Parameter[Any]) -> Parameter[Any]:
    """For a companion, which no class body names."""
    parameter.name = name
    return parameter
