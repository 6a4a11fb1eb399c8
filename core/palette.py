"""Colour-blind-safe colours, shared by maps and reports."""

import zlib
from collections.abc import Iterable

from .tables.names import folded

NO_DATA = "#dddddd"
BLUE, ORANGE, GREEN, PURPLE = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
RED, SKY, YELLOW, GREY = "#d55e00", "#56b4e9", "#f0e442", "#888888"
INDIGO, WINE, OLIVE, TEAL = "#332288", "#882255", "#999933", "#44aa99"
# The Okabe-Ito set, then Paul Tol's muted one.
CLASSES = (
    *(BLUE, ORANGE, GREEN, PURPLE, RED, SKY, YELLOW, INDIGO, WINE, OLIVE, TEAL),
    *("#ddcc77", "#aa4499", "#117733", "#cc6677", "#88ccee"),
)
# ColorBrewer schemes, light to dark.
RAMPS = {
    "blue": ("#ffffd9", "#c7e9b4", "#41b6c4", "#225ea8", "#081d58"),
    "red": ("#ffffcc", "#fed976", "#fd8d3c", "#e31a1c", "#800026"),
    "purple": ("#fde0dd", "#fa9fb5", "#dd3497", "#7a0177", "#49006a"),
    "diverging": ("#2166ac", "#92c5de", "#f7f7f7", "#f4a582", "#b2182b"),
}
# Planners expect yellow homes, red shops and green parks.
_CONVENTIONS = {
    YELLOW: ("residential", "housing"),
    RED: ("commercial", "retail", "car", "drive", "urban", "built"),
    PURPLE: ("industrial", "industry"),
    GREEN: ("park", "green", "forest", "recreation", "walk"),
    SKY: ("water", "cycle", "bicycle"),
    BLUE: ("public", "transit", "bus"),
    INDIGO: ("office", "rail"),
}
_BY_CONVENTION = {word: colour for colour, words in _CONVENTIONS.items() for word in words}


def class_colours(labels: Iterable[object]) -> dict[str, str]:
    """A colour per label that follows from the label alone, unless two would share one."""
    names = [str(label) for label in labels]
    colours: dict[str, str] = {}
    for name in sorted(names, key=lambda name: (folded(name) not in _BY_CONVENTION, name)):
        first = _colour_index(folded(name))
        in_turn = CLASSES[first:] + CLASSES[:first]
        taken = set(colours.values()) if len(colours) < len(CLASSES) else set()
        colours[name] = next(colour for colour in in_turn if colour not in taken)
    return {name: colours[name] for name in names}


def _colour_index(name: str) -> int:
    if name in _BY_CONVENTION:
        return CLASSES.index(_BY_CONVENTION[name])
    return (int(name) - 1 if name.isdecimal() else zlib.crc32(name.encode())) % len(CLASSES)
