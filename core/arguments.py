"""Checks on the settings that a script passes. In a dialog, QGIS makes the same ones."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal, ParamSpec, TypeVar, get_args, get_origin, get_type_hints

from .errors import InputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_hints = functools.cache(get_type_hints)


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Refuse a keyword that is not among its options, or a number below zero, by the type hints.

    A mistyped option would otherwise pass for another, in silence.
    """

    @functools.wraps(function)
    def with_checks(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        for name, value in kwargs.items():
            _check(name, value, _hints(function).get(name))
        return function(*args, **kwargs)

    return with_checks


def _check(name: str, value: Any, hint: Any) -> None:
    if get_origin(hint) is Literal and value not in get_args(hint):
        options = ", ".join(map(repr, get_args(hint)))
        raise InputError(f"{name} is {value!r}. Choose one of {options}.")
    if hint in (int, float, int | None, float | None) and value is not None and not value >= 0:
        raise InputError(f"{name} is {value}. Give a number of 0 or more.")
    if get_origin(hint) is Sequence:
        if isinstance(value, str):
            raise InputError(f"{name} takes a list, as in [{value!r}].")
        for each in value:
            _check(name, each, get_args(hint)[0])
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        for field, field_hint in _hints(hint).items():
            _check(field, getattr(value, field), field_hint)
