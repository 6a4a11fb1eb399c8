"""Opens the shipped models in the Model Designer, which QGIS offers only for the user's own."""

from collections.abc import Callable
from typing import Any

import qgis.gui
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm

_TITLE = "Open a Copy in the Model Designer…"
_PROVIDER = "urbimetry"
# QGIS 4.4 moved the toolbox's actions and the designer from Python to C++.
_HAS_NATIVE_ACTIONS = hasattr(qgis.gui, "QgsProcessingToolboxContextAction")
_windows: list[Any] = []  # Python would close a window that it no longer refers to


def add_designer_action() -> Callable[[], None]:
    """Add it to the toolbox's context menu, and return what removes it."""
    return _add_native_action() if _HAS_NATIVE_ACTIONS else _add_python_action()


def _add_native_action() -> Callable[[], None]:
    gui: Any = qgis.gui

    class OpenInDesigner(gui.QgsProcessingToolboxContextAction):  # type: ignore[misc]
        def isCompatibleWithAlgorithm(self, provider: str, name: str) -> bool:
            return _is_shipped_model(_algorithm(provider, name))

        def trigger(self, context: Any) -> None:
            _windows.append(window := gui.QgsModelDesignerDialog())
            window.setModel(_copy(_algorithm(context.providerId(), context.algorithmName())))
            window.show()

    registry = gui.QgsGui.processingGuiRegistry()
    registry.registerProviderToolboxContextAction(_PROVIDER, OpenInDesigner(_TITLE))
    return lambda: registry.deregisterProviderToolboxContextActions(_PROVIDER)


def _add_python_action() -> Callable[[], None]:
    from processing.gui.ContextAction import ContextAction
    from processing.gui.ProviderActions import ProviderContextMenuActions

    class OpenInDesigner(ContextAction):  # type: ignore[misc]
        def isEnabled(self) -> bool:
            return _is_shipped_model(self.itemData)

        def execute(self) -> None:
            from processing.modeler.ModelerDialog import ModelerDialog

            ModelerDialog.create(_copy(self.itemData)).show()

    action = OpenInDesigner()
    action.name = _TITLE
    ProviderContextMenuActions.registerProviderContextMenuActions([action])
    return lambda: ProviderContextMenuActions.deregisterProviderContextMenuActions([action])


def _algorithm(provider: str, name: str) -> Any:
    return QgsApplication.processingRegistry().algorithmById(f"{provider}:{name}")


def _is_shipped_model(item: object) -> bool:
    return isinstance(item, QgsProcessingModelAlgorithm) and item.id().startswith(f"{_PROVIDER}:")


def _copy(model: QgsProcessingModelAlgorithm) -> QgsProcessingModelAlgorithm:
    copy = QgsProcessingModelAlgorithm()
    copy.loadVariant(model.toVariant())
    return copy
