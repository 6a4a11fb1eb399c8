"""Reads the classes of a field, and the table that groups them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from ..progress import Progress
from ..tables.categories import to_labels
from ..tables.column import Column
from ..tables.table import Table
from .classes import ClassMap
from .limits import MOST_CLASSES, MOST_TYPES
from .osm.raw_types import OsmLayer, osm_classes


def field_types(table: Table, field: str) -> pd.Categorical:
    column = table.column(field)
    if len(table) > MOST_TYPES and (count := len(column.distinct()[0])) > MOST_TYPES:
        raise column.error(
            f"it has {count:,} different values; the limit is {MOST_TYPES:,}. Choose a field of "
            "classes, not of names or ids."
        )
    return table.labels(field)


def poi_classes(
    pois: Table, field: str, class_map: Table | None = None, *, group_osm_types: bool = True
) -> pd.Categorical:
    """Each POI's class. One that is not to be counted, such as a bench, has none."""
    return _field_classes(pois, field, class_map, "pois" if group_osm_types else None)


def land_classes(
    land: Table, field: str, class_map: Table | None = None, *, group_osm_types: bool = True
) -> pd.Categorical:
    """Each parcel's class. Here a car park counts, as land for transport."""
    return _field_classes(land, field, class_map, "landuse" if group_osm_types else None)


def _field_classes(
    table: Table, field: str, class_map: Table | None, osm_layer: OsmLayer | None
) -> pd.Categorical:
    """With no class map, raw OpenStreetMap types take their classes in `osm_layer`."""
    types = field_types(table, field)
    if class_map is None and osm_layer and (names := osm_classes(table, field, types, osm_layer)):
        classes = _renamed(types, names, table.progress)
    else:
        classes = grouped(types, field, class_map)
    if len(classes.categories) > MOST_CLASSES:
        raise table.error(
            f"it has {len(classes.categories):,} different classes; the limit is {MOST_CLASSES}. "
            "Choose a field of broader classes, or group them with a CLASS_MAP.",
            field,
        )
    return classes


def grouped(types: pd.Categorical, field: str, class_map: Table | None) -> pd.Categorical:
    """Each row's class by the class map, if there is one."""
    if class_map is None:
        return types
    names = _read_map(class_map).classes(list(types.categories), field, class_map.progress)
    classes = _renamed(types, names, class_map.progress)
    if not len(classes.categories):
        raise class_map.error("it gives no type a class. Fill in its classes.")
    return classes


def _renamed(types: pd.Categorical, names: list[str], progress: Progress) -> pd.Categorical:
    """There is a name for each type. An empty one is no class."""
    classes = to_labels(Column(pa.chunked_array([names], pa.string()), "Classes", progress))
    return pd.Categorical.from_codes(np.append(classes.codes, -1)[types.codes], classes.categories)


def _read_map(table: Table) -> ClassMap:
    if len(table) > 2 * MOST_TYPES:
        raise table.error(
            f"it has {len(table):,} rows; the limit for a class map is {2 * MOST_TYPES:,}. Choose "
            "a table with a row for each type."
        )
    fields = [name for name in table.field_names if name != "fid"]
    columns: list[list[str]] = []
    for name in fields:
        # In a table with no header the first row became the names. QGIS calls an empty cell
        # field_2, and numbers a repeated one, as in shops_2.
        repeated = name.removesuffix("_2").casefold() in (
            column[0].casefold() for column in columns
        )
        first = "" if re.fullmatch(r"[Ff]ield_?\d+", name) else name[:-2] if repeated else name
        cells = table.labels(name, allow_empty=True)
        columns.append([first, *np.array([*cells.categories, ""], object)[cells.codes]])
    return ClassMap(table.name, columns)
