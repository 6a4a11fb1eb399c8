"""The files that a layer is made of."""

from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import QgsMapLayer, QgsProviderRegistry

_SHAPEFILE = (".shp", ".shx", ".dbf", ".qix", ".sbn", ".sbx", ".prj", ".qpj", ".cpg")
_SIDECAR_SUFFIXES = {
    ".shp": _SHAPEFILE,
    ".csv": (".csvt",),
    ".asc": (".prj",),
    ".sdat": (".sgrd", ".prj"),
    ".tab": (".dat", ".map", ".id"),
}
_SIDECAR_ENDINGS = (".aux.xml", ".ovr")


def uri_parts(provider: str, uri: str) -> dict[str, Any]:
    """As QGIS takes a layer's source apart, without the empty parts."""
    parts = QgsProviderRegistry.instance().decodeUri(provider, uri)
    if parts.get("vsiSuffix") and not parts.get("vsiPrefix"):
        # QGIS takes a folder such as us.zipcodes for the archive us.zip.
        parts["path"] += parts.pop("vsiSuffix")
    return {key: value for key, value in parts.items() if value}


def file_behind(layer: QgsMapLayer) -> tuple[Path | None, str]:
    """The layer's file if it has one, and its name within that if it states one."""
    parts = uri_parts(layer.providerType(), layer.source())
    return Path(parts["path"]) if "path" in parts else None, parts.get("layerName", "")


def sidecars_of(path: Path) -> list[Path]:
    """The files that may belong with this one. A shapefile with no geometry has no .shp."""
    suffixes = _SIDECAR_SUFFIXES.get(path.suffix.lower(), ())
    beside = [path.with_name(path.name + ending) for ending in _SIDECAR_ENDINGS]
    return [*map(path.with_suffix, suffixes), *beside]


def owner_of(path: Path, besides: Path) -> Path | None:
    """A dataset, other than that one, of which this existing file is a part."""
    owners = (
        path.with_suffix(main) for main, parts in _SIDECAR_SUFFIXES.items() if path.suffix in parts
    )
    return next((each for each in owners if each != besides and each.exists()), None)


def files_read_through(path: Path) -> list[Path]:
    """Those that a VRT draws on, at any depth."""
    found, pending = [path], [path]
    while pending:
        if (file := pending.pop()).suffix.lower() == ".vrt" and file.is_file():
            with gdal.OpenEx(str(file)) as dataset:
                new = [
                    Path(each) for each in dataset.GetFileList() or () if Path(each) not in found
                ]
            found, pending = found + new, pending + new
    return found[1:]


def is_same_file(one: Path, other: Path) -> bool:
    """Also through a link, or in another case where the disk ignores case."""
    try:
        return one.samefile(other)
    except (OSError, ValueError):  # as where either is yet to be written
        return one.resolve() == other.resolve()
