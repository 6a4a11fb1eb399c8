"""The layers that QGIS has loaded from a file which a tool writes again."""

import threading
from collections.abc import Callable

from qgis.core import QgsDataProvider, QgsMapLayer, QgsProcessingContext
from qgis.PyQt.QtCore import QCoreApplication, QObject, QThread, pyqtSignal, pyqtSlot

from .destination import Destination

_MOST_SECONDS_WAITED = 10


def layers_showing(destination: Destination, context: QgsProcessingContext) -> list[QgsMapLayer]:
    layers = list(context.temporaryLayerStore().mapLayers().values())
    layers += context.project().mapLayers().values() if context.project() else ()
    return list(filter(destination.holds, layers))


def reopen(layer: QgsMapLayer) -> None:
    """With its file's new fields, extent and CRS. Its name, style and filter stay."""
    options = QgsDataProvider.ProviderOptions()
    options.transformContext = layer.transformContext()
    layer.reload()  # drops the connections that QGIS keeps for reading features
    layer.setDataSource(layer.source(), layer.name(), layer.providerType(), options)
    layer.triggerRepaint()


def in_its_thread(layer: QgsMapLayer, change: Callable[[QgsMapLayer], object]) -> None:
    """A model's steps end in its background task, but the project's layers are the window's."""
    if layer.thread() == QThread.currentThread():
        change(layer)
        return
    done = threading.Event()
    _main_thread.requested.emit(layer, change, done)
    # The next step may read the layer. A script can keep the main thread busy for ever, though.
    done.wait(_MOST_SECONDS_WAITED)


class _MainThread(QObject):  # type: ignore[misc]
    requested = pyqtSignal(object, object, object)

    def __init__(self) -> None:
        super().__init__()
        self.moveToThread(QCoreApplication.instance().thread())
        self.requested.connect(self._change)

    @pyqtSlot(object, object, object)  # type: ignore[untyped-decorator]
    def _change(
        self, layer: QgsMapLayer, change: Callable[[QgsMapLayer], object], done: threading.Event
    ) -> None:
        try:
            change(layer)
        finally:
            done.set()


_main_thread = _MainThread()
