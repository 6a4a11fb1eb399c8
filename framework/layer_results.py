"""What a running tool writes layers to, each with its style."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsFeatureRenderer,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ..core.arrays import Array
from ..core.errors import InputError
from ..layers.crs import qgis_crs, wkt_of
from ..layers.styles import VectorStyle
from ..layers.writing.destination import Destination
from ..layers.writing.features import Features
from ..layers.writing.loaded import in_its_thread
from ..layers.writing.style_files import is_users_style, save_style_as, save_style_inside
from ..layers.writing.vector_writer import (
    MOST_FIELDS,
    MOST_ROWS,
    TABLE_FORMATS,
    file_format,
    write_file,
    write_sink,
)
from .results import Result

if TYPE_CHECKING:
    import pandas as pd

    from ..layers.layer_table import LayerTable
    from ..layers.wkb import Shapes
    from .job import Job

    Columns: TypeAlias = Mapping[str, Any] | pd.DataFrame

_OTHER_PROVIDER = re.compile(r"(?!ogr:)\w{3,}:")  # memory:, postgres: and so on; not C:
_VARIABLE_PART = re.compile(r"<[^>]+>")
_USUAL_TYPES = {
    Qgis.ProcessingSourceType.VectorPoint: Qgis.WkbType.Point,
    Qgis.ProcessingSourceType.VectorLine: Qgis.WkbType.LineString,
    Qgis.ProcessingSourceType.VectorPolygon: Qgis.WkbType.MultiPolygon,
}
_NO_WAITING = {"OGR_SQLITE_PRAGMA": "synchronous=OFF", "OGR_SQLITE_JOURNAL": "MEMORY"}
# From this size a temporary result is a GeoPackage, which is written and read four times faster.
_MOST_FEATURES_IN_MEMORY = 20_000
_MOST_ROWS_IN_MEMORY = 5_000_000
# Many programs read a shapefile's table only up to 2 GB, and a matrix's row takes some 200 bytes.
_ROOM_IN_FILES = MOST_ROWS | {"ESRI Shapefile": 10_000_000}


class LayerResult(Result):
    def __init__(self, job: Job, name: str) -> None:
        self.job, self.name = job, name
        self.request = job.parameters.get(name)
        self.target = ""
        self.uri = ""
        """Where the layer is, once written."""
        self.is_open = False
        """Whether the result is a layer that QGIS holds, rather than a file's name."""
        if job.is_given(name):
            self.target = QgsProcessingParameters.parameterAsOutputLayer(
                job.definition(name), self.request, job.context, True
            )

    @property
    def wanted(self) -> bool:
        return bool(self.target)

    def apply_style(self, layer: Any) -> None:
        raise NotImplementedError

    def style_if_open(self, context: QgsProcessingContext) -> None:
        # Processing opens files without their saved style.
        if self.uri and (self.is_open or context.willLoadLayerOnCompletion(self.uri)):
            layer = QgsProcessingUtils.mapLayerFromString(self.uri, context)
            if layer is not None:
                in_its_thread(layer, self._style_open_layer)

    def _style_open_layer(self, layer: QgsMapLayer) -> None:
        if crs := wkt_of(layer.crs()):
            layer.setCrs(qgis_crs(crs))  # one that outlives the task's thread
        self.apply_style(layer)

    def keep_style_with(self, layer: QgsMapLayer, destination: Destination) -> None:
        self.apply_style(layer)
        if destination.is_container and isinstance(layer, QgsVectorLayer):
            save_style_inside(layer)
        elif (owner := destination.namesake) and is_users_style(destination.style_file):
            self.job.progress.warn(
                f"'{destination.path.name}' has no saved style, as "
                f"'{destination.style_file.name}' is that of '{owner.name}'. Give the output a "
                "name of its own."
            )
        else:
            save_style_as(layer, destination.style_file)

    def load_if_asked(self, hint: QgsProcessingUtils.LayerHint) -> None:
        request = self.request
        if isinstance(request, QgsProcessingOutputLayerDefinition) and request.destinationProject:
            title = request.destinationName or self.job.definition(self.name).description()
            details = QgsProcessingContext.LayerDetails(
                title, request.destinationProject, self.name, hint
            )
            # A temporary file's own name, such as OUTPUT, would tell the user nothing.
            temporary = QgsProcessingUtils.tempFolder(self.job.context)
            details.forceName = self.is_open or self.uri.startswith(temporary)
            self.job.context.addLayerToLoadOnCompletion(self.uri, details)


class VectorResult(LayerResult):
    def __init__(
        self, job: Job, name: str, aliases: Mapping[str, str], kind: Qgis.ProcessingSourceType
    ) -> None:
        super().__init__(job, name)
        self._kind, self._is_spatial = kind, kind != Qgis.ProcessingSourceType.Vector
        self._alias_patterns = aliases
        self._aliases: dict[str, str] = {}
        self._renderer: QgsFeatureRenderer | None = None
        appending = (
            isinstance(self.request, QgsProcessingOutputLayerDefinition)
            and self.request.useRemapping()
        )
        if self.wanted and not appending and not _OTHER_PROVIDER.match(self.target):
            self.destination = Destination.of_layer(self.target)
            file_format(self.destination.path)

    def require_room(self, rows: int, advice: str) -> None:
        """Refuse, before the long work, more rows than the output can hold."""
        if self.destination is not None:
            most, what = (
                _ROOM_IN_FILES.get(file_format(self.destination.path), rows),
                f"'{self.destination.path.name}'",
            )
        else:
            in_memory = self.target.startswith("memory:") and not self._is_temporary
            most, what = _MOST_ROWS_IN_MEMORY if in_memory else rows, "A layer in memory"
        if rows > most:
            raise InputError(
                f"{what} can hold {most:,} rows, but {self.name} may get {rows:,}. Save it as a "
                f"GeoPackage or CSV file. {advice}"
            )

    def write(
        self, table: pd.DataFrame, style: VectorStyle | None = None, *, crs: str | None = None
    ) -> None:
        """New rows. They lie at the table's `geometry`, or its `x` and `y`, in the tool's plane."""
        if self.wanted:
            self._write(Features.of(*self._split(table, crs)), style, None)

    def write_parts(
        self,
        parts: Iterable[pd.DataFrame],
        style: VectorStyle | None = None,
        *,
        crs: str | None = None,
    ) -> None:
        """More new rows than memory holds, in one part or more. The first sets the classes."""
        if self.wanted:
            features = (Features.of(*self._split(part, crs)) for part in parts)
            self._write(next(features), style, None, features)

    def extend(
        self,
        table: LayerTable,
        results: Columns,
        style: VectorStyle | None = None,
        *,
        rows: Array | None = None,
        crs: str | None = None,
    ) -> None:
        """A table's features and fields (or these `rows` of it), with new fields after them.

        A `geometry` among the results replaces the table's own.
        """
        if not self.wanted:
            return
        columns, shapes = dict(results), None
        if self._is_spatial and "geometry" in columns:
            shapes = self._shapes(columns.pop("geometry").to_numpy(), crs)
        kept = (
            table.columns
            if rows is None or not table.columns.num_columns
            else table.columns.take(rows)
        )
        if shapes is None and (shapes := table.shapes) is not None and rows is not None:
            shapes = shapes.take(rows)
        self._write(Features.of(columns, shapes, kept), style, table)

    def apply_style(self, layer: QgsVectorLayer) -> None:
        for name, alias in self._aliases.items():
            layer.setFieldAlias(layer.fields().indexOf(name), alias)
        if self._renderer is not None:
            layer.setRenderer(self._renderer.clone())

    def commit(self) -> str | None:
        if self.destination is not None and super().commit():
            self.uri = self.destination.uri()
            options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
            options.skipCrsValidation = True
            if self.has_replaced:  # or even a new layer would read through the old connections
                QgsVectorLayer(self.uri, self.name, "ogr", options).reload()
            if self.is_open:
                title = self.job.definition(self.name).description()
                layer = QgsVectorLayer(self.uri, title, "ogr", options)
                self.job.context.temporaryLayerStore().addMapLayer(layer)
                self.uri = layer.id()
            elif file_format(self.destination.path) not in TABLE_FORMATS:
                # Waiting for the disk is worth its 20 ms only in the user's own file.
                with gdal.config_options({} if self.has_replaced else _NO_WAITING):
                    self.keep_style_with(
                        QgsVectorLayer(self.uri, self.name, "ogr", options), self.destination
                    )
            self.load_if_asked(QgsProcessingUtils.LayerHint.Vector)
        return self.uri or None

    def _split(self, table: pd.DataFrame, crs: str | None) -> tuple[dict[str, Any], Shapes | None]:
        columns = dict(table)
        if not self._is_spatial:
            return columns, None
        if "geometry" in columns:
            return columns, self._shapes(columns.pop("geometry").to_numpy(), crs)
        return columns, self._shapes(np.column_stack([columns.pop(n) for n in "xy"]), crs)

    def _shapes(self, geometry: Array, crs: str | None) -> Shapes:
        job = self.job
        shapes = job.space.shapes(geometry, job.crs if crs is None else crs, job.quiet_progress)
        if shapes.wkb.null_count == len(shapes.wkb):  # no geometry shows its type
            return replace(shapes, declared=_USUAL_TYPES.get(self._kind, shapes.declared))
        return shapes

    def _write(
        self,
        features: Features,
        style: VectorStyle | None,
        table: LayerTable | None,
        more: Iterable[Features] = (),
    ) -> None:
        job, kept = self.job, table.columns.num_columns if table is not None else 0
        own = table.aliases if table is not None else {}
        aliases = [own.get(name, "") for name in features.given_names[:kept]]
        aliases += map(self._alias, features.given_names[kept:])
        features = replace(features, aliases=aliases)
        self.is_open = self.destination is None
        if self._is_temporary and _suits_a_file(features):
            path = QgsProcessingUtils.generateTempFilename(f"{self.name}.gpkg", job.context)
            self.destination = Destination(Path(path))
        if self.destination is not None:
            features = write_file(
                features,
                self.destination.draft,
                self.destination.layer_name,
                job.quiet_progress,
                more,
            )
        else:
            crs = qgis_crs(features.shapes.crs if features.shapes else "")
            sink, self.uri = job.tool.parameterAsSink(
                job.parameters,
                self.name,
                job.context,
                features.qgis_fields(),
                features.geometry_type,
                crs,
            )
            if sink is None:
                raise InputError(job.tool.invalidSinkError(job.parameters, self.name))
            for part in chain([features], more):
                write_sink(part, sink, job.quiet_progress)

        names = list(zip(features.given_names, features.columns.column_names, strict=True))
        self._aliases = dict(zip(features.columns.column_names, aliases, strict=True))
        for given, stored in names[kept:]:
            if any(given.casefold() == earlier.casefold() for earlier, _ in names[:kept]):
                job.progress.note(
                    f"The input has a field '{given}' already, so the new one is '{stored}'."
                )
        if style is not None and features.shapes is not None:
            stored = dict(names)[style.field] if style.field else names[0][1]
            kind = QgsWkbTypes.geometryType(features.geometry_type)
            self._renderer = style.renderer(kind, stored, features.columns[stored])

    @property
    def _is_temporary(self) -> bool:
        """As a dialog or a step of a model asks for it. A script's "memory:" means just that."""
        request = self.request
        if isinstance(request, QgsProcessingOutputLayerDefinition):
            request = request.sink.staticValue()
        title = self.job.definition(self.name).description()
        return request in ("TEMPORARY_OUTPUT", f"memory:{title}")

    def _alias(self, name: str) -> str:
        if name in self._alias_patterns:
            return self._alias_patterns[name]
        for pattern, alias in self._alias_patterns.items():
            if variable := _VARIABLE_PART.search(pattern):
                prefix, suffix = pattern.split(variable[0])
                if name.startswith(prefix) and name.endswith(suffix):
                    return alias.replace(variable[0], name[len(prefix) :].removesuffix(suffix))
        return ""


def _suits_a_file(features: Features) -> bool:
    rows, fields = features.columns.shape
    return bool(rows > _MOST_FEATURES_IN_MEMORY and fields <= MOST_FIELDS["GPKG"])
