"""Candidate cells merged into ranked areas that one station could serve."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from ...arrays import Floats, Geometries, Integers, Mask
from ...geometry.pair_limits import MOST_NEIGHBOURS, check_pairs, pair_count
from ...geometry.pairs import linked_groups
from .cells import TodCells

_SCALE_ERROR = 0.01
"""Of a map projection. Cells of a grid lie at just the radius, and must not fall either way."""
_TOUCHING_METRES = 1


@dataclass(frozen=True)
class CandidateAreas:
    table: pd.DataFrame
    """A row per area, the best first."""
    shapes: Geometries
    members: pd.Series
    """The rank of each candidate's area, by cell, from the highest potential down."""


def ranked_areas(
    cells: TodCells, potential: Floats, candidate: Mask, radius: float
) -> CandidateAreas:
    """Stretches of candidates that touch, cut into areas around their peaks, the highest first."""
    rows, shapes = np.flatnonzero(candidate), cells.shapes
    rows = rows[np.argsort(-potential[rows], kind="stable")]
    pairs = pair_count(shapes[rows], shapes[rows], _TOUCHING_METRES) / 2
    check_pairs(
        pairs, MOST_NEIGHBOURS, "pairs of candidates that overlap", "Use cells that do not."
    )
    touching = shapely.STRtree(shapes[rows]).query(shapes[rows], "dwithin", _TOUCHING_METRES)
    group = linked_groups(len(rows), *touching)
    if radius:
        group = _peaks(cells.centres[rows], group, radius)
    members = pd.DataFrame(
        {
            "rank": pd.factorize(group)[0] + 1,
            "potential": potential[rows],
            "km2": shapely.area(shapes[rows]) / 1e6,
            "distance": cells.station_distance[rows],
        },
        rows,
    )
    by_area = members.groupby("rank")
    table = by_area.agg(
        potential=("potential", "max"),
        mean_potential=("potential", "mean"),
        cells=("km2", "size"),
        area_km2=("km2", "sum"),
        station_distance=("distance", "first"),
    )
    unions = (shapely.union_all(shapes[rows[area]]) for area in by_area.indices.values())
    merged = [shapely.multipolygons(shapely.get_parts(union)) for union in unions]
    return CandidateAreas(table.reset_index(), np.array(merged, object), members["rank"])


def _peaks(centres: Floats, stretch: Integers, radius: float) -> Integers:
    """Each cell's peak. In turn, the best cell left takes those of its stretch that are near."""
    tree, peak_of = KDTree(centres), np.full(len(centres), -1)
    reach = radius * (1 + _SCALE_ERROR)
    for peak in range(len(centres)):
        if peak_of[peak] < 0:
            near = np.array(tree.query_ball_point(centres[peak], reach))
            peak_of[near[(peak_of[near] < 0) & (stretch[near] == stretch[peak])]] = peak
    return peak_of
