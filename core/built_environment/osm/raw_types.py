"""The classes of a field that holds OpenStreetMap's own types, by the shipped tag table."""

from functools import cache
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from ...errors import listed
from ...tables.names import folded
from ...tables.table import Table
from .tags import BARE_TYPES, shipped_rules

OsmLayer: TypeAlias = Literal["pois", "landuse"]
_LEAST_KNOWN_SHARE = 0.8
_FEW_TYPES, _MANY_TYPES = 12, 20


def osm_classes(
    table: Table, field: str, types: pd.Categorical, layer: OsmLayer
) -> list[str] | None:
    """The class of each type, empty to leave it out. None unless they are plainly OSM's."""
    names, key = types.categories, folded(field)
    found = pd.Series([_class_of(name, key, layer) for name in names], names, object)
    counts = pd.Series(np.bincount(types.codes[types.codes >= 0], minlength=len(names)), names)
    is_known, is_left_out = found.notna(), found == ""
    # A user's own classes may be called school, park and parking too, but they are not many.
    needs_map = is_left_out.any() or is_known.sum() > _FEW_TYPES
    is_raw = is_known.sum() > _MANY_TYPES or (needs_map and _has_osm_marks(names, key, layer))
    is_kept = is_known & ~is_left_out
    if not (is_raw and is_kept.any()) or counts[is_known].sum() < _LEAST_KNOWN_SHARE * counts.sum():
        return None

    def commonest(chosen: pd.Series) -> str:
        ranked = counts[chosen].sort_values(ascending=False, kind="stable")
        return f"{ranked.sum():,} features ({listed(ranked.index, 8)})"

    classes = sorted(set(found[is_kept]))
    if len(classes) > 1:
        done = f"{is_kept.sum():,} of them are grouped into the classes {listed(classes, 9)}."
    elif is_left_out.any():  # with one class there would be nothing to compare
        found[is_kept] = names[is_kept]
        done = f"All that count are {classes[0]}, so each stays a class."
    else:
        return None
    if is_left_out.any():
        done += f" Not counted, as they are no destinations: {commonest(is_left_out)}."
    where = table.column(field).where
    table.progress.note(
        f"{where} holds OpenStreetMap types. {done} Where a tool has GROUP_OSM_TYPES, "
        "turning it off keeps every type."
    )
    if not is_known.all():
        table.progress.warn(
            f"{where}: the tag table has no class for {commonest(~is_known)}. A CLASS_MAP of "
            "your own can take them in."
        )
    return found.fillna("").tolist()


def _has_osm_marks(types: pd.Index, field: str, layer: OsmLayer) -> bool:
    """A field named for a key, types written as tags, or benches, which nobody else lists."""
    is_key = any(key == field for key, _ in _classes_by_tag(layer))
    return is_key or any("=" in name or folded(name) == "bench" for name in types)


def _class_of(name: str, field: str, layer: OsmLayer) -> str | None:
    """For a type such as "cafe" or "amenity=cafe". A field such as `shop` is named for its key."""
    key, _, value = folded(name).partition(";")[0].rpartition("=")
    key, value = key.strip() or field, value.strip().replace(" ", "_")
    classes = _classes_by_tag(layer)
    tags = ((BARE_TYPES, value), (key, value), (key, "*"), ("", value))
    return next((classes[tag] for tag in tags if tag in classes), None)


@cache
def _classes_by_tag(layer: OsmLayer) -> dict[tuple[str, str], str]:
    """By key and value. Under the empty key, a value has the class of the first row to list it."""
    classes: dict[tuple[str, str], str] = {}
    for rule in shipped_rules():
        for value in rule.values if rule.layer == layer else ():
            classes.setdefault((rule.key, value), rule.name)
            if value != "*":
                classes.setdefault(("", value), rule.name)
    return classes
