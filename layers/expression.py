"""Which features of a layer meet a QGIS expression."""

import numpy as np
from qgis.core import (
    Qgis,
    QgsExpression,
    QgsExpressionContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureStore,
)

from ..core.arrays import Mask
from ..core.errors import listed
from .crs import qgis_crs
from .layer_table import LayerTable
from .reading.feature_reader import features_of, layer_order
from .reading.vector_reader import VectorInput
from .writing.features import Features
from .writing.vector_writer import write_sink


def matching_rows(
    layer: VectorInput, table: LayerTable, text: str, context: QgsExpressionContext
) -> Mask:
    """For each row of the table, which is the layer read whole."""
    expression, context = QgsExpression(text), QgsExpressionContext(context)
    features = _features(layer, table)
    context.setFields(fields := features[0].fields())
    names = expression.referencedColumns() - {QgsFeatureRequest.ALL_ATTRIBUTES}
    unknown = [name for name in names if fields.lookupField(name) < 0]
    matches = []
    for feature in features:
        table.progress.check()
        context.setFeature(feature)
        matches.append(bool(expression.evaluate(context)))
        if unknown or expression.hasParserError() or expression.hasEvalError():
            cause = (expression.parserErrorString() or expression.evalErrorString()).strip()
            raise table.error(
                f"the expression {text} fails "
                f"({f'there is no field {listed(unknown)}' if unknown else cause}). Put field "
                "names in double quotes and text in single quotes."
            )
    return np.array(matches)


def _features(layer: VectorInput, table: LayerTable) -> list[QgsFeature]:
    if layer.source.wkbType() != Qgis.WkbType.NoGeometry:
        found = list(features_of(layer.source, QgsFeatureRequest(), layer.progress))
        order = layer_order([feature.id() for feature in found])
        return [found[row] for row in order] if layer.is_unordered else found
    # QGIS would count a spreadsheet's title and empty rows, and miss the header under them.
    rows = Features.of({}, table.shapes, table.columns)
    store = QgsFeatureStore(rows.qgis_fields(), qgis_crs(table.crs))
    write_sink(rows, store, layer.progress)
    found = store.features()
    for number, feature in enumerate(found, 1):
        feature.setId(number)
    return found
