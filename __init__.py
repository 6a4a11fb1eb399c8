"""Urbimetry: land use and travel analysis for QGIS. `urbimetry.core` also works without QGIS."""


def classFactory(iface: object) -> object:
    from .unsupported import UnsupportedPlugin, needed_upgrade

    if advice := needed_upgrade():
        return UnsupportedPlugin(advice)

    from .plugin import Plugin

    return Plugin()
