"""The public names of a package, imported on first use.

QGIS lists the tools at start-up, perhaps before NumPy is installed. So a package names its exports
under `if TYPE_CHECKING:`, and the dialogs read their defaults from the source, not by importing it.
"""

import ast
import importlib
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .within import Within

_CORE = Path(__file__).parent


def lazy_exports(package: str) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__all__`, `__getattr__` and `__dir__`."""
    modules = _exporting_modules(package.rpartition(".")[2])

    def exported(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        return getattr(importlib.import_module(modules[name], package), name)

    return sorted(modules), exported, lambda: sorted(modules)


class Keyword(NamedTuple):
    default: Any = None
    """None unless it is a number, a text or a truth value."""
    within: Within = Within()


@cache
def keywords_of(group: str, name: str) -> dict[str, Keyword]:
    """An exported function's keyword-only arguments, or an exported dataclass's fields."""
    module = _exporting_modules(group).get(name)
    if module is None:
        return {}
    source = (_CORE / group / f"{module[1:].replace('.', '/')}.py").read_text(encoding="utf-8")
    # Only the head of the definition is parsed, as whole files would slow the start of QGIS.
    if function := re.search(rf"(?ms)^def {name}\(.*?\) -> [^\n]*:$", source):
        signature = next(_nodes(f"{function[0]} ...", ast.arguments))
        pairs = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
        return {each.arg: _keyword(each.annotation, default, source) for each, default in pairs}
    dataclass = re.findall(rf"(?ms)^class {name}\b.*?(?=^\S|^    def |^    @|\Z)", source)[0]
    fields = _nodes(dataclass, ast.AnnAssign)
    return {ast.unparse(f.target): _keyword(f.annotation, f.value, source) for f in fields}


@cache
def _exporting_modules(group: str) -> dict[str, str]:
    index = _CORE / group / "__init__.py"
    source = index.read_text(encoding="utf-8") if index.exists() else ""
    return {
        alias.name: "." * statement.level + statement.module
        for statement in _nodes(source, ast.ImportFrom)
        if statement.level and statement.module != "exports"
        for alias in statement.names
    }


def _nodes(source: str, kind: type[ast.AST]) -> Iterator[Any]:
    return (node for node in ast.walk(ast.parse(source)) if isinstance(node, kind))


def _keyword(hint: ast.expr, default: ast.expr | None, source: str) -> Keyword:
    limits = (node for node in ast.walk(hint) if isinstance(node, ast.keyword))
    within = Within(**{str(limit.arg): ast.literal_eval(limit.value) for limit in limits})
    return Keyword(_literal(default, source), within)


def _literal(default: ast.expr | None, source: str) -> Any:
    if isinstance(default, ast.Name):  # a constant of the same module
        value = re.findall(rf"(?m)^{default.id}\b.* = (.*)", source)[0]
        default = ast.parse(value, mode="eval").body
    return ast.literal_eval(default) if isinstance(default, ast.Constant | ast.UnaryOp) else None
