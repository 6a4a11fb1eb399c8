"""One layer in the many forms in which users have it, made by QGIS's own means."""

from urllib.parse import urlencode

import numpy as np
import pandas as pd
import shapely
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsMemoryProviderUtils,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
    QgsWkbTypes,
)

from support import frame
from support.contract import in_memory

FEET = "PROJ:+proj=utm +zone=28 +datum=WGS84 +units=us-ft"


def native(tool, source, output="memory:", **settings):
    import processing

    parameters = {"INPUT": source, "OUTPUT": str(output), **settings}
    return processing.run(f"native:{tool}", parameters)["OUTPUT"]


def reprojected(source, crs):
    source = in_memory(source)
    if not source.isSpatial():
        return source
    return native("reprojectlayer", source, TARGET_CRS=QgsCoordinateReferenceSystem(crs))


def as_text(source, which=lambda field: True):
    """With these fields as text, and without a GeoPackage's key."""
    fields = [
        {
            "name": field.name(),
            "type": 10 if which(field) else int(field.type()),
            "length": 0 if which(field) or not field.isNumeric() else 24,
            "precision": 12 if int(field.type()) == 6 and not which(field) else 0,
            "expression": f'"{field.name()}"',
        }
        for field in in_memory(source).fields()
        if field.name() != "fid"
    ]
    return native("refactorfields", source, FIELDS_MAPPING=fields)


def raised_multipart(source, path):
    source = reprojected(source, "EPSG:3857")
    if not source.isSpatial():
        return native("savefeatures", source, path)
    source = native("setmvalue", native("setzvalue", source, Z_VALUE=5), M_VALUE=1)
    return native("promotetomulti", source, path)


def shapefile(source, path):
    """The format has no date-times, and a table without geometry is a .dbf."""
    source = as_text(source, lambda field: field.isDateOrTime())
    native("savefeatures", source, path, LAYER_OPTIONS="ENCODING=UTF-8")
    return str(path if source.isSpatial() else path.with_suffix(".dbf"))


def european_csv(source, path):
    """Semicolons and decimal commas. A table has a title above it; a layer has its WKT."""
    source = in_memory(source)
    table = frame(source).drop(columns="fid", errors="ignore")
    table = table.map(lambda v: v.isoformat() if isinstance(v, pd.Timestamp) else v)
    if source.isSpatial():
        table["geometry"] = shapely.to_wkt(table["geometry"], -1)
    text = table.to_csv(sep=";", decimal=",", index=False)
    if not source.isSpatial():
        path.write_text(f"Export of 2024\n\n{text}\n", encoding="utf-8-sig")
        return str(path)
    path.write_text(text, encoding="utf-8")
    options = {"delimiter": ";", "wktField": "geometry", "crs": source.crs().authid()}
    uri = f"{path.as_uri()}?{urlencode(options | {'detectTypes': 'no'}, safe=':;')}"
    return QgsVectorLayer(uri, path.stem, "delimitedtext")


def lonlat_csv(source, path):
    source = reprojected(source, "EPSG:4326")
    return native("savefeatures", source, path, LAYER_OPTIONS="GEOMETRY=AS_XY")


def selection(source):
    """Among other features."""
    source.selectAll()
    source.dataProvider().addFeatures(_first(source, 5))
    QgsProject.instance().addMapLayer(source)
    return QgsProcessingFeatureSourceDefinition(source.id(), selectedFeaturesOnly=True)


def curved_filtered_and_edited(source):
    """A filter hides some copies, an unsaved edit deletes another, and the last rows are new."""
    source = in_memory(source)
    features = list(source.getFeatures())
    kind = QgsWkbTypes.curveType(source.wkbType())
    kind = source.wkbType() if QgsWkbTypes.geometryType(kind) == 0 else kind
    result = QgsMemoryProviderUtils.createMemoryLayer("a", source.fields(), kind, source.crs())
    for feature in filter(QgsFeature.hasGeometry, features):
        feature.setGeometry(feature.geometry().coerceToType(kind)[0])
    saved = max(1, len(features) - 3)
    assert result.dataProvider().addFeatures([features[0]] * 3 + features[:saved])[0]
    assert result.setSubsetString("$id > 2")
    assert result.startEditing()
    assert result.deleteFeature(3)
    assert all(map(result.addFeature, features[saved:]))
    return result


def with_spikes(source):
    """Each polygon is invalid, and each line repeats a vertex, but covers the same ground."""
    source = in_memory(source)
    changes = {}
    for feature in filter(QgsFeature.hasGeometry, source.getFeatures()):
        shape = feature.geometry()
        start = shape.vertexAt(0)
        if shape.type() != 0:
            shape.insertVertex(start.x(), start.y(), 1)
        if shape.type() == 2:
            shape.insertVertex(shape.boundingBox().xMinimum() - 1, start.y(), 1)
        changes[feature.id()] = shape
    source.dataProvider().changeGeometryValues(changes)
    return source


def with_holes(source):
    """With further features that have no geometry, an empty or collapsed one, or no values."""
    source = in_memory(source)
    extra = [_first(source, 1)[0] for _ in range(4)]
    extra[0].setAttributes([None] * source.fields().count())
    extra[1].clearGeometry()
    if source.isSpatial():
        kind = QgsWkbTypes.displayString(source.wkbType())
        extra[2].setGeometry(QgsGeometry.fromWkt(f"{kind} EMPTY"))
        shape = extra[3].geometry()
        for vertex in range(shape.constGet().nCoordinates()):
            shape.moveVertex(shape.vertexAt(0), vertex)
        extra[3].setGeometry(shape)
    assert source.dataProvider().addFeatures([*extra, QgsFeature(source.fields())])[0]
    return source


def first_feature(source):
    return QgsVectorLayer(source).materialize(QgsFeatureRequest().setLimit(1))


def shuffled(source, seed):
    source = in_memory(source)
    features = list(source.getFeatures())
    np.random.default_rng(seed).shuffle(features)
    source.dataProvider().truncate()
    assert source.dataProvider().addFeatures(features)[0]
    return source


def _first(source, count):
    return [QgsFeature(f) for f in source.getFeatures(QgsFeatureRequest().setLimit(count))]
