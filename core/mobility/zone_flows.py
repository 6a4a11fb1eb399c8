"""Trips or links summed from zone to zone, and the lines that show them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from ..arrays import Array, Floats, Geometries, Integers
from ..errors import InputError
from ..geometry.zone_lookup import zone_at
from ..privacy import Tally
from ..progress import Progress
from .links import whole_if_possible

MOST_MATRIX_ZONES = 5_000
_ALONG = np.linspace(0, 1, 13)
_BEND, _LOOP_RADIUS = 0.1, 0.12


@dataclass(frozen=True)
class NamedAreas:
    """Features that share an id are one zone."""

    ids: pd.Categorical
    areas: Geometries

    def at(self, xy: Floats, progress: Progress) -> Integers:
        """Each point's zone, or -1. Where zones overlap, the smallest takes it."""
        named = np.flatnonzero(self.ids.codes >= 0)
        named = named[np.argsort(self.ids.codes[named])]  # so that row order settles no tie
        return np.append(self.ids.codes[named], -1)[zone_at(self.areas[named], xy, progress)]

    @cached_property
    def _anchors(self) -> tuple[Array, Floats]:
        """A point inside each zone's largest feature, as x + iy, and that feature's area."""
        sizes = np.nan_to_num(shapely.area(self.areas))
        largest = pd.Series(sizes).groupby(self.ids.codes).idxmax().loc[0:].to_numpy()
        inside = shapely.bounds(shapely.point_on_surface(self.areas[largest]))
        return inside[:, 0] + 1j * inside[:, 1], sizes[largest]

    def lines(self, origins: Integers, destinations: Integers) -> Geometries:
        """Arcs that bend to their right, so that both directions show, and loops within a zone."""
        anchors, sizes = self._anchors
        start, step = anchors[origins, None], (anchors[destinations] - anchors[origins])[:, None]
        radius = _LOOP_RADIUS * np.sqrt(sizes[origins]) * (origins == destinations)
        path = start + step * (_ALONG - 4j * _BEND * _ALONG * (1 - _ALONG))
        path += radius[:, None] * 1j * (1 - np.exp(2j * np.pi * _ALONG))
        lines, drawn = np.full(len(path), None), np.isfinite(path[:, 0])
        lines[drawn] = shapely.linestrings(path.real[drawn], path.imag[drawn])
        return lines


@dataclass(frozen=True)
class ZoneFlows:
    names: pd.Index
    cells: pd.DataFrame
    """`origin` and `destination` as places among `names`, `count`, and `people`: the fewest that
    can stand behind it."""
    dropped: pd.DataFrame

    def matrix(self) -> dict[str, Floats]:
        """A row per origin. Dropped cells are unknown, not 0."""
        if (size := len(self.names)) > MOST_MATRIX_ZONES:
            raise InputError(
                f"A matrix takes at most {MOST_MATRIX_ZONES:,} zones, and there are {size:,}. "
                "Leave MATRIX out: the flow lines hold the same counts."
            )
        counts = np.zeros((size, size))
        counts[self.cells["destination"], self.cells["origin"]] = self.cells["count"]
        counts[self.dropped["destination"], self.dropped["origin"]] = np.nan
        columns = {f"to_{name}": column for name, column in zip(self.names, counts, strict=True)}
        return {"origin": self.names, **columns}


def sum_flows(
    names: pd.Index,
    ends: tuple[Integers, Integers],
    counts: Floats,
    people: pd.Categorical | Floats | None,
    least: float,
    progress: Progress,
) -> ZoneFlows:
    """`people` says who made each trip, or how many made each link. Cells under `least` go."""
    faults = {
        "whose origin is unknown or in no zone": ends[0] < 0,
        "whose destination is unknown or in no zone": ends[1] < 0,
        "with no count, or a count of 0": ~(counts > 0),
    }
    usable = progress.usable("rows", faults)
    if not usable.any():
        raise InputError(
            "No trip both starts and ends in a zone. Check the CRS of both layers, or their ids."
        )
    keys = ends[0].astype(np.int64) * len(names) + ends[1]
    pairs, pair = np.unique(keys[usable], return_inverse=True)
    fewest = np.zeros(len(pairs))
    if isinstance(people, pd.Categorical):
        fewest = Tally.of(pair, len(pairs), people.codes[usable]).people
    elif people is not None:  # the same people may be on every link of a cell
        np.maximum.at(fewest, pair, np.nan_to_num(people[usable]))
    origins, destinations = np.divmod(pairs, len(names))
    sums = whole_if_possible(np.bincount(pair, counts[usable]))
    cells = pd.DataFrame(
        {"origin": origins, "destination": destinations, "count": sums, "people": fewest}
    )
    small = sums < least
    progress.left_out(int(small.sum()), f"pairs of zones with a count under {least:g}")
    return ZoneFlows(names, cells[~small], cells[small])
