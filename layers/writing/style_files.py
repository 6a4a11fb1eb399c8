"""Keeps a layer's look with its file, so that it reopens the same."""

import warnings
from pathlib import Path

from qgis.core import QgsMapLayer, QgsVectorLayer

_MARK = "urbimetry/style"


def save_style_inside(layer: QgsVectorLayer) -> None:
    with warnings.catch_warnings():  # its successor needs QGIS 3.44
        warnings.simplefilter("ignore", DeprecationWarning)
        layer.saveStyleToDatabase("Urbimetry", "", True, "")


def save_style_as(layer: QgsMapLayer, path: Path) -> None:
    layer.setCustomProperty(_MARK, True)
    layer.saveNamedStyle(str(path))


def is_users_style(path: Path) -> bool:
    return path.is_file() and _MARK.encode() not in path.read_bytes()
