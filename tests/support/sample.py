"""The sample city of a test run, and each tool's usual run on it."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import cases
from support import algorithm, run

SIZE = 0.25


@dataclass(frozen=True)
class Case:
    """A quick, typical run of one tool, which the contract test then varies."""

    tool: str
    inputs: Callable[["Sample"], dict]
    extends: dict[str, str] = field(default_factory=dict)
    """Each output that passes an input's features through, and that input."""
    varies: tuple[str, ...] = ()
    """Fields that measure the run itself, such as time taken."""
    follows_row_order: str = ""
    """Why another order of the rows gives another result, if it must."""
    refuses_holes: str = ""
    """The error, where a feature with missing values or geometry must be one."""


@dataclass(frozen=True)
class TooLarge:
    """Input past a stated limit, which must be refused before it takes time or memory."""

    tool: str
    message: str
    """A pattern that the error matches."""
    changes: Callable[["Sample", Path], dict]
    """To the inputs of the tool's case, given the city and a folder for files."""


def declared(name):
    """The entries of the lists of this name in `cases/`."""
    modules = (
        importlib.import_module(f"cases.{m.name}") for m in pkgutil.iter_modules(cases.__path__)
    )
    return [entry for module in modules for entry in getattr(module, name, [])]


@cache
def all_cases():
    return {case.tool: case for case in declared("CASES")}


def output_files(tool, folder):
    """A file in the folder for every output of the tool."""
    endings = {"sink": ".gpkg", "folderDestination": ""}
    return {
        output.name(): str(folder / output.name())
        + endings.get(output.type(), f".{output.defaultFileExtension()}")
        for output in algorithm(tool).destinationParameterDefinitions()
    }


class Sample:
    def __init__(self, folder, size=SIZE):
        self.folder, self._results = folder, {}
        run("sampledata", SIZE=size, OUTPUT=folder / "city")

    def __truediv__(self, name):
        return str(self.folder / "city" / name)

    def result(self, tool):
        """The saved outputs of a tool's case, as input to the next tool."""
        if tool not in self._results:
            (self.folder / tool).mkdir(exist_ok=True)
            inputs = all_cases()[tool].inputs(self)
            self._results[tool] = run(tool, **inputs, **output_files(tool, self.folder / tool))
        return self._results[tool]
