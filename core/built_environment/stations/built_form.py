"""The built-environment indicators and the land-use mix of the catchments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ...progress import Progress
from ...tables.frames import TableLike, as_table
from ...tables.table import Table
from ..zone_indicators import built_environment
from ..zone_mix import land_use_mix
from .catchments import Catchments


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

    def indicators(self, catchments: Catchments, progress: Progress) -> pd.DataFrame:
        if not self.layers:
            return pd.DataFrame()
        areas = pd.DataFrame({"geometry": catchments.areas})
        arguments: dict[str, Any] = {**self.layers, **self.fields}
        found = built_environment(areas, **arguments, progress=progress.part(0, 0.8)).zones
        if "roads" in self.layers:
            found.loc[~catchments.on_streets, ["road_density", "intersection_density"]] = np.nan
        if land := self.layers.get("landuse"):
            field, rest = self.fields["class_field"], progress.part(0.8, 1)
            found["mix"] = land_use_mix(areas, land, class_field=field, progress=rest).zones.mix
        return found
