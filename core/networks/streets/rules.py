"""Who may use each street, in which direction and how fast."""

import re
from typing import Literal, NamedTuple

import numpy as np

from ...arrays import Floats, Integers, Mask
from ...errors import listed
from ...tables.units import km_per_hour
from .road_classes import RoadClasses, road_classes
from .tags import StreetTags, Tag, alternatives

StreetMode = Literal["walk", "bicycle", "car"]

_ACCESS_TAGS = {
    "walk": ("access", "foot"),
    "bicycle": ("access", "vehicle", "bicycle"),
    "car": ("access", "vehicle", "motor_vehicle", "motorcar"),
}
"""Each overrules those before it."""
_GENERAL_TAGS = ("access", "vehicle")
"""They can close a way, but `access=yes` opens no footway to cars."""
_OPEN = {
    *("yes", "designated", "official", "permissive", "public", "destination", "customers"),
    *("discouraged", "unknown", "use_sidepath", "optional_sidepath"),
}
_NO = ("", "no", "n", "none", "false", "f", "0")
_SIGNS = {
    **dict.fromkeys(("yes", "true", "y", "1", "ft"), 1),
    **dict.fromkeys(("-1", "reverse", "tf"), -1),
    **dict.fromkeys(("", "no", "false", "n", "0", "b", "both", "reversible", "alternating"), 0),
}
_ZONE_LIMITS = {"urban": 50.0, "living_street": 10.0, "walk": 7.0}


class StreetRules(NamedTuple):
    """For one mode, by line."""

    is_open: Mask
    sign: Integers
    """1 for a line that is travelled only as drawn, -1 only against that, and 0 both ways."""
    km_per_hour: Floats
    """A car's: the speed limit, or else that of the road's class. NaN with neither."""
    on_foot: Mask
    """Where a cyclist has to push."""
    level: Integers
    """0 on the ground, more on a bridge and less in a tunnel."""
    has_doors: Mask
    """Whether a trip can start beside it, as it cannot beside a motorway or above a tunnel."""


def street_rules(tags: StreetTags, mode: StreetMode) -> StreetRules:
    classes = road_classes(tags)
    lines = classes.lines
    is_open, on_foot = _access(tags, classes, mode), np.zeros(len(lines), bool)
    sign = np.zeros(len(lines), int) if mode == "walk" else _one_way_signs(tags, classes)
    if mode == "bicycle":
        may_push = ~tags["bicycle"].is_in(["no"]) & (lines.name != "steps").to_numpy()
        on_foot = ~is_open & may_push & _access(tags, classes, "walk")
        contraflow = tags["oneway:bicycle"].is_in(["no"])
        contraflow |= tags["cycleway"].map(lambda value: value.startswith("opposite"))
        sign[tags["oneway:bicycle"].is_in(["yes"]) & (sign == 0)] = 1
        sign[contraflow | on_foot] = 0
    limit = tags["maxspeed"].map(speed_limit)
    level = levels(tags, classes)
    is_motorway = lines.name.isin(["motorway", "motorway_link"]).to_numpy()
    return StreetRules(
        is_open | on_foot,
        sign,
        np.where(limit > 0, limit, lines.km_per_hour),
        on_foot,
        level,
        (level >= 0) & ~is_motorway,
    )


def levels(tags: StreetTags, classes: RoadClasses) -> Integers:
    stated = tags["layer"].map(lambda value: int(value) if re.fullmatch(r"-?\d", value) else 0)
    is_bridge = ~tags["bridge"].is_in(_NO)
    is_tunnel = ~tags["tunnel"].is_in((*_NO, "building_passage"))
    return np.where(
        (stated != 0) & (classes.are_osm | is_bridge | is_tunnel),
        stated,
        is_bridge.astype(int) - is_tunnel,
    )


def speed_limit(value: str) -> float:
    """In km/h: of several, the lowest. NaN for a value that states none, such as "signals".

    >>> [round(speed_limit(value)) for value in ("50", "30 mph", "50;30", "de:urban", "de:zone30")]
    [50, 48, 30, 50, 30]
    """
    limits = []
    for part in alternatives(value):
        zone = part.rpartition(":")[2].removeprefix("zone")
        limits.append(_ZONE_LIMITS.get(zone) or km_per_hour(zone) or np.nan)
    return float(np.fmin.reduce(limits))


def _access(tags: StreetTags, classes: RoadClasses, mode: StreetMode) -> Mask:
    usual = classes.lines[mode].to_numpy()
    if mode != "car":
        usual = usual & ~tags["motorroad"].is_in(["yes"])
    is_open = usual
    for key in _ACCESS_TAGS[mode]:
        tag = tags[key]
        allows = tag.map(lambda value: not _OPEN.isdisjoint(alternatives(value)))
        is_stated = tag.is_given if classes.are_osm else allows | tag.is_in(["no", "private"])
        is_open = np.where(is_stated, allows & usual if key in _GENERAL_TAGS else allows, is_open)
    return is_open & classes.lines.is_street.to_numpy()


def _one_way_signs(tags: StreetTags, classes: RoadClasses) -> Integers:
    one_way, streets = tags["oneway"], tags.streets
    signs = _stated_signs(one_way)
    if (unknown := np.isnan(signs) & classes.lines.is_street.to_numpy()).any():
        problem = f"{listed(one_way.distinct(unknown))} does not say which way a street runs"
        if not classes.are_osm:  # where it would be one mapper's slip
            raise streets.error(
                f"{problem}. Use yes for the way it is drawn, -1 for the other, and no or NULL "
                "for both.",
                "oneway" if streets.has("oneway") else None,
            )
        streets.progress.warn(
            f"Layer '{streets.name}': {problem}, so {unknown.sum():,} run only as drawn."
        )
    implied = tags["junction"].is_in(["roundabout", "circular"])
    implied |= (classes.lines.name == "motorway").to_numpy() & classes.are_osm
    settled = np.where(one_way.is_given, np.nan_to_num(signs, nan=1), implied).astype(int)
    if not settled.any():
        streets.progress.note(f"Layer '{streets.name}' has no one-way streets.")
    return settled


def _stated_signs(one_way: Tag) -> Floats:
    """NaN for an unknown word."""
    signs = _SIGNS
    if "b" in one_way.values.categories:  # Geofabrik's from, to and both; else false and true
        signs = signs | {"f": 1, "t": -1}

    def sign(value: str) -> float:
        """Of "yes;no", the direction that both readings allow."""
        return float(np.sign(sum(signs.get(part, np.nan) for part in alternatives(value))))

    return one_way.map(sign)
