"""The one reader of vector layers and tables.

Files with no selection, filter, join or edit are read in bulk by pyarrow or GDAL; anything else
comes feature by feature from QGIS. The two ways give the same table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa
from qgis.core import (
    Qgis,
    QgsField,
    QgsProcessingFeatureSource,
    QgsVectorLayer,
)

from ...core.errors import InputError, listed
from ...core.progress import Progress
from ...core.tables.missing_codes import MissingValues
from ...core.tables.names import find_cut_name, find_name
from ...core.tables.numbers import DecimalMark
from ...core.tables.times.record_times import is_undated
from ..crs import wkt_of
from ..layer_table import LayerTable
from ..wkb import Shapes
from . import plain_file
from .feature_reader import read_features
from .plain_file import PlainFile
from .sources import file_behind
from .spreadsheet import Spreadsheet
from .text_file import TextFile, read_text_layer

MOST_VALUES = 2_000_000_000


@dataclass(frozen=True)
class PointFields:
    x: str
    y: str
    crs: str


@dataclass(frozen=True)
class VectorInput:
    source: QgsProcessingFeatureSource
    layer: QgsVectorLayer | None
    """None where the source is only a part of its layer, such as the selection."""
    progress: Progress
    decimal_mark: DecimalMark = ""
    missing: MissingValues = field(default_factory=MissingValues)
    point_fields: PointFields | None = None

    @property
    def name(self) -> str:
        """QGIS names a layer given by path after its file, even if that holds several."""
        if self.layer is not None and self.layer.project() is None:
            path, layer_name = file_behind(self.layer)
            if layer_name and path and path.stem == self.layer.name():
                return layer_name
        return self.source.sourceName()

    @property
    def is_empty(self) -> bool:
        return self.source.hasFeatures() == Qgis.FeatureAvailability.NoFeaturesAvailable

    @property
    def is_unordered(self) -> bool:
        """Whether QGIS gives the features out of turn, as it does selected and unsaved ones."""
        return self.layer is None or self.layer.isEditable()

    @cached_property
    def field_names(self) -> list[str]:
        """Under a title they are those of the header, not those that QGIS shows."""
        return self._header([])

    def find(self, *names: str) -> str | None:
        """The first of these fields that the layer has, for one that need not be there."""
        known = self.field_names
        return next((n for n in names if find_name(n, known) or find_cut_name(n, known)), None)

    def usual_field(self, names: Sequence[str], purpose: str) -> str | None:
        """As `find`, for a field that the user could have chosen: the log names it."""
        found = self.find(*names)
        if found:
            self.progress.note(f"Layer '{self.name}': the field '{found}' gives {purpose}.")
        return found

    def read(
        self, *fields: str | None, whole: bool = False, geometry: bool = True, **roles: str | None
    ) -> LayerTable:
        """Read these fields (None is passed over) or, if `whole`, all of them, to pass through.

        `roles` are further fields, by the names under which `core` asks for them.
        """
        fields = *fields, *roles.values()
        xy = self.point_fields if geometry or whole else None
        wanted = list(dict.fromkeys(filter(None, (*fields, *((xy.x, xy.y) if xy else ())))))
        if self._text_file:
            table = self._read_text(self._text_file, wanted, whole)
        else:
            spatial = self.source.wkbType() != Qgis.WkbType.NoGeometry
            table = self._read_layer(wanted, whole, (geometry or whole) and spatial and not xy)
        if not len(table):
            raise table.error(
                "it has no features. Check its filter and selection, or choose another layer."
            )
        table.decimal_mark, table.missing = self.decimal_mark, self.missing
        if xy:
            table.coordinates = table.coordinates_in(xy.x, xy.y)
            table.crs = xy.crs or table.crs
        table.roles = roles
        return table

    def read_even_if_empty(self, *fields: str | None) -> LayerTable:
        if self.is_empty:
            return LayerTable(self.name, pa.table({}), self.progress)
        return self.read(*fields)

    def read_records(self, time: str, date: str | None = None, **roles: str | None) -> LayerTable:
        """Timed records. If the times have no dates, all fields are read: one may hold them."""
        fields: dict[str, Any] = {"time": time, "date": date, **roles}
        table = self.read(**fields)
        needs_dates = not date and is_undated(table.column("time"))
        return self.read(whole=True, **fields) if needs_dates else table

    def read_parts(self, *fields: str | None) -> Iterator[LayerTable]:
        """As `read`, but a large file comes in parts, so that it need not fit in memory."""
        crs, file, done = wkt_of(self.source.sourceCrs()), self._file, 0
        count = self.source.featureCount() if file and crs and not self.point_fields else 0
        if file and count >= 2 * plain_file.FEATURES_PER_PART:
            actual = self._resolve(list(filter(None, fields)), self.field_names)
            chosen = [f for f in self._fields if f.name() in actual.values()]
            for columns, wkb in file.read_parts(chosen, count, self.progress):
                name = f"{self.name}, after feature {done:,}" if done else self.name
                table = LayerTable(name, columns, self.progress, crs, actual_names=actual)
                table.stored_shapes = Shapes(wkb, crs, self.source.wkbType())
                table.decimal_mark, table.missing = self.decimal_mark, self.missing
                done += len(table)
                yield table
        if not done:
            yield self.read(*fields)
        elif done < count:
            raise InputError(
                f"Layer '{self.name}' cannot be read after feature {done:,}. Save it again, as "
                "a GeoPackage."
            )

    @cached_property
    def _file(self) -> PlainFile | None:
        return PlainFile.behind(self.layer)

    @cached_property
    def _fields(self) -> list[QgsField]:
        fields = self.source.fields().toList()
        for each, name in zip(fields, self._file.field_names() if self._file else (), strict=False):
            each.setName(name)
        return fields

    @cached_property
    def _text_file(self) -> TextFile | None:
        return TextFile.behind(self.layer)

    @cached_property
    def _sheet(self) -> Spreadsheet | None:
        if self._text_file:
            return None
        return Spreadsheet.behind(self.layer, self.source, self.progress)

    def _header(self, wanted: list[str]) -> list[str]:
        if self._text_file:
            return self._text_file.layout(wanted).names
        return self._sheet.header(wanted).names if self._sheet else [f.name() for f in self._fields]

    def _read_text(self, file: TextFile, wanted: list[str], whole: bool) -> LayerTable:
        layout = file.layout(wanted)
        actual = self._resolve(wanted, layout.names)
        names = None if whole else list(dict.fromkeys(actual.values()))
        columns = file.read(layout, names, self.progress)
        return LayerTable(
            self.name, columns, self.progress, actual_names=actual, usual_mark=layout.usual_mark
        )

    def _read_layer(self, wanted: list[str], whole: bool, geometry: bool) -> LayerTable:
        sheet, actual = self._sheet, self._resolve(wanted, self._header(wanted))
        everything = whole or sheet or not (wanted or geometry)
        fields = [each for each in self._fields if everything or each.name() in actual.values()]
        file = self._file
        if file and (count := self.source.featureCount()) * (len(fields) + 1) > MOST_VALUES:
            raise InputError(
                f"Layer '{self.name}' has {count:,} features, and {MOST_VALUES:,} values is the "
                "limit. Split it, for example by day or by district."
            )
        columns, wkb = (
            (file and file.read(fields, geometry, self.progress))
            or read_text_layer(self.layer, fields, geometry, self.progress)
            or read_features(self.source, fields, geometry, self.is_unordered, self.progress)
        )
        read = len(columns if wkb is None else wkb)
        if file and file.format == "FlatGeobuf" and read < count:
            raise InputError(
                f"Layer '{self.name}' ends after {read:,} of its {count:,} features. Copy or "
                "download it again."
            )
        crs = wkt_of(self.source.sourceCrs())
        return LayerTable(
            self.name,
            sheet.data(columns, wanted, self.name, self.progress) if sheet else columns,
            self.progress,
            crs,
            stored_shapes=None if wkb is None else Shapes(wkb, crs, self.source.wkbType()),
            actual_names=actual,
            aliases={each.name(): each.alias() for each in fields if each.alias()},
            usual_mark=sheet.usual_mark if sheet else "",
            counts_from_1904=bool(sheet and sheet.counts_from_1904),
        )

    def _resolve(self, wanted: Sequence[str], names: list[str]) -> dict[str, str]:
        # Under a title QGIS offers "field_2": that is the second column, whatever its header.
        shown = self.source.fields().names()
        by_position = dict(zip(shown, names, strict=True)) if len(shown) == len(names) else {}
        actual = {name: find_name(name, names) or by_position.get(name, "") for name in wanted}
        for name in (name for name in wanted if not actual[name]):
            cut = find_cut_name(name, names)
            if cut is None or cut in actual.values():
                raise InputError(
                    f"Layer '{self.name}' has no field '{name}'. Choose one of {listed(names, 30)}"
                    + (", or the sheet that holds it." if self._sheet else ".")
                )
            actual[name] = cut
            self.progress.note(f"Layer '{self.name}': '{cut}' is taken as '{name}', cut short.")
        return actual


@dataclass(frozen=True)
class TripInput:
    """Lines, or a table with the coordinates of each trip's ends."""

    layer: VectorInput
    end_fields: dict[str, str | None]
    """The fields for `origin_x`, `origin_y`, `destination_x` and `destination_y`."""
    crs: str

    def read(self, *fields: str | None, whole: bool = False, **roles: str | None) -> LayerTable:
        """These fields, and what `Table.trip_ends` needs."""
        needs_geometry = not all(self.end_fields.values())
        roles |= self.end_fields
        trips = self.layer.read(*fields, whole=whole, geometry=needs_geometry, **roles)
        trips.fields_crs = self.crs
        return trips
