"""Where an output file goes. It is made in a draft folder, and moved only when the run succeeds."""

import os
import shutil
import stat
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from osgeo import gdal
from qgis.core import QgsDataSourceUri, QgsProviderRegistry

from ..core.errors import InputError

_CONTAINERS = (".gpkg", ".sqlite")
_SQLITE = b"SQLite format 3"
_LAYER_SUFFIXES = (".shp", ".geojson", ".fgb", ".csv", ".tif", ".tiff", ".img", ".asc", ".vrt")
_STALE_SUFFIXES = {
    ".shp": (".shp", ".shx", ".qix", ".sbn", ".sbx", ".prj", ".qpj", ".cpg"),
    ".csv": (".csvt",),
}
_STALE_ENDINGS = (".aux.xml", ".ovr")


@dataclass(frozen=True)
class Destination:
    path: Path
    named_layer: str = ""

    @classmethod
    def of_layer(cls, uri: str) -> "Destination":
        """From `a.gpkg`, `a.gpkg|layername=b` or `ogr:dbname='a.gpkg' table="b" (geom)`."""
        if uri.startswith("ogr:"):
            parsed = QgsDataSourceUri(uri.removeprefix("ogr:"))
            if parsed.database():
                return cls(Path(parsed.database()), parsed.table())
        parts = QgsProviderRegistry.instance().decodeUri("ogr", uri.removeprefix("ogr:"))
        return cls(Path(parts["path"]), parts.get("layerName") or "")

    @classmethod
    def of_input(cls, path: Path, layer_name: str) -> "Destination":
        """A container opened with no layer's name gives its first."""
        place = cls(path, layer_name)
        if layer_name or not place.is_container or not path.is_file():
            return place
        with gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_RASTER) as dataset:
            return cls(path, dataset.GetLayer(0).GetName()) if dataset.GetLayerCount() else place

    @property
    def layer_name(self) -> str:
        return self.named_layer or self.path.stem

    @property
    def is_container(self) -> bool:
        return self.path.suffix.lower() in _CONTAINERS

    @property
    def style_file(self) -> Path:
        return self.path.with_suffix(".qml")

    @property
    def namesake(self) -> Path | None:
        """A layer beside this one that differs only in its ending, and so shares the style file."""
        others = (self.path.with_suffix(ending) for ending in _LAYER_SUFFIXES)
        return next((other for other in others if other != self.path and other.exists()), None)

    @cached_property
    def draft(self) -> Path:
        # Beside the target, so that the final move is a rename within one disk.
        return Path(tempfile.mkdtemp(prefix=".urbimetry-", dir=self.path.parent)) / self.path.name

    @property
    def has_draft(self) -> bool:
        return "draft" in vars(self)

    def check_writable(self) -> None:
        folder = self.path.parent
        if not folder.is_dir():
            raise InputError(f"The folder '{folder}' does not exist. Create it, or save elsewhere.")
        for place in filter(Path.exists, (folder, self.path)):
            if not (os.access(place, os.W_OK) and place.stat().st_mode & stat.S_IWUSR):
                raise InputError(f"'{place}' is read-only. Save the output elsewhere.")
        if self._joins_container:
            with self.path.open("rb") as file:
                if file.read(len(_SQLITE)) != _SQLITE:
                    raise InputError(f"'{self.path}' is no database. Remove it, or save elsewhere.")

    def would_replace(self, other: "Destination") -> bool:
        if self.path.resolve() != other.path.resolve():
            return False
        return not self.is_container or self.layer_name.casefold() == other.layer_name.casefold()

    def commit(self) -> None:
        if self._joins_container:
            self._add_to_container()
            return
        stale = [
            self.path.with_suffix(s) for s in _STALE_SUFFIXES.get(self.path.suffix.lower(), ())
        ]
        stale += [self.path.with_name(self.path.name + ending) for ending in _STALE_ENDINGS]
        # The main file first: if another program holds it, nothing has changed yet.
        drafts = sorted(self.draft.parent.rglob("*"), key=lambda file: file != self.draft)
        for file in filter(Path.is_file, drafts):
            target = self.path.parent / file.relative_to(self.draft.parent)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
            stale = [sidecar for sidecar in stale if sidecar != target]
        for sidecar in stale:
            sidecar.unlink(missing_ok=True)

    def discard(self) -> None:
        if self.has_draft:
            shutil.rmtree(self.draft.parent, ignore_errors=True)

    def uri(self) -> str:
        """What QGIS opens the committed layer by."""
        if not self.is_container:  # a shapefile with no geometry is only its table
            return str(self.path if self.path.exists() else self.path.with_suffix(".dbf"))
        with gdal.OpenEx(str(self.path), gdal.OF_VECTOR) as dataset:
            first = dataset.GetLayer(0).GetName()
            others = {dataset.GetLayer(n).GetName() for n in range(dataset.GetLayerCount())}
        alone = first == self.layer_name and others <= {first, "layer_styles"}
        return (
            str(self.path)
            if alone and not self.named_layer
            else f"{self.path}|layername={self.layer_name}"
        )

    @property
    def _joins_container(self) -> bool:
        return self.is_container and self.path.is_file() and self.path.stat().st_size > 0

    def _add_to_container(self) -> None:
        """Replace one layer in a single transaction, and leave the others as they are."""
        with gdal.OpenEx(
            str(self.path), gdal.OF_UPDATE | gdal.OF_VECTOR | gdal.OF_RASTER
        ) as container:
            options = ["-overwrite", "-preserve_fid", "-ds_transaction", "-gt", "unlimited"]
            gdal.VectorTranslate(container, str(self.draft), options=options)
