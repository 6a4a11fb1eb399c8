"""The Processing provider. It finds the tools itself: a new one needs only its own file."""

import importlib
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .framework.tool import ICONS, Tool
from .layers.writing.formats import RASTER_DRIVERS

MODELS = ICONS.parent / "models"


def tool_classes() -> list[type[Tool]]:
    """From each group's folder."""
    found = []
    for file in sorted(Path(__file__).parent.glob("algorithms/*/[!_]*.py")):
        module = importlib.import_module(f"{__package__}.algorithms.{file.parent.name}.{file.stem}")
        found += [
            member
            for member in vars(module).values()
            if isinstance(member, type)
            and issubclass(member, Tool)
            and member.__module__ == module.__name__
        ]
    return found


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "urbimetry"

    def name(self) -> str:
        return "Urbimetry"

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / "urbimetry.svg")

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """What QGIS 4 asks for."""
        return [(driver, ending) for ending, driver in RASTER_DRIVERS.items()]

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        """What QGIS 3 asks for."""
        return list(RASTER_DRIVERS)

    def loadAlgorithms(self) -> None:
        # Models find their steps in the registry, which lists a provider only after loading it.
        registry = QgsApplication.processingRegistry()
        if registry is None or registry.providerById(self.id()) is None:
            return
        for tool in tool_classes():
            self.addAlgorithm(tool())
        for file in sorted(MODELS.glob("*.model3")):
            model = QgsProcessingModelAlgorithm()
            model.fromFile(str(file))
            self.addAlgorithm(model)
