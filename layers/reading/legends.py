"""The names that a raster gives to its values."""

from osgeo import gdal
from qgis.core import QgsPalettedRasterRenderer, QgsRasterLayer

_MOST_CLASSES = 1000


def class_names(layer: QgsRasterLayer, dataset: gdal.Dataset) -> dict[int, str]:
    """Of the first band: from its attribute table, its category names, or the layer's style."""
    if not dataset.RasterCount:
        return {}
    band = dataset.GetRasterBand(1)
    names = _of_table(band) or dict(enumerate(band.GetCategoryNames() or ())) or _of_style(layer)
    return {value: name for value, name in names.items() if any(map(str.isalpha, name))}


def _of_table(band: gdal.Band) -> dict[int, str]:
    table = band.GetDefaultRAT()
    if table is None or table.GetRowCount() > _MOST_CLASSES:
        return {}
    columns = range(table.GetColumnCount())
    texts = [column for column in columns if table.GetTypeOfCol(column) == gdal.GFT_String]
    if not texts:
        return {}
    name, value = (table.GetColOfUsage(usage) for usage in (gdal.GFU_Name, gdal.GFU_MinMax))
    return {
        row if value < 0 else table.GetValueAsInt(row, value): table.GetValueAsString(
            row, texts[0] if name < 0 else name
        )
        for row in range(table.GetRowCount())
    }


def _of_style(layer: QgsRasterLayer) -> dict[int, str]:
    renderer = layer.renderer()
    if not isinstance(renderer, QgsPalettedRasterRenderer):
        return {}
    return {int(entry.value): entry.label or "" for entry in renderer.classes()}
