"""A tool's help, for its dialog and for the reference pages, from the same declarations."""

from __future__ import annotations

import inspect
import textwrap
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .tool import Tool


def paragraphs(tool: Tool) -> list[tuple[str, bool]]:
    """The docstring's paragraphs, each with whether it is a formula, which is indented."""
    return [
        (textwrap.dedent(block), True)
        if block.startswith(" ")
        else (" ".join(block.split()), False)
        for block in inspect.cleandoc(type(tool).__doc__ or "").split("\n\n")
    ]


def summary(tool: Tool) -> str:
    return paragraphs(tool)[0][0]


def as_html(tool: Tool) -> str:
    """On one line, because QGIS makes a paragraph of every line."""
    parts = [
        f"<p><code>{'<br>'.join(escape(text).splitlines())}</code></p>"
        if formula
        else f"<p>{escape(text)}</p>"
        for text, formula in paragraphs(tool)
    ]
    for heading, outputs in (("Parameters", False), ("Outputs", True)):
        parts.append(f"<h3>{heading}</h3>")
        parts += [
            f"<p><b>{escape(entry.label)}</b><br>{escape(entry.help)}</p>"
            for entry in tool.declarations()
            if entry.is_output == outputs
        ]
    if tool.studies:
        parts.append("<h3>Source</h3>")
        parts += [f"<p><i>{escape(title)}</i></p>" for title in tool.studies]
    return "".join(parts)
