"""The sizes past which the work would not fit in memory, or would not end."""

from ..errors import InputError

MOST_CLASSES = 500
MOST_TYPES = 50_000
"""Before a class map groups them."""
MOST_FIELDS = MOST_CLASSES + 100
MOST_VALUES = 50_000_000
"""Zones times classes or fields."""


def check_values(zone_count: int, column_count: int) -> None:
    if zone_count * column_count > MOST_VALUES:
        raise InputError(
            f"{zone_count:,} zones with {column_count:,} classes or fields each make more than "
            f"{MOST_VALUES:,} values. Use larger cells, or group the classes with a CLASS_MAP."
        )
