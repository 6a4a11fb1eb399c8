"""What a tool's class body is made of: inputs, outputs, and sets of them that tools share."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from copy import copy
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, overload

from ..core.exports import Keyword, keywords_of

if TYPE_CHECKING:
    from .job import Job
    from .tool import Tool

Value = TypeVar("Value")


class Declaration(Generic[Value]):
    """An input or output, declared in a tool's class. Read from a running tool, it is the value."""

    is_output = False
    is_advanced = False
    is_setting = False
    """Whether its value can go to a function of `core` as it is."""
    field_of = ""
    """The layer parameter whose fields it names, if it does."""

    def __init__(self, label: str, help: str = "") -> None:
        self.label, self.help, self.name = label, help, ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, tool: None, owner: type) -> Declaration[Value]: ...
    @overload
    def __get__(self, tool: object, owner: type) -> Value: ...
    def __get__(self, tool: Any, owner: type) -> Any:
        return self if tool is None or tool.job is None else tool.job.value(self)

    def companions(self) -> list[Declaration[Any]]:
        """Further declarations that come with this one."""
        return []

    def add_to(self, tool: Tool) -> None:
        raise NotImplementedError

    def resolve(self, job: Job) -> Value:
        raise NotImplementedError


class ParameterSet(Declaration[Any]):
    """Parameters that several tools share. They stand in a dialog where the set is declared.

    Read from a running tool, it is the set itself, with the values of its parameters.
    """

    job: Job

    def __init__(self) -> None:
        super().__init__("")

    def __get__(self, tool: Any, owner: type) -> Self:
        return super().__get__(tool, owner)

    def resolve(self, job: Job) -> Self:
        running = copy(self)  # the declared one serves every run at once
        running.job = job
        return running


class Settings(Declaration[Any]):
    """Parameters that are the fields, in capitals, of a dataclass that a group of `core` exports.

    Read from a running tool, it is that dataclass.
    """

    is_setting = True
    dataclass: ClassVar[str]
    """As in "transit.Periods". By name, as importing it would import NumPy."""

    def __init__(self) -> None:
        super().__init__("")

    def keywords(self) -> dict[str, Keyword]:
        return keywords_of(*self.dataclass.split("."))

    def resolve(self, job: Job) -> Any:
        fields = {each.name.lower(): job.value(each) for each in declared_in(type(self))}
        group, name = self.dataclass.split(".")
        return getattr(importlib.import_module(f"..core.{group}", __package__), name)(**fields)


def declared_in(owner: type) -> Iterator[Declaration[Any]]:
    """In the order of the class body. A set comes before its members."""
    for member in vars(owner).values():
        if isinstance(member, Declaration):
            yield member
            yield from member.companions()
            if is_set(member):
                yield from declared_in(type(member))


def is_set(declaration: Declaration[Any]) -> bool:
    return isinstance(declaration, ParameterSet | Settings)
