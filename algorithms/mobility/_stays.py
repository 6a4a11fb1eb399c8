"""How both stay-point tools measure, and write their stays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from operator import add
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
from qgis.core import Qgis, QgsFeatureRenderer

from ...core.errors import InputError
from ...core.mobility.stay_types import Stays, StaySummary
from ...core.palette import BLUE, GREY, ORANGE
from ...core.progress import Progress
from ...framework.layer_results import VectorResult
from ...layers.crs import reference, same_crs, transform
from ...layers.layer_table import LayerTable
from ...layers.space import working_space
from ...layers.styles import Categories
from ...layers.wkb import Shapes

if TYPE_CHECKING:
    from ...core.mobility.file_stays import Records


class _EveryActivity(Categories):
    """The first part of the stays sets the classes, and may lack some."""

    def renderer(
        self, kind: Qgis.GeometryType, name: str, values: pa.ChunkedArray
    ) -> QgsFeatureRenderer:
        return super().renderer(kind, name, pa.chunked_array([list(self.legend)]))


_STYLE = _EveryActivity(
    "activity",
    {"home": "Home", "work": "Work", "other": "Other"},
    {"home": ORANGE, "work": BLUE, "other": GREY},
)


def metres_per_unit(table: LayerTable) -> float | None:
    """None unless the CRS is true to scale. Tracks are then measured on the globe, because they
    can be too wide for one flat map."""
    space = working_space([table], Progress())
    return space.metres_per_unit if space.crs == table.crs else None


def in_crs(records: Records, crs: str) -> Records:
    """Dask's workers have no GDAL, so they take only what needs no reprojection."""
    sample = LayerTable(records.pieces[0].name, pa.table({}), Progress(), crs, None, records.sample)
    unit, web_mercator = metres_per_unit(sample), same_crs(crs, "EPSG:3857")
    if not (unit or web_mercator or reference(crs).IsGeographic()):
        raise InputError(
            f"{reference(crs).GetName()} is not true to scale where these records lie. Give "
            "longitude and latitude, or open the file in Stay points, which takes any CRS."
        )
    return replace(
        records, metres_per_unit=unit, web_mercator=web_mercator, longitude=sample.longitude()
    )


def write_stays(
    output: VectorResult, parts: Iterable[Stays], crs: str, stays_crs: str
) -> StaySummary:
    summaries = []

    def rows() -> Iterator[tuple[pd.DataFrame, Shapes]]:
        for stays in parts:
            summaries.append(stays.summary)
            if len(stays.table):  # an empty first part would not show the writer the time zone
                yield stays.table, Shapes.of(transform(stays.xy, stays_crs, crs), crs)
        if not any(summary.stays for summary in summaries):
            yield stays.table, Shapes.of(stays.xy, crs)

    output.write_parts(rows(), _STYLE)
    return reduce(add, summaries)
