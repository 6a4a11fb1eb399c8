"""Sorts the features of an OpenStreetMap file into layers."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from qgis.core import Qgis

from ...core.built_environment import osm_tags
from ...core.built_environment.osm_places import place_points
from ...core.built_environment.osm_tags import TagRule, classify, tag_numbers
from ...core.errors import InputError
from ...core.progress import Progress
from ...layers.crs import LONLAT, reference
from ...layers.layer_table import LayerTable
from ...layers.osm_reader import GEOMETRY, read_osm
from ...layers.space import Space
from ...layers.vector_reader import VectorInput
from ...layers.wkb import Shapes

_POINT, _LINE, _AREA = Qgis.WkbType.Point, Qgis.WkbType.LineString, Qgis.WkbType.MultiPolygon
# For each layer: the kinds of feature that it takes, its geometry, and the tags that it copies.
_PLANS = {
    "pois": (("points", "multipolygons"), _POINT, ("name",)),
    "roads": (("lines",), _LINE, ("name", "oneway", "maxspeed")),
    "buildings": (("multipolygons",), _AREA, ("building:levels", "height")),
    "landuse": (("multipolygons",), _AREA, ("name",)),
    "stations": (("points", "multipolygons"), _POINT, ("name", "station")),
    "bus_stops": (("points",), _POINT, ("name",)),
}


@dataclass(frozen=True)
class OsmLayer:
    columns: pd.DataFrame
    shapes: Shapes


def read_rules(source: VectorInput | None) -> list[TagRule]:
    if source is None:
        shipped = pd.read_csv(osm_tags.SHIPPED_TABLE, dtype=str, keep_default_na=False)
        return osm_tags.tag_rules(shipped, "The shipped tag table")
    table = source.read(*osm_tags.COLUMNS, geometry=False)
    text = {name: table.ids(name).astype(object) for name in osm_tags.COLUMNS}
    return osm_tags.tag_rules(pd.DataFrame(text), f"Layer '{table.name}'")


def osm_layers(path: Path, rules: list[TagRule], progress: Progress) -> dict[str, OsmLayer]:
    by_layer = {name: [rule for rule in rules if rule.layer == name] for name in _PLANS}
    keys: dict[str, list[str]] = {"multipolygons": [], "lines": [], "points": []}
    for name, (kinds, _, copied) in _PLANS.items():
        for kind in kinds:
            keys[kind] = sorted({*keys[kind], *copied, *(rule.key for rule in by_layer[name])})
    area_keys = sorted({r.key for r in rules if r.name and "multipolygons" in _PLANS[r.layer][0]})
    found = read_osm(path, keys, area_keys, progress.part(0, 0.7))

    layers = {}
    for number, name in enumerate(_PLANS):
        step = progress.part(0.7, 1).part(number / len(_PLANS), (number + 1) / len(_PLANS))
        layers[name] = _layer(name, found, by_layer[name], step)
    if not any(len(layer.columns) for layer in layers.values()):
        raise InputError(
            f"'{path.name}' holds nothing that the tag table lists. Check the extract."
        )
    for name in (name for name, layer in layers.items() if layer.columns.empty):
        progress.warn(f"'{path.name}' holds nothing for {name.upper()}, so that layer is empty.")
    return layers


def _layer(
    name: str, found: dict[str, pa.Table], rules: list[TagRule], progress: Progress
) -> OsmLayer:
    kinds, geometry_type, copied = _PLANS[name]
    needed = list({GEOMETRY, *copied, *(rule.key for rule in rules)})
    tags = pa.concat_tables([found[kind].select(needed) for kind in kinds])
    columns = classify(tags, rules)
    tags = tags.select([GEOMETRY, *copied]).take(columns.index.to_numpy())
    columns = columns.reset_index(drop=True)
    if name == "buildings":
        columns["floors"], columns["height"] = (tag_numbers(tags[key]) for key in copied)
    else:
        columns = columns.assign(**{key: tags[key].to_pandas() for key in copied})

    crs = reference(LONLAT).ExportToWkt()
    shapes = Shapes(tags[GEOMETRY].cast(pa.large_binary()).combine_chunks(), crs, geometry_type)
    if "multipolygons" not in kinds or columns.empty:
        return OsmLayer(columns, shapes)
    geometries = np.full(len(tags), None)
    with suppress(InputError):  # raised if all are broken, which must not stop the other layers
        geometries = LayerTable(
            name.upper(), tags, progress, crs, shapes, space=Space(crs)
        ).geometries()
    broken = shapely.is_missing(geometries)
    progress.left_out(broken.sum(), f"{name.upper()} whose outline is incomplete in the file")
    columns, geometries = columns[~broken], geometries[~broken]
    if geometry_type == _POINT and len(columns):
        points = place_points(geometries, columns, stations=name == "stations")
        if (again := shapely.is_missing(points)).any():
            progress.note(f"{again.sum():,} {name.upper()} are drawn twice and count once.")
        columns, geometries = columns[~again], points[~again]
    wkb = Shapes.of(geometries, crs).wkb
    return OsmLayer(columns.reset_index(drop=True), Shapes(wkb, crs, geometry_type))
