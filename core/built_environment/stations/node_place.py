"""Bertolini's node-place model: how service and development compare at each station."""

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...progress import Progress
from .names import KINDS

NODE_INDICATORS = ("departures", "routes", "reach", "bus_departures", "bus_stop_density")
DENSITIES = ("resident_density", "job_density")
PLACE_INDICATORS = (*DENSITIES, "poi_density", "far", "mix", "intersection_density")
BALANCE_BAND = 0.2
"""Scores that differ by no more than this are in balance."""
LOW, HIGH = 0.25, 0.75
_HIGHEST_TARGET = 0.9
"""A quantile of density. The few densest areas of a city are no model for the others."""
_DIGITS = 4


def node_place(
    node: pd.DataFrame, place: pd.DataFrame, area_km2: pd.Series, progress: Progress
) -> pd.DataFrame:
    """`node`, `place`, `kind`, `gap` and `rank`, from the indicators of each."""
    if node.columns.empty:
        progress.warn(
            "Nothing tells of the stations' service, so there is no node score, kind or gap, and "
            "the least developed areas rank first. Give GTFS or SERVICE_FIELDS."
        )
    densities = place.filter(DENSITIES)
    if list(densities) == ["resident_density"]:
        progress.warn("With no JOBS_FIELD, business districts will seem under-built.")
    density = densities.sum(axis=1, min_count=max(densities.shape[1], 1))
    scores = pd.DataFrame(
        {"node": _score(node), "place": _score(place.drop(columns=densities.columns))}
    )
    if "departures" in node:  # a station that the feed lacks is not known to be poorly served
        scores["node"] = scores.node.where(node.departures.notna())
    if densities.shape[1]:  # together, or a district of offices alone would score as half empty
        by_density = _score(density.to_frame())
        scores["place"] = (by_density + scores.place.fillna(by_density)) / 2
    scores["kind"] = _kinds(scores.node, scores.place)
    scores["gap"] = area_km2 * _density_gap(scores.node, scores.place, density)

    # The first of these that is known decides, and the others settle its ties.
    orders = [scores.gap.round(), scores.node - scores.place, scores.node, -scores.place]
    first, *others = [order for order in orders if order.notna().any()] or orders
    rows = np.lexsort([-order.round(9) for order in (*others[::-1], first)])
    rank = pd.Series(np.argsort(rows) + 1, scores.index, "Int64")
    return scores.assign(rank=rank.where(first.notna()))


def _score(indicators: pd.DataFrame) -> pd.Series:
    """The mean of a station's percentiles, so that one giant station flattens no scale."""
    # Values that differ only by rounding error, as between two CRSs, tie.
    ranks = (indicators / indicators.abs().median().replace(0, 1)).round(_DIGITS).rank()
    return ((ranks - 0.5) / ranks.count()).mean(axis=1).astype(float)


def _kinds(node: pd.Series, place: pd.Series) -> pd.Categorical:
    excess, level = (node - place).round(9), ((node + place) / 2).round(9)
    tests = {
        "unbalanced node": excess > BALANCE_BAND,
        "unbalanced place": excess < -BALANCE_BAND,
        "stressed": level > HIGH,
        "dependent": level < LOW,
        "balanced": level.notna(),
    }
    codes = np.select(list(tests.values()), [list(KINDS).index(kind) for kind in tests], -1)
    return pd.Categorical.from_codes(codes, list(KINDS))


def _density_gap(node: pd.Series, place: pd.Series, density: pd.Series) -> Floats:
    """From an area's own density to that of the areas whose place score is its node score.

    Scores and densities are paired in order.
    """
    known = density.notna()
    if not known.any():
        return np.full(len(node), np.nan)
    scale = pd.Series(np.sort(density[known])).groupby(np.sort(place[known].round(9))).mean()
    most = density.quantile(_HIGHEST_TARGET, "higher")
    gap = np.minimum(np.interp(node, scale.index, scale), np.maximum(most, density)) - density
    # An area can lag in mix or streets alone, which more people would not mend.
    return np.where(gap * (node - place).round(9) <= 0, 0, gap)
