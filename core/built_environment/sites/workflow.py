"""The points at which new stations would serve most that no station serves today."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
import shapely
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from ...arguments import checked
from ...arrays import Floats
from ...errors import InputError
from ...geometry.coordinates import distinct_points
from ...geometry.pair_limits import check_pairs, sample_of
from ...progress import Progress
from ...tables.frames import TableLike, as_optional_table, as_table
from ...tables.table import Table
from ...tool_result import ToolResult
from ...within import Within
from ..apportioning.reading import warn_if_named_like_a_rate
from ..indicators import nearest_distance
from ..zone_amounts import leave_out, points_of
from .candidates import in_corridor, thinned
from .covering import best_sites

MOST_CELLS_NEAR = 50_000
_DENSE_CELLS = 300
"""With more within the distance, the centres are closer together than a site can be judged."""
_ROUNDING = 1e-4
"""Metres. On a grid, many cells lie at just the distance or the spacing."""
_ANOTHER_CITY = 50_000.0


@dataclass(frozen=True, repr=False)
class StationSites(ToolResult):
    sites: pd.DataFrame
    """Best first: `rank`, `name`, `gain`, the `share` of all the value that is then served, the
    `station_distance`, `x` and `y`."""
    total: float
    """Of all the cells."""
    served: float
    """By today's stations."""
    value_field: str
    distance: float
    cells: Table
    values: Floats
    stations: Floats


@checked
def station_sites(
    cells: TableLike,
    stations: TableLike | None = None,
    corridor: TableLike | None = None,
    *,
    value_field: str,
    count: Annotated[int, Within(least=1, most=1000)] = 10,
    distance: Annotated[float, Within(least=1, most=50_000)] = 800,
    spacing: Annotated[float, Within(most=100_000)] = 1000,
    progress: Progress | None = None,
) -> StationSites:
    """Choose the sites for new stations that together serve the most value.

        gain = Σ value of the cells within the distance that no station or better site serves

    Args:
        cells: Small polygons, which count from their centres, or points.
        stations: Today's.
        corridor: Where sites may lie: on lines, in polygons or at points. If None, at any cell.
        value_field: What a station would serve, such as residents or TOD potential.
        count: The number of sites.
        distance: The straight metres within which a station serves a cell.
        spacing: The least metres from a site to another, and to a station.

    Example:
        >>> cells = pd.DataFrame({"x": range(0, 3500, 500), "y": 0})
        >>> cells["people"] = [10, 50, 10, 0, 90, 20, 30]
        >>> station_sites(cells, value_field="people", count=2).sites[["rank", "gain", "x"]]
           rank   gain       x
        0     1  140.0  2500.0
        1     2   70.0   500.0
    """
    progress = progress or Progress.in_python()
    cells = as_table(cells, "cells", progress)
    all_values, xy = _read_values(cells, value_field), cells.xy()
    rows = leave_out(cells, {"with no geometry": np.isnan(xy[:, 0])})
    xy, values = xy[rows], np.nan_to_num(all_values[rows])
    _warn_of_large_cells(cells, distance)
    today = _read_stations(as_optional_table(stations, "stations", progress), xy)
    reach, apart = distance + _ROUNDING, max(spacing - _ROUNDING, 0)
    unserved = (values > 0) & (_metres_to(xy, today) > reach)
    if not unserved.any():
        raise cells.error("every cell with a value is served already. Choose a shorter DISTANCE.")

    candidates = distinct_points(xy)[1]
    if _cells_per_site(xy[unserved], distance) > _DENSE_CELLS:
        candidates = thinned(candidates, distance)
    if corridor is not None:
        corridor = as_table(corridor, "corridor", progress)
        candidates = in_corridor(corridor, candidates, distance, progress.part(0, 0))
    candidates = candidates[_metres_to(candidates, today) > apart]
    wanted = xy[unserved], values[unserved]
    chosen = candidates[best_sites(candidates, *wanted, count, reach, apart, progress.part(0.1, 1))]
    if not len(chosen):
        raise InputError(
            f"No possible site lies within {distance:,.0f} m of a cell that is not yet served, and "
            f"{spacing:,.0f} m from every station. Lower SPACING, or check where the CORRIDOR lies."
        )

    sites = _ranked(chosen, *wanted, reach)
    if len(sites) < count:
        progress.warn(
            f"Only {len(sites):,} of the {count:,} sites add anything, {spacing:,.0f} m apart."
        )
    total, served = float(values.sum()), float(values[~unserved].sum())
    sites.insert(3, "share", (served + sites.gain.cumsum()) / total)
    if len(today):
        sites.insert(4, "station_distance", nearest_distance(sites[["x", "y"]].to_numpy(), today))
    return StationSites(sites, total, served, value_field, distance, cells, all_values, today)


def _read_values(cells: Table, field: str) -> Floats:
    values = cells.numbers(field)
    where = cells.column(field).where
    if not (values > 0).any():
        raise cells.error("no value is above 0. Choose another field.", field)
    warn_if_named_like_a_rate(cells, field)
    if unknown := np.isnan(values).sum():
        cells.progress.note(f"{where}: {unknown:,} unknown values add nothing.")
    if negative := (values < 0).sum():
        cells.progress.warn(f"{where}: {negative:,} values below 0 add nothing.")
    return values.clip(0)


def _read_stations(stations: Table | None, cells: Floats) -> Floats:
    if stations is None:
        return np.zeros((0, 2))
    xy = points_of(stations)
    if (nearest := nearest_distance(cells, xy).min()) > _ANOTHER_CITY:
        raise stations.error(
            f"its nearest station lies {nearest / 1000:,.0f} km from the cells. Check its CRS."
        )
    return xy


def _metres_to(xy: Floats, stations: Floats) -> Floats:
    return nearest_distance(xy, stations) if len(stations) else np.full(len(xy), np.inf)


def _cells_per_site(xy: Floats, distance: float) -> float:
    """On average. Stops if they are too many."""
    tree, some = KDTree(xy, balanced_tree=False), sample_of(xy)[0]
    near = tree.query_ball_point(some, distance, return_length=True)
    advice = "Use larger cells, or a shorter DISTANCE."
    check_pairs(near.max(), MOST_CELLS_NEAR, "cells within the distance of one site", advice)
    return float(near.mean())


def _warn_of_large_cells(cells: Table, distance: float) -> None:
    if cells.is_plain_points:
        return
    shapes = cells.geometry_of(sample_of(np.arange(len(cells)))[0]).geometries()
    if (width := np.nanmedian(shapely.area(shapes)) ** 0.5) > distance:
        cells.progress.warn(
            f"The cells are about {width:,.0f} m wide, and each counts wholly or not at all. For "
            "true gains, share the values out to smaller cells with 'Apportion counts to zones'."
        )


def _ranked(sites: Floats, cells: Floats, values: Floats, distance: float) -> pd.DataFrame:
    """In the order in which each adds most to those before it."""
    covered = KDTree(cells, balanced_tree=False).query_ball_point(sites, distance)
    starts = np.cumsum([0, *map(len, covered)])
    entries = np.ones(starts[-1]), np.concatenate(covered), starts
    covers = csr_array(entries, (len(sites), len(cells)))
    left, rows = values.copy(), list[tuple[object, ...]]()
    while (gains := covers @ left).max() > 0:
        best = gains.argmax()
        rows.append((len(rows) + 1, f"Site {len(rows) + 1}", gains[best], *sites[best]))
        left[covered[best]] = 0
    return pd.DataFrame(rows, columns=["rank", "name", "gain", "x", "y"])
