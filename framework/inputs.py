"""Vector layers and their fields, as a tool declares them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterExpression,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameters,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ..core.errors import InputError
from ..core.tables.names import find_name
from .declarations import Declaration
from .parameters import Choice, ListParameter, Parameter, Text, advanced, named, optional

if TYPE_CHECKING:
    from ..core.tables.missing_codes import MissingValues
    from ..core.tables.numbers import DecimalMark
    from ..layers.reading.vector_reader import PointFields, VectorInput
    from .job import Job

POINTS = Qgis.ProcessingSourceType.VectorPoint
LINES = Qgis.ProcessingSourceType.VectorLine
POLYGONS = Qgis.ProcessingSourceType.VectorPolygon
ANY_GEOMETRY = Qgis.ProcessingSourceType.VectorAnyGeometry
TABLE = Qgis.ProcessingSourceType.Vector
"""Any vector layer, with or without geometry."""

_NEEDS = {POLYGONS: Qgis.GeometryType.Polygon, LINES: Qgis.GeometryType.Line}
_SHAPE_NAMES = {Qgis.GeometryType.Polygon: "polygons", Qgis.GeometryType.Line: "lines"}
_MARKS: dict[DecimalMark, str] = {
    "": "From the values",
    ".": "Point (1,234.5)",
    ",": "Comma (1.234,5)",
}
DECIMAL_MARK = named(
    "DECIMAL_MARK",
    advanced(
        Choice("Decimal mark", "For numbers stored as text that could be read both ways.", _MARKS)
    ),
)
MISSING_VALUES = named(
    "MISSING_VALUES",
    advanced(
        Text(
            "Codes for missing values",
            "If empty, usual codes such as -9 and 999 count as unknown where they stand apart. "
            "Otherwise only those listed do, as in '-9, 99', 'none' or 'age: 99; floor: none'.",
        )
    ),
)
VALUE_RULES: list[Declaration[Any]] = [DECIMAL_MARK, MISSING_VALUES]
"""They come with every layer."""


class Layer(Parameter["VectorInput"]):
    is_setting = False

    def __init__(self, label: str, help: str, kind: Qgis.ProcessingSourceType = TABLE) -> None:
        super().__init__(label, help)
        self.kind = kind

    def companions(self) -> list[Declaration[Any]]:
        return VALUE_RULES

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFeatureSource(self.name, self.label, [self.kind])

    def read(self, job: Job) -> VectorInput:
        from ..layers.reading.vector_reader import VectorInput

        value = job.parameters.get(self.name)
        partial = isinstance(value, QgsProcessingFeatureSourceDefinition) and bool(
            value.selectedFeaturesOnly or value.featureLimit != -1 or value.filterExpression
        )
        source = job.tool.parameterAsSource(job.parameters, self.name, job.context)
        if source is None:
            raise InputError(job.tool.invalidSourceError(job.parameters, self.name))
        whole = value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value
        layer = QgsProcessingParameters.parameterAsVectorLayer(
            job.definition(self.name), whole, job.context
        )
        if layer is not None:
            job.protect(layer)
            _require_whole(layer)
        self._check_geometry(source)
        return VectorInput(
            source,
            None if partial else layer,
            job.quiet_progress,
            job.value(DECIMAL_MARK),
            missing_values(job),
            self.point_fields(job),
        )

    def point_fields(self, job: Job) -> PointFields | None:
        return None

    def shown(self, value: VectorInput) -> str:
        return value.name

    def _check_geometry(self, source: QgsProcessingFeatureSource) -> None:
        found, needed = QgsWkbTypes.geometryType(source.wkbType()), _NEEDS.get(self.kind)
        if needed is not None and found not in (needed, Qgis.GeometryType.Unknown):
            raise InputError(
                f"Layer '{source.sourceName()}' holds no {_SHAPE_NAMES[needed]}, which "
                f"'{self.label}' ({self.name}) needs. Choose another layer. Of a file with "
                "several, name it after the path, as in |layername=lines."
            )


class PointLayer(Layer):
    """Features, or a table with `<prefix>X_FIELD`, `<prefix>Y_FIELD` and `<prefix>CRS`."""

    def __init__(self, label: str, help: str, prefix: str = "") -> None:
        super().__init__(label, help, TABLE)
        self.prefix = prefix

    def companions(self) -> list[Declaration[Any]]:
        of = f"{self.label}: " if self.prefix else ""
        x = Field(f"{of}X or longitude field", "For a table with no geometry.", self.name)
        y = Field(f"{of}Y or latitude field", "For a table with no geometry.", self.name)
        crs = Crs(f"{of}CRS of X and Y", "EPSG:4326 for longitude and latitude.")
        parts: dict[str, Parameter[Any]] = {"X_FIELD": x, "Y_FIELD": y, "CRS": crs}
        return [
            *(named(self.prefix + name, advanced(optional(part))) for name, part in parts.items()),
            *VALUE_RULES,
        ]

    def point_fields(self, job: Job) -> PointFields | None:
        from ..layers.reading.vector_reader import PointFields

        x, y, crs, *_ = self.companions()
        fields = coordinate_fields(x, y, job)
        return PointFields(fields[0], fields[1], job.value(crs) or "") if fields else None


class Field(Parameter[str]):
    """Of any type, because QGIS opens a CSV with every field as text."""

    def __init__(
        self, label: str, help: str, of: str = "INPUT", default: str | None = None
    ) -> None:
        super().__init__(label, help)
        self.field_of, self.default = of, default

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterField(self.name, self.label, default, self.field_of)

    def read(self, job: Job) -> str:
        name = job.tool.parameterAsString(job.parameters, self.name, job.context)
        return _as_spelt_in(self.field_of, [name], job)[0]


class Fields(ListParameter[str]):
    def __init__(self, label: str, help: str, of: str = "INPUT", *, required: bool = True) -> None:
        super().__init__(label, help, required=required)
        self.field_of = of

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterField(
            self.name, self.label, None, self.field_of, allowMultiple=True
        )

    def read(self, job: Job) -> list[str]:
        names = job.tool.parameterAsStrings(job.parameters, self.name, job.context)
        return list(dict.fromkeys(_as_spelt_in(self.field_of, list(filter(None, names)), job)))


class Expression(Parameter[str]):
    """On the features of the layer `of`."""

    is_setting = False

    def __init__(self, label: str, help: str, of: str) -> None:
        super().__init__(label, help)
        self.of = of

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterExpression(self.name, self.label, None, self.of)

    def read(self, job: Job) -> str:
        # parameterAsExpression would turn a mistyped expression into none at all.
        return job.tool.parameterAsString(job.parameters, self.name, job.context).strip()


class Crs(Parameter[str]):
    """As WKT."""

    is_setting = False

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterCrs(self.name, self.label)

    def resolve(self, job: Job) -> str:
        given = job.parameters.get(self.name)
        blank = isinstance(given, QgsCoordinateReferenceSystem) and not given.isValid()
        return "" if blank else super().resolve(job)

    def read(self, job: Job) -> str:
        from ..layers.crs import wkt_of

        crs = wkt_of(job.tool.parameterAsCrs(job.parameters, self.name, job.context))
        if not crs:
            raise InputError(
                f"'{job.parameters.get(self.name)}' ({self.name}) is not a CRS. "
                "Give one such as EPSG:4326."
            )
        return crs

    def shown(self, value: str) -> str:
        from ..layers.crs import reference

        return str(reference(value).GetName())


class Layers(ListParameter["VectorInput"]):
    is_setting = False

    def companions(self) -> list[Declaration[Any]]:
        return VALUE_RULES

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterMultipleLayers(self.name, self.label, ANY_GEOMETRY)

    def read(self, job: Job) -> list[VectorInput]:
        from ..layers.reading.vector_reader import VectorInput

        layers = layer_list(self, job, QgsVectorLayer)
        for layer in layers:
            job.protect(layer)
            _require_whole(layer)
        rules = job.value(DECIMAL_MARK), missing_values(job)
        return [
            VectorInput(
                QgsProcessingFeatureSource(layer, job.context), layer, job.quiet_progress, *rules
            )
            for layer in layers
        ]

    def shown(self, value: list[VectorInput]) -> str:
        return ", ".join(layer.name for layer in value)


def coordinate_fields(x: Declaration[Any], y: Declaration[Any], job: Job) -> list[str]:
    """The names of both fields, or none."""
    fields = list(filter(None, map(job.value, (x, y))))
    if len(fields) == 1:
        raise InputError(f"Give both {x.name} and {y.name}, or neither.")
    return fields


def _as_spelt_in(layer: str, fields: list[str], job: Job) -> list[str]:
    """So that one field typed in two ways, as a target and as a predictor, is seen to be one."""
    source = job.tool.parameterAsSource(job.parameters, layer, job.context)
    known = source.fields().names() if source is not None else []
    return [find_name(name, known) or name for name in fields]


def missing_values(job: Job) -> MissingValues:
    from ..core.tables.missing_codes import MissingValues

    return MissingValues.parse(job.value(MISSING_VALUES))


def _require_whole(layer: QgsVectorLayer) -> None:
    from ..layers.reading.sources import file_behind
    from ..layers.shapefiles import require_whole

    path = file_behind(layer)[0]
    if path is not None and path.suffix.lower() in (".shp", ".dbf"):
        require_whole(path)


def layer_list(parameter: Parameter[Any], job: Job, kind: type[QgsMapLayer]) -> list[Any]:
    given = job.parameters[parameter.name]
    layers = job.tool.parameterAsLayerList(job.parameters, parameter.name, job.context)
    layers = [layer for layer in layers if isinstance(layer, kind)]
    if len(layers) < (len(given) if isinstance(given, list) else 1):
        raise InputError(
            f"A layer in '{parameter.label}' ({parameter.name}) cannot be opened. Check each path."
        )
    return layers
