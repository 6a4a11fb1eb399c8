"""What loads in place of the plugin where Python or GDAL is too old, so it keeps to old syntax."""

import platform
from typing import Any

import qgis.utils
from osgeo import gdal
from qgis.core import Qgis, QgsMessageLog

from .core.requirements import LOWEST_GDAL, LOWEST_PYTHON, is_below, upgrade_advice


def needed_upgrade() -> str:
    """Empty if there is none."""
    for name, version, lowest in (
        ("Python", platform.python_version(), LOWEST_PYTHON),
        ("GDAL", gdal.VersionInfo("RELEASE_NAME"), LOWEST_GDAL),
    ):
        if is_below(version, lowest):
            return upgrade_advice(name, version, lowest, f"to a QGIS with a newer {name}")
    return ""


class UnsupportedPlugin:
    def __init__(self, advice: str) -> None:
        self.advice = advice

    def initProcessing(self) -> None:
        """`qgis_process` prints what is logged as critical."""
        QgsMessageLog.logMessage(self.advice, "Urbimetry", Qgis.MessageLevel.Critical)

    def initGui(self) -> None:
        iface: Any = qgis.utils.iface
        iface.messageBar().pushMessage(self.advice, Qgis.MessageLevel.Critical, 0)

    def unload(self) -> None:
        pass
