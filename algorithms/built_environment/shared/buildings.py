"""The floors of a layer of buildings, which two tools read."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ....layers.reading.vector_reader import VectorInput

_FLOORS = ("floors", "building:levels", "building_levels", "levels", "storeys", "numfloors")


def usual_floors_field(buildings: "VectorInput | None") -> str | None:
    """For where none is chosen. No height is taken unasked, as it may be in feet."""
    return buildings.usual_field(_FLOORS, "the floors") if buildings else None
