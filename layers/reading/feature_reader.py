"""Reads any source feature by feature, through QGIS."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from qgis.core import Qgis, QgsFeature, QgsFeatureRequest, QgsField, QgsProcessingFeatureSource
from qgis.PyQt.QtCore import QVariant

from ...core.arrays import Integers
from ...core.progress import Progress
from ...core.threads import no_garbage_collection
from ..fields import Read, arrow_schema, type_of_qgis

_FEATURES_PER_CHECK = 10_000


def features_of(
    source: QgsProcessingFeatureSource, request: QgsFeatureRequest, progress: Progress
) -> Iterator[QgsFeature]:
    unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
    for count, feature in enumerate(source.getFeatures(request, unchecked)):
        if count % _FEATURES_PER_CHECK == 0:
            progress.check()
        yield feature


def layer_order(ids: list[int]) -> Integers:
    """A selection comes in no particular order. Features not yet saved have negative ids."""
    return np.lexsort((np.abs(ids), np.array(ids) < 0))


@no_garbage_collection()
def read_features(
    source: QgsProcessingFeatureSource,
    fields: list[QgsField],
    geometry: bool,
    unordered: bool,
    progress: Progress,
) -> Read:
    indices = [source.fields().indexOf(field.name()) for field in fields]
    request = QgsFeatureRequest().setSubsetOfAttributes(indices)
    if not geometry:
        request.setFlags(request.flags() | Qgis.FeatureRequestFlag.NoGeometry)
    rows, wkb, ids = [], [], []
    for feature in features_of(source, request, progress):
        rows.append(feature.attributes())
        ids.append(feature.id())
        if geometry:
            wkb.append(feature.geometry().asWkb().data() or None)
    if unordered:
        order = layer_order(ids)
        rows, wkb = [rows[n] for n in order], [wkb[n] for n in order if geometry]
    arrays = []
    for index, field in zip(indices, fields, strict=True):
        progress.check()
        arrays.append(_column([row[index] for row in rows], field))
    shapes = pa.array(wkb, pa.large_binary()) if geometry else None
    return pa.table(arrays, schema=arrow_schema(fields)), shapes


def _column(values: list[object], field: QgsField) -> pa.Array:
    kind = type_of_qgis(field)
    values = [None if type(value) is QVariant else value for value in values]
    if kind.from_qgis:
        values = [None if value is None else kind.from_qgis(value) for value in values]
    try:
        return pa.array(values, kind.arrow)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # memory layers do not enforce their types
        text = [None if value is None else str(value) for value in values]
        return pa.array(text, pa.string()).cast(kind.arrow)
