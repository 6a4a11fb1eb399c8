"""Arithmetic and conditions on fields, such as `cost / income` or `purpose = 'work'`.

Formulas travel in model files, so they are read by a closed grammar that can only calculate.
"""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError, listed
from ..tables.categories import match_labels
from ..tables.names import find_name

Values = Mapping[str, Floats | pd.Categorical]
"""By field: numbers, or labels for a field that is compared with text."""

MOST_CHARACTERS = 500
_TOKEN = re.compile(
    r"""(?P<field>"(?:[^"]|"")*")|(?P<text>'(?:[^']|'')*')|(?P<number>\d*\.?\d+(?:[eE][-+]?\d+)?)"""
    r"|(?P<word>\w+)(?P<call>(?=\s*\())?|(?P<sign><>|[<>!=]=|\S)"
)
_SIGNS = {"=": "==", "<>": "!=", "^": "**", "×": "*", "#": "?"}
_KEYWORDS = ("and", "or", "not", "in")
_FUNCTIONS = {"ln": np.log, "sqrt": np.sqrt, "exp": np.exp}
_ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
_CONDITIONS: dict[type, np.ufunc] = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
}

_Step = Callable[[Values], Any]


@dataclass(frozen=True)
class Formula:
    numbers: list[str]
    """The fields that it calculates with."""
    words: dict[str, list[str]]
    """The fields that it compares with text, and that text."""
    tested: set[str]
    """The fields that it compares with a number, and so may itself sort out the codes of."""
    _calculate: _Step

    @property
    def fields(self) -> list[str]:
        return [*self.numbers, *self.words]

    def __call__(self, values: Values, length: int) -> Floats:
        """NaN where a field is unknown. Complex numbers pass through, to carry a derivative."""
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._calculate(values), length)

    def check_classes(self, classes: Mapping[str, Sequence[str]], where: str) -> None:
        """A misspelt class would be a condition that never holds."""
        for name, labels in self.words.items():
            indices = match_labels(pd.Categorical(labels), classes[name])
            if (indices < 0).any():
                raise InputError(
                    f"{where}: '{name}' has no class '{labels[indices.argmin()]}'. "
                    f"Its classes are {listed(classes[name], 20)}."
                )


def classes_of(values: Values) -> dict[str, list[str]]:
    """The classes that occur in each field of words."""
    return {
        name: list(column.remove_unused_categories().categories)
        for name, column in values.items()
        if isinstance(column, pd.Categorical)
    }


def quoted(text: str, mark: str = '"') -> str:
    """A field's name as a formula or, with `mark="'"`, a piece of text."""
    return mark + text.replace(mark, 2 * mark) + mark


def field_or_formula(text: str, fields: Sequence[str]) -> str:
    """A formula with each field in the layer's spelling, so that cost and Cost are one variable.

    A field's whole name needs no quotes, whatever characters it holds.
    """

    def respelt(token: re.Match[str]) -> str:
        typed = _field_of(token)
        name = typed and find_name(typed, fields)
        return quoted(name) if name and name != typed else token[0]

    name = find_name(text, fields)
    return _TOKEN.sub(respelt, text) if name is None else quoted(name)


def parse_formula(text: str) -> Formula:
    reader = _Reader()
    try:
        if len(text) > MOST_CHARACTERS:
            raise ValueError
        source = " ".join(reader.as_python(token) for token in _TOKEN.finditer(text))
        calculate = reader.step(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(
            f"'{text[:80]}' is neither a field nor a formula. A formula has up to "
            f"{MOST_CHARACTERS} characters of fields, numbers, + - * / ^, ln, sqrt, exp and "
            """conditions, as in cost / "household income" or time * (purpose = 'work')."""
        ) from None
    return Formula(list(reader.numbers), reader.words, reader.tested, calculate)


class _Reader:
    """Lets Python's parser find the structure, and accepts only the parts named here."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.numbers: dict[str, None] = {}
        self.words: dict[str, list[str]] = {}
        self.tested: set[str] = set()

    def as_python(self, token: re.Match[str]) -> str:
        text = token[0]
        if token["number"]:
            return repr(min(float(text), 1e300))
        if token["text"]:
            return repr(text[1:-1].replace("''", "'"))
        if token["sign"]:
            return _SIGNS.get(text, text)
        if (name := _field_of(token)) is None:
            return text.lower()
        placeholder = f"field{len(self.names)}"
        self.names[placeholder] = name
        return placeholder

    def step(self, node: ast.expr) -> _Step:
        match node:
            case ast.Constant(value=float(number)):
                return lambda values: np.float64(number)
            case ast.Name(id=placeholder) if placeholder in self.names:
                name = self.names[placeholder]
                self.numbers[name] = None
                return lambda values: values[name]
            case ast.UnaryOp(op=ast.USub(), operand=operand) if not isinstance(
                operand, ast.UnaryOp
            ):
                return _applied(np.negative, self.step(operand))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return _condition(np.logical_not, self.step(operand))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _ARITHMETIC:
                return _applied(_ARITHMETIC[type(sign)], self.step(left), self.step(right))
            case ast.Call(func=ast.Name(id=name), args=[value], keywords=[]) if name in _FUNCTIONS:
                return _applied(_FUNCTIONS[name], self.step(value))
            case ast.BoolOp(op=joint, values=parts):
                return _joined(_CONDITIONS[type(joint)], [self.step(part) for part in parts])
            case ast.Compare(left=left, ops=[test], comparators=[right]):
                return self.comparison(left, test, right)
        raise ValueError

    def comparison(self, left: ast.expr, test: ast.cmpop, right: ast.expr) -> _Step:
        match left, test, right:
            case _, ast.NotEq() | ast.NotIn(), _:
                opposite = ast.In() if isinstance(test, ast.NotIn) else ast.Eq()
                return _condition(np.logical_not, self.comparison(left, opposite, right))
            case _, ast.In(), _:
                options = right.elts if isinstance(right, ast.Tuple) and right.elts else [right]
                tests = [self.comparison(left, ast.Eq(), option) for option in options]
                return _joined(np.logical_or, tests)
            case ast.Name(id=key), ast.Eq(), ast.Constant(value=str(label)) if key in self.names:
                name = self.names[key]
                self.words.setdefault(name, []).append(label)
                return lambda values: _is_label(values[name], label)
            case _ if type(test) in _CONDITIONS:
                sides = (side for side in (left, right) if isinstance(side, ast.Name))
                self.tested.update(self.names.get(side.id, "") for side in sides)
                return _condition(_CONDITIONS[type(test)], self.step(left), self.step(right))
        raise ValueError


def _field_of(token: re.Match[str]) -> str | None:
    if token["field"]:
        return token[0][1:-1].replace('""', '"')
    return None if token[0].lower() in _KEYWORDS or token["call"] is not None else token["word"]


def _applied(function: np.ufunc, *parts: _Step) -> _Step:
    return lambda values: function(*(part(values) for part in parts))


def _condition(test: np.ufunc, *parts: _Step) -> _Step:
    """1 or 0, and unknown where a part is."""

    def calculate(values: Values) -> Floats:
        sides = [np.real(part(values)) for part in parts]
        return np.where(np.isnan(sum(sides)), np.nan, test(*sides))

    return calculate


def _joined(joint: np.ufunc, parts: list[_Step]) -> _Step:
    return reduce(lambda first, second: _condition(joint, first, second), parts)


def _is_label(labels: pd.Categorical, label: str) -> Floats:
    return np.where(labels.codes < 0, np.nan, match_labels(labels, [label]) == 0)
