"""Where an output file goes. It is a draft, in a folder of its own, until the run succeeds."""

import os
import stat
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from qgis.core import QgsDataSourceUri, QgsMapLayer

from ...core.errors import InputError, listed
from ..reading.sources import file_behind, is_same_file, owner_of, sidecars_of, uri_parts
from .containers import layer_names
from .drafts import DraftFolder
from .formats import RASTER_DRIVERS

_CONTAINERS = (".gpkg", ".sqlite")
_WORKBOOKS = (".xlsx", ".ods")
_OF_SEVERAL_LAYERS = (".kml", ".kmz", ".gml")
_SQLITE = b"SQLite format 3"
_LAYER_SUFFIXES = (".shp", ".geojson", ".fgb", ".csv", ".vrt", *(f".{e}" for e in RASTER_DRIVERS))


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
        parts = uri_parts("ogr", uri.removeprefix("ogr:"))
        return cls(Path(parts["path"]), parts.get("layerName", ""))

    @classmethod
    def of_input(cls, path: Path, layer_name: str) -> "Destination":
        """A container opened with no layer's name gives its first."""
        destination = cls(path, layer_name)
        if layer_name or not destination.joins_container:
            return destination
        return cls(path, next(iter(layer_names(path)), ""))

    @property
    def layer_name(self) -> str:
        return self.named_layer or self.path.stem

    @property
    def is_container(self) -> bool:
        return self.path.suffix.lower() in _CONTAINERS

    @property
    def joins_container(self) -> bool:
        return self.is_container and self.path.is_file() and self.path.stat().st_size > 0

    @property
    def sidecars(self) -> list[Path]:
        return [] if self.is_container else sidecars_of(self.path)

    @property
    def style_file(self) -> Path:
        return self.path.with_suffix(".qml")

    @property
    def namesake(self) -> Path | None:
        """A layer beside this one that differs only in its ending, and so shares the style file."""
        others = (self.path.with_suffix(ending) for ending in _LAYER_SUFFIXES)
        return next((other for other in others if other != self.path and other.exists()), None)

    @property
    def draft(self) -> Path:
        return self._folder.path / self.path.name

    @property
    def has_draft(self) -> bool:
        return "_folder" in vars(self)

    def drafted(self) -> list[tuple["Destination", dict[Path, Path]]]:
        """This output, or each file in this folder, with the draft of each of its files."""
        if self.draft.is_dir():
            targets = {self.path / draft.name: draft for draft in sorted(self.draft.iterdir())}
            return [(Destination(target), {target: draft}) for target, draft in targets.items()]
        drafts = sorted(self.draft.parent.iterdir())
        return [(self, {self.path.with_name(draft.name): draft for draft in drafts})]

    def discard(self) -> None:
        if self.has_draft:
            self._folder.remove()

    def check_writable(self) -> None:
        folder = self.path.parent
        if not folder.is_dir():
            raise InputError(f"The folder '{folder}' does not exist. Create it, or save elsewhere.")
        for existing in filter(Path.exists, (folder, self.path)):
            if not (os.access(existing, os.W_OK) and existing.stat().st_mode & stat.S_IWUSR):
                raise InputError(f"'{existing}' is read-only. Save the output elsewhere.")
        if self.joins_container:
            with self.path.open("rb") as file:
                if file.read(len(_SQLITE)) != _SQLITE:
                    raise InputError(f"'{self.path}' is no database. Remove it, or save elsewhere.")
        elif not self.is_container:
            for part in filter(Path.is_file, (self.path, *self.sidecars)):
                self._check_replaceable(part)
            self._check_no_sheet_is_lost()

    def would_replace(self, other: "Destination") -> bool:
        """Any of the files that it is made of, or its layer in a container."""
        if self.is_container:
            same_name = self.layer_name.casefold() == other.layer_name.casefold()
            return same_name and is_same_file(self.path, other.path)
        own, theirs = [self.path, *self.sidecars], [other.path, *other.sidecars]
        names = {file.name.casefold() for file in theirs}
        shared = (file for file in own if file.name.casefold() in names)
        return is_same_file(self.path, other.path) or any(
            is_same_file(file, other.path.with_name(file.name)) for file in shared
        )

    def holds(self, layer: QgsMapLayer) -> bool:
        """Whether the layer shows this output, or a file in this folder."""
        path, layer_name = file_behind(layer)
        if path is None:
            return False
        if self.path.is_dir():
            return is_same_file(self.path, path.parent)
        return is_same_file(self.path, path) and self.would_replace(self.of_input(path, layer_name))

    def uri(self) -> str:
        """What QGIS opens the finished layer by."""
        if not self.is_container:  # a shapefile with no geometry is only its table
            return str(self.path if self.path.exists() else self.path.with_suffix(".dbf"))
        alone = layer_names(self.path) in ([self.layer_name], [self.layer_name, "layer_styles"])
        if alone and not self.named_layer:
            return str(self.path)
        return f"{self.path}|layername={self.layer_name}"

    @cached_property
    def _folder(self) -> DraftFolder:
        # Beside the target, so that a new file is only renamed, and has its folder's permissions.
        return DraftFolder(self.path.parent, private=self.path.is_file())

    def _check_replaceable(self, part: Path) -> None:
        if owner := owner_of(part, besides=self.path):
            raise InputError(
                f"'{self.path.name}' would overwrite '{part.name}', which is a part of "
                f"'{owner.name}'. Save the output under another name."
            )
        try:
            part.open("r+b").close()
        except PermissionError:
            raise InputError(
                f"'{part}' is open in another program, such as Excel, or is not yours to change. "
                "Close it there, or save the output elsewhere."
            ) from None

    def _check_no_sheet_is_lost(self) -> None:
        """GDAL could keep the other sheets' values, but not their formulas and formats."""
        is_workbook = self.path.suffix.lower() in _WORKBOOKS
        if not (is_workbook or self.path.suffix.lower() in _OF_SEVERAL_LAYERS):
            return
        try:
            names = layer_names(self.path)
        except RuntimeError:  # absent, or nothing that holds layers
            return
        others = [name for name in names if name.casefold() != self.layer_name.casefold()]
        if others and (is_workbook or len(names) > 1):
            raise InputError(
                f"'{self.path.name}' holds the {'sheet' if is_workbook else 'layer'}(s) "
                f"{listed(others)}, which would be lost. Save the output as a file of its own, or "
                "in a GeoPackage."
            )
