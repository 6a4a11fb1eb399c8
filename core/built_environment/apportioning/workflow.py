"""Census counts and rates, shared out among other zones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ...arguments import checked
from ...arrays import Geometries
from ...errors import InputError
from ...geometry.overlay import without_overlaps
from ...progress import Progress
from ...rasters import Raster
from ...tables.frames import TableLike, as_table
from ...tables.names import unique_names
from ...tables.table import Table
from ...tool_result import ToolResult
from ..limits import check_values
from ..zone_amounts import NO_OVERLAP, leave_out
from .reading import RasterUnit, read_features, read_raster, with_mask
from .sources import Source

_NEGLIGIBLE_SHARE = 1e-6
_NOTABLE_SHARE = 0.01


@dataclass(frozen=True, repr=False)
class Apportioned(ToolResult):
    zones: pd.DataFrame
    """For each zone: each count with its `<field>_density` (per km²), each rate, and `area_km2`."""
    totals: pd.DataFrame
    """For each count: its total in the `source`, `inside` the zones and `outside` them."""
    places: Table
    """The zones."""

    @property
    def mapped_field(self) -> str:
        """The density of the first count, or else the first rate."""
        return self.zones.columns[1 if len(self.totals) else 0]


@checked
def apportion(
    zones: TableLike,
    source: TableLike | Raster,
    mask: TableLike | None = None,
    *,
    fields: Sequence[str] = (),
    rates: Sequence[str] = (),
    rate_weight_field: str | None = None,
    mask_weight_field: str | None = None,
    raster_unit: RasterUnit = "cell",
    progress: Progress | None = None,
) -> Apportioned:
    """Share counts out among zones, and average rates over them.

        count = Σ source's count × its weight inside the zone / its whole weight
        rate = Σ source's rate × its weight inside the zone / Σ those weights

    The weight is area or, with a mask, the mask's area or floor space.

    Args:
        zones: Polygons. They may overlap.
        source: Polygons or points with the fields; or a raster, which gives `population`.
        mask: Buildings or built-up land, as polygons or points, on which the counts lie.
        fields: Counts, such as residents.
        rates: Means and shares, such as income.
        rate_weight_field: The count that the rates describe, to weigh them by.
        mask_weight_field: Such as the buildings' floors.
        raster_unit: Whether the raster holds people per "cell", "km2" or "hectare".

    Example:
        >>> tracts = pd.DataFrame({"people": [1000], "geometry": [shapely.box(0, 0, 2000, 1000)]})
        >>> zones = pd.DataFrame({"geometry": [shapely.box(0, 0, 500, 1000)]})
        >>> apportion(zones, tracts, fields=["people"]).zones
           people  people_density  area_km2
        0   250.0           500.0       0.5
    """
    progress = progress or Progress.in_python()
    zones = as_table(zones, "zones", progress)
    check_values(len(zones), 2 * len(fields) + len(rates))
    shapes = _polygons(zones)
    values: Source
    if isinstance(source, Raster):
        values = read_raster(source, raster_unit)
    elif fields or rates:
        source = as_table(source, "source", progress)
        values = read_features(source, {name: name for name in fields}, rates, rate_weight_field)
    else:
        raise InputError("Choose what to share out: counts as FIELDS, or means as RATES.")
    totals = values.totals
    if mask is not None:
        mask = as_table(mask, "mask", progress)
        values = with_mask(values, shapes, mask, mask_weight_field, progress.part(0.1, 0.4))

    found = values.in_zones(shapes, progress.part(0.4, 0.8))
    if found.isna().all(axis=None):
        raise source.error(NO_OVERLAP.format("zones"))
    if totals.any() and not found[totals.index].any(axis=None):
        raise source.error("nothing that it counts lies in the zones. Check both layers' CRS.")
    found[shapely.is_missing(shapes)] = np.nan
    if unknown := (found.isna().all(axis=1) & ~shapely.is_missing(shapes)).sum():
        progress.warn(f"'{source.name}' says nothing of {unknown:,} zones, which get NULL.")
    accounts = _accounts(values, totals, shapes, found, progress.part(0.8, 1))
    return Apportioned(zones.per_row(_columns(found, totals.index, shapes)), accounts, zones)


def _polygons(zones: Table) -> Geometries:
    shapes = zones.geometries()
    usable = leave_out(zones, {"with no polygon": shapely.get_dimensions(shapes) != 2})
    return np.where(usable, shapes, np.array(None))


def _accounts(
    source: Source, totals: pd.Series, zones: Geometries, found: pd.DataFrame, progress: Progress
) -> pd.DataFrame:
    """Where zones overlap, what lies in several counts once."""
    zones = zones[~shapely.is_missing(zones)]
    trimmed = without_overlaps(zones, np.zeros(len(zones), int), progress.part(0, 0.5))
    if shapely.area(trimmed).sum() < (1 - _NEGLIGIBLE_SHARE) * shapely.area(zones).sum():
        progress.warn("Zones overlap. Each is measured by itself, so their sum counts some twice.")
        found = source.in_zones(trimmed[~shapely.is_empty(trimmed)], progress.part(0.5, 1))
    outside = totals - found[totals.index].sum()
    outside[outside.abs() < _NEGLIGIBLE_SHARE * totals.abs()] = 0
    for name, amount in outside[outside != 0].items():
        share = amount / (totals[name] or np.nan)
        tell = progress.warn if share > _NOTABLE_SHARE else progress.note
        tell(f"Outside every zone: {amount:,.0f} of '{name}' ({share:.1%}).")
    return pd.DataFrame({"source": totals, "inside": totals - outside, "outside": outside})


def _columns(found: pd.DataFrame, counts: pd.Index, zones: Geometries) -> pd.DataFrame:
    km2 = pd.Series(shapely.area(zones) / 1e6, name="area_km2")
    columns = []
    for name, values in found.items():
        columns.append(values)
        if name in counts:
            columns.append((values / km2).rename(f"{name}_density"))
    table = pd.concat([*columns, km2], axis=1)
    return table.set_axis(unique_names(table.columns), axis=1)
