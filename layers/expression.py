"""Which features of a layer meet a QGIS expression."""

import numpy as np
from qgis.core import QgsExpression, QgsExpressionContext, QgsFeatureRequest

from ..core.arrays import Mask
from ..core.errors import InputError, listed
from .feature_reader import features_of, layer_order
from .vector_reader import VectorInput


def matching_rows(layer: VectorInput, text: str, context: QgsExpressionContext) -> Mask:
    """In the order in which `layer.read` gives the rows."""
    expression, context = QgsExpression(text), QgsExpressionContext(context)
    context.setFields(layer.source.fields())
    _check(expression, layer)
    matches, ids = [], []
    for feature in features_of(layer.source, QgsFeatureRequest(), layer.progress):
        context.setFeature(feature)
        matches.append(bool(expression.evaluate(context)))
        ids.append(feature.id())
        _check(expression, layer)
    return np.array(matches)[layer_order(ids) if layer.is_unordered else slice(None)]


def _check(expression: QgsExpression, layer: VectorInput) -> None:
    unknown = [
        name
        for name in expression.referencedColumns() - {QgsFeatureRequest.ALL_ATTRIBUTES}
        if layer.source.fields().lookupField(name) < 0
    ]
    cause = expression.parserErrorString() or expression.evalErrorString()
    if unknown or cause:
        cause = f"there is no field {listed(unknown)}" if unknown else cause.strip()
        raise InputError(
            f"Layer '{layer.name}': the expression {expression.expression()} fails ({cause}). Put "
            "field names in double quotes and text in single quotes."
        )
