"""The pages of docs/api/, from the docstrings of what `core` exports."""

import ast
import importlib
import inspect
import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

PACKAGES = (
    *("built_environment", "zones", "learning", "choice", "mobility", "growth", "transit"),
    *("accessibility", "networks", "tables"),
)
_NOTICE = "<!-- Made by ./run docs from the docstrings. Edit those, not this page. -->"
_INTRODUCTION = (
    "What `urbimetry.core` exports. [From Python](../python/README.md) has the conventions, and a "
    "worked page for each group."
)


def pages() -> dict[str, str]:
    index, found = [_NOTICE, "# API reference", _INTRODUCTION], {}
    for name in PACKAGES:
        package = importlib.import_module(f"..core.{name}", __package__)
        members = sorted((getattr(package, each) for each in package.__all__), key=inspect.isclass)
        blocks = [_NOTICE, f"# `urbimetry.core.{name}`", inspect.getdoc(package) or ""]
        found[f"{name}.md"] = blocks + [block for each in members for block in _section(each)]
        links = (f"[`{m.__name__}`]({name}.md#{m.__name__.lower()})" for m in members)
        index += [f"## {name}", ", ".join(links)]
    found["README.md"] = index
    return {name: "\n\n".join(blocks) + "\n" for name, blocks in found.items()}


def _section(member: Any) -> list[str]:
    source = inspect.getsource(member)
    definition: Any = ast.parse(source).body[0]
    blocks, module = [f"## {member.__name__}"], inspect.getmodule(member)
    if inspect.isfunction(member):
        head = "\n".join(source.splitlines()[definition.lineno - 1 : definition.body[0].lineno - 1])
        # A default that is a constant is shown by its value.
        head = re.sub(r"(?<== )[A-Z_]+\b(?!\w|\()", lambda name: repr(vars(module)[name[0]]), head)
        blocks.append(f"```python\n{head.removeprefix('def ').removesuffix(':')}\n```")
    blocks += _docstring_blocks(ast.get_docstring(definition) or "")
    if inspect.isclass(member) and (attributes := list(_attributes(definition))):
        blocks.append("\n".join(attributes))
    return blocks


def _docstring_blocks(text: str) -> Iterator[str]:
    description, _, example = text.partition("\n\nExample:\n")
    for paragraph in filter(None, description.split("\n\n")):
        if paragraph.startswith("Args:"):
            entries = re.findall(r"(?s)\n    (\w+): (.*?)(?=\n    \w|$)", paragraph)
            yield "\n".join(f"- `{name}`: {_one_line(meaning)}" for name, meaning in entries)
        elif paragraph.startswith(" "):
            yield f"```\n{textwrap.dedent(paragraph)}\n```"
        else:
            yield _one_line(paragraph)
    for paragraph in filter(None, textwrap.dedent(example).split("\n\n")):
        yield f"```pycon\n{paragraph}\n```" if paragraph.startswith(">>>") else _one_line(paragraph)


def _attributes(definition: ast.ClassDef) -> Iterator[str]:
    """The public fields, and the public properties and methods that have a docstring."""
    for node, following in pairwise([*definition.body, None]):
        if isinstance(node, ast.AnnAssign):
            name = ast.unparse(node.target)
            shown = (
                f"{name} = {ast.unparse(node.value)}"
                if isinstance(node.value, ast.Constant)
                else name
            )
            text = ast.literal_eval(following.value) if isinstance(following, ast.Expr) else ""
            if not name.startswith("_"):
                yield f"- `{shown}`: {_one_line(text)}".removesuffix(": ")
        elif isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
            if text := ast.get_docstring(node):
                yield f"- `{node.name}{'' if is_property else '()'}`: {_one_line(text)}"


def _one_line(text: str) -> str:
    return " ".join(text.split())
