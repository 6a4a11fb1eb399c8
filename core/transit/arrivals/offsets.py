"""Finds a network that is drawn beside its vehicles, as one from a Chinese web map is."""

import numpy as np
from scipy.spatial import KDTree

from ...arrays import Floats, Integers
from ...errors import InputError
from ...geometry.coordinates import distinct_points, points_along
from ...networks.transit.network import TransitNetwork

_FURTHEST, _CELL = 1000.0, 50.0
_PINGS = 500
_FEWEST_PINGS = 30
_FITTING_SHARE = 0.8


def require_no_offset(line: Integers, xy: Floats, network: TransitNetwork, reach: float) -> None:
    """Each ping votes for the shifts that would put it on its line. One that most pings vote for,
    and far more than for no shift at all, is no chance."""
    step = 1 + len(line) // _PINGS
    line, xy = line[::step], xy[::step]
    votes: list[Floats] = [np.zeros((0, 2))]
    for number in np.unique(line):
        paths = [network.path(p) for p in network.patterns if p.line == number and p.is_ordered]
        if not paths:
            continue
        route = np.vstack([points_along(p[:-1], np.diff(p, axis=0), _CELL / 4)[1] for p in paths])
        pings = xy[line == number]
        for ping, near in zip(pings, KDTree(route).query_ball_point(pings, _FURTHEST), strict=True):
            votes.append(_CELL * distinct_points(np.round((route[near] - ping) / _CELL))[1])
    vote, shifts = distinct_points(np.vstack(votes))
    if len(line) < _FEWEST_PINGS or not len(shifts):
        return
    counts, metres = np.bincount(vote), np.hypot(*shifts.T)
    best = counts.argmax()
    is_clear = counts[best] > 2 * counts[metres <= reach].max(initial=0)
    if is_clear and counts[best] >= _FITTING_SHARE * len(line):
        raise InputError(
            f"The lines of '{network.name}' are shifted by about {round(metres[best], -2):,.0f} m "
            "from the vehicles' positions, so arrivals would be wrong. Check the CRS and datum of "
            "both. Coordinates from Chinese web maps (GCJ-02, BD-09) must first be converted to "
            "WGS 84."
        )
