"""Where we keep the libraries that a QGIS lacks."""

import sys
from pathlib import Path

from qgis.core import QgsApplication

from ..core.libraries import forget_findings, is_missing
from ..core.requirements import LIBRARIES, Library


def private_folder() -> Path:
    """It holds a folder per installation. Compiled libraries fit one version of Python only."""
    version = f"python-{sys.version_info.major}.{sys.version_info.minor}"
    return Path(QgsApplication.qgisSettingsDirPath(), "urbimetry-libraries", version)


def use_private_libraries() -> None:
    """Last on the path, so that they can hide nothing that QGIS ships."""
    forget_private_libraries()
    sys.path.extend(map(str, sorted(private_folder().glob("*"))))
    forget_findings()


def forget_private_libraries() -> None:
    sys.path[:] = [entry for entry in sys.path if Path(entry).parent != private_folder()]


def wanted_libraries(for_cluster: bool = False) -> list[Library]:
    return [library for library in LIBRARIES if for_cluster or library.needed_by != "a cluster"]


def missing_libraries(for_cluster: bool = False) -> list[Library]:
    return [library for library in wanted_libraries(for_cluster) if is_missing(library)]
