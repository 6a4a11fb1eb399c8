"""Where an output file goes. It is a draft, in a folder of its own, until the run succeeds."""

import os
import shutil
import stat
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from qgis.core import QgsDataSourceUri, QgsMapLayer, QgsProviderRegistry

from ..core.errors import InputError
from .containers import layer_names, replace_layer
from .drafts import draft_folder, overwrite, remove_or_empty
from .formats import RASTER_DRIVERS

_CONTAINERS = (".gpkg", ".sqlite")
_SQLITE = b"SQLite format 3"
_LAYER_SUFFIXES = (".shp", ".geojson", ".fgb", ".csv", ".vrt", *(f".{e}" for e in RASTER_DRIVERS))
_SIDECAR_SUFFIXES = {
    ".shp": (".shp", ".shx", ".dbf", ".qix", ".sbn", ".sbx", ".prj", ".qpj", ".cpg"),
    ".csv": (".csvt",),
}
_SIDECAR_ENDINGS = (".aux.xml", ".ovr")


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
        return cls(path, next(iter(layer_names(path)), ""))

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
        # Beside the target, so that a new file is only renamed, and has its folder's permissions.
        return draft_folder(self.path.parent, private=self.path.is_file()) / self.path.name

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
        for part in filter(Path.is_file, () if self.is_container else (self.path, *self._sidecars)):
            try:
                part.open("r+b").close()
            except PermissionError:
                raise InputError(
                    f"'{part}' is open in another program, such as Excel, or is not yours to "
                    "change. Close it there, or save the output elsewhere."
                ) from None
        if self._joins_container:
            with self.path.open("rb") as file:
                if file.read(len(_SQLITE)) != _SQLITE:
                    raise InputError(f"'{self.path}' is no database. Remove it, or save elsewhere.")

    def would_replace(self, other: "Destination") -> bool:
        if not _is_same_file(self.path, other.path):
            return False
        return not self.is_container or self.layer_name.casefold() == other.layer_name.casefold()

    def holds(self, layer: QgsMapLayer) -> bool:
        """Whether the layer shows this output, or a file in this folder."""
        path, layer_name = file_behind(layer)
        if path is None:
            return False
        if self.path.is_dir():
            return _is_same_file(self.path, path.parent)
        same_file = _is_same_file(self.path, path)
        return same_file and self.would_replace(self.of_input(path, layer_name))

    def commit(self) -> None:
        if self.draft.is_dir():
            self.path.mkdir(exist_ok=True)
            for file in sorted(self.draft.iterdir()):
                Destination(self.path / file.name)._take([file])
        else:
            self._take(sorted(self.draft.parent.iterdir()))

    def _take(self, drafts: list[Path]) -> None:
        """The draft of this file, with those of its sidecars."""
        if self._joins_container:
            replace_layer(self.path, self.layer_name, drafts[0].with_name(self.path.name))
            return
        by_target = {self.path.with_name(draft.name): draft for draft in drafts}
        existing = {target: draft for target, draft in by_target.items() if target.exists()}
        overwrite(existing)
        for target in by_target.keys() - existing.keys():
            if self.path in existing:  # its drafts are private
                shutil.copyfile(by_target[target], target)
                shutil.copymode(self.path, target)
            else:
                by_target[target].rename(target)
        for sidecar in set(self._sidecars) - by_target.keys():  # they describe the old content
            remove_or_empty(sidecar)

    def discard(self) -> None:
        if self.has_draft:
            shutil.rmtree(self.draft.parent, ignore_errors=True)

    def uri(self) -> str:
        """What QGIS opens the committed layer by."""
        if not self.is_container:  # a shapefile with no geometry is only its table
            return str(self.path if self.path.exists() else self.path.with_suffix(".dbf"))
        names = layer_names(self.path)
        alone = names in ([self.layer_name], [self.layer_name, "layer_styles"])
        return (
            str(self.path)
            if alone and not self.named_layer
            else f"{self.path}|layername={self.layer_name}"
        )

    @property
    def _sidecars(self) -> list[Path]:
        """The files that may belong with it. A shapefile with no geometry has no .shp."""
        suffixes = _SIDECAR_SUFFIXES.get(self.path.suffix.lower(), ())
        beside = [self.path.with_name(self.path.name + ending) for ending in _SIDECAR_ENDINGS]
        return [*map(self.path.with_suffix, suffixes), *beside]

    @property
    def _joins_container(self) -> bool:
        return self.is_container and self.path.is_file() and self.path.stat().st_size > 0


def file_behind(layer: QgsMapLayer) -> tuple[Path | None, str]:
    """The layer's file if it has one, and its name within that if it states one."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return Path(parts["path"]) if parts.get("path") else None, parts.get("layerName") or ""


def _is_same_file(one: Path, other: Path) -> bool:
    """Also through a link, or in another case where the disk ignores case."""
    try:
        return one.samefile(other)
    except (OSError, ValueError):  # as where either is yet to be written
        return one.resolve() == other.resolve()
