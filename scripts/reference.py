"""Writes docs/reference/ from the same text that the tools' dialogs show, and docs/api/."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from qgis.core import Qgis

from ..framework.declarations import Declaration
from ..framework.help import paragraphs, summary
from ..framework.tool import Tool
from ..provider import tool_classes
from . import api_reference
from .headless import start_qgis

DOCS = Path(__file__).resolve().parents[1] / "docs"
_NOTICE = "<!-- Made by ./run docs from the tools' own help. Edit that, not this page. -->"


def pages() -> dict[str, str]:
    groups: dict[str, list[Tool]] = defaultdict(list)
    for tool_class in tool_classes():
        tool = tool_class()
        tool.initAlgorithm()
        groups[tool.groupId()].append(tool)
    index = [_NOTICE, "# Tool reference", "Scripts and models call a tool as `urbimetry:<id>`."]
    result = {}
    for page, tools in groups.items():
        heading = tools[0].group()
        result[f"{page}.md"] = [
            _NOTICE,
            f"# {heading}",
            *(b for tool in tools for b in _section(tool)),
        ]
        rows = [
            (f"[`{tool.name()}`]({page}.md#{tool.name()})", _plain(summary(tool))) for tool in tools
        ]
        index += [f"## {heading}", _table(("Tool", "What it does"), rows)]
    result["README.md"] = index
    return {name: "\n\n".join(blocks) + "\n" for name, blocks in result.items()}


def _section(tool: Tool) -> list[str]:
    text = [f"```\n{text}\n```" if formula else _plain(text) for text, formula in paragraphs(tool)]
    blocks = [f"## {tool.name()}", f"**{tool.title}.** {text[0]}", *text[1:]]
    inputs = [entry for entry in tool.declarations() if not entry.is_output]
    if inputs:
        rows = [(f"`{entry.name}`", _meaning(entry), _default(tool, entry)) for entry in inputs]
        blocks.append(_table(("Parameter", "Meaning", "Default"), rows))
    outputs = [(f"`{e.name}`", _meaning(e)) for e in tool.declarations() if e.is_output]
    blocks.append(_table(("Output", "Meaning"), outputs))
    return blocks + [f"Source: *{title}*" for title in tool.studies]


def _meaning(entry: Declaration[Any]) -> str:
    options = enumerate(getattr(entry, "options", {}).values())
    choices = "; ".join(f"{number} = {label}" for number, label in options)
    return _plain(f"{entry.label}. {entry.help} {choices}".strip())


def _default(tool: Tool, entry: Declaration[Any]) -> str:
    definition = tool.parameterDefinition(entry.name)
    value = definition.defaultValue()
    if isinstance(value, list):
        return "all"
    if value or isinstance(value, int | float):
        return f"`{value:g}`" if isinstance(value, float) else f"`{value}`"
    return "" if definition.flags() & Qgis.ProcessingParameterFlag.Optional else "required"


def _plain(text: str) -> str:
    return re.sub(r"([<|*])", r"\\\1", text)


def _table(headers: tuple[str, ...], rows: list[Any]) -> str:
    lines = [headers, ("---",) * len(headers), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def generated_folders() -> dict[Path, dict[str, str]]:
    return {DOCS / "reference": pages(), DOCS / "api": api_reference.pages()}


if __name__ == "__main__":
    start_qgis()
    for folder, contents in generated_folders().items():
        folder.mkdir(exist_ok=True)
        for name, content in contents.items():
            (folder / name).write_text(content, encoding="utf-8")
