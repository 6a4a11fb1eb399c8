"""Finds the zone of each observation, for the map of shares."""

from dataclasses import replace

import numpy as np

from ...core.arrays import Integers
from ...core.choice.sets import ChoiceSituations
from ...core.geometry.zone_lookup import zone_at, zone_of_id
from ...layers.table import Table
from ...layers.trip_reader import geometry_ends
from .apply_logit import ApplyLogit


def zones_of(
    tool: ApplyLogit, table: Table, sets: ChoiceSituations, zones: Table
) -> tuple[Integers, Integers]:
    """The zone of each observation, and of each feature of `zones`. -1 is none."""
    sets.require_few_alternatives("a map by zone")
    firsts = sets.rows[sets.starts[:-1]]
    if field := tool.origin_field:
        ids, known = table.ids(field)[firsts], zones.ids(tool.ZONE_FIELD or field)
        zone = zone_of_id(ids, known.categories, table.column(field), zones.name, "observations")
        tool.progress.left_out(
            int(ids.isna().sum()), f"observations with no '{field}', from the map"
        )
        return zone, known.codes

    shapes = table.shapes and table.shapes.take(firsts)
    places = replace(table, coordinates=None, stored_shapes=shapes)
    places = geometry_ends(places)[0] or places
    space = tool.space(zones, places)
    zone = zone_at(zones.geometries(space), places.xy(space), tool.progress.part(0, 0.1))
    if (zone < 0).all():
        raise table.error(f"no observation lies in '{zones.name}'. Check the CRS of each layer.")
    tool.progress.left_out(int((zone < 0).sum()), "observations in no zone, from the map")
    return zone, np.arange(len(zones))
