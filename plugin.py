"""Registers the Processing provider. `qgis_process` calls only `initProcessing`."""

import sys
from typing import TYPE_CHECKING

from qgis.core import QgsApplication

from .installer.private_folder import forget_private_libraries, use_private_libraries
from .layers.writing.drafts import remove_abandoned_drafts
from .provider import Provider

if TYPE_CHECKING:
    from .framework.desktop import Desktop


class Plugin:
    def __init__(self) -> None:
        self.provider: Provider | None = None
        self.desktop: Desktop | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            use_private_libraries()
            remove_abandoned_drafts()
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)
            self.provider.refreshAlgorithms()

    def initGui(self) -> None:
        from .framework.desktop import Desktop

        self.initProcessing()
        self.desktop = Desktop()

    def unload(self) -> None:
        if self.desktop is not None:
            self.desktop.remove()
            # QGIS forgets only the modules that it saw imported by name, and stale ones would
            # mix with the new after an upgrade.
            for name in [name for name in sys.modules if name.startswith(f"{__package__}.")]:
                del sys.modules[name]
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            forget_private_libraries()
        self.provider = self.desktop = None
