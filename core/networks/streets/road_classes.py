"""The kinds of road, and who may use each unless its tags say otherwise."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Mask
from ...errors import listed
from .tags import CLASS_FIELDS, OTHER_LINE_FIELDS, StreetTags, Tag, alternatives


class RoadClass(NamedTuple):
    km_per_hour: float
    """A car's usual speed in free flow. NaN for a street of unknown kind."""
    car: bool = True
    bicycle: bool = True
    walk: bool = True
    is_street: bool = True


_MOTORWAY = RoadClass(90, bicycle=False, walk=False)
_PATH = RoadClass(10, car=False)
_FOOTWAY = RoadClass(10, car=False, bicycle=False)
_BUSWAY = RoadClass(30, car=False, bicycle=False, walk=False)
_NO_STREET = _BUSWAY._replace(is_street=False)
_UNSTATED = RoadClass(np.nan)
_TRACKS = ("track", *(f"track_grade{grade}" for grade in range(1, 6)))
CLASSES = {
    "motorway": _MOTORWAY,
    "motorway_link": _MOTORWAY._replace(km_per_hour=50),
    "trunk": RoadClass(70),
    "primary": RoadClass(50),
    "secondary": RoadClass(45),
    **dict.fromkeys(("tertiary", "trunk_link"), RoadClass(40)),
    **dict.fromkeys(("primary_link", "secondary_link", "tertiary_link"), RoadClass(30)),
    **dict.fromkeys(("residential", "unclassified"), RoadClass(30)),
    **dict.fromkeys(("road", "unknown"), _UNSTATED),
    **dict.fromkeys(("service", "services", "rest_area", *_TRACKS), RoadClass(15)),
    "living_street": RoadClass(10),
    **dict.fromkeys(("cycleway", "path", "trail"), _PATH),
    **dict.fromkeys(("footway", "pedestrian", "steps", "bridleway", "crossing"), _FOOTWAY),
    **dict.fromkeys(("corridor", "elevator", "platform", "sidewalk"), _FOOTWAY),
    **dict.fromkeys(("busway", "bus_guideway"), _BUSWAY),
    **dict.fromkeys(("construction", "proposed", "planned", "abandoned", "disused"), _NO_STREET),
    **dict.fromkeys(("razed", "raceway", "escape", "emergency_bay", "via_ferrata"), _NO_STREET),
    **dict.fromkeys(("bus_stop", "no", "rail", "tram", "subway", "light_rail"), _NO_STREET),
    **dict.fromkeys(("standard_gauge", "narrow_gauge", "broad_gauge", "monorail"), _NO_STREET),
}
"""By the value of OpenStreetMap's highway tag."""


class RoadClasses(NamedTuple):
    lines: pd.DataFrame
    """For each, its class's `name` and the fields of `RoadClass`."""
    are_osm: bool
    """Otherwise the layer is a city's own, whose fields may only share their names with tags."""


def road_classes(tags: StreetTags) -> RoadClasses:
    names, are_osm = _class_names(tags)
    other = _NO_STREET if are_osm else _UNSTATED
    each = [CLASSES.get(name, other if name else _UNSTATED) for name in names.values.categories]
    table = pd.DataFrame(each).take(names.values.codes).reset_index(drop=True)

    streets = tags.streets
    if are_osm and (unknown := names.is_given & ~names.is_in(CLASSES)).any():
        streets.progress.left_out(
            unknown.sum(),
            f"lines of '{streets.name}' of an unknown kind, {listed(names.distinct(unknown))}",
        )
    # A line with no class is a street that someone added, unless it came with the others.
    if not names.is_given.all():
        is_other = _has_any(tags, ("railway", "waterway"))
        if are_osm:
            is_other = _has_any(tags, OTHER_LINE_FIELDS) | tags.has_packed_tags
        table.loc[is_other & ~names.is_given, ["car", "bicycle", "walk", "is_street"]] = False
    return RoadClasses(table.assign(name=names.values), are_osm)


def _class_names(tags: StreetTags) -> tuple[Tag, bool]:
    """From the first field that mostly holds known classes, and whether it is OpenStreetMap's."""
    for field in filter(tags.streets.has, CLASS_FIELDS):
        stated = tags[field]
        names = Tag(pd.Categorical(stated.map(_class_name)))
        known, given = names.is_in(CLASSES).sum(), names.is_given.sum()
        if 2 * known >= given and (known or field == "highway"):
            is_tag = stated.map(lambda value: value.startswith("highway=")).any()
            return names, bool(is_tag) or field in ("highway", "fclass")
    return Tag(pd.Categorical(np.full(len(tags.streets), ""))), False


def _class_name(value: str) -> str:
    return alternatives(value.removeprefix("highway="))[0]


def _has_any(tags: StreetTags, fields: tuple[str, ...]) -> Mask:
    return np.logical_or.reduce([tags[field].is_given for field in fields])
