"""The built-environment indicators and the land-use mix of the catchments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ...arrays import Geometries
from ...networks.streets.network import StreetNetwork
from ...progress import Progress
from ...tables.frames import TableLike, as_table
from ...tables.table import Table
from ..indicators import density
from ..zone_indicators import built_environment
from ..zone_mix import land_use_mix
from .catchments import Catchments

_JUNCTION_METRES = 20
"""Junctions so near each other are one intersection."""


@dataclass(frozen=True)
class BuiltForm:
    """Arguments for `built_environment`."""

    layers: dict[str, Table]
    fields: Mapping[str, str | None]

    @classmethod
    def of(
        cls,
        layers: Mapping[str, TableLike | None],
        fields: Mapping[str, str | None],
        progress: Progress,
    ) -> Self:
        given = {name: data for name, data in layers.items() if data is not None}
        return cls({name: as_table(data, name, progress) for name, data in given.items()}, fields)

    def indicators(self, areas: Geometries, progress: Progress) -> pd.DataFrame:
        if not self.layers:
            return pd.DataFrame()
        zones = pd.DataFrame({"geometry": areas})
        arguments: dict[str, Any] = {**self.layers, **self.fields}
        found = built_environment(zones, **arguments, progress=progress.part(0, 0.8)).zones
        if land := self.layers.get("landuse"):
            field, rest = self.fields["class_field"], progress.part(0.8, 1)
            found["mix"] = land_use_mix(zones, land, class_field=field, progress=rest).zones.mix
        return found


def street_indicators(
    catchments: Catchments, streets: StreetNetwork, progress: Progress
) -> pd.DataFrame:
    """Of the streets that are open to walking, and unknown beyond them."""
    areas, graph = np.where(catchments.on_streets, catchments.areas, np.array(None)), streets.graph
    lengths = density(areas, graph.segments, progress.part(0, 0.9))
    junctions = density(areas, graph.intersections(_JUNCTION_METRES), progress.part(0.9, 1))
    return pd.DataFrame({"road_density": lengths / 1000, "intersection_density": junctions})
