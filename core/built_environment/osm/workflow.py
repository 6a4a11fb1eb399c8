"""Sorts the features of an OpenStreetMap file into layers."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from ...arguments import checked
from ...errors import InputError
from ...networks.streets.road_classes import CLASSES
from ...networks.streets.tags import ROUTING_TAGS, field_name
from ...progress import Progress
from ...tables.frames import TableLike, as_optional_table
from ...tables.geometry import repaired
from ...tables.table import Table
from ...tool_result import ToolResult
from .points import distinct_points
from .reader import GEOMETRY, read_osm
from .tags import BARE_TYPES, COLUMNS, TagRule, classify, shipped_rules, tag_numbers, tag_rules


class _Layer(NamedTuple):
    sources: tuple[str, ...]
    """The layers of GDAL's reader from which it takes features."""
    copied_tags: tuple[str, ...]
    as_points: bool = False


_LAYERS = {
    "pois": _Layer(("points", "multipolygons"), ("name",), as_points=True),
    "roads": _Layer(("lines",), ("name", *ROUTING_TAGS)),
    "streets": _Layer(("lines",), ("name", *ROUTING_TAGS)),
    "buildings": _Layer(("multipolygons",), ("building:levels", "building:min_level", "height")),
    "landuse": _Layer(("multipolygons",), ("name",)),
    "stations": _Layer(("points", "multipolygons"), ("name", "station"), as_points=True),
    "bus_stops": _Layer(("points",), ("name",)),
}
_EVERY_STREET = [
    TagRule("streets", "highway", [name], name, {}) for name in CLASSES if CLASSES[name].is_street
]


@dataclass(frozen=True, repr=False)
class OsmLayers(ToolResult):
    """Each table has `class`, `type` (the tag) and a `geometry` in longitude and latitude."""

    pois: pd.DataFrame
    roads: pd.DataFrame
    """Those that measure a district's density, with the tags that routing reads."""
    streets: pd.DataFrame
    """The same with every footway, cycleway and service road, for routing."""
    buildings: pd.DataFrame
    """With `floors` and `height` (m)."""
    landuse: pd.DataFrame
    stations: pd.DataFrame
    bus_stops: pd.DataFrame


@checked
def osm_layers(
    path: str | Path,
    tag_table: TableLike | None = None,
    *,
    work_folder: Path | None = None,
    progress: Progress | None = None,
) -> OsmLayers:
    """Turn an OpenStreetMap extract into the layers that the other functions take.

    It needs GDAL's Python bindings (`osgeo`). Project the results to metres before going on.

    Args:
        path: An .osm.pbf or .osm file.
        tag_table: Columns `layer`, `key`, `values` and `class`, in place of the shipped table.
        work_folder: For working files. By default the system's temporary folder.

    Example:
        >>> cafe = '<node id="1" lat="60.2" lon="24.9"><tag k="amenity" v="cafe"/></node>'
        >>> with open("town.osm", "w", encoding="utf-8") as file:
        ...     _ = file.write(f'<osm version="0.6">{cafe}</osm>')
        >>> osm_layers("town.osm").pois[["class", "type", "geometry"]]
                class          type           geometry
        0  commercial  amenity=cafe  POINT (24.9 60.2)
    """
    progress, path = progress or Progress.in_python(), Path(path)
    rules = _read_rules(as_optional_table(tag_table, "tag table", progress))
    rules = [rule for rule in rules if rule.key != BARE_TYPES]
    by_layer = {name: [rule for rule in rules if rule.layer == name] for name in _LAYERS}
    by_layer["streets"] = _EVERY_STREET
    keys: dict[str, list[str]] = {"multipolygons": [], "lines": [], "points": []}
    for name, layer in _LAYERS.items():
        wanted = {*layer.copied_tags, *(key for rule in by_layer[name] for key in rule.keys)}
        for source in layer.sources:
            keys[source] = sorted({*keys[source], *wanted})
    area_keys = {r.key for r in rules if r.name and "multipolygons" in _LAYERS[r.layer].sources}
    with tempfile.TemporaryDirectory(dir=work_folder, ignore_cleanup_errors=True) as folder:
        found = read_osm(path, keys, sorted(area_keys), Path(folder), progress.part(0, 0.7))

    steps = progress.part(0.7, 1).steps(len(_LAYERS))
    layers = {name: _layer(name, found, by_layer[name], next(steps)) for name in _LAYERS}
    if all(layer.empty for layer in layers.values()):
        raise InputError(
            f"'{path.name}' holds nothing that the tag table lists. Check the extract."
        )
    for name in (name for name, layer in layers.items() if layer.empty):
        progress.warn(f"'{path.name}' holds nothing for {name.upper()}, so that layer is empty.")
    return OsmLayers(**layers)


def _read_rules(table: Table | None) -> list[TagRule]:
    if table is None:
        return shipped_rules()
    text = {name: table.ids(name).astype(object) for name in COLUMNS}
    return tag_rules(pd.DataFrame(text), f"Layer '{table.name}'")


def _layer(
    name: str, found: dict[str, pa.Table], rules: list[TagRule], progress: Progress
) -> pd.DataFrame:
    sources, copied, as_points = _LAYERS[name]
    needed = list({GEOMETRY, *copied, *(key for rule in rules for key in rule.keys)})
    tags = pa.concat_tables([found[source].select(needed) for source in sources])
    features = classify(tags, rules)
    tags = tags.select([GEOMETRY, *copied]).take(features.index.to_numpy())
    features = features.reset_index(drop=True)
    if name == "buildings":
        top, open_below, height = (tag_numbers(tags[key]) for key in copied)
        features["floors"] = np.where(open_below < top, top - open_below, top)
        features["height"] = height
    else:
        features = features.assign(**{field_name(key): tags[key].to_pandas() for key in copied})

    shapes = shapely.from_wkb(tags[GEOMETRY].to_numpy(), on_invalid="ignore")
    if "multipolygons" in sources and len(shapes):
        shapes = repaired(shapes, name.upper(), progress)
        shapes[shapely.is_empty(shapes)] = None
        broken = shapely.is_missing(shapes)
        progress.left_out(broken.sum(), f"{name.upper()} whose outline is incomplete in the file")
        features, shapes = features[~broken], shapes[~broken]
    if as_points and len(shapes):
        shapes = distinct_points(shapes, features, stations=name == "stations")
        if (duplicate := shapely.is_missing(shapes)).any():
            progress.note(f"{duplicate.sum():,} {name.upper()} are drawn twice and count once.")
        features, shapes = features[~duplicate], shapes[~duplicate]
    return features.assign(geometry=shapes).reset_index(drop=True)
