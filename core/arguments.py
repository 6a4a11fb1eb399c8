"""Checks on the arguments that a script passes. In a dialog, QGIS makes the same ones."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from numbers import Integral, Real
from types import UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    ParamSpec,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from .errors import InputError
from .within import Within

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_hints = functools.cache(functools.partial(get_type_hints, include_extras=True))


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Refuse an argument that does not fit its type hint, or a number outside its range.

    A mistyped option would otherwise pass for another, in silence. A whole number may stand for
    text, such as the name of a class.
    """
    signature = inspect.signature(function)

    @functools.wraps(function)
    def with_checks(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        call = signature.bind(*args, **kwargs)
        for name, value in call.arguments.items():
            hint = _hints(function)[name]
            if hint is str and isinstance(value, Integral):
                call.arguments[name] = value = str(value)
            _check(name, value, hint)
        return function(*call.args, **call.kwargs)

    return with_checks


def _check(name: str, value: Any, hint: Any) -> None:
    hint, within = get_args(hint) if get_origin(hint) is Annotated else (hint, Within())
    if not _fits(value, hint):
        is_short = isinstance(value, str | Real | list | tuple) and len(repr(value)) < 80
        given = repr(value) if is_short else f"of the type {type(value).__name__}"
        raise InputError(f"{name} is {given}, but takes {_described(hint)}.")
    if isinstance(value, Real) and not within.holds(float(value)):
        raise InputError(f"{name} is {value}. Give a number {within}.")
    if isinstance(hint, type) and dataclasses.is_dataclass(hint) and _is_settings(hint):
        for field, field_hint in _hints(hint).items():
            _check(field, getattr(value, field), field_hint)


def _is_settings(dataclass: type) -> bool:
    return all(field.default is not dataclasses.MISSING for field in dataclasses.fields(dataclass))


def _fits(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if origin is Literal:
        return isinstance(value, str) and value in parts
    if origin in (Sequence, tuple, np.ndarray):
        is_list = isinstance(value, Collection) and not isinstance(value, str | Mapping)
        return is_list and (origin is not Sequence or all(_fits(each, parts[0]) for each in value))
    if origin is bool:
        return isinstance(value, bool | np.bool_)
    if origin in (int, float):
        return isinstance(value, Integral if origin is int else Real)
    return not isinstance(origin, type) or isinstance(value, origin)


def _described(hint: Any) -> str:
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(_described(part) for part in parts if part is not type(None))
    if origin is Literal:
        return f"one of {', '.join(map(repr, parts))}"
    if origin is Sequence:
        return "a list of " + re.sub(r"^a list", "lists", _described(parts[0]))
    names = {str: "text", int: "a whole number", float: "a number", bool: "True or False"}
    return names.get(origin, origin.__name__)
