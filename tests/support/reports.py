"""What a reader can find in the files that get mailed."""

import base64
import html
import re
import zipfile
from pathlib import Path

_IMAGE = re.compile(r"data:image/svg\+xml;base64,([\w+/=]+)")


def figures(path):
    found = _IMAGE.findall(Path(path).read_text(encoding="utf-8"))
    return [base64.b64decode(image).decode() for image in found]


def page_text(path):
    """With the text of its plots."""
    return _IMAGE.sub("", Path(path).read_text(encoding="utf-8")) + "".join(figures(path))


def model_text(path):
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode("latin-1") for name in archive.namelist())


def words_of(path):
    """What a reader sees of a report's text and tables, on one line."""
    text = re.sub("<[^>]*>", " ", Path(path).read_text(encoding="utf-8"))
    return " ".join(html.unescape(text).split())
