"""A table that QGIS reads from a workbook or a text file, laid out as people do."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from qgis.core import QgsFeatureRequest, QgsProcessingFeatureSource, QgsVectorLayer
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ...core.progress import Progress
from ...core.tables.files.formulas import unguarded
from ...core.tables.files.sheet import (
    HEADER_SEARCH_ROWS,
    Header,
    blanks_as_null,
    data_rows,
    find_header,
    note_rows_under_header,
)
from ...core.tables.numbers import UsualMark, mark_shown_by
from ..writing.features import renamed
from .feature_reader import features_of

_FORMATS = ("CSV", "XLSX", "XLS", "ODS", "Delimited text file")
_UNNAMED = re.compile(r"(?i)field_?\d+")


@dataclass(frozen=True)
class Spreadsheet:
    shown_names: list[str]
    top: list[list[object]]
    """The values of the first features, among which the header may be."""
    counts_from_1904: bool

    @classmethod
    def behind(
        cls, layer: QgsVectorLayer | None, source: QgsProcessingFeatureSource, progress: Progress
    ) -> "Spreadsheet | None":
        if layer is None or layer.isSpatial() or layer.storageType() not in _FORMATS:
            return None
        request = QgsFeatureRequest().setLimit(2 * HEADER_SEARCH_ROWS)
        top = [feature.attributes() for feature in features_of(source, request, progress)]
        path = Path(layer.source().partition("|")[0])
        return cls(source.fields().names(), top, layer.storageType() == "XLSX" and _is_1904(path))

    @property
    def usual_mark(self) -> UsualMark:
        """Numbers that stayed text in a sheet were often written for another language."""
        return mark_shown_by(v for row in self.top for v in row if isinstance(v, str)) or "unknown"

    def header(self, wanted: list[str]) -> Header:
        """Its rows are counted in features, and QGIS took the sheet's first row for the names."""
        rows = [["" if _UNNAMED.fullmatch(name) else name for name in self.shown_names]]
        rows += [[_cell_text(value) for value in values] for values in self.top]
        names, above_data, under = find_header(rows, wanted)
        return Header(names if above_data > 1 else self.shown_names, max(above_data - 1, 0), under)

    def data(self, columns: pa.Table, wanted: list[str], name: str, progress: Progress) -> pa.Table:
        """From all the features: the rows of data, under the header's names."""
        header, where = self.header(wanted), f"Layer '{name}'"
        note_rows_under_header(header.rows_under, where, progress)
        below = blanks_as_null(columns).slice(header.rows_above_data)
        return unguarded(data_rows(renamed(below, header.names), where, progress))


def _cell_text(value: object) -> str:
    if isinstance(value, QDate | QTime | QDateTime):
        return value.toString(Qt.DateFormat.ISODate)
    return str(value) if value or value == 0 else ""


def _is_1904(path: Path) -> bool:
    if not path.is_file():
        return False
    with zipfile.ZipFile(path) as workbook:
        return bool(re.search(rb"date1904=.(1|true)", workbook.read("xl/workbook.xml")))
