"""What the plugin adds to the QGIS window, beyond the toolbox."""

from html import escape
from typing import Any

import qgis.utils
from processing import execAlgorithmDialog
from qgis.core import Qgis, QgsSettings
from qgis.PyQt.QtWidgets import QPushButton

from ..core.libraries import outdated
from ..installer.private_folder import missing_libraries, wanted_libraries
from .designer import add_designer_action

_OFFERED = "urbimetry/libraries_offered"


class Desktop:
    def __init__(self) -> None:
        self.remove = add_designer_action()
        iface: Any = qgis.utils.iface
        if advice := outdated(wanted_libraries()):
            iface.messageBar().pushMessage(escape(" ".join(advice)), Qgis.MessageLevel.Warning, 0)
        _offer_libraries(iface.messageBar())


def _offer_libraries(bar: Any) -> None:
    """Once for each set of missing libraries. After that, the tools that need one say so."""
    missing, settings = ", ".join(library.name for library in missing_libraries()), QgsSettings()
    if not missing or settings.value(_OFFERED) == missing:
        return
    settings.setValue(_OFFERED, missing)
    message = bar.createMessage("Urbimetry", f"The tools need {missing}.")
    button = QPushButton("Install libraries…")
    button.clicked.connect(lambda: execAlgorithmDialog("urbimetry:installlibraries"))
    message.layout().addWidget(button)
    bar.pushWidget(message, Qgis.MessageLevel.Info, 0)
